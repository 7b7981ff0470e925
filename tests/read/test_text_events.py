"""The rows of Xdebug traces, `perf script` text and folded stacks."""

import pytest
from read.test_event_sums import folded


def trace(*records):
    return "TRACE START [2026-01-01 00:00:00]\n" + "".join(record + "\n" for record in records)


def entry(level, number, time_us, memory, name, line=1):
    return f"{level}\t{number}\t0\t{time_us / 1e6:.6f}\t{memory}\t{name}\t1\t\t/a.php\t{line}\t0"


def leave(level, number, time_us, memory):
    return f"{level}\t{number}\t1\t{time_us / 1e6:.6f}\t{memory}"


def rows(table, text, columns, *args):
    return [tuple(row.values()) for row in table("events", "--columns", columns, *args, stdin=text)["rows"]]


def test_calls(table):
    text = trace(entry(1, 0, 100, 1000, "{main}", 0), entry(2, 1, 110, 1100, "f", 7), leave(2, 1, 140, 1060),
                 leave(1, 0, 145, 1500), "TRACE END")
    assert rows(table, text, "ts,duration,self,depth,memory,self_memory,file,line,stack") == [
        (100_000, 45_000, 15_000, 0, 500, 540, "/a.php", None, "{main}"),
        (110_000, 30_000, 30_000, 1, -40, -40, "/a.php", 7, "{main};f")]


def test_a_cut_call_lasts_until_the_last_record_of_its_run(table):
    first = trace(entry(1, 0, 100, 0, "{main}"), entry(2, 1, 110, 0, "f"), leave(2, 1, 140, 0))
    second = trace(entry(1, 0, 5, 0, "{main}"), leave(1, 0, 7, 0), "TRACE END")
    assert rows(table, first + second, "run,leaf,duration") == [
        (1, "{main}", 40_000), (1, "f", 30_000), (2, "{main}", 2000)]


def test_a_fiber_outlasts_the_call_that_started_it(run, table):
    text = trace(entry(1, 0, 0, 0, "{main}"), entry(2, 1, 1, 0, "Fiber->start"), entry(2, 2, 3, 0, "work"),
                 leave(2, 1, 7, 0), leave(2, 2, 15, 0), leave(1, 0, 31, 0), "TRACE END")
    assert rows(table, text, "leaf,depth,duration") == [
        ("{main}", 0, 31_000), ("Fiber->start", 1, 6000), ("work", 2, 12_000)]
    assert run("fold", "--where", "true", stdin=text).raw == run("fold", stdin=text).raw


def test_a_filter_sees_every_batch_of_a_long_trace(run, table, tmp_path):
    records = [entry(1, 0, 0, 0, "{main}")]
    for n in range(1, 40_001):
        records += [entry(2, n, 10 * n, 0, "f"), leave(2, n, 10 * n + n % 4, 0)]
    path = tmp_path / "long.xt"
    path.write_text(trace(*records, leave(1, 0, 500_000, 0), "TRACE END"))
    assert folded(run, path, "--where", "duration == 3us") == {"{main};f": 30_000}
    found = table("top", path, "--where", "duration == 3us")["rows"]
    assert [(row["function"], row["file"]) for row in found] == [("f", None), ("{main}", "/a.php")]


def test_a_trace_without_calls_can_follow_others_under_a_filter(run, tmp_path):
    for name in ("a.xt", "b.xt"):
        (tmp_path / name).write_text(trace(entry(1, 0, 0, 0, "{main}"), leave(1, 0, 5, 0), "TRACE END"))
    (tmp_path / "c.xt").write_text("Version: 3.2.0\nFile format: 4\n" + trace("TRACE END"))
    assert run("fold", "-j", 1, "--where", "true", tmp_path, status=0).lines == ["{main} 10"]


PERF = ("app 5/6 [001] 10.000000: 3 cycles:u:\n\t 1 f (/x)\n\n"
        "app 5/7 [002] 10.000250: 9 cycles:\n\t 2 g (/x)\n\n")


@pytest.mark.parametrize("args", [[], ["--where", "true"]])
def test_an_exit_after_its_run_is_damage_and_costs_nothing(run, args):
    text = trace(entry(1, 0, 100, 0, "{main}"), entry(2, 1, 110, 0, "f"), "TRACE END", leave(2, 1, 140, 0),
                 leave(1, 0, 150, 0))
    done = run("fold", *args, stdin=text, status=0)
    assert done.lines == ["{main} 10"] and ":5: this call ends but never began" in done.stderr


def test_perf_events_that_differ_after_a_nul_keep_their_own_columns(table):
    events = ["cycles", "x\0a", "x\0b"]
    text = "".join(f"app 5 1.00000{i}: {10 ** i} {event}: \n\t1 f (a)\n\n" for i, event in enumerate(events))
    stored = table("info", "--where", "true", stdin=text)
    assert [metric["total"] for metric in stored["metrics"] if "\0" in metric["name"]] == [10, 100]


def test_perf_samples(table):
    assert rows(table, PERF, "ts,pid,tid,thread_index,cpu_id,thread,event,cycles") == [
        (0, 5, 6, 1, 1, "app", "cycles:u", None), (250_000, 5, 7, 2, 2, "app", "cycles", 9)]


@pytest.mark.parametrize("args, periods", [([], [3, None]), (["--event-filter", "cycles"], [None, 9])])
def test_period_is_that_of_the_chosen_event(table, args, periods):
    assert rows(table, PERF, "period", *args) == [(period,) for period in periods]


def test_folded_rows_keep_their_order_and_fractions(run, table):
    text = "b 1\na 2.5\nb 0.125\n"
    assert rows(table, text, "ts,stack,samples") == [(None, "b", 1), (None, "a", 2.5), (None, "b", 0.125)]
    assert run("fold", "--where", "samples < 2", stdin=text).stdout == "b 1.125\n"
