"""Writes perf.data files and streams, for what this machine cannot record or a test must know exactly.

    recording = Recording()
    recording.comm(1, 7, "shop").map(2, 7, 0x1000, 0x1000, "/opt/shop").sample(3, 7, [0x1010])
    run("fold", stdin=recording.pipe())
"""

import struct
from dataclasses import dataclass

IP, TID, TIME, READ, CALLCHAIN, ID, CPU, PERIOD = 1, 2, 4, 0x10, 0x20, 0x40, 0x80, 0x100
RAW, BRANCHES, REGISTERS, STACK, IDENTIFIER = 0x400, 0x800, 0x1000, 0x2000, 0x10000
USUAL = IDENTIFIER | IP | TID | TIME | CALLCHAIN | PERIOD
KERNEL, USER = 2**64 - 128, 2**64 - 512
SWITCH_RECORDS, OWN_CLOCK = 1 << 26, 1 << 25
X86_REGISTERS = 0xff0fff
SCHED_SWITCH = (b"name: sched_switch\nID: 1\nformat:\n\tfield:pid_t prev_pid;\toffset:8;\tsize:4;\n"
                b"\tfield:long prev_state;\toffset:12;\tsize:4;\n"
                b"\tfield:pid_t next_pid;\toffset:16;\tsize:4;\n")


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def padded(data, multiple=8):
    return data + b"\0" * (-len(data) % multiple)


def text(value):
    data = padded(value.encode() + b"\0")
    return struct.pack("<I", len(data)) + data


def record(kind, body=b"", misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


ROUND = record(68)


@dataclass
class Event:
    name: str = "cpu-clock"
    type: int = 1
    config: int = 0
    fields: int = USUAL
    period: int = 1
    flags: int = 0
    read_format: int = 0
    branch_type: int = 0
    registers: int = 0

    def attr(self):
        return padded(struct.pack("<IIQQQQQ24xQQ4xi", self.type, 128, self.config, self.period, self.fields,
                                  self.read_format, self.flags | 1 << 18, self.branch_type, self.registers,
                                  1), 128)


class Recording:
    """The first event has the id 1, and so on. A `task` is a process id, or that and a thread id."""

    def __init__(self, *events, machine="x86_64"):
        self.events = events or [Event()]
        self.records = []
        self.build_ids = b""
        self.features = {4: text("0.1-elsewhere"), 6: text(machine)}

    def add(self, *records):
        self.records += records
        return self

    def other(self, kind, ns, task, body, misc=2):
        fields = {TID: struct.pack("<ii", *ids(task)), TIME: words(ns), ID: words(1), CPU: words(0),
                  IDENTIFIER: words(1)}
        ending = b"".join(data for bit, data in fields.items() if self.events[0].fields & bit)
        return self.add(record(kind, body + ending, misc))

    def comm(self, ns, task, name, is_exec=False):
        return self.other(3, ns, task, struct.pack("<ii", *ids(task)) + padded(name.encode() + b"\0"),
                          0x2000 * is_exec)

    def fork(self, ns, task, parent, kind=7):
        (pid, tid), (ppid, ptid) = ids(task), ids(parent)
        return self.other(kind, ns, task, struct.pack("<iiiiQ", pid, ppid, tid, ptid, ns), 0)

    def exit(self, ns, task):
        return self.fork(ns, task, 1, kind=4)

    def map(self, ns, task, start, size, path, offset=0, build_id="", inode=0, protection=5, mode=2):
        identity = struct.pack("<B3x20s", len(build_id) // 2, bytes.fromhex(build_id)) if build_id \
            else words(0, inode, 0)
        body = struct.pack("<ii", *ids(task)) + words(start, size, offset) + identity
        body += struct.pack("<II", protection, 2) + padded(str(path).encode() + b"\0")
        return self.other(10, ns, task, body, mode | 0x4000 * bool(build_id))

    def switch(self, ns, task, is_out, is_preempted=False):
        return self.other(14, ns, task, b"", 0x2000 * is_out | 0x4000 * is_preempted)

    def list_build_id(self, path, build_id):
        body = struct.pack("<i20sB3x", -1, bytes.fromhex(build_id), len(build_id) // 2)
        self.build_ids += record(0, body + padded(str(path).encode() + b"\0"), 0x8002)
        return self

    def sample(self, ns, task, chain=(), period=1, event=0, kernel=(), cpu=0, counters=b"", raw=b"",
               branches=(), registers=(), stack=b""):
        """Chains go from the leaf up."""
        marked = [KERNEL] * bool(kernel) + [*kernel] + [USER] * bool(chain) + [*chain]
        raw = padded(b"size" + raw)[4:]
        fields = {
            IDENTIFIER: words(event + 1), IP: words([*kernel, *chain, 0][0]),
            TID: struct.pack("<ii", *ids(task)),
            TIME: words(ns), ID: words(event + 1), CPU: words(cpu), PERIOD: words(period), READ: counters,
            CALLCHAIN: words(len(marked), *marked), RAW: struct.pack("<I", len(raw)) + raw,
            BRANCHES: words(len(branches)) + b"".join(words(*branch, 0) for branch in branches),
            REGISTERS: words(2 * bool(registers), *registers),
            STACK: words(len(stack)) + stack + words(len(stack)) * bool(stack)}
        body = b"".join(data for bit, data in fields.items() if self.events[event].fields & bit)
        return self.add(record(9, body, 1 if kernel else 2))

    def all_features(self):
        names = b"".join(event.attr() + struct.pack("<I", 1) + text(event.name) + words(number)
                         for number, event in enumerate(self.events, 1))
        features = {2: self.build_ids, 12: struct.pack("<II", len(self.events), 128) + names} | self.features
        return dict(sorted((number, body) for number, body in features.items() if body))

    def pipe(self):
        parts = [b"PERFILE2", words(16)]
        parts += [record(64, event.attr() + words(number)) for number, event in enumerate(self.events, 1)]
        for number, body in self.all_features().items():
            parts.append(record(66, struct.pack("<II", len(padded(body)), 0)) + padded(body) if number == 1
                         else record(80, words(number) + body))
        return b"".join(parts + self.records)

    def file(self, is_closed=True):
        count, data, features = len(self.events), b"".join(self.records), self.all_features()
        attrs = b"".join(event.attr() + words(104 + 8 * i, 8) for i, event in enumerate(self.events))
        start = 104 + 8 * count + len(attrs)
        header = b"PERFILE2" + words(104, 144, 104 + 8 * count, len(attrs), start, len(data) * is_closed, 0,
                                     0,
                                     sum(1 << number for number in features), 0, 0, 0)
        table, offset = b"", start + len(data) + 16 * len(features)
        for body in features.values():
            table += words(offset, len(body))
            offset += len(body)
        ending = table + b"".join(features.values())
        return header + words(*range(1, count + 1)) + attrs + data + ending * is_closed


def ids(task):
    return task if isinstance(task, tuple) else (task, task)


def x86_registers(ip, sp, bp=0, bx=0):
    return [0, bx, 0, 0, 0, 0, bp, sp, ip] + [0] * 11
