"""perf.data's records: their order, their processes, their events, and their damage. The binaries are not on
this machine, so each frame is called after its file."""

import random
import struct
import subprocess
from collections import Counter

import perf_data as pd
import pytest
from command import BINARY, environment
from packing import COMPRESSORS
from perf_data import ROUND, Event, Recording, record, words

FORMS = pytest.mark.parametrize("form", ["file", "pipe"])


def shop(*events):
    return Recording(*events).comm(1, 7, "shop").map(2, 7, 0x1000, 0x1000, "/none/a")


@pytest.fixture
def fold(run, tmp_path):
    """Gives the same bytes as a file and through a pipe, whole and in small pieces."""
    def folded(data, *options):
        (tmp_path / "perf.data").write_bytes(data)
        lines = run("fold", *options, tmp_path / "perf.data", status=0).lines
        assert run("fold", "-j", 3, *options, stdin=data, env={"STACKMILL_CHUNK_BYTES": 50}).lines == lines
        return lines

    return folded


def kinds(answer, which="damage"):
    return {entry["kind"]: entry["count"] for entry in answer[which]}


@FORMS
def test_records_count_in_order_of_time_across_a_round(fold, form):
    recording = shop().sample(30, 7, [0x1010]).add(ROUND).sample(10, 7, [0x1010], period=2)
    recording.map(20, 7, 0x1000, 0x1000, "/none/b").comm(25, 7, "late").add(ROUND).sample(40, 7, [0x1010])
    assert fold(getattr(recording, form)()) == ["late;[b] 2", "shop;[a] 2"]


@FORMS
def test_threads_forks_and_execs(fold, form):
    recording = shop().fork(3, (7, 8), 7).fork(4, 9, 7).map(5, 7, 0x5000, 0x1000, "/none/late")
    for task in (7, (7, 8), 9):
        recording.sample(6, task, [0x5000, 0x1010])
    recording.comm(7, 9, "child", is_exec=True).map(8, 9, 0x5000, 0x1000, "/none/c").sample(9, 9,
                                                                                            [0x5000, 0x1010])
    recording.exit(10, 9).fork(11, 9, 7).sample(12, 9, [0x5000]).sample(13, 44, [0x1010]).sample(14, 0, [1])
    assert fold(getattr(recording, form)(), "--tid") == [
        ":44-44/44;[unknown] 1", "child-9/9;[unknown];[c] 1", "shop-7/7;[a];[late] 1",
        "shop-7/8;[a];[late] 1",
        "shop-9/9;[a];[unknown] 1", "shop-9/9;[late] 1", "swapper-0/0;[unknown] 1"]


def test_a_process_keeps_its_maps_while_any_thread_lives(fold):
    recording = shop().fork(3, (7, 8), 7).exit(4, 7)
    for pid in range(100, 700):
        recording.fork(pid, pid, (7, 8)).exit(pid, pid).sample(pid, pid, [0x1010])
    assert fold(recording.sample(900, (7, 8), [0x1010]).file()) == ["shop;[a] 601"]


@pytest.mark.parametrize("seed", range(3))
def test_mappings_hide_what_they_overlap(fold, seed):
    chance, recording, expected = random.Random(seed), Recording().comm(0, 7, "p"), Counter()
    pages = {7: {}}
    for ns in range(1, 3000):
        pid, page = chance.choice(list(pages)), chance.randrange(1, 2000)
        if ns % 500 == 0:
            recording.fork(ns, ns, pid)
            pages[ns] = dict(pages[pid])
        elif chance.random() < 0.6:
            size, offset = chance.choice([1, 1, 2, 3, 40]), chance.randrange(4)
            recording.map(ns, pid, page << 12, size << 12, f"/none/m{ns % 5}", offset << 12)
            pages[pid] |= {page + i: f"m{ns % 5} <{(offset + i) << 12:x}>" for i in range(size)}
        else:
            recording.sample(ns, pid, [page << 12])
            expected[f"p;[{pages[pid].get(page, f'unknown <{page << 12:x}>')}]"] += 1
    assert sorted(fold(recording.file(), "--addrs")) == sorted(f"{key} {n}" for key, n in expected.items())


