"""The store browser on a service that holds several metrics and formats."""

from shards_fixture import shards  # noqa: F401
from store_inputs import MARCH, labelled
from stores import store_of_each_sort
from viewer.test_view_api import view

store = store_of_each_sort

WALL, HEAP = ("wall", "nanoseconds"), ("inuse_space", "bytes")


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
            assert viewer.ask("history", **choice)["metric"] == viewer.ask("functions", **choice)["metric"] == metric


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
        assert "missing closing" in viewer.ask("functions", status=400, service="shop", label="host~(")["error"]
