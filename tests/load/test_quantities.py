"""Only equal quantities add up or compare, and their units convert."""

import json

import pytest
from pprof_files import Builder, pprof_of
from samples import PERF, TRACE, columns

CPU = pprof_of({"main;work": 900})
DELAY = pprof_of({"main;lock": 4000}, ("delay", "nanoseconds"))
CALLS = json.dumps({"main()": {"ct": 1, "wt": 50}, "main()==>f": {"ct": 3, "wt": 20}})


def perf(event, period):
    return f"app 1/1 [000] 5.000001: {period} {event}:\n\t10 main (/app)\n\n"


def sampled(count, period_ns):
    builder = Builder(("samples", "count"), ("cpu", "nanoseconds"))
    builder.value_type(11, "cpu", "nanoseconds")
    builder.add(12, period_ns)
    builder.sample(["main"], [count, count * period_ns])
    return builder.encode()


@pytest.mark.parametrize("inputs, metric, total", [
    ((CPU, DELAY, DELAY), [], 900),
    ((DELAY, CPU, CPU), [], 4000),
    ((DELAY, CPU, DELAY), ["-m", "cpu"], 900),
    ((DELAY, CPU, DELAY), ["-m", "time"], 900),
    ((perf("cycles", 500), perf("page-faults", 3), perf("instructions", 9)), [], 500),
    ((perf("cycles", 500), perf("page-faults", 3), "f 5\n"), ["-m", "samples"], 1),
    ((TRACE, CPU, "f 5\n"), [], 2000),
], ids=["cpu", "delay", "chosen", "time", "events", "samples", "wall"])
def test_inputs_that_lack_the_quantity_are_left_out_and_counted(table, files, inputs, metric, total):
    answer = table("top", *files(*inputs), *metric)
    assert answer["total"] == total
    assert [warning.split(",")[0] for warning in answer["warnings"]] == ["2 of 3 inputs left out"]


@pytest.mark.parametrize("inputs, total", [
    ((TRACE, CALLS), 2050),
    ((perf("cycles:u", 500), perf("cpu_atom/cycles/", 30), perf("cpu-cycles", 1)), 531),
    ((perf("cpu-clock", 500), perf("task-clock", 30), CPU), 1430),
    ((pprof_of({"f": 2}, ("inuse_space", "kilobytes")), pprof_of({"f": 5}, ("inuse_space", "bytes"))), 2053),
], ids=["wall", "cycles", "cpu", "bytes"])
def test_one_quantity_adds_up_whatever_its_name_and_unit(table, files, inputs, total):
    answer = table("top", *files(*inputs))
    assert (answer["total"], answer["warnings"]) == (total, [])


def test_an_input_that_is_left_out_gives_no_calls_and_no_run_to_a_mean(table, files):
    with_cpu = json.dumps({"main()": {"ct": 1, "wt": 9, "cpu": 8},
                           "main()==>f": {"ct": 2, "wt": 7, "cpu": 6}})
    answer = table("top", "-m", "cpu", "--mean", *files(CALLS, with_cpu))
    assert columns(answer, "function", "self", "calls") == [("f", 6, 2), ("main()", 2, 1)]


@pytest.mark.parametrize("name", ["x.mill", "callgrind.out"])
def test_quantities_stay_apart_in_a_file_of_several(run, table, files, tmp_path, name):
    run("convert", *files(CPU, DELAY, "f 5\n", PERF), "-o", tmp_path / name, status=0)
    totals = [table("top", tmp_path / name, "-m", metric)["total"] for metric in ("cpu", "delay", "samples")]
    assert totals == [900, 4000, 5]


def test_events_of_several_inputs_share_a_column_in_the_finest_unit(table, files):
    paths = files(pprof_of({"f": 3}, ("cpu", "milliseconds")), pprof_of({"g": 7}, ("cpu", "microseconds")),
                  pprof_of({"h": 2}, ("cpu", "seconds")))
    assert columns(table("events", *paths), "leaf", "cpu") == [("f", 3000), ("g", 7), ("h", 2_000_000)]
    assert table("top", *paths, "--where", "cpu > 1ms && run > 0")["total"] == 2_003_000


@pytest.mark.parametrize("unit, where, kept", [
    ("kilobytes", "v > 1MiB", ["large"]), ("kilobytes", "v > 100", ["large"]),
    ("kilobytes", "v / 1KiB == 2", ["small"]), ("minutes", "v == 120s", ["small"]),
    ("hours", "v > 1d", ["large"]), ("hours", "v + 1 == 3h", ["small"])])
def test_a_filter_converts_units(table, unit, where, kept):
    answer = table("top", "--where", where, stdin=pprof_of({"small": 2, "large": 2000}, ("v", unit)))
    assert [row["function"] for row in answer["rows"]] == kept


def test_a_label_has_one_unit(table):
    profile = pprof_of([("f", 1, ("wait", 2, "seconds")), ("f", 10, ("wait", 2, "milliseconds")),
                        ("f", 100, ("wait", 2000, "milliseconds"))])
    assert [row["self"] for row in table("top", "--by", "label:wait", stdin=profile)["rows"]] == [101, 10]


def test_diff_refuses_two_quantities_unless_it_compares_shares(run, table, files):
    paths = files(pprof_of({"main;a": 1, "main;b": 3}),
                  pprof_of({"main;a": 50, "main;b": 50}, ("delay", "ms")))
    assert "--normalize" in run("diff", *paths, status=1).stderr
    answer = table("diff", *paths, "--normalize")
    assert {("a", 25), ("b", -25)} <= set(columns(answer, "function", "self_delta"))
    assert (answer["total_delta"], len(answer["warnings"])) == (None, 1)
    assert "cannot judge" in run("diff", *paths, "--normalize", "--fail-above", "5", status=1).stderr


def test_diff_compares_samples_of_different_periods_as_time(table, files):
    answer = table("diff", "-m", "samples", *files(sampled(100, 10**7), sampled(1000, 10**6)))
    assert (answer["metric"], answer["total_delta"]) == ("cpu", 0)
    answer = table("diff", "-m", "samples", *files(sampled(100, 10**7), sampled(150, 10**7)))
    assert (answer["metric"], answer["total_delta"]) == ("samples", 50)
