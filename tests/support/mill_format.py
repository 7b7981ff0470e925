"""A second reader of .mill files, written from docs/formats/mill.md, and a writer of their container."""

import subprocess

import xxhash
from protobuf import read_varint, signed, varint

MAGIC = b"\x89MILL\r\n\x1a"
LISTS = {"mappings": 6, "functions": 6, "frames": 9, "stacks": 2, "labels": 5, "metrics": 5, "sources": 12,
         "offers": 2, "properties": 3, "damage": 6}


def checksum(data):
    return xxhash.xxh3_64_intdigest(data).to_bytes(8, "little")


class Cursor:
    def __init__(self, data):
        self.data, self.at = data, 0

    def take(self, size):
        self.at += size
        return self.data[self.at - size:self.at]

    def number(self):
        value, self.at = read_varint(self.data, self.at)
        return value

    def column(self, count, times=None):
        if not count:
            return []
        mode, factor = self.number(), self.number()
        if mode == 3:
            return [factor >> 1 ^ -(factor & 1)] * count
        values, last = [], 0
        for row in range(count):
            number = self.number() - (mode >= 4)
            if number >= 0:
                base = last if mode & 1 else times[row] if mode & 2 else 0
                last = signed(((number >> 1 ^ -(number & 1)) * factor + base) % 2 ** 64)
            values.append(last if number >= 0 else None)
        return values

    def list(self, fields):
        count = self.number()
        return list(zip(*[self.column(count) for _ in range(fields)]))


def split(data):
    """The sections, unpacked, as (tag, flags, bytes)."""
    file = Cursor(data)
    assert (file.take(8), file.number()) == (MAGIC, 1)
    directory = [(file.take(4), *(file.number() for _ in range(4)), file.take(8))
                 for _ in range(file.number())]
    assert checksum(data[:file.at]) == file.take(8)
    sections = []
    for tag, flags, compression, stored, size, expected in directory:
        body = file.take(stored)
        assert checksum(body) == expected
        if compression:
            body = subprocess.run(["zstd", "-dc"], input=body, capture_output=True, check=True).stdout
        assert len(body) == size
        sections.append((tag, flags, body))
    assert file.at == len(data)
    return sections


def join(sections, version=1, compression=0):
    head = MAGIC + varint(version) + varint(len(sections))
    for tag, flags, body in sections:
        head += tag + varint(flags) + varint(compression) + varint(len(body)) * 2 + checksum(body)
    return head + checksum(head) + b"".join(body for _, _, body in sections)


def read(data):
    """The samples of the default metric by folded stack, and each event table's columns by name."""
    (_, _, dictionaries), (_, _, sums), *others = split(data)
    events = [body for tag, _, body in others if tag == b"EVNT"]
    section, strings = Cursor(dictionaries), [b""]
    for shared, size in section.list(2):
        strings.append(strings[-1][:shared] + section.take(size))
    lists = {name: section.list(fields) for name, fields in LISTS.items()}
    metric = section.number()
    stacks, path = [""], []
    for up, frame in lists["stacks"]:
        function = lists["functions"][lists["frames"][frame - 1][0] - 1]
        path = path[:len(path) - up] + [strings[function[0]].decode()]
        stacks.append(";".join(path))
    section, samples = Cursor(sums), {}
    keys = section.list(3)
    for (_, _, stack), value in zip(keys, [section.column(len(keys)) for _ in lists["metrics"]][metric]):
        samples[stacks[stack]] = samples.get(stacks[stack], 0) + value
    tables = {}
    for body in events:
        section = Cursor(body)
        table = tables[strings[section.number()].decode()] = {}
        columns, _, count = section.list(7), section.list(8), section.number()
        for column in columns:
            table[strings[column[0]].decode()] = section.column(count, table.get("ts"))
    return samples, tables


def read_runs(data):
    """Each run's time in ns, whether that is only its file's, and its id in hexadecimal."""
    body, = (body for tag, _, body in split(data) if tag == b"RUNS")
    return [(time_ns, bool(is_files), f"{high % 2 ** 64:016x}{low % 2 ** 64:016x}")
            for time_ns, is_files, _, high, low in Cursor(body).list(5)]
