--TEST--
Deep stacks are cut at the limit, or kept whole
--INI--
excimer.default_max_depth=2
--FILE--
<?php
require __DIR__ . '/sampling.inc';
function dive($p, $n) { $n ? dive($p, $n - 1) : spin($p); }
function deepest(ExcimerLog $log): array
{
    return max(array_map(fn($entry) => $entry->getTrace(), iterator_to_array($log)));
}
$p = started_profiler();
dive($p, 10);
$p->stop();
$trace = deepest($p->flush());
echo json_encode(end($trace)), "\n";

$p->setMaxDepth(0);
$p->start();
dive($p, 5000);
$p->stop();
echo count(deepest($p->getLog())), "\n";
?>
--EXPECT--
{"file":"excimer fake file","line":1,"function":"excimer_truncated"}
5003
