<?php
// A workload of bench/php-cost: a second of work some 200 calls deep, where the innermost 30 keep changing.

final class Walker
{
    public function left(int $depth, int $path): int
    {
        return $this->step($depth, $path) + 1;
    }

    public function right(int $depth, int $path): int
    {
        return $this->step($depth, $path) + 2;
    }

    public function step(int $depth, int $path): int
    {
        if ($depth === 0) {
            for ($sum = 0; $sum < 200; $sum++);
            return $sum;
        }
        return ($path >> $depth % 5) & 1 ? $this->left($depth - 1, $path) : $this->right($depth - 1, $path);
    }
}

function descend(int $depth): void
{
    if ($depth > 0) {
        descend($depth - 1);
        return;
    }
    $walker = new Walker();
    for ($path = 0; $path < 300000; $path++) {
        $walker->step(15, $path);
    }
}

descend(170);
