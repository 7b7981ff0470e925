"""Writes the Perfetto fixtures from made-up stacks and values, and their answers from the same.

    PYTHONPATH=tests/support python3 tests/programs/perfetto_fixtures.py tests/fixtures/perfetto
"""

import random
import sys
import zlib
from collections import Counter
from pathlib import Path

from perfetto_trace import dump, packet, perf_sample, start
from protobuf import message

NAMES = ["main", "load", "parse", "draw", "malloc", ""]
# The nameless frame gets these from the last packet, outermost first.
SYMBOLS = ["blend", "clamp"]
STACKS = [[1], [1, 2], [1, 2, 3], [1, 2, 3, 3], [1, 2, 3, 5], [1, 4], [1, 4, 6], [1, 4, 6, 5]]
HEAP_METRICS = ("alloc_space", "alloc_objects", "inuse_space", "inuse_objects")


def spelled(stack):
    return ";".join(NAMES[frame - 1] or ";".join(SYMBOLS) for frame in stack)


def ending():
    address = message((1, 16 * len(NAMES)), (2, [message((1, name)) for name in reversed(SYMBOLS)]))
    process = message((1, 7), (3, "shop"))
    return [packet((2, message((1, process)))),
            packet((61, message((1, "/lib/libx.so"), (2, b"\xab\x01"), (3, address))))]


def sampled(chance):
    """Two sequences, each of which twice gives the same ids to other stacks."""
    packets, samples = [], Counter()
    for _ in range(2):
        ids = {sequence: dict(enumerate(chance.sample(STACKS, 6), 125)) for sequence in (1, 2)}
        packets += [start(NAMES, stacks, sequence) for sequence, stacks in ids.items()]
        for _ in range(40):
            sequence, iid = chance.randint(1, 2), chance.randint(125, 130)
            packets.append(perf_sample(iid, 10**12 + len(packets) * 10**6, sequence=sequence))
            samples[spelled(ids[sequence][iid])] += 1
        packets.append(packet((11, b"a packet of another data source"), sequence=3))
    return packets + ending(), {"samples": samples}


def dumped(chance):
    """Three dumps of running totals, each in two packets."""
    clocks = message((1, [message((1, 6), (2, 10**9)), message((1, 4), (2, 0))]))
    packets = [packet((6, clocks)), start(NAMES, dict(enumerate(STACKS, 1)))]
    totals = {iid: (0, 0, 0, 0) for iid in range(1, len(STACKS) + 1)}
    for index in range(0, 6, 2):
        for iid, old in totals.items():
            made, freed = chance.randint(3, 9), chance.randint(0, 2)
            totals[iid] = tuple(map(sum, zip(old, (made * 48 * iid, freed * 48 * iid, made, freed))))
        rows = list(totals.items())
        time = 9, index * 10**9
        packets += [dump(dict(rows[:3]), time, heap="libc.malloc", index=index, continued=1),
                    dump(dict(rows[3:]), time, heap="libc.malloc", index=index + 1)]
    answers = {metric: {} for metric in HEAP_METRICS}
    for stack, (allocated, freed, allocations, frees) in zip(STACKS, totals.values()):
        values = allocated, allocations, allocated - freed, allocations - frees
        for metric, value in zip(HEAP_METRICS, values):
            answers[metric][spelled(stack)] = value
    return packets + ending(), answers


def write(folder, name, packets, answers):
    (folder / f"{name}.pftrace").write_bytes(b"".join(packets))
    for metric, values in answers.items():
        lines = sorted(f"{stack} {value}\n" for stack, value in values.items())
        (folder / f"{name}.{metric}.golden").write_text("".join(lines))


def main(folder):
    chance = random.Random(1)
    write(folder, "samples", *sampled(chance))
    write(folder, "heap", *dumped(chance))
    packets, answers = sampled(chance)
    batches = [b"".join(packets[at:at + 30]) for at in range(0, len(packets), 30)]
    write(folder, "deflated", [packet((50, zlib.compress(batch))) for batch in batches], answers)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
