"""Profiles of awkward shapes, which are small as files but large if a command takes the square of them."""

import json


def deep_trace(depth, distinct=True):
    """An Xdebug trace of one chain of calls, with some time at every level."""
    lines = ["Version: 3.2.0", "File format: 4", "TRACE START [2024-01-01 00:00:00.000000]"]
    for level in range(1, depth + 1):
        name = f"f{level if distinct else level % 2}"
        lines.append(f"{level}\t{level}\t0\t{level / 1e6:.6f}\t100\t{name}\t1\t\t/a.php\t{level}\t0")
    end = 2 * depth + 1
    lines += [f"{level}\t{level}\t1\t{(end - level) / 1e6:.6f}\t100" for level in range(depth, 0, -1)]
    return "\n".join([*lines, f"\t\t\t{end / 1e6:.6f}\t100", "TRACE END   [2024-01-01 00:00:01.000000]\n"])


def cpuprofile(names, parents, samples):
    """Node 0 is the root; `parents` and `names` describe the others."""
    nodes = [{"id": i + 1, "callFrame": {"functionName": name, "url": "", "lineNumber": -1}, "children": []}
             for i, name in enumerate(["(root)", *names])]
    for child, parent in enumerate(parents, 2):
        nodes[parent]["children"].append(child)
    return json.dumps({"nodes": nodes, "startTime": 0, "endTime": 100 * len(samples) + 100,
                       "samples": [node + 1 for node in samples], "timeDeltas": [100] * len(samples)})


def zigzag(depth, samples):
    """Samples that jump between the ends of two deep stacks."""
    return cpuprofile([f"f{i}" for i in range(2 * depth)], [i if i % depth else 0 for i in range(2 * depth)],
                      [depth * (1 + i % 2) for i in range(samples)])


def long_names(size, stacks):
    """Four names that differ only in their last byte, and many stacks through them."""
    names = ["a" * size + end for end in "bcde"] + [f"f{i}" for i in range(stacks)]
    return cpuprofile(names, [0] * 4 + [1 + i % 4 for i in range(stacks)], list(range(1, stacks + 5)))


def wide(stacks):
    return "".join(f"main;f{i % 1000};g{i} {1 + i % 7}\n" for i in range(stacks))


def dense_graph(functions):
    """An XHProf run in which every function calls every other."""
    edges = {"main()": {"ct": 1, "wt": 2000 * functions}}
    for caller in range(functions):
        edges[f"main()==>f{caller}"] = {"ct": 1, "wt": 1000}
        edges |= {f"f{caller}==>f{callee}": {"ct": 1, "wt": 1 + (caller + callee) % 3}
                  for callee in range(functions) if callee != caller}
    return json.dumps(edges)


def ladder(rungs):
    """An XHProf run with two ways past each rung, so 2^rungs paths."""
    edges = {"main()": {"ct": 1, "wt": 10**9}, "main()==>f0": {"ct": 1, "wt": 10**9}}
    for rung in range(rungs):
        for side in "lr":
            edges[f"f{rung}==>{side}{rung}"] = {"ct": 1, "wt": 5 * 10**8 - 2 * rung - 1}
            edges[f"{side}{rung}==>f{rung + 1}"] = {"ct": 1, "wt": 5 * 10**8 - 2 * rung - 2}
    return json.dumps(edges)


def huge_values():
    """The magnitudes add up to the largest sum that there can be."""
    return f"main;f1 {2**62}\nmain;f2 {2**61}\nmain;f1;f3 -{2**61 - 1}\n"
