<?php
// Milliseconds of work between waits of two kinds.

function nap(): void
{
    usleep(mt_rand(2000, 8000));
}

function poll(array $sockets): void
{
    stream_select($sockets, $none, $none, 0, 3000);
}

function digest(string $text): string
{
    return md5($text);
}

[$sockets, $text] = [stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0), str_repeat('x', 1000000)];
take_turns([
    'compute' => fn () => compute(500000),
    'nap;usleep' => fn () => nap(),
    'digest;md5' => fn () => digest($text),
    'poll;stream_select' => fn () => poll($sockets),
]);
