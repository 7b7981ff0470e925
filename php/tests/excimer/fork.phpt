--TEST--
A forked child goes on sampling, and inherits no timeout
--SKIPIF--
<?php if (!function_exists('pcntl_fork')) echo 'skip needs pcntl'; ?>
--FILE--
<?php
require __DIR__ . '/sampling.inc';
function in_child($p) { spin($p); }
$timeout = excimer_set_timeout(fn() => null, 3600);
foreach ([EXCIMER_REAL, EXCIMER_CPU] as $clock) {
    $p = started_profiler($clock);
    if (!pcntl_fork()) {
        in_child($p);
        $p->stop();
        print_spins($p->getLog());
        var_dump($timeout->getTime());
        exit(3);
    }
    pcntl_wait($status);
    spin($p);
    echo pcntl_wexitstatus($status), "\n";
}
var_dump($timeout->getTime() > 0);
?>
--EXPECT--
fork.php;in_child;spin
float(0)
3
fork.php;in_child;spin
float(0)
3
bool(true)
