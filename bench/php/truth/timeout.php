<?php
// A script that max_execution_time ends, in the middle of a long call to a built-in.

function hang(): void
{
    for (;;) {
        password_hash('x', PASSWORD_BCRYPT, ['cost' => 14]);
    }
}

take_turns(['compute' => fn () => compute(60000)], share: 0.5);
set_time_limit(1);
take_turns(['hang;password_hash' => fn () => hang()]);
