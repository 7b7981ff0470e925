"""Files as the PHP sampler writes them, made from docs/formats/mill.md, and the lock of a run in progress."""

import fcntl
import os
import struct
from contextlib import contextmanager

import mill_format
from protobuf import varint

START_NS, SECOND_NS = 1772323200 * 10**9, 10**9
COLUMN_TYPES = {"ts": 0, "pid": 0, "tid": 0, "thread_index": 0, "source": 7, "stack": 5, "labels": 6,
                "run": 0, "cpu_id": 0, "wall": 0}


def rows(items):
    columns = (b"\0\1" + b"".join(varint(value << 1) for value in column) for column in zip(*items))
    return varint(len(items)) + b"".join(columns)


def encode(start_ns, duration_ns, costs, labels, properties):
    """One run, with a sample for each of `costs`, a millisecond apart."""
    strings = {"": 0}

    def text(value):
        return strings.setdefault(value, len(strings))

    if not costs:
        properties = [*properties, *(("label", f"{key}={value}") for key, value in labels.items())]
    # A set is a list in order of keys, and so is stored from its last label on.
    sets = [(0, text(key), 0, 0, value) if isinstance(value, int) else (0, text(key), text(value), 0, 0)
            for key, value in sorted(labels.items(), reverse=True) if costs]
    ids = range(1, len(costs) + 1)
    lists = [[], [(text(name), 0, 0, 0, 0, 0) for name in costs], [(n, *[0] * 8) for n in ids],
             [(int(n > 1), n) for n in ids], sets, [(text("wall"), text("ns"), 1, 0, 0)],
             [(0, text("mill"), 0, 0, text("wall"), text("ns"), 10**6, start_ns, duration_ns, 1, 13, 0)],
             [(0, 0)], [(0, text(key), text(str(value))) for key, value in properties], []]
    columns = [(text(name), 0, text("ns") * (name in ("ts", "wall")), 0, kind, 0, 0)
               for name, kind in COLUMN_TYPES.items()]
    events = (varint(text("samples")) + rows(columns) + rows([(0, len(columns) - 1, 0, 0, 1, 1, 0, 0)])
              + rows([(n * 10**6, 7, 7, 1, 0, n, len(sets), 1, 0, cost)
                      for n, cost in zip(ids, costs.values())]))
    texts = [value.encode() for value in strings if value]
    dictionaries = rows([(0, len(value)) for value in texts]) + b"".join(texts) + b"".join(map(rows, lists))
    sums = rows([(1, len(sets), n, cost) for n, cost in zip(ids, costs.values())]) + rows([]) * 2
    return mill_format.join([(b"DICT", 1, dictionaries + b"\0\1"), (b"SUMS", 1, sums), (b"EVNT", 0, events)])


class Run:
    """Its parts are a second apart. Other runs of the folder can begin between them."""

    def __init__(self, folder, number=1, start_s=0):
        self.folder, self.id, self.start_s = folder, f"{number:02x}" * 16, start_s
        folder.mkdir(exist_ok=True)

    def write(self, part, costs, *, is_last=False, version=0, properties=(), **labels):
        """A later `version` of a part is longer, and has a name of its own."""
        second = self.start_s + part - 1
        properties = [("run_id", self.id), *properties]
        properties += [("part", part)] * (part > 1 or not is_last) + [("unfinished", 1)] * (not is_last)
        labels = {"service": "shop", "kept": "random", "outcome": "ok" if is_last else "killed"} | labels
        path = self.folder / f"php-20260301T{second:06}.{version:06}Z-{self.id}.mill"
        hidden = path.with_name(f".{path.name}")
        start_ns = START_NS + second * SECOND_NS
        hidden.write_bytes(encode(start_ns, SECOND_NS + version, costs, labels, properties))
        return hidden.rename(path)

    @contextmanager
    def going_on(self):
        folder = os.open(self.folder, os.O_RDONLY)
        try:
            place = int(self.id[:16], 16) >> 4
            fcntl.fcntl(folder, fcntl.F_OFD_SETLK, struct.pack("hhqqi4x", fcntl.F_RDLCK, 0, place, 1, 0))
            yield
        finally:
            os.close(folder)


def write_import(run):
    """Three parts that cost 1, 20 and 300, of which only the last knows its job."""
    return [run.write(1, {"load": 1}), run.write(2, {"load": 5, "save": 15}),
            run.write(3, {"save": 300}, is_last=True, job="import")]


def write_request(folder, number, costs=None, *, start_s=None, trace=None, slow=False, **labels):
    """A run of one file, which by default begins `number` seconds after the others' origin."""
    run = Run(folder, number, number if start_s is None else start_s)
    properties = [("trace_id", trace)] * bool(trace) + [("slow", 1)] * slow
    costs = {"parse": number, "query": 100 + number, "render": 10} if costs is None else costs
    return run.write(1, costs, is_last=True, properties=properties, **labels)
