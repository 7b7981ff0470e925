"""Perfetto traces: sequences, samples, heap dumps, late names and damage."""

import random
import subprocess
import zlib

import pytest
from perfetto_trace import (CLEARED, NEEDS_STATE, definitions, dump, packet, perf_sample, sample, start,
                            strings, timebase)
from protobuf import message, packed

START = start(["main", "work", ""], {1: [1, 2], 2: [1, 3], 2**40: packed([1])})
SAMPLES = START + sample(1) + sample(2) + sample(1) + sample(2**40)
FOLDED = ["main 1", "main;[libx.so] 1", "main;work 2"]


@pytest.fixture
def fold(run):
    return lambda trace, *args, **options: run("fold", *args, stdin=trace, status=0, **options).lines


@pytest.fixture
def damage(table):
    return lambda trace: {row["kind"]: row["count"] for row in table("top", stdin=trace)["damage"]}


@pytest.mark.parametrize("chunk", [1, 2, 7, 4096])
def test_samples_at_any_chunk_size(fold, chunk):
    unrelated = packet((11, b"x" * 300), (900, 1.5), (8, -1))
    assert fold(unrelated + SAMPLES, "--strict", env={"STACKMILL_CHUNK_BYTES": chunk}) == FOLDED


def test_a_sample_inside_another_packet_does_not_count(fold):
    decoy = packet((11, b"x" * 200 + perf_sample(2, 5) * 40))
    trace = START + (perf_sample(1, 5) + decoy) * 3 + perf_sample(1, 6)
    for chunk in 64, 100, 333, 1 << 20:
        assert fold(trace, "--strict", env={"STACKMILL_CHUNK_BYTES": chunk}) == ["main;work 4"]


def test_samples_that_are_decoded_ahead_read_like_the_others(run):
    """No chunk of one byte holds a packet, so there every sample takes the general path."""
    chance = random.Random(1)
    in_packet = [(8, 2**63), (10, 2**32 + 1), (13, 256), (41, 0), (58, 3), (58, 64), (58, 2**32), (900, 1.5),
                 (66, b""), (2, b""), (5000, 1), (54, message((1, 2), (2, 1)))]
    in_sample = [(1, 2**40), (2, b""), (4, 2), (7, -1), (16, 1), (17, 1), (18, 1), (18, 4), (19, b"")]
    clocks = [message(*enumerate(clock, 1)) for clock in ((6, 1000), (3, 10), (64, 5, 1, 10))]
    packets = []
    for ns in range(1500):
        if ns % 50 == 0:
            defaults = message((58, chance.choice([0, 3, 64])))
            packets += [START, packet((6, message((1, clocks))), (59, defaults))]
        fields = chance.choices(in_packet, k=chance.randrange(2))
        fields += chance.choices([(13, 1), (41, 1), (42, 1)], k=ns % 50 == 44)
        one = bytearray(perf_sample(chance.choice([1, 2, 9, 2**40]), ns * 1001, *fields,
                                    inner=chance.choices(in_sample, k=chance.randrange(4) == 0)))
        if ns % 5 == 0:
            one[chance.randrange(4, len(one))] ^= 1 << chance.randrange(8)
        packets.append(one)
    for question in [("events", "--format", "tsv"), ("info", "--format", "json"), ("fold",),
                     ("top", "--by", "label:tid")]:
        answers = [run(*question, stdin=b"".join(packets), env={"STACKMILL_CHUNK_BYTES": chunk}, status=0)
                   for chunk in (1, 997, 1 << 20)]
        assert answers[0] == answers[1] == answers[2]


@pytest.mark.parametrize("first_ns", [0, 2**21 - 900, 2**56 - 900, 2**63 - 900])
def test_the_span_is_that_of_all_samples_on_the_traces_clock(run, tmp_path, first_ns):
    """Clock 3 is set back half-way, so the first and last samples are not the earliest and latest."""
    def snapshot(own, trace):
        return packet((6, message((1, [message((1, 3), (2, first_ns + own)), message((1, 6), (2, trace))]))))

    samples = [perf_sample(1, first_ns + ns, (58, 3)) for ns in range(0, 2000, 10)]
    (tmp_path / "a").write_bytes(START + snapshot(0, 5000) + snapshot(1000, 4500) + b"".join(samples))
    stored = [run("convert", "--to", "pprof", tmp_path / "a", "-o", tmp_path / f"{chunk}.pb.gz", status=0,
                  env={"STACKMILL_CHUNK_BYTES": chunk}) for chunk in (1, 1 << 20)]
    assert stored[0] == stored[1]
    assert (tmp_path / "1.pb.gz").read_bytes() == (tmp_path / "1048576.pb.gz").read_bytes()


