<?php
// Declarations of Excimer's API, for editors and static analysers. Never include this file.

/** Wall-clock time. */
const EXCIMER_REAL = 0;
/** The thread's CPU time. */
const EXCIMER_CPU = 1;

/** Samples the PHP stack at regular times. */
class ExcimerProfiler
{
    /** @param float $period Seconds between samples, from the next start(); 0.1 at first. */
    public function setPeriod($period) {}

    /** @param int $event_type EXCIMER_REAL (at first) or EXCIMER_CPU, from the next start(). */
    public function setEventType($event_type) {}

    /** @param int $max_depth Calls to keep above the innermost one; 0 keeps all. */
    public function setMaxDepth($max_depth) {}

    /**
     * @param callable(ExcimerLog): mixed $callback Gets each full or flushed log, and the last if it has entries.
     * @param int $max_samples The entries of a full log.
     */
    public function setFlushCallback($callback, $max_samples) {}

    public function clearFlushCallback() {}

    /** Starts or restarts sampling, and keeps the log. */
    public function start() {}

    public function stop() {}

    /** The log that samples are being added to. */
    public function getLog(): ExcimerLog {}

    /** @return ExcimerLog The log so far, which an empty one replaces. */
    public function flush() {}
}

/**
 * @implements Iterator<int, ExcimerLogEntry>
 * @implements ArrayAccess<int, ExcimerLogEntry>
 */
class ExcimerLog implements Iterator, Countable, ArrayAccess
{
    private function __construct() {}

    /** @return string A line `root;...;leaf events` for each stack. */
    public function formatCollapsed() {}

    /** @return array<string, mixed> A speedscope file, ready for json_encode(). */
    public function getSpeedscopeData() {}

    /**
     * Events by function name, the highest `inclusive` first.
     *
     * @return array<string, array{file: string, line: int, class?: string, function?: string,
     *     closure_line?: int, self: int, inclusive: int}>
     */
    public function aggregateByFunction(): array {}

    /** @return int The periods that have passed. One entry may stand for several. */
    public function getEventCount() {}

    /** @return ExcimerLogEntry|null */
    public function current(): mixed {}

    /** @return int|null */
    public function key(): mixed {}

    public function next(): void {}

    public function rewind(): void {}

    public function valid(): bool {}

    /** The number of entries. */
    public function count(): int {}

    public function offsetExists($offset): bool {}

    /** @return ExcimerLogEntry|null */
    public function offsetGet($offset): mixed {}

    /** Only warns: a log cannot be changed. */
    public function offsetSet($offset, $value): void {}

    /** Only warns: a log cannot be changed. */
    public function offsetUnset($offset): void {}
}

/** One sample. */
class ExcimerLogEntry
{
    private function __construct() {}

    /** @return float Wall-clock seconds since the profiler was made. */
    public function getTimestamp() {}

    /** @return int The periods that it stands for. */
    public function getEventCount() {}

    /**
     * The stack, innermost call first.
     *
     * @return list<array{file: string, line: int, class?: string, function?: string, closure_line?: int}>
     */
    public function getTrace() {}
}

/** Calls a function after a delay, or repeatedly, for as long as the object lives. */
class ExcimerTimer
{
    /** @param int $event_type EXCIMER_REAL (at first) or EXCIMER_CPU, from the next start(). */
    public function setEventType($event_type) {}

    /** @param float $interval Seconds until the first call; 0 means one period. */
    public function setInterval($interval) {}

    /** @param float $period Seconds between calls; 0 means a single call. */
    public function setPeriod($period) {}

    /** @param (callable(int): mixed)|null $callback Gets the number of expiries since its last call. */
    public function setCallback($callback) {}

    public function start() {}

    public function stop() {}

    /** @return float Seconds until the next expiry; 0 if there is none. */
    public function getTime() {}
}

/**
 * Starts a wall-clock timer that fires once. Keep the result: freeing it stops the timer.
 *
 * @param callable(int): mixed $callback
 * @param float $interval Seconds.
 * @return ExcimerTimer|null Null, with a warning, if the callback cannot be called.
 */
function excimer_set_timeout($callback, $interval) {}
