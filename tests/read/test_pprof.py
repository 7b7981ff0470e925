"""Reading pprof profiles."""

import random
from collections import Counter

import pytest
from pprof_files import Builder
from protobuf import message, packed, varint


def fold(run, profile, *args):
    return run("fold", *args, stdin=profile.encode(), status=0).lines


def test_inlined_and_nameless_frames(run):
    profile = Builder()
    library = profile.mapping("/lib/libc.so")
    linked = profile.location((profile.function("", "_Z1fv"),))
    stack = [profile.location(), profile.location(mapping=library), profile.location(*"edcba"), linked]
    profile.sample(stack, [3])
    assert fold(run, profile) == ["[unknown];[libc.so];a;b;c;d;e;_Z1fv 3"]


def test_any_order_of_fields_and_any_ids(run):
    big = 2**63 + 5
    data = message(
        (6, ["", "f", "g"]), (99, "unknown"),
        (2, message((1, big), (2, -7), (1, packed([7, big])), (50, 1.5))),
        (4, message((4, message((1, 9))), (1, big))), (4, message((1, 7), (4, message((1, big))))),
        (5, message((1, 9), (2, 1))), (5, message((1, big), (2, 2))),
        (1, message((1, 3), (2, 4))), (6, ["wall", "seconds"]))
    assert run("fold", stdin=data, status=0).lines == ["f;g;f -7"]


@pytest.mark.parametrize("threads", [1, 3])
def test_many_stacks_that_share_callers(run, tmp_path, threads):
    chance, profile, expected, stack = random.Random(1), Builder(), Counter(), []
    # Ids of every length, many with equal last bytes.
    ids = [low + (high << shift) for low in (1, 2) for high in (1, 2) for shift in (3, 7, 14, 21, 28, 56)]
    for row in ids:
        lines = [message((1, profile.function(name))) for name in (f"in{row}", f"f{row}")[row % 2:]]
        profile.add(4, message((1, row), (4, lines)))
    for _ in range(2500):
        stack = stack[:chance.randrange(30)] + chance.choices(ids, k=chance.randrange(1, 6))
        profile.sample(stack, [1])
        expected[";".join(f"f{row}" if row % 2 else f"f{row};in{row}" for row in stack)] += 1
    path = tmp_path / "input"
    path.write_bytes(profile.encode())
    for copies in (1, 4):
        lines = run("fold", "-j", threads, *[path] * copies, status=0).lines
        assert lines == sorted(f"{names} {count * copies}" for names, count in expected.items())
    hidden = run("fold", "-j", threads, "--hide", "^in", path, status=0).stdout
    assert "in" not in hidden and hidden.count("\n") == len(expected)


@pytest.mark.parametrize("drops", [False, True])
def test_many_stacks_that_retrace_earlier_ones(run, drops):
    chance, profile, expected, stack = random.Random(2), Builder(), Counter(), []
    locations = {name: profile.location(name) for name in "abx"}
    for _ in range(9000):
        kept = stack[:chance.randrange(1, 40)] if chance.randrange(6) else []
        stack = (kept or ["a"]) + chance.choices("abx", (40, 4, 1), k=chance.randrange(12))
        profile.sample([locations[name] for name in stack], [1])
        expected[";".join(stack).split(";x")[0] if drops else ";".join(stack)] += 1
    profile.add(7, "x" if drops else "")
    assert fold(run, profile) == sorted(f"{names} {count}" for names, count in expected.items())


@pytest.mark.parametrize("default, expected", [("", "alloc_space"), ("cpu", "cpu"), ("none", "alloc_space")])
def test_metrics(table, default, expected):
    profile = Builder(("cpu", "nanoseconds"), ("delay", "microseconds"), ("cpu", "cycles"),
                      ("alloc_space", "bytes"))
    profile.sample(["f"], [1, 2, 3, 4])
    profile.add(14, default)
    data = profile.encode()
    assert table("top", stdin=data)["metric"] == expected
    answers = [table("top", "-m", name, stdin=data) for name in ("cpu", "time", "cpu_2")]
    assert [(answer["total"], answer["unit"]) for answer in answers] == [(1, "ns"), (2, "us"), (3, "cycles")]


def test_labels(run):
    profile = Builder()
    profile.sample(["f"], [1], ("tenant", "a"))
    profile.sample(["f"], [2], ("tenant", "b"))
    profile.sample(["f"], [4], ("tenant", "a"), ("size", 8, "bytes"))
    assert fold(run, profile) == ["f 7"]
    assert [line.split(";")[1] for line in fold(run, profile, "--root-label", "tenant")] == ["f 5", "f 2"]


