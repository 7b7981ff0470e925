--TEST--
A full log stops growing but goes on counting, or is flushed if it can be
--INI--
excimer.max_log_size=1
--FILE--
<?php
require __DIR__ . '/sampling.inc';
$p = started_profiler();
$log = $p->getLog();
while (count($log) < 2);
for ($wanted = $log->getEventCount() + 20; $log->getEventCount() < $wanted;);
$p->stop();
echo count($log), ' ', implode(array_column($log[1]->getTrace(), 'function')), "\n";
var_dump($log[0]->getEventCount() + $log[1]->getEventCount() === $log->getEventCount());

$p->flush();
$p->setFlushCallback(function ($log) use (&$size) { $size = count($log); }, 1000000);
$p->start();
while (!$size);
$p->stop();
var_dump($size);
?>
--EXPECT--
2 excimer_truncated
bool(true)
int(1)
