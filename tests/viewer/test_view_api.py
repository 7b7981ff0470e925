"""`view`: its answers are those of the other commands, and it gives them only to whoever has its address."""

import http.client
import json
import random
import re
import signal
import stat
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import pytest
from command import BINARY, ROOT, environment

FIXTURES = ROOT / "tests" / "fixtures"
TRACE = FIXTURES / "xdebug-trace" / "features.xt.zst"
PPROF = FIXTURES / "pprof" / "cpu.pb.gz"
XHPROF = FIXTURES / "xhprof" / "flags.xhprof"
PERF = FIXTURES / "perf-script" / "cxx-fp.txt.zst"
STACKS = "main;b;leaf 30\nmain;a;leaf 50\nmain;a 19\nmain;<script> 1\n"


class Viewer:
    def __init__(self, process):
        self.process = process
        self.url = process.stdout.readline().decode()
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[0-9a-f]{32}/\n", self.url), process.stderr.read()
        self.address = urlsplit(self.url.strip())

    def get(self, path, headers=None, method="GET"):
        connection = http.client.HTTPConnection("127.0.0.1", self.address.port, timeout=120)
        target = path if path[:1] == "/" else self.address.path + path
        connection.request(method, target, headers=headers or {})
        reply = connection.getresponse()
        reply.body = reply.read()
        connection.close()
        return reply

    def ask(self, name, status=200, **parameters):
        reply = self.get(f"api/{name}?{urlencode(parameters, doseq=True)}")
        assert reply.status == status, reply.body
        if name == "export" and status == 200:
            return reply.body
        assert len(reply.body) <= 2_000_000
        return json.loads(reply.body)

    def events(self):
        while (events := self.ask("info")["events"])["state"] == "loading":
            time.sleep(0.01)
        return events


@contextmanager
def view(*args, stdin="", stop=signal.SIGTERM, options=("--no-open",), env=None):
    with subprocess.Popen([BINARY, "view", *options, *map(str, args)], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=environment(env)) as process:
        try:
            process.stdin.write(stdin.encode())
            process.stdin.close()
            yield Viewer(process)
        finally:
            process.send_signal(stop)
            try:
                assert process.wait(120) == 0, process.stderr.read().decode()
            finally:
                process.kill()


@pytest.fixture(scope="module")
def small():
    with view(stdin=STACKS) as viewer:
        yield viewer


def boxes(flame, *columns):
    """Each box's stack, with its cells of these columns."""
    stack, found = [], {}
    for i, depth in enumerate(flame["depth"]):
        stack[depth:] = [flame["names"][flame["name"][i]]]
        found[";".join(stack[1:])] = tuple(flame[column][i] for column in columns)
    return found


def figures(rows):
    return sorted((row["function"], row["self"], row["total"], row.get("calls")) for row in rows)


def assert_like_commands(viewer, run, table, path, query, options):
    top = table("top", path, "--demangle", *options)
    functions = viewer.ask("functions", limit=10000, **query)
    assert top["rows"]
    assert figures(functions["rows"]) == figures(top["rows"])
    assert functions["total"] == top["total"]
    assert viewer.ask("export", **{"as": "folded"}, **query) == run("fold", path, "--demangle", *options).raw


def test_flame_is_depth_first_in_name_order(small):
    assert list(boxes(small.ask("flame", width=1000), "child", "x", "w", "self", "total").items()) == [
        ("", (0, 0, 1, 0, 100)),
        ("main", (0, 0, 1, 0, 100)),
        ("main;<script>", (0, 0, 0.01, 1, 1)),
        ("main;a", (1, 0.01, 0.69, 19, 69)),
        ("main;a;leaf", (0, 0.01, 0.5, 50, 50)),
        ("main;b", (2, 0.7, 0.3, 0, 30)),
        ("main;b;leaf", (0, 0.7, 0.3, 30, 30)),
    ]


def test_narrow_boxes_leave_no_gap_but_keep_their_place_in_paths(small):
    assert boxes(small.ask("flame", width=10), "child", "x")["main;a"] == (1, 0)


def test_zoom_keeps_ancestors_and_exports_only_what_is_within(small):
    assert boxes(small.ask("flame", path="0.2"), "x", "w", "total") == {
        "": (0, 1, 100), "main": (0, 1, 100), "main;b": (0, 1, 30), "main;b;leaf": (0, 1, 30)}
    assert small.ask("export", path="0.1", **{"as": "folded"}) == b"main;a 19\nmain;a;leaf 50\n"
    assert small.ask("export", path="2.1", invert=1, **{"as": "folded"}) == b"leaf;b;main 30\n"


