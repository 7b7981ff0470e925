"""Every fixture cut short and with bits flipped: a warning or an error, wherever the format lets us know."""

import json
import random

import pytest
from packing import unpacked
from read.test_fixtures import every_file

pytestmark = pytest.mark.no_tsan

PLACES = 3
# These have no mark of their end, so a cut can leave a file that is whole.
ENDS_ANYWHERE = ("folded", "perf-script", "phpspy")


def outcome(run, data):
    """`run` itself fails on a crash."""
    result = run("info", "--format", "json", "-j", 1, stdin=data)
    if result.status:
        assert (result.status, result.stdout) == (1, "") and result.stderr.startswith("stackmill: ")
        return None
    answer = json.loads(result.raw)
    assert not answer["damage"] or "warning: " in result.stderr
    return answer


def flipped(data, rng):
    changed = bytearray(data)
    changed[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
    return bytes(changed)


@every_file
def test_a_cut_is_noticed(run, fixture):
    data, rng = unpacked(fixture.path), random.Random(fixture.name)
    for _ in range(PLACES):
        size = rng.randrange(len(data) // 10, len(data) * 9 // 10)
        answer = outcome(run, data[:size])
        if fixture.format not in ENDS_ANYWHERE:
            assert not answer or "cut" in [entry["kind"] for entry in answer["damage"]], size


@every_file
def test_a_flipped_bit_is_survived_and_under_a_checksum_is_noticed(run, fixture):
    data, rng = unpacked(fixture.path), random.Random(fixture.name)
    for _ in range(PLACES):
        answer = outcome(run, flipped(data, rng))
        assert not answer or fixture.format != "mill"
