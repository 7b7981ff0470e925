<?php
// Put before a workload by bench/php-cost: samples it through Excimer's API, FREQUENCY times a second.

$benchProfiler = new ExcimerProfiler();
$benchProfiler->setPeriod(1 / (int) getenv('FREQUENCY'));
$benchProfiler->start();
register_shutdown_function(function () use ($benchProfiler): void {
    $start = hrtime(true);
    $benchProfiler->stop();
    count($benchProfiler->getLog());
    fprintf(STDERR, "stopped in %d\n", hrtime(true) - $start);
});
