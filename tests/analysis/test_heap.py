"""`heap`, the columns `live` and `at_peak`, and the metric `peak_space`."""

import pytest
from perfetto_trace import dump, packet, start
from protobuf import message
from read.test_fixtures import FOLDER

START = start(["main", "load", "parse", "malloc", "_Znwm"], {1: [1, 2, 4], 2: [1, 3, 5, 4], 3: [1, 3, 2, 4]})
TIMESTAMP, SAMPLES, MAX_BYTES = 9, 2, 8
COARSE, BOOT = message((1, 4), (2, 10)), message((1, 6), (2, 10))
CLOCKS = packet((6, message((1, [COARSE, BOOT]))))
DUMPS = (CLOCKS + START + dump({1: (100, 10, 4, 1), 2: (7, 0, 1, 0)}, (TIMESTAMP, 1000)) +
         dump({1: (150, 120, 6, 5), 3: (20, 20, 2, 2)}, (TIMESTAMP, 2000)))
FIGURES = "allocations", "allocated_bytes", "peak_bytes", "leaked_bytes"


def figures(row):
    return tuple(row[key] for key in FIGURES)


def by(key, answer):
    return {row[key]: figures(row) for row in answer["rows"]}


def at_max(sizes, pid=7):
    samples = [message((1, stack), (MAX_BYTES, size)) for stack, size in sizes.items()]
    return dump({}, (SAMPLES, samples), pid=pid)


def test_rows_are_the_allocators_callers(table):
    answer = table("heap", stdin=DUMPS)
    assert figures(answer) == (9, 177, None, 37)
    assert by("function", answer) == {"load": (8, 170, None, 30), "parse": (1, 7, None, 7)}


@pytest.mark.parametrize("name", ["strdup", "__GI___strdup", "vasprintf", "__getdelim"])
def test_a_library_function_that_hands_out_memory_is_no_row(table, name):
    trace = start(["main", name, "malloc"], {1: [1, 2, 3]}) + dump({1: (9, 0, 1, 0)})
    assert set(by("function", table("heap", stdin=trace))) == {"main"}


def test_a_call_graph_gives_the_same_rows(run, table):
    graph = run("convert", "--to", "callgrind", stdin=DUMPS, status=0).raw
    assert {name: found[1:] for name, found in by("function", table("heap", stdin=graph)).items()} == {
        "load": (170, None, 30), "parse": (7, None, 7)}


@pytest.mark.parametrize("key", ["function", "stack", "line"])
def test_valgrinds_tree(table, key):
    """getline calls a function that is no allocator, so it keeps what it took itself."""
    lines = ["creator: xtree-1", "events: curB curBk totB totBk", "fn=main", "1 1 1 10 1",
             "cfn=strdup", "calls=0 1", "1 2 1 20 2", "cfn=getline", "calls=0 1", "1 0 0 70 2",
             "fn=strdup", "42 2 1 20 2", "fn=getline", "1 0 0 30 1", "cfn=fill", "calls=0 1", "1 0 0 40 1",
             "fn=fill", "1 0 0 40 1", ""]
    answer = table("heap", "--by", key, stdin="\n".join(lines))
    assert figures(answer) == (5, 100, None, 3)
    assert by("stack" if key == "stack" else "function", answer) == {
        "main": (3, 30, None, 3), "getline": (1, 30, None, 0), "fill": (1, 40, None, 0)}


def test_by_stack(table):
    assert by("stack", table("heap", "--by", "stack", stdin=DUMPS)) == {
        "main;load;malloc": (6, 150, None, 30), "main;parse;load;malloc": (2, 20, None, 0),
        "main;parse;_Znwm;malloc": (1, 7, None, 7)}


def test_a_semicolon_in_a_name_is_no_frame_boundary(table):
    trace = start(["main", "<[u8; 32]>::clone"], {1: [1, 2]}) + dump({1: (100, 10, 4, 1)})
    assert list(by("stack", table("heap", "--by", "stack", stdin=trace))) == ["main;<[u8: 32]>::clone"]


def test_a_hidden_wrapper_gives_way_to_its_caller(table):
    assert set(by("function", table("heap", "--hide", "^load$", stdin=DUMPS))) == {"main", "parse"}


def test_people_are_told_what_is_unknown(run):
    assert run("heap", stdin=DUMPS).lines[0] == "Allocated 177 B, peak unknown, leaked 37 B"


@pytest.mark.parametrize("where, live", [("true", {97, 37}), ('stack ~ "load"', {90, 30})])
def test_a_dump_takes_effect_at_once(table, where, live):
    assert {row["live"] for row in table("events", "--where", where, stdin=DUMPS)["rows"]} == live


