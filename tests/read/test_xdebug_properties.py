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


def human(*entries):
    """A format 0 trace of (level, name, line, Fibers alive) entries."""
    lines = [f"    0.0001 {400_000 + 16_432 * alive:10} {'  ' * level}-> {name}() /a.php:{line}\n"
             for level, name, line, alive in [(1, "{main}", 0, 0), *entries]]
    return "TRACE START [2026-01-05 09:00:00]\n" + "".join(lines) + "TRACE END\n"


def test_a_human_trace_tells_fibers_apart_by_their_lines(run):
    text = human((2, "Fiber->start", 50, 0), (2, "a", 50, 1), (3, "Fiber::suspend", 10, 1),
                 (2, "Fiber->start", 51, 1), (2, "b", 51, 2), (3, "Fiber::suspend", 20, 2),
                 (2, "Fiber->resume", 52, 2), (3, "in_b", 21, 2), (2, "Fiber->throw", 53, 1),
                 (3, "in_a", 11, 1), (2, "after", 54, 0))
    done = run("fold", "--strict", stdin=text, status=0)
    assert [line for line in done.lines if "in_" in line or "after" in line] == [
        "{main};Fiber->start;a;in_a 1", "{main};Fiber->start;b;in_b 1", "{main};after 1"]
    assert "some callers were inferred" in done.stderr


def test_a_human_trace_that_leaves_no_doubt_gets_no_note(run):
    text = human((2, "Fiber->start", 50, 0), (2, "a", 50, 1), (3, "Fiber::suspend", 10, 1),
                 (2, "Fiber->resume", 51, 1), (2, "after", 52, 0), (3, "leaf", 30, 0))
    done = run("fold", stdin=text, status=0)
    assert "{main};after;leaf 1" in done.lines and done.stderr == ""


@pytest.mark.parametrize("seed", range(8))
def test_a_human_trace_of_random_switches_keeps_every_call(run, tmp_path, seed):
    rng = random.Random(seed)
    names = ["f", "Fiber->start", "Fiber::suspend", "Fiber->resume"]
    entries = [(rng.randrange(1, 6), rng.choice(names), rng.randrange(9), rng.randrange(3))
               for _ in range(500)]
    done = run_any_way(run, rng, tmp_path, human(*entries), "fold")
    assert sum(int(line.split()[-1]) for line in done.lines) == 501
    assert run("fold", "--where", "true", stdin=human(*entries)).raw == done.raw
