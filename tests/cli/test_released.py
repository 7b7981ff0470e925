"""What has been released is still there: see docs/compatibility.md. These lists only grow."""

import re

import pytest
from command import ROOT
from help_text import commands
from read.test_fixtures import FOLDER
from viewer.test_view_api import view

pytestmark = pytest.mark.no_tsan

TRACE = FOLDER / "xdebug-trace" / "fibers.xt"
HEAP = FOLDER / "pprof" / "allocs.pb.gz"
TABLE = "metric unit total estimated damage rows"
CHANGES = " ".join(f"{figure}_{side}" for figure in ("self", "total", "calls")
                   for side in ("before", "after", "delta"))
ROUTES = ("info flame functions callers source culprits timeline memory chart events export store services "
          "labels history")


def offered_options(run):
    """Each spelling, with = if it takes a value, and each command that has it."""
    for command in commands(run):
        text = run("help", command, status=0).stdout
        for letter, name, value in re.findall(r"(?m)^  (?:(-\w),?|   ) (--[\w-]+)?( [A-Z\d])?", text):
            yield from ((spelling + "=" * bool(value), command) for spelling in (letter, name) if spelling)


def test_options(run):
    lines = [line.split() for line in (ROOT / "tests/released/options.txt").read_text().splitlines()]
    released = {(option, command) for option, *takers in lines for command in takers}
    offered = set(offered_options(run))
    assert not released - offered, "a released option must stay"
    assert not offered - released, "add new options to tests/released/options.txt"


def test_options_that_help_leaves_out(run):
    run("flame", "--color=io", "--bgcolor=grey", "--cp", "--random", TRACE, status=0)


@pytest.mark.parametrize("args, keys, columns", [
    (["top", TRACE], TABLE, "function file line module self total calls"),
    (["callers", "{main}", TRACE], TABLE, "role function file module total calls"),
    (["list", "{main}", TRACE], TABLE, "function file line self total source"),
    (["tree", TRACE], TABLE, "depth function self total calls"),
    (["diff", TRACE, TRACE],
     f"{TABLE} total_before total_after total_delta change runs_before runs_after culprits",
     f"function file line module {CHANGES} change"),
    (["runs", TRACE], TABLE, "run time total"),
    (["runs", "--group-by", "bytes", HEAP], TABLE, "bytes count total mean p50 p95 p99 max"),
    (["heap", HEAP], "allocated_bytes peak_bytes leaked_bytes peak_ts peak_pid estimated",
     "function allocations allocated_bytes peak_bytes leaked_bytes"),
    (["events", TRACE], "rows damage",
     "ts pid tid thread_index source stack leaf duration self depth memory"),
], ids=lambda value: value[0] if isinstance(value, list) else "")
def test_keys_of_json(table, args, keys, columns):
    answer = table(*args)
    assert set(keys.split()) <= set(answer)
    assert set(columns.split()) <= set(answer["rows"][0])


def test_routes_of_the_viewer():
    with view(TRACE) as viewer:
        missing = [route for route in [*ROUTES.split(), "none"] if viewer.get(f"api/{route}").status == 404]
    assert missing == ["none"]
