"""`flame --flamechart`: boxes in order of time."""

import pytest

from render.test_flame import Picture
from write.test_time_order import CALLS, FIXTURES, trace_of


@pytest.fixture
def chart(run):
    return lambda stdin, *args: Picture(run("flame", "--flamechart", *args, stdin=stdin, status=0).raw)


def places(picture):
    return [(name, box.x - 10, box.width) for name, box in zip(picture.names, picture.boxes)]


def test_calls_are_in_order_without_idle_time(chart):
    picture = chart(trace_of(CALLS), "--width", 130)
    assert places(picture) == [("all", 0, 110), *CALLS[:-1], ("late", 100, 10)]
    assert picture.says("Flame Chart") and picture["a"].title == "a (40.0 µs = 40,000 ns, 36.36%)"


def test_threads_lie_side_by_side(chart):
    picture = chart(trace_of([("b", 0, 60)], [("a", 0, 40)]), "--width", 120)
    assert [place[1:] for place in places(picture)] == [(0, 100), (0, 60), (0, 60), (60, 40), (60, 40)]
    assert picture.names[2::2] == ["b", "a"] and picture["a"].y < picture.boxes[3].y < picture["all"].y


def test_narrow_neighbours_are_gathered(chart):
    calls = [("main", 0, 1000), *(("f", 2 * i, 1) for i in range(50)), ("g", 500, 1), ("h", 501, 1)]
    picture = chart(trace_of(calls), "--width", 1020, "--minwidth", 5)
    assert places(picture)[2:] == [("f", 0, 99), ("narrow frames", 500, 2)]
    assert "50,000 ns in 50 frames" in picture["f"].title and picture.says("are gathered")


def test_depth_is_limited(chart):
    picture = chart(trace_of(CALLS), "--depth", 1)
    assert picture.names == ["all", "main", "late"] and picture.says("deeper than level 1")


def test_an_input_without_order_is_an_error(run):
    result = run("flame", "--flamechart", FIXTURES / "xhprof" / "flags.xhprof", status=1)
    assert "flags.xhprof has only sums, and no order in time" in result.stderr and not result.raw


@pytest.mark.parametrize("option", ["--mean", "--invert", "--prune=1"])
def test_options_for_sums_are_refused(run, option):
    assert "works on sums" in run("flame", "--flamechart", option, stdin=trace_of(CALLS), status=2).stderr


def test_folded_lines_keep_their_order(chart):
    picture = chart("m;z 10\nm;z 20\nm;a 30\nm;z 40\n", "--width", 120)
    assert places(picture) == [("all", 0, 100), ("m", 0, 100), ("z", 0, 30), ("a", 30, 30), ("z", 60, 40)]