@pytest.mark.parametrize("stack, expected", [
    (["main", "malloc", "brk"], "main"),
    (["malloc", "main", "malloc", "brk"], "malloc;main"),
    (["main", "malloc(unsigned long)", "brk"], "main"),
    (["main", ".malloc"], "main"),
    (["main", "my_malloc", "brk"], "main;my_malloc;brk"),
    (["main", "malloc_kept", "brk"], "main;malloc_kept;brk"),
    (["main", "(anonymous namespace)::operator()(int)", "brk"], "main"),
    (["main", "inner malloc outer", "brk"], "main;outer"),
    (["inner malloc outer", "brk"], "outer;brk"),
])
def test_drop_frames(run, stack, expected):
    profile = Builder()
    profile.sample([profile.location(*item.split()) if "outer" in item else item for item in stack], [1])
    profile.add(7, r"malloc.*|\(anonymous namespace\)::operator\(\)")
    profile.add(8, ".*_kept")
    assert fold(run, profile) == [f"{expected} 1"]


def with_field(number, value):
    profile = Builder()
    profile.sample(["f"], [1])
    profile.add(number, value)
    return profile.encode()


@pytest.mark.parametrize("data, kind", [
    (with_field(7, "f("), "bad_pattern"),
    (with_field(4, message((1, 2), (2, 9))), "missing_mapping"),
    (with_field(12, 1) + b"\x6a" + varint(2**40), "cut"),
])
def test_damage(run, table, data, kind):
    assert run("fold", stdin=data, status=0).lines == ["f 1"]
    assert table("info", stdin=data)["damage"] == [{"kind": kind, "count": 1}]
    assert "offset" in run("fold", "--strict", stdin=data, status=1).stderr


@pytest.mark.parametrize("number, value, complaint", [
    (2, message((1, 9), (2, 1)), "location 9, which"),
    (2, message((1, 0), (2, 1)), "location 0, which"),
    (2, message((1, 1), (2, [1, 2])), "2 values, but there are 1"),
    (2, message((2, 1), (3, message((1, 99)))), "string 99, which"),
    (2, message((2, 2**63 - 1)), "overflow"),
    (4, message((1, 1)), "a second location has the id 1"),
    (5, message((2, 1)), "function has no id"),
    (3, message((1, 1), (5, 2**40)), f"string {2**40}, which"),
    (2, b"\x0a\x7f\x01", "past the end"),
    (2, b"\x10" + b"\xff" * 11, "longer than 64 bits"),
])
def test_a_bad_message_is_named_by_its_offset(run, number, value, complaint):
    data = with_field(number, value)
    error = run("fold", stdin=data, status=1).stderr
    start = data.rindex(message((number, value))) + 2
    assert complaint in error and start <= int(error.split("offset ")[1].split(":")[0]) < start + len(value)


def test_a_file_cut_anywhere_is_refused(run):
    data = with_field(12, 1)
    for size in range(6, len(data)):
        error = run("fold", stdin=data[:size], status=1).stderr
        assert "cut short" in error or "not have" in error


def test_joined_files_are_refused(run):
    assert "joined" in run("fold", stdin=with_field(12, 1) * 2, status=1).stderr


@pytest.mark.parametrize("unit, stored, shown", [
    ("byte", "bytes", "2.00 KiB"), ("kilobytes", "kilobytes", "2.00 MiB"), ("kB", "kB", "2.00 MiB"),
    ("MBytes", "MBytes", "2.00 GiB"), ("millisecond", "ms", "2.05 s"), ("sec", "sec", "2,048 s"),
    ("widgets", "widgets", "2,048")])
def test_units_mean_what_they_do_in_pprof(run, table, unit, stored, shown):
    profile = Builder(("cost", unit))
    profile.sample(["f"], [2048])
    assert table("top", stdin=profile.encode())["unit"] == stored
    assert run("top", stdin=profile.encode()).lines[-1].strip().startswith(f"{shown} ")


def test_kilobytes_reach_speedscope_as_bytes(run):
    profile = Builder(("space", "kilobytes"))
    profile.sample(["f"], [3])
    written = run("convert", "--to", "speedscope", stdin=profile.encode()).raw
    assert run("fold", "-m", "bytes", stdin=written).lines == ["f 3072"]
