"""Faults while shipping, on a folder store and on two real shards: nothing is lost, and nothing counts twice.

Faults come at exact steps, and every step is tried. For a folder a step is a system call, which strace
tampers with; for shards it is a request, which passes through a proxy.
"""

import itertools
import re
import resource
import shutil
import signal
import subprocess
import threading
from collections import Counter
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest
from command import BINARY, environment
from shards import HOST, SERVER
from shards_fixture import shards  # noqa: F401
from shipping import PATIENCE_SECONDS, Spool, deliver, init_cluster, shipping

pytestmark = [pytest.mark.no_tsan, pytest.mark.slow]

DATABASE = "faults"
WRITING = "/^(mkdir|write|pwrite|f(data)?sync|rename|link)"
CHANGING = f"{WRITING},/^unlink"


@pytest.fixture(scope="module")
def database(shards):  # noqa: F811
    return init_cluster(shards, DATABASE)


@pytest.fixture
def cluster(shards, database):  # noqa: F811
    yield shards
    shards.start(0, 1)


@pytest.fixture(params=["folder", pytest.param("shards", marks=pytest.mark.clickhouse)])
def store(request, tmp_path):
    return tmp_path / "store" if request.param == "folder" else request.getfixturevalue("database")


def ship_traced(spool, store, *options):
    """The exit status, and what strace saw. The leak checker cannot work under a tracer."""
    log, env = spool.folder.with_suffix(".calls"), environment()
    env["ASAN_OPTIONS"] += ":detect_leaks=0"
    command = ["strace", "-f", "-o", log, *options, BINARY, *spool.push(store), "--once", "--quiet", "-j1"]
    done = subprocess.run(command, env=env, capture_output=True, timeout=PATIENCE_SECONDS)
    return done.returncode, log.read_text()


def steps_of_folder(tmp_path, calls):
    """Each of `calls` that a shipper makes, from before there is a store, as a name and which one it is."""
    status, log = ship_traced(Spool(tmp_path, "rehearsal", 3), tmp_path / "rehearsed", f"-etrace={calls}")
    counts = Counter(re.findall(r"^\d+ +(\w+)\((?![12],)", log, re.MULTILINE))
    assert status == 0 and any("sync" in call for call in counts)
    return [(call, number + 1) for call, count in counts.items() for number in range(count)]


def test_a_shipper_to_a_folder_is_killed_at_each_step(tmp_path):
    for call, number in steps_of_folder(tmp_path, CHANGING):
        spool, store = Spool(tmp_path, f"{call}{number}", 3), tmp_path / f"store-{call}{number}"
        assert ship_traced(spool, store, f"-einject={call}:signal=KILL:when={number}")[0] == -signal.SIGKILL
        spool.finish(store)


def test_the_disk_of_a_folder_is_full_from_each_step_on(tmp_path):
    for call, number in steps_of_folder(tmp_path, WRITING):
        spool, store = Spool(tmp_path, f"{call}{number}", 3), tmp_path / f"store-{call}{number}"
        status, log = ship_traced(spool, store, f"-einject={call}:error=ENOSPC:when={number}+")
        assert "INJECTED" in log and status == 1 and spool.waiting(), (call, number)
        spool.finish(store)


def test_a_shipper_outlasts_a_full_folder(tmp_path):
    spool, store = Spool(tmp_path, "shop", 3), tmp_path / "store"
    with shipping(*spool.push(store), "--interval", 1) as shipper:
        shipper.wait_until(lambda: not spool.waiting())
        with full_disk(shipper.pid):
            spool.add(3)
            shipper.wait_until(lambda: "tried again" in shipper.messages)
            assert len(spool.waiting()) == 3
        shipper.wait_until(lambda: "works again" in shipper.messages and not spool.waiting())
        shipper.stop()
    spool.check_all_is_shipped(store)


@contextmanager
def full_disk(pid):
    """Fails every write to a file by a process that ignores SIGXFSZ. A small disk would need root."""
    soft, hard = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, hard))
    yield
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (soft, hard))


class Relay(BaseHTTPRequestHandler):
    """Passes a request on. The server's `at_step` is called before and after; if it is true, hangs up."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        is_insert = "INSERT" in unquote(self.path)
        if self.server.at_step(is_insert):
            return
        with closing(HTTPConnection(HOST, self.server.target, timeout=PATIENCE_SECONDS)) as shard:
            shard.request("POST", self.path, body, dict(self.headers))
            response = shard.getresponse()
            answer = response.read()
        if not self.server.at_step(is_insert):
            self.send_response(response.status)
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

    def log_message(self, *_):
        pass


@contextmanager
def proxy(cluster, at_step):
    """Yields the store's URL by way of a Relay."""
    with ThreadingHTTPServer((HOST, 0), Relay) as server:
        server.target, server.at_step = cluster.ports[0], at_step
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://{HOST}:{server.server_port}/{DATABASE}"
        finally:
            server.shutdown()


def ship_with_fault(cluster, spool, step, fault):
    """Calls fault(shipper) before or after an insert. The exit status, or None if there are fewer steps."""
    steps, started = itertools.count(), threading.Event()

    def at_step(is_insert):
        return is_insert and next(steps) == step and started.wait() and fault(shipper)

    with proxy(cluster, at_step) as url, shipping(*spool.push(url), "--once") as shipper:
        started.set()
        status = shipper.wait(PATIENCE_SECONDS)
    return status if next(steps) > step else None


