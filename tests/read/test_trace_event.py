"""Chrome's trace events: slices, CPU samples and labels."""

import json
import random

import pytest
from samples import columns
from twins import folded, run_any_way
from v8_plain import slices_of, wall_costs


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
    events = [event(rng.choice("BEXXXinC"), rng.choice("abcd"), rng.randrange(-20, 200) / 4,
                    dur=rng.randrange(80) / 8, pid=rng.choice([1, "gpu"]), tid=rng.choice([1, 2]),
                    args=rng.choice([{}, 3, {"name": [], "data": "x"}, {"data": {"startTime": 1e300}}]))
              for _ in range(150)]
    text = json.dumps(rng.choice([events, {"traceEvents": events}]), sort_keys=seed % 2 == 0)
    assert run_any_way(run, rng, tmp_path, text, "fold").raw == folded(wall_costs(events))


def slices(*spans):
    return [event("X", name, start, dur=end - start) for name, start, end in spans]


@pytest.mark.parametrize("spans, lines", [
    ([("a", 0, 10), ("b", 6, 30)], ["a 10000", "b 24000"]),
    ([("a", 0, 10), ("a", 6, 30), ("c", 12, 13)], ["a 33000", "a;c 1000"]),
    ([("p", 0, 50), ("a", 0, 10), ("b", 6, 30)], ["p 16000", "p;a 10000", "p;b 24000"]),
    ([("p", 0, 30), ("a", 0, 10), ("b", 6, 30)], ["b 24000", "p 20000", "p;a 10000"]),
    ([("p", 0, 500), ("rounded", 100, 501)], ["p 100000", "p;rounded 400000"]),
])
def test_overlapping_slices(run, spans, lines):
    assert run("fold", "--strict", stdin=json.dumps(slices(*spans))).lines == lines


@pytest.mark.parametrize("seed", range(10))
def test_every_slice_keeps_its_length(table, seed):
    rng = random.Random(seed)
    events = [event("X", f"f{i}", rng.randrange(200), dur=rng.randrange(1, 99)) for i in range(80)]
    lengths = {name: end - start for start, end, _, name in slices_of(events)}
    text = json.dumps(events)
    answer = table("top", "-n", 0, stdin=text)
    assert dict(columns(answer, "function", "total")) == lengths
    assert min(row["self"] for row in answer["rows"]) >= 0
    assert dict(columns(table("events", "-n", 0, stdin=text), "leaf", "duration")) == lengths


@pytest.mark.parametrize("count", [2, 3, 64, 65, 1000])
@pytest.mark.parametrize("arrange", [reversed, lambda events: events[1::2] + events[::2]])
def test_slices_may_come_in_any_order(table, count, arrange):
    events = slices(*((f"f{i}", i, 2 * count - i) for i in range(count)))
    rows = table("events", "-n", 0, stdin=json.dumps(list(arrange(events))))
    assert columns(rows, "leaf", "depth") == [(f"f{i}", i) for i in range(count)]


def span(name, start, end, phases="be", **more):
    return [event(phases[0], name, start, **more), event(phases[1], name, end, **more)]


@pytest.mark.parametrize("zero", [0, 0.0])
def test_clangs_includes_are_the_work_of_their_thread(run, zero):
    includes = [half for start, end in [(20, 40), (40, 45), (10, 60)]
                for half in span("Source", start, end, cat="Source", id=zero)]
    events = includes + slices(("Parse", 8, 12), ("ParseClass", 22, 25), ("Frontend", 0, 100))
    assert run("fold", stdin=json.dumps(events)).lines == [
        "Frontend 46000", "Frontend;Parse 4000", "Frontend;Source 25000", "Frontend;Source;Source 22000",
        "Frontend;Source;Source;ParseClass 3000"]