def test_data_is_no_code(fold):
    recording = shop().map(3, 7, 0x1000, 0x2000, "/none/table", protection=3).sample(4, 7, [0x1010, 0x2010])
    assert fold(recording.file()) == ["shop;[unknown];[a] 1"]


@FORMS
@pytest.mark.parametrize("id_field", [pd.ID, pd.IDENTIFIER])
def test_the_earliest_samples_event_is_the_first(fold, table, form, id_field):
    fields = id_field | pd.IP | pd.TID | pd.TIME | pd.CPU
    recording = shop(Event(fields=fields, period=1000),
                     Event("page-faults:u", config=2, fields=fields, period=7))
    data = getattr(recording.sample(9, 7, [0x1010], cpu=3).sample(5, 7, [0x1010], event=1), form)()
    assert [fold(data, *options) for options in ([], ["-m", "cpu"], ["--event-filter", "cpu-clock"])] == [
        ["shop;[a] 7"], ["shop;[a] 1000"], ["shop;[a] 1000"]]
    rows = table("events", stdin=data)["rows"]
    assert [(row["ts"], row["cpu_id"], row["event"]) for row in rows] == [(0, 0, "page-faults:u"),
                                                                          (4, 3, "cpu-clock")]


def test_an_event_on_two_kinds_of_core_is_one(fold):
    events = [Event("cpu_core/cycles/P", 0, 4 << 32), Event("cpu_atom/cycles/P", 0, 10 << 32)]
    recording = shop(*events).sample(3, 7, [0x1010], 5).sample(4, 7, [0x1010], 2, event=1)
    assert fold(recording.file()) == fold(recording.file(is_closed=False), "-m", "cycles") == ["shop;[a] 7"]
    assert fold(recording.file(), "-m", "cpu_atom/cycles/P") == ["shop;[a] 2"]


def test_a_group_counts_what_each_counter_gained(fold):
    leader = Event(fields=pd.USUAL | pd.READ, read_format=1 | 4 | 8 | 16)
    recording = shop(leader, Event("page-faults", config=2)).map(2, 7, 0x2000, 0x1000, "/none/b")
    recording.sample(3, 7, [0x1010], counters=words(2, 99, 100, 1, 0, 4, 2, 0))
    recording.sample(4, 7, [0x2010], counters=words(2, 99, 250, 1, 0, 4, 2, 0))
    assert fold(recording.file()) == ["shop;[a] 100", "shop;[b] 150"]
    assert fold(recording.file(), "-m", "page-faults") == ["shop;[a] 4"]


def test_a_stack_that_the_processor_kept(fold):
    recording = shop(Event(fields=pd.USUAL | pd.BRANCHES, branch_type=1 << 11))
    recording.sample(3, 7, [0x1030, 0xbad], branches=[(0x1020, 0x1028), (0x1010, 0x1018)])
    assert fold(recording.file(), "--addrs") == ["shop;[a <10>];[a <20>];[a <30>] 1"]


def test_branches_and_raw_data_are_passed(fold):
    recording = shop(Event(fields=pd.USUAL | pd.RAW | pd.BRANCHES | pd.REGISTERS | pd.STACK,
                           registers=pd.X86_REGISTERS))
    recording.sample(3, 7, raw=b"12345", branches=[(1, 2)],
                     registers=pd.x86_registers(0x1030, 0x800, bp=0x808),
                     stack=words(0, 0, 0x1021))
    assert fold(recording.file(), "--addrs") == ["shop;[a <20>];[a <30>] 1"]


def test_a_frame_pointer_that_loops_or_leaves_the_copy_ends_the_stack(fold):
    recording = shop(Event(fields=pd.USUAL | pd.REGISTERS | pd.STACK, registers=pd.X86_REGISTERS))
    for pointer in (0x800, 0x7f0, 0x810, 2**64 - 8):
        recording.sample(3, 7, registers=pd.x86_registers(0x1030, 0x800, bp=0x800),
                         stack=words(pointer, 0x1021))
    assert fold(recording.file()) == ["shop;[unknown];[a];[a] 4"]


