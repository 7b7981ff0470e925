"""The limits of the text readers and the decompressors, under caps on memory and processor time."""

import resource
import struct
import subprocess
import zlib

import pytest
from command import BINARY, environment
from packing import COMPRESSORS
from samples import TRACE

pytestmark = pytest.mark.no_tsan

MAX_DEPTH = 1 << 22
MIB = 1 << 20
# A sanitizer reserves terabytes of address space, and an emulator its own share.
CAN_CAP = subprocess.run(["prlimit", f"--as={100 * MIB}", BINARY, "--version"], capture_output=True,
                         env=environment()).returncode == 0
needs_cap = pytest.mark.skipif(not CAN_CAP, reason="this build cannot start under a cap on memory")


def error_of(data, memory_bytes=1024 * MIB):
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
        if CAN_CAP:
            resource.setrlimit(resource.RLIMIT_AS, (memory_bytes, memory_bytes))

    done = subprocess.run([BINARY, "top", "-j", "2"], input=data, capture_output=True, env=environment(),
                          preexec_fn=cap)
    assert (done.returncode, done.stdout) == (1, b""), done.stderr
    return done.stderr.decode()


def zstd_frame(window_log):
    return b"\x28\xb5\x2f\xfd\x00" + bytes([window_log - 10 << 3, 6 << 3 | 1, 0, 0]) + b"a;b 1\n"


def xz_stream(window_log):
    """The first block's header is 12 bytes from offset 12: the fifth is the window, the last four a CRC."""
    data = bytearray(COMPRESSORS["xz"](b"a;b 1\n"))
    data[16] = (window_log - 12) * 2
    data[20:24] = struct.pack("<I", zlib.crc32(data[12:20]))
    return bytes(data)


@pytest.mark.parametrize("make, line", [
    (lambda: b"a;b 1\n" + b"f;" * MAX_DEPTH + b"f 1\n", 2),
    (lambda: b"\nweb 1 5.000001: 1 cycles:\n" + b"\t1 f\n" * (MAX_DEPTH + 1), 2),
    (lambda: TRACE.replace("\n3\t2\t0", f"\n{MAX_DEPTH + 1}\t2\t0").encode(), 6),
], ids=["folded", "perf", "trace"])
def test_a_stack_that_is_too_deep(make, line):
    assert f":{line}: the stack is deeper than {MAX_DEPTH} frames" in error_of(make())


def test_a_stack_of_100000_frames_and_a_name_of_a_megabyte_are_read(run):
    text = b"f;" * 100_000 + b"x" * MIB + b" 1\n"
    assert run("fold", stdin=text, status=0).raw == text


def test_a_line_that_is_too_long():
    pack = COMPRESSORS["zstd"]
    packed = pack(b"a;b 1\na;c 1\n") + pack(b"x" * MIB) * 9999
    assert ":3: the line is longer than 256 MiB" in error_of(packed)


def test_too_many_event_definitions():
    text = "# callgrind format\n" + "".join(f"event: E{number} : long name\n" for number in range(5000))
    assert ':4098: more than 4096 "event:" lines' in error_of(text.encode())


@pytest.mark.parametrize("stream", [zstd_frame, xz_stream])
def test_a_window_of_up_to_2_gib_is_read_and_a_larger_one_refused(run, stream):
    assert run("fold", stdin=stream(31), status=0).lines == ["a;b 1"]
    assert "needs a window of more than 2 GiB" in error_of(stream(32))


@needs_cap
@pytest.mark.parametrize("stream", [zstd_frame, xz_stream])
def test_a_window_beyond_the_memory_at_hand_is_not_called_corrupt(stream):
    assert "out of memory" in error_of(stream(31))


@needs_cap
def test_more_distinct_stacks_than_memory_holds():
    text = b"".join(b"root%d;%s 1\n" % (number, b"f;" * 5000) for number in range(2000))
    assert "out of memory" in error_of(text, 100 * MIB)
