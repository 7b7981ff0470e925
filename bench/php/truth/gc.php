<?php
// The cycle collector, when it starts by itself and when it is asked to.

final class Node
{
    public ?Node $next = null;
}

// Leaves more possible cycles than the 10,001 at which the collector starts.
function litter(): void
{
    gc_disable();
    for ($i = about(24000); $i > 0; $i--) {
        $node = new Node();
        $node->next = $node;
    }
}

function set_off(): void
{
    gc_enable();
    for ($i = 0; $i < 50; $i++) {
        $node = new Node();
        $node->next = $node;
    }
}

function ask(): void
{
    gc_collect_cycles();
}

take_turns(['litter' => fn () => litter(), 'set_off;[gc]' => fn () => set_off()], share: 0.5);
take_turns(['litter' => fn () => litter(), 'ask;gc_collect_cycles;[gc]' => fn () => ask()], share: 0.5);
