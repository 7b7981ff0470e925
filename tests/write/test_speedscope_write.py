"""Writing speedscope and trace-event files from sums. test_time_order.py has those from events."""

import base64
import json

from read.test_speedscope import MIXED

FOLDED = 'main;b 2\nmain;a;"q\\ 3\nmain 1\nother 4\n'


def convert(run, target, text, *more):
    result = run("convert", "--to", target, *more, stdin=text, status=0)
    return json.loads(result.raw), result.stderr


def slices(trace):
    return [(e["name"], e["ts"], e["dur"]) for e in trace["traceEvents"] if e["ph"] == "X"]


def test_speedscope_has_a_sample_for_each_stack(run):
    written, notes = convert(run, "speedscope", FOLDED, "--mean")
    (profile,) = written["profiles"]
    names = [frame["name"] for frame in written["shared"]["frames"]]
    assert [[names[i] for i in stack] for stack in profile["samples"]] == [
        ["main"], ["main", "a", '"q\\'], ["main", "b"], ["other"]]
    assert (profile["weights"], profile["endValue"], profile["unit"], notes) == ([1, 3, 2, 4], 10, "none", "")


def test_speedscope_round_trip(run, table, tmp_path):
    path = tmp_path / "out.speedscope.json"
    run("convert", "-o", path, stdin=MIXED, status=0)
    assert table("top", path) == table("top", stdin=MIXED)
    assert run("fold", path).lines == run("fold", stdin=MIXED).lines


def test_negative_stacks_are_left_out_with_a_note(run):
    written, notes = convert(run, "speedscope", "a;b -2\na 3\n")
    assert written["profiles"][0]["weights"] == [3] and "negative" in notes
    written, notes = convert(run, "trace-event", "a;b -2\na 3\n")
    assert slices(written) == [("a", 0, 3)] and "negative" in notes


def test_slices_nest_like_the_tree(run):
    trace, notes = convert(run, "trace-event", FOLDED, "--mean")
    assert slices(trace) == [("main", 0, 6), ("a", 1, 3), ('"q\\', 1, 3), ("b", 4, 2), ("other", 6, 4)]
    assert "holds only time" in notes


def test_times_become_microseconds(run):
    trace, notes = convert(run, "trace-event", MIXED)
    assert slices(trace)[:3] == [("main", 0, 6500), ("a", 0, 1000), ("a", 3000, 3000)]
    assert "holds only time" not in notes


def test_a_stored_frame_without_a_name(run):
    """Some .mill files of version 1 have one: this is the folded line "a; 2"."""
    stored = base64.b64decode(
        "iU1JTEwNChoBA0RJQ1QBAWSVAe2Dn002Aw1jU1VNUwEADAyEnmuASja0wlJVTlMAABwcP63yHj71Ib9hrpcRJU5jNSi1L/0g"
        "ld0CAMLFERGQPQaAHKSbhv//P/vPzSb5KeD/xYMoIpAhwjj4A/gPHi4CODjdlUaqs7YUqnZXoytjJ+1cuLkm68tUV7ZQQscE"
        "8If/By8BBgBHyDCQRFPvAgkxHfhcBwUBAAECAwADBAMEAAABAAEAAwIDAAOW6Mzu2c7d4GYD3ZWmnPbt+plu")
    written, _ = convert(run, "speedscope", stored)
    assert written["shared"]["frames"] == [{"name": "a"}, {"name": ""}]
    assert written["profiles"][0]["weights"] == [2]