def test_ids_belong_to_a_sequence_until_it_is_cleared(fold):
    trace = start(["a"], {1: [1]}) + start(["b"], {1: [1]}, sequence=2) + sample(1) + sample(1, sequence=2)
    trace += packet(definitions(["ignored"], {1: [1, 1]})) + sample(1) + start(["b"], {1: [1]}) + sample(1)
    assert fold(trace, "--strict") == ["a 2", "b 2"]


def test_a_loss_lasts_until_the_next_clear(fold, damage):
    trace = START + sample(1) + packet((42, 4)) + sample(1) + sample(1) + START + sample(1)
    assert fold(trace) == ["main;work 2"]
    assert damage(trace) == {"lost_packets": 1, "invalid_state": 2}


def test_compressed_packets_share_the_state(fold):
    zstd = subprocess.run(["zstd", "-c"], input=SAMPLES[len(START):], capture_output=True, check=True).stdout
    assert fold(packet((50, zlib.compress(START))) + packet((133, zstd)), "--strict") == FOLDED


@pytest.mark.arm64
def test_corrupt_compression_invalidates_every_sequence(damage):
    trace = SAMPLES + packet((50, zlib.compress(START)[:-1])) + sample(1) + packet((133, b"junk"))
    assert damage(trace) == {"bad_compression": 2, "invalid_state": 1}


def test_streaming_and_stack_samples(fold):
    inline = message((1, [message((1, "main")), message((1, "py"))]))
    trace = START + packet((54, message((1, [1, 1]), (2, packed([5, 5])))))
    trace += packet((135, message((5, inline), (11, 30)))) + packet((135, message((6, 1), (11, 4))))
    assert fold(trace, "--strict") == ["main;work 2"]
    assert fold(trace, "-m", "count:samples") == ["main;py 1", "main;work 1"]
    assert fold(trace, "-m", "weight") == ["main;py 30", "main;work 4"]


def many(stack, count, **options):
    return b"".join(perf_sample(stack, ns, **options) for ns in range(count))


@pytest.mark.parametrize("fields, name", [
    ([(4, 2)], "page-faults"),
    ([(4, 10), (12, [1, 2])], "cpu-cycles:uk"),
    ([(4, 77)], "counter-77"),
    ([(4, 1), (10, "tick")], "tick"),
    ([(3, message((1, "sched:sched_switch")))], "sched:sched_switch"),
    ([(5, message((1, 4), (2, 0x1b)))], "raw.0x4.0x1b.0x0.0x0")])
def test_sessions_of_different_events_stay_apart(run, fold, fields, name):
    other = start(["fault"], {1: [1]}, sequence=2) + timebase(*fields, sequence=2)
    trace = START + timebase((4, 1)) + other + (many(1, 30) + many(1, 50, sequence=2)) * 2
    assert fold(trace, "--strict") == ["main;work 60"]
    assert fold(trace, "-m", f"{name}:samples") == ["fault 100"]
    note = run("top", stdin=trace).stderr
    assert f"counts only cpu-clock; -m chooses another, such as {name}:samples" in note


def test_a_sequence_keeps_its_event_until_it_names_another(fold):
    trace = START + timebase((4, 2)) + many(1, 30) + START + many(1, 30) + timebase((4, 1)) + many(1, 40)
    assert fold(trace) == ["main;work 60"]
    assert fold(trace, "-m", "cpu-clock") == ["main;work 40"]


def test_sessions_of_one_event_add_up(run):
    other = start(["b"], {1: [1]}, sequence=2) + timebase((4, 1), (2, 100), sequence=2)
    result = run("fold", stdin=START + other + sample(1) + sample(1, sequence=2))
    assert (result.lines, result.stderr) == (["b 1", "main;work 1"], "")


def test_traces_of_different_events_are_not_added(run, tmp_path):
    (tmp_path / "a").write_bytes(START + timebase((4, 1)) + sample(1))
    (tmp_path / "b").write_bytes(START + timebase((4, 2)) + sample(2))
    assert run("fold", tmp_path / "a", tmp_path / "b", status=0).lines == ["main;work 1"]


KIB = message((1, 3), (2, "heap"), (3, 4), (5, 1024))


@pytest.mark.parametrize("before, fields", [
    (b"", [(9, KIB)]),
    (packet((12, message((50, KIB)))), [(10, 3)]),
    (packet((59, message((100, message((2, KIB)))))), [])], ids=["inline", "interned", "default"])
