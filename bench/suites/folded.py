"""Folded stacks as many hosts' files add up to, from bench/record/perf."""

from harness import Benchmark, Command, Setup


def benchmarks(setup: Setup) -> list[Benchmark]:
    joined = setup.data / "joined.folded"
    return [
        Benchmark(
            "top-folded", [joined],
            ours=Command("stackmill top", [setup.stackmill, "top", joined]),
            baseline=Command("wc -l", ["wc", "-l", joined]),
            max_ratio=3),
    ]
