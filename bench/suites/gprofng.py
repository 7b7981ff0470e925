"""A heap trace of SQLite, from bench/record/gprofng."""

from harness import Benchmark, Command, Setup


def benchmarks(setup: Setup) -> list[Benchmark]:
    experiment = setup.data / "heap-big.er"
    return [
        Benchmark(
            "top-gprofng", [experiment / "heaptrace"],
            ours=Command("stackmill top", [setup.stackmill, "top", experiment]),
            baseline=Command("gprofng display text",
                             ["gprofng", "display", "text", "-functions", experiment]),
            max_ratio=1 / 10, max_memory_bytes=412_000_000),
    ]
