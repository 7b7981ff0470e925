"""bpftrace's maps: each way of printing a frame, and what else a script prints."""

import pytest

ENTRY = "@[\n    work+4\n    main+9\n]: 3\n"


def test_lines_and_inlined_frames(table):
    text = "@[\n    [inlined] mix@/srv/a.c:4\n    main+9@/srv/a.c:20\n]: 3\n"
    rows = table("top", "--by", "line", stdin=text)["rows"]
    assert [(row["function"], row["file"], row["line"]) for row in rows] == [
        ("mix", "/srv/a.c", 4), ("main", "/srv/a.c", 20)]


def test_the_perf_form_gives_modules(table):
    text = "@[\n\t4011 mix (inlined)\n\t4011 f(int)+2 (/srv/a)\n\t7f00 0x7f00 ([unknown])\n]: 3\n"
    assert {row["function"]: row["module"] for row in table("top", stdin=text)["rows"]} == {
        "mix": None, "f(int)": "/srv/a", "0x7f00": None}


def test_the_raw_form(run):
    assert run("fold", stdin="@[\n4011f0\n40100b\n]: 3\n").lines == ["40100b;4011f0 3"]


def test_each_further_map_is_a_metric(run):
    text = "@began[41]: 99\n" + ENTRY + ENTRY.replace("@", "@bytes").replace("3", "512")
    assert run("fold", stdin=text).lines == ["main;work 3"]
    assert run("fold", "-m", "@bytes", stdin=text).lines == ["main;work 512"]


def test_histograms_are_counted_and_not_read(run):
    histogram = "@took[\n    work+4\n]:\n[2, 4)                 5 |@@@@@|\n\n"
    result = run("fold", stdin=ENTRY + histogram, status=0)
    assert result.lines == ["main;work 3"] and "no single number (1)" in result.stderr
    assert "count() or sum()" in run("fold", stdin=histogram, status=1).stderr


@pytest.mark.parametrize("text", [ENTRY + "@[\n    other+1\n", "@[\n    other+1\n" + ENTRY])
def test_an_entry_without_its_value_is_dropped(table, text):
    answer = table("top", stdin=text)
    assert [row["function"] for row in answer["rows"]] == ["work", "main"]
    assert [entry["kind"] for entry in answer["damage"]] == ["cut"]
