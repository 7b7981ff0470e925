"""Writing pprof profiles."""

import gzip
from pathlib import Path

import pytest
from pprof_files import Builder, parse

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"


def convert(run, *args, **options):
    return run("convert", "--to", "pprof", *args, status=0, **options)


def files(tmp_path, *profiles):
    for index, profile in enumerate(profiles):
        (tmp_path / str(index)).write_bytes(profile.encode())
    return tmp_path


def test_nothing_is_lost(run):
    profile = Builder(("wall", "microseconds"), ("space", "bytes"), ("widgets", "dozens"))
    profile.mapping("/bin/program", 0x1000, 0x2000)
    library = profile.mapping("/lib/libc.so", 2**63, 2**63 + 4096, 512, "00ff")
    outer, inner = profile.function("f", "_Z1fv", "f.cc", 10), profile.function("g" * 300, "", "g.h", 3)
    both = profile.location((inner, 4, 2), (outer, 12, 7), mapping=library, address=2**63 + 8, folded=1)
    alone = profile.location((outer, 12, 7), mapping=library, address=2**63 + 8)
    nameless = [profile.location(mapping=library, address=2**63 + 16), profile.location(address=5)]
    file_only = profile.location((profile.function("", "", "h.c"), 9, 0))
    profile.sample([both, *nameless, both] * 50, [1, -2, 2**40],
                   ("k", "z"), ("k", "a"), ("wait", -5, "seconds"))
    profile.sample([alone, file_only], [0, 1, 0], ("size", 0, "bytes"), ("core", 0, "core"), ("n", 3))
    profile.sample([], [5, 5, 5])
    profile.value_type(11, "wall", "milliseconds")
    for number, value in [(9, 10**18), (10, 10**9), (12, 7), (13, "b"), (13, "a"), (13, "b"), (14, "space"),
                          (15, "https://example.com/")]:
        profile.add(number, value)
    result = convert(run, stdin=profile.encode())
    assert (parse(result.raw), result.stderr) == (parse(profile.encode()), "")


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("pprof/*.pb.gz")), ids=lambda path: path.name)
def test_gos_profiles_keep_everything(run, path, tmp_path):
    run("convert", path, "-o", tmp_path / "out.pb.gz", status=0)
    assert parse((tmp_path / "out.pb.gz").read_bytes()) == parse(path.read_bytes())


@pytest.mark.parametrize("name", ["perf-script/cxx-dwarf.txt.zst", "xdebug-trace/features.xt.zst",
                                  "folded/xdebug-memory.xt.zst"])
def test_other_formats_keep_their_stacks(run, name):
    written = convert(run, FIXTURES / name).raw
    assert run("fold", stdin=written).raw == run("fold", FIXTURES / name, status=0).raw


def test_a_unit_that_pprof_lacks_becomes_nanoseconds(run, table):
    path = FIXTURES / "callgrind/shop.cachegrind"
    before, after = table("top", path), table("top", stdin=convert(run, path).raw)
    assert (before["unit"], after["unit"], after["total"]) == ("10ns", "ns", before["total"] * 10)


def test_only_rows_in_use_are_written(run):
    written = gzip.decompress(convert(run, "--ignore", "gone", stdin="kept 1\nother;gone 2\n").raw)
    assert b"kept" in written and b"gone" not in written and b"other" not in written


def test_an_inlined_function_does_not_join_a_stranger(run):
    profile = Builder()
    profile.sample([profile.location("main", address=1), profile.location("inner", "outer", address=2)], [1])
    [(stack, _, _)] = parse(convert(run, "--hide", "outer", stdin=profile.encode()).raw)["samples"]
    assert [(address, len(lines)) for _, address, lines, _ in stack] == [(1, 1), (2, 1)]


def test_a_mean_of_times_gets_a_finer_unit(run, tmp_path):
    profiles = [Builder(("wall", "milliseconds")) for _ in range(2)]
    for value, profile in enumerate(profiles, 1):
        profile.sample(["f"], [value])
    result = convert(run, "--mean", files(tmp_path, *profiles))
    written = parse(result.raw)
    assert (written["types"], list(written["samples"].values())) == ([("wall", "nanoseconds")], [1_500_000])
    assert not result.stderr


def test_rounding_keeps_the_total(run, table):
    result = convert(run, stdin="".join(f"f{index} 0.25\n" for index in range(40)))
    assert table("top", stdin=result.raw)["total"] == 10 and "rounded" in result.stderr


def test_merging(run, tmp_path):
    profiles = [Builder(("objects", "count")), Builder(("extra", "count"), ("objects", "count"))]
    for index, profile in enumerate(profiles, 1):
        profile.sample(["f"], [index] * index)
        for number, value in [(9, 100 - index), (10, index), (13, "same")]:
            profile.add(number, value)
    result = convert(run, files(tmp_path, *profiles))
    written = parse(result.raw)
    assert (written["types"], list(written["samples"].values())) == ([("objects", "count")], [3])
    assert (written["times"], written["comments"]) == ((98, 3), ["same"])
    assert "'extra' is left out" in result.stderr


@pytest.mark.parametrize("names, pattern", [([], "malloc"), (["f"], "")])
def test_drop_frames_is_passed_on_until_there_are_names(run, names, pattern):
    profile = Builder()
    profile.sample([profile.location(*names, address=1)], [1])
    profile.add(7, "malloc")
    assert parse(convert(run, stdin=profile.encode()).raw)["texts"][0] == pattern
