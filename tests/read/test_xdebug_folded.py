"""Xdebug's trace formats 3 and 4: their units, their 32 bits and their Fibers."""

from pathlib import Path

import pytest

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures" / "folded"

# A Fiber works for 1,000 ns, waits while other() takes 4,000, and works for 2,000. Each switch takes 50.
FIBER = """\
{main};Fiber->__construct 301
{main};job;work 1000
{main};Fiber->start 1050
{main};other 4000
{main};job;Fiber::suspend 4100
{main};job;work 2000
{main};job 200
{main};Fiber->resume 2250
{main} -6700
"""


def default_metric(table, *args, **options):
    answer = table("top", *args, **options)
    return answer["metric"], answer["unit"]


def test_units(table):
    assert default_metric(table, FIXTURES / "xdebug-cost.xt.zst") == ("time", "ns")
    assert default_metric(table, FIXTURES / "xdebug-memory.xt.zst") == ("memory", "bytes")


@pytest.mark.parametrize("text", [
    "{main} 101\n{main};a 303\n{main};b 505\n", "{main};b 505\n{main};a 303\n{main} 101\n",
    "main;a 303\nmain;b 505\nmain 101\n", "{main};a 3\n{main};b 5\n{main} 1\n",
], ids=["sorted", "sorted-backwards", "not-php", "too-short"])
def test_other_folded_stacks_have_no_unit(table, text):
    assert default_metric(table, stdin=text) == ("samples", "count")


def test_each_line_is_a_call(run):
    assert run("fold", "-m", "calls", stdin="{main};a 303\n{main};a 505\n{main} 101\n").lines == [
        "{main} 1", "{main};a 2"]


def test_a_time_past_31_bits(run):
    result = run("fold", stdin="{main};a 303\n{main};sleep -1994832789\n{main} 101\n")
    assert "{main};sleep 2300134507" in result.lines and "32 bits" in result.stderr


def test_a_fiber_counts_once(run):
    folded = run("fold", stdin=FIBER).lines
    assert folded == ["{main} 700", "{main};Fiber->__construct 301", "{main};job 200", "{main};job;work 3000",
                      "{main};other 4000"]


def test_a_fiber_that_never_returns_was_not_taken_off_main(run):
    text = ("{main};job;a;work 1000\n{main};job;a 33\n{main};Fiber->start 1083\n"
            "{main};other 4000\n{main} 600\n"
            "{main};job;Fiber::suspend 4700\n{main};job 200\n")
    assert run("fold", stdin=text).lines == [
        "{main} 600", "{main};job 200", "{main};job;a 33", "{main};job;a;work 1000", "{main};other 4000"]
