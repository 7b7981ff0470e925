"""Compressed input as tools and accidents leave it: joined, padded, cut, or asking too much."""

import gzip
import struct
import zlib

import pytest
from packing import COMPRESSORS

pytestmark = pytest.mark.arm64

TEXT = b"a;b 1\na;c 2\n"
every_codec = pytest.mark.parametrize("codec", COMPRESSORS)


def outcome(table, data):
    info = table("info", stdin=data)
    return info["metrics"][0]["total"], [entry["kind"] for entry in info["damage"]]


@every_codec
@pytest.mark.parametrize("padding", [b"", bytes(3), bytes(300_000), b"\r\n"], ids=len)
def test_padding_between_and_after_streams_is_no_damage(table, codec, padding):
    packed, empty = COMPRESSORS[codec](TEXT), COMPRESSORS[codec](b"")
    assert outcome(table, empty + packed + padding + empty + packed + padding) == (6, [])


@every_codec
def test_text_after_the_last_stream_gets_a_warning(run, table, codec):
    data = COMPRESSORS[codec](TEXT) + b"Connection to web1 closed.\r\n"
    assert outcome(table, data) == (3, ["trailing_data"])
    assert "follows the end of the compressed data" in run("fold", "--strict", stdin=data, status=1).stderr


@every_codec
def test_no_cut_within_a_second_stream_goes_unnoticed(table, codec):
    packed = COMPRESSORS[codec](TEXT)
    for size in (1, 2, 6, 11, len(packed) - 5, len(packed) - 1):
        total, damage = outcome(table, packed + packed[:size])
        assert total in (3, 4, 6) and damage in (["cut"], ["trailing_data"]), size


def test_a_gzip_header_with_a_checksum_after_padding_that_ends_with_a_read(table):
    header = b"\x1f\x8b\x08\x0a" + bytes(6) + b"stacks.folded\0"
    member = header + struct.pack("<H", zlib.crc32(header) & 0xffff) + gzip.compress(TEXT)[10:]
    for start in range(128 * 1024 - 24, 128 * 1024 + 24, 6):
        assert outcome(table, member.ljust(start, b"\0") + member) == (6, []), start


@pytest.mark.parametrize("variant", [0, 14, 15])
def test_skippable_zstd_frames(table, variant):
    frame = struct.pack("<II", 0x184d2a50 + variant, 4) + b"note"
    packed = COMPRESSORS["zstd"](TEXT)
    assert outcome(table, frame + packed + frame + packed + frame) == (6, [])


def test_a_zstd_file_that_needs_a_dictionary_says_so(run):
    frame = b"\x28\xb5\x2f\xfd\x01\x00\x07" + struct.pack("<I", len(TEXT) << 3 | 1)[:3] + TEXT
    assert "needs the dictionary" in run("fold", stdin=frame, status=1).stderr


def test_four_layers_are_unpacked_and_five_refused(run, table):
    data = TEXT
    for codec in ("gzip", "zstd", "xz", "gzip"):
        data = COMPRESSORS[codec](data)
    assert outcome(table, data) == (3, [])
    assert "more than 4 times" in run("fold", stdin=gzip.compress(data), status=1).stderr
