"""Small pprof, Perfetto and gprofng inputs that stand for a great deal, under a cap on memory."""

import os
import struct
import subprocess

import pytest
from analysis.test_hard_profiles import capped
from gprofng_experiment import Experiment
from perfetto_trace import CLEARED, dump, packet, sample, start
from pprof_files import Builder
from protobuf import message

pytestmark = [pytest.mark.no_tsan, pytest.mark.slow]

__all__ = ["capped"]

MAX_DEPTH = 1 << 22
LONG = "x" * 200_000
EXPANDS = "the input expands too far"


def pprof_inlining(lines=3000, depth=100, samples=300):
    profile = Builder()
    inlined = profile.location(*[(profile.function("f"),)] * lines)
    for outermost in range(samples):
        profile.sample([f"g{outermost}"] + [inlined] * depth, [1])
    return profile.encode()


def pprof_with(number, value):
    """String 3 is long."""
    profile = Builder()
    profile.mapping(LONG)
    profile.sample(["f"], [1])
    profile.add(number, value)
    return profile.encode()


def perfetto_with(*interned):
    return packet(CLEARED, (12, message(*interned)))


def perfetto_inlining(lines, depth):
    address = message((1, 16), (2, [b""] * lines))
    symbols = packet((61, message((1, "/lib/libx.so"), (2, b"\xab\x01"), (3, address))))
    return start(["f"], {1: b"\x01" * depth}) + sample(1) + symbols


def perfetto_paths(count):
    ids = range(1, count)
    return perfetto_with((17, message((1, 1), (2, LONG))), (7, message((1, 1), (2, list(ids)))),
                         (19, [message((1, iid), (7, 1)) for iid in ids]),
                         (6, [message((1, iid), (3, iid)) for iid in ids])) + sample(1)


def perfetto_sequences(count):
    return b"".join(b"\n\4P%c%c%c" % (n & 255 | 128, n >> 7 & 255 | 128, n >> 14) for n in range(count))


def zstd(data):
    return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout


