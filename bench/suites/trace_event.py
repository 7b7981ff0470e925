"""About 150 MB of trace events, which bench/record/trace_event makes from an Xdebug trace."""

from harness import Benchmark, Command, Setup


def benchmarks(setup: Setup) -> list[Benchmark]:
    trace = setup.data / "trace.trace-event.json"
    return [
        Benchmark(
            "top-trace-event", [trace],
            ours=Command("stackmill top", [setup.stackmill, "top", trace]),
            baseline=Command("wc -l", ["wc", "-l", trace]), max_ratio=10),
    ]
