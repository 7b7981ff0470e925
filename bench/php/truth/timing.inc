<?php
// Put before each program of bench/php-truth. It times the parts, and prints them as JSON at the end.
//
// A part is named by the innermost frames that its samples should have, such as `parse;json_decode`. PHP
// frees a function's variables after leaving it, so a part frees anything large before it returns.

final class Timing
{
    /** @var array<string, array{wall: int|float, cpu: int|float}> */
    public static array $parts = [];
    private static ?string $running = null;
    private static int $wall, $cpu;
    // Half of each of the two readings around a part falls between them, but is not the part's.
    private static float $readingNs = 0;

    public static function calibrate(): void
    {
        for ($start = thread_cpu_ns(), $i = 0; $i < 2000; $i++) {
            $end = thread_cpu_ns();
        }
        self::$readingNs = ($end - $start) / $i;
    }

    public static function start(string $part): void
    {
        self::$running = $part;
        self::$cpu = thread_cpu_ns();
        self::$wall = hrtime(true);
    }

    public static function stop(): void
    {
        if (self::$running !== null) {
            self::charge(self::$running, hrtime(true) - self::$wall, thread_cpu_ns() - self::$cpu - self::$readingNs);
        }
        self::$running = null;
    }

    public static function charge(string $part, int|float $wall, int|float $cpu): void
    {
        $before = self::$parts[$part] ?? ['wall' => 0, 'cpu' => 0];
        self::$parts[$part] = ['wall' => $before['wall'] + $wall, 'cpu' => $before['cpu'] + $cpu];
    }
}

/**
 * Runs the parts in turn, again and again, for a share of the program's time.
 *
 * @param array<string, Closure> $parts
 */
function take_turns(array $parts, float $share = 1): void
{
    for ($end = hrtime(true) + $share * getenv('SECONDS') * 1e9; hrtime(true) < $end;) {
        foreach ($parts as $name => $part) {
            Timing::start($name);
            $part();
            Timing::stop();
        }
    }
}

/** Rounds of one length could keep step with the sampler, which would then see the same places each time. */
function about(int $count): int
{
    return mt_rand(intdiv($count, 2), intdiv($count * 3, 2));
}

/** Plain work, for other parts to be compared with. Each step waits for the last, even in the JIT. */
function compute(int $steps): int
{
    for ($i = about($steps), $x = 0; $i > 0; $i--) {
        $x = ($x * 31 + $i) % 1000003;
    }
    return $x;
}

/** The frames of a part that Excimer is asked for: the last two PHP functions. */
function without_built_ins(string $part): string
{
    $own = array_intersect(explode(';', $part), get_defined_functions()['user']);
    return implode(';', array_slice($own, -2));
}

(function (): void {
    Timing::calibrate();
    $profilers = [];
    foreach (getenv('EXCIMER_HZ') ? ['wall' => EXCIMER_REAL, 'cpu' => EXCIMER_CPU] : [] as $clock => $type) {
        $profilers[$clock] = new ExcimerProfiler();
        $profilers[$clock]->setEventType($type);
        $profilers[$clock]->setPeriod(1 / getenv('EXCIMER_HZ'));
        $profilers[$clock]->start();
    }
    [$wall, $cpu] = [hrtime(true), thread_cpu_ns()];
    register_shutdown_function(function () use ($profilers, $wall, $cpu): void {
        Timing::stop();
        $whole = ['wall' => hrtime(true) - $wall, 'cpu' => thread_cpu_ns() - $cpu];
        array_walk($profilers, fn ($profiler) => $profiler->stop());
        $names = array_keys(Timing::$parts);
        echo json_encode([
            'whole' => $whole,
            'parts' => Timing::$parts,
            'jit' => ini_get('opcache.enable_cli') && opcache_get_status(false)['jit']['on'],
            'error' => error_get_last()['message'] ?? null,
            'excimer' => array_map(fn ($profiler) => $profiler->getLog()->formatCollapsed(), $profilers),
            'excimer_endings' => array_combine($names, array_map(without_built_ins(...), $names)),
        ]);
    });
})();
