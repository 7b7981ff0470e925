"""Reading speedscope files."""

import json

import pytest

FRAMES = [{"name": "main", "file": "m.c", "line": 3}, {"name": "a"}, {"name": "b", "line": None}]


def sampled(samples, weights, unit="none", name="one"):
    return {"type": "sampled", "name": name, "unit": unit, "samples": samples, "weights": weights}


def evented(steps, unit="microseconds", name="two"):
    events = [{"type": kind, "frame": frame, "at": at} for kind, frame, at in steps]
    return {"type": "evented", "name": name, "unit": unit, "events": events}


def document(*profiles, frames=FRAMES, **more):
    return json.dumps({**more, "shared": {"frames": frames}, "profiles": profiles})


def reverse_members(text):
    return json.dumps(json.loads(text, object_pairs_hook=lambda pairs: dict(reversed(pairs))))


CALLS = [("O", 0, 10), ("O", 1, 11), ("C", 1, 13.5), ("C", 0, 14), ("O", 2, 20), ("C", 2, 21)]
MIXED = document(sampled([[0, 1], [0], [0, 1, 1], [0, 2.0], []], [1, 2, 3, 0.5, 9], "milliseconds"),
                 evented(CALLS))


@pytest.mark.parametrize("chunk", [1, 65536])
@pytest.mark.parametrize("text", [MIXED, reverse_members(MIXED),
                                  json.dumps(json.loads(MIXED), sort_keys=True),
                                  "\ufeff" + json.dumps(json.loads(MIXED), indent=1).replace("\n", "\r\n")],
                         ids=["plain", "reversed", "sorted", "windows"])
def test_profiles_add_up_in_any_order_of_members(run, table, text, chunk):
    env = {"STACKMILL_CHUNK_BYTES": chunk}
    assert run("fold", stdin=text, env=env).lines == [
        "b 1000", "main 2001500", "main;a 1002500", "main;a;a 3000000", "main;b 500000"]
    rows = table("top", "--by", "label:thread", stdin=text, env=env)["rows"]
    assert {row["function"]: row["self"] for row in rows} == {"one": 15500000, "two": 5000}


@pytest.mark.parametrize("unit, metric, total", [
    ("none", "samples", 3), ("bytes", "bytes", 3), ("nanoseconds", "wall", 4), ("microseconds", "wall", 3000),
    ("seconds", "wall", 3 * 10**9)])
def test_units(table, unit, metric, total):
    top = table("top", stdin=document(sampled([[0], [0]], [1.5, 1.5], unit)))
    assert (top["metric"], top["total"]) == (metric, total)


def test_fractions_of_a_count_stay(run):
    assert run("fold", stdin=document(evented(CALLS, "none"))).lines == ["b 1", "main 1.5", "main;a 2.5"]


def test_joined_files_each_have_their_own_frames(run):
    first = reverse_members(document(sampled([[0]], [1])))
    second = reverse_members(document(sampled([[0]], [2]), frames=[{"name": "other"}]))
    assert run("fold", stdin=first + "\n" + second).lines == ["main 1", "other 2"]


@pytest.mark.parametrize("exporter, functions", [("py-spy@0.4.0", [3]), ("speedscope@1.25.0", [2, 1])])
def test_a_line_is_a_place_or_a_start(table, exporter, functions):
    frames = [{"name": "f", "file": "f.py", "line": line} for line in (4, 9)]
    text = reverse_members(document(sampled([[0], [1]], [1, 2]), frames=frames, exporter=exporter))
    assert [row["self"] for row in table("top", stdin=text)["rows"]] == functions


@pytest.mark.parametrize("arrange", [str, reverse_members])
@pytest.mark.parametrize("profile", [sampled([[0], [0, 77]], [1, 1]), evented([("O", 77, 0), ("C", 77, 1)])])
def test_an_unknown_frame_is_named_with_its_offset(run, arrange, profile):
    text = arrange(document(profile))
    message = run("fold", stdin=text, status=1).stderr
    assert "there is no frame 77" in message
    offset = int(message.split("offset ")[1].split(":")[0])
    assert 0 <= offset - text.index("77") < 24


@pytest.mark.parametrize("profile, message", [
    (sampled([[0]], [1, 2]), "1 samples but 2 weights"),
    (sampled([[0.5]], [1]), "0.5 is no index"),
    (sampled([[-1]], [1]), "-1 is no index"),
    (sampled([[0, None, 1]], [1]), "null is no index"),
    (sampled([[0]], [1], "ticks"), "the unit 'ticks'"),
    (sampled([[0]], [1e30]), "overflow"),
    (evented([("C", 0, 1)]), "none is open"),
    (evented([("O", 0, 1), ("C", 1, 2)]), "the innermost is 0"),
    (evented([("O", 0, 2), ("C", 0, 1)]), "earlier than"),
    (evented([("X", 0, 2)]), "needs a type"),
])
def test_bad_profiles(run, profile, message):
    assert message in run("fold", stdin=document(profile), status=1).stderr


def test_open_frames_end_at_the_last_event(run):
    result = run("fold", stdin=document(evented(CALLS[:3])), status=0)
    assert result.lines == ["main 1000", "main;a 2500"]
    assert "frames open" in result.stderr


def test_a_cut_file_gives_what_is_there(run):
    text = document(sampled([[0], [1], [2]], [5, 6, 789]))
    result = run("fold", stdin=text[:text.index("89")], status=0)
    assert result.lines == ["a 6", "main 5"]
    assert "warning" in result.stderr
    late = reverse_members(text)
    assert "cut short" in run("fold", stdin=late[:-20], status=1).stderr
