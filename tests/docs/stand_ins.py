"""The files that examples speak of as the reader's own, made from our fixtures."""

import shutil
import subprocess
from fnmatch import fnmatch

from command import BINARY, ROOT
from perfetto_trace import dump, sample, start, timebase
from xhprof_runs import xhgui_line

FIXTURES = ROOT / "tests" / "fixtures"
EXAMPLES = ROOT / "examples"
PERF_TEXT = FIXTURES / "perf-script" / "cpu-default.txt.zst"
XHPROF = FIXTURES / "xhprof" / "flags.xhprof"
PERFETTO_START = start(["main", "work"], {1: [1, 2]})


def copy(source):
    """Compression is detected, so a packed fixture serves under any name."""
    return lambda path: shutil.copy(source, path)


def write(data):
    return lambda path: path.write_bytes(data)


def folder_of(source):
    def make(path):
        path.mkdir(exist_ok=True)
        shutil.copy(source, path)
    return make


def program(path):
    subprocess.run(["cc", "-g", "-o", path, EXAMPLES / "sessions.c"], check=True)


def experiment(path):
    program(path.with_suffix(""))
    subprocess.run(["gprofng", "collect", "app", "-H", "on", "-o", path, path.with_suffix("")], check=True)


def requests(path):
    """What the sampler leaves for a web server."""
    path.mkdir()
    script = "stackmill_label('path', '/cart'); stackmill_label('status', 500); usleep(30000);"
    subprocess.run([BINARY, "record", "-qo", path / "request.mill", "--", "php", "-r", script], check=True)


def spx_report(path):
    for ending in ".json", ".txt.gz":
        shutil.copy(FIXTURES / "spx" / f"request{ending}", path.with_suffix(ending))


def store(path):
    """Two versions of a service, at the times that examples ask about."""
    for version, time in (41, "2026-03-01 23:00"), (41, "3h"), (42, "1h"):
        subprocess.run([BINARY, "push", "-q", "--store", path, "--service", "shop", "--time", time, "--label",
                        f"version={version}", "--label", "path=/cart", XHPROF], check=True, env={"TZ": "UTC"})


# By patterns of a word of the command. The first that matches makes the file, unless an example has.
STAND_INS = {
    "*.xt *.xt.gz trace.[*].xt[*]": copy(EXAMPLES / "invoices.xt.zst"),
    "*.xhprof a[123] b[123]": copy(XHPROF),
    "xhgui*": write(xhgui_line({"main()": {"ct": 1, "wt": 9}})),
    "runs/ runs/before runs/after main/ branch/": folder_of(XHPROF),
    "heap*.pb.gz": copy(FIXTURES / "pprof" / "allocs.pb.gz"),
    "*.pb.gz": copy(FIXTURES / "pprof" / "cpu.pb.gz"),
    "heap*.pftrace": write(PERFETTO_START + dump({1: (100, 10, 4, 1)}, heap="libc.malloc")),
    "two-sessions.pftrace": write(
        b"".join(PERFETTO_START + timebase((4, event)) + sample(1) for event in (1, 2))),
    "*.pftrace": write(PERFETTO_START + sample(1)),
    "symbols": write(b""),
    "out/ debug shop": lambda path: path.mkdir(exist_ok=True),
    "*.cpuprofile": copy(FIXTURES / "cpuprofile" / "shop.cpuprofile.zst"),
    "*.heapprofile": copy(FIXTURES / "heapprofile" / "shop.heapprofile.zst"),
    "trace.json*": copy(FIXTURES / "trace-event" / "shop.json.zst"),
    "*.speedscope.json": lambda path: subprocess.run([BINARY, "convert", PERF_TEXT, "-o", path], check=True),
    "cachegrind.out.*": copy(FIXTURES / "callgrind" / "shop.cachegrind"),
    "spx/KEY.json": spx_report,
    "*.dump": copy(FIXTURES / "stackprof" / "wall.dump"),
    "*.pstats": copy(FIXTURES / "pstats" / "payroll.pstats"),
    "*.jfr": copy(FIXTURES / "jfr" / "async.jfr.zst"),
    "app.json.gz": copy(FIXTURES / "firefox" / "samply.json.gz"),
    "spy.txt": copy(FIXTURES / "phpspy" / "verbose.txt"),
    "perf*.txt": copy(PERF_TEXT),
    "perf.data": copy(FIXTURES / "perf-data" / "packed.data"),
    "*.folded": copy(FIXTURES / "folded" / "excimer-v104.txt.zst"),
    "*.mill": copy(FIXTURES / "mill" / "labels.mill"),
    "*.er": experiment,
    "./program": program,
    # Alone it takes 2 ms, in which a busy machine may get no sample.
    "script.php": write(b"<?php usleep(30000); require 'examples/invoices.php';\n"),
    "*app.js": write(b"JSON.stringify(process.versions);\n"),
    "spool": requests,
    "profiles profiles/": store,
}


def provide(folder, word):
    for patterns, make in STAND_INS.items():
        if any(fnmatch(word, pattern) for pattern in patterns.split()):
            if not any(path.is_file() or any(path.iterdir()) for path in folder.glob(word)):
                (folder / word).parent.mkdir(parents=True, exist_ok=True)
                make(folder / word)
            return
