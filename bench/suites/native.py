"""perf.data, from bench/record/perf_data. The baseline, samply, is on conda-forge."""

from harness import Argument, Benchmark, Command, Setup, tenfold

MAX_MEMORY_BYTES = 200_000_000


def against_peers(setup: Setup, name: str) -> Benchmark:
    data = setup.data / f"{name}.data"
    samply: list[Argument] = ["samply", "import", "--save-only", "--unstable-presymbolicate", "-o",
                              setup.data / "samply.json", data]
    return Benchmark(
        f"top-perf-{name}", [data],
        ours=Command("stackmill top", [setup.stackmill, "top", data]),
        baseline=Command("samply import", samply),
        peers=[Command("perf script --no-inline", ["perf", "script", "--no-inline", "-i", data]),
               Command("wc -l", ["wc", "-l", data])],
        max_ratio=1 / 3, max_memory_bytes=MAX_MEMORY_BYTES)


def benchmarks(setup: Setup) -> list[Benchmark]:
    names = ("dwarf", "fp")
    return [
        *(against_peers(setup, name) for name in names),
        *(tenfold(setup, f"scale-perf-{name}", setup.data / f"{name}.data", setup.data / f"{name}-10.data",
                  MAX_MEMORY_BYTES) for name in names),
    ]
