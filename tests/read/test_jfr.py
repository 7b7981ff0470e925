"""Reading Java Flight Recorder files. Real ones are among the fixtures."""

import struct

import pytest
from jfr_files import START_NS, TYPES, Chunk, encode, event

SAMPLE, LOCK, WALL = "jdk.ExecutionSample", "jdk.JavaMonitorEnter", "profiler.WallClockSample"


def sampled(*names, **options):
    chunk = Chunk(**options)
    for name in names:
        chunk.add(SAMPLE, chunk.stack(name))
    return chunk


def fold(run, data, *args):
    return run("fold", *args, stdin=data, status=0).lines


def damage(table, data):
    return [entry["kind"] for entry in table("info", stdin=data)["damage"]]


@pytest.mark.parametrize("threads", [1, 3])
def test_ids_hold_for_one_chunk(run, tmp_path, threads):
    chunks = [sampled("fg"[i % 2], "h", first_id=2 + i * 100).encode() for i in range(20)]
    (tmp_path / "input").write_bytes(b"".join(chunks))
    assert run("fold", "-j", threads, tmp_path / "input").lines == ["app.A.f 10", "app.A.g 10", "app.A.h 20"]


def test_hidden_methods_lines_and_no_stack(run, table):
    chunk = Chunk()
    chunk.add(SAMPLE, chunk.stack((7, chunk.method("f")), (1, chunk.method("glue", hidden=True)), "g"))
    data = chunk.add(SAMPLE, 0).encode()
    assert fold(run, data, "--strict") == ["[unknown] 1", "app.A.f;app.A.g 1"]
    rows = table("top", "--by", "line", stdin=data)["rows"]
    assert {row["function"]: row["line"] for row in rows} == {
        "app.A.f": 7, "app.A.g": None, "[unknown]": None}


def test_every_form_of_string(run):
    chunk = Chunk()
    pooled = chunk.constant("java.lang.String", "pooled")
    for name in (encode(2, pooled), encode(4, [0x3b1, 0x20ac, 0x61]), encode(5, 2, b"\xe9t"), "größe"):
        chunk.add(SAMPLE, chunk.stack((0, chunk.method(name))))
    assert set(fold(run, chunk.encode())) == {f"app.A.{name} 1" for name in ("pooled", "α€a", "ét", "größe")}


def test_times_threads_and_locks(run, table):
    first, second = Chunk(ticks_per_s=3), Chunk(START_NS + 5 * 10**9)
    first.add(LOCK, first.stack("f"), 1, 0xabc, first.class_named("app/Till"), ticks=6,
              thread=first.constant("java.lang.Thread", 41, "clerk", "os"))
    second.add("jdk.ThreadPark", second.stack("g"), 9, ticks=1,
               thread=second.constant("java.lang.Thread", 42, b"\0", "GC"))
    data = first.encode() + second.encode()
    rows = table("events", "--table", "sync", stdin=data)["rows"]
    assert [(row["ts"], row["tid"], row["kind"], row["duration"]) for row in rows] == [
        (2 * 10**9, 41, "monitor", 333_333_333), (5 * 10**9 + 1, 42, "park", 9)]
    assert fold(run, data, "-m", "delay", "--where", "ts < 3s") == ["app.A.f 333333333"]
    assert fold(run, data, "-m", "lock", "--root-label", "class") == ["app.Till;app.A.f 333333333"]
    assert fold(run, data, "-m", "park", "--root-label", "thread") == ["GC;app.A.g 9"]


def test_allocation_buffers_count_only_without_allocation_samples(run):
    chunk = Chunk()
    chunk.add("jdk.ObjectAllocationInNewTLAB", chunk.stack("small"), 16, 4096)
    chunk.add("jdk.ObjectAllocationOutsideTLAB", chunk.stack("large"), 9000)
    assert fold(run, chunk.encode()) == ["app.A.large 9000", "app.A.small 4096"]
    assert fold(run, chunk.add("jdk.ObjectAllocationSample", chunk.stack("f"), 5).encode()) == ["app.A.f 5"]


def test_the_wall_interval_holds_for_later_chunks(table):
    first, second = Chunk(), Chunk()
    first.setting("wall", "7000")
    later = second.add(WALL, second.stack("f"), 3).encode()
    stated, guessed = table("top", stdin=first.encode() + later), table("top", stdin=later)
    assert (stated["total"], stated["estimated"]) == (21_000, False)
    assert (guessed["total"], guessed["estimated"]) == (150_000_000, True)


