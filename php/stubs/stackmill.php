<?php

// The functions of the stackmill extension, for editors and static analysers. Do not include this file.

/**
 * Labels the whole of the current profile, and those that follow until the job or the request ends.
 *
 * @param string $key Up to 128 bytes. It may be one of the built-in labels, such as `path`.
 * @param string|int|null $value Up to 1024 bytes. Null or an empty string removes the label.
 * @return bool False if the request is not being sampled, if either is too long, or past 64 labels.
 */
function stackmill_label(string $key, string|int|null $value): bool
{
}

/**
 * Begins a worker's job, as if it were a request: `stackmill.one_in` is drawn, and labels start afresh.
 *
 * A job that is still open ends. What ran before the first job is dropped.
 *
 * @param string|null $trigger What the job offers as the trigger, such as its header `X-Stackmill-Trigger`.
 * @return string|null The run's id if the job was triggered, to send back as `X-Stackmill-Run`.
 */
function stackmill_begin(?string $trigger = null): ?string
{
}

/**
 * Ends a job and forgets its labels. Nothing is sampled until the next `stackmill_begin()`.
 *
 * @param Throwable|null $failure What the job threw, if the worker caught it. The outcome is then `exception`.
 */
function stackmill_end(?Throwable $failure = null): void
{
}

/**
 * Ends the current profile and begins another at once, which is drawn afresh and has the same labels.
 */
function stackmill_flush(): void
{
}

/**
 * Runs some work as the frame `[span] NAME`. Each call is counted, and is a row of the table `spans`.
 *
 * @template T
 * @param string $name It is kept as given, up to 256 bytes, so put no user's data in it.
 * @param callable(): T $work It is called without arguments, whether or not the request is being sampled.
 * @return T What the work returns. What it throws passes through.
 */
function stackmill_span(string $name, callable $work): mixed
{
}