def test_a_weight_is_multiplied_into_its_unit(fold, before, fields):
    assert fold(START + before + packet((135, message((6, 1), (11, 4), *fields))), "-m", "weight") == [
        "main;work 4096"]


def test_each_counter_has_its_own_weight(fold, table):
    wait = message((2, "wait"), (4, "ms"))
    trace = START + packet((135, message((6, 1), (9, KIB), (11, 1))))
    trace += packet((135, message((6, 2), (9, wait), (11, 7))))
    assert fold(trace, "-m", "weight") == ["main;work 1024"]
    assert fold(trace, "-m", "wait:weight") == ["main;[libx.so] 7"]
    assert table("top", "-m", "wait:weight", stdin=trace)["unit"] == "ms"


def test_what_is_not_read_is_named_and_is_no_damage(run):
    trace = START + many(1, 40, inner=[(7, [5, 6])]) + many(None, 70, inner=[(18, 4)]) + sample(1, (16, 1))
    trace += packet((1, b"")) * 2 + packet((56, b"")) + packet((1234, b"")) + packet((33, b"config"))
    result = run("fold", "--strict", stdin=trace + sample(None, (19, b"")), status=0)
    assert result.lines == ["main;work 41"]
    assert ("samples of processes out of scope (70), the follower counters of samples (40), "
            "other packets (1), ftrace bundles (2), Java heap graphs (1)") in result.stderr


@pytest.mark.parametrize("jobs", [1, 3])
def test_many_compressed_packets_are_read_in_order(run, jobs):
    def part(name, filler):
        return packet((50, zlib.compress(start([name], {1: [1]}) + packet((33, filler)) + many(1, 50))))

    chance = random.Random(1)
    before = b"".join(part(name, chance.randbytes(20_000)) for name in "abab") + part("c", bytes(9 << 20))
    trace = before + packet((50, b"junk")) + part("d", b"") + sample(1)
    result = run("fold", "-j", jobs, stdin=trace, status=0)
    assert result.lines == ["a 100", "b 100", "c 50", "d 51"]
    assert f"offset {len(before)}: these compressed packets are corrupt" in result.stderr


def test_heap_counters_are_running_totals(fold):
    trace = START + dump({1: (100, 10, 4, 1), 2: (7, 0, 1, 0)}) + dump({1: (150, 120, 6, 5)})
    trace += dump({1: (9, 9, 1, 1)}, heap="com.android.art")
    assert fold(trace, "--strict") == ["main;[libx.so] 7", "main;work 39"]
    for metric, value in ("alloc_space", 159), ("alloc_objects", 7), ("inuse_objects", 2):
        assert fold(trace, "-m", metric)[1] == f"main;work {value}"


def test_a_continued_dump_can_define_its_stacks_last(fold):
    def android_10(name):
        defined = [(3, message((1, 1), (2, [1]))), (2, message((1, 1), (2, 1))), *strings(1, [name])]
        return dump({1: (8, 0, 1, 0)}, continued=1) + dump({}, index=1, defined=defined)

    assert fold(android_10("a") + android_10("b"), "--strict") == ["a 8", "b 8"]


def test_dump_at_max(fold):
    at_max = (2, message((1, 1), (8, 500), (9, 3)))
    assert fold(START + dump({}, at_max)) == ["main;work 500"]
    assert fold(START + dump({}, at_max), "-m", "alloc_objects") == []
    assert fold(START + dump({}, at_max, (13, 1)), "-m", "alloc_objects") == ["main;work 3"]


def test_symbols_come_last_and_need_the_build_id(fold):
    def symbols(build_id):
        address = message((1, 48), (2, [message((1, "inner")), message((1, "outer"))]))
        return packet((61, message((1, "/lib/libx.so"), (2, build_id), (3, address))))

    assert fold(SAMPLES + symbols(b"\xab\x01")) == ["main 1", "main;outer;inner 1", "main;work 2"]
    assert fold(SAMPLES + symbols(b"\xab\x02")) == FOLDED


@pytest.mark.parametrize("path, expected", [
    ("data/app/~~x==/org.shop-y==/base.apk", "Cart.add;Other.inlined 1"),
    ("memfd:jit-cache", "Cart.add;Other.inlined 1"),
    ("data/app/org.other-y/base.apk", "a.b;a.c 1")])
