"""`view --store`: each query chooses its profiles, and gets what the other commands give for them."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest
from command import BINARY, environment
from shards_fixture import shards  # noqa: F401
from viewer.test_view_api import boxes, view

START = 1_700_002_800  # on the hour
HOUR = 3600


def stackmill(*args, stdin=""):
    return subprocess.run([BINARY, *map(str, args)], input=stdin, text=True, capture_output=True,
                          env=environment(None), timeout=120)


def push(store, service, time, stacks, *labels):
    options = [word for label in labels for word in ("--label", label)]
    done = stackmill("push", "--store", store, "--service", service, "--time", f"@{time}", *options, "-",
                     stdin=stacks)
    assert done.returncode == 0, done.stderr


def fill(store):
    """Version 1 serves 20 requests in the first hour, and version 2, whose query is slower, 4 in the next."""
    for i in range(20):
        host = "host=" + "ab"[i % 2]
        push(store, "shop", START + 60 * i, "main;query 10\nmain;draw 5\n", "version=1", host)
    for i in range(4):
        push(store, "shop", START + HOUR + 60 * i, "main;query 30\nmain;draw 5\n", "version=2", "host=c")
    push(store, "blog", START, "main;post 7\n", 'path=<a>,"b"&c=d')
    return store


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return fill(tmp_path_factory.mktemp("view") / "store")


@pytest.fixture(scope="module")
def viewer(store):
    with view("--store", store) as started:
        yield started


def total(viewer, *labels, **choice):
    query = urlencode([*choice.items(), *(("label", label) for label in labels)])
    return viewer.ask(f"functions?{query}&")["total"]


def counts(rows):
    return [(row["name"], row["profiles"]) for row in rows]


def test_the_busiest_service_is_the_default(viewer):
    assert counts(viewer.ask("services")["rows"]) == [("shop", 24), ("blog", 1)]
    assert viewer.ask("services", search="LO") == {
        "count": 1, "rows": [{"name": "blog", "profiles": 1, "first": START, "last": START}]}
    assert viewer.ask("info")["title"] == "shop"
    assert total(viewer) == 440
    assert total(viewer, service="blog") == 7


def test_labels_and_times_choose_profiles(viewer):
    assert total(viewer, "host=a") == total(viewer, where='label.host == "a"') == 150
    assert total(viewer, "host=a", "host=c") == 290
    assert total(viewer, "host!=a", "version=1") == 150
    assert total(viewer, 'path=<a>,"b"&c=d', service="blog") == 7
    assert total(viewer, since=f"@{START + 60}", until=f"@{START + 180}") == 30
    assert total(viewer, since="1h", as_of=(START + 2 * HOUR) * 1000) == 140


def test_choices_that_share_a_reading_stay_apart(viewer):
    cases = [(("host=a",), 150), (("host!=a",), 290), (("host=c",), 140), ((), 440),
             (("version=1",), 300)] * 8
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda case: total(viewer, *case[0], as_of=1), cases))
    assert found == [expected for _, expected in cases]


def test_every_view_is_of_the_choice(viewer, store):
    choice = {"service": "shop", "label": "version=2"}
    assert boxes(viewer.ask("flame", width=1000, **choice), "total")["main;query"] == (120,)
    assert [row["total"] for row in viewer.ask("callers", function="query", **choice)["callers"]] == [120]
    assert viewer.ask("source", function="query", **choice)["total"] == 140
    folded = stackmill("fold", "--store", store, "--service", "shop", "--label", "version=2").stdout
    assert viewer.ask("export", **choice, **{"as": "folded"}).decode() == folded
    assert folded == "main;draw 20\nmain;query 120\n"


def test_labels_are_counted_searched_and_limited_by_key(viewer):
    def listed(**parameters):
        keys = viewer.ask("labels", **parameters)["keys"]
        return {key["key"]: (key["count"], counts(key["rows"])) for key in keys}

    assert listed(limit=1, label="host=c") == {"host": (3, [("a", 10)]), "version": (2, [("1", 20)])}
    assert listed(search="ST=c") == {"host": (1, [("c", 4)])}
    assert listed(since=f"@{START + HOUR}") == {"host": (1, [("c", 4)]), "version": (1, [("2", 4)])}


def test_history_has_its_own_window(viewer):
    history = viewer.ask("history", buckets=2, since=f"@{START + 5}")
    assert (history["start"], history["step"]) == (START, HOUR)
    assert (history["values"], history["profiles"]) == ([300, 140], [20, 4])
    assert history["chosen"] == {"since": START + 5, "until": None}
    assert viewer.ask("history", label="host=a", right=f"@{START + 240}")["total"] == 30
    assert viewer.ask("history", left=f"@{START + 9 * HOUR}")["values"] == []


@pytest.mark.parametrize("sides", [
    {"before": "version=1", "after": "version=2"},
    {"since": f"@{START + HOUR}", "until": f"@{START + 2 * HOUR}", "previous": 1},
])
def test_a_comparison_is_per_profile(viewer, sides):
    info = viewer.ask("info", **sides)
    assert (info["is_diff"], info["metrics"][0]["total"]) == (True, 35)
    assert boxes(viewer.ask("flame", width=1000, **sides), "before", "total")["main;query"] == (10, 30)
    [culprit] = viewer.ask("culprits", **sides)["culprits"]
    assert (culprit["function"], culprit["total_delta"]) == ("query", 20)


def test_the_command_line_starts_the_choice_and_shapes_every_one(store):
    with view("--store", store, "--service", "shop", "--label", "host=a", "--hide", "draw|post") as viewer:
        assert viewer.ask("store")["start"]["label"] == ["host=a"]
        assert (total(viewer), total(viewer, "host=c"), total(viewer, service="shop")) == (150, 140, 440)
        assert [row["function"] for row in viewer.ask("functions", service="blog")["rows"]] == ["main"]
    with view("--store", store, "--before", "version=1", "--after", "version=2") as viewer:
        assert viewer.ask("functions")["total_before"] == 15


@pytest.mark.parametrize("choice, reason", [
    ({"service": "shoq"}, "no service 'shoq'"),
    ({"label": "host=z"}, "host=z"),
    ({"label": "host"}, "host"),
    ({"where": 'label.rack == "a"'}, "rack"),
    ({"since": "soon"}, "soon"),
    ({"since": "1h", "until": "2h"}, "later than"),
    ({"before": "version=1"}, "both sides"),
    ({"previous": 1}, "choose a range"),
])
def test_a_bad_or_empty_choice_gets_a_reason(viewer, choice, reason):
    assert reason in viewer.ask("functions", 400, **choice)["error"]


@pytest.mark.parametrize("options, reason", [
    (["--diff"], "--before and --after"), (["--after", "1h.."], "both sides"), (["--since", "soon"], "soon")])
def test_bad_options_end_the_command(store, options, reason):
    done = stackmill("view", "--no-open", "--store", store, *options)
    assert done.returncode and reason in done.stderr


def test_a_later_reading_sees_new_profiles(tmp_path):
    store = tmp_path / "store"
    assert stackmill("store", "init", "--store", store).returncode == 0
    with view("--store", store) as viewer:
        assert "no profiles yet" in viewer.ask("info", 400)["error"]
        push(store, "shop", START, "main 1\n")
        assert total(viewer, as_of=1) == 1
        push(store, "shop", START, "main 2\n")
        assert (total(viewer, as_of=1), total(viewer, as_of=2), total(viewer)) == (1, 3, 3)


def test_a_request_cannot_name_the_store(viewer, tmp_path):
    push(tmp_path / "other", "shop", START, "main 1\n")
    assert total(viewer, store=tmp_path / "other") == 440


def test_files_have_no_store():
    with view(stdin="main 1\n") as viewer:
        assert viewer.ask("store")["start"] is None
        assert "--store" in viewer.ask("history", 400)["error"]


def test_a_shard_that_is_down_fails_queries_until_it_is_back(shards):  # noqa: F811
    url = shards.url("viewer")
    for shard in 0, 1:
        done = stackmill("store", "init", "--store", shards.url("viewer", shard), "--cluster", "fleet")
    assert done.returncode == 0, done.stderr
    with view("--store", fill(url)) as viewer:
        assert total(viewer, "host=a", "host=c") == 290
        assert viewer.ask("history", buckets=2)["values"] == [300, 140]
        assert counts(viewer.ask("labels", search="version")["keys"][0]["rows"]) == [("1", 20), ("2", 4)]
        assert viewer.ask("functions", before="version=1", after="version=2")["total_before"] == 15
        shards.stop(1)
        try:
            for name in "functions", "history", "labels", "services":
                assert viewer.ask(name, 500, service="shop", as_of=1)["error"]
        finally:
            shards.start(1)
        assert total(viewer, service="shop", as_of=1) == 440
