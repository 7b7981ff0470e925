"""`--label KEY~RE` and `KEY!~RE` mean the same in every sort of store."""

import pytest
from shards_fixture import shards  # noqa: F401
from store_inputs import MARCH, labelled
from stores import store_of_each_sort

store = store_of_each_sort

PAGES = {"cart": [("page", "/cart"), ("status", 200)], "add": [("page", "/cart/add"), ("status", 503)],
         "cafe": [("page", "/café"), ("status", 404)], "odd": [("page", "/a+b[]")], "bare": [],
         "both": [("page", "/home"), ("page", "/cart")]}


@pytest.fixture
def pages(store, tmp_path):
    store.push(*(labelled(tmp_path / f"{name}.pb", [(name, 1, *labels)], MARCH + n)
                 for n, (name, labels) in enumerate(PAGES.items())))
    return store


def chosen(store, *tests):
    return {line.split()[0] for line in store.fold(*(word for test in tests for word in ("--label", test)))}


def test_a_pattern_chooses_by_expression_or_by_plain_text(pages):
    assert chosen(pages, "page~^/cart") == {"cart", "add", "both"}
    assert chosen(pages, "page~a+b[]") == {"odd"}
    assert chosen(pages, "status~^[45]") == {"add", "cafe"}
    assert chosen(pages, "page!~^/cart") == {"cafe", "odd", "bare"}
    # A look-ahead and a \w beyond ASCII, which ClickHouse's own expressions lack.
    assert chosen(pages, r"page~^/ca(?!rt)\w+$") == {"cafe"}


def test_tests_of_one_key_are_alternatives_and_all_keys_must_pass(pages):
    assert chosen(pages, "page~add$", "page=/café") == {"add", "cafe"}
    assert chosen(pages, "page~^/ca", "page!~add", "page!=/home") == {"cart", "cafe"}
    assert chosen(pages, "page~^/ca", "status~^[25]") == {"cart", "add"}
    assert chosen(pages, "page~^/ca", "status!=200") == {"add", "cafe", "both"}


def test_patterns_apply_to_listings_means_and_sides(pages):
    listed = pages.listing("--label", "page~^/cart", "--label", "status~.")
    assert listed == {("shop", None, None): 2, ("shop", "page", "/cart"): 1, ("shop", "page", "/cart/add"): 1,
                      ("shop", "status", "200"): 1, ("shop", "status", "503"): 1}
    assert pages.fold("--mean", "--label", "status~^[45]") == ["add 0.5", "cafe 0.5"]
    answer = pages.table("diff", "--before", 'page ~ "^/(café|a)"', "--after", "page!~^/[ah],page~add")
    assert {row["function"] for row in answer["rows"]} == {"cafe", "odd", "add"}


def test_only_the_label_sets_that_match_count(store, tmp_path):
    store.push(labelled(tmp_path / "a.pb", [("f", 1, ("thread", "gc-1")), ("f", 10, ("thread", "main")),
                                            ("f", 100, ("thread", "gc-2"))]))
    assert store.fold("--label", "thread~^gc") == ["f 101"]
    assert store.fold("--label", "thread!~^gc", "--mean") == ["f 10"]


def test_more_values_may_match_than_fit_in_a_statement(store, tmp_path):
    count = 30000
    store.push(labelled(tmp_path / "a.pb",
                        [("f", 1, ("user", f"{'ab'[n % 2]}-name-{n}")) for n in range(count)]))
    assert store.fold("--label", "user~^a") == store.fold("--label", "user!~^a") == [f"f {count // 2}"]


def test_a_pattern_that_finds_nothing_or_is_no_expression_is_an_error(pages):
    assert "no profile of 'shop' with page~^zz" in pages.run("top", "--label", "page~^zz", status=1).stderr
    assert "missing closing parenthesis" in pages.run("top", "--label", "page~(a", status=2).stderr
    assert "KEY=VALUE or KEY~RE" in pages.run("top", "--label", "page~", status=2).stderr


@pytest.mark.parametrize("label", ["page~a", "page!~a"])
def test_push_sets_no_pattern(run, tmp_path, label):
    result = run("push", "--store", tmp_path / "s", "--service", "a", "--label", label,
                 stdin="main 1\n", status=2)
    assert "--label takes KEY=VALUE" in result.stderr
