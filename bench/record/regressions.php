<?php
// The workload of bench/record/regressions: one warm process parses an article again and again under a profiler.
// Each round has one run of every slow-down at every size, shuffled among runs of unchanged code.

require_once __DIR__ . '/articles.php';
require_once __DIR__ . '/plants.php';
Plant::install(plants($argv[1]), getenv('MW_INSTALL_PATH'), getenv('SCRATCH'));
require_once getenv('MW_INSTALL_PATH') . '/maintenance/Maintenance.php';

const SIZES_PERCENT = [5, 20, 50];
const UNCHANGED_PER_ROUND = 10;
const SAMPLING_PERIOD_SECONDS = 0.0005;
// What a sampler can find depends on how many samples it has, so a faster machine parses more often in each run.
const SAMPLES_PER_RUN = 560;
// Reading the CPU clock at each call is slow, so Tideways gets a shorter article.
const SECTIONS = ['tideways' => 2, 'excimer' => 12, 'stackmill' => 12];

function parse_article(string $text): void
{
    $parser = MediaWiki\MediaWikiServices::getInstance()->getParser();
    for ($left = RecordRegressions::$parses; $left > 0; $left--) {
        $parser->parse($text, Title::newFromText('Article'), ParserOptions::newFromAnon())->getText();
    }
}

function run_tideways(string $text): string
{
    tideways_xhprof_enable(TIDEWAYS_XHPROF_FLAGS_CPU);
    parse_article($text);
    return serialize(tideways_xhprof_disable());
}

function run_excimer(string $text): string
{
    $profiler = new ExcimerProfiler();
    $profiler->setPeriod(SAMPLING_PERIOD_SECONDS);
    $profiler->start();
    parse_article($text);
    $profiler->stop();
    return $profiler->getLog()->formatCollapsed();
}

// The sampler is on throughout, so each flush writes what has passed since the last.
function run_stackmill(string $text): string
{
    $files = ini_get('stackmill.output_dir') . '/*.mill';
    stackmill_flush();
    array_map(unlink(...), glob($files));
    parse_article($text);
    stackmill_flush();
    return file_get_contents(glob($files)[0]);
}

class RecordRegressions extends Maintenance
{
    public static int $parses = 1;

    public function __construct()
    {
        parent::__construct();
        $this->addArg('set', 'tuning or held-out');
        $this->addArg('profiler', 'tideways, excimer or stackmill');
        $this->addArg('rounds', 'Runs of each slow-down');
        $this->addArg('folder', 'Where to write');
    }

    private function profile(string $plant, float $repeats): string
    {
        $text = article(1, SECTIONS[$this->getArg(1)]);
        gc_collect_cycles();
        [Plant::$active, Plant::$repeats, Plant::$owed] = [$plant, $repeats, 0.5];
        return ('run_' . $this->getArg(1))($text);
    }

    /** The repeats that add 1% to a run's CPU time under this profiler. */
    private function calibrate(Plant $plant): float
    {
        Plant::$timed = true;
        for ($step = 0, $repeats = 0.05; $step < 3; $step++) {
            [Plant::$spentSeconds, $start] = [0, cpu_seconds()];
            $this->profile($plant->name, $repeats * 30);
            $restSeconds = cpu_seconds() - $start - Plant::$spentSeconds;
            $repeats *= 0.3 * $restSeconds / (Plant::$spentSeconds ?: throw new LogicException("$plant->name never ran"));
        }
        Plant::$timed = false;
        return $repeats;
    }

    public function execute(): void
    {
        [$set, $profiler, $rounds, $folder] = array_map($this->getArg(...), range(0, 3));
        // Two runs fill the caches.
        $this->profile('', 0);
        $this->profile('', 0);
        if ($profiler !== 'tideways') {
            $start = cpu_seconds();
            $this->profile('', 0);
            $samples = getenv('SAMPLES') ?: SAMPLES_PER_RUN;
            self::$parses = max(1, (int) round($samples * SAMPLING_PERIOD_SECONDS / (cpu_seconds() - $start)));
        }

        $variants = array_fill(0, UNCHANGED_PER_ROUND, ['unchanged', '', 0]);
        $truth = "folder\tkind\tpercent\thost\tculprit\n";
        foreach (plants($set) as $plant) {
            $repeats = $this->calibrate($plant);
            foreach (SIZES_PERCENT as $percent) {
                $variants[] = ["$plant->name-$percent", $plant->name, $repeats * $percent];
                $truth .= "$plant->name-$percent\t$plant->kind\t$percent\t{$plant->host()}\t{$plant->culprit()}\n";
            }
        }
        file_put_contents("$folder/truth.tsv", $truth);

        $shuffler = new Random\Randomizer(new Random\Engine\Mt19937(1));
        for ($round = $number = 0; $round < $rounds; $round++) {
            foreach ($shuffler->shuffleArray($variants) as [$name, $plant, $repeats]) {
                is_dir("$folder/$name") || mkdir("$folder/$name");
                $path = sprintf('%s/%s/%04d.%s', $folder, $name, ++$number, $profiler);
                file_put_contents($path, $this->profile($plant, $repeats));
            }
        }
    }
}

$maintClass = RecordRegressions::class;
require_once RUN_MAINTENANCE_IF_MAIN;
