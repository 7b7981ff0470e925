--TEST--
Every output of a log agrees with its entries' traces
--FILE--
<?php
require __DIR__ . '/sampling.inc';
class Tree { function walk($p, $n) { spin($p); if ($n) $this->walk($p, $n - 1); } }
$p = started_profiler();
(function () use ($p) { (new Tree)->walk($p, 3); })();
$p->stop();
$log = $p->getLog();

function name(array $f): string
{
    return isset($f['closure_line']) ? "{closure:$f[file]($f[closure_line])}"
        : (isset($f['class']) ? "$f[class]::" : '') . ($f['function'] ?? $f['file']);
}
$lines = $sums = $stacks = $weights = [];
foreach ($log as $entry) {
    $events = $entry->getEventCount();
    $names = array_map('name', $entry->getTrace());
    foreach (array_unique($names) as $i => $name) {
        $sums[$name] ??= $entry->getTrace()[$i] + ['self' => 0, 'inclusive' => 0];
        $sums[$name]['inclusive'] += $events;
    }
    $sums[$names[0]]['self'] += $events;
    $stacks[] = $line = strtr(implode(';', array_reverse($names)), ' ', '_');
    $lines[$line] = ($lines[$line] ?? 0) + $events;
    $weights[] = $events * 1000000;
}
uasort($sums, fn($a, $b) => $b['inclusive'] <=> $a['inclusive']);
var_dump($log->aggregateByFunction() === $sums);
var_dump($log->formatCollapsed() === implode(array_map(fn($l, $n) => "$l $n\n", array_keys($lines), $lines)));
var_dump($log->getEventCount() === array_sum($lines));

$data = $log->getSpeedscopeData();
$frames = array_column($data['shared']['frames'], 'name');
$profile = $data['profiles'][0];
var_dump(array_map(fn($s) => implode(';', array_map(fn($i) => $frames[$i], $s)), $profile['samples']) === $stacks);
var_dump($profile['weights'] === $weights);
var_dump(abs($log[count($log) - 1]->getTimestamp() - $log[0]->getTimestamp() - $profile['endValue'] / 1e9) < 1e-8);
echo json_encode(array_diff_key($sums['Tree::walk'], ['file' => 0, 'self' => 0, 'inclusive' => 0])), "\n";

$empty = (new ExcimerProfiler)->getLog();
echo json_encode([$empty->formatCollapsed(), $empty->aggregateByFunction(), $empty->getSpeedscopeData()], JSON_UNESCAPED_SLASHES);
?>
--EXPECT--
bool(true)
bool(true)
bool(true)
bool(true)
bool(true)
bool(true)
{"line":3,"class":"Tree","function":"walk"}
["",[],{"$schema":"https://www.speedscope.app/file-format-schema.json","exporter":"Excimer","shared":{"frames":[]},"profiles":[{"type":"sampled","name":"","unit":"nanoseconds","startValue":0,"endValue":0,"samples":[],"weights":[]}]}]
