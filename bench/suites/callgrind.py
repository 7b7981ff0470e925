"""Xdebug's profile of MediaWiki's parser, from bench/record/php."""

from harness import Benchmark, Command, Setup


def benchmarks(setup: Setup) -> list[Benchmark]:
    profile = setup.data / "cachegrind.out"
    return [
        Benchmark(
            "top-cachegrind", [profile],
            ours=Command("stackmill top", [setup.stackmill, "top", profile]),
            baseline=Command("wc -l", ["wc", "-l", profile]),
            max_ratio=10, max_memory_bytes=100_000_000),
    ]
