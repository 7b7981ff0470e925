<?php

// The functions of the stackmill extension, for editors and static analysers. Do not include this file.

/**
 * Labels the whole of the current profile, and those that follow in this request.
 *
 * @param string $key Up to 128 bytes. It may be one of the built-in labels, such as `path`.
 * @param string|int|null $value Up to 1024 bytes. Null or an empty string removes the label.
 * @return bool False if the request is not being sampled, if either is too long, or past 64 labels.
 */
function stackmill_label(string $key, string|int|null $value): bool
{
}

/**
 * Ends the current profile and begins another, as a worker might after each job.
 *
 * `stackmill.slow_ms` then applies to each piece.
 */
function stackmill_flush(): void
{
}
