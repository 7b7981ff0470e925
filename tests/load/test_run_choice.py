"""Questions about single requests, with the same answers from files and from each sort of store."""

import math
import random
from dataclasses import dataclass

import pytest
from command import read_table, run_command
from pprof_files import Builder
from read.test_fixtures import FOLDER
from samples import TRACE, columns
from shards_fixture import shards  # noqa: F401
from stores import SORTS, new_store
from viewer.test_view_api import view
from xhprof_runs import xhgui_line

MARCH = 1772323200  # 2026-03-01T00:00:00Z
TIME_NANOS = 9


def request(costs, second, metric="wall", **labels):
    """`costs` maps stacks to values, is the value of main;work, or lists (stack, value, own labels)."""
    builder = Builder((metric, "nanoseconds"))
    builder.add(TIME_NANOS, (MARCH + second) * 10**9)
    costs = {"main;work": costs} if isinstance(costs, int) else costs
    for stack, value, own in costs if isinstance(costs, list) else [(*cost, {}) for cost in costs.items()]:
        builder.sample(stack.split(";"), [value], *(labels | own).items())
    return builder.encode()


def write(folder, contents):
    folder.mkdir(exist_ok=True)
    for number, content in enumerate(contents):
        (folder / f"{number:05}").write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


@dataclass
class Input:
    words: list

    def table(self, *args):
        return read_table(*args, *self.words)

    def run(self, *args, status=0):
        return run_command(*args, *self.words, status=status)

    def totals(self, *args):
        return [row["total"] for row in self.table("runs", *args)["rows"]]

    def ids(self):
        return {row["total"]: row["run"] for row in self.table("runs")["rows"]}


@pytest.fixture(params=["files", *SORTS])
def holding(request, tmp_path):
    """Gives the words that name these contents, as files or in a store."""
    store = None if request.param == "files" else new_store(request, tmp_path)

    def hold(*contents):
        folder = write(tmp_path / "files", contents)
        if not store:
            return Input([folder])
        store.push(folder)
        return Input(["--store", store.location, "--service", "shop"])

    return hold


SHOP = [request({"main;db": 1}, 0, path="/home", host="web1"),
        request({"main;db": 4, "main;view": 6}, 60, path="/cart", host="web1"),
        request({"main;view": 100}, 120, path="/cart", host="web2"),
        request({"main;db": 1000}, 180, host="db1")]


def test_runs_come_costliest_first_with_their_times_and_labels(holding):
    answer = holding(*SHOP).table("runs")
    assert columns(answer, "time", "total", "host", "path") == [
        ("2026-03-01T00:03:00Z", 1000, "db1", None), ("2026-03-01T00:02:00Z", 100, "web2", "/cart"),
        ("2026-03-01T00:01:00Z", 10, "web1", "/cart"), ("2026-03-01T00:00:00Z", 1, "web1", "/home")]
    assert (answer["total"], list(answer["rows"][0])) == (1111, ["run", "time", "total", "host", "path"])


def test_filters_change_totals_or_choose_runs(holding):
    shop = holding(*SHOP)
    assert shop.totals("--focus", "db") == shop.totals("--where", 'leaf == "db"') == [1000, 4, 1, 0]
    assert shop.totals("--where", 'path == "/cart"') == shop.totals("--label", "path=/cart") == [100, 10]
    assert shop.totals("--where", 'path == "/cart" && leaf == "db"') == [4, 0]
    assert shop.totals("--label", "path!=/cart") == [1000, 1]
    assert shop.totals("--label=host~^web", "--label=path=/home", "--label=path=/cart") == [100, 10, 1]
    assert shop.totals("--since", f"@{MARCH + 60}", "--until", f"@{MARCH + 180}") == [100, 10]
    assert shop.totals("--sort", "time", "-n", 2) == [1, 10]
    assert shop.table("top", "--mean", "--label", "host=web1")["total"] == 5.5
    assert shop.table("top", "--mean", "--where", 'host == "web1" || host == "db1"')["total"] == 337
    assert shop.table("top", "--mean", "--where", 'path == "/cart" && leaf == "db"')["total"] == 2
    assert shop.table("runs", "--where", 'host == "none"')["warnings"] == ["--where matches nothing"]
    assert "has no" in shop.run("top", "--label", "host=none", status=1).stderr
    assert "host" in shop.run("runs", "--where", 'hots == "web1"', status=2).stderr


