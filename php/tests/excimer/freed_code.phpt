--TEST--
Code compiled into the memory of freed code keeps its own name
--FILE--
<?php
require __DIR__ . '/sampling.inc';
$p = started_profiler();
for ($i = 0; $i < 4; $i++)
    eval(str_repeat("\n", $i) . '(function () use ($p) { spin($p); })();');
$p->stop();
preg_match_all('/code\((\d+)\)};spin /', $p->getLog()->formatCollapsed(), $found);
echo implode(' ', $found[1]);
?>
--EXPECT--
1 2 3 4
