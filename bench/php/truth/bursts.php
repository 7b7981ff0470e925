<?php
// Bursts of work between sleeps, both shorter than the sampling period, as with many calls to a nearby cache.

function nap(): void
{
    usleep(mt_rand(100, 300));
}

function digest(string $text): string
{
    return md5($text);
}

$text = str_repeat('x', 50000);
take_turns([
    'nap;usleep' => fn () => nap(),
    'compute' => fn () => compute(30000),
    'digest;md5' => fn () => digest($text),
]);
