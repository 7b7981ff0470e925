"""Slow, plain answers for V8's formats and trace events, from whole parsed documents."""

from collections import Counter
from decimal import Decimal
from itertools import accumulate


def name_of(node):
    return node.get("callFrame", node)["functionName"] or "(anonymous)"


def sample_times(profile):
    return list(accumulate(profile["timeDeltas"], initial=profile["startTime"]))[1:]


def cpu_costs(profile, left_out=range(0)):
    """The samples, the wall time and the CPU time of each stack, less the samples at some times."""
    nodes = {node["id"]: node for node in profile["nodes"]}
    parents = {child: node["id"] for node in nodes.values() for child in node.get("children", [])}
    parents |= {node["id"]: node["parent"] for node in nodes.values() if "parent" in node}

    def stack(node):
        return (*stack(parents[node]), name_of(nodes[node])) if node in parents else ()

    timed = sorted(zip(sample_times(profile), profile["samples"]), key=lambda pair: pair[0])
    ends = [time for time, _ in timed[1:]] + [profile.get("endTime", 0)]
    samples, wall = Counter(), Counter()
    for (time, node), end in zip(timed, ends):
        if time not in left_out:
            samples[stack(node)] += 1
            wall[stack(node)] += max(0, end - time)
    cpu = Counter({names: time for names, time in wall.items() if names[-1:] != ("(idle)",)})
    return {"samples": samples, "wall": wall, "cpu": cpu}


def heap_costs(node, stack=()):
    costs = Counter({stack: node["selfSize"]})
    for child in node["children"]:
        costs += heap_costs(child, (*stack, name_of(child)))
    return costs


def nanoseconds(microseconds):
    return round(Decimal(str(microseconds)) * 1000)


def slices_of(events):
    """One thread's slices as [start, end, position, name]."""
    timed = sorted((nanoseconds(event["ts"]), position, event) for position, event in enumerate(events))
    latest = max(ts + nanoseconds(event.get("dur", 0)) * (event["ph"] == "X") for ts, _, event in timed)
    slices, begun = [], []
    for ts, position, event in timed:
        if event["ph"] == "X":
            slices.append([ts, ts + nanoseconds(event.get("dur", 0)), position, event["name"]])
        elif event["ph"] == "B":
            slices.append([ts, latest, position, event["name"]])
            begun.append(slices[-1])
        elif begun:
            begun.pop()[1] = ts
    return sorted(slices, key=lambda piece: (piece[0], -piece[1], piece[2]))


def nested_costs(slices):
    """Each slice goes into the innermost open one that holds it and has the time to spare."""
    costs, held = Counter(), []
    for start, end, _, name in slices:
        while held:
            parent = held[-1]
            excess = max(end - parent["end"], end - start - parent["spare"], 0)
            if parent["end"] > start and excess <= min(1000, (end - start) / 100):
                end -= excess
                parent["spare"] -= end - start
                costs[parent["stack"]] -= end - start
                break
            held.pop()
        stack = (*held[-1]["stack"], name) if held else (name,)
        costs[stack] += end - start
        held.append({"end": end, "spare": end - start, "stack": stack})
    return costs


def wall_costs(events):
    threads, costs = {}, Counter()
    for event in events:
        if event["ph"] in "BEX":
            threads.setdefault((event["pid"], event["tid"]), []).append(event)
    for thread in threads.values():
        costs.update(nested_costs(slices_of(thread)))
    return costs