def test_the_java_heap_cannot_tell_leaks(table):
    trace = DUMPS + dump({1: (9, 0, 1, 0)}, heap="com.android.art")
    assert figures(table("heap", stdin=trace)) == (10, 186, None, None)
    assert figures(table("heap", "--where", 'heap !~ "art"', stdin=trace)) == (9, 177, None, 37)


def test_the_peak_is_that_of_one_process(table):
    answer = table("heap", stdin=START + at_max({1: 50, 2: 30}) + at_max({1: 70}, pid=8))
    assert (figures(answer), answer["peak_pid"]) == ((None, None, 80, None), 7)
    assert {row["function"]: row["peak_bytes"] for row in answer["rows"]} == {"load": 50, "parse": 30}


def test_each_input_has_its_own_peak(run, table, tmp_path):
    paths = tmp_path / "before", tmp_path / "after"
    paths[0].write_bytes(START + at_max({1: 50}))
    paths[1].write_bytes(START + at_max({1: 20, 2: 60}))
    assert table("heap", *paths)["peak_bytes"] == 80
    assert table("top", *paths, "-m", "peak_space")["total"] == 130
    assert table("top", *paths, "-m", "peak_space", "--weights", "1,2")["total"] == 70
    rows = table("diff", *paths, "-m", "peak_space")["rows"]
    changes = {row["function"]: row["total_delta"] for row in rows}
    assert (changes["load"], changes["parse"]) == (-30, 60)
    assert "parse" in run("flame", paths[1], "-m", "peak_space", status=0).stdout


def test_a_converted_peak_is_a_metric_like_any_other(run, tmp_path):
    path = tmp_path / "peak.pb.gz"
    run("convert", "-m", "peak_space", "-o", path, stdin=START + at_max({1: 50}), status=0)
    assert run("fold", path, "-m", "peak_space").lines == ["main;load;malloc 50"]


@pytest.mark.parametrize("path, metrics", [
    ("pprof/allocs.pb.gz", ("alloc_objects", "alloc_space", None, "inuse_space")),
    ("heapprofile/shop.heapprofile.zst", (None, None, None, "inuse_space")),
])
def test_profiles_of_sums(table, path, metrics):
    totals = {metric["name"]: metric["total"] for metric in table("info", FOLDER / path)["metrics"]}
    answer = table("heap", FOLDER / path)
    assert figures(answer) == tuple(metric and totals[metric] for metric in metrics)
    assert sum(row["leaked_bytes"] for row in answer["rows"]) == totals["inuse_space"]


def test_what_cannot_be_told_is_an_error(run):
    assert "no allocations" in run("heap", stdin="a 1\n", status=1).stderr
    assert "cannot tell its peak" in run("top", "-m", "peak_space", stdin=DUMPS, status=1).stderr
    assert "sise" in run("heap", "--where", "sise > 1", stdin=DUMPS, status=2).stderr


def test_inputs_with_and_without_rows_add_up(table):
    paths = [FOLDER / "gprofng/pantry.er", FOLDER / "heaptrack/larder.heaptrack.zst"]
    alone = [table("heap", path) for path in paths]
    for options in (), ("--where", "true"):
        both = table("heap", *paths, *options)
        assert both["peak_bytes"] == max(answer["peak_bytes"] for answer in alone)
        for key in "allocations", "allocated_bytes", "leaked_bytes", "temporary_allocations":
            assert both[key] == sum(answer[key] for answer in alone)
        assert table("top", *paths, FOLDER / "dhat/larder.json", "-m", "peak_space", *options)["total"] == (
            sum(answer["peak_bytes"] for answer in alone) + 180_704)


@pytest.mark.parametrize("metric, expected", [("peak_space", (None, None, 9, None)),
                                              ("inuse_space", (None, None, None, 9))])
def test_a_call_graph_with_one_figure(table, metric, expected):
    lines = [f"events: {metric}", "fn=main", "cfn=malloc", "calls=1 1", "1 9", "fn=malloc", "1 9", ""]
    assert by("function", table("heap", stdin="\n".join(lines))) == {"main": expected}


def test_a_sum_of_runs_cannot_tell_its_peak(run, table):
    paths = FOLDER / "dhat/larder.json", FOLDER / "heaptrack/larder.heaptrack.zst"
    answer = table("heap", stdin=run("convert", *paths, "--to", "mill", status=0).raw)
    assert (answer["allocated_bytes"], answer["peak_bytes"]) == (
        table("heap", *paths)["allocated_bytes"], None)
