"""The texts of bpftrace, DTrace and phpspy, from bench/record/stack_texts."""

from harness import Benchmark, Command, Setup


def benchmarks(setup: Setup) -> list[Benchmark]:
    inputs = {name: setup.data / f"stacks.{name}" for name in ("bpftrace", "dtrace", "phpspy")}
    return [
        Benchmark(
            f"top-{name}", [path],
            ours=Command("stackmill top", [setup.stackmill, "top", path]),
            baseline=Command("wc -l", ["wc", "-l", path]))
        for name, path in inputs.items()
    ]
