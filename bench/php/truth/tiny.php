<?php
// Functions of a few hundred nanoseconds, called in turn, so that the stack changes while it is being read.
// A clock would cost as much as a call. So the time of the loop is split by what each function costs alone,
// less the cost of a call, which PHP spends mostly in the caller.

// They have no loops, whose ends the processor would predict better alone than in the mix.
$code = '<?php';
foreach (['nothing' => 0, 'small' => 30, 'medium' => 60, 'large' => 120] as $name => $steps) {
    $body = str_repeat('$x = ($x * 31 + 7) % 1000003;', $steps);
    $code .= " function $name(int \$x): int { $body return \$x; }";
}
file_put_contents('functions.php', $code);
require './functions.php';

function mix(): void
{
    for ($i = $x = 0; $i < 4000; $i++) {
        $x = large(medium(small($x)));
    }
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
