--TEST--
Timers fire once or repeatedly, throw into the running code, and stop when freed
--FILE--
<?php
$freed = excimer_set_timeout(function () { echo "never\n"; }, 3600);
var_dump($freed->getTime() > 0 && $freed->getTime() <= 3600);
$freed->stop();
var_dump($freed->getTime());
$freed->start();
$freed = null;

$once = new ExcimerTimer;
$once->setInterval(interval: 0.001);
$once->setCallback(callback: fn($n) => throw new Exception("expired $n"));
try {
    $once->start();
    while (true);
} catch (Exception $e) {
    echo $e->getMessage(), "\n";
}

foreach ([EXCIMER_REAL, EXCIMER_CPU] as $clock) {
    $calls = $depth = $deepest = 0;
    $slow = new ExcimerTimer;
    $slow->setEventType($clock);
    $slow->setPeriod(0.0005);
    $slow->setCallback(function () use (&$calls, &$depth, &$deepest, &$slow) {
        $deepest = max($deepest, ++$depth);
        usleep(2000);
        $depth--;
        if (++$calls === 5)
            $slow = null;
    });
    $slow->start();
    while ($slow);
    echo "$calls calls, $deepest deep\n";
}
?>
--EXPECT--
bool(true)
float(0)
expired 1
5 calls, 1 deep
5 calls, 1 deep