def test_search_counts_a_stack_once_and_marks_what_is_too_narrow(small):
    assert small.ask("flame", search="A")["matched"] == 100
    assert small.ask("flame", search="LEAF")["matched"] == 80
    assert small.ask("flame")["matched"] is None
    marks = boxes(small.ask("flame", search="script", width=10), "match")
    assert {stack: mark for stack, (mark,) in marks.items() if mark} == {"main": 2}


@pytest.mark.parametrize("invert", [0, 1])
def test_random_stacks_give_the_plain_tree(invert):
    rng = random.Random(8)
    lines = [([rng.choice("abcde") for _ in range(rng.randint(1, 6))], rng.randint(1, 9)) for _ in range(400)]
    totals, selves, edges = Counter(), Counter(), Counter()
    for frames, value in lines:
        shown = [frame for frame in frames if frame != "c"][::-1 if invert else 1]
        if "a" in frames:
            selves[";".join(shown)] += value
            edges.update(dict.fromkeys(pairwise(frame for frame in frames if frame != "c"), value))
            totals.update({";".join(shown[:size]): value for size in range(len(shown) + 1)})
    with view(stdin="".join(f"{';'.join(frames)} {value}\n" for frames, value in lines)) as viewer:
        flame = viewer.ask("flame", width=20000, invert=invert, focus="a", hide="c")
        around = viewer.ask("callers", function="b", focus="a", hide="c")
    assert {(row["function"], "b"): row["total"] for row in around["callers"]} | {
        ("b", row["function"]): row["total"] for row in around["callees"]} == {
        edge: total for edge, total in edges.items() if "b" in edge}
    assert boxes(flame, "self", "total") == {stack: (selves[stack], total) for stack, total in totals.items()}


def test_negative_costs_are_drawn_by_their_size():
    with view(stdin="main;free -30\nmain;take 10\n") as viewer:
        assert boxes(viewer.ask("flame"), "w", "total")["main;free"] == (0.75, -30)


def test_table_sorts_searches_and_pages(small):
    def names(**parameters):
        return [row["function"] for row in small.ask("functions", **parameters)["rows"]]

    assert names() == ["leaf", "a", "<script>", "b", "main"]
    assert names(sort="total", offset=1, limit=2) == ["leaf", "a"]
    assert names(sort="function", ascending=1, search="A") == ["a", "leaf", "main"]
    assert small.ask("functions", limit=1)["count"] == 5


def test_callers_and_callees(small):
    answer = small.ask("callers", function="a")
    sides = ("self", "callers", "callees")
    assert [[(row["function"], row["total"]) for row in answer[side]] for side in sides] == [
        [("a", 69)], [("main", 69)], [("leaf", 50)]]


@pytest.mark.parametrize(("path", "query"), [
    (TRACE, {}), (TRACE, {"metric": "memory"}), (TRACE, {"hide": "^[a-m]"}), (TRACE, {"focus": "->"}),
    (TRACE, {"where": "depth > 2", "hide": "^s"}), (PERF, {}), (PPROF, {"where": "field == 'north'"}),
    (PPROF, {"where": "stack ~ 'grow' && samples > 0"}), (XHPROF, {}),
    (XHPROF, {"focus": "a", "metric": "cpu"}), (TRACE, {"ignore": "^str", "show": "->"}),
    (PERF, {"focus": "_ZN|std::"}),
])
def test_queries_answer_as_the_commands_do(run, table, path, query):
    with view(path) as viewer:
        viewer.events()
        options = [word for key, value in query.items() for word in (f"--{key}", value)]
        assert_like_commands(viewer, run, table, path, query, options)


def test_calls_of_edges_add_up():
    with view(TRACE) as viewer:
        row = viewer.ask("functions", sort="calls")["rows"][0]
        callers = viewer.ask("callers", function=row["function"])["callers"]
        assert sum(edge["calls"] for edge in callers) == row["calls"]


def test_time_range_of_several_inputs(run, table, tmp_path):
    for name in "ab":
        (tmp_path / name).write_bytes(TRACE.read_bytes())
    with view(tmp_path) as viewer:
        events = viewer.events()
        start, end = 8_500_000, 9_000_000
        assert_like_commands(viewer, run, table, tmp_path, {"from": start, "to": end},
                             ["--where", f"ts >= {start} && ts < {end}"])
        totals = [viewer.ask("functions", where=thread["where"])["total"] for thread in events["threads"]]
        assert sum(totals) == viewer.ask("functions")["total"]


