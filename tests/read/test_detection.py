"""A format needs evidence: tables, reports and prose are refused, with the remedy where there is one."""

import pytest

OTHER_FILES = {
    "csv": "Name, Calls, Time\nparse, 12, 0.5\ndraw, 3, 0.25\n",
    "semicolons": "Name; Calls; Time\nparse; 12; 50\ndraw; 3; 25\n",
    "tsv": "parse\t12\t50\ndraw\t3\t25\n",
    "columns": "function   calls   time\nparse         12     50\ndraw           3     25\n",
    "json": '{\n  "ids": [\n    7\n  ],\n  "more": [\n    8\n  ]\n}\n'.replace("7", "7\n    7" * 20),
    "numbers": "0 1 500\n0 0 900\n1 1 950\n",
    "sentence": "These were recorded before the launch.\nThey are profiles of release 42\n",
    "log": "09:00:01 worker started with pid 412\n09:00:02 request took 18\n",
}


@pytest.mark.parametrize("text", OTHER_FILES.values(), ids=OTHER_FILES)
def test_what_only_ends_in_numbers_is_refused(run, text):
    assert "unknown format" in run("top", stdin=text, status=1).stderr


@pytest.mark.parametrize("content, remedy", [
    ("heap profile: 1: 64 [2: 128] @ heap/1048576\n1: 64 [2: 128] @ 0x4010\n", "go tool pprof -proto"),
    ("goroutine profile: total 3\n3 @ 0x4010\n", "go tool pprof -proto"),
    (bytes(8) + (3).to_bytes(8, "little") + bytes(40), "go tool pprof -proto"),
    ("\tTime and Allocation Profiling Report  (Final)\n\nMAIN   MAIN   12   0\n", "-pj"),
    ("# Samples: 4K\n# Overhead  Command  Symbol\n  60.00%  web  [.] parse\n", "perf script"),
    ("   ncalls  tottime  percall\n        1    0.100    0.100\n", "cProfile -o"),
], ids=["go-heap", "goroutines", "gperftools", "ghc", "perf-report", "cprofile"])
def test_another_tools_file_gets_its_remedy(run, content, remedy):
    assert remedy in run("top", stdin=content, status=1).stderr


def test_a_nul_in_a_name(table):
    assert table("top", stdin="a.php;class@anonymous\0/a.php:3$0::count 6\na.php;draw 2\n")["total"] == 8


def test_a_file_of_mostly_bad_lines_is_refused(run):
    text = "a;b 1\n" * 200 + "something else\n" * 201
    assert "201 of its 401 lines" in run("top", stdin=text, status=1).stderr


def test_from_needs_no_evidence(run):
    assert run("fold", "--from", "folded", stdin="one long name 42\n").lines == ["one long name 42"]


def test_two_counts_are_two_metrics(run):
    text = "main;parse 10 30\nmain;step 2 20 0.5\n"
    assert run("fold", stdin=text).lines == ["main;parse 30", "main;step 2 0.5"]
    assert run("fold", "-m", "before", stdin=text).lines == ["main;parse 10", "main;step 2 20"]
