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
    ("events: A\nob=(8)\nfn=f\n1 1\n", ["nameless_object"]),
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


def test_calls_out_of_order_leave_a_call_graph(run, table):
    text = XDEBUG_HEADER + (
        "fl=(1) /a.php\nfn=(1) in_fiber\n2 10 0\n\nfl=(1)\nfn=(2) outside\n3 20 0\n\n"
        "fl=(1)\nfn=(3) fiber\n4 1 0\ncfl=(1)\ncfn=(1)\ncalls=1 0 0\n4 10 0\n\n"
        "fl=(1)\nfn=(4) {main}\n1 2 0\ncfl=(1)\ncfn=(2)\ncalls=1 0 0\n5 20 0\n\nsummary: 33 0\n")
    assert by_name(table("top", stdin=text)) == {
        "in_fiber": (10, 10, 1), "outside": (20, 20, 1), "fiber": (1, 11, 1), "{main}": (2, 22, 1)}
    assert "only the call graph" in run("top", "--strict", stdin=text, status=0).stderr
    assert table("tree", stdin=text)["estimated"]


def test_a_callee_keeps_its_object_when_the_tree_is_given_up(table):
    text = XDEBUG_HEADER + "ob=php\nfl=a\nfn=f\n1 4 0\nfn=g\n2 1 0\ncfl=a\ncfn=f\ncalls=2 0 0\n3 4 0\n"
    answer = table("top", stdin=text)
    assert columns(answer, "function", "module", "total") == [("f", "php", 4), ("g", "php", 5)]


@pytest.mark.parametrize("repeated_calls", ["", "cfl=(1)\ncfn=(1)\ncalls=1 0 0\n9 70\n"])
def test_a_second_main_with_the_date_as_its_time(run, repeated_calls):
    text = ("version: 1\ncreator: xdebug 2.4.1\npositions: line\n\nevents: Time\n\n"
            "fl=(1) /a.php\nfn=(1) work\n3 70\n\n"
            "fl=(1)\nfn=(2) {main}\n\nsummary: 75\n\n0 5\ncfl=(1)\ncfn=(1)\ncalls=1 0 0\n9 70\n\n"
            f"fl=(1)\nfn=(2)\n\nsummary: 1500000000000070\n\n0 1500000000000000\n{repeated_calls}\n"
            "fl=(1)\nfn=(3) at_exit\n12 4\n\n")
    result = run("fold", "--strict", stdin=text, status=0)
    assert result.lines == ["at_exit 4", "{main} 5", "{main};work 70"]
    assert "{main} again" in result.stderr and "estimated" not in result.stderr


def test_a_converter_names_a_functions_file_with_fi(table):
    text = ("events: Ticks\nfi=a.py\nfn=run a:1\n1 2\ncfn=<len>\ncfi=~\ncalls=3 0\n1 7\n\n"
            "fi=~\nfn=<len>\n0 7\n")
    assert columns(table("top", stdin=text), "function", "file", "self", "total") == [
        ("<len>", "~", 7, 7), ("run a:1", "a.py", 2, 9)]


def test_a_root_within_a_cycle(table):
    """As cProfile records a script that imports: `exec` runs both, and each edge counts recursion once."""
    text = ("event: ns : Nanoseconds\nevents: ns\nfn=module\n1 30\n"
            "fn=exec\n0 2\ncfn=module\ncalls=1 1\n0 30\n"
            "cfn=script\ncalls=1 1\n0 99\nfn=script\n1 60\ncfn=load\ncalls=1 1\n1 39\n"
            "fn=load\n1 8\ncfn=exec\ncalls=1 0\n1 31\n")
    answer = table("top", stdin=text)
    assert answer["unit"] == "ns"
    assert by_name(answer) == {
        "script": (60, 99, 1), "module": (30, 30, 1), "load": (8, 39, 1), "exec": (2, 100, 1)}


def test_a_converters_function_can_be_both_root_and_callee(table):
    text = "events: A\nfn=main\n1 1\ncfn=run\ncalls=1 1\n1 100\nfn=run\n1 500\n"
    assert by_name(table("top", stdin=text))["run"] == (500, 500, 1)
    assert by_name(table("top", stdin=text.replace("500", "101")))["run"] == (101, 100, 1)


@pytest.mark.parametrize("header, costs, expected", [
    ("creator: yappi\nevents: Ticks", "7", ("Ticks", "us", 7)),
    ("events: Ticks", "7", ("Ticks", "count", 7)),
    ("creator: pprofile\nevents: hits microseconds usphit", "2 14 7", ("microseconds", "us", 14)),
    ("creator: pprofile\nevents: hits microseconds usphit", "2 0 0", ("hits", "count", 2)),
])
def test_the_time_of_pythons_converters(table, header, costs, expected):
    answer = table("top", stdin=f"{header}\nfl=a.py\nfn=f\n1 {costs}")
    assert (answer["metric"], answer["unit"], answer["total"]) == expected


LEAKS = """\
creator: xtree-1
events: RB PB IB DB DIB RBk PBk IBk DBk
fn=main
cfn=list
calls=0 1
1 0 0 3000 3048 3000 0 0 3 3
1 7 300 0 0 0 1 1
fn=list
2 0 0 0 3048 3000 0 0 0 3
cfn=node
calls=0 1
3 0 0 3000 0 0 0 0 3
fn=node
4 0 0 3500 0 0 0 0 4
totals: 7 300 3500 3048 3000 1 1 4 3
"""


def test_a_leak_tree_counts_indirect_losses_once(table):
    """One of `node`'s stacks was too deep to be recorded whole."""
    answer = table("top", "--strict", stdin=LEAKS)
    assert (answer["metric"], answer["unit"]) == ("inuse_space", "bytes")
    assert by_name(answer) == {"node": (3500, 3500, 0), "main": (307, 3355, 0), "list": (48, 3048, 0)}
    assert table("top", "-m", "inuse_objects", stdin=LEAKS)["total"] == 9
    assert table("heap", stdin=LEAKS)["leaked_bytes"] == 3855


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


def test_a_function_without_a_name_keeps_its_cost(table):
    rows = table("top", stdin="events: Ir\nfn=a\n1 5\ncfn=\ncalls=1 1\n1 3\nfn=\n1 3\n")["rows"]
    costs = [(row["function"], row["self"], row["total"]) for row in rows]
    assert costs == [("a", 5, 8), ("[unknown]", 3, 3)]
