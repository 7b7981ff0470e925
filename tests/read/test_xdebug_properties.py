"""Seeded random traces give the answers of a plain twin, however they are delivered."""

import random
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest
from packing import unpacked
from trace_generator import generate_trace
from twins import folded, run_any_way

METRICS = ("time", "calls", "leaf_calls", "memory")
FEATURES = ["plain", "fibers", "destructors", "appended", "mid-request",
            "fibers+destructors+appended+mid-request"]
RECORDED = sorted((Path(__file__).resolve().parents[1] / "fixtures" / "xdebug-trace").glob("*.xt*"))


@dataclass
class Call:
    stack: tuple
    level: int
    parent: "Call"
    is_leaf: bool = True


def read_trace(text):
    """The twin: maps each metric to its costs by stack, one line at a time."""
    costs = {metric: Counter() for metric in METRICS}
    calls, open_calls, current, before = [], {}, None, (0, 0)
    for line in text.split("\n")[:-1]:
        if line.startswith("TRACE START"):
            open_calls, current = {}, None
        if not re.match(r"(\d+\t\d+\t[01]|\t\t)\t\d+\.\d{6}\t\d+", line):
            continue
        level, number, kind, seconds, memory, *rest = line.split("\t")
        now = (int(seconds.replace(".", "")), int(memory))
        if current:
            costs["time"][current.stack] += now[0] - before[0]
            costs["memory"][current.stack] += now[1] - before[1]
        before = now
        if kind != "0":
            current = open_calls.pop(number).parent if number in open_calls else None
            continue
        if not (current and current.stack[-1] == "Fiber->start"):
            while current and current.level >= int(level):
                current = current.parent
        if current:
            current.is_leaf = False
        callers = current.stack if current else ()
        current = open_calls[number] = Call((*callers, rest[0]), int(level), current)
        calls.append(current)
    costs["calls"].update(call.stack for call in calls)
    costs["leaf_calls"].update(call.stack for call in calls if call.is_leaf)
    return costs


def check_against_twin(run, rng, folder, text):
    for metric, costs in read_trace(text).items():
        assert run_any_way(run, rng, folder, text, "fold", "-m", metric).raw == folded(costs), metric


@pytest.mark.arm64
@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("features", FEATURES)
def test_generated_trace_matches_the_twin(run, tmp_path, features, seed):
    rng = random.Random(f"{features} {seed}")
    check_against_twin(run, rng, tmp_path, generate_trace(rng, features.split("+")))


@pytest.mark.arm64
@pytest.mark.parametrize("seed", range(24))
def test_trace_cut_anywhere_matches_the_twin(run, tmp_path, seed):
    rng = random.Random(seed)
    text = generate_trace(rng, rng.choice(FEATURES).split("+"))
    check_against_twin(run, rng, tmp_path, text[:rng.randrange(len(text) // 2, len(text))])


@pytest.mark.arm64
@pytest.mark.parametrize("path", [p for p in RECORDED if "human" not in p.name], ids=lambda path: path.name)
def test_recorded_trace_matches_the_twin(run, tmp_path, path):
    check_against_twin(run, random.Random(path.name), tmp_path, unpacked(path).decode(errors="replace"))


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("command", ["top", "top --by line", "top --by file", "tree", "info"])
def test_every_command_prints_the_same_bytes_any_way(run, tmp_path, command, seed):
    rng = random.Random(seed)
    text = generate_trace(rng, FEATURES[seed % len(FEATURES)].split("+"))
    args = (*command.split(), "--format", "json")
    assert run_any_way(run, rng, tmp_path, text, *args).raw == run(*args, "-j", 1, stdin=text).raw


def test_the_generator_reaches_the_hard_cases():
    text = "".join(generate_trace(random.Random(seed), FEATURES[-1].split("+")) for seed in range(12))
    for needle in ("Fiber->start", "Fiber->resume", "Fiber::suspend", "__destruct", "two\nlines", "\t10.0"):
        assert needle in text
