<?php
// Compiling a file and a string. The code is a closure that is never called, and costs little to free.
// The file is over opcache.max_file_size, and so is compiled each time.

function load(string $path): void
{
    require $path;
}

function evaluate(string $code): void
{
    eval($code);
}

$code = 'return function ($a) {' . str_repeat('$a = $a * 3 + strlen("x$a") - count([$a, 1]);', 1000) . '};';
file_put_contents('long.php', "<?php $code");
take_turns([
    'load;[compile]' => fn () => load('./long.php'),
    'evaluate;[compile]' => fn () => evaluate($code),
    'compute' => fn () => compute(150000),
]);
