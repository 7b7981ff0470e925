"""A php-spx report of MediaWiki's parser, from bench/record/spx."""

from harness import Benchmark, Command, Setup


def benchmarks(setup: Setup) -> list[Benchmark]:
    events = setup.data / "spx" / "wiki.txt.gz"
    return [
        Benchmark(
            "top-spx", [events],
            ours=Command("stackmill top", [setup.stackmill, "top", events]),
            baseline=Command("gzip -dc", ["gzip", "-dc", events]),
            max_ratio=0.5, max_memory_bytes=100_000_000),
    ]
