"""A Perfetto trace of 500 MB, from bench/record/pftrace."""

from harness import Benchmark, Command, Setup


def benchmarks(setup: Setup) -> list[Benchmark]:
    trace = setup.data / "joined.pftrace"
    return [
        Benchmark(
            "top-perfetto", [trace],
            ours=Command("stackmill top", [setup.stackmill, "top", trace]),
            baseline=Command("wc -l", ["wc", "-l", trace]),
            max_ratio=7, max_memory_bytes=200_000_000),
    ]
