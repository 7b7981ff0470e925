"""Times commands side by side, and judges them against a target.

A suite is a file in bench/suites with a function `benchmarks(setup: Setup) -> list[Benchmark]`.
"""

import os
import shutil
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

Argument = str | Path
SLOW_PEER_S = 3.0


class Unavailable(Exception):
    """A benchmark cannot be measured here; the message says why."""


@dataclass(frozen=True)
class Setup:
    stackmill: Path
    data: Path


@dataclass(frozen=True)
class Command:
    label: str
    argv: Sequence[Argument]

    def is_installed(self) -> bool:
        return shutil.which(self.argv[0]) is not None


@dataclass(frozen=True)
class Benchmark:
    """One job. `max_ratio` bounds our time divided by the baseline's; peers are shown for scale."""

    name: str
    inputs: Sequence[Path]
    ours: Command
    baseline: Command | None = None
    peers: Sequence[Command] = ()
    max_ratio: float | None = None
    max_seconds: float | None = None
    max_memory_bytes: int | None = None


def tenfold(setup: Setup, name: str, small: Path, large: Path, max_memory_bytes: int) -> Benchmark:
    """`top` on ten times the input may take at most ten times as long."""
    return Benchmark(
        name, [small, large],
        ours=Command("stackmill top", [setup.stackmill, "top", large]),
        baseline=Command("a tenth of the input", [setup.stackmill, "top", small]),
        peers=[Command("wc -l", ["wc", "-l", large])],
        max_ratio=10, max_memory_bytes=max_memory_bytes)


@dataclass
class Timing:
    command: Command
    runs_s: list[float] = field(default_factory=list)
    peak_bytes: int = 0

    @property
    def median_s(self) -> float:
        return statistics.median(self.runs_s)


def run_once(argv: Sequence[Argument]) -> float:
    """Runs a command with its output thrown away, and returns the wall time in seconds."""
    with tempfile.TemporaryFile() as errors, open(os.devnull, "wb") as nowhere:
        redirect = [(os.POSIX_SPAWN_DUP2, nowhere.fileno(), 1), (os.POSIX_SPAWN_DUP2, errors.fileno(), 2)]
        start = time.perf_counter()
        pid = os.posix_spawnp(argv[0], tuple(argv), os.environ, file_actions=redirect,
                              setsigdef=[signal.SIGPIPE])
        _, status = os.waitpid(pid, 0)
        elapsed_s = time.perf_counter() - start
        if status != 0:
            errors.seek(0)
            reason = errors.read().decode(errors="replace").strip()
            raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), argv, stderr=reason)
    return elapsed_s


def warm_up(command: Command) -> tuple[float, int]:
    """Runs a command once to cache its input. Returns the seconds it took, and its peak memory in bytes.

    GNU time starts it, because Linux would count this interpreter's memory in a direct child's peak.
    """
    with tempfile.NamedTemporaryFile("r") as report:
        elapsed_s = run_once(["/usr/bin/time", "-f", "%M", "-o", report.name, *command.argv])
        return elapsed_s, int(report.read()) * 1024


def measure(benchmark: Benchmark, rounds: int) -> list[Timing]:
    """Times ours, the baseline and the installed peers, in that order, taking turns in each round."""
    judged = [benchmark.ours, *filter(None, [benchmark.baseline])]
    for path in benchmark.inputs:
        if not path.exists():
            raise Unavailable(f"{path} is missing; the scripts in bench/record make it")
    for command in judged:
        if not command.is_installed():
            raise Unavailable(f"{command.argv[0]} is not installed")

    timings = [Timing(command) for command in (*judged, *filter(Command.is_installed, benchmark.peers))]
    repeated = []
    for timing in timings:
        elapsed_s, timing.peak_bytes = warm_up(timing.command)
        if timing.command not in judged and elapsed_s > SLOW_PEER_S:
            timing.runs_s.append(elapsed_s)
        else:
            repeated.append(timing)
    for _ in range(rounds):
        for timing in repeated:
            timing.runs_s.append(run_once(timing.command.argv))
    return timings


def judge(benchmark: Benchmark, timings: Sequence[Timing]) -> list[tuple[bool, str]]:
    """For each of the benchmark's targets: whether it is met, and the figures."""
    ours, verdicts = timings[0], []
    if benchmark.max_ratio is not None:
        ratio, label = ours.median_s / timings[1].median_s, timings[1].command.label
        limit = benchmark.max_ratio
        if limit < 1:
            figures = f"{1 / ratio:.1f}x as fast as {label}; target at least {1 / limit:g}x"
        else:
            figures = f"{ratio:.2f}x the time of {label}; target at most {limit:g}x"
        verdicts.append((ratio <= limit, figures))
    if benchmark.max_seconds is not None:
        figures = f"{ours.median_s * 1e3:.1f} ms; target under {benchmark.max_seconds * 1e3:g} ms"
        verdicts.append((ours.median_s < benchmark.max_seconds, figures))
    if benchmark.max_memory_bytes is not None:
        figures = f"{ours.peak_bytes / 1e6:.0f} MB; target under {benchmark.max_memory_bytes / 1e6:g} MB"
        verdicts.append((ours.peak_bytes < benchmark.max_memory_bytes, figures))
    return verdicts
