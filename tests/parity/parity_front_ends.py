"""Asking each front end a fixture's queries, and putting its replies in the form of the oracle's answers.

A front end is a context manager of (fixture, inputs, queries), which gives a function from a query to its
answer. STACKMILL names the command; the default is build/stackmill. The library's driver is in that build.
"""

import http.client
import json
import os
import re
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack, contextmanager
from functools import cache
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

from parity_oracle import key_of, neighbours, subjects

HERE = Path(__file__).resolve().parent
BINARY = Path(os.environ.get("STACKMILL", HERE.parents[1] / "build" / "stackmill")).resolve()
FLAME_WIDTH = 20000
PATIENCE_S = 300


def run(*command, stdin=""):
    done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", timeout=PATIENCE_S)
    assert done.returncode == 0, f"exit status {done.returncode}: {done.stderr}"
    return done.stdout


def arguments(query):
    return [word for name, text in query.options for word in (f"--{name}", text)] + [
        f"--{flag}" for flag in query.flags]


def table(inputs, query, *command):
    return json.loads(run(BINARY, *command, "--format", "json", "--demangle", *arguments(query), *inputs))


def function_rows(rows):
    return list(map(itemgetter("function", "file", "line", "self", "total", "calls"), rows))


def assert_costliest_first(costs):
    assert costs == sorted(costs, reverse=True), f"the rows are out of order: {costs}"


def tree_rows(fixture, nodes, is_by_cost=True):
    """From nodes that come depth first, the rows (path, self, total, calls)."""
    path, rows, children = (), [], {}
    for node in nodes:
        path = (*path[:node["depth"]], key_of(fixture, node))
        rows.append((path, node["self"], node["total"], node["calls"]))
        children.setdefault(path[:-1], []).append(node["total"])
    for totals in children.values() if is_by_cost else ():
        assert_costliest_first(totals)
    return rows


def command_tree(fixture, inputs, query):
    return tree_rows(fixture, table(inputs, query, "tree")["rows"])


@contextmanager
def command(fixture, inputs, queries):
    def ask(query):
        top, tree = table(inputs, query, "top"), table(inputs, query, "tree")
        assert_costliest_first([(row["self"], row["total"]) for row in top["rows"]])
        # For people, a heading and the rows follow the first empty line, and the name is the last column.
        lines = run(BINARY, "top", *arguments(query), *inputs).partition("\n\n")[2].splitlines()[1:]
        names = [(key_of(fixture, row), line.rpartition("  ")[2]) for row, line in zip(top["rows"], lines)]
        callers = [(key, row["role"], key_of(fixture, row), row["total"], row["calls"])
                   for key, name in names if key in subjects(fixture)
                   for row in table(inputs, query, "callers", name)["rows"] if row["role"] != "self"]
        return {"total": top["total"], "estimated": top["estimated"], "functions": function_rows(top["rows"]),
                "names": names, "callers": callers, "tree total": tree["total"],
                "tree estimated": tree["estimated"], "tree": tree_rows(fixture, tree["rows"]),
                "inverted tree": tree_rows(fixture, table(inputs, query, "tree", "--invert")["rows"])}

    yield ask


# Ids hold within one query, so the functions come with the edges that refer to them.
FLAT_AND_EDGES = """
    SELECT 'flat' AS part, function_id AS id, NULL AS caller_id, function, file, line, self, total, calls
    FROM flat
    UNION ALL SELECT 'edge', callee_id, caller_id, callee, NULL, NULL, NULL, total, calls
    FROM edges WHERE caller IS NOT NULL
    UNION ALL SELECT 'whole', NULL, NULL, NULL, NULL, NULL, NULL, total(self), NULL FROM sums"""
TREE_WITH_KNOWN_IDS = """
    SELECT tree.* FROM tree JOIN functions f
    ON f.id = function_id AND f.name = function AND f.line IS tree.line"""


