"""The benchmark harness judges figures rightly, and never counts a failed command as a fast one."""

import subprocess

import pytest
from harness import Benchmark, Command, Timing, Unavailable, judge, measure

OURS, LIMIT = Command("ours", ["true"]), Command("wc -l", ["true"])
TIMINGS = [Timing(OURS, [0.1, 0.2, 9.0], peak_bytes=50_000_000), Timing(LIMIT, [0.1])]


@pytest.mark.parametrize("target, verdict", [
    ({"max_ratio": 3}, (True, "2.00x the time of wc -l; target at most 3x")),
    ({"max_ratio": 1.5}, (False, "2.00x the time of wc -l; target at most 1.5x")),
    ({"max_ratio": 1 / 40}, (False, "0.5x as fast as wc -l; target at least 40x")),
    ({"max_seconds": 0.005}, (False, "200.0 ms; target under 5 ms")),
    ({"max_memory_bytes": 100_000_000}, (True, "50 MB; target under 100 MB")),
    ({"max_memory_bytes": 10_000_000}, (False, "50 MB; target under 10 MB")),
])
def test_verdict(target, verdict):
    assert judge(Benchmark("job", [], OURS, LIMIT, **target), TIMINGS) == [verdict]


def test_each_installed_command_runs_once_a_round():
    benchmark = Benchmark("job", [], OURS, LIMIT, peers=[Command("absent", ["/no/such/program"])])
    timings = measure(benchmark, 3)
    assert [(timing.command, len(timing.runs_s)) for timing in timings] == [(OURS, 3), (LIMIT, 3)]


def test_a_failed_command_has_no_time():
    with pytest.raises(subprocess.CalledProcessError):
        measure(Benchmark("job", [], Command("ours", ["false"])), 1)


def test_a_missing_input_is_named(tmp_path):
    with pytest.raises(Unavailable, match="trace.xt is missing"):
        measure(Benchmark("job", [tmp_path / "trace.xt"], OURS), 1)
