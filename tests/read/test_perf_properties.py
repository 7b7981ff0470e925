"""Seeded random `perf script` text folds to the stacks that it was written from."""

import random
from collections import Counter

import pytest
from twins import folded, run_any_way

COMMANDS = ["app", "pool worker 1", "io:wrk/0", "kworker/u8:2", "7z"]
EVENTS = ["cpu-clock", "cycles:u", "page-faults/period=20/"]
# What perf prints, and the frame's name.
SYMBOLS = [
    ("main", "main"),
    ("add", "add"),
    ("dead beef", "dead beef"),
    ("ns::Parser::next(char const*, int)", "ns::Parser::next"),
    ("(anonymous namespace)::scan(int)", "(anonymous namespace)::scan"),
    ("std::function<void (int)>::operator()(int) const", "std::function<void (int)>::operator()"),
    ("Ptr<T>::operator->", "Ptr<T>::operator->"),
    ("net/http.(*conn).serve", "net/http.(*conn).serve"),
    ("<[u8; 4] as Hash>::hash", "<[u8; 4] as Hash>::hash"),
]
MODULES = ["/usr/bin/app", "/opt/my app (x86)/lib.so", "[kernel.kallsyms]"]


def header(rng, fields, command, period, event):
    ids = rng.randrange(1, 99999)
    parts = [command, f"{ids:5}/{ids + 1:<5}" if "pid" in fields else f"{ids:5}"]
    if "cpu" in fields:
        parts.append(f"[{rng.randrange(64):03}]")
    parts.append(f"{rng.uniform(1, 99999):12.{9 if 'ns' in fields else 6}f}:")
    if "period" in fields:
        parts.append(f"{period:10}")
    return " ".join([*parts, f"{event}: "])


def frame(rng, fields, symbol):
    offset = f"+0x{rng.randrange(4096):x}" if "symoff" in fields else ""
    return f"{rng.getrandbits(rng.choice([12, 47, 64])):16x} {symbol}{offset} ({rng.choice(MODULES)})"


def generate(rng):
    """Returns the text, and the costs by stack of the metrics `period` and `samples` and of each event."""
    fields = {field for field in ("pid", "cpu", "ns", "period", "symoff", "srcline") if rng.random() < 0.6}
    has_chains = rng.random() < 0.8
    events = rng.sample(EVENTS, rng.choice([1, 2, 3]))
    costs = {metric: Counter() for metric in ("samples", *events)}
    lines = []
    for index in range(rng.randrange(20, 150)):
        event = events[index] if index < len(events) else rng.choice(events)
        command, period = rng.choice(COMMANDS), rng.randrange(1, 1 << 33) if "period" in fields else 1
        symbols = rng.choices(SYMBOLS, k=rng.randrange(7) if has_chains else 1)
        if has_chains:
            lines.append(header(rng, fields, command, period, event))
            for symbol, _ in reversed(symbols):
                lines += ["\t" + frame(rng, fields, symbol)] + ["  scan.c:17"] * ("srcline" in fields)
            lines.append("")
        else:
            lines.append(header(rng, fields, f"{command:>16}", period, event) + " "
                         + frame(rng, fields, symbols[0][0]))
        stack = (command.replace(" ", "_"), *(name for _, name in symbols))
        costs[event][stack] += period
        costs["samples"][stack] += event == events[0]
    return "".join(line + "\n" for line in lines), costs | {"period": costs[events[0]]}


@pytest.mark.arm64
@pytest.mark.parametrize("seed", range(48))
def test_generated_text_matches_the_twin(run, tmp_path, seed):
    rng = random.Random(seed)
    text, expected = generate(rng)
    for metric, costs in expected.items():
        assert run_any_way(run, rng, tmp_path, text, "fold", "--strict", "-m", metric).raw == folded(costs)


@pytest.mark.parametrize("where", [[], ["--where", "tid == 1"]])
@pytest.mark.parametrize("small, big", [
    ("cpu_atom/{}/u", "cpu_core/{}/u"), ("cpu_atom/{}:Pu/", "cpu_core/{}:Pu/"),
    ("armv8_cortex_a53/{}/", "armv8_cortex_a72/{}/")])
def test_one_event_on_two_kinds_of_core_is_one(run, table, where, small, big):
    def text(*samples):
        return "".join(f"p 1 1.00000{n}: {period} {event}: \n\t10 f (/p)\n\n"
                       for n, (period, event) in enumerate(samples))
    cycles = [(1, small.format("cycles")), (20, big.format("cycles"))]
    assert run("top", *where, stdin=text(*cycles), status=0).stderr == ""
    data = text(*cycles, (300, big.format("branches")), (4000, small.format("branches")),
                (50000, "cpu_core/cycles/k"), (600000, "cpu_atom/cycles/k"))
    for options, total in [([], 21), (["-m", "samples"], 2), (["-m", "cycles"], 21),
                           (["-m", "branches"], 4300), (["-m", "cycles:k"], 650000),
                           (["-m", big.format("cycles")], 20), (["--event-filter", "branches"], 4300),
                           (["--event-filter", big.format("cycles")], 20)]:
        assert table("top", *options, *where, stdin=data)["total"] == total, options
