"""One service holds any mix of metrics and formats. Each metric answers as the files that have it do."""

import pytest
from shards_fixture import shards  # noqa: F401
from store_inputs import HAVING, MARCH, MIX, XHPROF, labelled
from stores import store_of_each_sort

store = store_of_each_sort

WALL, HEAP = ("wall", "nanoseconds"), ("inuse_space", "bytes")


def choosing(metric):
    return ["-m", metric] if metric else []


def push_many(store, folder, count, metric, value=1, *options):
    store.push(*(labelled(folder / f"{metric[0]}{n}.pb", [("main", value)], MARCH + n, metric)
                 for n in range(count)), *options)


def test_each_metric_answers_as_the_files_that_have_it(store, run, table):
    store.push(*MIX)
    for metric, files in HAVING.items():
        option = choosing(metric)
        name = table("top", *files, *option)["rows"][0]["function"]
        # A call graph has no stacks to test, and is no hindrance to a metric that it lacks.
        selection = ["--focus", "a.*e"] if XHPROF in files else ["--where", 'stack ~ "a.*e"']
        for question in (["top"], ["top", "--mean"], ["top", "--by", "file"], ["tree"], ["callers", name],
                         ["top", *selection], ["sql", "select function, self from flat"]):
            ours, theirs = store.table(*question, *option), table(*question, *files, *option)
            assert sorted(ours["rows"], key=repr) == sorted(theirs["rows"], key=repr), (metric, question)
            assert ours.get("total") == theirs.get("total"), (metric, question)
            assert ours.get("warnings") == theirs.get("warnings"), (metric, question)
        assert store.fold(*option) == run("fold", *files, *option).lines, metric
        ours, theirs = store.run("flame", *option), run("flame", *files, *option)
        assert ours.raw.count(b"<rect") == theirs.raw.count(b"<rect"), metric


def test_info_and_exports_have_every_metric(store, table, tmp_path):
    store.push(*MIX)
    ours, theirs = (sorted((row["quantity"], row["unit"], row["total"]) for row in info["metrics"])
                    for info in (store.table("info"), table("info", *MIX)))
    assert ours == theirs
    store.push(MIX[0], "--label", "again=1", service="twice")
    store.push(MIX[0], MIX[1], service="twice")
    assert store.table("info", service="twice")["runs"] == 3
    for command in ("convert", "merge"):
        store.run(command, "-o", tmp_path / "all.mill")
        for metric, files in HAVING.items():
            assert table("top", tmp_path / "all.mill", *choosing(metric))["total"] == table(
                "top", *files, *choosing(metric))["total"], (command, metric)
    assert "has no metric 'inuse_spice'" in (error := store.run("top", "-m", "inuse_spice", status=1).stderr)
    assert "'inuse_space'" in error


def test_a_comparison_is_of_the_profiles_that_have_the_metric(store, table):
    for version in "12":
        store.push(*MIX, "--label", f"version={version}")
    for metric, files in HAVING.items():
        ours = store.table("diff", "--before", "version=1", "--after", "version=2", *choosing(metric))
        theirs = table("diff", *files, "--vs", *files, *choosing(metric))
        for field in ("total_before", "total_after"):
            assert ours[field] == theirs[field], metric


def test_a_mean_by_label_counts_only_the_profiles_that_have_the_metric(store, tmp_path):
    push_many(store, tmp_path, 2, WALL, 30, "--label", "host=a")
    push_many(store, tmp_path, 5, HEAP, 1000, "--label", "host=a")
    for metric, mean in (("wall", 30), ("inuse_space", 1000)):
        rows = store.table("top", "--mean", "--by", "label:host", "-m", metric)["rows"]
        assert [row["self"] for row in rows] == [mean]


def test_the_default_metric_is_a_time_unless_that_is_rare(store, tmp_path):
    push_many(store, tmp_path, 21, HEAP)
    push_many(store, tmp_path, 1, WALL)
    assert store.table("top")["metric"] == "inuse_space"
    push_many(store, tmp_path, 3, ("cpu", "nanoseconds"))
    assert store.table("top")["metric"] == "cpu"
    push_many(store, tmp_path, 12, ("cpu", "nanoseconds"))
    push_many(store, tmp_path, 3, WALL)
    assert store.table("top")["metric"] == "wall"


def test_sums_that_overflow_spoil_only_their_own_metric(store, tmp_path):
    push_many(store, tmp_path, 3, HEAP, 2**62)
    push_many(store, tmp_path, 2, WALL, 7)
    assert store.fold() == store.fold("-m", "wall") == ["main 14"]
    compared = store.table("diff", "--before", f"..@{MARCH + 1}", "--after", f"@{MARCH + 1}..")
    assert compared["total_after"] == 7
    store.run("convert", "-m", "wall", "-o", tmp_path / "wall.mill")
    assert "do not fit in 64 bits" in store.run("top", "-m", "inuse_space", status=1).stderr


@pytest.mark.parametrize("stray", [("cpu", "count"), ("cpu", "bytes")])
def test_a_stray_profile_in_a_unit_that_does_not_convert_hides_no_other(store, tmp_path, stray):
    push_many(store, tmp_path, 11, ("cpu", "nanoseconds"), 5)
    store.push(labelled(tmp_path / "ms.pb", [("main", 1)], metric=("cpu", "milliseconds")),
               labelled(tmp_path / "stray.pb", [("main", 1)], metric=stray))
    assert store.fold() == store.fold("-m", "cpu") == ["main 1000055"]