@pytest.mark.parametrize("outer, inner, is_nested", [
    ({"id": 1}, {"id": 1, "tid": 8}, True),
    ({"id": "0x1"}, {"id2": {"global": "0x1"}, "pid": 8}, True),
    ({"id2": {"local": "0x1"}}, {"id2": {"local": "0x1"}}, True),
    ({"id2": {"local": "0x1"}}, {"id2": {"local": "0x1"}, "pid": 8}, False),
    ({"id": 1}, {"id": 2}, False),
    ({"id": 1, "cat": "net"}, {"id": 1, "cat": "disk"}, False),
    ({"id": 1, "scope": "a"}, {"id": 1, "scope": "b"}, False),
    ({"id": 1, "phases": "SF"}, {"id": 1, "phases": "SF"}, False),
])
def test_async_slices_nest_within_their_operation(run, outer, inner, is_nested):
    text = json.dumps(span("wait", 2, 5, **inner) + span("fetch", 0, 10, **outer))
    assert run("fold", "-m", "wall", stdin=text).lines == (
        ["fetch 7000", "fetch;wait 3000"] if is_nested else ["fetch 10000", "wait 3000"])


def test_an_async_end_goes_by_its_name_and_may_be_on_another_thread(run):
    events = [*span("a", 0, 3, id=1), event("b", "b", 1, id=1), event("e", "b", 8, id=1, tid=5),
              event("b", "open", 6, id=2)]
    assert run("fold", stdin=json.dumps(events)).lines == ["a 3000", "b 7000", "open 2000"]


@pytest.mark.parametrize("where", [[], ["--where", "ts >= 0"]])
def test_async_time_is_never_added_to_that_of_threads(run, table, where):
    text = json.dumps(span("fetch", 1, 40, id=1) + SLICES)
    assert run("fold", *where, stdin=text).lines == ["main 9000", "main;draw 1000"]
    assert run("fold", "-m", "async_wall", *where, stdin=text).lines == ["fetch 39000"]
    rows = table("events", "--table", "async", *where, stdin=text)
    assert columns(rows, "ts", "leaf", "duration") == [(1000, "fetch", 39000)]


def test_what_is_passed_over_is_counted(run):
    events = [*SLICES, *(event(phase, "x", 20) for phase in "iICsfEn")]
    result = run("fold", "--strict", stdin=json.dumps(events), status=0)
    for text in ("instant events (2)", "counter events (1)", "flow events (2)", "never began (1)"):
        assert text in result.stderr


def test_py_spy_gives_files_and_lines(table):
    events = [half for file, line, start, end in [("a.py", 3, 0, 5), ("a.py", 4, 5, 7), ("b.py", 3, 7, 8)]
              for half in span("run", start, end, "BE", cat="py-spy", args={"filename": file, "line": line})]
    text = json.dumps(events)
    assert columns(table("top", stdin=text), "file", "self") == [("a.py", 7000), ("b.py", 1000)]
    assert columns(table("top", "--by", "line", stdin=text), "file", "line", "self") == [
        ("a.py", 3, 5000), ("a.py", 4, 2000), ("b.py", 3, 1000)]


@pytest.mark.parametrize("category, count", [("py-spy", 2), ("io", 1)])
def test_a_file_without_a_line_is_the_functions_only_for_py_spy(table, category, count):
    events = [event("X", "run", ts, dur=1, cat=category, args={"filename": f"{ts}.py", "line": None})
              for ts in (0, 1)]
    assert len(table("top", stdin=json.dumps(events))["rows"]) == count


def hermes_frame(name, line, parent):
    return {"name": f"{name}(/srv/app (1).js:{line}:9)", "line": str(line), "column": "9", "funcLine": "2",
            "parent": parent}


HERMES = {"traceEvents": [event("X", "js", "100", dur=0, tid="8")],
          "samples": [{"ts": str(ts), "pid": 1, "tid": tid, "weight": weight, "sf": frame}
                      for ts, tid, weight, frame in [(100, "8", "1", 2), (130, "8", "1", 1),
                                                     (110, "8", "3", 3), (120, "9", "1", "gc")]],
          "stackFrames": {"3": hermes_frame("draw", 5, 1), "1": {"name": "[root]"},
                          "2": hermes_frame("draw", 4, 1), "gc": {"name": "[GC]", "parent": "2"}}}


@pytest.mark.parametrize("keys", [["traceEvents", "samples", "stackFrames"], ["stackFrames", "samples"]])
def test_samples_with_stack_frames(run, table, keys):
    text = json.dumps({key: HERMES[key] for key in keys})
    assert run("fold", "--strict", stdin=text).lines == ["[root] 1", "[root];draw 4", "[root];draw;[GC] 1"]
    assert run("fold", "-m", "time", stdin=text).lines == ["[root];draw 30"]
    assert columns(table("top", "--by", "line", stdin=text), "file", "line", "self")[0] == (
        "/srv/app (1).js", 5, 3)


