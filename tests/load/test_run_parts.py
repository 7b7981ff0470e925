"""The files of one request are one run."""

import itertools
import os
import subprocess

import pytest
from command import BINARY, environment
from run_parts import SECOND_NS, START_NS, Run, encode, write_import


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "profiles"


@pytest.fixture
def runs(table):
    return lambda *args: [(row["total"], row.get("outcome"), row.get("job"))
                          for row in table("runs", *args)["rows"]]


def test_one_run_with_the_final_labels(run, table, runs, folder):
    write_import(Run(folder))
    Run(folder, 2, start_s=1).write(1, {"other": 79}, is_last=True)
    assert runs(folder) == [(321, "ok", "import"), (79, "ok", None)]
    assert table("runs", folder)["rows"][0]["time"] == "2026-03-01T00:00:00Z"
    assert table("top", folder, "--mean")["total"] == 200
    for choice in ["--label", "job=import"], ["--where", "job == 'import'"], ["--run", Run(folder).id]:
        done = run("fold", folder, *choice, status=0)
        assert (done.lines, done.stderr) == (["load 6", "save 315"], "")


def test_one_timeline(run, table, folder):
    write_import(Run(folder))
    events = table("events", folder, "--columns", "ts,wall,job,thread_index")["rows"]
    assert [tuple(event.values()) for event in events] == [
        (ms * 10**6, cost, "import", 1) for ms, cost in [(1, 1), (1001, 5), (1002, 15), (2001, 300)]]
    assert run("fold", folder, "--where", "ts > 1s && ts < 2s").lines == ["load 5", "save 15"]


def test_order_and_threads_change_nothing(run, folder):
    parts = write_import(Run(folder))
    other = Run(folder, 2, start_s=1).write(1, {"other": 79}, is_last=True)
    answers = {run("runs", *order, other, "-j", jobs, status=0).stdout
               for order in itertools.permutations(parts) for jobs in (1, 3)}
    assert answers == {run("runs", folder).stdout}


def test_merge_keeps_the_run_and_its_id(run, table, folder, tmp_path):
    parts = write_import(Run(folder))
    run("merge", folder, "--events", "-o", tmp_path / "all.mill", status=0)
    assert table("runs", tmp_path / "all.mill")["rows"] == table("runs", folder)["rows"]
    assert "is an input" in run("merge", folder, "-o", parts[1], status=1).stderr


def test_each_side_of_a_comparison_has_the_whole_run(run, folder):
    write_import(Run(folder))
    assert "321 ns → 321 ns" in run("diff", folder, folder, status=0).stdout


def test_a_last_part_without_samples_gives_its_labels(run, runs, folder):
    job = Run(folder)
    job.write(1, {"load": 9})
    job.write(2, {}, is_last=True, job="import", status=503)
    assert runs(folder, "--where", "status >= 500") == [(9, "ok", "import")]


def test_of_two_versions_the_longer_counts(runs, folder):
    job, short = Run(folder), Run(folder, 2)
    job.write(1, {"load": 100})
    job.write(2, {"load": 10})
    job.write(2, {"load": 20}, version=1)
    short.write(1, {"load": 1})
    short.write(1, {"load": 2}, is_last=True, version=1)
    assert runs(folder) == [(120, "killed", None), (2, "ok", None)]


def test_files_without_parts_stay_runs_of_their_own(runs, folder):
    job = Run(folder)
    job.write(1, {"load": 1}, is_last=True)
    job.write(1, {"load": 2}, is_last=True, version=1)
    (folder / f"other-{job.id}.mill").write_bytes(
        encode(START_NS, SECOND_NS, {"load": 4}, {}, [("run_id", "f" * 32), ("part", 1)]))
    assert [total for total, _, _ in runs(folder)] == [4, 2, 1]


@pytest.mark.parametrize("count", [1, 2])
def test_a_run_that_goes_on_has_no_outcome(runs, folder, count):
    job = Run(folder)
    for part in range(count):
        job.write(part + 1, {"load": 10})
    Run(folder, 2).write(1, {"load": 1})
    with job.going_on():
        assert runs(folder) == [(10 * count, None, None), (1, "killed", None)]
    assert runs(folder)[0] == (10 * count, "killed", None)


def test_a_run_is_not_killed_because_its_end_was_not_named(runs, folder):
    assert runs(*write_import(Run(folder))[:2]) == [(21, None, None)]


@pytest.mark.parametrize("lost, message, strict_status", [([0], "first parts are missing", 0),
                                                          ([0, 1], "first parts are missing", 0),
                                                          ([1], "some of its parts are missing", 1)])
def test_missing_parts_are_said(run, folder, lost, message, strict_status):
    parts = write_import(Run(folder))
    for position in lost:
        parts[position].unlink()
    assert message in run("top", folder, status=0).stderr
    run("top", folder, "--strict", status=strict_status)


def test_a_damaged_part_is_named(run, folder):
    part = write_import(Run(folder))[1]
    part.write_bytes(part.read_bytes()[:-3])
    assert part.name in run("top", folder, status=1).stderr


@pytest.mark.parametrize("command", ["fold", "push"])
def test_files_may_vanish_after_the_listing(run, folder, tmp_path, command):
    """The command reads its inputs in order, so it has listed them all by the time that it opens the pipe."""
    doomed = [*write_import(Run(folder)), Run(folder, 2).write(1, {"other": 1}, is_last=True)]
    Run(folder, 3).write(1, {"kept": 2}, is_last=True)
    os.mkfifo(tmp_path / "pipe")
    store = ["--store", tmp_path / "store", "--service", "shop"] if command == "push" else []
    with subprocess.Popen([BINARY, command, *store, "-j", "1", tmp_path / "pipe", folder], env=environment(),
                          stdout=subprocess.PIPE, text=True) as process:
        with open(tmp_path / "pipe", "wb") as pipe:
            for path in doomed:
                path.unlink()
            pipe.write(encode(START_NS, SECOND_NS, {"piped": 3}, {}, []))
        lines = process.stdout.read().splitlines()
    assert process.returncode == 0
    assert (run("fold", *store).lines if store else lines) == ["kept 2", "piped 3"]
