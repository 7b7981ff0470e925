"""gprofng experiments that the tests build: every kind of event, descendants, and damage."""

import random
from collections import Counter

import pytest
from gprofng_experiment import BLOCK, FREE, MALLOC, MMAP, MUNMAP, REALLOC, START, Experiment, in_blocks


def cells(table, folder, name, columns):
    rows = table("events", folder, "--table", name, "--columns", columns)["rows"]
    return [tuple(row.values()) for row in rows]


def damage(table, folder):
    return {row["kind"]: row["count"] for row in table("info", folder)["damage"]}


def ticks(*stacks, **options):
    experiment = Experiment(**options)
    for ts, stack in enumerate(stacks):
        experiment.add("profile", ts, stack, 1)
    return experiment


@pytest.fixture
def everything(tmp_path):
    e = Experiment()
    e.add("hwcounter", 4, "main;hot", 1000, 0.5, b"cycles")
    e.add("synctrace", 5000, "main;lock", START + 2001, 0xabc)
    e.add("iotrace", 30, "main;write", 1, 4, 7, START + 25, -1, b"")
    e.add("iotrace", 10, "main;open", 2, 3, 0, START + 9, -1, b"/data")
    e.add("iotrace", 20, "main;dup", 2, 4, 0, START + 19, 3, b"")
    e.add("iotrace", 40, "main;close", 3, 4, 0, START + 39, -1, b"")
    e.add("iotrace", 50, "main;read", 5, 4, 0, START + 48, -1, b"")
    for ts, event in enumerate([(MALLOC, 10, 0x10, 0), (REALLOC, 30, 0x20, 0x10), (MALLOC, 0, 0x30, 0),
                                (MALLOC, 99, 0, 0), (FREE, 0, 0x40, 0), (MMAP, 300, 0x1000, 0),
                                (MUNMAP, 100, 0x1064, 0), (MMAP, 150, 0x1032, 0)]):
        e.add("heaptrace", ts, "main;alloc", *event)
    e.add("profile", 1, "main;hot", 3)
    return e.write(tmp_path / "all.er")


def test_metrics_and_that_rows_add_up_to_them(table, everything):
    totals = {metric["name"]: metric["total"] for metric in table("info", everything)["metrics"]}
    assert totals == {"totalcpu": 3_000_000, "heapallocbytes": 490, "heapalloccnt": 5, "heapleakbytes": 330,
                      "heapleakcnt": 3, "sync": 2000, "syncn": 1, "ioreadbytes": 0, "ioreadcnt": 0,
                      "ioreadtime": 0, "iowritebytes": 7, "iowritecnt": 1, "iowritetime": 5, "ioothercnt": 3,
                      "ioothertime": 3, "ioerrorcnt": 1, "ioerrortime": 2, "hwcounter": 1}
    assert table("top", everything)["metric"] == "totalcpu"
    for name in totals:
        assert table("top", everything, "-m", name, "--where", "true") == table("top", everything, "-m", name)


def test_rows(table, everything):
    assert cells(table, everything, "heap", "size,leaked,freed,freed_ts") == [
        (10, 0, 0, 1), (30, 30, 10, None), (0, 0, 0, None), (0, 0, 0, None), (0, 0, 0, None),
        (300, 150, 0, 7), (0, 0, 100, None), (150, 150, 50, None)]
    assert cells(table, everything, "io", "kind,path") == [
        ("open", "/data"), ("open", "/data"), ("write", "/data"), ("close", "/data"), ("read_error", None)]
    assert cells(table, everything, "hwcounter", "ts,stack,cpu_id,hwcint,ratio,counter") == [
        (4, "main;hot", 1, 1000, 0.5, "cycles")]


def test_a_real_that_is_not_finite_is_unknown(run, table, tmp_path):
    e = Experiment()
    for ts, ratio in enumerate(["nan", "-inf", "-0.0", "2.5"]):
        e.add("hwcounter", ts, "main", 1000, float(ratio), b"cycles")
    run("convert", e.write(tmp_path / "a.er"), "--events", "-o", tmp_path / "a.mill", status=0)
    assert cells(table, tmp_path / "a.mill", "hwcounter", "ratio") == [(None,), (None,), (0,), (2.5,)]


def unaligned(packets):
    data = b"".join(packets)
    return data + bytes(-len(data) % BLOCK)


@pytest.mark.parametrize(("disorder", "arrange"), [(0, in_blocks), (900, unaligned), (20_000, in_blocks)])
def test_leaks_match_a_plain_replay_in_any_file_order(run, tmp_path, disorder, arrange):
    chance, live, leaks, events = random.Random(disorder), {}, Counter(), []
    for ts in range(30_000):
        address = 16 * chance.randrange(1, 9000)
        stack, size = f"main;f{chance.randrange(9)}", chance.randrange(99)
        if chance.randrange(2):
            events.append((ts, stack, MALLOC, size, address, 0))
            leaks[stack] += size
            live.setdefault(address, (stack, size))
        else:
            events.append((ts, stack, FREE, 0, address, 0))
            owner, size = live.pop(address, (stack, 0))
            leaks[owner] -= size
    e = Experiment()
    for event in sorted(events, key=lambda event: event[0] + chance.random() * disorder):
        e.add("heaptrace", *event, tid=event[0] % 3)
    folder = e.write(tmp_path / "a.er", arrange)
    for options in ("-j", 1), ("-j", 4), ("--where", "true"):
        assert run("fold", folder, "-m", "inuse_space", "--strict", *options).lines == [
            f"{stack} {size}" for stack, size in sorted(leaks.items())]


