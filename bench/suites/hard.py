"""The text readers' hard cases, from bench/record/hard_cases, and the real trace on a pipe or one thread.

Each generated case is timed against itself at a tenth of the size.
"""

from harness import Benchmark, Command, Setup, tenfold

# Memory may follow the distinct stacks, and nothing else.
FIXED_BYTES = 32_000_000
MILLION_STACKS_BYTES = 256_000_000
CASES = {
    "distinct": (MILLION_STACKS_BYTES, ("folded", "perf", "xt", "cachegrind")),
    "deep": (FIXED_BYTES, ("folded", "perf", "xt", "cachegrind")),
    "fibers": (FIXED_BYTES, ("xt", "cachegrind")),
}


def benchmarks(setup: Setup) -> list[Benchmark]:
    trace, hard = setup.data / "trace.xt", setup.data / "hard"
    piped = ["sh", "-c", 'cat "$0" | "$@"']
    return [
        *(tenfold(setup, f"{case}-{kind}", hard / f"1-{case}.{kind}", hard / f"10-{case}.{kind}", cap)
          for case, (cap, kinds) in CASES.items() for kind in kinds),
        Benchmark(
            "fold-pipe", [trace],
            ours=Command("cat | stackmill fold", [*piped, trace, setup.stackmill, "fold"]),
            baseline=Command("cat | wc -l", [*piped, trace, "wc", "-l"]),
            max_ratio=1.5, max_memory_bytes=FIXED_BYTES),
        Benchmark(
            "fold-one-thread", [trace],
            ours=Command("stackmill fold -j 1", [setup.stackmill, "fold", "-j", "1", trace]),
            baseline=Command("wc -l", ["wc", "-l", trace]),
            max_ratio=3, max_memory_bytes=FIXED_BYTES),
    ]
