"""Small seeds for the targets whose fixtures are missing, large, or short of a feature."""

import json
import struct
import tempfile
import zlib
from pathlib import Path

import gprofng_experiment as er
import perf_data as pd
import perfetto_trace as pf
import samples
from pprof_files import Builder
from protobuf import message, packed

FILTERS = [
    "duration > 1ms && ts < 2.5s", "tid in (1, 2) || !(pid == 0x7f)", "leaf !~ '^std::' ? ts & 15 : -tid",
    'stack ~ "main|a.*b" && leaf != "App\\Cart->add"', "`label.thread` == null", "(ts << 2) % 7 / 2 >= 4KiB",
    "source == 'x' || run * 1.5 + ~ts ^ 3 | 1", "process in (a, 'b')",
]
TERMS = ["version=2, host != web1", 'host in (web1, "web2") && 4h..2h',
         'ts >= "2026-03-01 14:30", 2026-03-01..']
TIMES = ["now", "90s", "1w", "@12", "1772366400", "2026-03-01 14:30", "2026-03-01T14:30:05+01:00"]
QUERIES = [
    "info", "flame width=900 path=0.0 invert=1 search=a", "flame focus=main hide=^a metric=calls",
    "functions search=a sort=total ascending=1 offset=1 limit=5", "functions where=ts>1 from=5 to=900000",
    "callers function={main}", "source function=main()", "culprits", "timeline buckets=9", "memory buckets=9",
    "chart width=50 left=1 right=900000", "events table=calls sort=ts offset=2 limit=3", "store",
    "export as=svg path=0", "export as=pprof", "export as=folded invert=1", "flame where=bytes>9",
]
JSON_TEXTS = [
    '[{"a":1.5,"b":[null],"a key that is long":"x\\n\\u00e9"},\n{"a":"f("x")","c":[%s]},]' % ("12," * 40),
    '{"c": {"a": -NaN, "a": True}, "d": [7, 8]}\nnoise\n{"a":"\\ud83d\\ude00","b":1e3}',
]
TEXTS = {
    "json": [chunks + text for chunks in "\0\x09~" for text in JSON_TEXTS],
    "filter": [f"{table}{text}" for table in "0125" for text in FILTERS]
    + [f"3{text}" for text in TERMS] + [f"4{text}" for text in TIMES],
    "viewer": [f"{profile}" + query.replace(" ", "\n") for profile in range(6) for query in QUERIES],
}

BAKERY_BUILD_ID = "1b418b538bff3b108537dea53d8c9902e506715d"  # of fixtures/perf-data/symbols

CALLGRIND = """\
# callgrind format
version: 1
creator: callgrind-3.19.0
pid: 7
cmd: ./app
part: 1
positions: instr line
event: Cost = Ir + 2 * Dr : Estimate
events: Ir Dr
summary: 60 3
ob=(1) /bin/app
fl=(1) a.c
fn=(1) main
0x10 3 10 1
jcnd=1/2 +4 +1
* *
fi=(2) b.h
cob=(1)
cfi=(1)
cfn=(2) work'2
calls=2 0x40 9
+2 -1 50 2
fn=(2)
0x40 9 50 2
totals: 60 3
"""


def pprof():
    b = Builder(("samples", "count"), ("cpu", "nanoseconds"))
    inlined = b.location((b.function("f", "_Z1fv", "a.c", 3), 4, 2), "main", mapping=b.mapping("/app", 8, 99))
    b.sample([inlined, "drop", b.location(mapping=1, address=16)], [1, 10],
             ("user", "a"), ("size", 8, "bytes"))
    b.sample([inlined], [2, -5])
    b.value_type(11, "cpu", "nanoseconds")
    for number, value in (7, "drop"), (8, "keep"), (9, 5), (10, 6), (12, 10), (13, "note"), (14, "cpu"):
        b.add(number, value)
    return [b.encode()]


def perfetto():
    start = pf.start(["main", "a.b", ""], {1: [1, 2], 2: packed([1, 3])})
    symbols = message((1, "/lib/libx.so"), (2, b"\xab\x01"),
                      (3, message((1, 48), (2, message((1, "inner"))))))
    classes = message((1, "org.shop"),
                      (3, message((1, "a"), (2, "Cart"), (4, message((1, "b"), (2, "add"))))))
    tasks = message((1, message((1, 7), (3, "shop"))), (2, message((1, 8), (2, "render"))))
    clocks = message((1, [message((1, 3), (2, 50)), message((1, 6), (2, 90))]))
    timed = pf.packet((8, 70), (58, 3), (66, message((2, 7), (3, 8), (4, 1), (6, 500))))
    inline = message((5, message((1, message((1, "py"))))), (11, 30))
    return [start + tail for tail in (
        pf.sample(1) + pf.sample(2) + pf.packet((61, symbols))
        + pf.packet((64, classes)) + pf.packet((2, tasks)),
        pf.packet((6, clocks)) + timed + pf.packet((42, 1)) + pf.sample(1),
        pf.dump({1: (100, 10, 4, 1)}, continued=1) + pf.dump({2: (9, 0, 1, 0)}, index=1, heap="art"),
        pf.packet((54, message((1, [1, 2]), (2, [5, 5])))) + pf.packet((135, inline)),
        pf.packet((50, zlib.compress(pf.sample(1)))))]


