"""Random call trees, written as Xdebug's profiler writes them, must come back exactly."""

import random
from collections import Counter

import pytest
from samples import columns
from twins import folded, run_any_way


class Run:
    """One run's text, and for each metric the costs by stack."""

    def __init__(self, rng, calls):
        self.rng = rng
        self.calls_left = calls
        self.ids = {}
        self.costs = {"time": Counter(), "memory": Counter(), "calls": Counter()}
        self.total_by_line = Counter()
        self.lines = ["", "==== NEW PROFILING FILE ====", "version: 1", "creator: xdebug 3.2.0",
                      "positions: line", "", "events: Time_(10ns) Memory_(bytes)", ""]
        self.call(("{main}",))
        self.call(("shutdown",))
        self.text = "\n".join([*self.lines, "summary: 1 1", "", ""])

    def name(self, space, text):
        ids = self.ids.setdefault(space, {})
        if text in ids:
            return f"({ids[text]})"
        ids[text] = len(ids) + 1
        return f"({ids[text]}) {text}"

    def call(self, stack):
        rng, callees = self.rng, []
        while self.calls_left > 0 and len(stack) < 12 and (len(stack) == 1 or rng.random() < 0.55):
            self.calls_left -= 1
            callee = rng.choice("abcd")
            callees.append((callee, rng.randrange(10, 13), self.call((*stack, callee))))
        time, memory = rng.randrange(10 ** rng.choice([1, 3, 8, 10])), rng.randrange(-5, 100)
        for metric, value in (("time", time), ("memory", memory), ("calls", 1)):
            self.costs[metric][stack] += value
        self.lines += [f"fl={self.name('fl', '/a.php')}", f"fn={self.name('fn', stack[-1])}",
                       f"1 {time} {memory}"]
        for callee, line, total in callees:
            self.lines += ["cfl=(1)", f"cfn={self.name('fn', callee)}", "calls=1 0 0", f"{line} {total} 0"]
            self.total_by_line[stack[-1], line] += total
        self.lines.append("")
        return time + sum(total for _, _, total in callees)


@pytest.mark.parametrize("seed", range(12))
def test_appended_runs(run, tmp_path, seed):
    rng = random.Random(seed)
    runs = [Run(rng, rng.randrange(300)) for _ in range(rng.randrange(1, 4))]
    for metric in ("time", "memory", "calls"):
        costs = Counter()
        for one in runs:
            costs.update(one.costs[metric])
        text = "".join(one.text for one in runs)
        assert run_any_way(run, rng, tmp_path, text, "fold", "--strict", "-m", metric).raw == folded(costs)


def test_enough_calls_for_many_merging_passes(run, table):
    big = Run(random.Random(1), 60_000)
    for metric, costs in big.costs.items():
        assert run("fold", "-m", metric, stdin=big.text, status=0).raw == folded(costs)
    rows = columns(table("top", "--by", "line", stdin=big.text), "function", "line", "total")
    assert {("{main}", line, big.total_by_line["{main}", line]) for line in (10, 11, 12)} <= set(rows)


def test_any_cut_gives_only_true_stacks(run):
    whole = Run(random.Random(2), 12)
    true_stacks = {";".join(stack[start:]) for stack in whole.costs["calls"] for start in range(len(stack))}
    for size in range(whole.text.index("fl="), whole.text.index("summary:"), 7):
        result = run("fold", "-m", "calls", stdin=whole.text[:size], status=0)
        assert "cut short" in result.stderr and "call graph" not in result.stderr
        calls = dict(line.split() for line in result.lines)
        assert set(calls) <= true_stacks
        blocks = whole.text[:size].split("\nfn=")[1:]
        assert sum(map(int, calls.values())) == sum(block.count("\n") >= 2 for block in blocks)


class FiberRun(Run):
    """Fibers that start, resume and destroy each other, on a clock whose figures are rounded one by one."""

    def __init__(self, rng, calls, longest_ns=10**9):
        self.longest_ns = longest_ns
        self.rng, self.calls_left, self.ids, self.now_ns, self.waiting = rng, calls, {}, 0, []
        self.costs = {"time": Counter(), "calls": Counter()}
        self.lines = ["version: 1", "creator: xdebug 3.2.0", "events: Time_(10ns) Memory_(bytes)", ""]
        list(self.call(("{main}",)))
        while self.waiting:
            self.calls_left = 0
            list(self.waiting.pop())
        self.text = "\n".join([*self.lines, f"summary: {self.now_ns // 10} 1", "", ""])

    def write(self, stack, start_ns, callees=()):
        own = (self.now_ns - start_ns - sum(ns for _, ns in callees) + 5) // 10
        self.costs["calls"][stack] += 1
        self.costs["time"][stack] += 0 if "Fiber" in stack[-1] else own
        self.lines += [f"fl={self.name('fl', '/a.php')}", f"fn={self.name('fn', stack[-1])}", f"1 {own} 0"]
        for callee, ns in callees:
            self.lines += ["cfl=(1)", f"cfn={self.name('fn', callee)}", "calls=1 0 0",
                           f"2 {(ns + 5) // 10} 0"]
        return stack[-1], self.now_ns - start_ns

    def switch(self, stack):
        start_ns, is_new = self.now_ns, not self.waiting or self.rng.random() < 0.4
        fiber = self.call(("job",)) if is_new else self.waiting.pop(self.rng.randrange(len(self.waiting)))
        if next(fiber, None):
            self.waiting.append(fiber)
        return self.write((*stack, "php::Fiber->start" if is_new else "php::Fiber->resume"), start_ns)

    def call(self, stack):
        rng, start_ns, callees = self.rng, self.now_ns, []
        self.now_ns += rng.randrange(self.longest_ns)
        odds = 1 if stack == ("{main}",) else 0.95 if len(stack) == 1 else 0.55
        while self.calls_left > 0 and len(stack) < 5 and rng.random() < odds:
            self.calls_left -= 1
            choice, left_ns = rng.random(), self.now_ns
            if choice < 0.15 and stack[0] == "job":
                yield True
                callees.append(self.write((*stack, "php::Fiber::suspend"), left_ns))
            elif choice < (0.16 if stack[0] == "job" else 0.5):
                callees.append(self.switch(stack))
            else:
                callees.append((yield from self.call((*stack, rng.choice("abc")))))
        return self.write(stack, start_ns, callees)


@pytest.mark.parametrize("seed, calls", [*((seed, 400) for seed in range(6)), (6, 40_000)])
def test_fibers_have_exact_trees_and_count_once(run, table, seed, calls):
    made = FiberRun(random.Random(seed), calls)
    counted = run("fold", "--strict", "-m", "calls", stdin=made.text, status=0)
    assert counted.raw == folded(made.costs["calls"])
    lines = run("fold", stdin=made.text, status=0).raw.splitlines(keepends=True)
    assert b"".join(line for line in lines if b"Fiber" not in line) == folded(made.costs["time"])
    assert abs(table("top", stdin=made.text)["total"] - made.now_ns // 10) < calls


def test_short_calls_of_fibers_all_find_an_owner(run):
    made = FiberRun(random.Random(7), 20_000, longest_ns=60)
    lines = run("fold", "--strict", "-m", "calls", stdin=made.text, status=0).lines
    assert {line.split()[0].split(";")[0] for line in lines} == {"{main}", "job"}
