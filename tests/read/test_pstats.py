"""Python's pstats files, written by the Python that runs the tests."""

import marshal
import pstats
import subprocess
import sys

import pytest
from samples import columns

MAIN, EVEN, ODD = (("a.py", line, name) for line, name in enumerate(["main", "even", "odd"], 1))
LEN = ("~", 0, "<len>")
STATS = {
    MAIN: (1, 1, 1e-6, 11e-6, {}),
    EVEN: (1, 3, 6e-6, 10e-6, {MAIN: (1, 1, 2e-6, 10e-6), ODD: (2, 1, 4e-6, 7e-6)}),
    ODD: (1, 2, 3e-6, 8e-6, {EVEN: (2, 1, 3e-6, 8e-6)}),
    LEN: (2**40, 2**40, 1e-6, 1e-6, {ODD: (2**40, 2**40, 1e-6, 1e-6)}),
}
ROWS = [("even", 6000, 10000, 3), ("odd", 3000, 8000, 2), ("<len>", 1000, 1000, 2**40),
        ("main", 1000, 11000, 1)]


def ns(seconds):
    return int(seconds * 1e9 + 0.5)


def rows(table, data):
    return sorted(columns(table("top", "-n", 0, stdin=data), "function", "self", "total", "calls"))


@pytest.mark.parametrize("version", range(5))
def test_totals_within_a_cycle_in_every_version_of_marshal(table, version):
    data = marshal.dumps(STATS, version)
    assert rows(table, data) == sorted(ROWS)
    assert not table("top", "--strict", stdin=data)["estimated"]


def test_edges_keep_the_files_figures(table):
    answer = table("callers", "even", stdin=marshal.dumps(STATS))
    assert {("main", 10000, 1), ("odd", 7000, 2)} <= set(columns(answer, "function", "total", "calls"))


def test_python_2s_strings_and_integers(table):
    def text(letter, value):
        return letter + len(value).to_bytes(4, "little") + value

    def entry(file, name):
        figures = (b"I" + (3).to_bytes(8, "little")) * 2 + b"f\x030.5" * 2
        return b"(\3\0\0\0" + file + b"i\1\0\0\0" + text(b"s", name) + b"(\5\0\0\0" + figures + b"{0"

    data = b"{" + entry(text(b"t", b"a.py"), b"f") + entry(b"R\0\0\0\0", b"g") + b"0"
    assert columns(table("top", stdin=data), "function", "file", "self", "calls") == [
        ("f", "a.py", 5 * 10**8, 3), ("g", "a.py", 5 * 10**8, 3)]


def test_yappi_swaps_the_counts_and_omits_built_ins(run, table):
    data = marshal.dumps({MAIN: (5, 1, 1e-6, 9e-6, {MAIN: (4, 0, 0.0, 0.0)})})
    assert rows(table, data) == [("main", 1000, 9000, 5)]
    assert "does not list" in run("top", stdin=data, status=0).stderr


def test_bare_counts_share_out_the_total(run, table):
    data = marshal.dumps({MAIN: (1, 1, 0, 8e-6, {}), ODD: (1, 1, 0, 6e-6, {MAIN: 1}),
                          EVEN: (4, 4, 8e-6, 8e-6, {MAIN: 1, ODD: 3})})
    result = run("fold", stdin=data, status=0)
    assert result.lines == ["main;even 2000", "main;odd;even 6000"] and "by their calls" in result.stderr


def test_the_samplers_lines_join_into_functions(table):
    first, second = ("a.py", 7, "work"), ("a.py", 8, "work")
    data = marshal.dumps({first: (2, 2, 0.002, 0.002, {MAIN: 2}), second: (3, 3, 0.003, 0.003, {MAIN: 3}),
                          MAIN: (1, 6, 0.001, 0.006, {}), ("__sampled__",): True})
    assert rows(table, data) == [("main", 10**6, 6 * 10**6, None), ("work", 5 * 10**6, 5 * 10**6, None)]
    by_line = table("top", "--by", "line", stdin=data)
    assert columns(by_line, "line", "self")[:2] == [(8, 3 * 10**6), (7, 2 * 10**6)]


@pytest.mark.parametrize("module", ["cProfile", "profile"])
def test_a_script_that_imports_has_the_figures_of_pstats(table, tmp_path, module):
    (tmp_path / "app.py").write_text("import json, decimal\njson.dumps([decimal.Decimal(1) > 0] * 9)\n")
    subprocess.run([sys.executable, "-m", module, "-o", "out", "app.py"], cwd=tmp_path, check=True)
    stats = pstats.Stats(str(tmp_path / "out")).stats
    expected = [
        (name if isinstance(name, str) else "<code object>", ns(own), ns(total), calls)
        for (_, _, name), (_, calls, own, total, _) in stats.items() if calls]
    assert [row for row in rows(table, (tmp_path / "out").read_bytes()) if row[3]] == sorted(expected)


def test_any_cut_gives_true_self_costs(run, table):
    data = marshal.dumps(STATS)
    for size in range(8, len(data), 9):
        assert "cut short" in run("top", stdin=data[:size], status=0).stderr
        assert {row[:2] for row in rows(table, data[:size]) if row[1]} <= {row[:2] for row in ROWS}


@pytest.mark.parametrize("data, message", [
    (marshal.dumps({MAIN: (1, 1, 0.0)}), "two counts and two times"),
    (marshal.dumps({MAIN: (1, 1, float("nan"), 0.0, {})}), "a finite number"),
    (marshal.dumps({MAIN: (1, 1, 0.0, 0.0, [])}), "a dictionary of callers"),
    (b"{)\3z\1ar\7\0\0\0", "offset 6: expected a reference"),
    (b"\xfb)\3z\1ar\0\0\0\0", "expected a number"),
])
def test_errors(run, data, message):
    assert message in run("top", stdin=data, status=1).stderr