def spools_after_fault(cluster, tmp_path, name, fault, stride=1):
    """Yields a spool and its shipper's exit status for each step. Even steps are before an insert."""
    for step in itertools.count(0, stride):
        spool = Spool(tmp_path, f"{name}{step}", 2)
        status = ship_with_fault(cluster, spool, step, fault)
        if status is None:
            assert step >= 6, "frames, stacks and profiles are an insert each"
            return
        yield spool, status


def test_a_shipper_to_shards_is_killed_at_each_step(cluster, database, tmp_path):
    for spool, status in spools_after_fault(cluster, tmp_path, "killed", lambda ship: ship.kill() or True):
        assert (status, spool.waiting()) == (-signal.SIGKILL, set(spool.lines))
        spool.finish(database)


def test_the_connection_breaks_at_each_step(cluster, database, tmp_path):
    for spool, status in spools_after_fault(cluster, tmp_path, "cut", lambda _: True):
        assert (status, spool.waiting()) == (1, set(spool.lines))
        spool.finish(database)


def test_a_shard_dies_before_each_insert(cluster, database, tmp_path):
    failures = 0
    for spool, status in spools_after_fault(cluster, tmp_path, "died", lambda _: cluster.kill(1), stride=2):
        # An insert needs only the shards that its rows go to.
        assert (status, spool.waiting()) in [(1, set(spool.lines)), (0, set())]
        failures += status
        cluster.start(1)
        spool.finish(database)
    assert failures


def test_the_disk_of_a_shard_is_full(run, cluster, database, tmp_path):
    spool, home = Spool(tmp_path, "full", 20), cluster.folders[1]
    cluster.kill(1)
    cluster.processes[1] = subprocess.Popen([SERVER, f"--config-file={home}/config.xml"], cwd=home,
                                            stderr=subprocess.DEVNULL, restore_signals=False)
    cluster.start(1)
    with full_disk(cluster.processes[1].pid):
        assert "File too large" in run(*spool.push(database), "--once", status=1).stderr
    assert spool.waiting() == set(spool.lines)
    spool.finish(database)


def test_a_shipper_waits_for_a_store_that_is_down_when_it_starts(run, cluster, database, tmp_path):
    spool, refusals = Spool(tmp_path, "late", 6), itertools.count()
    cluster.kill(0)
    run(*spool.push(database), "--once", status=1)
    cluster.start(0)
    with proxy(cluster, lambda _: next(refusals) < 2) as url:
        with shipping(*spool.push(url), "--interval", 1) as shipper:
            shipper.wait_until(lambda: "works again" in shipper.messages)
            assert shipper.stop().count("warning") == 2
    spool.check_all_is_shipped(database)


def test_a_signal_ends_a_shipper_whose_store_hangs(cluster, database, tmp_path):
    spool = Spool(tmp_path, "hung", 2)

    def hang(shipper):
        shipper.terminate()
        shipper.wait(PATIENCE_SECONDS)
        return True

    assert ship_with_fault(cluster, spool, 0, hang) == 0
    spool.finish(database)


def test_files_that_change_or_vanish_during_a_push(run, cluster, database, tmp_path):
    spool = Spool(tmp_path, "changed", 2)
    first, second = sorted(spool.folder.iterdir())

    def meddle(_):
        deliver(first, b"other 7\n")
        next(spool.folder.glob(f"{second.name}*")).unlink()

    assert ship_with_fault(cluster, spool, 0, meddle) == 0
    assert (spool.stored(database), first.read_bytes()) == (set(spool.lines), b"other 7\n")


def test_a_query_fails_while_a_shard_is_down(run, cluster, database, tmp_path):
    spool = Spool(tmp_path, "partial", 20)
    spool.finish(database)
    cluster.kill(1)
    for command in ["fold"], ["top"], ["store", "list"]:
        answer = run(*command, "--store", database, "--service", spool.service, status=1)
        assert answer.stdout == "" and "shard" in answer.stderr
    cluster.start(1)
    spool.check_all_is_shipped(database)


def test_a_batch_is_sent_twice(store, tmp_path):
    spool = Spool(tmp_path, "twice", 6)
    shutil.copytree(spool.folder, tmp_path / "copy")
    spool.finish(store)
    shutil.copytree(tmp_path / "copy", spool.folder, dirs_exist_ok=True)
    spool.add(3)
    spool.finish(store)


def test_two_shippers_both_commit_the_same_batch(run, cluster, database, tmp_path):
    """The second does all its work while the first, which found none of it in the store, is held."""
    spool = Spool(tmp_path, "overtaken", 6)

    def overtake(_):
        run(*spool.push(database), "--once", status=0)

    assert ship_with_fault(cluster, spool, 0, overtake) == 0
    spool.check_all_is_shipped(database)


def test_two_shippers_share_a_folder(store, tmp_path):
    spool = Spool(tmp_path, "shared")
    for _ in range(3):
        spool.add(100)
        with shipping(*spool.push(store), "--once") as one, shipping(*spool.push(store), "--once") as other:
            for shipper in one, other:
                assert (shipper.wait(PATIENCE_SECONDS), "warning" in shipper.messages) == (0, False)
    spool.check_all_is_shipped(store)
