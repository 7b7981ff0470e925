"""Writes the answers of the fixtures in tests/fixtures/firefox from their tables, without stackmill."""

import gzip
import json
import re
from collections import Counter
from pathlib import Path

FOLDER = Path(__file__).parent.parent / "fixtures" / "firefox"


def rows(table):
    if "schema" in table:
        return [{key: row[at] if at < len(row) else None for key, at in table["schema"].items()}
                for row in table["data"]]
    columns = {key: column for key, column in table.items() if isinstance(column, list)}
    return [{key: column[at] for key, column in columns.items()} for at in range(table["length"])]


def gecko_name(process, location):
    if location.startswith("0x"):
        libs = [lib for lib in process["libs"] if lib["start"] <= int(location, 16) < lib["end"]]
        return f"[{libs[0]['name'] if libs else 'unknown'}]"
    location = re.sub(r"(:.*)\[\d+\]$", r"\1", location)
    script = re.fullmatch(r"(.*) \(.+:\d+\)", location) or re.fullmatch(r"(.+?):\d+(:\d+)?", location)
    return script[1] if script else location


def frame_names(process, thread):
    frames = rows(thread["frameTable"])
    if "stringTable" in thread:
        return [gecko_name(process, thread["stringTable"][frame["location"]]) for frame in frames]
    strings = thread.get("stringArray") or process["shared"]["stringArray"]
    names = []
    for func in rows(thread["funcTable"]):
        name = strings[func["name"]]
        if name.startswith("0x"):
            name = f"[{process['libs'][thread['resourceTable']['lib'][func['resource']]]['name']}]"
        names.append(name)
    return [names[frame["func"]] for frame in frames]


def add(process, sums):
    for thread in process["threads"]:
        if not (samples := rows(thread["samples"])):
            continue
        names, paths = frame_names(process, thread), []
        for stack in rows(thread["stackTable"]):
            name = names[stack["frame"]].replace(";", ":")
            paths.append(name if stack["prefix"] is None else f"{paths[stack['prefix']]};{name}")
        for sample in samples:
            sums["samples"][paths[sample["stack"]]] += sample.get("weight", 1)
            sums["cpu"][paths[sample["stack"]]] += sample.get("threadCPUDelta") or 0
    for child in process.get("processes", []):
        add(child, sums)


def main():
    for path in FOLDER.glob("*.json.gz"):
        sums = {"samples": Counter(), "cpu": Counter()}
        add(json.loads(gzip.decompress(path.read_bytes())), sums)
        for metric, stacks in sums.items():
            if lines := sorted(f"{stack} {value}\n".encode() for stack, value in stacks.items() if value):
                (FOLDER / f"{path.name.split('.')[0]}.{metric}.golden").write_bytes(b"".join(lines))


if __name__ == "__main__":
    main()
