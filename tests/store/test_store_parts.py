"""However often a request of several files is pushed, and whenever, its time counts once."""

import fcntl
import os
import time

import pytest
from run_parts import Run, write_import
from shards_fixture import shards  # noqa: F401
from stores import store_of_each_sort

store = store_of_each_sort


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "profiles"


def stored(store):
    return sorted((row["total"], row.get("outcome")) for row in store.table("runs")["rows"])


def ship(store, folder):
    return store.push("--watch", folder, "--once")


def age(*paths):
    for path in paths:
        os.utime(path, (time.time() - 3600,) * 2)


def test_pushed_and_shipped_it_is_the_run_that_its_files_are(store, table, folder):
    write_import(Run(folder))
    expected = table("runs", folder)["rows"]
    store.push(folder)
    assert "already had 1" in store.push(folder).stderr
    ship(store, folder)
    assert (store.table("runs")["rows"], os.listdir(folder)) == (expected, [])
    assert store.fold("--label", "job=import", "--mean") == ["load 6", "save 315"]


def test_a_run_that_goes_on_is_left_for_later(store, folder):
    job = Run(folder)
    Run(folder, 2).write(1, {"other": 7})
    with job.going_on():
        parts = [job.write(1, {"load": 1}), job.write(2, {"load": 5})]
        assert "1 run left for later" in store.push(folder).stderr
        ship(store, folder)
        assert (stored(store), sorted(folder.iterdir())) == ([(7, "killed")], parts)
        write_import(job)
    ship(store, folder)
    assert (stored(store), os.listdir(folder)) == ([(7, "killed"), (321, "ok")], [])


def test_some_files_of_a_run_are_not_pushed_without_the_rest(store, folder):
    parts = write_import(Run(folder))
    assert "1 run left for later" in store.push(*parts[:2]).stderr
    store.push(*parts)
    assert stored(store) == [(321, "ok")]


@pytest.mark.parametrize("options", [[], ["--label", "version=1"]])
def test_what_the_folders_limit_leaves_is_not_another_run(store, folder, options):
    for part in write_import(Run(folder)):
        store.push(folder, *options)
        part.unlink()
    assert stored(store) == [(321, "ok")]


def test_a_daemon_is_shipped_in_stretches(store, folder):
    job = Run(folder)
    with job.going_on():
        parts = [job.write(part, {"serve": 10 ** part}) for part in (1, 2, 3)]
        age(*parts)
        ship(store, folder)
        ship(store, folder)
        assert (stored(store), list(folder.iterdir())) == ([(110, None)], parts[2:])
        job.write(3, {"serve": 2000})
        job.write(4, {"serve": 30000}, is_last=True)
    ship(store, folder)
    assert (stored(store), os.listdir(folder)) == ([(110, None), (32000, "ok")], [])


def test_a_shipper_that_died_after_joining(run, table, store, folder, tmp_path):
    """It had stored the first two parts, and removed neither file. The run has gone on since."""
    job = Run(folder)
    parts = [job.write(part, {"serve": 10 ** part}) for part in (1, 2, 3)]
    joined = tmp_path / "joined.mill"
    run("merge", *parts[:2], "--events", "-o", joined, status=0)
    store.push(joined)
    joined.rename(parts[0])
    job.write(4, {"serve": 10000}, is_last=True)
    assert table("top", folder)["total"] == 11110
    ship(store, folder)
    assert (stored(store), os.listdir(folder)) == ([(110, None), (11000, "ok")], [])


def test_the_shorter_version_of_a_part_goes_with_the_longer(store, folder):
    job = Run(folder)
    job.write(1, {"load": 1})
    job.write(1, {"load": 2}, is_last=True, version=1)
    ship(store, folder)
    assert (stored(store), os.listdir(folder)) == ([(2, "ok")], [])


def test_one_shipper_at_a_time_joins_parts(store, folder):
    parts = write_import(Run(folder))
    Run(folder, 2).write(1, {"other": 7}, is_last=True)
    other = os.open(folder, os.O_RDONLY)
    fcntl.flock(other, fcntl.LOCK_EX)
    ship(store, folder)
    os.close(other)
    assert (stored(store), sorted(folder.iterdir())) == ([(7, "ok")], parts)
