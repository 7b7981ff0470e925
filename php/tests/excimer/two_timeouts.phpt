--TEST--
A timeout that comes while an exception is on its way is not lost
--FILE--
<?php
$fired = false;
try {
    $quiet = excimer_set_timeout(function () use (&$fired) { $fired = true; }, 0.01);
    $throwing = excimer_set_timeout(fn() => throw new Exception, 0.01);
    while (true)
        usleep(30000);
} catch (Exception) {
    while (!$fired);
    echo "both fired\n";
}
?>
--EXPECT--
both fired
