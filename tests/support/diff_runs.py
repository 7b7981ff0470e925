"""Runs of a made-up shop for the tests of `diff`, with seeded noise and slow-downs to order."""

import json
import random
from collections import Counter

# caller: {callee: calls for each call of the caller}
SHOP = {
    "main()": {"route": 1, "render": 1, **{f"Boot::step{i}": 1 for i in range(40)}},
    "route": {"load_cart": 1, "Hooks::run": 4},
    "load_cart": {"query": 10},
    "render": {"price": 20, "escape": 50},
    "price": {"query": 1, "round": 2},
    "query": {"escape": 2},
}
OWN_US = {"query": 400, "price": 300, "escape": 30, "round": 20, "Hooks::run": 50}


def stacks(calls=None, own=None):
    """Yields (stack, calls, self cost) of the shop, with some calls and costs replaced."""
    graph = {caller: SHOP.get(caller, {}) | (calls or {}).get(caller, {}) for caller in SHOP | (calls or {})}
    costs = OWN_US | (own or {})
    pending = [(("main()",), 1)]
    while pending:
        stack, count = pending.pop()
        yield stack, count, count * costs.get(stack[-1], 2000)
        callees = graph.get(stack[-1], {}).items()
        pending += [((*stack, callee), count * each) for callee, each in callees if each]


def xhprof(draw, slowness_spread=0.15, slowness=1, **changes):
    """The whole run's speed varies by `slowness_spread`, and each stack's by 3% more."""
    slowness *= draw.lognormvariate(0, slowness_spread)
    edges = {}
    for stack, count, cost in stacks(**changes):
        cost = round(cost * slowness * draw.gauss(1, 0.03))
        for depth in range(1, len(stack) + 1):
            edge = edges.setdefault("==>".join(stack[:depth][-2:]), {"ct": 0, "wt": 0})
            edge["wt"] += cost
            edge["ct"] += count if depth == len(stack) else 0
    return json.dumps(edges)


def with_cpu(draw, **changes):
    """The same from a profiler that also measures CPU time, of a run that never waits."""
    edges = json.loads(xhprof(draw, **changes))
    return json.dumps({name: edge | {"cpu": edge["wt"]} for name, edge in edges.items()})


def with_levels(costs):
    """An XHProf run of folded stacks with their self costs, in which each stack is called once."""
    edges, seen = {}, set()
    for stack, cost in costs.items():
        names = ["main()", *stack.split(";")]
        marked = [f"{name}@{names[:i].count(name)}".removesuffix("@0") for i, name in enumerate(names)]
        for depth in range(1, len(names) + 1):
            edge = edges.setdefault("==>".join(marked[:depth][-2:]), {"ct": 0, "wt": 0})
            edge["wt"] += cost
            edge["ct"] += tuple(names[:depth]) not in seen
            seen.add(tuple(names[:depth]))
    return json.dumps(edges)


def sampled(draw, period_us=20, **changes):
    """Folded stacks, as a sampler would find them."""
    names, costs = zip(*((";".join(stack), cost) for stack, _, cost in stacks(**changes)))
    found = Counter(draw.choices(names, costs, k=sum(costs) // period_us))
    return "".join(f"{name} {count}\n" for name, count in found.items())


def paused(draw, plant=0):
    """A run of 600 samples in 200 functions, on a machine whose pauses add some more to 40 of them."""
    names = [f"main;part{i % 7};f{i}" for i in range(200)]
    found = draw.choices(names, [1 / (3 + i) for i in range(200)], k=600)
    found += ["main;part0;plant"] * plant
    counts = Counter(found)
    for stack in draw.choices(found, k=40):
        counts[stack] += draw.randint(1, 25)
    return "".join(f"{stack} {count}\n" for stack, count in counts.items())


def record(folder, profiler, runs, seed, **changes):
    """Fills a new folder with runs, and returns it."""
    folder.mkdir()
    draw = random.Random(seed)
    for number in range(runs):
        (folder / f"run{number}").write_text(profiler(draw, **changes))
    return folder
