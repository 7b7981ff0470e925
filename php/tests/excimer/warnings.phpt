--TEST--
Bad arguments give Excimer's warnings
--FILE--
<?php
$p = new ExcimerProfiler;
$p->setEventType(2);
$p->setFlushCallback('missing', 1);
$p->setPeriod(0);
$p->start();
(new ExcimerTimer)->start();
var_dump(excimer_set_timeout(7, 1));
try { clone $p; } catch (Error $e) { echo $e->getMessage(), "\n"; }
?>
--EXPECTF--
Warning: ExcimerProfiler::setEventType(): Invalid event type in %s

Warning: ExcimerProfiler::setFlushCallback(): flush callback is not callable: function "missing" not found%s

Warning: ExcimerProfiler::start(): Unable to start timer with a value of zero duration and period in %s

Warning: ExcimerTimer::start(): Unable to start timer with a value of zero duration and period in %s

Warning: excimer_set_timeout(): timer callback is not callable: no array or string given in %s
NULL
Trying to clone an uncloneable object of class ExcimerProfiler