@pytest.mark.parametrize("pointer, is_noted", [(0x900, True), (0x9000000, False)])
def test_a_larger_copy_is_advised_only_where_it_would_help(table, pointer, is_noted):
    recording = shop(Event(fields=pd.USUAL | pd.REGISTERS | pd.STACK, registers=pd.X86_REGISTERS))
    recording.sample(3, 7, registers=pd.x86_registers(0x1030, 0x800, bp=pointer), stack=words(0, 0))
    assert ("short_stacks" in kinds(table("info", stdin=recording.file()), "notes")) == is_noted


def compressed(records, kind, size):
    packed = COMPRESSORS["zstd"](b"".join(records))
    pieces = [packed[at:at + size] for at in range(0, len(packed), size)]
    return [record(81, piece) if kind == 81 else record(83, words(len(piece)) + pd.padded(piece))
            for piece in pieces]


@FORMS
@pytest.mark.parametrize("kind, size", [(81, 7), (81, 60000), (83, 101)])
def test_compressed_records(fold, form, kind, size):
    recording = shop()
    for ns in range(3, 9003):
        recording.sample(ns, 7, [0x1010] * (ns % 2 + 1))
    recording.records = [part for piece in compressed(recording.records, kind, size)
                         for part in (piece, ROUND)]
    assert fold(getattr(recording, form)(), "--strict") == ["shop;[a] 4500", "shop;[a];[a] 4500"]


@pytest.fixture
def threads_folder(tmp_path):
    folder = tmp_path / "profiles" / "perf.data"
    folder.mkdir(parents=True)
    head = shop()
    head.features[24] = words(1)
    (folder / "data").write_bytes(head.file())
    parts = [Recording(), Recording(), Recording()]
    for ms in range(1, 6001):
        if ms % 1000 == 0:
            parts[0].map(ms * 10**6, 7, 0x1000, 0x1000, f"/none/from{ms}")
        parts[ms % 2].sample(ms * 10**6 + 1, 7, [0x1010])
    parts[1].records = compressed(parts[1].records, 81, 999)
    for number, part in enumerate(parts):
        (folder / f"data.{number}").write_bytes(b"".join(part.records))
    return folder


def test_a_folder_is_one_recording(run, table, threads_folder):
    expected = ["shop;[a] 999", *(f"shop;[from{ms}] 1000" for ms in range(1000, 6000, 1000)),
                "shop;[from6000] 1"]
    assert run("fold", "--strict", threads_folder).lines == expected
    assert run("fold", threads_folder.parent, "-j", 3, env={"STACKMILL_CHUNK_BYTES": 90}).lines == expected
    assert table("info", threads_folder)["runs"] == 1
    assert "give its folder" in run("fold", threads_folder / "data", status=1).stderr
    assert "perf-data" in run("fold", "--from", "gprofng", threads_folder, status=1).stderr


def test_damage_in_a_folder_names_its_file(run, threads_folder):
    (threads_folder / "data.2").write_bytes(record(9, b"12345678")[:-1])
    assert "data.2: offset 0: the input is cut short" in run("fold", threads_folder, status=0).stderr


def test_recordings_that_only_have_the_names_of_parts_stay_apart(table, tmp_path):
    for name in ("data", "data.0"):
        (tmp_path / name).write_bytes(shop().sample(3, 7, [0x1010]).file())
    assert table("info", tmp_path)["runs"] == 2


def test_a_file_that_was_never_closed(table):
    answer = table("top", stdin=shop().sample(3, 7, [0x1010], 250).file(is_closed=False))
    assert (answer["total"], answer["unit"], kinds(answer)) == (250, "ns", {"cut": 1})


