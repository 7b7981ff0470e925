"""For every real file and metric, the events add up to the sums that are streamed without them."""

from collections import Counter
from decimal import Decimal

import pytest
from read.test_fixtures import every_fixture


def folded(run, *args):
    lines = (line.rsplit(" ", 1) for line in run("fold", *args, status=0).lines)
    return Counter({stack: Decimal(value) for stack, value in lines})


def check_sums(run, table, path):
    info = table("info", path)
    tables = [row["name"] for row in info["tables"]]
    for metric in (row["name"] for row in info["metrics"]):
        whole = folded(run, path, "-m", metric)
        assert folded(run, path, "-m", metric, "--where", "true") == whole, metric
        # Each part of a heap's events has a peak of its own.
        if metric == "peak_space" and "heap" in tables:
            continue
        # A call graph has no stacks to test.
        test = 'leaf ~ "^[a-m]" || ts % 3000 > 1000' if tables else 'source ~ "a"'
        parts = folded(run, path, "-m", metric, "--where", test)
        parts.update(folded(run, path, "-m", metric, "--where", f"!({test})"))
        assert {stack: value for stack, value in parts.items() if value} == whole, metric


@every_fixture
def test_a_filter_and_its_negation_add_up_to_the_whole(run, table, fixture):
    check_sums(run, table, fixture.path)


@every_fixture
def test_info_counts_the_rows_that_events_has(table, fixture):
    for row in table("info", fixture.path)["tables"]:
        counted = table("events", fixture.path, "--table", row["name"], "--columns", "count")["rows"]
        assert sum(group["count"] for group in counted) == row["rows"]


@every_fixture
@pytest.mark.parametrize("by", ["function", "file"])
def test_a_filter_changes_no_function(run, fixture, by):
    args = "top", fixture.path, "--by", by, "--format", "tsv"
    assert run(*args, "--where", "true").raw == run(*args).raw
