"""Real files from Valgrind, and our own output, checked against callgrind_annotate."""

import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from samples import columns

PROGRAM = """\
#include <pthread.h>
#include <stdlib.h>

static int odd(int n);
static int even(int n) { return n ? odd(n - 1) : 1; }
static int odd(int n) { return n ? even(n - 1) : 0; }
static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
static void *work(void *n) { return fib(atoi(n)) ? n : NULL; }

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, work, "12");
    pthread_join(thread, NULL);
    return even(41) + !fib(10);
}
"""
XDEBUG_PROFILE = Path(__file__).resolve().parents[1] / "fixtures" / "callgrind" / "shop.cachegrind"


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    folder = tmp_path_factory.mktemp("valgrind")
    subprocess.run(["cc", "-g", "-pthread", "-xc", "-", "-o", folder / "walk"],
                   input=PROGRAM.encode(), check=True)

    def record_with(*options):
        subprocess.run(["valgrind", "-q", "--tool=callgrind", "--callgrind-out-file=out", *options, "./walk"],
                       cwd=folder, check=True, capture_output=True)
        return folder / "out"

    return record_with


def annotate(path, event, *options):
    """callgrind_annotate's costs by function name."""
    done = subprocess.run(
        ["callgrind_annotate", "--threshold=100", "--auto=no", "--show-percs=no", f"--show={event}",
         *options, path], capture_output=True, text=True, check=True)
    assert "WARNING" not in done.stderr
    costs = Counter()
    for line in done.stdout.split("file:function\n")[1].splitlines():
        if found := re.fullmatch(r" *([\d,]+) +(?:php:internal|[^:]*):(.*?)(?: \[(?:/.*|\?\?\?)\])?", line):
            costs[found[2]] += int(found[1].replace(",", ""))
    assert costs
    return +costs


def ours(table, path, column, *options):
    costs = Counter()
    for name, cost in columns(table("top", "--strict", *options, path), "function", column):
        costs[name] += cost
    return +costs


@pytest.mark.parametrize("event, options", [
    ("Ir", []),
    ("Ir", ["--compress-strings=no", "--compress-pos=no", "--separate-recs=1"]),
    ("Dw", ["--dump-instr=yes", "--collect-jumps=yes", "--cache-sim=yes"]),
])
def test_self_costs(run, table, record, tmp_path, event, options):
    path = record(*options)
    expected = annotate(path, event)
    assert ours(table, path, "self", "-m", event, "--split-recursion") == expected
    run("convert", path, "-o", tmp_path / "ours.callgrind", status=0)
    assert annotate(tmp_path / "ours.callgrind", event) == expected


@pytest.mark.parametrize("options", [
    [], ["--separate-recs=1"], ["--dump-every-bb=5000", "--combine-dumps=yes"],
    ["--separate-threads=yes", "--combine-dumps=yes"],
])
@pytest.mark.parametrize("is_converted", [False, True])
def test_recursion_counts_once(run, table, record, options, is_converted):
    data = record(*options).read_bytes()
    if is_converted:
        data = run("convert", "--to", "callgrind", "-o", "-", stdin=data, status=0).raw
    answer = table("top", "--strict", stdin=data)
    rows = {row["function"]: row for row in answer["rows"]}
    assert (rows["fib"]["total"], rows["fib"]["calls"]) == (rows["fib"]["self"], 465 + 177)
    assert rows["even"]["total"] == rows["even"]["self"] + rows["odd"]["self"]
    assert (rows["even"]["calls"], rows["odd"]["calls"]) == (21, 21)


def test_every_thread_has_a_root(table, record):
    path = record("--separate-threads=yes", "--combine-dumps=yes")
    totals = [int(total) for total in re.findall(r"^totals: (\d+)", path.read_text(), re.M)]
    assert [row["self"] for row in table("top", "--by", "label:thread", path)["rows"]] == totals
    answer = table("tree", "--depth", 1, record())
    assert sum(row["total"] for row in answer["rows"]) == answer["total"]


def test_callgrind_annotate_agrees_on_converted_stacks(run, table, tmp_path):
    path = tmp_path / "shop.callgrind"
    run("convert", XDEBUG_PROFILE, "-o", path, status=0)
    inclusive = annotate(path, "time_(10ns)", "--inclusive=yes")
    expected = ours(table, XDEBUG_PROFILE, "total")
    assert "fib'2" in inclusive
    assert {name: inclusive[name] for name in expected} == expected


def test_the_events_of_a_heap_tree_have_their_units(table):
    text = ("# callgrind format\ncreator: xtree-1\nevent: curB : currently allocated Bytes\n"
            "event: curBk : currently allocated Blocks\n"
            "event: DB : Definitely lost Bytes (direct plus indirect)\nevents: curB  curBk  DB \n"
            "fl=(1) shop.c\nfn=(1) main\n5 64 2 32\n")
    metrics = [(metric["name"], metric["unit"]) for metric in table("info", stdin=text)["metrics"]]
    assert metrics == [("curB", "bytes"), ("curBk", "count"), ("DB", "bytes")]


def test_callgrind_annotate_accepts_caveats(run, tmp_path):
    path = tmp_path / "damaged.callgrind"
    run("convert", "-o", path, stdin="main;f 3\nbad\nmain 2\n", status=0)
    assert "desc: stackmill damage: bad_line | 1 |" in path.read_text()
    assert annotate(path, "samples") == {"f": 3, "main": 2}