def test_descendants_add_up_on_one_clock(table, tmp_path):
    folder = ticks("main").write(tmp_path / "a.er")
    ticks("child", pid=11, command="(fork)", start=START + 70).write(folder / "_f1.er")
    ticks("tool", pid=11, command="/bin/tool -v", start=START + 90).write(folder / "_f1_x1.er")
    assert cells(table, folder, "samples", "ts,pid,process,leaf") == [
        (0, 10, "app", "main"), (70, 11, "app", "child"), (90, 11, "tool", "tool")]


def test_an_address_is_named_by_what_was_mapped_at_the_time(run, tmp_path):
    e = Experiment()
    segment = ('<event kind="map" object="segment" tstamp="{}" vaddr="0x9000" size="99" '
               'foffset="+0x10" modes="0x5" name="{}"/>')
    e.maps += [segment.format(1, "/lib/a.so"), '<event kind="unmap" tstamp="2" vaddr="0x9000"/>',
               segment.format(4, "/lib/b\udce9.so")]
    for seconds in 0, 1, 3, 5, 6:
        e.add("profile", seconds * 10**9, e.stack((0x9002,)), 1)
    result = run("fold", e.write(tmp_path / "a.er"), status=0)
    assert result.lines == ["a.so+0x12 2000000", "b\udce9.so+0x12 3000000"]
    assert "no readable copy of /lib/a.so" in result.stderr


def test_links_between_stacks(run, table, tmp_path):
    e = Experiment()
    for name, link in ("leaf", 2), ("main", None), ("loop", 3), ("lost", 9):
        e.add("profile", 0, e.stack((name,), link), 1)
    folder = e.write(tmp_path / "a.er")
    assert run("fold", folder).lines == [f"{path} 1000000" for path in ("loop", "lost", "main", "main;leaf")]
    assert damage(table, folder) == {"stack_loop": 1, "missing_stack": 1}


@pytest.mark.parametrize("size", [36, 38, 50])
def test_a_cut_file_is_read_as_far_as_it_goes(run, table, tmp_path, size):
    folder = ticks("a", "b").write(tmp_path / "a.er")
    (folder / "profile").write_bytes((folder / "profile").read_bytes()[:size])
    assert run("fold", folder, status=0).lines == ["a 1000000"]
    assert damage(table, folder) == {"cut": 1}
    assert "profile: offset 36" in run("fold", folder, "--strict", status=1).stderr


@pytest.mark.parametrize("name", ["profile", "map.xml", "data.frameinfo"])
def test_a_missing_file_is_damage(table, tmp_path, name):
    folder = ticks("a").write(tmp_path / "a.er")
    (folder / name).unlink()
    assert damage(table, folder)["missing_file"] == 1


def test_a_bad_line_in_the_log_costs_only_itself(run, table, tmp_path):
    folder = ticks("a", command="./app a&b <c").write(tmp_path / "a.er")
    assert run("fold", folder).lines == ["a 1000000"]
    assert damage(table, folder) == {"bad_line": 1}


def test_warnings_that_are_no_damage(run, tmp_path):
    e = ticks("a")
    e.log[-1] = '<event kind="cwarn" id="207">1000 -> 0</event>'
    e.add("heaptrace", 0, "a", REALLOC, 8, 0x10, 0)
    stderr = run("top", e.write(tmp_path / "a.er"), "--strict", status=0).stderr
    assert "clock timer" in stderr and "realloc" in stderr and "still running" in stderr


def test_another_programs_log_is_refused(run, tmp_path):
    (tmp_path / "log.xml").write_text("<log/>\n")
    assert "log.xml:1: expected the <experiment>" in run("top", tmp_path, status=1).stderr


def test_a_file_is_no_experiment(run):
    assert "gprofng" in run("top", "--from", "gprofng", stdin="a 1\n", status=1).stderr


def test_a_trip_through_mill_keeps_every_table(run, table, everything):
    stored = run("convert", everything, "--events", "--to", "mill", status=0).raw
    for name in (entry["name"] for entry in table("info", everything)["tables"]):
        assert table("events", "--table", name, stdin=stored) == table("events", "--table", name, everything)
    assert table("heap", stdin=stored) == table("heap", everything)


def test_a_block_that_is_freed_next_is_temporary(table, tmp_path):
    e = Experiment()
    for ts, (caller, *event) in enumerate([
            ("a", MALLOC, 8, 0x10, 0), ("z", FREE, 0, 0, 0), ("z", FREE, 0, 0x10, 0),
            ("b", MALLOC, 8, 0x10, 0), ("c", REALLOC, 9, 0x20, 0x10), ("d", MALLOC, 7, 0x30, 0),
            ("z", FREE, 0, 0x20, 0), ("z", FREE, 0, 0x30, 0)]):
        e.add("heaptrace", ts, f"main;{caller};malloc", *event)
    folder = e.write(tmp_path / "heap.er")
    for where, expected in ("true", {"a": 1, "b": 1, "c": 0, "d": 0}), ("size == 7", {"d": 0}):
        rows = table("heap", folder, "--where", where)["rows"]
        assert {row["function"]: row["temporary_allocations"] for row in rows} == expected


def test_the_peak_is_replayed_for_each_filter(table, tmp_path):
    e = Experiment()
    for ts, event in enumerate([(MALLOC, 100, 0x10), (MALLOC, 7, 0x20), (FREE, 0, 0x10), (MALLOC, 60, 0x30),
                                (MALLOC, 5, 0x40), (FREE, 0, 0x20)]):
        e.add("heaptrace", ts, "main;work;malloc", *event, 0)
    folder = e.write(tmp_path / "heap.er")
    for where, expected in [("true", (172, 107, 65)), ("size > 10", (160, 100, 60)),
                            ("size < 99", (72, 72, 65))]:
        answer = table("heap", folder, "--where", where)
        assert (answer["allocated_bytes"], answer["peak_bytes"], answer["leaked_bytes"]) == expected