@pytest.mark.parametrize("settings, quantity, period", [
    ({"period": "20 ms"}, "cpu samples", "20.0 ms"),
    ({"event": "itimer", "interval": "0"}, "cpu samples", "10.0 ms"),
    ({"event": "cache-misses", "interval": "1000"}, "cache-misses samples", None),
    ({"event": "cpu-cycles", "interval": "1000"}, "cycles samples", None)])
def test_what_was_sampled(run, table, settings, quantity, period):
    chunk = sampled("f")
    for name, value in settings.items():
        chunk.setting(name, value)
    data = chunk.encode() + sampled("f").encode()
    assert [metric["quantity"] for metric in table("info", stdin=data)["metrics"]] == [quantity]
    periods = [" ".join(line.split()[2:4]) for line in run("info", stdin=data).lines if " period " in line]
    assert periods == ([period] if period else [])


def test_samples_are_the_default_whatever_comes_first(table):
    chunk = Chunk()
    data = chunk.add(LOCK, chunk.stack("f"), 1, 0, 0).encode() + sampled("g").encode()
    assert table("top", stdin=data)["metric"] == "samples"
    assert table("top", stdin=Chunk().encode())["total"] == 0


def test_other_events_with_stacks_are_named(run):
    chunk = sampled("f").add("jdk.NativeMethodSample", 1)
    chunk.events.append(event(chunk.ids["jdk.CPULoad"], bytes(8)))
    result = run("fold", "--strict", stdin=chunk.encode() * 2, status=0)
    assert result.stderr.endswith("these were not read: jdk.NativeMethodSample (2)\n")


def test_a_cut_leaves_the_events_whose_constants_are_there(run, table):
    whole, chunk = sampled("a").encode(), sampled("f")
    chunk.flush()
    last = chunk.add(SAMPLE, chunk.stack("g")).add(SAMPLE, chunk.stack("f")).encode()
    for size, more in ((2, []), (67, []), (200, []), (len(last) - 1, ["app.A.f 2"])):
        assert fold(run, whole + last[:size]) == ["app.A.a 1", *more]
        assert damage(table, whole + last[:size]) == ["cut"]


def test_chunks_that_are_still_being_written(run, table):
    flushed, sizeless = sampled("f").encode(state=3), bytearray(sampled("f").encode())
    sizeless[8:32] = struct.pack(">3q", 2**30, 0, 0)
    for data, count in ((flushed + event(9, 1, 1), 1), (flushed + sampled("f").encode(), 2), (sizeless, 1)):
        assert fold(run, data) == [f"app.A.f {count}"]
        assert damage(table, data) == ["cut"]


def test_missing_constants(run, table):
    chunk = Chunk()
    data = chunk.add(SAMPLE, 9).add(SAMPLE, chunk.stack("f", (0, 9))).encode()
    assert fold(run, data) == ["[unknown] 1", "app.A.f;[unknown] 1"]
    assert damage(table, data) == ["missing_constant"]


def with_event(data, **options):
    chunk = sampled("f", **options)
    chunk.events.append(data(chunk.ids))
    return chunk.encode()


GOOD = sampled("f").encode()
BAD = {
    f"offset {len(GOOD)}: expected a chunk": GOOD + b"junk" * 20,
    "offset 0: only version 2": GOOD[:5] + b"\0" + GOOD[6:],
    "header is corrupt": sampled("f", ticks_per_s=0).encode(),
    "size does not fit": with_event(lambda ids: b"\0\0"),
    "metadata is corrupt": with_event(lambda ids: event(0, 0, 0, 0, ["root"], 1)),
    "event does not fit": with_event(lambda ids: event(ids[SAMPLE], 1)),
    "constants do not fit": with_event(lambda ids: event(1, 0, 0, 0, 0, [encode(ids["T"], [1])]),
                                       types=TYPES | {"T": "self:T"}),
}


@pytest.mark.parametrize("problem", BAD)
def test_bad_files(run, problem):
    assert problem in run("top", stdin=BAD[problem], status=1).stderr


def test_names_cannot_outgrow_the_file(run):
    chunk = Chunk()
    owner = chunk.class_named("x" * 200_000)
    methods = [chunk.constant("jdk.types.Method", 0, i, owner) for i in range(9000)]
    chunk.add(SAMPLE, chunk.stack(*((0, method) for method in methods)))
    assert "expands too far" in run("top", stdin=chunk.encode(), status=1).stderr
