"""Callgrind's format, on files small enough to work out by eye."""

import pytest
from samples import FOLDED, TRACE, columns

GRAPH = """\
events: Ir Dr
ob=(1) /bin/app
fl=(1) main.c
fn=(1) main
16 20 2
cob=(2) /lib/libc.so
cfi=(2) copy.c
cfn=(2) copy
calls=3 50
+1 400 40
cfn=(3) (below main)
calls=1 70
* 7
jfi=(3) inline.h
jcnd=1/2 +5
* \n\
fi=(3)
0x10 5
fe=(1)
+2 1 1

fn=(3)
70 7

ob=(2)
fl=(2)
fn=(2)
50 400 40
"""
GRAPH_ROWS = {"main": (26, 433, 0), "copy": (400, 400, 3), "(below main)": (7, 7, 1)}

XDEBUG_HEADER = "version: 1\ncreator: xdebug 3.2.0\npositions: line\n\nevents: Time_(10ns) Memory_(bytes)\n\n"


def by_name(answer):
    return {name: tuple(rest) for name, *rest in columns(answer, "function", "self", "total", "calls")}


def metrics(table, text):
    found = table("info", stdin=text)["metrics"]
    return [(metric["name"], metric["unit"], metric["total"]) for metric in found]


def damage(table, text):
    return [entry["kind"] for entry in table("info", stdin=text)["damage"]]


def test_costs_calls_files_and_modules(table):
    answer = table("top", stdin=GRAPH)
    assert by_name(answer) == GRAPH_ROWS
    assert sorted(columns(answer, "function", "file", "module")) == [
        ("(below main)", "main.c", "/bin/app"), ("copy", "copy.c", "/lib/libc.so"),
        ("main", "main.c", "/bin/app")]
    assert metrics(table, GRAPH) == [("Ir", "count", 433), ("Dr", "count", 43), ("calls", "count", 4)]


def test_relative_positions_and_inlined_files(table):
    rows = columns(table("top", "--by", "line", stdin=GRAPH), "function", "file", "line", "self", "total")
    assert sorted(row[1:] for row in rows if row[0] == "main" and row[2]) == [
        ("inline.h", 16, 5, 5), ("main.c", 16, 20, 20), ("main.c", 17, 0, 407), ("main.c", 18, 1, 1)]


@pytest.mark.parametrize("change", [
    lambda text: text.replace("\n", "\r\n"),
    lambda text: text.replace(" ", "\t ").replace("below\t ", "below "),
    lambda text: text.replace("(3)", "(18446744073709551615)"),
    lambda text: text.rstrip(),
    lambda text: "2026 profile\n12 13\n" + text,
])
def test_spellings(table, change):
    answer = table("top", "--strict", stdin=change(GRAPH))
    assert by_name(answer) == GRAPH_ROWS


def test_parts_share_names_and_a_call_can_count_zero(table):
    later = "part: 2\nevents: Dr Ir\nob=(1)\nfl=(1)\nfn=(1)\ncfn=(3)\ncalls=0 70\n17 0 9\nfn=(3)\n70 0 9\n"
    assert by_name(table("top", stdin=GRAPH + later)) == GRAPH_ROWS | {
        "main": (26, 442, 0), "(below main)": (16, 16, 1)}


def test_derived_events_and_units(table):
    text = ("event: Sum = Ir + 10 * Dr : An estimate\nevents: Ir Dr sysTime\nevent: Twice = 2 Sum\n"
            "event: sysTime : sysTime (elapsed ms)\nfn=f\n1 3 4 5\n")
    assert metrics(table, text) == [
        ("Ir", "count", 3), ("Dr", "count", 4), ("sysTime", "ms", 5),
        ("Sum", "count", 43), ("Twice", "count", 86)]


