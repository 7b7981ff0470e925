<?php
// A workload of bench/php-attach: a request of a few milliseconds, 20 calls deep.

function descend(int $depth): int
{
    if ($depth > 0) {
        return descend($depth - 1) + 1;
    }
    for ($i = 0, $text = ''; $i < 20000; $i++) {
        $text = md5($text);
    }
    return strlen($text);
}

echo descend(20);
