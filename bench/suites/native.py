"""perf.data, from bench/record/perf_data. The baseline, samply, is on conda-forge."""

from harness import Argument, Benchmark, Command, Setup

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


def tenfold(setup: Setup, name: str) -> Benchmark:
    small, large = setup.data / f"{name}.data", setup.data / f"{name}-10.data"
    return Benchmark(
        f"scale-perf-{name}", [small, large],
        ours=Command("stackmill top", [setup.stackmill, "top", large]),
        baseline=Command("a tenth of the samples", [setup.stackmill, "top", small]),
        peers=[Command("wc -l", ["wc", "-l", large])],
        max_ratio=10, max_memory_bytes=MAX_MEMORY_BYTES)


def benchmarks(setup: Setup) -> list[Benchmark]:
    return [kind(setup, name) for kind in (against_peers, tenfold) for name in ("dwarf", "fp")]