def test_a_pipe_is_read_once_with_its_events():
    with view(stdin=(FIXTURES / "xdebug-trace" / "keys.xt").read_text(errors="replace")) as viewer:
        assert viewer.ask("info")["events"]["state"] == "ready"
        assert sum(viewer.ask("timeline", buckets=7)["values"]) == viewer.ask("functions")["total"]


def test_call_graph_has_exact_tables_and_an_estimated_picture():
    with view(XHPROF) as viewer:
        assert (viewer.ask("functions")["estimated"], viewer.ask("flame")["estimated"]) == (False, True)
        assert viewer.ask("functions", hide="a")["estimated"]


def test_damage_is_reported():
    with view(FIXTURES / "xdebug-trace" / "cut.xt") as viewer:
        assert viewer.ask("info")["damage"][0]["count"] > 0


def test_exports_can_be_read(run, table):
    with view(PPROF) as viewer:
        exported = viewer.ask("export", hide="runtime", **{"as": "pprof"})
        assert b"<svg" in viewer.ask("export", **{"as": "svg"})
    for metric in ("cpu", "samples"):
        expected = run("fold", PPROF, "-m", metric, "--hide", "runtime", status=0).raw
        assert run("fold", "-m", metric, stdin=exported).raw == expected


def test_diff(tmp_path, table):
    (tmp_path / "old").write_text("main;a 1000\nmain;gone 500\n")
    (tmp_path / "new").write_text("main;a 4000\n")
    sides = [tmp_path / "old", tmp_path / "old", "--vs", tmp_path / "new"]
    with view("--diff", *sides) as viewer:
        assert viewer.ask("info")["is_diff"]
        found = boxes(viewer.ask("flame"), "before", "total")
        assert (found["main;a"], found["main;gone"]) == ((1000, 4000), (500, 0))
        row = viewer.ask("functions", sort="self_delta", ascending=1)["rows"][0]
        assert (row["function"], row["self_before"], row["self"]) == ("gone", 500, 0)
        assert viewer.ask("callers", function="a")["callers"][0]["total_before"] == 1000
        culprits = viewer.ask("culprits")
        (culprit,), (printed,) = culprits["culprits"], table("diff", *sides)["culprits"]
        assert printed.items() <= culprit.items()
        ids = {row["name"]: row["id"] for row in viewer.ask("functions")["rows"]}
        assert (culprit["caller_id"], culprit["id"]) == (ids["main"], ids["a"])
        assert culprits["summary"].startswith("Total samples: 1,500")
        assert viewer.ask("export", **{"as": "folded"}) == b"main;a 4000\n"
        assert b"gone" in viewer.ask("export", **{"as": "svg"})


