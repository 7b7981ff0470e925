"""Merging 1,000 runs, from bench/record/xhprof. XHPROF_LIB is the path of XHProf's xhprof_lib.php."""

import os
from pathlib import Path

from harness import Benchmark, Command, Setup

PEER = Path(__file__).resolve().parents[1] / "peers" / "xhprof_merge.php"
# What ten runs need, with room to spare; the 1,000 are some hundreds of MB.
MEMORY_BYTES = 20_000_000


def benchmarks(setup: Setup) -> list[Benchmark]:
    runs = setup.data / "xhprof-runs"
    library = os.environ.get("XHPROF_LIB", "")
    return [
        Benchmark(
            "merge-xhprof", [runs],
            ours=Command("stackmill merge", [setup.stackmill, "merge", "--to", "xhprof", runs]),
            baseline=Command("xhprof_lib", ["php", "-n", PEER, library, runs]),
            peers=[Command("wc -l", ["wc", "-l", *sorted(runs.glob("*"))])],
            max_ratio=1 / 10, max_memory_bytes=MEMORY_BYTES),
    ]
