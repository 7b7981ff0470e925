<?php
// A workload of bench/php-cost with a known answer: `seventy` does 70% of the work, and `thirty` the rest.

function work(int $steps): void
{
    for ($i = 0; $i < $steps; $i++);
}

function seventy(): void
{
    work(70000);
}

function thirty(): void
{
    work(30000);
}

for ($round = 0; $round < 8000; $round++) {
    seventy();
    thirty();
}
