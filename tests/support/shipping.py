"""Folders of small profiles whose sum is known, and shippers that run beside a test."""

import os
import re
import signal
import subprocess
import time
from contextlib import contextmanager

from command import BINARY, environment, run_command
from shards import CLUSTER

FIRST_S = 1772323200
PATIENCE_SECONDS = 120


def init_cluster(shards, database):
    """The URL of a new store."""
    for shard in 1, 0:
        url = shards.url(database, shard)
        run_command("store", "init", "--store", url, "--cluster", CLUSTER, status=0)
    return url


def varint(number):
    return bytes([number & 127 | 128]) + varint(number >> 7) if number > 127 else bytes([number])


def message(*fields):
    """Protobuf, from pairs of a field's number and an integer or bytes."""
    return b"".join(varint(tag << 3) + varint(value) if isinstance(value, int)
                    else varint(tag << 3 | 2) + varint(len(value)) + value for tag, value in fields)


def pprof(costs, time_s):
    """A profile with a start time, as the sampler's have, in which `main` calls each function of `costs`."""
    names = ["main", *costs]
    ids = range(1, len(names) + 1)
    return message((1, message((1, 1), (2, 2))),
                   *((2, message((1, n), (1, 1), (2, cost))) for n, cost in enumerate(costs.values(), 2)),
                   *((4, message((1, n), (4, message((1, n))))) for n in ids),
                   *((5, message((1, n), (2, n + 2))) for n in ids),
                   *((6, text.encode()) for text in ["", "samples", "count", *names]),
                   (9, time_s * 10**9))


def deliver(path, content):
    """Makes a file appear whole, and long finished."""
    hidden = path.with_name(f".{path.name}")
    hidden.write_bytes(content)
    os.utime(hidden, (FIRST_S, FIRST_S))
    hidden.rename(path)


class Spool:
    """A folder to ship as one service. No two of its profiles share a function that has a cost."""

    def __init__(self, parent, service, count=0):
        self.folder, self.service, self.lines = parent / service, service, {}
        self.folder.mkdir()
        self.add(count)

    def add(self, count):
        """Every third profile is folded text, without a time of its own. The rest are hours apart."""
        for number in range(len(self.lines), len(self.lines) + count):
            name = f"{self.service}_{number:04}"
            costs = {f"{name}_{part}": number + part for part in range(1, 9)}
            self.lines[name] = {f"main;{function} {cost}" for function, cost in costs.items()}
            folded = "".join(f"{line}\n" for line in sorted(self.lines[name])).encode()
            time_s = FIRST_S + number % 6 * 7 * 3600
            deliver(self.folder / name, folded if number % 3 == 2 else pprof(costs, time_s))

    def waiting(self):
        """By the names that they came with, whether or not a shipper has taken them."""
        return {re.sub(r"\.[\d-]+\.shipping$", "", name) for name in os.listdir(self.folder)
                if not name.startswith(".")}

    def push(self, store):
        return ["push", "--store", store, "--service", self.service, "--watch", self.folder]

    def stored(self, store):
        """The names of the profiles in the store. Fails unless each is there whole, and once."""
        answer = run_command("fold", "--store", store, "--service", self.service)
        found = set(answer.lines)
        names = {name for name, lines in self.lines.items() if lines & found}
        assert sorted(answer.lines) == sorted(line for name in names for line in self.lines[name])
        return names

    def check_nothing_is_lost(self, store):
        assert self.stored(store) | self.waiting() == set(self.lines)

    def check_all_is_shipped(self, store):
        assert (self.stored(store), os.listdir(self.folder)) == (set(self.lines), [])

    def finish(self, store):
        """What must hold after any fault: nothing is lost, and the next shipper completes the job."""
        self.check_nothing_is_lost(store)
        run_command(*self.push(store), "--once", status=0)
        self.check_all_is_shipped(store)


class Shipper(subprocess.Popen):
    def __init__(self, *args):
        # Python ignores SIGXFSZ, and so then does the child: a limit on its files acts like a full disk.
        super().__init__([BINARY, *map(str, args)], env=environment(), stdin=subprocess.DEVNULL,
                         stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, restore_signals=False)
        os.set_blocking(self.stderr.fileno(), False)
        self.heard = b""

    @property
    def messages(self):
        self.heard += self.stderr.read() or b""
        return self.heard.decode()

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            assert self.poll() is None and time.monotonic() < deadline, self.messages
            time.sleep(0.02)

    def stop(self, ending=signal.SIGTERM):
        self.send_signal(ending)
        assert self.wait(PATIENCE_SECONDS) == 0, self.messages
        return self.messages


@contextmanager
def shipping(*args):
    with Shipper(*args) as shipper:
        try:
            yield shipper
        finally:
            shipper.kill()


def waits_for_lock(process):
    with open("/proc/locks") as locks:
        return any("->" in line and str(process.pid) in line.split() for line in locks)
