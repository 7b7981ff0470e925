<?php
// The request of bench/php-soak: a little work in closures, generators and evaluated code, which is new each
// time. One in four also uses Excimer's API and leaves it running, and some end in exit or an exception.

function numbers(int $count): Generator
{
    for ($i = 0; $i < $count; $i++) {
        yield str_repeat('x', $i % 64);
    }
}

$number = (int) $_GET['n'];
if ($number % 4 === 0) {
    $profiler = new ExcimerProfiler();
    $profiler->setPeriod(0.0002);
    $profiler->setFlushCallback(fn (ExcimerLog $log) => $log->formatCollapsed(), 2);
    $profiler->start();
    $timer = excimer_set_timeout(fn () => null, 60);
}
$measure = eval("return fn (string \$text): int => strlen(md5(\$text)) + $number - $number;");
echo array_sum(array_map($measure, iterator_to_array(numbers(500))));

set_exception_handler(fn () => null);
match ($number % 10) {
    1 => exit(),
    2 => throw new RuntimeException(),
    default => null,
};
