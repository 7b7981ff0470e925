"""Reading a trace's sums from a .mill file, from bench/record/php. bench/sizes has the sizes."""

from harness import Benchmark, Command, Setup


def benchmarks(setup: Setup) -> list[Benchmark]:
    trace, stored = setup.data / "trace.xt", setup.data / "trace.mill"
    return [
        Benchmark(
            "top-mill", [trace, stored],
            ours=Command("top of the .mill", [setup.stackmill, "top", stored]),
            baseline=Command("top of the trace", [setup.stackmill, "top", trace]), max_ratio=1 / 10),
    ]