FILES = {
    "pprof inlining": (pprof_inlining, EXPANDS),
    "pprof inlining in one sample": (lambda: pprof_inlining(30_000, 30_000, 1), EXPANDS),
    "pprof comments": (lambda: pprof_with(13, b"\x03" * 100_000), EXPANDS),
    "pprof names": (lambda: pprof_with(5, [message((1, row), (2, 3)) for row in range(2, 9000)]), EXPANDS),
    "pprof modules": (lambda: pprof_with(4, [message((1, row), (2, 1)) for row in range(2, 9000)]), EXPANDS),
    "pprof labels": (lambda: pprof_with(2, message((2, 1), (3, [message((1, 3), (2, 1))] * 9000))), EXPANDS),
    "pprof depth": (lambda: pprof_with(2, message((1, b"\x01" * (MAX_DEPTH + 1)), (2, 1))), "deeper than"),
    "pprof inlined depth": (lambda: pprof_inlining(2048, 2048, 1), "deeper than"),
    "perfetto inlining": (lambda: perfetto_inlining(30_000, 30_000), EXPANDS),
    "perfetto paths": (lambda: perfetto_paths(9000), EXPANDS),
    "perfetto broken stack": (lambda: start(["f"], {1: b"\x01" * 50_000 + b"\x09"})
                              + packet((54, message((1, b"\x01" * 50_000)))), EXPANDS),
    "perfetto counters": (lambda: perfetto_with((50, message((1, 1), (2, LONG))))
                          + packet((135, message((10, 1)))) * 9000, EXPANDS),
    "perfetto classes": (lambda: packet((64, message((3, message(
        (1, LONG), (4, [message((1, str(row))) for row in range(9000)])))))), EXPANDS),
    "perfetto depth": (lambda: start(["f"], {1: b"\x01" * (MAX_DEPTH + 1)}) + sample(1), "deeper than"),
    "perfetto sequences": (lambda: perfetto_sequences(2**18 + 1), "more than 262144 sequences"),
    "perfetto dump": (lambda: packet((133, zstd(packet((37, message((5, b"\x12\x00" * (2**22 + 1)))))))),
                      "more than 4194304 samples"),
    "perfetto ratio": (lambda: dump({}) + packet((133, zstd(packet((11, bytes(1 << 20)))))) * 200,
                       "more than 1024 times their size"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_is_refused_with_its_offset(capped, tmp_path, name):
    make, complaint = FILES[name]
    (tmp_path / "input").write_bytes(make())
    error = capped("top", "--from", name.split()[0], tmp_path / "input", status=1)
    assert complaint in error and "input: offset " in error


def test_the_place_of_an_error_does_not_depend_on_threads(run):
    data = pprof_inlining(300, 40, 1500)
    errors = {run("top", "-j", threads, stdin=data, status=1).stderr for threads in (1, 3)}
    assert len(errors) == 1 and EXPANDS in errors.pop()


@pytest.mark.parametrize("data", [pprof_inlining(200, 1000, 1), perfetto_inlining(200, 1000)], ids=range(2))
def test_deep_inlining_in_a_deep_stack_is_read(run, data):
    assert run("fold", stdin=data, status=0).stdout.count("f") == 200_000


def test_nesting_in_unknown_fields_is_not_followed(run):
    nested = b""
    for _ in range(5000):
        nested = message((99, nested))
    assert run("fold", stdin=pprof_with(99, nested), status=0).lines == ["f 1"]
    assert run("fold", stdin=start(["f"], {1: [1]}) + sample(1, (99, nested)), status=0).lines == ["f 1"]


def chained(e):
    for link in range(300):
        key = e.stack(("f",) * 20, link)
    for tid in range(3600):
        e.add("profile", 0, key, 1, tid=tid)


def deep(e):
    e.frames = {key: (key, struct.pack("<HHIQ", 16 + 8 * 8001, 17, 1 << 31, key) + bytes(8 * 8000)
                      + struct.pack("<Q", key + 1)) for key in range(1, 600)}
    e.add("profile", 0, e.stack(("f",), 1), 1)


def layouts(count, fields):
    field = '<field name="A" offset="4" type="INT32"/>'
    return lambda e: e.log.append('<profile name="p"><profdata fname="p"/>'
                                  + f'<profpckt kind="1">{field * fields}</profpckt>' * count + "</profile>")


def long_path(e):
    e.maps.append('<event kind="map" object="segment" tstamp="0" vaddr="0x9000" size="9000" foffset="0" '
                  f'modes="0x5" name="{LONG}"/>')
    e.add("profile", 0, e.stack(tuple(range(0x9000, 0x9000 + 8000))), 1)


@pytest.mark.parametrize("fill, complaint", [
    (chained, EXPANDS), (long_path, EXPANDS), (deep, "deeper than"),
    (lambda e: e.log.append("<\n" * 200_000), "too many lines up to this one are not XML"),
    (layouts(65, 1), "more than 64 kinds of packet"), (layouts(1, 257), "more than 256 fields"),
], ids=["chained", "path", "depth", "lines", "layouts", "fields"])
def test_an_experiment_is_refused(capped, tmp_path, fill, complaint):
    experiment = Experiment()
    fill(experiment)
    assert complaint in capped("top", experiment.write(tmp_path / "a.er"), status=1)


def test_a_huge_log_is_refused_unread(capped, tmp_path):
    folder = Experiment().write(tmp_path / "a.er")
    os.truncate(folder / "log.xml", 1 << 31)
    assert "log.xml: it has more than 256 MiB" in capped("top", folder, status=1)


def mapping_files(count):
    e = Experiment()
    for n in range(count):
        e.maps.append(f'<event kind="map" object="segment" tstamp="0" vaddr="{n + 1}" size="1" foffset="0" '
                      f'modes="0x5" name="/{n}.so"/>')
        e.add("profile", 0, e.stack((n + 1,)), 1)
    return e


def test_a_pipe_in_the_archive_is_not_waited_for(run, tmp_path):
    folder = mapping_files(1).write(tmp_path / "a.er")
    (folder / "archives").mkdir()
    os.mkfifo(folder / "archives" / "0.so_dzn00000000")
    assert run("fold", folder, status=0).lines == ["0.so+0x0 1000000"]


def test_damage_past_the_thousandth_place_is_still_counted(table, tmp_path):
    folder = mapping_files(1200).write(tmp_path / "a.er")
    assert table("top", folder)["damage"] == [{"kind": "missing_archive", "count": 1200}]
