<?php
// Built-ins that have no frame from PHP 8.4 on.

function swap(string $text): string
{
    return preg_replace('/(\w)(\w)/', '$2$1', $text);
}

function search(array $numbers): bool
{
    return in_array(-1, $numbers);
}

// Arithmetic does not store PHP's position, which therefore names the call all through the loop.
function loop_after_call(string $text, int $steps): int
{
    $x = strpos($text, 'b');
    for ($i = 0; $i < $steps; $i++) {
        $x = ($x * 31 + $i) % 1000003;
    }
    return $x;
}

[$text, $numbers] = [str_repeat('abcdefgh ', 4000), range(0, 200000)];
take_turns([
    'swap;preg_replace' => fn () => swap($text),
    'search;in_array' => fn () => search($numbers),
    'loop_after_call' => fn () => loop_after_call($text, about(80000)),
]);
