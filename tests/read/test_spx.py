"""Reading php-spx reports. test_fixtures.py checks the sums of real ones."""

import gzip
import json
import random
from collections import Counter
from pathlib import Path

import pytest

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures" / "spx"
PLAIN = "[events]\n0 1 0 0\n1 1 10 500\n1 0 17 200\n0 0 20 201\n[functions]\nmain\nfree\n"
COMPACT = ("[events]\n|0|a0|a0\n1c|1|10|500\n-r1|7|-300\n-r3|a20|a201\n"
           "[functions]\nphar:///a.phar/m.php:1:main\nC:\\f.php:12:free\n")


@pytest.fixture
def report(tmp_path):
    def write(events, metrics=("wt", "zm"), name="key", **more):
        described = {"recorded_call_count": 2, "enabled_metrics": metrics, **more}
        (tmp_path / f"{name}.json").write_text(json.dumps(described))
        (tmp_path / f"{name}.txt.gz").write_bytes(gzip.compress(events.encode()))
        return tmp_path / f"{name}.json"
    return write


@pytest.mark.parametrize("events", [PLAIN, COMPACT, PLAIN[:-1], PLAIN.replace("\n", " \r\n\r\n")])
@pytest.mark.parametrize("ending", [".json", ".txt.gz"])
def test_either_file_gives_the_report(run, report, events, ending):
    path = report(events).with_suffix(ending)
    assert run("fold", "--strict", path).lines == ["main 13", "main;free 7"]
    assert run("fold", "-m", "memory", path).lines == ["main 501", "main;free -300"]


def test_the_json_names_the_values(table, report):
    path = report(PLAIN, ["zo", "wt"])
    answers = [table("top", *metric, path) for metric in ([], ["-m", "zo"], ["-m", "calls"])]
    assert [(answer["metric"], answer["unit"], answer["total"]) for answer in answers] == [
        ("wt", "ns", 201), ("zo", "count", 20), ("calls", "count", 2)]


def test_calls_are_rows(table, report):
    columns = "ts,duration,self,depth,memory,zm,pid"
    rows = table("events", "--columns", columns, report(PLAIN, process_pid=7))["rows"]
    assert [list(row.values()) for row in rows] == [[0, 20, 13, 0, 201, 501, 7], [10, 7, 7, 1, -300, -300, 7]]


def test_fractions_are_exact(run, report):
    path = report(PLAIN.replace("17 200", "17.25 -1159.9999"))
    assert run("fold", path).lines == ["main 12.75", "main;free 7.25"]
    assert run("fold", "-m", "zm", path).lines == ["main 1860.9999", "main;free -1659.9999"]
    assert run("fold", "--where", "depth == 1", path).lines == ["main;free 7.25"]


def test_compact_reports_have_files_and_lines(table, report):
    rows = table("top", report(COMPACT))["rows"]
    assert [(row["function"], row["file"], row["line"]) for row in rows] == [
        ("main", "phar:///a.phar/m.php", 1), ("free", "C:\\f.php", 12)]
    rows = table("top", "--by", "line", report(COMPACT))["rows"]
    assert [row["total"] for row in rows if row["line"] == 28] == [7]


@pytest.mark.parametrize("fraction", ["", ".5"])
def test_many_calls_add_up(run, report, fraction):
    """Enough calls, and of enough kinds, to fill the tracker's cache and to evict open calls from it."""
    choose, stack, lines, sums = random.Random(1), [], ["[events]"], Counter()
    for step in range(60000):
        sums[";".join(stack)] += 2
        if step >= 9 and len(stack) > choose.randrange(12) or len(stack) >= 60000 - step:
            function, enters = stack.pop()[1:], 0
        else:
            function, enters = step if step < 9 else choose.randrange(9), 1
            stack.append(f"f{function}")
        lines.append(f"{function} {enters} {2 * step}{fraction}")
    path = report("\n".join([*lines, "[functions]", *(f"f{n}" for n in range(9)), ""]), ["wt"])
    del sums[""]
    assert dict(line.split() for line in run("fold", path, status=0).lines) == {
        key: str(value) for key, value in sums.items()}


@pytest.mark.parametrize("name, labels", [
    ("request", {"path": "/till.php/carts/{id}", "method": "GET"}),
    ("builtins", {"path": "/srv/till/till.php"})])
def test_a_run_has_its_route_and_no_secret(run, table, tmp_path, name, labels):
    path = FIXTURES / f"{name}.json"
    assert "hunter2" in path.read_text()
    [row] = table("runs", path)["rows"]
    assert {key: row[key] for key in row.keys() - {"run", "time", "total"}} == labels
    assert row["time"].startswith("2027-01-02T20:1")
    assert "hunter2" not in run("info", path).stdout + run("events", "--columns", "labels", path).stdout


def test_a_folder_counts_each_report_once(table, report):
    folder = report(PLAIN, name="one", exec_ts=1700000000).parent
    report(PLAIN, name="two", exec_ts=1700000001)
    assert table("top", folder)["total"] == table("top", *folder.iterdir())["total"] == 40


def test_events_alone_give_only_calls(run):
    result = run("fold", stdin=PLAIN, status=0)
    assert result.lines == ["main 1", "main;free 1"]
    assert "only calls are counted" in result.stderr
    assert "KEY.json" in run("fold", "-m", "wt", stdin=PLAIN, status=1).stderr


def test_the_json_alone_is_refused(run, report):
    path = report(PLAIN)
    path.with_suffix(".txt.gz").unlink()
    assert "only describes an SPX report" in run("top", path, status=1).stderr
    assert "only describes an SPX report" in run("top", stdin=path.read_text(), status=1).stderr


def test_a_cut_json_is_refused(run, report):
    path = report(PLAIN)
    path.write_text(path.read_text()[:-8])
    assert "key.json" in run("top", path.with_suffix(".txt.gz"), status=1).stderr


@pytest.mark.parametrize("end, lines", [
    (" 201", ["[function 0] 10", "[function 0];[function 1] 7"]),
    ("in\nfree", ["[function 0] 13", "[function 0];[function 1] 7"]),
    ("free", ["main 13", "main;[function 1] 7"])])
def test_a_cut_report_gives_what_is_there(run, report, end, lines):
    result = run("fold", report(PLAIN[:PLAIN.index(end)]), status=0)
    assert result.lines == lines
    assert "cut short" in result.stderr


@pytest.mark.parametrize("events, metrics, message", [
    (PLAIN, ["wt"], ":2: the event has 2 values, but the JSON names 1"),
    (PLAIN, ["wt", "wt"], "'wt' twice"),
    (PLAIN.replace("1 0 17 200\n", ""), ["wt", "zm"], ":4: function 0 returns, but is not the one running"),
    (PLAIN.replace("1 1 10", "99999 1 10"), ["wt", "zm"], ":3: function 99999 comes before function 1"),
    (COMPACT.replace("-r1", "-r4"), ["wt", "zm"], ":4: the event refers to one before the first"),
    (COMPACT.replace("|7|", f"|{2**63 - 1}|"), ["wt", "zm"], "overflow"),
    (PLAIN + PLAIN, ["wt", "zm"], ":9: another SPX report starts here")])
def test_bad_reports(run, report, events, metrics, message):
    assert message in run("fold", report(events, metrics), status=1).stderr


def test_a_line_too_many_is_damage(table, report):
    assert [entry["kind"] for entry in table("info", report(PLAIN + "$ exit\n"))["damage"]] == ["bad_line"]


def test_a_settings_file_is_no_report(run):
    assert "unknown format" in run("top", stdin="[events]\nenabled = yes\n", status=1).stderr