def test_a_label_of_some_samples_filters_them_and_is_not_the_runs(holding):
    mixed = holding(request([("a", 1, {"tenant": "x"}), ("b", 10, {"tenant": "y"})], 0, host="h"),
                    request(100, 1, host="h", tenant="y"))
    assert columns(mixed.table("runs"), "total", "tenant") == [(100, "y"), (11, None)]
    assert mixed.totals("--label", "tenant=x") == [1]
    assert mixed.totals("--where", 'tenant == "x"') == [1]
    assert mixed.totals("--where", 'tenant == "z"') == [0]
    answer = mixed.table("diff", "--before", "tenant=x", "--after", "tenant=y")
    assert (answer["total_before"], answer["total_after"]) == (1, 55)


def test_a_part_of_a_run_is_exported_under_another_id(holding, tmp_path):
    mixed = holding(request([("a", 1, {"tenant": "x"}), ("b", 10, {"tenant": "y"})], 0))
    name = mixed.ids()[11]
    mixed.run("convert", "--run", name, "-o", tmp_path / "whole.mill")
    mixed.run("convert", "--run", name, "--label", "tenant=x", "-o", tmp_path / "part.mill")
    assert Input([tmp_path / "whole.mill"]).ids() == {11: name}
    assert Input([tmp_path / "part.mill"]).ids()[1] != name


def test_percentiles_are_those_of_events(holding):
    draw = random.Random(1)
    pages = {"/a": [draw.randrange(1, 900) for _ in range(101)], "/b": [5000, 7], "/c": [3]}
    site = holding(*(request(cost, n, path=path)
                     for path, costs in pages.items() for n, cost in enumerate(costs)))
    rows = site.table("runs", "--group-by", "path")["rows"]
    assert rows == [{"path": path, "count": len(costs), "total": sum(costs), "max": max(costs),
                     "mean": round(sum(costs) / len(costs), 6),
                     **{f"p{p}": sorted(costs)[math.ceil(len(costs) * p / 100) - 1] for p in (50, 95, 99)}}
                    for path, costs in ((path, pages[path]) for path in ("/b", "/a", "/c"))]


def test_groups_by_several_keys(holding):
    shop = holding(*SHOP)
    answer = shop.table("runs", "--group-by", "path, host", "--sort", "total:asc")
    assert columns(answer, "path", "host", "total") == [
        ("/home", "web1", 1), ("/cart", "web1", 10), ("/cart", "web2", 100), (None, "db1", 1000)]
    assert "label 'zone'" in shop.run("runs", "--group-by", "zone", status=1).stderr
    shop.run("runs", "--group-by", "path,", status=2)


def test_a_page_is_the_route_of_its_paths(holding):
    site = holding(request(1, 0, path="/item/7"), request(2, 1, path="/item/8?a=b"),
                   request(4, 2, path="/items"))
    answer = site.table("runs", "--group-by", "path")
    assert columns(answer, "path", "total") == [("/items", 4), ("/item/{id}", 3)]
    assert site.totals("--label", "path=/item/{id}") == [2, 1]
    assert site.totals("--label", "path!=/item/{id}") == [4]


def test_a_label_never_takes_a_fixed_column(holding):
    named = holding(request(7, 0, total="mine", time="noon", count="one"))
    assert columns(named.table("runs"), "total", "label.total", "label.time", "count") == [
        (7, "mine", "noon", "one")]
    assert columns(named.table("runs", "--group-by", "count"), "count", "label.count") == [(1, "one")]


def test_runs_that_lack_the_metric_are_left_out(holding):
    mixed = holding(request(1, 0, path="/a"), request(2, 1, path="/a"), request(50, 2, "delay", path="/a"))
    assert (mixed.totals(), mixed.totals("-m", "delay")) == ([2, 1], [50])
    assert columns(mixed.table("top", "--mean", "--by", "label:path"), "self") == [(1.5,)]
    delay = mixed.table("runs", "-m", "delay")["rows"][0]["run"]
    assert mixed.table("top", "--run", delay)["total"] == 50
    assert mixed.totals("--run", delay) == [50]


def test_run_picks_one_in_every_command(holding, tmp_path):
    shop = holding(*SHOP)
    ids, alone = shop.ids(), write(tmp_path / "alone", SHOP[1:2])
    assert ids == Input([tmp_path / "files"]).ids()
    for command in (["top"], ["tree"], ["callers", "db"], ["list", "db"], ["runs"],
                    ["sql", "SELECT function, self, total FROM flat"],
                    ["sql", "SELECT run, time, total, label(labels_id, 'path') FROM runs"]):
        rows = shop.table(*command, "--run", ids[10][:9].upper())["rows"]
        assert rows == read_table(*command, alone)["rows"] and (rows or command[0] == "list")
    assert shop.run("convert", "--to", "folded", "--run", ids[10]).lines == ["main;db 4", "main;view 6"]
    assert shop.table("info", "--run", ids[10])["metrics"][0]["total"] == 10
    assert shop.table("top", "--mean", "--run", ids[1], "--run", ids[100])["total"] == 50.5
    answer = shop.table("diff", "--before", "host=web1", "--after", "host=web2",
                        "--run", ids[10], "--run", ids[100])
    assert (answer["total_before"], answer["total_after"]) == (10, 100)


