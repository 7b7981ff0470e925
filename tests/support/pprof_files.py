"""Building pprof files, and turning one into plain values without stackmill."""

import gzip
import re
from collections import Counter

from protobuf import decode, message, numbers, packed, signed


class Builder:
    """Each method adds a message, and gives its id where it has one."""

    def __init__(self, *types):
        self.strings, self.fields = {"": 0}, []
        for name, unit in types or [("samples", "count")]:
            self.value_type(1, name, unit)

    def text(self, text):
        return self.strings.setdefault(text, len(self.strings))

    def add(self, number, value):
        self.fields.append((number, self.text(value) if isinstance(value, str) else value))

    def value_type(self, number, name, unit):
        self.add(number, message((1, self.text(name)), (2, self.text(unit))))

    def numbered(self, number, *fields):
        self.add(number, message((1, row := 1 + sum(known == number for known, _ in self.fields)), *fields))
        return row

    def mapping(self, path, start=0, end=0, offset=0, build_id=""):
        texts = (5, self.text(path)), (6, self.text(build_id))
        return self.numbered(3, (2, start), (3, end), (4, offset), *texts)

    def function(self, name, link_name="", file="", line=0):
        return self.numbered(5, *enumerate(map(self.text, (name, link_name, file)), 2), (5, line))

    def location(self, *lines, mapping=0, address=0, folded=0):
        """`lines` are (function id, line, column) or names, innermost first."""
        lines = [(self.function(line),) if isinstance(line, str) else line for line in lines]
        encoded = [message(*enumerate(line, 1)) for line in lines]
        return self.numbered(4, (2, mapping), (3, address), (4, encoded), (5, folded))

    def label(self, key, value, unit=""):
        content = (2, self.text(value)) if isinstance(value, str) else (3, value)
        return message((1, self.text(key)), content, (4, self.text(unit)))

    def sample(self, stack, values, *labels):
        """`stack` has location ids or names, outermost first."""
        ids = [self.location(item) if isinstance(item, str) else item for item in reversed(stack)]
        encoded = [self.label(*item) for item in labels]
        self.add(2, message((1, packed(ids)), (2, packed(values)), (3, encoded)))

    def encode(self):
        return message(*self.fields, (6, list(self.strings)))


def parse(data):
    """All that a file says, free of ids. `samples` maps (locations, labels, position of a type) to a sum."""
    top = decode(gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data)
    strings = [text.decode() for text in top[6]]

    def record(fields, *kinds):
        values = [fields.get(number, [0])[-1] for number in range(1, len(kinds) + 1)]
        return tuple(kind(value) for kind, value in zip(kinds, values))

    def table(number, *kinds):
        rows = [record(decode(item), int, *kinds) for item in top.get(number, [])]
        return {row[0]: row[1:] for row in rows}

    text = strings.__getitem__
    mappings, functions = table(3, int, int, int, text, text), table(5, text, text, text, int)
    locations = {}
    for fields in map(decode, top.get(4, [])):
        row, mapping, address, _, folded = record(fields, int, mappings.get, int, bool, int)
        lines = tuple(record(decode(line), functions.get, int, int) for line in fields.get(4, []))
        locations[row] = (mapping, address, lines, folded)
    samples = Counter()
    for fields in map(decode, top.get(2, [])):
        stack = tuple(locations[row] for row in reversed(numbers(fields.get(1, []))))
        labels = [record(decode(label), text, text, signed, text) for label in fields.get(3, [])]
        for position, value in enumerate(numbers(fields[2])):
            samples[stack, tuple(sorted(labels, key=lambda label: label[0])), position] += signed(value)
    types = [record(decode(item), text, text) for item in top[1]]
    return {
        "types": types,
        "default": text(top.get(14, [0])[-1]) or types[-1][0],
        "samples": {key: value for key, value in samples.items() if value},
        "program": next(iter(mappings.values()), None),
        "period": (record(decode(top.get(11, [b""])[-1]), text, text), top.get(12, [0])[-1]),
        "times": (top.get(9, [0])[-1], top.get(10, [0])[-1]),
        "comments": [text(index) for index in numbers(top.get(13, []))],
        "texts": [text(top.get(number, [0])[-1]) for number in (7, 8, 15)],
    }


def pprof_of(stacks, metric=("cpu", "nanoseconds")):
    """From {stack: value} or (stack, value, label...). Stacks are folded, of frames `name@file:line`."""
    builder = Builder(metric)
    for stack, value, *labels in stacks.items() if isinstance(stacks, dict) else stacks:
        frames = [re.fullmatch(r"([^@]*)@?(.*?):?(\d*)", frame).groups() for frame in stack.split(";")]
        builder.sample([builder.location((builder.function(name, file=file), int(line or 0)))
                        for name, file, line in frames], [value], *labels)
    return builder.encode()
