"""Xdebug traces of MediaWiki's parser, from bench/record/php."""

from harness import Benchmark, Command, Setup


def benchmarks(setup: Setup) -> list[Benchmark]:
    trace, dense, gzipped, small = (
        setup.data / name for name in ("trace.xt", "trace-dense.xt", "trace.xt.gz", "trace-small.xt"))
    return [
        Benchmark(
            "fold-trace", [trace],
            ours=Command("stackmill fold", [setup.stackmill, "fold", trace]),
            baseline=Command("wc -l", ["wc", "-l", trace]),
            max_ratio=1.5, max_memory_bytes=100_000_000),
        Benchmark(
            "fold-dense", [dense],
            ours=Command("stackmill fold", [setup.stackmill, "fold", dense]),
            baseline=Command("wc -l", ["wc", "-l", dense]),
            max_ratio=3),
        Benchmark(
            "fold-gzip", [gzipped],
            ours=Command("stackmill fold", [setup.stackmill, "fold", gzipped]),
            baseline=Command("gzip -dc", ["gzip", "-dc", gzipped]),
            max_ratio=0.5),
        Benchmark(
            "top-small", [small],
            ours=Command("stackmill top", [setup.stackmill, "top", small]),
            baseline=Command("wc -l", ["wc", "-l", small]),
            max_seconds=0.005),
    ]
