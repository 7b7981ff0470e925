"""The right answer to a query, worked out from a fixture's description in the plainest way.

An answer is a dict of parts. Each part is a figure, or a list of rows in no particular order.
"""

import re
from collections import defaultdict
from itertools import pairwise

from parity_fixtures import UNIT_SIZES, Sample

# The roles whose callers and callees are compared.
SUBJECTS = "PDI"


def key_of(fixture, row):
    """What rows call a function by: its name, and its file and line too if the fixture has namesakes."""
    return (row["function"], row["file"], row["line"]) if fixture.has_namesakes else row["function"]


def place_of(fixture, function):
    """Where several deploys have a function, it has the path of the first."""
    file = function.file and fixture.runs[0].folder + function.file
    return {"function": function.name, "file": file, "line": function.line}


def function_key(fixture, function):
    return key_of(fixture, place_of(fixture, function))


def subjects(fixture):
    return [function_key(fixture, fixture.role(letter)) for letter in SUBJECTS]


def matches(pattern, function):
    spellings = [function.name, function.stored, function.system_name or function.name]
    try:
        expression = re.compile(pattern)
    except re.error:
        expression = None
    return any(pattern in name or expression and expression.search(name) for name in spellings)


def shown_name(function, others):
    """With the shortest end of its path that tells it from its namesakes, and its line if none does.
    No selection changes it."""
    namesakes = [other for other in others if other.name == function.name and other != function]
    if not namesakes:
        return function.name
    parts = function.file.split("/")
    files = [other.file.split("/") for other in namesakes if other.file != function.file]
    count = next(n for n in range(1, len(parts) + 1) if all(file[-n:] != parts[-n:] for file in files))
    line = f":{function.line}" if len(files) < len(namesakes) else ""
    return f"{function.name} ({'/'.join(parts[-count:])}{line})"


def load(fixture, query):
    """Gives the runs that count, whether all of them count calls, and their samples that pass the filter,
    with the values `cost` and `calls`."""
    offered = [metric for run in fixture.runs for metric in run.metrics]
    quantity = next(metric.quantity for metric in offered if query.metric in (None, metric.name))
    unit = min(UNIT_SIZES[metric.unit] for metric in offered if metric.quantity == quantity)
    runs, samples = [], []
    for run in fixture.runs:
        own, where = run.samples(fixture.cast), query.where
        if quantity not in own[0].values:
            continue
        is_about_run = where and where.label and len({s.labels.get(where.label) for s in own}) == 1
        if is_about_run and not where.accepts(own[0]):
            continue
        runs.append(run)
        samples += [sample for sample in own if not where or where.accepts(sample)]
    divisor = len(runs) if query.mean else 1
    has_calls = all("calls" in (metric.quantity for metric in run.metrics) for run in runs)
    return runs, has_calls, [
        sample._replace(values={"cost": sample.values[quantity] / unit / divisor,
                                "calls": sample.values["calls"] / divisor if has_calls else 0})
        for sample in samples]


def reshape(samples, query, matching):
    """Gives (stack, cost, calls). Focus and ignore see the frames that are then removed."""
    found = []
    for stack, values, _, inlined in samples:
        if query.focus and matching["focus"].isdisjoint(stack) or not matching["ignore"].isdisjoint(stack):
            continue
        kept = [i for i, function in enumerate(stack)
                if function not in matching["hide"] and (not query.show or function in matching["show"])
                and not (query.no_inline and i in inlined)]
        # A removed frame's calls are not its caller's, unless calls are the cost that is asked about.
        calls = values["calls"] if len(stack) - 1 in kept or query.metric == "calls" else 0
        if values["cost"] or calls:
            found.append((tuple(stack[i] for i in kept), values["cost"], calls))
    return found


def add_up(stacks, items_of, calls_pass_up=False):
    """{item: [self, total, calls]}. A stack's last item gets its self cost. One that recurs counts once."""
    sums = defaultdict(lambda: [0, 0, 0])
    for stack, cost, calls in stacks:
        items = list(items_of(stack))
        for item in set(items):
            is_own = item == items[-1]
            sums[item][0] += cost * is_own
            sums[item][1] += cost
            sums[item][2] += calls * (is_own or calls_pass_up)
    return sums


def prefixes(stack):
    return [stack[:end + 1] for end in range(len(stack))]


def estimated_samples(fixture, tree, true_samples):
    """A call graph has no stacks, so the command's estimate stands in for them. It must leave each function
    its true self cost and calls. Patterns and all reports are then worked out from it, as from any stacks."""
    def by_leaf(samples):
        sums = add_up([(s.stack, s.values["cost"], s.values["calls"]) for s in samples], lambda s: s[-1:])
        return {function_key(fixture, leaf): [round(figure, 3) for figure in figures]
                for leaf, figures in sums.items() if any(figures)}

    functions = {function_key(fixture, function): function for function in fixture.cast}
    samples = [Sample(tuple(functions[key] for key in path), {"cost": cost, "calls": calls or 0}, {})
               for path, cost, _, calls in tree]
    assert by_leaf(samples) == by_leaf(true_samples), f"{by_leaf(samples)} is not {by_leaf(true_samples)}"
    return samples


def answer(fixture, query, estimate):
    """`estimate(query)` gives the rows of the command's `tree`."""
    runs, has_calls, samples = load(fixture, query)
    matching = {name: {f for f in fixture.cast if any(matches(text, f) for text in getattr(query, name))}
                for name in ("focus", "ignore", "hide", "show")}
    keys = {function: function_key(fixture, function) for function in fixture.cast}
    flat = stacks = reshape(samples, query, matching)
    has_edges = not all(run.has_stacks for run in runs)
    # A pattern to ignore or hide that matches nothing leaves a call graph exact.
    is_estimated = has_edges and bool(query.focus or query.show or any(matching.values()))
    if has_edges:
        tree = estimate(query._replace(focus=(), ignore=(), hide=(), show=()))
        stacks = reshape(estimated_samples(fixture, tree, samples), query, matching)
        flat = stacks if is_estimated else flat

    def rows(sums):
        return [(item, cost, total, calls if has_calls else None)
                for item, (cost, total, calls) in sums.items()]

    def paths(sums):
        return [(tuple(map(keys.get, path)), *figures) for path, *figures in rows(sums)]

    table, whole = add_up(flat, tuple), sum(cost for _, cost, _ in flat)
    edges = [(keys[a], keys[b], total, calls) for (a, b), _, total, calls in rows(add_up(flat, pairwise))]
    return {
        "total": whole,
        "estimated": is_estimated,
        "functions": [(*place_of(fixture, f).values(), *figures) for f, *figures in rows(table)],
        "names": [(keys[function], shown_name(function, fixture.cast)) for function in table],
        "callers": neighbours(fixture, edges),
        "tree total": whole,
        "tree estimated": has_edges,
        "tree": paths(add_up(stacks, prefixes)),
        "inverted tree": paths(add_up(stacks, lambda stack: prefixes(stack[::-1]), calls_pass_up=True)),
    }


def neighbours(fixture, edges):
    """From (caller, callee, total, calls), the rows (subject, role, the other function, total, calls)."""
    wanted = subjects(fixture)
    return ([(callee, "caller", caller, *figures) for caller, callee, *figures in edges if callee in wanted] +
            [(caller, "callee", callee, *figures) for caller, callee, *figures in edges if caller in wanted])
