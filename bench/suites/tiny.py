"""100,000 tiny files, from bench/record/tiny_files, against `cat` and against a tenth of them."""

from collections.abc import Iterator

from harness import Benchmark, Command, Setup


def of_format(setup: Setup, name: str) -> Iterator[Benchmark]:
    folder = setup.data / "tiny" / name
    ours = Command("stackmill top", [setup.stackmill, "top", folder])
    yield Benchmark(
        f"top-tiny-{name}", [folder], ours,
        baseline=Command("find and cat", ["find", folder, "-type", "f", "-exec", "cat", "{}", "+"]),
        max_ratio=1.5)
    # Ten times the files, and a tenth more for noise.
    yield Benchmark(
        f"scale-tiny-{name}", [folder], ours,
        baseline=Command("a tenth of the files", [setup.stackmill, "top", folder / "0"]), max_ratio=11)


def benchmarks(setup: Setup) -> list[Benchmark]:
    return [benchmark for name in ("folded", "xhprof", "mill") for benchmark in of_format(setup, name)]
