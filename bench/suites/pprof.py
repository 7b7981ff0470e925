"""A large synthetic pprof profile, from bench/record/big_pprof."""

from harness import Benchmark, Command, Setup

PPROF = ("go", "tool", "pprof", "-symbolize=none")


def benchmarks(setup: Setup) -> list[Benchmark]:
    profile = setup.data / "big.pb.gz"
    return [
        Benchmark(
            "top-pprof", [profile],
            ours=Command("stackmill top", [setup.stackmill, "top", profile]),
            # Listing the comments loads the profile and does nothing more.
            baseline=Command("pprof's loading", [*PPROF, "-comments", profile]),
            peers=[Command("pprof -top", [*PPROF, "-top", profile])],
            max_ratio=1 / 8, max_memory_bytes=300_000_000),
    ]
