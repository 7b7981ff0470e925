<?php
// Functions of a few hundred nanoseconds, called in turn, so that the stack changes while it is being read.
// A clock would cost as much as a call. So the time of the loop is split by what each function costs alone,
// less the cost of a call, which PHP spends mostly in the caller.

function small(int $x): int
{
    for ($i = 0; $i < 30; $i++) {
        $x = ($x * 31 + $i) % 1000003;
    }
    return $x;
}

function medium(int $x): int
{
    for ($i = 0; $i < 60; $i++) {
        $x = ($x * 31 + $i) % 1000003;
    }
    return $x;
}

function large(int $x): int
{
    for ($i = 0; $i < 120; $i++) {
        $x = ($x * 31 + $i) % 1000003;
    }
    return $x;
}

function mix(): void
{
    for ($i = $x = 0; $i < 4000; $i++) {
        $x = large(medium(small($x)));
    }
}

function nothing(int $x): int
{
    return $x;
}

take_turns([
    'mix' => fn () => mix(),
    'nothing' => function () { for ($i = $x = 0; $i < 300; $i++) $x = nothing($x); },
    'small' => function () { for ($i = $x = 0; $i < 300; $i++) $x = small($x); },
    'medium' => function () { for ($i = $x = 0; $i < 300; $i++) $x = medium($x); },
    'large' => function () { for ($i = $x = 0; $i < 300; $i++) $x = large($x); },
]);

[$alone, Timing::$parts] = [Timing::$parts, []];
[$mix, $nothing] = [array_shift($alone), array_shift($alone)];
foreach ($alone as $name => $time) {
    $share = ($time['cpu'] - $nothing['cpu']) / array_sum(array_column($alone, 'cpu'));
    Timing::charge("mix;$name", $share * $mix['wall'], $share * $mix['cpu']);
}
