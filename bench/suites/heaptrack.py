"""A heap trace of Python, from bench/record/heaptrack."""

from harness import Benchmark, Command, Setup


def benchmarks(setup: Setup) -> list[Benchmark]:
    trace = setup.data / "heaptrack-big.zst"
    return [
        Benchmark(
            f"{command}-heaptrack", [trace],
            ours=Command(f"stackmill {command}", [setup.stackmill, command, trace]),
            baseline=Command("heaptrack_print", ["heaptrack_print", trace]),
            max_ratio=1 / 3)
        for command in ("top", "heap")
    ]
