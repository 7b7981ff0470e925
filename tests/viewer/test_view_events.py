"""The viewer's queries about events: `timeline`, `chart`, `memory` and `events`."""

import json
import random

import pytest
from command import ROOT
from gprofng_experiment import FREE, MALLOC, Experiment
from viewer.test_view_api import FIXTURES, TRACE, view

INVOICES = ROOT / "examples" / "invoices.xt.zst"
FIBERS = FIXTURES / "xdebug-trace" / "fibers.xt"


def calls(*rows):
    """Trace events, from (name, start in µs, duration in µs, thread)."""
    return json.dumps([{"ph": "X", "name": name, "ts": ts, "dur": duration, "pid": 1, "tid": tid}
                       for name, ts, duration, tid in rows])


def serve(*args, **options):
    with view(*args, **options) as viewer:
        assert viewer.events()["state"] == "ready"
        yield viewer


@pytest.fixture(scope="module")
def invoices():
    yield from serve(INVOICES)


@pytest.fixture(scope="module")
def threads():
    yield from serve(stdin=calls(("main", 0, 100, 1), ("load", 10, 40, 1), ("read", 20, 10, 1),
                                 ("work", 60, 20, 2)))


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    chance = random.Random(1)
    path = tmp_path_factory.mktemp("many") / "many.json"
    path.write_text(calls(*((f"{i % 9000}{'x' * 99}", i // 20 * 100, chance.randint(50, 99), i % 20)
                            for i in range(40000))))
    for viewer in serve(path):
        yield viewer, path


def spans(chart):
    return [[(chart["names"][name], depth, start // 1000, end // 1000) for name, depth, start, end
             in zip(track["name_index"], track["depth"], track["start"], track["end"], strict=True)]
            for track in chart["tracks"]]


@pytest.mark.parametrize("query", [{}, {"where": "depth > 3"}, {"focus": "Pricer"}, {"metric": "calls"}])
def test_buckets_add_up_to_the_total_of_their_range(invoices, query):
    timeline = invoices.ask("timeline", buckets=50, **query)
    assert sum(timeline["values"]) == timeline["total"] == invoices.ask("functions", **query)["total"]
    chosen = query | {"from": 10 * timeline["step"], "to": 20 * timeline["step"]}
    assert sum(timeline["values"][10:20]) == invoices.ask("functions", **chosen)["total"] > 0
    assert invoices.ask("timeline", buckets=50, **chosen) == timeline


def test_a_chart_has_a_track_for_each_thread(threads):
    assert spans(threads.ask("chart")) == [
        [("main", 0, 0, 100), ("load", 1, 10, 50), ("read", 2, 20, 30)], [("work", 0, 60, 80)]]


def test_a_charts_range_shows_calls_that_began_before_it(threads):
    assert spans(threads.ask("chart", **{"from": 25000, "to": 55000})) == [
        [("main", 0, 25, 55), ("load", 1, 25, 50), ("read", 2, 25, 30)]]
    assert threads.ask("chart", **{"from": 10 ** 9})["tracks"] == []


def test_a_chart_obeys_hide_and_focus(threads):
    assert spans(threads.ask("chart", hide="load"))[0] == [("main", 0, 0, 100), ("read", 1, 20, 30)]
    assert spans(threads.ask("chart", focus="work")) == [[("work", 0, 60, 80)]]


@pytest.mark.parametrize("paths", [[INVOICES], [FIBERS], [TRACE], [INVOICES, TRACE] * 2, [TRACE, FIBERS]])
def test_the_short_cut_gives_the_same_chart(paths):
    """A focus, even one that keeps every call, takes the long way."""
    with view(*paths) as viewer:
        viewer.events()
        end = viewer.ask("chart")["extent"]
        for query in {"width": 50}, {"width": 4000}, {"from": end // 2, "to": end * 9 // 10}:
            assert viewer.ask("chart", **query) == viewer.ask("chart", focus=".", **query)


@pytest.mark.parametrize("query", [{"where": "depth != 3"}, {"where": "depth < 4"}, {"focus": "round"}])
def test_a_coarse_chart_covers_only_the_calls_that_match(invoices, query):
    totals = {invoices.ask("chart", width=width, **query)["total"] for width in (20, 16000)}
    assert totals == {invoices.ask("functions", **query)["total"]}


def test_a_metric_that_is_no_time_is_laid_end_to_end(invoices):
    chart = invoices.ask("chart", metric="calls", left=1000, right=3000)
    assert (chart["by_clock"], chart["extent"], chart["total"]) == (False, 8017, 2000)


def test_a_crowded_chart_says_that_it_was_thinned(many):
    chart = many[0].ask("chart", width=16000)
    assert chart["is_thinned"] and len(chart["tracks"]) == 20


@pytest.mark.parametrize("sort", ["duration", "duration:asc", "leaf", "tid,duration", "depth"])
@pytest.mark.parametrize("offset", [0, 150])
def test_pages_are_those_of_the_command(many, table, sort, offset):
    viewer, path = many
    page = viewer.ask("events", table="calls", sort=sort, offset=offset, limit=10)
    names = [column["name"] for column in page["columns"]]
    expected = table("events", path, "--sort", sort, "--columns", ",".join(names), "-n", offset + 10)["rows"]
    assert page["count"] == 40000
    assert [dict(zip(names, row, strict=True)) for row in page["rows"]] == expected[offset:]


def test_a_hidden_functions_events_are_its_callers(threads):
    page = threads.ask("events", table="calls", hide="^(load|work)$", sort="ts:asc")
    assert [row[-1] for row in page["rows"]] == ["main", "main", "read", None]


def test_memory_of_php_is_what_its_samples_carry(table):
    worker = ROOT / "examples" / "mailer"
    usage = [row["memory_usage"] for row in table("events", worker, "-n", 0)["rows"]]
    with view(worker) as viewer:
        assert viewer.events()["has_heap"]
        memory = viewer.ask("memory", buckets=10)
    assert memory["peak"] == table("top", worker, "-m", "peak_memory")["total"] >= max(usage)
    assert memory["values"] == sorted(memory["values"]) and usage[0] < memory["values"][0] < max(usage) / 4


def test_memory_over_time(tmp_path):
    e = Experiment()
    for ts, event in enumerate([(MALLOC, 100, 0x10), (MALLOC, 7, 0x20), (FREE, 0, 0x10), (MALLOC, 60, 0x30),
                                (MALLOC, 5, 0x40), (FREE, 0, 0x20)]):
        e.add("heaptrace", ts, "main;work;malloc", *event, 0)
    with view(e.write(tmp_path / "heap.er")) as viewer:
        assert viewer.events()["has_heap"]
        times = [row[0] for row in viewer.ask("events", table="heap")["rows"]]

        def levels(**query):
            memory = viewer.ask("memory", buckets=16384, **query)
            held = [memory["values"][(ts - memory["start"]) // memory["step"]] for ts in times
                    if ts >= memory["start"]]
            return held, memory["peak"], memory["peak_ts"]

        assert levels() == ([100, 107, 7, 67, 72, 65], 107, times[1])
        assert levels(where="size > 10") == ([100, 100, 0, 60, 60, 60], 100, times[0])
        assert levels(**{"from": times[2]}) == ([7, 67, 72, 65], 72, times[4])


@pytest.mark.parametrize("name, parameters, reason", [
    ("timeline", {"buckets": 0}, "buckets"), ("chart", {"width": 10 ** 9}, "width"),
    ("memory", {}, "no allocations"), ("events", {"table": "io"}, "no table 'io'"),
    ("events", {"sort": "duratin"}, "'duration'"), ("events", {"where": "depth >"}, "^")])
def test_a_bad_parameter_gets_a_reason(invoices, name, parameters, reason):
    assert reason in invoices.ask(name, status=400, **parameters)["error"]
