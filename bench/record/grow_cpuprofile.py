"""Repeats a recorded .cpuprofile until it has about 100 MB.

    grow_cpuprofile.py long|wide RECORDED OUTPUT

`long` repeats the samples over one tree, like hours of one loop. `wide` repeats the tree too, each time under
another top function, like a compiler's profile.
"""

import json
import sys
from pathlib import Path
from typing import Any

WANTED_BYTES = 100_000_000
Profile = dict[str, Any]


def encode(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def lengthen(profile: Profile) -> None:
    copies = WANTED_BYTES // len(encode([profile["samples"], profile["timeDeltas"]])) + 1
    profile["samples"] *= copies
    profile["timeDeltas"] *= copies


def widen(profile: Profile) -> None:
    recorded, samples, deltas = profile["nodes"], profile["samples"], profile["timeDeltas"]
    step = max(node["id"] for node in recorded)
    root = recorded[0] | {"children": []}
    profile.update(nodes=[root], samples=[], timeDeltas=[])
    size = shift = 0
    while size < WANTED_BYTES:
        shift += step
        nodes = [node | {"id": node["id"] + shift} for node in recorded]
        for node in nodes:
            if "children" in node:
                node["children"] = [child + shift for child in node["children"]]
        nodes[0]["callFrame"] = root["callFrame"] | {"functionName": f"job{shift // step}"}
        root["children"].append(nodes[0]["id"])
        shifted = [sample + shift for sample in samples]
        profile["nodes"] += nodes
        profile["samples"] += shifted
        profile["timeDeltas"] += deltas
        size += len(encode([nodes, shifted, deltas]))


def main() -> None:
    shape, recorded, output = sys.argv[1:]
    profile = json.loads(Path(recorded).read_text())
    {"long": lengthen, "wide": widen}[shape](profile)
    profile["endTime"] = profile["startTime"] + sum(profile["timeDeltas"])
    Path(output).write_text(encode(profile))


if __name__ == "__main__":
    main()
