"""V8's .cpuprofile and .heapprofile."""

import json
import random

import pytest
from samples import columns
from twins import folded, run_any_way
from v8_plain import cpu_costs


def node(number, name, **more):
    frame = {"functionName": name, "url": "app.js", "lineNumber": 4, "columnNumber": 0}
    return {"id": number, "callFrame": frame} | more


def compact(value):
    return json.dumps(value, separators=(",", ":"))


NODES = [node(1, "(root)", children=[2]), node(2, "main", children=[3], hitCount=7), node(3, "", hitCount=1)]
# The samples are at 110, 140, 135 and 160.
PROFILE = {"nodes": NODES, "startTime": 100, "endTime": 200, "samples": [2, 3, 2, 3],
           "timeDeltas": [10, 30, -5, 25]}
HEAP = {"head": node(1, "(root)", selfSize=0, children=[
    node(2, "main", selfSize=8, children=[node(3, "load", selfSize=32, children=[])])]),
    "samples": [{"size": 99, "nodeId": 3, "ordinal": 1}]}


def test_samples_are_counted_and_cpu_runs_to_the_next_in_time(run, table):
    text = compact(PROFILE)
    assert run("fold", stdin=text).lines == ["main 2", "main;(anonymous) 2"]
    assert run("fold", "-m", "cpu", stdin=text).lines == ["main 30", "main;(anonymous) 60"]
    assert ("main", "app.js", 5) in columns(table("top", stdin=text), "function", "file", "line")


@pytest.mark.parametrize("where", [[], ["--where", "samples > 0"]])
def test_idle_time_is_wall_time_only(run, where):
    idle = {"id": 3, "callFrame": {"functionName": "(idle)", "url": ""}}
    text = compact(PROFILE | {"nodes": [node(1, "(root)", children=[2, 3]), node(2, "main"), idle]})
    assert run("fold", "-m", "cpu", *where, stdin=text).lines == ["main 30"]
    for metric in ("wall", "time"):
        assert run("fold", "-m", metric, *where, stdin=text).lines == ["(idle) 60", "main 30"]


def test_the_old_layout(run):
    leaf = {"functionName": "f", "id": 3, "hitCount": 9, "children": []}
    head = {"children": [{"children": [leaf], "functionName": "main", "id": 2, "hitCount": 0}],
            "functionName": "(root)", "id": 1, "hitCount": 0}
    old = {"samples": [3, 2], "timestamps": [1500010, 1500040], "head": head, "startTime": 1.5,
           "endTime": 1.5001}
    assert run("fold", "-m", "cpu", stdin=compact(old)).lines == ["main 60", "main;f 30"]
    assert run("fold", stdin=compact({"head": head})).lines == ["main;f 9"]


def test_the_old_layout_counts_lines_from_1(table):
    head = {"functionName": "f", "url": "a.js", "lineNumber": 7, "id": 1, "hitCount": 1}
    assert columns(table("top", stdin=compact({"head": head})), "function", "line") == [("f", 7)]


@pytest.mark.parametrize("times", [{"timeDeltas": [10, 30, 25]}, {"timestamps": [110, 140, 165]}])
def test_one_time_more_than_samples_closes_the_last(run, times):
    text = compact({"nodes": NODES, "startTime": 100, "endTime": 900, "samples": [2, 3]} | times)
    assert run("fold", "--strict", "-m", "wall", stdin=text).lines == ["main 30", "main;(anonymous) 25"]


def ticked(hits, count, **ticks):
    positions = [{"line": int(line[1:]), "ticks": number} for line, number in ticks.items()]
    nodes = [node(1, "(root)", children=[2]), node(2, "work", hitCount=hits, positionTicks=positions)]
    return compact({"nodes": nodes, "startTime": 0, "endTime": 10 * count + 10, "samples": [2] * count,
                    "timeDeltas": [10] * count})


def by_line(table, text, *args):
    return dict(columns(table("top", "--by", "line", *args, stdin=text), "line", "self"))


@pytest.mark.parametrize("count", [100, 0])
def test_position_ticks_give_lines(table, count):
    text = ticked(100, count, L6=70, L9=0, L8=1, L12=29)
    assert by_line(table, text) == {6: 70, 8: 1, 12: 29}
    assert columns(table("top", stdin=text), "function", "line", "self") == [("work", 5, 100)]


@pytest.mark.parametrize("hits, count", [(10, 10), (10, 0), (8, 9), (8, 3), (3, 0)])
def test_lines_add_up_to_the_samples_whatever_the_ticks_say(table, hits, count):
    assert sum(by_line(table, ticked(hits, count, L6=5, L7=3)).values()) == (count or hits)


def test_lines_are_spread_over_the_recording(table):
    lines = by_line(table, ticked(1000, 1000, L6=750, L7=250), "-m", "wall", "--where", "ts <= 2ms")
    assert sum(lines.values()) == 2000
    assert 400 <= lines[7] <= 600


def test_profiles_in_one_file_add_up(run):
    assert run("fold", stdin=compact(PROFILE) * 2).lines == ["main 4", "main;(anonymous) 4"]


def shuffled(value, rng):
    if isinstance(value, list):
        return [shuffled(item, rng) for item in value]
    if isinstance(value, dict):
        return {key: shuffled(value[key], rng) for key in rng.sample(list(value), len(value))}
    return value


