--TEST--
The flush callback gets full logs, explicit flushes and what is left at destruction
--FILE--
<?php
require __DIR__ . '/sampling.inc';
$sizes = [];
$record = function (ExcimerLog $log) use (&$sizes) { $sizes[] = count($log); };
$p = new ExcimerProfiler;
$p->setPeriod(period: 0.001);
$p->setFlushCallback(callback: $record, max_samples: 3);
$p->flush();
$p->start();
while (count($sizes) < 3);
$p->stop();
echo json_encode(array_slice($sizes, 0, 3)), "\n";

$p = started_profiler();
$p->setFlushCallback(function () { echo "at destruction\n"; }, 0);
spin($p);
$p->stop();
$p = null;

$p = new ExcimerProfiler;
$p->setPeriod(0.001);
$p->setFlushCallback(function () use (&$p) { $p?->stop(); $p?->clearFlushCallback(); $p = null; }, 1);
$p->start();
while ($p);
echo "freed by its own callback\n";
?>
--EXPECT--
[0,3,3]
at destruction
freed by its own callback
