--TEST--
Sampling leaves mt_rand's sequence alone and interrupts no system call
--FILE--
<?php
require __DIR__ . '/sampling.inc';
mt_srand(5);
$expected = mt_rand();
mt_srand(5);
$p = started_profiler();
var_dump(time_nanosleep(0, 20000000));
spin($p);
var_dump(mt_rand() === $expected, extension_loaded('excimer'));
?>
--EXPECT--
bool(true)
bool(true)
bool(true)