@pytest.mark.parametrize("seed", range(30))
def test_random_profiles_match_the_plain_answer(run, seed, tmp_path):
    rng = random.Random(seed)
    ids = rng.sample(range(1, rng.choice([80, 3000, 10**12, 10**18])), 60)
    nodes = [node(ids[0], "(root)")]
    for number in ids[1:]:
        parent = rng.choice(nodes)
        extra = rng.choice([None, True, False, 1e-30, [[], {}], {"a": [1.5, "],"]}])
        nodes.append(node(number, rng.choice(["", "a", "b,c", 'q"', "é😀", "x" * 40]), extra=extra))
        if seed % 2:
            nodes[-1]["parent"] = parent["id"]
        else:
            parent.setdefault("children", []).append(number)
    rng.shuffle(nodes)
    least = rng.choice([0, -20, -200])
    profile = {"nodes": nodes, "startTime": 10**6, "endTime": 10**7, "samples": rng.choices(ids[1:], k=1500),
               "timeDeltas": [rng.randrange(least, 200) for _ in range(1500)]}
    style = rng.choice([{"separators": (",", ":")}, {"indent": 1}, {}])
    text = json.dumps(shuffled(profile, rng), ensure_ascii=rng.random() < 0.5, **style)
    for metric, costs in cpu_costs(profile).items():
        assert run("fold", "-m", metric, stdin=text).raw == folded(costs)
        assert run_any_way(run, rng, tmp_path, text, "fold", "-m", metric).raw == folded(costs)


@pytest.mark.parametrize("seed", range(60))
def test_spoilt_text_is_judged_alike_in_any_chunks(run, seed):
    rng = random.Random(seed)
    text = compact(PROFILE | {"samples": [2, 3] * 20, "timeDeltas": [10, 200] * 20})
    at = rng.randrange(100, len(text))
    text = text[:at] + rng.choice([*',:"[]{}0-.e\\\t\0', "", "null"]) + text[at + rng.randrange(2):]
    command = ("fold", "-m", "cpu", "--from", "cpuprofile")
    assert run(*command, stdin=text) == run(*command, stdin=text, env={"STACKMILL_CHUNK_BYTES": 1})


@pytest.mark.parametrize("change, marker, message", [
    ({"samples": [2, 3, 987, 2]}, "987", "node 987 is mentioned here"),
    ({"nodes": [*NODES, node(4, "f", children=[987])]}, "987", "node 987 is mentioned here"),
    ({"nodes": [*NODES, node(987, "f", parent=5), node(5, "g", parent=987)]}, "987",
     "node 987 has ancestors that form a cycle"),
    ({"nodes": [*NODES, node(4, "f", children=[3])]}, '[3]}],"start', "node 3 has two parents"),
    ({"samples": [2, 3, 2.5, 2]}, "2.5", "expected a whole number"),
])
def test_bad_ids_are_named_with_their_offset(run, change, marker, message):
    text = compact(PROFILE | change)
    offset = text.index(marker) + (2 if marker[0] == "[" else len(marker))
    assert f"offset {offset}: {message}" in run("fold", stdin=text, status=1).stderr


def test_times_out_of_range(run):
    text = compact(PROFILE | {"timeDeltas": [2**62] * 4})
    assert "out of range" in run("fold", stdin=text, status=1).stderr


def test_too_few_times_are_damage(table):
    answer = table("top", stdin=compact(PROFILE | {"timeDeltas": [10, 30]}))
    assert (answer["total"], answer["damage"][0]["kind"]) == (4, "sample_times")


@pytest.mark.parametrize("document, before, lines", [
    (PROFILE, '{"id":3', ["main 7"]),
    (PROFILE, '2,3],"time', ["main 1", "main;(anonymous) 1"]),
    (PROFILE, "-5", ["main 2", "main;(anonymous) 2"]),
    (HEAP, "]}]}]}", ["main 8", "main;load 32"]),
])
def test_a_cut_profile_gives_what_is_there(run, document, before, lines):
    text = compact(document)
    result = run("fold", stdin=text[:text.index(before)], status=0)
    assert result.lines == lines
    assert "cut short" in result.stderr


@pytest.mark.parametrize("seed", range(4))
def test_a_heap_profile_uses_self_sizes_in_any_key_order(run, seed):
    text = compact(shuffled(HEAP, random.Random(seed)))
    assert run("fold", stdin=text).lines == ["main 8", "main;load 32"]


def test_deep_nesting_needs_no_recursion(table):
    depth = 100_000
    opening = '{"callFrame":{"functionName":"f"},"selfSize":1,"children":['
    text = '{"head":' + opening * depth + "]}" * depth + "}"
    assert columns(table("top", stdin=text), "function", "self", "total") == [("f", depth, depth)]


@pytest.mark.parametrize("name, document", [
    ("xhprof", {"main()": {"ct": 1, "wt": 2}, "nodes": {"ct": 1, "wt": 1}}),
    ("xhprof", {"head": {"ct": 1, "wt": 2}}),
    ("speedscope", {"shared": {"frames": [{"name": "f"}]}, "profiles": [
        {"type": "sampled", "unit": "none", "samples": [[0]], "weights": [1]}]}),
])
def test_other_json_is_left_to_its_reader(table, name, document):
    assert table("info", stdin=compact(document))["format"] == name


def test_a_heap_snapshot_is_not_taken_for_a_profile(run):
    assert "unknown format" in run("info", stdin='{"snapshot":{},"nodes":[9,1,1]}', status=1).stderr
