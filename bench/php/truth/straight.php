<?php
// Functions without a call or a loop, in which PHP never looks for an interrupt.

function unite(array $a, array $b): void
{
    $both = $a + $b;
    $both = null;
}

function compare(array $a, array $b): bool
{
    return $a == $b;
}

function innocent(array $a): bool
{
    return isset($a[0]);
}

[$short, $long, $same] = [range(0, 20000), range(0, 40000), range(0, 40000)];
take_turns([
    'unite' => fn () => unite($short, $long),
    'innocent' => fn () => innocent($short),
    'compare' => fn () => compare($long, $same),
    'compute' => fn () => compute(30000),
]);
