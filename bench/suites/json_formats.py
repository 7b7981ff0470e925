"""About 150 MB each of trace events and of speedscope, which bench/record/json makes from an Xdebug trace."""

from harness import Benchmark, Command, Setup


def benchmarks(setup: Setup) -> list[Benchmark]:
    paths = {name: setup.data / f"trace.{name}.json" for name in ("trace-event", "speedscope")}
    return [
        Benchmark(
            f"top-{name}", [path],
            ours=Command("stackmill top", [setup.stackmill, "top", path]),
            baseline=Command("wc -l", ["wc", "-l", path]), max_ratio=10)
        for name, path in paths.items()
    ]
