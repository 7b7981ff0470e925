"""`diff -o X.svg`: the differential flame graph."""

import json

import pytest

from render.test_flame import SVG, Picture

BEFORE = "main;parse;lex 30\nmain;old 20\nmain;emit 50\n"
AFTER = "main;parse;lex 30\nmain;parse;check 50\nmain;emit 40\n"


@pytest.fixture
def draw(run, tmp_path):
    """A side is one run's text, or a list of them."""
    def call(before, after, *args):
        for name, side in (("before", before), ("after", after)):
            (tmp_path / name).mkdir()
            for number, text in enumerate([side] if isinstance(side, str) else side):
                (tmp_path / name / str(number)).write_text(text)
        run("diff", tmp_path / "before", tmp_path / "after", "-o", tmp_path / "x.svg", *args, status=0)
        return Picture((tmp_path / "x.svg").read_bytes())
    return call


def warmth(box):
    return box.rgb[0] - box.rgb[2]


def test_every_frame_of_both_sides_is_drawn_with_its_change(draw):
    assert [box.title for box in draw(BEFORE, AFTER).boxes] == [
        "all (100 → 120 samples, +20, +20.0%)",
        "main (100 → 120 samples, +20, +20.0%)",
        "emit (50 → 40 samples, -10, -20.0%; self -10)",
        "old (20 → 0 samples, removed; self -20)",
        "parse (30 → 80 samples, +50, +166.7%)",
        "check (0 → 50 samples, new; self +50)",
        "lex (30 → 30 samples, unchanged)"]


def test_a_box_has_room_for_its_larger_side_and_for_its_children(draw):
    picture = draw(BEFORE, AFTER)
    wanted = {"main": 150, "emit": 50, "old": 20, "parse": 80, "check": 50, "lex": 30}
    widths = {name: picture[name].width / picture["all"].width * 150 for name in wanted}
    assert widths == pytest.approx(wanted, abs=0.01)


def test_a_parent_that_grew_looks_grown_though_its_self_cost_did_not_change(draw):
    picture = draw(BEFORE, AFTER)
    order = [warmth(picture[name]) for name in ("check", "parse", "main", "lex", "emit", "old")]
    assert all(warmer > cooler + 10 for warmer, cooler in zip(order, order[1:]))
    assert abs(warmth(picture["lex"])) < 10


def test_new_and_removed_frames_differ_by_more_than_colour(draw):
    picture = draw(BEFORE, AFTER)
    rects = picture.root.find("*[@id='frames']").iter(SVG + "rect")
    assert [name for name, rect in zip(picture.names, rects) if rect.get("stroke-dasharray")] == [
        "old", "check"]


def test_small_new_and_removed_frames_can_be_told_apart_beside_a_large_change(draw):
    picture = draw("big 100\nold 10\n", "big 1000\nnew 10\n")
    assert warmth(picture["new"]) > 50 and warmth(picture["old"]) < -50


def test_sides_with_different_numbers_of_runs_show_their_means(draw):
    picture = draw(["f 10\n", "f 11\n", "f 11\n"], ["f 20\n", "f 21\n"])
    assert picture["f"].title == "f (10.67 → 20.5 samples, +9.83, +92.2%; self +9.83)"
    assert picture.says("means of 3 runs before and 2 after")


def test_equal_shares_are_unchanged_when_normalized(draw):
    picture = draw("a 1\nb 2\nc 4\n", "a 11\nb 33\nc 33\n", "--normalize")
    assert [box.title for box in picture.boxes] == [
        "all (77 → 77 samples, unchanged)",
        "a (11 → 11 samples, unchanged)",
        "b (22 → 33 samples, +11, +50.0%; self +11)",
        "c (44 → 33 samples, -11, -25.0%; self -11)"]
    assert picture.says("Shares are compared")


def test_like_sides_have_one_colour(draw):
    assert len({box.fill for box in draw(BEFORE, BEFORE).boxes}) == 1


def test_negative_values_take_room_by_their_size(draw):
    picture = draw("a -10\nb 10\n", "a -30\nb 10\n")
    assert picture["a"].title == "a (-10 → -30 samples, -20, -200.0%; self -20)"
    assert picture["a"].width == pytest.approx(3 * picture["b"].width, abs=0.05)
    assert picture.says("negative")


def test_a_call_graph_is_marked_as_estimated(draw):
    def xhprof(cost):
        return json.dumps({"main()==>f": {"ct": 1, "wt": cost}, "main()": {"ct": 1, "wt": cost + 1000}})
    picture = draw(xhprof(2000), xhprof(3000))
    assert picture["f"].title == "f (estimated 2.00 ms → 3.00 ms, +1.00 ms, +50.0%; self +1.00 ms)"
    assert picture.says("Values are estimated")


def test_names_stay_text(draw):
    assert draw("a 1\n", "<script>&x 1\n").names == ["all", "<script>&x", "a"]


def test_a_very_deep_stack_is_cut_and_says_so(draw):
    stack = ";".join(f"f{level}" for level in range(50000))
    assert draw(f"{stack} 1\n", f"{stack} 2\n").says("deeper than level 1000")


TWO_COUNTS = "main;emit 50 40\nmain;old 20 0\nmain;parse;check 0 50\nmain;parse;lex 30 30\n"


def test_two_counts_on_a_line_draw_the_same_picture(run, draw):
    boxes = Picture(run("flame", stdin=TWO_COUNTS, status=0).raw).boxes
    expected = draw(BEFORE, AFTER).boxes
    assert [(box.title, box.rgb) for box in boxes] == [(box.title, box.rgb) for box in expected]


def test_negate_swaps_the_colours(run):
    picture = Picture(run("flame", "--negate", stdin=TWO_COUNTS, status=0).raw)
    assert warmth(picture["check"]) < -10 and warmth(picture["old"]) > 10


def test_the_options_of_a_picture_apply_to_two_counts(run):
    picture = run("flame", "--title", "Deploy", "--factor", "0.5", "--hide", "lex",
                  stdin=TWO_COUNTS, status=0)
    assert ">Deploy<" in picture.stdout and "lex (" not in picture.stdout
    assert Picture(picture.raw)["emit"].title == "emit (25 → 20 samples, -5, -20.0%; self -5)"