def test_deobfuscation(fold, path, expected):
    methods = [message((1, "b"), (2, "add")), message((1, "c"), (2, "Other.inlined"))]
    names = packet((64, message((1, "org.shop"), (3, message((1, "a"), (2, "Cart"), (4, methods))))))
    assert fold(start(["a.b", "a.c"], {1: [1, 2]}, path=[path]) + sample(1) + names) == [expected]


@pytest.mark.parametrize("key, value", [("process", "shop"), ("thread", "render"), ("pid", "7")])
def test_names_of_tasks_can_follow_their_samples(table, key, value):
    process = message((1, 7), (3, ["shop", "-v"]))
    tree = packet((2, message((1, process), (2, message((1, 8), (2, "render"))))))
    row = table("top", "--by", f"label:{key}", stdin=SAMPLES + sample(1, pid=1, tid=1) + tree)["rows"][0]
    assert row["self"] == 4 and value in map(str, row.values())


def with_frame(*fields):
    return packet((12, message((6, message((1, 9), *fields)), (7, message((1, 9), (2, [9])))))) + sample(9)


@pytest.mark.parametrize("kind, tail", [
    ("unknown_callstack", sample(9)),
    ("unknown_frame", packet(definitions([], {9: [1, 99]})) + sample(9)),
    ("empty_callstack", packet(definitions([], {9: []})) + sample(9)),
    ("unknown_string", with_frame((2, 99))),
    ("unknown_mapping", with_frame((3, 99))),
    ("unknown_context", packet((135, message((2, 5))))),
    ("kernel_records_lost", sample(None, (17, 3))),
    ("sample_skipped", sample(None, (18, 1))),
    ("hit_guardrail", sample(None, (19, message((1, 1))))),
    ("unwind_error", sample(1, (16, 2))),
    ("unwind_error", packet((135, message((6, 1), (7, "no CFI"))))),
    ("unpaired_samples", packet((54, message((1, [1, 1]), (2, [5]))))),
    ("heap_packet_missing", dump({}) + dump({}, index=2)),
    ("heap_dump_unfinished", dump({}, continued=1)),
    ("heap_counter_went_down", dump({1: (9, 0, 1, 0)}) + dump({1: (8, 0, 1, 0)})),
    ("heap_rejected_concurrent", dump({}, (4, 1))),
    ("heap_buffer_overran", dump({}, (7, 1))),
    ("heap_buffer_corrupted", dump({}, (8, 1))),
    ("heap_hit_guardrail", dump({}, (10, 1))),
    ("heap_client_error", dump({}, (14, 1))),
    ("bad_packet", packet((66, b"\x20" + b"\xff" * 11))),
    ("cut", sample(1)[:-1]),
], ids=lambda value: value if isinstance(value, str) else "")
def test_each_loss_has_its_counter(damage, kind, tail):
    assert damage(SAMPLES + tail) == {kind: 1}


def test_a_length_past_the_end_names_its_offset(run):
    result = run("fold", stdin=SAMPLES + message((1, b"\x50\x01\x62\x7f")) + sample(1), status=0)
    assert f"offset {len(SAMPLES) + 4}: a field runs past the end" in result.stderr
    assert "main;work 3" in result.lines


@pytest.mark.parametrize("tail, text", [
    (b"\x12\x00", "a packet should start here"),
    (b"\x0a" + b"\xff" * 11, "the packet's length is over"),
    (b"\x0a\xff\xff\xff\xff\x7f", "the packet's length is over"),
    (packet((50, zlib.compress(packet((50, b""))))), "a compressed packet holds another"),
    (dump({1: (2**63, 0, 1, 0)}), "the values overflow"),
    (packet((135, message((9, KIB), (11, 2**53)))), "the values overflow"),
], ids=range(6))
@pytest.mark.parametrize("chunk", [3, 4096])
def test_fatal_input_names_its_offset(run, tail, text, chunk):
    result = run("fold", stdin=SAMPLES + tail, env={"STACKMILL_CHUNK_BYTES": chunk}, status=1)
    assert f"offset {len(SAMPLES)}: {text}" in result.stderr


def test_unpacking_is_bounded(run):
    trace = SAMPLES + packet((50, zlib.compress(bytes(130 << 20), 1)))
    assert "unpacks to 128 MiB or more" in run("fold", stdin=trace, status=1).stderr


def test_a_trace_without_profiles_says_so(run):
    trace = packet(CLEARED) + packet(NEEDS_STATE, (11, b"event"))
    assert "no stack samples and no heap dumps" in run("top", stdin=trace, status=1).stderr


def test_text_that_starts_with_a_newline_is_no_trace(fold):
    assert fold("\n\n\nmain;work 2\n") == ["main;work 2"]
