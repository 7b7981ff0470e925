"""`fold`: its metrics, the options it shares with the older scripts, and reshaping."""

import pytest
from samples import FOLDED, HUMAN_TRACE, PERF, TRACE, TRACE_FOLDED, columns

ADD = "{main};Shop\\Cart->add"
CALLS = ["{main} 1", f"{ADD} 1", f"{ADD};round 2", "{main};strlen 1"]
LEAF_CALLS = [f"{ADD};round 2", "{main};strlen 1"]


@pytest.mark.parametrize("options, lines", [
    ("", TRACE_FOLDED),
    ("-t", TRACE_FOLDED),
    ("--metric time", TRACE_FOLDED),
    ("-m calls", CALLS),
    ("-c --invert", ["round;Shop\\Cart->add;{main} 2", "strlen;{main} 1"]),
    ("-c", LEAF_CALLS),
    ("-m leaf_calls", LEAF_CALLS),
    ("-m memory", [f"{ADD} 4596", f"{ADD};round -100"]),
])
def test_trace_metrics(run, options, lines):
    result = run("fold", *options.split(), stdin=TRACE, status=0)
    assert (result.lines, result.stderr) == (lines, "")


def test_human_readable_trace_counts_calls(run):
    assert run("fold", stdin=HUMAN_TRACE).lines == CALLS
    assert run("fold", "-c", stdin=HUMAN_TRACE).lines == LEAF_CALLS


NODE, WEB = "[unknown];render;escape_[i] 30", "main;[libc.so.6];do_read 100"


@pytest.mark.parametrize("options, lines", [
    ("", [f"node;{NODE}", f"web_server;{WEB}"]),
    ("--pid", [f"node-20;{NODE}", f"web_server-10;{WEB}"]),
    ("--tid", [f"node-20/20;{NODE}", f"web_server-10/11;{WEB}"]),
    ("--kernel", [f"node;{NODE}", "web_server;main;[libc.so.6];do_read_[k] 100"]),
    ("--jit", ["node;[unknown];render_[j];escape_[i] 30", f"web_server;{WEB}"]),
    ("--all", ["node;[unknown];render_[j];escape_[i] 30", "web_server;main;[libc.so.6];do_read_[k] 100"]),
    ("--addrs", ["node;[unknown <4000>];render;escape_[i] 30",
                 "web_server;main;[libc.so.6 <2040>];do_read 100"]),
    ("--event-filter=page-faults", ["web_server;main 7"]),
    ("-m page-faults", ["web_server;main 7"]),
    ("-m cycles", [f"node;{NODE}", f"web_server;{WEB}"]),
    ("-m samples", ["node;[unknown];render;escape_[i] 1", "web_server;main;[libc.so.6];do_read 1"]),
])
def test_perf_options(run, options, lines):
    assert run("fold", *options.split(), stdin=PERF, status=0).lines == lines


@pytest.mark.parametrize("header, root", [
    ("app 7 1.000001: 1 cycles: ", "app-?/7"),
    ("app 6/7 1.000001: cycles: ", "app-6/7"),
    ("app 6/7 [003] 1.000000001: 1 cycles:ppp: ", "app-6/7"),
    ("worker 1 7 1.000001: 1 cycles: ", "worker_1-?/7"),
    ("app 6/7 [003] 1.000001: sched:sched_switch: prev_comm=a prev_pid=7 ==> next_comm=b", "app-6/7"),
    ("app 7 ", "app-?/7"),
    ("app 6/7 cycles: ", "app-6/7"),
])
def test_perf_header_fields(run, header, root):
    text = f"{header}\n\t    10 leaf (/app)\n\t    20 main (/app)\n\n"
    assert run("fold", "--tid", stdin=text, status=0).lines == [f"{root};main;leaf 1"]


def test_perf_java_class_names_lose_their_type_letter(run):
    text = "java 7 1.000001: 1 cycles: \n\t    10 Lorg/shop/Cart;::add (/tmp/perf-7.map)\n\n"
    assert run("fold", stdin=text).lines == ["java;org/shop/Cart:::add 1"]


@pytest.mark.parametrize("text, lines", [
    ("b 1\na;c 2\na 3\nb 4\n", ["a 3", "a;c 2", "b 5"]),
    ("a 5\nb 1\na -5\nc 0\nd -2\n", ["b 1", "d -2"]),
    ("a 0.1\na 0.2\nb 3.0\n", ["a 0.3", "b 3"]),
    ("a 0.0000015\nb 0.0000025\n", ["a 0.000002", "b 0.000002"]),
    ("a 9007199254740993\na 92000000000000000\n", ["a 101007199254740993"]),
    ("a 9223372036854775807\n", ["a 9223372036854775807"]),
    ("shard 12;poll 5\nshard 12 3\n", ["shard 12 3", "shard 12;poll 5"]),
    (";a;b 1\na;b 1 \n\n", ["a;b 2"]),
    ("caf\udce9;größe 1\n", ["caf\udce9;größe 1"]),
    ("a 1\na;b 2", ["a 1", "a;b 2"]),
], ids=["sums", "negative", "decimal", "half-even", "64-bit", "largest", "number-in-name", "stray-separators",
        "latin-1", "no-last-newline"])
def test_folded_values(run, text, lines):
    result = run("fold", stdin=text, status=0)
    assert (result.lines, result.stderr) == (lines, "")


@pytest.mark.parametrize("options, lines", [
    (["--focus", "draw"], ["main;draw 15", "main;draw;parse 10"]),
    (["--focus", "(?i)^DRAW$"], ["main;draw 15", "main;draw;parse 10"]),
    (["--ignore", "parse"], ["main 5", "main;draw 15", "main;load 10"]),
    (["--hide", "parse"], ["main 5", "main;draw 25", "main;load 70"]),
    (["--hide", "load|draw"], ["main 30", "main;parse 50", "main;parse;parse 20"]),
    (["--focus", "parse", "--ignore", "load"], ["main;draw;parse 10"]),
    (["--focus", "draw", "--hide", "draw"], ["main 15", "main;parse 10"]),
    (["--rename", "load|draw=step"],
     ["main 5", "main;step 25", "main;step;parse 50", "main;step;parse;parse 20"]),
    (["--ignore", "load|parse", "--rename", "^d(.*)=a;$1"], ["main 5", "main;a:raw 15"]),
])
def test_reshaping(run, options, lines):
    assert run("fold", *options, stdin=FOLDED, status=0).lines == lines


@pytest.mark.parametrize("command", [["top"], ["tree"], ["callers", "draw"]], ids=lambda command: command[0])
def test_tables_are_reshaped_too(table, command):
    answer = table(*command, "--ignore", "load", "--hide", "parse", "--rename", "main=root", stdin=FOLDED)
    assert (answer["total"], sorted(columns(answer, "function"))) == (30, [("draw",), ("root",)])


def test_hiding_a_function_does_not_give_its_calls_to_the_caller(table):
    assert ("Shop\\Cart->add", 130, 1) in columns(
        table("top", "--hide", "round", stdin=TRACE), "function", "self", "calls")


def test_a_function_called_dollar_is_no_shell_prompt(run):
    stacks = ["$ 5", "$ (jquery.js:3);each 2", "$;each -1"]
    done = run("fold", "--strict", stdin="\n".join(["$ cd a; cat b", "$ head -n 9", *stacks]), status=0)
    assert sorted(done.lines) == sorted(stacks)
