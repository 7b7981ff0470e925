"""The inputs that fuzzing starts from, and their dictionaries. The inputs come from tests/fixtures,
tests/stores, built_seeds.py and findings/.

    seeds.py FOLDER     writes FOLDER/TARGET/seeds/ and FOLDER/TARGET/dictionary
"""

import random
import re
import shutil
import sys
from pathlib import Path

import built_seeds
import mill_format
from packing import unpacked

ROOT = Path(__file__).resolve().parents[2]
PART_END = b"\xff--\xff"
MAX_TEXT_BYTES = 1000

# The sources whose string literals make a target's dictionary, where they are not just its reader's.
SOURCES = {
    "trace-event": ["read/formats/trace_event/*", "read/formats/v8/*"], "cpuprofile": ["read/formats/v8/*"],
    "heapprofile": ["read/formats/v8/*"], "mill": ["model/event_tables.*"],
    "segment": ["store/folder/segment.c"], "filter": ["filter/*", "model/event_tables.*", "store/t*"],
    "viewer": ["viewer/*.c", "model/event_tables.*"], "json": ["codec/json/tokens.c"],
    "speedscope": ["read/formats/speedscope/*"], "perf-data": ["read/formats/perf/data/*"],
    "perf-script": ["read/formats/perf/*.c"], "unwind": [], "symbol-list": ["symbols/kallsyms.c"],
    "sql": ["base/sql_text.c"],
}
TARGETS = sorted({*SOURCES, *(folder.name for folder in (ROOT / "tests" / "fixtures").glob("*/")
                              if folder.is_dir())})

EDGE_VALUES = [b"4294967295", b"4294967296", b"9223372036854775807", b"-9223372036854775808", b"1e308",
               b"18446744073709551615", b"0.0000001", b"\xff" * 9 + b"\x01", b"\xff" * 8 + b"\x7f",
               b"\xff\xff\xff\xff\x0f", b"\x80" * 9 + b"\x01", b"\r\n", b"\\u0000", b"\\ud800", PART_END]

# Detail, chunk, check and variant, as reader.c takes them. Between them they make every check.
OPTIONS = [(0, 0, 0, 0), (0x3f, 6, 1, 0), (0, 40, 1, 0), (0x07, 0, 2, 1), (0x1f, 0, 3, 0), (0x10, 0, 4, 1),
           (0x01, 0, 4, 4), (0x08, 0, 5, 0), (0, 0, 6, 0), (0x40, 0, 0, 5)]


def shortened(data):
    """Text is cut to its first and last lines, since short inputs run faster."""
    if len(data) <= MAX_TEXT_BYTES:
        return data
    first, last = data[:MAX_TEXT_BYTES * 3 // 4], data[-MAX_TEXT_BYTES // 4:]
    return first.rpartition(b"\n")[0] + b"\n" + last.partition(b"\n")[2]


def sections(data):
    """A .mill file as mill.c takes it, or a segment as segment.c does."""
    return PART_END.join(tag + (PART_END + sections(body) if tag == b"STOR" else body)
                         for tag, _, body in mill_format.split(data))


def files(folder):
    """An experiment as gprofng.c takes it."""
    paths = [path for path in sorted(folder.rglob("*")) if path.is_file() and path.parent.name != "archives"]
    return PART_END.join(bytes(path.relative_to(folder)) + b"\n" + path.read_bytes().rstrip(b"\0")
                         for path in paths)


def fixtures(target):
    if target == "segment":
        yield from (sections(path.read_bytes()) for path in sorted(ROOT.glob("tests/stores/*/*/*/*.mill")))
    for path in sorted((ROOT / "tests" / "fixtures" / target).glob("*")):
        if path.name in ("README.md", "settings.json", "symbols") or {".golden",
                                                                      ".damage"} & set(path.suffixes):
            continue
        data = files(path) if path.is_dir() else unpacked(path)
        if target == "mill":
            yield sections(data)
        is_text = path.is_file() and b"\0" not in data and data.count(b"\n") > 10
        yield shortened(data) if is_text and data[:1] not in b"{[" else data


def statements():
    """As sql.c takes them. There are many, so that a replay alone shows a value that survives."""
    pieces = [bytes([byte]) for byte in b"''\"\\\\ \n\r,()#$`[];\xff\xff"]
    pieces += [b"--", b"/*", b"*/", b"$a$", b"a", b"1"]
    generator = random.Random(1)
    return [bytes([choice % 8]) + b"".join(generator.choices(pieces, k=generator.randrange(24)))
            for choice in range(800)]


def seeds(target):
    if target == "sql":
        return statements()
    if target in built_seeds.TEXTS:
        return [text.encode() for text in built_seeds.TEXTS[target]]
    built = [PART_END.join(seed) if isinstance(seed, list) else seed for seed in built_seeds.files(target)]
    if target in ("unwind", "symbol-list"):
        return built
    return [data + bytes(options) for data in [*fixtures(target), *built] for options in OPTIONS]


def write_seeds(target, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for number, data in enumerate(seeds(target)):
        (folder / f"{number:03}").write_bytes(data)
    for path in (ROOT / "tests" / "fuzz" / "findings" / target).glob("*"):
        shutil.copy(path, folder)


def dictionary(target):
    words = set(EDGE_VALUES)
    reader = "read/formats/" + target.split("-")[0]
    patterns = SOURCES.get(target, [f"{reader}.c", f"{reader}/*"])
    for path in (path for pattern in patterns for path in (ROOT / "src").glob(pattern)):
        code = re.sub(rb"(?m)^#include.*|'\\?\"'", b"", path.read_bytes())
        literals = re.findall(rb'"((?:[^"\\\n]|\\.)*)"', code)
        words |= {word for word in literals if re.fullmatch(rb"[^%\\]{2,24}", word) and word.count(b" ") < 3}
    return "".join('"' + "".join(f"\\x{byte:02x}" for byte in word) + '"\n' for word in sorted(words))


if __name__ == "__main__":
    for name in TARGETS:
        write_seeds(name, Path(sys.argv[1], name, "seeds"))
        Path(sys.argv[1], name, "dictionary").write_text(dictionary(name))
