--TEST--
Functions, methods, closures, generators and fibers have Excimer's names, on both clocks
--FILE--
<?php
require __DIR__ . '/sampling.inc';
class Shop { static function open($p) { spin($p); } function sell($p) { array_map('spin', [$p]); } }
function first($p) { spin($p); } function second($p) { spin($p); }
function produce($p) { yield 1; spin($p); }
function in_fiber($p) { Fiber::suspend(); spin($p); }

foreach ([EXCIMER_REAL, EXCIMER_CPU] as $clock) {
    $p = started_profiler($clock);
    Shop::open($p);
    (new Shop)->sell($p);
    first($p); second($p); first($p);
    (function () use ($p) { spin($p); })();
    foreach (produce($p) as $_);
    $fiber = new Fiber('in_fiber');
    $fiber->start($p);
    $fiber->resume();
    $p->stop();
    print_spins($p->getLog());
}
?>
--EXPECT--
names.php;Shop::open;spin
names.php;Shop::sell;spin
names.php;first;spin
names.php;second;spin
names.php;{closure:names.php(13)};spin
names.php;produce;spin
names.php;in_fiber;spin
names.php;Shop::open;spin
names.php;Shop::sell;spin
names.php;first;spin
names.php;second;spin
names.php;{closure:names.php(13)};spin
names.php;produce;spin
names.php;in_fiber;spin
