"""`perf script` text and its flame graph, from bench/record/perf."""

from harness import Benchmark, Command, Setup

# Where Debian's libdevel-nytprof-perl keeps it.
FLAMEGRAPH_PL = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
COLLAPSERS = ("inferno-collapse-perf", "stackcollapse-perf.pl")


def benchmarks(setup: Setup) -> list[Benchmark]:
    text, folded = setup.data / "perf.txt", setup.data / "perf.folded"
    return [
        Benchmark(
            "fold-perf", [text],
            ours=Command("stackmill fold", [setup.stackmill, "fold", text]),
            baseline=Command("wc -l", ["wc", "-l", text]),
            peers=[Command(peer, [peer, text]) for peer in COLLAPSERS],
            max_ratio=3),
        Benchmark(
            "flame", [folded],
            ours=Command("stackmill flame", [setup.stackmill, "flame", folded]),
            baseline=Command("flamegraph.pl", ["perl", FLAMEGRAPH_PL, folded]),
            peers=[Command("inferno-flamegraph", ["inferno-flamegraph", folded])],
            max_ratio=1 / 40),
    ]