def test_an_id_must_name_one_run(holding):
    many = holding(*(request(n + 1, n) for n in range(17)))
    starts = [name[0] for name in many.ids().values()]
    assert "ambiguous" in many.run("top", "--run", max(starts, key=starts.count), status=1).stderr
    assert "no run has an id that starts with" in many.run("top", "--run", "0" * 16, status=1).stderr
    for bad in ("", "xyz", "0" * 33):
        assert "hexadecimal" in many.run("top", "--run", bad, status=2).stderr


def test_call_graphs_are_chosen_by_label(holding):
    def line(cost, url, second):
        edges = {"main()": {"ct": 1, "wt": cost + 1}, "main()==>f": {"ct": 1, "wt": cost}}
        return xhgui_line(edges, url, second)

    site = holding(b"".join(line(cost, url, MARCH + n) for n, (cost, url) in
                            enumerate([(9, "/a"), (999, "/b"), (29, "/a"), (1999, "/b")])))
    assert site.totals() == [2000, 1000, 30, 10]
    assert site.totals("--focus", "^f$") == [1999, 999, 29, 9]
    assert site.table("top", "--mean", "--where", 'url == "/a"')["total"] == 20
    answer = site.table("diff", "--where", 'url == "/a"',
                        "--before", f"..@{MARCH + 2}", "--after", f"@{MARCH + 2}..")
    assert (answer["total_before"], answer["total_after"]) == (10, 30)
    assert site.table("top", "--run", site.ids()[30])["total"] == 30


KEPT = [request(10, 0, path="/a", v="1", kept="random"), request(20, 1, path="/a", v="1"),
        request(900, 2, path="/a", v="1", kept="slow"), request(30, 3, path="/a", v="2", kept="random"),
        request(5000, 4, path="/b", v="3", kept="failed")]


def test_runs_kept_for_a_reason_are_in_sums_but_not_in_means(holding):
    site = holding(*KEPT)
    assert (site.table("top")["total"], site.totals()) == (5960, [5000, 900, 30, 20, 10])
    answer = site.table("top", "--mean")
    assert answer["total"] == 20 and answer["warnings"][0].startswith("2 runs left out")
    answer = site.table("top", "--mean", "--by", "label:v")
    assert columns(answer, "function", "self") == [("2", 30), ("1", 15)]
    assert site.table("top", "--mean", "--run", site.ids()[900], "--run", site.ids()[10])["total"] == 455
    answer = site.table("runs", "--group-by", "path")
    assert columns(answer, "path", "count", "total", "mean", "p99", "max") == [
        ("/b", 1, 5000, 5000, 5000, 5000), ("/a", 4, 960, 20, 30, 900)]
    assert [text.split()[:3] for text in answer["warnings"]] == [["1", "run", "left"], ["in", "1", "group"]]
    answer = site.table("diff", "--before", "v=1", "--after", "v=2")
    assert (answer["total_before"], answer["runs_before"]) == (15, 2)
    assert "1 run left out" in answer["warnings"][0]


def test_without_fair_runs_the_others_are_used_and_nothing_is_judged(holding):
    site = holding(*KEPT)
    answer = site.table("top", "--mean", "--label", "kept~slow|failed")
    assert answer["total"] == 2950 and "no run was drawn at random" in answer["warnings"][0]
    sides = "--before", "v=2", "--after", "kept=slow"
    answer = site.table("diff", *sides)
    assert (answer["total_after"], answer["culprits"]) == (900, [])
    assert "no run on the later side" in answer["warnings"][0]
    assert "cannot judge" in site.run("diff", *sides, "--fail-above", 1, status=1).stderr


def test_fairness_holds_in_one_file_and_in_pipes(run, table, tmp_path):
    folder = write(tmp_path / "files", KEPT)
    merged = run("convert", "--to", "mill", "--keep-runs", folder, status=0).raw
    assert table("top", "--mean", stdin=merged)["total"] == 20
    assert table("top", "--mean", folder / "00000", "-", stdin=KEPT[2])["total"] == 10
    assert table("top", "--mean", folder / "00004", "-", stdin=KEPT[2])["total"] == 2950
    answer = table("diff", "--before", "v=1", "--after", "v=2", stdin=merged)
    assert (answer["total_before"], answer["total_after"]) == (15, 30)