@pytest.mark.parametrize("text, message", [
    ("events: A\nfn=(1) f\n1 1\ncfn=(2)\n", ':4: "cfn=(2)" uses a name id'),
    ("events: A\nfl=(1) a\nfn=(1)\n", ':3: "fn=(1)" uses a name id'),
    (XDEBUG_HEADER + "fl=(1) a\nfn=(1) f\n1 1 0\n\nfl=(1)\nfn=(1)\n1 1 0\n\nfl=(1)\nfn=(2)\n1 1 0\n",
     ':16: "fn=(2)"'),
    (XDEBUG_HEADER + "fl=(1) a\nfn=(1) f\n1 1 0\n" + XDEBUG_HEADER + "fl=(1)\n", ':16: "fl=(1)"'),
    ("events: A\nfn=f\ncalls=1 1\n1 1\n", ':3: expected a line "cfn="'),
    ("events: A A\nfn=f\n1 1\n", "twice"),
    ("version: 2\nevents: A\nfn=f\n", ":1: version 2"),
    ("# callgrind format\nfn=f\n1 1\n", ':2: expected a line "events:"'),
    ("events: A\nfn=f\n1 9223372036854775808\n", ":3: the values overflow"),
    ("events: A\nfn=f\n1 9223372036854775807\n2 1\n", ":4: the values overflow"),
    (XDEBUG_HEADER + "fn=f\n1 9223372036854775807 0\n" * 2, "the values overflow"),
])
def test_errors(run, text, message):
    assert message in run("top", stdin=text, status=1).stderr


@pytest.mark.parametrize("text, kinds", [
    ("events: A\nfn=f\n1 1\n1 2 3\n", ["bad_line"]),
    ("events: A\nfn=f\n1 1\n1 2x\n", ["bad_line"]),
    ("events: A\nevent: B = C\nfn=f\n1 1\n", ["bad_event"]),
    ("creator: callgrind-3.19.0\nevents: A\nfn=f\n1 1\ntotals: 1\n", []),
    ("creator: callgrind-3.19.0\nevents: A\nfn=f\n1 1\ntotals: 2\n", ["wrong_totals"]),
    ("creator: callgrind-3.19.0\nevents: A\nfn=f\n1 1\n2 5", ["cut"]),
])
def test_damage(table, text, kinds):
    assert damage(table, text) == kinds
    assert table("top", stdin=text)["total"] == 1


def test_xdebug_2_0(run, table):
    text = ("version: 0.9.6\ncmd: /a.php\npart: 1\n\nevents: Time\n\nfl=php:internal\nfn=php::abs\n3 5\n\n"
            "fl=/a.php\nfn={main}\n\nsummary: 12\n\n0 7\ncfn=php::abs\ncalls=1 0 0\n3 5\n\n")
    assert run("fold", "--strict", stdin=text, status=0).lines == ["{main} 7", "{main};php::abs 5"]
    assert metrics(table, text) == [("time", "us", 12), ("calls", "count", 2)]


def test_fibers_leave_a_call_graph(run, table):
    text = XDEBUG_HEADER + (
        "fl=(1) /a.php\nfn=(1) in_fiber\n2 10 0\n\nfl=(1)\nfn=(2) outside\n3 20 0\n\n"
        "fl=(1)\nfn=(3) fiber\n4 1 0\ncfl=(1)\ncfn=(1)\ncalls=1 0 0\n4 10 0\n\n"
        "fl=(1)\nfn=(4) {main}\n1 2 0\ncfl=(1)\ncfn=(2)\ncalls=1 0 0\n5 20 0\n\nsummary: 33 0\n")
    assert by_name(table("top", stdin=text)) == {
        "in_fiber": (10, 10, 1), "outside": (20, 20, 1), "fiber": (1, 11, 1), "{main}": (2, 22, 1)}
    assert "Fibers" in run("top", "--strict", stdin=text, status=0).stderr
    assert table("tree", stdin=text)["estimated"]


def convert(run, text, *args):
    return run("convert", "--to", "callgrind", "-o", "-", *args, stdin=text, status=0)


@pytest.mark.parametrize("by", ["function", "line", "file", "module"])
def test_a_call_graph_survives_writing(run, table, by):
    written = convert(run, GRAPH).raw
    assert table("top", "--strict", "--by", by, stdin=written) == table("top", "--by", by, stdin=GRAPH)
    assert convert(run, written).raw == written


@pytest.mark.parametrize("text", [FOLDED, TRACE])
def test_stacks_keep_their_totals_and_unit(run, table, text):
    before, after = table("top", stdin=text), table("top", "--strict", stdin=convert(run, text).raw)
    assert columns(after, "function", "self", "total") == columns(before, "function", "self", "total")
    assert (after["metric"], after["unit"]) == (before["metric"], before["unit"])


def test_writing_says_what_it_loses(run):
    result = convert(run, "a;b 1.5\n")
    assert "rounded" in result.stderr and "it says 1" in result.stderr
    assert result.lines[-1] == "totals: 2"


def test_names_stay_names(run, table):
    written = convert(run, "(1) a;fn=b 1\n").raw
    assert sorted(by_name(table("top", stdin=written))) == ["(1) a", "fn=b"]
