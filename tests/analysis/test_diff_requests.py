"""`diff` of many requests: like pages with like, by label, and the slowest against the rest."""

import random
import xml.etree.ElementTree as ElementTree

import pytest
from load.test_run_choice import holding, request  # noqa: F401
from shards_fixture import shards  # noqa: F401

MS = 10**6
SIDES = "--before", "version=1", "--after", "version=2"


def traffic(count, costs, **labels):
    """Requests whose costs, in ms, vary by 3%."""
    draw = random.Random(str((count, costs, labels)))
    return [request({stack: round(ms * MS * draw.uniform(0.97, 1.03)) for stack, ms in costs.items()},
                    draw.randrange(80000), **labels) for _ in range(count)]


def shop(version, searches, homes, search_ms=300):
    return (traffic(searches, {"main;boot": 10, "main;search": search_ms}, path="/search", version=version)
            + traffic(homes, {"main;boot": 10, "main;home": 10}, path="/home", version=version))


def named(answer):
    return [culprit["function"] for culprit in answer["culprits"]]


def test_another_mix_of_pages_is_no_change(holding):  # noqa: F811
    held = holding(*shop("1", 10, 30), *shop("2", 30, 10))
    answer = held.table("diff", *SIDES, "--fail-above", 2)
    assert (answer["change"], answer["culprits"], answer["runs_before"]) == ("noise", [], 40)
    assert answer["total_before"] == pytest.approx((0.75 * 310 + 0.25 * 20) * MS, rel=0.02)
    assert answer["total_after"] == held.table("top", "--mean", "--label", "version=2")["total"]


def test_a_slower_page_shows_though_it_became_rarer(holding):  # noqa: F811
    held = holding(*shop("1", 30, 10), *shop("2", 6, 34, search_ms=400))
    answer = held.table("diff", *SIDES)
    assert (answer["change"], named(answer)) == ("real", ["search"])
    assert answer["culprits"][0]["explains"] == pytest.approx(0.15 * 100 * MS, rel=0.08)
    held.run("diff", *SIDES, "--fail-above", 10, status=3)


def test_headline_table_and_picture_agree(holding, tmp_path):  # noqa: F811
    held = holding(*shop("1", 7, 20), *shop("2", 19, 9, search_ms=400))
    answer = held.table("diff", *SIDES)
    for side in "before", "after":
        in_table = sum(row[f"self_{side}"] for row in answer["rows"])
        assert in_table == pytest.approx(answer[f"total_{side}"], abs=1e-3)
    held.run("diff", *SIDES, "-o", tmp_path / "diff.svg")
    totals = held.run("diff", *SIDES).lines[0].removeprefix("Total wall: ").partition(" (")[0]
    assert totals in "".join(ElementTree.parse(tmp_path / "diff.svg").getroot().itertext())


def test_a_page_of_one_side_is_left_out_and_named(holding):  # noqa: F811
    held = holding(*shop("1", 5, 5), *shop("2", 5, 5),
                   *traffic(3, {"main;pdf": 9000}, path="/pdf", version="2"))
    answer = held.table("diff", *SIDES)
    assert (answer["change"], answer["runs_after"]) == ("noise", 10)
    assert answer["warnings"] == ["3 runs left out, as only the later side has /pdf"]
    assert named(held.table("diff", "--before", "path=/home", "--after", "path=/pdf")) == ["pdf"]


def test_a_rare_page_does_not_blind_the_rest(holding):  # noqa: F811
    rare = [run for version in "12" for run in traffic(1, {"main;pdf": 500}, path="/pdf", version=version)]
    held = holding(*shop("1", 60, 60), *shop("2", 60, 60, search_ms=330), *rare)
    assert named(held.table("diff", *SIDES)) == ["search"]