@contextmanager
def sql(fixture, inputs, queries):
    def ask(query):
        rows = table(inputs, query, "sql", FLAT_AND_EDGES)["rows"]
        flat, edges, whole = ([r for r in rows if r["part"] == part] for part in ("flat", "edge", "whole"))
        keys = {row["id"]: key_of(fixture, row) for row in flat}
        tree = TREE_WITH_KNOWN_IDS if fixture.has_namesakes else "SELECT * FROM tree"
        nodes = {node["id"]: node for node in table(inputs, query, "sql", tree)["rows"]}

        def path(node):
            above = path(nodes[node["parent_id"]]) if node["depth"] else ()
            return (*above, key_of(fixture, node))

        return {"total": whole[0]["total"], "functions": function_rows(flat),
                "callers": neighbours(fixture, [(keys[edge["caller_id"]], keys[edge["id"]], edge["total"],
                                                 edge["calls"]) for edge in edges]),
                "tree": [(path(node), node["self"], node["total"], node["calls"]) for node in nodes.values()]}

    yield ask


def viewer_answer(fixture, functions, callers, flame, inverted):
    """From the replies of the viewer's API. `callers(row)` is the reply about a row of `functions`."""
    rows = functions["rows"]
    assert_costliest_first([row["self"] for row in rows])
    by_id = {row["id"]: row for row in rows}

    def boxes(reply):
        assert reply["function_ids"][reply["name"][0]] == 0, "the root has a function"
        nodes = []
        for i, name in list(enumerate(reply["name"]))[1:]:
            row = by_id[reply["function_ids"][name]]
            assert reply["names"][name] == row["name"], "a box and a row spell one function differently"
            nodes.append(row | {"depth": reply["depth"][i] - 1, "self": reply["self"][i],
                                "total": reply["total"][i], "calls": reply["calls"] and reply["calls"][i]})
        return tree_rows(fixture, nodes, is_by_cost=False)

    relatives = []
    for row in rows:
        if (key := key_of(fixture, row)) in subjects(fixture):
            reply = callers(row)
            (own,) = reply["self"]
            assert row.items() <= own.items(), f"`callers` has {own} where `functions` has {row}"
            for role in ("caller", "callee"):
                for other in reply[role + "s"]:
                    assert other["name"] == by_id[other["id"]]["name"], f"{other} is misnamed"
                    relatives.append((key, role, key_of(fixture, other), other["total"], other["calls"]))
    return {"total": functions["total"], "estimated": functions["estimated"], "callers": relatives,
            "functions": function_rows(rows), "names": [(key_of(fixture, row), row["name"]) for row in rows],
            "tree total": flame["total"][0], "tree estimated": flame["estimated"], "tree": boxes(flame),
            "inverted tree": boxes(inverted)}


