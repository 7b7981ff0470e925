"""A filter on a run's labels chooses runs. Any other applies to each input's own samples."""

import pytest
from pprof_files import pprof_of
from samples import columns
from xhprof_runs import xhgui_line


def request(page, cost, *more):
    return pprof_of([("main;render", cost, ("page", page)), *more])


REQUESTS = request("cart", 10), request("cart", 30), request("home", 800)


@pytest.mark.parametrize("where, mean", [
    ('page == "cart"', 20), ('page != "cart"', 800), ('page == "cart" && cpu > 20', 15),
    ("cpu < 100", 40 / 3), ('source ~ "/[bc]$"', 415), ("run == 2", 30)])
def test_rejected_runs_are_no_zeroes_in_a_mean(table, files, where, mean):
    assert table("top", "--mean", "--where", where, *files(*REQUESTS))["total"] == pytest.approx(mean)


def test_a_label_that_varies_within_a_run_chooses_samples(table, files):
    paths = files(request("cart", 10, ("main", 1, ("page", "home"))),
                  request("list", 70, ("main", 2, ("page", "home"))))
    assert table("top", "--mean", "--where", 'page == "cart"', *paths)["total"] == 5


def test_the_runs_of_one_file_are_chosen_too(table):
    lines = b"".join(xhgui_line({"main()": {"ct": 1, "wt": cost}}, url)
                     for url, cost in [("/cart", 10), ("/", 500), ("/cart", 20)])
    assert table("top", "--mean", "--where", 'url == "/cart"', stdin=lines)["total"] == 15


def test_a_mean_by_label_divides_each_row_by_its_own_runs(table, files):
    answer = table("top", "--mean", "--by", "label:page", *files(*REQUESTS))
    assert (columns(answer, "function", "self"), answer["total"]) == ([("home", 800), ("cart", 20)], 280)


def test_diff_compares_only_the_chosen_runs(table, files):
    a, b, c, d = files(*REQUESTS, request("cart", 35))
    answer = table("diff", a, c, "--vs", b, d, "--where", 'page == "cart"')
    assert (answer["runs_before"], answer["runs_after"], answer["total_before"]) == (1, 2, 10)


def test_a_filter_sees_samples_before_they_are_added_up(table, files):
    paths = files(pprof_of({"f": 60, "g": 30}), pprof_of({"f": 80, "g": 30}))
    assert columns(table("top", "--where", "cpu > 50", *paths), "function", "self") == [("f", 140)]
