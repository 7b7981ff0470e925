"""The viewer's API keeps functions and quantities apart, and its answers carry their caveats."""

import pytest
from pprof_files import pprof_of
from viewer.test_view_api import STACKS, TRACE, boxes, view


def pprof(path, samples, metric=("samples", "count")):
    path.write_bytes(pprof_of(samples, metric))
    return path


@pytest.fixture(scope="module")
def namesakes(tmp_path_factory):
    samples = {"main;open@disk.c:4;seek": 11, "main;open@tcp.c:4": 23, "main;retry;open@tcp.c:4": 41}
    with view(pprof(tmp_path_factory.mktemp("namesakes") / "a.pb", samples)) as viewer:
        yield viewer, {row["name"]: row["id"] for row in viewer.ask("functions")["rows"]}


def totals(rows):
    return [(row["name"], row["total"]) for row in rows]


def test_boxes_have_the_ids_and_names_of_rows(namesakes):
    viewer, ids = namesakes
    flame = viewer.ask("flame")
    assert dict(zip(flame["names"], flame["function_ids"], strict=True)) == ids | {"all": 0}
    assert boxes(flame, "total")["main;open (tcp.c)"] == (23,)
    assert all(0 < number < 2 ** 53 for number in ids.values())


def test_an_id_asks_about_one_function(namesakes):
    viewer, ids = namesakes
    answer = viewer.ask("callers", function_id=ids["open (tcp.c)"])
    assert (totals(answer["callers"]), answer["callees"]) == ([("retry", 41), ("main", 23)], [])
    (file,) = viewer.ask("source", function_id=ids["open (disk.c)"])["files"]
    assert (file["path"], [line["total"] for line in file["lines"]]) == ("disk.c", [11])
    assert viewer.ask("callers", function_id=2)["self"] == []


def test_a_shared_name_is_answered_for_each_function(namesakes):
    viewer, ids = namesakes
    answer = viewer.ask("callers", function="open")
    assert totals(answer["self"]) == [("open (tcp.c)", 64), ("open (disk.c)", 11)]
    assert [(row["of"], row["total"]) for row in answer["callers"] if row["name"] == "main"] == [
        (ids["open (tcp.c)"], 23), (ids["open (disk.c)"], 11)]
    assert {file["path"] for file in viewer.ask("source", function="open")["files"]} == {"disk.c", "tcp.c"}


def test_ids_select_alone_together_and_beside_patterns(namesakes):
    viewer, ids = namesakes
    disk, tcp = ids["open (disk.c)"], ids["open (tcp.c)"]
    assert [viewer.ask("functions", **query)["total"] for query in (
        {"focus_id": disk}, {"ignore_id": disk}, {"focus_id": [disk, tcp]},
        {"focus_id": disk, "focus": "retry"})] == [11, 64, 75, 52]
    assert totals(viewer.ask("functions", show_id=tcp)["rows"]) == [("open (tcp.c)", 64)]
    assert totals(viewer.ask("functions", hide_id=tcp, search="open")["rows"]) == [("open (disk.c)", 11)]


def test_sums_and_events_agree_on_ids():
    with view(TRACE) as viewer:
        rows = {row["id"]: row["name"] for row in viewer.ask("functions", limit=10000)["rows"]}
        viewer.events()
        chart = viewer.ask("chart", width=4000)
    assert len(chart["names"]) > 5
    assert [rows[number] for number in chart["function_ids"][1:]] == chart["names"][1:]


def test_a_filter_sees_each_inputs_own_samples(tmp_path):
    inputs = [pprof(tmp_path / name, {"small": 6, "large": 12}) for name in "abc"]
    with view(*inputs) as viewer:
        assert totals(viewer.ask("functions", where="samples >= 10")["rows"]) == [("large", 36)]


def test_other_quantities_are_left_out_with_a_warning(tmp_path):
    with view(pprof(tmp_path / "cpu", {"work": 3}, ("cpu", "minutes")),
              pprof(tmp_path / "heap", {"grow": 8}, ("inuse_space", "kilobytes"))) as viewer:
        for metric, name, dimension, amount in [("cpu", "work", "time", 180e9),
                                                ("inuse_space", "grow", "size", 8192)]:
            answer = viewer.ask("functions", metric=metric)
            assert [row["name"] for row in answer["rows"]] == [name]
            assert (answer["dimension"], answer["total"] * answer["unit_size"]) == (dimension, amount)
            assert [text.partition(",")[0] for text in answer["warnings"]] == ["1 of 2 inputs left out"]


@pytest.mark.parametrize("name", ["flame", "functions"])
def test_warnings_belong_to_the_request(name):
    with view(stdin=STACKS) as viewer:
        for _ in range(2):
            assert viewer.ask(name, hide="absent")["warnings"] == ["--hide 'absent' matches no function"]
            assert viewer.ask(name)["warnings"] == []


def test_notes_come_with_each_answer():
    with view(stdin="\n".join(["web 7 1.000000: 1 cycles:\n\t10 serve (/a)\n"] * 2)) as viewer:
        viewer.events()
        for name in "info", "flame", "functions", "chart":
            answer = viewer.ask(name)
            assert ([note["kind"] for note in answer["notes"]], answer["damage"]) == (["open_end"], [])
