--TEST--
A log is an iterator and a read-only array, and entries outlive it
--FILE--
<?php
require __DIR__ . '/sampling.inc';
$p = started_profiler();
spin($p);
$p->stop();
$log = $p->flush();
$n = count($log);
$pairs = 0;
foreach ($log as $a) foreach ($log as $b) $pairs++;
for ($log->rewind(), $keys = []; $log->valid(); $log->next()) $keys[] = $log->key();
echo json_encode([$pairs === $n * $n, $keys === range(0, $n - 1), $log->key(), $log->current()]), "\n";
echo json_encode([isset($log[0]), isset($log[-1]), isset($log[$n]), $log[$n], count($p->getLog())]), "\n";
$log[0] = 1;
unset($log[0]);
try { foreach ($log as &$entry); } catch (RuntimeException $e) { echo $e->getMessage(), "\n"; }
$entry = $log[0];
unset($log, $p, $a, $b);
$trace = $entry->getTrace();
var_dump(end($trace)['file'] === __FILE__);
?>
--EXPECTF--
[true,true,null,null]
[true,false,false,null,0]

Warning: ExcimerLog::offsetSet(): ExcimerLog cannot be modified in %s

Warning: ExcimerLog::offsetUnset(): ExcimerLog cannot be modified in %s
An iterator cannot be used with foreach by reference
bool(true)
