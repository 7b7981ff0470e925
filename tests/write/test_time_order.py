"""`convert --to trace-event` and `--to speedscope` keep the order in time, and the exact sums."""

import json
import random

import pytest

from command import ROOT
from write.test_speedscope_write import convert, slices

FIXTURES = ROOT / "tests" / "fixtures"
TARGETS = ["trace-event", "speedscope"]
TRACES = ["features.xt.zst", "fibers.xt", "appended.xt.zst", "cut.xt", "midrequest.xt", "fatal.xt",
          "legacy-v29.xt"]
CALLS = [("main", 0, 100), ("z", 10, 20), ("leaf", 15, 5), ("z", 30, 10), ("a", 60, 40), ("late", 150, 10)]


def trace_of(*threads):
    return json.dumps({"traceEvents": [
        {"ph": "X", "pid": 7, "tid": tid, "name": name, "ts": ts, "dur": dur}
        for tid, calls in enumerate(threads, 20) for name, ts, dur in calls]})


def sums(run, *args, factor=1, stdin=b""):
    lines = run("fold", *args, stdin=stdin, status=0).lines
    return {stack: int(value) * factor for stack, _, value in (line.rpartition(" ") for line in lines)}


def random_calls(rng, start, end, depth=0):
    cuts = sorted(rng.randint(start, end) for _ in range(rng.randint(2, 6) if depth < 5 else 0))
    for begin, finish in zip(cuts, cuts[1:]):
        if begin < finish and rng.random() < 0.8:
            yield rng.choice("abcd"), begin, finish - begin
            yield from random_calls(rng, begin, finish, depth + 1)


def test_calls_keep_their_times_and_threads(run):
    trace, notes = convert(run, "trace-event", trace_of(CALLS, [("other", 5, 50)]))
    assert slices(trace) == [*CALLS, ("other", 5, 50)] and "order" not in notes
    assert [(e["pid"], e["tid"]) for e in trace["traceEvents"] if e["ph"] == "M"] == [(7, 20), (7, 21)]


def test_calls_become_an_evented_profile(run):
    written, _ = convert(run, "speedscope", trace_of(CALLS[:3]))
    (profile,) = written["profiles"]
    names = [frame["name"] for frame in written["shared"]["frames"]]
    assert [(e["type"], names[e["frame"]], e["at"] / 1000) for e in profile["events"]] == [
        ("O", "main", 0), ("O", "z", 10), ("O", "leaf", 15), ("C", "leaf", 20),
        ("C", "z", 30), ("C", "main", 100)]
    assert (profile["type"], profile["unit"], profile["endValue"]) == ("evented", "nanoseconds", 100000)


def test_a_filtered_call_keeps_its_callers_and_its_time(run):
    trace, _ = convert(run, "trace-event", trace_of(CALLS), "--where", "leaf == 'leaf'")
    assert slices(trace) == [("main", 15, 5), ("z", 15, 5), ("leaf", 15, 5)]


def test_a_hidden_function_leaves_its_caller_whole(run):
    trace, _ = convert(run, "trace-event", trace_of(CALLS), "--hide", "^z$")
    assert slices(trace) == [call for call in CALLS if call[0] != "z"]


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("options", [[], ["--hide", "a"], ["--focus", "b"], ["--ignore", "c"],
                                     ["--where", "depth != 1 && self > 9us"], ["--rename", "a=b"]])
def test_random_calls_read_back_to_the_same_sums(run, tmp_path, target, options):
    rng = random.Random(5)
    paths = [tmp_path / "one.json", tmp_path / "two.json"]
    for path in paths:
        path.write_text(trace_of(*(list(random_calls(rng, 0, 5000)) for _ in range(4))))
    written = run("convert", *paths, "--to", target, *options, status=0)
    assert "order" not in written.stderr
    assert sums(run, stdin=written.raw) == sums(run, *paths, *options) != {}


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(("name", "metric", "unit_ns"), [
    ("cpuprofile/shop.cpuprofile.zst", "cpu", 1000),
    *((f"xdebug-trace/{name}", "time", 1000) for name in TRACES)])
def test_real_profiles_read_back_to_the_same_sums(run, target, name, metric, unit_ns):
    written = run("convert", FIXTURES / name, "-m", metric, "--to", target, status=0)
    assert "order" not in written.stderr
    assert sums(run, stdin=written.raw) == sums(run, FIXTURES / name, "-m", metric, factor=unit_ns)


@pytest.mark.parametrize("options", [["--mean"], ["--prune", "0"]])
def test_options_for_sums_lose_the_order_with_a_note(run, options):
    trace, notes = convert(run, "trace-event", trace_of(CALLS), *options)
    assert [name for name, _, _ in slices(trace)] == ["late", "main", "a", "z", "leaf"]
    assert "the order in time is not kept" in notes


@pytest.mark.parametrize(("name", "metric"), [("perf-script/threads-comm.txt.zst", "samples"),
                                              ("xdebug-trace/fibers.xt", "calls")])
def test_counts_read_back_to_the_same_sums(run, name, metric):
    for target, factor in ("speedscope", 1), ("trace-event", 1000):
        written = run("convert", FIXTURES / name, "-m", metric, "--to", target, status=0)
        assert "order" not in written.stderr
        assert sums(run, stdin=written.raw) == sums(run, FIXTURES / name, "-m", metric, factor=factor)


def test_folded_lines_keep_their_order_and_equal_neighbours_merge(run):
    written, _ = convert(run, "speedscope", "m;z 1\nm;z 2\nm;a 5\nm;z 4\n")
    (profile,) = written["profiles"]
    assert (profile["samples"], profile["weights"]) == ([[0, 1], [0, 2], [0, 1]], [3, 5, 4])


def test_negative_events_lose_the_order_with_a_note(run):
    path = FIXTURES / "xdebug-trace/features.xt.zst"
    result = run("convert", path, "-m", "memory", "--to", "speedscope", status=0)
    assert "not kept: some events have a negative 'memory'" in result.stderr
