"""What `push --watch` takes from a folder, and what it leaves there."""

import fcntl
import os
import resource
import signal
from contextlib import contextmanager

import pytest
from shipping import FIRST_S, Spool, deliver, shipping, waits_for_lock


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def spool(tmp_path):
    return Spool(tmp_path, "shop", 3)


@pytest.mark.slow
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT])
def test_files_are_shipped_as_they_come_until_a_signal(spool, store, ending):
    with shipping(*spool.push(store), "--interval", 1) as shipper:
        shipper.wait_until(lambda: not spool.waiting())
        spool.add(4)
        shipper.wait_until(lambda: not spool.waiting())
        assert "warning" not in shipper.stop(ending)
    spool.check_all_is_shipped(store)


def test_an_empty_folder_is_fine_and_a_missing_one_is_not(run, tmp_path, store):
    spool = Spool(tmp_path, "shop")
    run(*spool.push(store), "--once", status=0)
    spool.folder.rmdir()
    assert f"cannot watch {spool.folder}" in run(*spool.push(store), status=1).stderr


def test_once_ships_a_file_that_was_written_just_now(run, tmp_path, store):
    spool = Spool(tmp_path, "shop")
    (spool.folder / "pool").mkdir()
    (spool.folder / "pool/new.folded").write_text("main;new 5\n")
    run(*spool.push(store), "--once", status=0)
    assert run("fold", "--store", store, "--service", "shop").stdout == "main;new 5\n"
    assert os.listdir(spool.folder / "pool") == []


def test_unreadable_files_are_set_aside_and_named(run, spool, store):
    whole = run("convert", "--to", "mill", stdin="a 1\n", status=0).raw
    for cut, place in (whole[:-1], "cut.mill"), (whole[:-2], "cut.mill.2"):
        deliver(spool.folder / "cut.mill", cut)
        assert f".unreadable/{place}: " in run(*spool.push(store), "--once", status=0).stderr
        assert (spool.folder / ".unreadable" / place).read_bytes() == cut
    assert (spool.stored(store), spool.waiting()) == (set(spool.lines), set())


def test_an_error_in_the_options_sets_nothing_aside(run, spool, store):
    waiting = spool.waiting()
    assert "unknown format" in run(*spool.push(store), "--once", "--from", "mil", status=2).stderr
    assert waiting and spool.waiting() == waiting


@pytest.mark.slow
@pytest.mark.parametrize("name", ["slow.mill", "slow.folded"])
def test_a_file_is_left_alone_while_it_is_open_for_writing(run, tmp_path, store, name):
    spool, text = Spool(tmp_path, "shop"), b"a 1\nb 2\n"
    whole = run("convert", "--to", "mill", stdin=text, status=0).raw if name.endswith("mill") else text
    deliver(spool.folder / name, whole[:-4])
    with open(spool.folder / name, "ab") as producer:
        assert "warning" not in run(*spool.push(store), "--once", status=0).stderr
        assert os.listdir(spool.folder) == [name]
        producer.write(whole[-4:])
    run(*spool.push(store), "--once", status=0)
    assert (run("fold", "--store", store, "--service", "shop").raw, spool.waiting()) == (text, set())


def test_links_bundles_and_temporary_files_stay(run, spool, store, tmp_path):
    elsewhere = Spool(tmp_path, "elsewhere", 1)
    (spool.folder / "folder-link").symlink_to(elsewhere.folder)
    (spool.folder / "file-link").symlink_to(elsewhere.folder / "elsewhere_0000")
    os.mkfifo(spool.folder / "pipe")
    (spool.folder / "test.1.er").mkdir()
    for name in ".hidden", "next.tmp", "test.1.er/log.xml":
        deliver(spool.folder / name, b"a 1\n")
    kept = {path for path in tmp_path.rglob("*") if path.name not in spool.lines}
    run(*spool.push(store), "--once", status=0)
    assert {path for path in tmp_path.rglob("*") if not path.is_relative_to(store)} == kept
    assert spool.stored(store) == set(spool.lines)


def test_a_store_inside_the_folder_is_not_shipped(run, spool):
    store = spool.folder / "store"
    run(*spool.push(store), "--once", status=0)
    files = set(store.rglob("*"))
    run(*spool.push(store), "--once", status=0)
    assert (set(store.rglob("*")), spool.stored(store)) == (files, set(spool.lines))


def test_no_part_of_the_store_can_be_watched(run, spool, store):
    run(*spool.push(store), "--once", status=0)
    for folder in store, next(store.rglob("*.mill")).parent:
        assert "part of a store" in run("push", "--store", store, "--watch", folder, status=2).stderr


@pytest.mark.slow
def test_lack_of_descriptors_is_not_the_fault_of_a_file(spool, store):
    with shipping(*spool.push(store), "--interval", 1) as shipper:
        shipper.wait_until(lambda: not spool.waiting())
        soft, hard = resource.prlimit(shipper.pid, resource.RLIMIT_NOFILE)
        resource.prlimit(shipper.pid, resource.RLIMIT_NOFILE, (3, hard))
        spool.add(3)
        shipper.wait_until(lambda: "Too many open files" in shipper.messages)
        resource.prlimit(shipper.pid, resource.RLIMIT_NOFILE, (soft, hard))
        shipper.wait_until(lambda: not spool.waiting())
        shipper.stop()
    spool.check_all_is_shipped(store)


def append(path, text, time_s):
    with path.open("a") as file:
        file.write(text)
    os.utime(path, (time_s, time_s))


@contextmanager
def held_up(run, spool, store):
    """A shipper that has read the spool, and waits for the store."""
    run("push", "--store", store, "--service", "shop", stdin="first 1\n", status=0)
    lock = os.open(store / "shop", os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    with shipping(*spool.push(store), "--once") as shipper:
        shipper.wait_until(lambda: waits_for_lock(shipper))
        yield shipper
        os.close(lock)
        shipper.wait()


@pytest.mark.parametrize("fate", ["goes on", "is killed before the commit", "is killed after the commit"])
@pytest.mark.parametrize("writer", ["opens it by name", "still holds it"])
def test_a_file_that_grows_while_it_is_shipped_counts_once(run, tmp_path, store, writer, fate):
    spool = Spool(tmp_path, "shop")
    log = spool.folder / "log.folded"
    append(log, "a 100\n", FIRST_S)
    # A link stands for the descriptor of another user's writer, which a shipper cannot see.
    os.link(log, held := tmp_path / "held")
    if fate == "is killed after the commit":
        run("push", "--store", store, "--service", "shop", log, status=0)
    with held_up(run, spool, store) as shipper:
        append(log if writer == "opens it by name" else held, "b 10\n", FIRST_S + 5)
        if fate != "goes on":
            shipper.kill()
    append(log, "c 1\n", FIRST_S + 9)
    run(*spool.push(store), "--once", status=0)
    assert run("fold", "--store", store, "--service", "shop").lines == ["a 100", "b 10", "c 1", "first 1"]
    assert os.listdir(spool.folder) == []


@pytest.mark.parametrize("to", ["folded", "mill"])
def test_a_file_that_is_made_anew_while_it_is_shipped(run, tmp_path, store, to):
    spool = Spool(tmp_path, "shop")
    old, new = (run("convert", "--to", to, stdin=f"{name} 1\n").raw for name in "ab")
    deliver(spool.folder / f"{'x' * 240}.{to}", old)
    with held_up(run, spool, store):
        deliver(spool.folder / f"{'x' * 240}.{to}", new)
    run(*spool.push(store), "--once", status=0)
    assert run("fold", "--store", store, "--service", "shop").lines == ["a 1", "b 1", "first 1"]
