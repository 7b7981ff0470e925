"""stackprof's profiles, small enough to work out by eye."""

import json

import pytest
from samples import columns

BIG = 2**64 - 1
FRAMES = {
    1: {"name": "main", "file": "a.rb", "line": 1, "total_samples": 6, "samples": 0, "edges": {2: 6}},
    2: {"name": "each", "file": "<cfunc>", "line": None, "total_samples": 6, "samples": 1, "edges": {BIG: 7}},
    BIG: {"name": "work", "file": "a.rb", "line": 5, "total_samples": 5, "samples": 5, "edges": {2: 2},
          "lines": {6: [4, 2], 7: [3, 3]}},
}
GRAPH = {"version": 1.2, "mode": "wall", "interval": 500, "samples": 6, "gc_samples": 0, "frames": FRAMES}
RAW = GRAPH | {"raw": [3, 1, 2, BIG, 3, 5, 1, 2, BIG, 2, BIG, 2, 2, 1, 2, 1]}
STACKS = ["main;each 1", "main;each;work 3", "main;each;work;each;work 2"]


def length(n):
    if 0 <= n < 123:
        return bytes([n and n + 5])
    return bytes([4 if n > 0 else 252]) + (n % 2**32).to_bytes(4, "little")


def marshal(profile):
    """As Ruby writes it: a key that comes again is a link, and so is a string."""
    symbols, objects = [], []

    def dump(value, is_key=False):
        if value is None:
            return b"0"
        if isinstance(value, int) and abs(value) < 2**30:
            return b"i" + length(value)
        seen = symbols if is_key and isinstance(value, str) else objects
        if isinstance(value, str) and value in seen:
            return (b";" if is_key else b"@") + length(seen.index(value))
        seen.append(value)
        if isinstance(value, dict):
            return b"{" + length(len(value)) + b"".join(dump(k, True) + dump(v) for k, v in value.items())
        if isinstance(value, list):
            return b"[" + length(len(value)) + b"".join(map(dump, value))
        if isinstance(value, int):
            return b"l+" + length(4) + value.to_bytes(8, "little")
        text = length(len(str(value))) + str(value).encode()
        return (b"f" if isinstance(value, float) else b":" if is_key else b'"') + text

    return b"\4\10" + dump(profile)


@pytest.fixture(params=[lambda profile: json.dumps(profile).encode(), marshal], ids=["json", "marshal"])
def save(request):
    return request.param


def test_raw_stacks(run, table, save):
    assert run("fold", "--strict", stdin=save(RAW), status=0).lines == STACKS
    assert columns(table("top", stdin=save(RAW)), "function", "file") == [
        ("work", "a.rb"), ("each", None), ("main", "a.rb")]


def test_a_call_graph_has_the_files_totals_within_a_cycle(table, save):
    answer = table("top", "--strict", stdin=save(GRAPH))
    assert columns(answer, "function", "self", "total") == [("work", 5, 5), ("each", 1, 6), ("main", 0, 6)]
    assert not answer["estimated"]


def test_ids_of_one_function_do_not_count_twice(table, save):
    block = FRAMES[1] | {"edges": {}, "total_samples": 5, "samples": 5}
    profile = GRAPH | {"frames": {
        "a1f": FRAMES[1] | {"edges": {"b2": 6}}, "b2": FRAMES[2] | {"edges": {"c3": 5}}, "c3": block}}
    assert columns(table("top", stdin=save(profile)), "function", "self", "total") == [
        ("main", 5, 6), ("each", 1, 6)]


@pytest.mark.parametrize("profile", [GRAPH, RAW])
def test_lines_from_their_sums(run, table, save, profile):
    assert columns(table("top", "--by", "line", stdin=save(profile)), "line", "self")[:2] == [(7, 3), (6, 2)]
    assert ("only as sums" in run("top", "--by", "line", stdin=save(profile)).stderr) == (profile is RAW)


def test_raw_lines(run, table, save):
    data = save(RAW | {"raw_lines": [3, 2, 0, 7, 3, 5, 2, 0, 6, 0, 6, 2, 2, 3, 0, 1]})
    rows = columns(table("top", "--by", "line", stdin=data), "function", "line", "total")
    assert {("main", 2, 5), ("main", 3, 1), ("work", 6, 2), ("work", 7, 3)} <= set(rows)
    assert not run("top", "--by", "line", stdin=data).stderr


@pytest.mark.parametrize("times, expected_us", [
    ({"raw_timestamp_deltas": [5, 1, 1, 1, 2, 3]}, [5, 6, 7, 8, 10, 13]),
    ({"raw_sample_timestamps": [900, 902, 904, 906, 908, 999], "raw_timestamp_deltas": [5] + [1] * 5},
     [5, 7, 9, 11, 13, 104]),
])
def test_times_give_events(table, save, times, expected_us):
    answer = table("sql", "select ts, leaf from samples", stdin=save(RAW | times))
    leaves = ["work"] * 5 + ["each"]
    assert columns(answer, "ts", "leaf") == [(us * 1000, leaf) for us, leaf in zip(expected_us, leaves)]


def test_times_that_do_not_match_are_named(run, save):
    result = run("fold", stdin=save(RAW | {"raw_timestamp_deltas": [1, 2]}), status=0)
    assert result.lines == STACKS and "times that do not match the samples (2)" in result.stderr


def test_profiles_in_one_file_are_runs_of_one_mode(run, table, save):
    assert columns(table("runs", stdin=save(RAW) + b"\n" + save(RAW)), "total") == [(6,), (6,)]
    assert "another mode" in run("top", stdin=save(RAW) + save(RAW | {"mode": "cpu"}), status=1).stderr


def test_any_cut_gives_what_is_there(run, save):
    data = save(RAW)
    for size in range(data.index(b"frames"), len(data), 5):
        assert "cut short" in run("fold", stdin=data[:size], status=0).stderr
    assert run("fold", stdin=data[:-3], status=0).lines == STACKS[1:]


@pytest.mark.parametrize("change, message", [
    ({"raw": [2, 1, 9, 1]}, "lacks the frame 9"),
    ({"raw": [1, 1, 1, 3, 1, 2]}, "at item 3 of `raw`"),
    ({"raw": [1, 1, -1]}, "at item 0 of `raw`"),
    ({"raw": [1, 1, 0.5]}, "a whole number"),
    ({"frames": {1: {"samples": -1}}}, "expected a count"),
    ({"frames": {1: {"name": 7}}}, "offset"),
])
def test_errors(run, save, change, message):
    assert message in run("top", stdin=save(GRAPH | change), status=1).stderr


def test_deep_marshal_is_refused(run):
    data = b"\4\10{\7:\x0fgc_samplesi\0:\x0dmetadata" + b"[\6" * 5000
    assert "nested" in run("top", stdin=data, status=1).stderr
