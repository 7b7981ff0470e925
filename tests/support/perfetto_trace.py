"""Builds Perfetto traces for tests. A trace is its packets, joined."""

from protobuf import message

CLEARED, NEEDS_STATE = (13, 1), (13, 2)


def packet(*fields, sequence=1):
    return message((1, message((10, sequence), *fields)))


def strings(number, texts):
    return [(number, message((1, iid), (2, text))) for iid, text in enumerate(texts, 1)]


def definitions(names, stacks, path=("lib", "libx.so")):
    """Frame N has the Nth name, or none if that is empty, and rel_pc 16 N. `stacks` maps ids to frames."""
    frames = [(6, message((1, n), (2, n if name else 0), (3, 1), (4, 16 * n)))
              for n, name in enumerate(names, 1)]
    path_ids = list(range(1, len(path) + 1))
    mapping = message((1, 1), (2, 1), (4, 0x7000), (5, 0x9000), (8, 0x1000), (7, path_ids))
    callstacks = [(7, message((1, iid), (2, ids))) for iid, ids in stacks.items()]
    return 12, message(*callstacks, *frames, (19, mapping), *strings(5, names), *strings(17, path),
                       *strings(16, [b"\xab\x01"]))


def start(names, stacks, sequence=1, **options):
    return packet(CLEARED, definitions(names, stacks, **options), sequence=sequence)


def timebase(*fields, sequence=1):
    return packet((59, message((12, message((1, message(*fields)))))), sequence=sequence)


def sample(stack, *fields, sequence=1, pid=7, tid=8):
    return packet(NEEDS_STATE, (66, message((2, pid), (3, tid), (4, stack), *fields)), sequence=sequence)


def dump(totals, *fields, heap=None, pid=7, index=None, continued=None, defined=()):
    """`totals` maps callstack ids to (bytes allocated, bytes freed, allocations, frees)."""
    samples = [message((1, iid), *zip((2, 3, 5, 6), values)) for iid, values in totals.items()]
    process = message((1, pid), (2, samples), (11, heap), *fields)
    return packet((37, message((5, process), (6, continued), (7, index), *defined)))


def perf_sample(stack, ns, *fields, sequence=1, inner=()):
    """As traced_perf writes it. `inner` adds more to the sample, and `fields` to its packet."""
    body = message((1, ns % 4), (2, 7), (3, 8 + ns % 3), (4, stack), (5, 2), (6, ns), *inner)
    return packet((8, ns), NEEDS_STATE, (66, body), (3, 9999), (79, 812), *fields, sequence=sequence)
