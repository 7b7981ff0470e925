<?php
// Built-ins called through a variable.

function by_name(string $function, string $text): string
{
    return $function($text);
}

function by_closure(Closure $function, string $text): string
{
    return $function($text);
}

function by_callback(callable $function, string $text): array
{
    return array_map($function, [$text]);
}

$text = str_repeat('abcdefgh', 30000);
take_turns([
    'by_name;md5' => fn () => by_name('md5', $text),
    'by_closure;sha1' => fn () => by_closure(sha1(...), $text),
    'by_callback;array_map;str_word_count' => fn () => by_callback('str_word_count', $text),
    'compute' => fn () => compute(40000),
]);
