"""A recording of the Java compiler, from bench/record/jfr."""

from harness import Benchmark, Command, Setup


def benchmarks(setup: Setup) -> list[Benchmark]:
    recording = setup.data / "compiles.jfr"
    return [
        Benchmark(
            "top-jfr", [recording],
            ours=Command("stackmill top", [setup.stackmill, "top", "-m", "alloc_space", recording]),
            baseline=Command("jfr print", ["jfr", "print", "--stack-depth", "256", recording]),
            max_ratio=1 / 10, max_memory_bytes=300_000_000),
    ]