def test_a_recent_deploy_is_not_outvoted(holding):  # noqa: F811
    runs = [request({"main;page": (280 + hour % 3) * MS,
                     **({"main;glossary": 340 * MS} if hour >= 38 else {})},
                    hour * 3600, version=str(1 + hour // 24)) for hour in range(48)]
    answer = holding(*runs).table("diff", *SIDES)
    assert (answer["change"], named(answer)) == ("real", ["glossary"])
    assert answer["total_delta"] == pytest.approx(340 * MS * 10 / 24)


def test_by_label_gives_each_page_its_own_mean(holding):  # noqa: F811
    held = holding(*shop("1", 30, 8), *shop("2", 8, 30, search_ms=400),
                   *traffic(2, {"main;pdf": 900}, path="/pdf", version="2"))
    answer = held.table("diff", *SIDES, "--by", "label:path")
    rows = {row["function"]: row for row in answer["rows"]}
    changes = {page: row["change"] for page, row in rows.items()}
    assert changes == {"/search": "real", "/home": "noise", "/pdf": None}
    assert (list(rows)[0], named(answer)) == ("/search", ["search"])
    for side, version in ("before", 1), ("after", 2):
        mean = held.table("top", "--mean", "--label", f"version={version}", "--label", "path=/search")
        assert rows["/search"][f"total_{side}"] == pytest.approx(mean["total"], abs=1e-5)
    assert (rows["/pdf"]["total_before"], rows["/pdf"]["total_delta"]) == (None, None)


def test_by_another_label_pages_are_still_compared_with_like(holding):  # noqa: F811
    runs = [run for host, slower in (("web1", 1), ("web2", 1.5))
            for version, searches in (("1", 15), ("2", 5))
            for path, count, ms in (("/search", searches, 300), ("/home", 20 - searches, 20))
            for run in traffic(count, {"main": ms * (slower if version == "2" else 1)},
                               path=path, host=host, version=version)]
    rows = holding(*runs).table("diff", *SIDES, "--by", "label:host")["rows"]
    assert [(row["function"], row["change"]) for row in rows] == [("web2", "real"), ("web1", "noise")]


def site(slow):
    """Two pages, three hosts and five tenants. `slow` changes the costs of a request."""
    draw = random.Random(1)
    for n in range(400):
        labels = {"path": ("/search", "/home")[n % 2], "host": f"web{draw.randrange(3)}",
                  "tenant": f"t{draw.randrange(15)}"}
        costs = {"main;boot": 10, "main;view": 15, "main;log": 2, "main;page;query": (200, 20)[n % 2]}
        costs = slow({stack: ms * draw.uniform(0.95, 1.05) for stack, ms in costs.items()}, labels, draw)
        yield request({stack: round(ms * MS) for stack, ms in costs.items()}, n, **labels)


@pytest.mark.parametrize("slow, culprits, labels", [
    (lambda costs, labels, _: costs | ({"main;page;quota;sleep": 150} if labels["tenant"] == "t7" else {}),
     ["quota"], [("tenant", "t7")]),
    (lambda costs, _, draw: costs | ({"main;view": 200} if draw.random() < 0.2 else {}), ["view"], []),
    (lambda costs, labels, _: {stack: ms * (3 if labels["host"] == "web1" else 1)
                               for stack, ms in costs.items()},
     [], [("host", "web1")]),
    (lambda costs, *_: costs, [], [])], ids=["a tenant's call", "a call at random", "a slow host", "nothing"])
def test_why_the_slowest_are_slow(holding, slow, culprits, labels):  # noqa: F811
    answer = holding(*site(slow)).table("diff", "--slowest", 5)
    assert (answer["runs_before"], answer["runs_after"]) == (380, 20)
    assert named(answer) == culprits
    assert [(label["key"], label["value"]) for label in answer["labels"]] == labels


def test_a_label_that_matters_on_one_page_is_found(holding):  # noqa: F811
    draw = random.Random(2)
    runs = [request({"main": round(draw.uniform(10, 12) * MS) * (9 if (page, n % 20) == (0, 0) else 1)}, n,
                    path=f"/{'abcdefgh'[page]}", tenant=f"t{n % 20}") for page in range(8) for n in range(80)]
    assert holding(*runs).table("diff", "--slowest", 5)["labels"] == [{"key": "tenant", "value": "t0"}]


def test_the_slowest_can_be_slow_for_two_reasons(holding):  # noqa: F811
    def slow(costs, _, draw):
        return costs | draw.choices([{}, {"main;lock": 900}, {"main;log": 700}], [96, 2, 2])[0]
    assert sorted(named(holding(*site(slow)).table("diff", "--slowest", 5))) == ["lock", "log"]
