"""Chrome's trace events: slices, CPU samples and labels."""

import json
import random

import pytest
from samples import columns
from twins import folded, run_any_way
from v8_plain import wall_costs


def event(phase, name, ts, **more):
    return {"ph": phase, "name": name, "ts": ts, "pid": 1, "tid": 2} | more


def chunk(ts, nodes, samples, deltas, **more):
    nodes = [{"id": number, "callFrame": {"functionName": name}, "parent": parent}
             for number, name, parent in nodes]
    data = {"cpuProfile": {"nodes": nodes, "samples": samples}, "timeDeltas": deltas}
    return {"args": {"data": data}} | event("P", "ProfileChunk", ts, id="0x1", tid=9) | more


SLICES = [event("X", "draw", 2.5, dur=1), event("B", "main", 0), event("E", "", 10)]
SAMPLES = [event("P", "Profile", 0, id="0x1", args={"data": {"startTime": 0}}),
           chunk(50, [(1, "(root)", None), (2, "a", 1)], [2, 2], [10, 20]),
           chunk(90, [(3, "b", 2)], [3, 2], [5, 40])]


@pytest.mark.parametrize("seed", range(30))
def test_random_slices_match_the_plain_answer(run, seed, tmp_path):
    rng = random.Random(seed)
    events = [event(rng.choice("BEXXibC"), rng.choice("abcd"), rng.randrange(-20, 200) / 4,
                    dur=rng.randrange(80) / 8, pid=rng.choice([1, "gpu"]), tid=rng.choice([1, 2]),
                    args=rng.choice([{}, 3, {"name": [], "data": "x"}, {"data": {"startTime": 1e300}}]))
              for _ in range(150)]
    text = json.dumps(rng.choice([events, {"traceEvents": events}]), sort_keys=seed % 2 == 0)
    assert run_any_way(run, rng, tmp_path, text, "fold").raw == folded(wall_costs(events))


@pytest.mark.parametrize("ending", ["]", "", ",", ",\n"])
def test_a_bare_array_need_not_be_closed(run, ending):
    result = run("fold", "--strict", stdin=json.dumps(SLICES)[:-1] + ending)
    assert result.lines == ["main 9000", "main;draw 1000"]


@pytest.mark.parametrize("text", [json.dumps(SLICES)[:-1] + ',{"ph":"X","name":"lost","ts":3,"dur":1',
                                  json.dumps({"traceEvents": SLICES})[:-2]])
def test_a_cut_trace_gives_its_whole_events(run, text):
    result = run("fold", stdin=text, status=0)
    assert result.lines == ["main 9000", "main;draw 1000"]
    assert "cut short" in result.stderr


@pytest.mark.parametrize("events, metric", [
    (SLICES, "wall"), (SAMPLES, "samples"), (SAMPLES + SLICES, "wall"),
    (SAMPLES + [event("X", "instant", 1)], "samples"),
])
def test_the_default_metric_is_not_empty(table, events, metric):
    assert table("top", stdin=json.dumps(events))["metric"] == metric


@pytest.mark.parametrize("events", [SAMPLES, SAMPLES[::-1]])
def test_chunks_join_in_time_order(run, events):
    assert run("fold", stdin=json.dumps(events)).lines == ["a 3", "a;b 1"]
    assert run("fold", "-m", "cpu", stdin=json.dumps(events)).lines == ["a 25", "a;b 40"]


def test_sampled_time_is_never_added_to_slices(run):
    samples = [SAMPLES[0],
               chunk(50, [(1, "(root)", None), (2, "a", 1), (3, "(idle)", 1)], [2, 3, 2], [1, 4, 9])]
    assert run("fold", "-m", "wall", stdin=json.dumps(samples)).lines == ["(idle) 9", "a 4"]
    both = json.dumps(samples + SLICES)
    assert run("fold", "-m", "time", stdin=both).lines == ["main 9000", "main;draw 1000"]
    assert run("fold", "-m", "sampled_wall", stdin=both).lines == ["(idle) 9", "a 4"]
    assert run("fold", "-m", "cpu", stdin=both).lines == ["a 4"]


def test_node_ids_are_private_to_a_process(run):
    other = chunk(60, [(1, "(root)", None), (2, "z", 1)], [2], [1], pid=7)
    assert run("fold", stdin=json.dumps([*SAMPLES, other])).lines == ["a 3", "a;b 1", "z 1"]


@pytest.mark.parametrize("key, value", [("pid", "1"), ("tid", "2"), ("process", "app"), ("thread", "ui")])
@pytest.mark.parametrize("metric, total", [("wall", 10000), ("samples", 4)])
def test_labels(table, key, value, metric, total):
    names = [event("M", "process_name", 0, args={"name": "app"}),
             event("M", "thread_name", 0, args={"name": "ui"})]
    answer = table("top", "-m", metric, "--by", f"label:{key}", stdin=json.dumps(SLICES + SAMPLES + names))
    assert columns(answer, "total") == [(total,)]
    assert value in map(str, answer["rows"][0].values())


def test_a_lost_chunk_is_damage(run):
    text = json.dumps([SAMPLES[0], SAMPLES[2]])
    result = run("fold", stdin=text, status=0)
    assert result.lines == ["[unknown] 1", "[unknown];b 1"]
    offset = text.index('"parent": 2') + len('"parent": 2')
    assert f"offset {offset}:" in result.stderr


def test_a_parent_cycle_is_an_error(run):
    text = json.dumps([chunk(0, [(1, "a", 2), (2, "b", 1)], [1], [1])])
    assert "cycle" in run("fold", stdin=text, status=1).stderr


def test_an_event_without_a_phase_is_damage_unless_it_is_only_filler(table):
    answer = table("top", stdin=json.dumps([*SLICES, {"name": "a", "ts": 20, "dur": 5}, {}]))
    assert (answer["total"], answer["damage"]) == (10000, [{"kind": "bad_event", "count": 1}])


def test_slices_without_a_time_are_damage(table):
    answer = table("top", stdin=json.dumps([*SLICES, event("X", "a", None), event("X", "b", 1, dur=-1)]))
    assert (answer["total"], answer["damage"]) == (10000, [{"kind": "bad_event", "count": 2}])


@pytest.mark.parametrize("ts", [1e300, "soon"])
def test_a_bad_time_is_an_error(run, ts):
    assert "expected microseconds" in run("fold", stdin=json.dumps([event("X", "a", ts)]), status=1).stderr


def test_long_metadata_may_come_first(table):
    document = {"metadata": {"source": "DevTools", "maps": ["x" * 100] * 2000}, "traceEvents": SLICES}
    assert table("top", stdin=json.dumps(document, indent=1))["total"] == 10000