@FORMS
def test_a_cut_anywhere_gives_the_samples_before_it(run, form):
    recording = shop().sample(3, 7, [0x1010]).sample(4, 7, [0x1010])
    data = getattr(recording, form)()
    first = data.index(recording.records[-2])
    for size in range(first, len(data), 13):
        count = min(2, (size - first) // len(recording.records[-1]))
        result = run("fold", stdin=data[:size])
        assert result.lines == [f"shop;[a] {count}"][:count]
        assert "cut short" in result.stderr or (form == "pipe" and size == first)


@pytest.mark.parametrize("bad, kind, total", [
    (record(9, words(1, 0x1010, 7, 5, 1, 2**61 + 1, 0)), "bad_record", 2),
    (record(9, words(1)), "bad_record", 2),
    (record(9, words(9, 0x1010, 7, 5, 1, 0)), "bad_record", 2),
    (record(10, words(7, 1)), "bad_record", 2),
    (struct.pack("<IHH", 9, 0, 0), "bad_size", 1),
    (record(81, b"no zstd data"), "bad_compression", 1),
    (record(83, words(99)), "bad_compression", 1),
    (record(71, words(2**63)), "cut", 1),
], ids=["chain", "short", "id", "mapping", "size", "zstd", "zstd-size", "trace"])
def test_a_bad_record(run, table, bad, kind, total):
    data = shop(Event(), Event("cs")).sample(3, 7, [0x1010]).add(bad).sample(9, 7, [0x1010]).file()
    answer = table("top", stdin=data)
    assert (answer["total"], kinds(answer)) == (total, {kind: 1})
    assert f"offset {data.index(bad)}:" in run("top", "--strict", stdin=data, status=1).stderr


@pytest.mark.parametrize("offset, value", [(8, 7), (16, 0), (16, 2**63), (24, 2**63), (32, 2**64 - 1)])
def test_a_bad_header(run, offset, value):
    data = shop().sample(3, 7, [0x1010]).file()
    result = run("top", stdin=data[:offset] + words(value) + data[offset + 8:], status=1)
    assert "damaged or cut short" in result.stderr and "offset" in result.stderr


def test_a_recording_without_samples(run):
    assert "no samples" in run("top", stdin=shop().file(), status=1).stderr


def test_losses_are_counted_once(run, table):
    recording = shop().sample(3, 7, [0x1010]).other(2, 4, 7, words(1, 5)).other(2, 5, 7, words(1, 12))
    data = recording.other(13, 0, 7, words(17)).file()
    assert kinds(table("info", stdin=data), "notes")["lost_samples"] == 17
    said = run("top", stdin=data).stderr
    assert "17 samples or other records were lost" in said and "more like it" not in said


def test_a_hardware_trace_is_passed_and_named(run):
    data = shop().add(record(71, words(24, 0, 0, 0, 0)), b"\0" * 24).sample(3, 7, [0x1010]).pipe()
    result = run("fold", "--strict", stdin=data, status=0)
    assert result.lines == ["shop;[a] 1"] and "hardware traces (1)" in result.stderr


def test_a_recording_with_its_clock_has_a_time(table):
    recording = shop().sample(5 * 10**9, 7, [0x1010])
    recording.features[29] = words(1, 1772366400 * 10**9, 2 * 10**9)
    assert "2026-03-01T12:00:03" in str(table("runs", stdin=recording.file())["rows"][0]["time"]).replace(" ",
                                                                                                          "T")


@pytest.mark.slow
@pytest.mark.no_tsan
def test_memory_does_not_grow_with_the_samples():
    def peak_kb(rounds):
        head, block = shop().pipe(), b"".join(Recording().sample(5, 7, [0x1010] * 100).records) * 500 + ROUND
        with subprocess.Popen(["time", "-f", "%M", BINARY, "top", "-q", "-j", "2"], env=environment(),
                              stdin=subprocess.PIPE, stdout=subprocess.DEVNULL,
                              stderr=subprocess.PIPE) as process:
            for part in [head] + [block] * rounds:
                process.stdin.write(part)
            return int(process.communicate()[1])

    assert peak_kb(500) < peak_kb(50) + 20000