def test_a_run_that_two_files_hold_is_picked_once(table, files):
    paths = files(SHOP[1], SHOP[1], SHOP[2])
    assert table("top", "--run", Input(paths).ids()[10], *paths)["total"] == 10


def test_run_keeps_its_events(table, files):
    (twice,) = files(TRACE + TRACE.replace("{main}", "{other}"))
    names = [row["run"] for row in table("runs", twice)["rows"]]
    whole = table("events", twice)["rows"]
    parts = [table("events", "--run", name, twice)["rows"] for name in names]
    parts.sort(key=lambda rows: rows[0]["leaf"] == "{other}")
    assert parts == [whole[:len(whole) // 2], whole[len(whole) // 2:]]
    assert table("info", "--run", names[0], twice)["tables"][0]["rows"] == len(whole) // 2
    filtered = table("runs", "--where", "depth > 0", "--sort", "run", twice)["rows"]
    assert [row["run"] for row in filtered] == sorted(names)


@pytest.mark.parametrize("name", ["xdebug-trace/fibers.xt", "pprof/allocs.pb.gz"])
def test_finding_a_run_changes_no_answer(table, name):
    (row,) = table("runs", FOLDER / name)["rows"]
    for question in (["top"], ["tree"], ["top", "--by", "line"], ["info"]):
        assert table(*question, "--run", row["run"], FOLDER / name) == table(*question, FOLDER / name)


def test_info_describes_only_the_chosen_runs(run, tmp_path):
    merged = tmp_path / "all.mill"
    run("merge", write(tmp_path / "files", SHOP), "--keep-runs", "-o", merged, status=0)
    lines = run("info", "--format", "tsv", "--label", "host=db1", merged, status=0).lines
    assert [line for line in lines if "functions" in line or line.startswith("label")] == [
        "input\tfunctions\t2\t", "label\thost\t1\tvalues"]


def test_wrong_usage_of_sides(run, files):
    (path,) = files(SHOP[0])
    for words in (["--slowest", 0], ["--slowest", 100], ["--slowest", "x"], ["--slowest", 5, "--vs", path],
                  ["--slowest", 5, "--before", "a=1", "--after", "a=2"], ["--before", "a=1"],
                  ["--before", "a=1", "--after", "a=2", "--vs", path], ["--by", "file", path]):
        run("diff", path, *words, status=2)
    assert "no page has two" in run("diff", "--slowest", 5, path, status=1).stderr


def test_the_slowest_runs_are_compared_within_their_pages(holding):
    site = holding(*(request({"main;work": 10, "main;lock": 90 * (n == 3)}, n, path=f"/item/{n}")
                     for n in range(10)),
                   *(request({"main;work": 500, "main;lock": 90 * (n < 2)}, n, path="/search")
                     for n in range(20)),
                   request(99999, 0, path="/once"))
    for filters in ([], ["--where", 'leaf != "none"']):
        answer = site.table("diff", "--slowest", 10, *filters)
        assert (answer["runs_before"], answer["runs_after"], answer["total_delta"]) == (27, 3, 90)
        assert answer["warnings"] == ["1 page with a single run left out"]
    assert site.table("diff", "--slowest", 0.01)["runs_after"] == 2
    assert site.table("diff", "--slowest", 99.9)["runs_before"] == 2


def test_the_label_of_the_slowest_runs_is_named(holding):
    draw = random.Random(2)
    site = holding(*(request({"main;work": draw.randrange(90, 110) * (1 + 9 * (n % 2)),
                              "main;quota": 900 * (n % 11 == 0)},
                             n, path=f"/p{'ab'[n % 2]}", tenant=f"t{n % 11}", zone=f"z{n % 2}",
                             host="h0" if n % 11 == 0 else f"h{n % 3}") for n in range(220)))
    answer = site.table("diff", "--slowest", 5)
    assert [(label["key"], label["value"]) for label in answer["labels"]] == [("tenant", "t0")]
    assert answer["culprits"][0]["function"] == "quota"
    assert site.table("diff", "--slowest", 5, "--label", "tenant!=t0")["labels"] == []


def test_the_viewer_takes_the_same_choices(holding):
    shop = holding(*SHOP)
    for words, total in ((["--run", shop.ids()[10]], 10), (["--label", "host~web"], 111),
                         (["--diff", "--slowest", 5], 100),
                         (["--diff", "--before", "host=web1", "--after", "host=web2"], 100)):
        with view(*words, *shop.words) as viewer:
            assert viewer.ask("functions")["total"] == total, words
