"""`info`, `top`, `callers` and `tree`, on inputs whose answers are worked out in samples.py."""

import pytest
from samples import FOLDED, HUMAN_TRACE, PERF, TRACE, columns

pytestmark = pytest.mark.no_tsan

ADD = "Shop\\Cart->add"


def test_info_of_a_trace(table):
    info = table("info", stdin=TRACE)
    assert (info["format"], info["damage"]) == ("xdebug-trace", [])
    assert [(metric["name"], metric["unit"], metric["total"]) for metric in info["metrics"]] == [
        ("time", "us", 2000), ("calls", "count", 5), ("leaf_calls", "count", 3), ("memory", "bytes", 4496)]


def test_info_of_a_human_readable_trace_has_no_time(table):
    metrics = table("info", stdin=HUMAN_TRACE)["metrics"]
    assert [metric["name"] for metric in metrics] == ["calls", "leaf_calls", "memory"]


def test_info_of_perf_text_lists_each_event(table):
    metrics = table("info", stdin=PERF)["metrics"]
    assert [(metric["name"], metric["total"]) for metric in metrics] == [
        ("period", 130), ("samples", 2), ("cycles:u", 130), ("page-faults", 7)]


def test_info_for_people_names_format_producer_and_metrics(run):
    text = run("info", stdin=TRACE, status=0).stdout
    for fact in ("xdebug-trace", "3.2.0", "leaf_calls", "4.39 KiB"):
        assert fact in text


def test_top_of_a_trace(table):
    top = table("top", stdin=TRACE)
    assert {key: top[key] for key in ("metric", "unit", "total", "estimated", "damage")} == \
        {"metric": "time", "unit": "us", "total": 2000, "estimated": False, "damage": []}
    assert list(top["rows"][0]) == ["function", "file", "line", "module", "self", "total", "calls"]
    assert columns(top, "function", "self", "total", "calls") == [
        ("strlen", 1850, 1850, 1), ("round", 70, 70, 2), (ADD, 60, 130, 1), ("{main}", 20, 2000, 1)]


def test_top_counts_recursion_once_and_leaves_the_unknown_null(table):
    assert table("top", stdin=FOLDED)["rows"][0] == {
        "function": "parse", "file": None, "line": None, "module": None,
        "self": 70, "total": 70, "calls": None}


def test_top_keeps_a_call_that_cost_nothing(table):
    top = table("top", "-m", "memory", stdin=TRACE)
    assert ("strlen", 0, 1) in columns(top, "function", "total", "calls")


def test_top_match_keeps_the_whole_total(table):
    top = table("top", "--match", "ra", stdin=FOLDED)
    assert (top["total"], columns(top, "function", "total")) == (100, [("draw", 25)])


@pytest.mark.parametrize("order, functions", [
    ("total", ["main", "load", "parse", "draw"]),
    ("self:asc", ["main", "load", "draw", "parse"]),
    ("function", ["draw", "load", "main", "parse"]),
    ("function:desc", ["parse", "main", "load", "draw"]),
    ("total:desc,function:desc", ["main", "parse", "load", "draw"]),
])
def test_top_sort(table, order, functions):
    assert [row["function"] for row in table("top", "--sort", order, stdin=FOLDED)["rows"]] == functions


def test_ties_break_by_name(table):
    assert columns(table("top", stdin="c 1\na 1\nb 1\n"), "function") == [("a",), ("b",), ("c",)]


def test_top_by_module(table):
    rows = columns(table("top", "--by", "module", stdin=PERF), "function", "self", "total")
    assert {("[kernel.kallsyms]", 100, 100), ("/tmp/perf-20.map", 30, 30), ("/srv/web", 0, 100)} <= set(rows)


def test_top_by_label(table):
    assert columns(table("top", "--by", "label:thread", stdin=PERF), "function", "total") == [
        ("web server", 100), ("node", 30)]


def test_top_by_class(table):
    top = table("top", "--by", "class", stdin=TRACE)
    assert ("Shop\\Cart", 60, 130) in columns(top, "function", "self", "total")


def test_top_by_line_charges_a_call_to_the_callers_line(table):
    rows = table("top", "--by", "line", stdin=TRACE)["rows"]
    totals = {(row["file"], row["line"]): row["total"] for row in rows}
    places = [("/srv/index.php", 3), ("/srv/index.php", 4), ("/srv/cart.php", 7), ("/srv/cart.php", 8)]
    assert [totals[place] for place in places] == [130, 1850, 30, 40]


def test_top_by_file(table):
    totals = dict(columns(table("top", "--by", "file", stdin=TRACE), "function", "total"))
    assert (totals["/srv/index.php"], totals["/srv/cart.php"]) == (2000, 130)


def test_callers(table):
    assert columns(table("callers", ADD, stdin=TRACE), "role", "function", "total", "calls") == [
        ("caller", "{main}", 130, 1), ("self", ADD, 130, 1), ("callee", "round", 70, 2)]


def test_callers_of_a_recursive_function(table):
    rows = columns(table("callers", "parse", stdin=FOLDED), "role", "function", "total")
    assert [row for row in rows if row[0] == "self" or row[1] != "parse"] == [
        ("caller", "load", 60), ("caller", "draw", 10), ("self", "parse", 70)]


def test_tree_is_depth_first_with_the_costliest_first(table):
    assert columns(table("tree", stdin=TRACE), "depth", "function", "self", "total", "calls") == [
        (0, "{main}", 20, 2000, 1), (1, "strlen", 1850, 1850, 1),
        (1, ADD, 60, 130, 1), (2, "round", 70, 70, 2)]


def test_tree_depth_keeps_totals(table):
    assert columns(table("tree", "--depth", 2, stdin=FOLDED), "function", "total") == [
        ("main", 100), ("load", 70), ("draw", 25)]


def test_tree_invert_starts_at_the_leaves(table):
    assert columns(table("tree", "--invert", "--depth", 1, stdin=FOLDED), "function", "total") == [
        ("parse", 70), ("draw", 15), ("load", 10), ("main", 5)]


def test_a_very_deep_stack(run, table):
    line = ";".join(["even", "odd"] * 50_000) + " 3\n"
    assert run("fold", stdin=line).stdout == line
    assert columns(table("top", stdin=line), "function", "self", "total") == [("odd", 3, 3), ("even", 0, 3)]
    assert len(table("tree", stdin=line)["rows"]) == 100_000


@pytest.mark.parametrize("trace, estimated", [(TRACE, False), (HUMAN_TRACE, True)], ids=["exact", "human"])
def test_only_the_human_readable_traces_memory_is_estimated(table, trace, estimated):
    assert table("top", "-m", "memory", stdin=trace)["estimated"] is estimated
    assert table("top", "-m", "calls", stdin=trace)["estimated"] is False