def test_functions_on_one_line_of_a_bundle_stay_apart(table):
    frames = {key: hermes_frame("", 2, None) | {"funcColumn": key} for key in "12"}
    text = json.dumps({"stackFrames": frames, "samples": [{"ts": 1, "sf": 1.0}, {"ts": 2, "sf": 2.0}]})
    assert columns(table("top", stdin=text), "function", "self") == [("(anonymous)", 1)] * 2


def test_a_sample_may_be_an_event_and_its_frame_may_be_lost(table):
    document = {"traceEvents": [event("P", "cpu", 1, sf=1), event("P", "cpu", 2, sf=7)],
                "stackFrames": {"1": {"name": "main"}}}
    answer = table("top", stdin=json.dumps(document))
    assert sorted(columns(answer, "function", "self")) == [("[unknown]", 1), ("main", 1)]
    assert answer["damage"] == [{"kind": "unknown_node", "count": 1}]


@pytest.mark.parametrize("profile", [
    {"nodes": [{"id": 1, "callFrame": {"functionName": "(root)"}, "children": [2]},
               {"id": 2, "callFrame": {"functionName": "f"}}],
     "startTime": 1000000, "endTime": 1000050, "timeDeltas": [10, 20]},
    {"head": {"id": 1, "functionName": "(root)", "children": [{"id": 2, "functionName": "f"}]},
     "startTime": 1, "endTime": 1.00005, "timestamps": [1000010, 1000030]},
])
def test_a_whole_profile_in_one_event(run, profile):
    whole = event("I", "CpuProfile", 9, args={"data": {"cpuProfile": profile | {"samples": [2, 2]}}})
    text = json.dumps([whole, whole | {"tid": 3}])
    assert run("fold", "--strict", stdin=text).lines == ["f 4"]
    assert run("fold", "-m", "wall", stdin=text).lines == ["f 80"]


def test_a_whole_profile_that_lacks_nodes_does_not_spoil_its_trace(run, table):
    nodes = [{"id": 1, "callFrame": {"functionName": "(root)"}, "children": [2, 116]},
             {"id": 2, "callFrame": {"functionName": "f"}}]
    profile = {"nodes": nodes, "samples": [2, 2], "timeDeltas": [1, 1]}
    text = json.dumps([*SLICES, event("I", "CpuProfile", 9, args={"data": {"cpuProfile": profile}})])
    assert run("fold", stdin=text, status=0).lines == ["main 9000", "main;draw 1000"]
    answer = table("top", "-m", "samples", stdin=text)
    assert columns(answer, "function", "self") == [("f", 2)]
    assert answer["damage"] == [{"kind": "unknown_node", "count": 1}]


def profiler(name, source, start, count, **more):
    data = {"startTime": start, "source": source}
    return [event("P", "Profile", start, id=name, args={"data": data}, **more),
            chunk(start + 1, [(1, "(root)", None), (2, name, 1)], [2] * count, [10] * count, id=name)]


@pytest.mark.parametrize("start, tid, lines", [
    (100, 2, ["own 5"]), (80, 2, ["own 5", "page 2"]), (200, 2, ["own 5", "page 4"]),
    (100, 3, ["own 5", "page 4"]),
])
def test_two_profilers_on_one_thread_count_once(run, start, tid, lines):
    events = profiler("page", "SelfProfiling", start, 4, tid=tid) + profiler("own", "Internal", 100, 5)
    result = run("fold", "--strict", stdin=json.dumps(events))
    assert result.lines == lines
    assert ("second profiler" in result.stderr) == ("page 4" not in lines)


def test_chunks_give_each_samples_line(table):
    events = json.loads(json.dumps(SAMPLES))
    events[2]["args"]["data"]["lines"] = [7, 9]
    rows = columns(table("top", "--by", "line", stdin=json.dumps(events)), "function", "line", "self")
    assert {("b", 7, 1), ("a", 9, 1)} < set(rows)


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
