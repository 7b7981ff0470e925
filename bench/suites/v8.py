"""Two 100 MB .cpuprofile files, from bench/record/v8, against Node merely parsing them."""

from harness import Benchmark, Command, Setup

PARSE = "JSON.parse(require('fs').readFileSync(process.argv[1], 'utf8'))"


def benchmarks(setup: Setup) -> list[Benchmark]:
    paths = {shape: setup.data / f"{shape}.cpuprofile" for shape in ("long", "wide")}
    return [
        Benchmark(
            f"top-cpuprofile-{shape}", [path],
            ours=Command("stackmill top", [setup.stackmill, "top", path]),
            baseline=Command("JSON.parse", ["node", "-e", PARSE, path]),
            peers=[Command("wc -l", ["wc", "-l", path])], max_ratio=1 / 2)
        for shape, path in paths.items()
    ]