def parts_of(experiment, descendant=None):
    with tempfile.TemporaryDirectory() as temporary:
        folder = experiment.write(Path(temporary, "a.er"))
        if descendant:
            descendant.write(folder / "_f1.er")
        files = {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    return [bytes(name) + b"\n" + data.rstrip(b"\0") for name, data in sorted(files.items())]


def gprofng():
    ticks, child, heap, others = (er.Experiment(pid) for pid in range(10, 14))
    ticks.maps += ['<event kind="map" object="segment" tstamp="0.1" vaddr="0x9000" size="99" foffset="+0x10" '
                   'modes="0x5" name="a.so"/>', '<event kind="unmap" tstamp="2" vaddr="0x9000"/>']
    ticks.add("profile", 1, "main;hot", 3)
    ticks.add("profile", 10**9, ticks.stack((0x9002,), link=1), 1)
    child.add("profile", 2, "child", 1)
    for ts, event in enumerate([(er.MALLOC, 10, 16, 0), (er.REALLOC, 30, 32, 16), (er.FREE, 0, 32, 0),
                                (er.MMAP, 300, 0x1000, 0), (er.MUNMAP, 100, 0x1064, 0)]):
        heap.add("heaptrace", ts, "main;alloc", *event)
    others.add("hwcounter", 4, "main", 1000, 0.5, b"cycles")
    others.add("synctrace", 5000, "main", er.START + 2001, 0xabc)
    others.add("iotrace", 10, "main", 2, 3, 0, er.START + 9, -1, b"/data")
    others.add("iotrace", 30, "main", 1, 3, 7, er.START + 25, -1, b"")
    return [parts_of(ticks), parts_of(ticks, child), parts_of(heap), parts_of(others)]


def as_json(*documents):
    return [json.dumps(document, separators=(",", ":")).encode() for document in documents]


def speedscope():
    shared = {"frames": [{"name": "main", "file": "m.c", "line": 3, "col": 1}, {"name": "a"}]}
    steps = [{"type": kind, "frame": frame, "at": at}
             for kind, frame, at in zip("OOCC", (0, 1, 1, 0), range(4))]
    profiles = [
        {"type": "sampled", "name": "one", "unit": "bytes",
         "samples": [[0, 1], [0], []], "weights": [1, 2.5, 3]},
        {"type": "evented", "name": "two", "unit": "microseconds",
         "startValue": 0, "endValue": 9, "events": steps}]
    return as_json({"shared": shared, "profiles": profiles}, {"profiles": profiles[1:], "shared": shared})


def call_frame(name):
    return {"functionName": name, "scriptId": "1", "url": "a.js", "lineNumber": 2, "columnNumber": 4}


def cpuprofile():
    nodes = [{"id": 1, "callFrame": call_frame("(root)"), "children": [2]},
             {"id": 2, "callFrame": call_frame("main"), "hitCount": 1, "children": [3],
              "positionTicks": [{"line": 3, "ticks": 1}]},
             {"id": 3, "callFrame": call_frame(""), "hitCount": 2}]
    return as_json({"nodes": nodes, "startTime": 5, "endTime": 90,
                    "samples": [2, 3, 3], "timeDeltas": [4, 9, -2]})


def heapprofile():
    leaf = {"callFrame": call_frame("main"), "selfSize": 64, "id": 2, "children": []}
    head = {"callFrame": call_frame("(root)"), "selfSize": 0, "id": 1, "children": [leaf]}
    return as_json({"head": head, "samples": [{"size": 64, "nodeId": 2, "ordinal": 1}]})


def trace_event():
    def event(phase, name, ts, **more):
        return {"ph": phase, "name": name, "ts": ts, "pid": 1, "tid": 2, **more}

    slices = [event("M", "thread_name", 0, args={"name": "ui"}), event("B", "a", 1, cat="c"),
              event("X", "b", 2.5, dur=3, tdur=1), event("E", "a", 9)]
    nodes = [{"id": 1, "callFrame": call_frame("(root)")},
             {"id": 2, "parent": 1, "callFrame": call_frame("f")}]
    chunk = {"cpuProfile": {"nodes": nodes, "samples": [2, 2]}, "timeDeltas": [3, 4], "lines": [1, 2]}
    profile = [event("P", "Profile", 1, id="0x1", args={"data": {"startTime": 1}}),
               event("P", "ProfileChunk", 9, id="0x1", args={"data": chunk})]
    waits = [event("b", "a", 1, id=0, cat="a"), event("b", "b", 2, id2={"local": 1}),
             event("e", "b", 4, id=1), event("e", "a", 5, id=0, cat="a"), event("X", "c", 3, dur=9)]
    whole = event("I", "CpuProfile", 9, args={"data": chunk})
    sampled = {"samples": [event("P", "", 1, sf=2)],
               "stackFrames": {"1": {"name": "f(a.js:0:0)"}, "2": {"name": "g", "parent": 1}}}
    return as_json(slices, {"traceEvents": profile}, waits, [whole, *profile], sampled)


def perf_data():
    def task(*events):
        recording = pd.Recording(*events).comm(1, 7, "p", is_exec=True).fork(2, (7, 8), 7)
        recording.features[1] = pd.SCHED_SWITCH
        recording.list_build_id("/b", BAKERY_BUILD_ID).map(2, 7, 0x1000, 0x1000, "/b")
        return recording.map(0, -1, 2**63, 99, "[kernel.kallsyms]_text", 2**63, mode=1)

    plain = task().sample(3, 7, [0x1310, 0x1380], kernel=[2**63]).add(pd.ROUND).map(4, 7, 0, 0x1010, "//anon")
    plain.sample(5, (7, 8), [0x1000]).exit(6, 7).other(2, 7, 7, pd.words(1, 5))
    copies = task(pd.Event(fields=pd.USUAL | pd.REGISTERS | pd.STACK, registers=pd.X86_REGISTERS))
    copies.sample(3, 7, registers=pd.x86_registers(0x1310, 0x800, 0x808),
                  stack=pd.words(0x1380, 0, 0x13c0, 0))
    waits = [task(pd.Event(flags=flags), pd.Event("sched:sched_switch", 2, fields=pd.USUAL | pd.RAW))
             .sample(3, 7, [0x1310], event=1, raw=struct.pack("<8xiii", 7, 1, 8)).switch(3, 7, True)
             .switch(10**6, 7, False).sample(2 * 10**6, 7, [0x1310], 9) for flags in (0, pd.SWITCH_RECORDS)]
    group = task(pd.Event("cycles", 0, fields=pd.USUAL | pd.READ | pd.BRANCHES, read_format=12,
                          branch_type=2048))
    group.sample(3, 7, [0x1310], counters=pd.words(1, 9, 1), branches=[(0x1380, 0x1300)])
    packed = task().sample(3, 7, [0x1310])
    body = b"".join(packed.records)
    packed.records = [pd.record(81, b"\x28\xb5\x2f\xfd\0\x50" + (len(body) << 3).to_bytes(3, "little")
                                + body)]
    return [plain.file(), copies.file(), *(each.pipe() for each in (plain, *waits, group, packed))]


def unwind():
    """Each is .eh_frame for the code from 0x1000 on, and then a stack."""
    def entry(body):
        return struct.pack("<I", len(pd.padded(body, 4))) + pd.padded(body, 4)

    common = entry(b"\0\0\0\0\1zRS\0\1\x78\x10\1\3\x0c\7\x08\x90\1")
    rules = [b"\x41\x0e\x10\x86\2\x0a\x43\x0d\6\x41\x0b\x09\3\4",
             b"\x0f\x0b\x77\x08\x80\0\x3f\x1a\x3b\x2a\x33\x24\x22\x10\3\2\x77\x08\x16\6\2\x12\x06"]
    return [[common + entry(struct.pack("<IIIB", len(common) + 4, 0x1000, 0x100, 0) + rule),
             pd.words(0x810, 0x1003, 0x1008, 0x1001, 0)] for rule in rules]


def symbol_list():
    load = pd.words(9, 7, 0x1000, 0x1000, 0x40, 1) + b"first\0"
    move = pd.words(9, 7, 0, 0x1000, 0x1800, 0x40, 1)
    return [b"1000 T _text\n1010 t read\n1800 t play\t[snd]\n", b"1000 40 a->b\n0x1010 0x8 c\n",
            struct.pack("<6I2Q", 0x4A695444, 1, 40, 62, 0, 7, 0, 0)
            + b"".join(struct.pack("<II", kind, 8 + len(body)) + body for kind,
                       body in enumerate([load, move]))]


BUILDERS = {
    "perf-data": perf_data, "unwind": unwind, "symbol-list": symbol_list,
    "xdebug-trace": lambda: [samples.TRACE.encode(), samples.HUMAN_TRACE.encode()],
    "folded": lambda: [samples.FOLDED.encode(), b"a;b 1.5 2\na 3 4\n", "\ufeffa;b 1\r\n".encode("utf-16-le")],
    "perf-script": lambda: [samples.PERF.encode()],
    "callgrind": lambda: [CALLGRIND.encode()],
    "xhprof": lambda: [b'a:2:{s:6:"main()";a:1:{s:2:"wt";i:9;}s:12:"main()==>f@1";a:1:{s:2:"wt";d:2.5;}}',
                       *as_json({"main()": {"ct": 1, "wt": 9}, "main()==>f": {"ct": 2, "wt": 4}})],
    "pprof": pprof, "perfetto": perfetto, "gprofng": gprofng, "speedscope": speedscope,
    "cpuprofile": cpuprofile, "heapprofile": heapprofile, "trace-event": trace_event,
}


def files(target):
    """Each is a file's bytes, or a list of parts."""
    return BUILDERS.get(target, list)()
