<?php
// Generators and Fibers, whose frames are not on PHP's main stack.

function produce(): Generator
{
    for (;;) {
        yield compute(30000);
    }
}

function inner(): Generator
{
    for (;;) {
        yield compute(50000);
    }
}

function outer(): Generator
{
    yield from inner();
}

function in_fiber(): void
{
    for (;;) {
        Fiber::suspend();
        compute(70000);
    }
}

function resume(Fiber $fiber): void
{
    $fiber->resume();
}

[$plain, $nested, $fiber] = [produce(), outer(), new Fiber('in_fiber')];
$fiber->start();
take_turns([
    'produce;compute' => fn () => $plain->next(),
    'outer;inner;compute' => fn () => $nested->next(),
    'resume;Fiber::resume;in_fiber;compute' => fn () => resume($fiber),
]);