def test_source_comes_only_from_below_the_folder(tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src" / "a.c").write_text("one\ntwo\nthree\n")
    (tmp_path / "outside.c").write_text("outside\n")
    (tmp_path / "src" / "link.c").symlink_to(tmp_path / "outside.c")
    profile = "events: Ir\nfl=/build/a.c\nfn=f\n2 7\nfl=../outside.c\nfn=g\n1 1\nfl=link.c\nfn=h\n1 1\n"
    with view("--from", "callgrind", "--source", tmp_path / "src", stdin=profile) as viewer:
        (file,) = viewer.ask("source", function="f")["files"]
        lines = [(line["text"], line["self"]) for line in file["lines"]]
        assert lines == [("one", 0), ("two", 7), ("three", 0)]
        for function in "gh":
            (file,) = viewer.ask("source", function=function)["files"]
            assert (file["found"], file["lines"][0]["text"]) == (False, None)


@pytest.mark.parametrize(("name", "parameters", "reason"), [
    ("flame", {"width": "0"}, "width must be a whole number from 1"),
    ("flame", {"width": "1e3"}, "width must be"),
    ("flame", {"invert": "yes"}, "invert must be"),
    ("flame", {"path": "0..1"}, "path must be"),
    ("flame", {"path": "0.9"}, "path leads to no frame"),
    ("flame", {"hide_id": "main"}, "hide_id must be"),
    ("flame", {"hide": ["a"] * 201}, "at most 200 times"),
    ("flame", {"focus": "("}, "focus: "),
    ("flame", {"search": "a\0b"}, "without NUL"),
    ("flame", {"search": "a" * 20000}, "at most"),
    ("flame", {"metric": "nothing"}, "nothing"),
    ("flame", {"from": 2, "to": 1}, "later than"),
    ("functions", {"where": "nothing == 1"}, "no column or label"),
    ("functions", {"sort": "size"}, "sort must be one of"),
    ("functions", {"limit": -1}, "limit must be"),
    ("callers", {}, "function must"),
    ("culprits", {}, "two sides"),
    ("export", {}, "as must be one of"),
])
def test_bad_parameters_get_a_reason(small, name, parameters, reason):
    assert reason in small.ask(name, 400, **parameters)["error"]


def test_only_the_whole_address_is_served(small):
    assert small.get("/").status == 403
    assert small.get(f"/{'0' * 32}/api/info").status == 403
    assert small.get("api/info", {"Host": "localhost.example"}).status == 403
    assert small.get("api/info", {"Host": "localhost:8080"}).status == 200
    assert small.get("api/info", {"Host": "LocalHost:8080 "}).status == 200
    error = small.get("api/info", method="POST")
    assert (error.status, error.headers["Allow"]) == (405, "GET, HEAD")
    assert small.get("api/nothing").status == small.get("nothing").status == 404


@pytest.mark.parametrize("path", ["", "app.js", "app.css", "api/info", "/"])
def test_every_reply_has_the_safety_headers(small, path):
    reply = small.get(path)
    assert reply.body
    assert "default-src 'none'" in reply.getheader("Content-Security-Policy")
    assert reply.getheader("X-Content-Type-Options") == "nosniff"
    assert reply.getheader("Referrer-Policy") == "no-referrer"


@pytest.mark.parametrize("stacks", [
    "".join(f"{'n' * 3000}{i} 1\n" for i in range(2000)),
    ";".join(f"{'d' * 300}{i}" for i in range(50000)) + " 1\n",
], ids=["wide", "deep"])
def test_replies_stay_small(stacks):
    with view("--from", "folded", stdin=stacks) as viewer:
        assert viewer.ask("flame", width=20000)["total"][0] == stacks.count("\n")
        assert viewer.ask("functions", limit=10000)["rows"]


def test_tabs_with_more_scopes_than_the_cache_holds(small):
    def total(i):
        name = "flame" if i % 2 else "functions"
        return small.ask(name, focus=f"^(b|x{i % 23})$", hide=f"leaf|y{i % 3}")["total"]

    with ThreadPoolExecutor(8) as pool:
        totals = list(pool.map(total, range(300)))
    assert totals == [30, [30, 30, 30]] * 150


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_the_browser_gets_a_private_file_and_not_the_token(tmp_path, stop):
    opener, log = tmp_path / "xdg-open", tmp_path / "log"
    opener.write_text(f'#!/bin/sh\n{{ echo "$@"; export -p; echo end; }} > {log}\n')
    opener.chmod(0o755)
    with view(stdin=STACKS, options=(), env={"PATH": tmp_path, "TMPDIR": tmp_path}, stop=stop) as viewer:
        for _ in range(6000):
            if log.exists() and log.read_text().endswith("end\n"):
                break
            time.sleep(0.01)
        assert viewer.address.path.strip("/") not in log.read_text()
        page = Path(log.read_text().splitlines()[0])
        assert [stat.S_IMODE(path.stat().st_mode) for path in (page, page.parent)] == [0o600, 0o700]
        assert f"url={viewer.url.strip()}" in page.read_text()
    assert sorted(tmp_path.iterdir()) == [log, opener]


@pytest.mark.parametrize(("folder", "reason"), [("", "cannot run xdg-open"), ("gone", "cannot make")])
def test_it_serves_on_without_a_browser(tmp_path, folder, reason):
    with view(stdin=STACKS, options=(), env={"PATH": tmp_path, "TMPDIR": tmp_path / folder}) as viewer:
        assert reason in viewer.process.stderr.readline().decode()
        assert viewer.ask("functions")["total"] == 100
    assert list(tmp_path.iterdir()) == []


def test_failures_come_before_any_address(run, small, tmp_path):
    taken = run("view", "--no-open", "--port", small.address.port, stdin=STACKS, status=1)
    assert (taken.stdout, "cannot listen" in taken.stderr) == ("", True)
    assert "nowhere" in run("view", "--source", tmp_path / "nowhere", stdin=STACKS, status=1).stderr
    assert "--vs needs --diff" in run("view", PPROF, "--vs", PPROF, status=2).stderr
