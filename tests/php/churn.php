<?php
// Changes its stack, and frees what a sampler might be reading, as fast as it can. test_races.py lists every
// stack that it can have. It runs for ROUNDS rounds, from the environment or the query string.

function spin(): void
{
    for ($i = $GLOBALS['steps']; $i > 0; $i--);
}

function in_fiber(): void
{
    spin();
    Fiber::suspend();
    spin();
    Fiber::suspend();
}

// The fiber is destroyed while it is suspended, and its stack is unmapped.
function fibers(): void
{
    $fiber = new Fiber('in_fiber');
    $fiber->start();
    $fiber->resume();
    $fiber = null;
}

function inner(): Generator
{
    for ($i = 0; $i < 4; $i++) {
        yield spin();
    }
}

function outer(): Generator
{
    yield from inner();
    yield from inner();
}

function generators(): void
{
    foreach (outer() as $nothing);
    foreach (inner() as $nothing) {
        break;
    }
}

function first(): void
{
    spin();
}

function second(): void
{
    spin();
}

// The two closures take turns at one address, and differ in their line.
function evals(): void
{
    (eval('return function () { first(); };'))();
    (eval("\nreturn function () { second(); };"))();
    eval('spin();');
}

function closures(int $round): void
{
    for ($i = 0; $i < 4; $i++) {
        array_map(function () use ($round) {
            spin();
        }, [1, 2]);
        first(...)();
    }
}

final class Magic
{
    public function __call(string $name, array $arguments): void
    {
        spin();
    }

    public static function __callStatic(string $name, array $arguments): void
    {
        spin();
    }
}

function trampolines(int $round): void
{
    for ($i = 0; $i < 4; $i++) {
        (new Magic())->{"method$round"}($i);
        Magic::{"method$i"}();
    }
}

// 4,000 calls need more than the first 256 KiB page of PHP's stack.
function recurse(int $depth): void
{
    $depth ? recurse($depth - 1) : spin();
}

function fail(int $depth): void
{
    $depth ? fail($depth - 1) : throw new LogicException();
}

function exceptions(): void
{
    try {
        fail(5);
    } catch (LogicException) {
        spin();
    }
}

final class Cycle
{
    public $self;

    public function __destruct()
    {
        spin();
    }
}

function garbage(): void
{
    for ($i = 0; $i < 5; $i++) {
        $cycle = new Cycle();
        $cycle->self = $cycle;
    }
    $cycle = null;
    gc_collect_cycles();
}

// Large enough to be mapped and unmapped by itself.
function allocate(): void
{
    str_repeat('x', 3 << 20);
}

function profilers(): ExcimerProfiler
{
    $profiler = new ExcimerProfiler();
    $profiler->setPeriod(0.0001);
    $profiler->setFlushCallback('format', 3);
    $profiler->start();
    return $profiler;
}

// As in Excimer, a slow callback is interrupted by its next call.
function format(ExcimerLog $log): void
{
    static $depth = 0;
    if ($depth++ === 0) {
        $log->formatCollapsed();
    }
    $depth--;
}

function forks(): void
{
    if (pcntl_fork() === 0) {
        for ($i = 0; $i < 50; $i++) {
            generators();
        }
        exit(0);
    }
    pcntl_wait($status);
    if ($status !== 0) {
        exit("a child ended with status $status");
    }
}

$rounds = (int) ($_GET['rounds'] ?? getenv('ROUNDS'));
for ($round = 0; $round < $rounds; $round++) {
    // A slow round has few races, but shows it plainly if freed code lends its name to what comes after.
    $steps = $round % 20 === 10 ? 4000 : 20;
    fibers();
    generators();
    evals();
    closures($round);
    trampolines($round);
    exceptions();
    garbage();
    if ($round % 20 === 0) {
        recurse(4000);
    }
    if ($round % 100 === 0) {
        $profiler = $round % 200 ? null : profilers();
    }
    if ($round % 500 === 1) {
        allocate();
    }
    if ($round % 2000 === 50 && PHP_SAPI === 'cli') {
        forks();
    }
}
if (isset($_GET['reset'])) {
    opcache_reset();
}
echo 'done';
