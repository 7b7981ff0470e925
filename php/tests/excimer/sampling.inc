<?php
// Tests wait for samples, never for time to pass, so a busy machine only makes them slower.

function started_profiler(int $clock = EXCIMER_REAL): ExcimerProfiler
{
    $profiler = new ExcimerProfiler;
    $profiler->setEventType($clock);
    $profiler->setPeriod(0.001);
    $profiler->start();
    return $profiler;
}

// Returns once it has been the innermost function of a sample.
function spin(ExcimerProfiler $profiler): void
{
    $log = $profiler->getLog();
    for ($wanted = count($log) + 2; count($log) < $wanted;);
}

// Prints each different stack that ends in spin(), with the script's folder left out.
function print_spins(ExcimerLog $log): void
{
    preg_match_all('/^(.*;spin) \d+$/m', str_replace(strtr(__DIR__, ' ', '_') . '/', '', $log->formatCollapsed()), $found);
    echo implode("\n", $found[1]), "\n";
}
