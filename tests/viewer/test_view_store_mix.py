"""The store browser on a service that holds several metrics and formats."""

from shards_fixture import shards  # noqa: F401
from store_inputs import HAVING, MARCH, MIX, labelled
from stores import store_of_each_sort
from viewer.test_view_api import figures, view

store = store_of_each_sort

WALL, HEAP = ("wall", "nanoseconds"), ("inuse_space", "bytes")


def test_each_metric_has_its_own_functions_history_and_comparison(store, table):
    for version in 1, 2:
        store.push(*MIX, "--label", f"version={version}", "--time", f"@{MARCH + version}")
    with view("--store", store.location) as viewer:
        listed = viewer.ask("info", label="version=1", service="shop")["metrics"]
        assert listed[0]["total"] == table("top", *HAVING[None])["total"]
        for row in listed:
            choice = {"service": "shop", "label": "version=1", "metric": row["name"]}
            assert viewer.ask("functions", **choice)["total"] == row["total"], row
            assert viewer.ask("history", **choice)["values"] == [row["total"]], row
        for metric, files in HAVING.items():
            top = table("top", *files, "--demangle", *(["-m", metric] if metric else []))
            choice = {"service": "shop", "metric": metric or ""}
            assert top["total"] in [row["total"] for row in listed]
            functions = viewer.ask("functions", limit=10000, label="version=2", **choice)
            assert figures(functions["rows"]) == figures(top["rows"]), metric
            history = viewer.ask("history", **choice)
            assert (history["values"], history["profiles"]) == ([top["total"]] * 2, [len(files)] * 2), metric
            compared = viewer.ask("functions", before="version=1", after="version=2", **choice)
            assert abs(compared["total"] * len(files) - top["total"]) < 1, metric


def test_the_history_converts_sizes(store, tmp_path):
    store.push(labelled(tmp_path / "a.pb", [("main", 5)], metric=HEAP),
               labelled(tmp_path / "b.pb", [("main", 2)], metric=("inuse_space", "kilobytes")))
    with view("--store", store.location) as viewer:
        assert viewer.ask("history")["values"] == [viewer.ask("functions")["total"]] == [2053]


def test_the_history_shows_the_default_metric_of_the_chosen_profiles(store, tmp_path):
    store.push(labelled(tmp_path / "a.pb", [("main", 5)], MARCH, WALL),
               labelled(tmp_path / "b.pb", [("main", 9)], MARCH + 10, HEAP))
    with view("--store", store.location) as viewer:
        for since, metric in ((MARCH, "wall"), (MARCH + 5, "inuse_space")):
            choice = {"service": "shop", "since": f"@{since}"}
            assert [viewer.ask(name, **choice)["metric"] for name in ("history", "functions")] == [metric] * 2


def test_sums_that_overflow_spoil_only_their_own_metric(store, tmp_path):
    store.push(*(labelled(tmp_path / f"{n}.pb", [("main", 2**62)], MARCH + n, HEAP) for n in range(3)),
               labelled(tmp_path / "wall.pb", [("main", 7)], metric=WALL),
               labelled(tmp_path / "cpu.pb", [("main", 4)]))
    with view("--store", store.location) as viewer:
        assert viewer.ask("info")["metrics"][0]["total"] == viewer.ask("functions")["total"] == 7
        assert viewer.ask("functions", metric="cpu")["total"] == 4
        assert viewer.ask("history", metric="cpu")["values"] == [4]
        assert b"do not fit in 64 bits" in viewer.get("api/functions?metric=inuse_space").body


def test_sides_compare_in_a_metric_that_both_have(store, tmp_path):
    store.push(labelled(tmp_path / "wall.pb", [("main", 7)], MARCH, WALL),
               *(labelled(tmp_path / f"{n}.pb", [("main", 10 + n)], MARCH + n, HEAP) for n in range(2)))
    sides = {"service": "shop", "before": f"..@{MARCH + 1}", "after": f"@{MARCH + 1}.."}
    with view("--store", store.location) as viewer:
        assert viewer.ask("info", metric="inuse_space", **sides)["metrics"][0]["total"] == 11
        assert viewer.ask("functions", metric="inuse_space", **sides)["total"] == 11


def test_a_pattern_chooses_profiles(store, tmp_path):
    store.push(*(labelled(tmp_path / f"{n}.pb", [("main", 10**n, ("host", host))], MARCH + n)
                 for n, host in enumerate(("web1", "web2", "db1"))))
    with view("--store", store.location) as viewer:
        assert viewer.ask("functions", service="shop", label="host~^web")["total"] == 11
        assert viewer.ask("history", service="shop", label="host!~^web")["values"] == [100]
        assert "closing" in viewer.ask("functions", status=400, service="shop", label="host~(")["error"]