@contextmanager
def serve(*words):
    """Gives the address of `stackmill view`."""
    with subprocess.Popen([BINARY, "view", "--no-open", "--quiet", *words], stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8") as process:
        address = process.stdout.readline().strip()
        assert address, f"no server: {process.stderr.read()}"
        try:
            yield urlsplit(address)
        finally:
            process.terminate()
            errors = process.communicate(timeout=PATIENCE_S)[1]
        assert process.returncode == 0, f"exit status {process.returncode}: {errors}"


def get(address, name, parameters):
    deadline = time.monotonic() + PATIENCE_S
    while True:
        connection = http.client.HTTPConnection("127.0.0.1", address.port, timeout=PATIENCE_S)
        connection.request("GET", f"{address.path}api/{name}?{urlencode(parameters)}")
        reply = connection.getresponse()
        body = reply.read()
        connection.close()
        if reply.status != 503 or time.monotonic() > deadline:
            assert reply.status == 200, f"status {reply.status}: {body.decode()}"
            return json.loads(body)
        time.sleep(0.005)


@contextmanager
def server(fixture, inputs, queries):
    with ExitStack() as servers:
        @cache
        def address(flags):
            return servers.enter_context(serve(*(f"--{flag}" for flag in flags), *inputs))

        def ask(query):
            def reply(name, **parameters):
                return get(address(query.flags), name, [*query.options, *parameters.items()])

            return viewer_answer(fixture, reply("functions"),
                                 lambda row: reply("callers", function_id=row["id"]),
                                 *(reply("flame", width=FLAME_WIDTH, invert=invert) for invert in (0, 1)))

        yield ask


@cache
def offline_engine():
    return run("esbuild", HERE / "offline.mjs", "--bundle", "--platform=node", "--log-level=warning")


@contextmanager
def offline_page(fixture, inputs, queries):
    page, engine = (Path(inputs[0]).with_name(name) for name in ("page.html", "engine.cjs"))
    run(BINARY, "flame", "-o", page, *inputs)
    engine.write_text(offline_engine(), encoding="utf-8")
    stored = re.search('<script type="application/json" id="profile">(.*?)</script>',
                       page.read_text(encoding="utf-8"), re.DOTALL)[1]
    job = {"profile": json.loads(stored), "queries": [dict(query.options) for query in queries],
           "width": FLAME_WIDTH}
    replies = dict(zip(queries, json.loads(run("node", engine, stdin=json.dumps(job))), strict=True))

    def ask(query):
        reply = replies[query]
        assert "error" not in reply, reply["error"]
        rows = reply["functions"]["rows"]
        return viewer_answer(fixture, reply["functions"], lambda row: reply["callers"][rows.index(row)],
                             reply["flame"], reply["inverted"])

    yield ask


def driver_command():
    """In a cross build, the driver needs the emulator that the build has."""
    driver, settings = BINARY.parent / "tests" / "parity_driver", BINARY.with_name("CMakeCache.txt")
    assert driver.exists(), f"{driver} has not been built"
    emulator = re.search(r"^CMAKE_CROSSCOMPILING_EMULATOR:\w+=(.+)", settings.read_text(), re.MULTILINE)
    return [*(emulator[1].split(";") if emulator else ()), driver]


@contextmanager
def library(fixture, inputs, queries):
    words = [word for query in queries for word in [*arguments(query), "--ask"]]
    lines = run(*driver_command(), *inputs, *words).splitlines()
    replies = dict(zip(queries, map(json.loads, lines), strict=True))

    def ask(query):
        reply = replies[query]
        assert "error" not in reply, reply["error"]
        graph, tree = reply["graph"], reply["tree"]
        assert_costliest_first([row["self"] for row in graph["rows"]])
        keys = [key_of(fixture, row) for row in graph["rows"]]
        edges = [(keys[edge["caller"]], keys[edge["callee"]], edge["total"], edge["calls"])
                 for edge in graph["edges"] if edge["caller"] is not None]
        for nodes in tree["rows"], reply["inverted"]["rows"]:
            latest = {-1: None}
            for i, node in enumerate(nodes):
                assert node["parent"] == latest[node["depth"] - 1], f"{node} has the wrong parent"
                latest[node["depth"]] = i
        return {"total": graph["total"], "estimated": graph["estimated"],
                "functions": function_rows(graph["rows"]), "callers": neighbours(fixture, edges),
                "tree total": tree["total"], "tree estimated": tree["estimated"],
                "tree": tree_rows(fixture, tree["rows"]),
                "inverted tree": tree_rows(fixture, reply["inverted"]["rows"])}

    yield ask


class FrontEnd(NamedTuple):
    name: str
    open: Callable
    lacks: frozenset = frozenset()  # options
    is_viewer: bool = False  # its trees have no boxes without cost
    repeats: bool = True  # it takes an option more than once

    def takes(self, query):
        names = [name for name, _ in query.options] + list(query.flags)
        return self.lacks.isdisjoint(names) and (self.repeats or len(set(names)) == len(names))


FRONT_ENDS = [
    FrontEnd("command", command),
    FrontEnd("http", server, is_viewer=True),
    FrontEnd("library", library),
    FrontEnd("sql", sql, frozenset({"mean"})),
    FrontEnd("offline", offline_page, frozenset({"where", "ignore", "show", "no-inline", "mean"}),
             is_viewer=True, repeats=False),
]
