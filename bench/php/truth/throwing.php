<?php
// A built-in that works for a while and then throws.

function parse(string $json): void
{
    try {
        json_decode($json, flags: JSON_THROW_ON_ERROR);
    } catch (JsonException) {
    }
}

$unfinished = '[' . str_repeat('"abcdefgh",', 15000);
take_turns([
    'parse;json_decode' => fn () => parse($unfinished),
    'compute' => fn () => compute(60000),
]);
