"""Damaged, empty and foreign files: an answer with one warning, or an error that says what to do."""

import random
import tarfile

import pytest
from packing import COMPRESSORS
from samples import FOLDED, HUMAN_TRACE, PERF, TRACE

CUT_TRACE = TRACE[:TRACE.index("0.000245")]


def damage(answer):
    return [(entry["kind"], entry["count"]) for entry in answer["damage"]]


def only_line(text):
    line, = text.splitlines()
    return line


def test_a_cut_trace_gives_what_is_there_and_one_warning(run, table, tmp_path):
    (tmp_path / "cut.xt").write_text(CUT_TRACE)
    result = run("fold", "cut.xt", cwd=tmp_path, status=0)
    assert result.lines == ["{main} 10", "{main};Shop\\Cart->add 60", "{main};Shop\\Cart->add;round 70"]
    assert only_line(result.stderr).startswith("stackmill: warning: cut.xt:11: ")
    assert damage(table("top", stdin=CUT_TRACE)) == [("cut", 1)]


@pytest.mark.parametrize("trace", [TRACE, HUMAN_TRACE], ids=["computerised", "human"])
def test_a_trace_of_a_killed_process_is_cut_though_its_lines_are_whole(table, trace):
    lines = trace.splitlines(keepends=True)
    assert damage(table("top", stdin="".join(lines[:-4]))) == [("cut", 1)]


def test_perf_text_cut_inside_a_frame(table):
    assert damage(table("top", stdin=PERF[:PERF.index("libc")])) == [("cut", 1)]


@pytest.mark.parametrize("garbled", [
    "0.00x2       1500", "1x0.0002     1500", "9999999999999.0002 1500",
    "0.0002       15?0", "0.0002\0      1500",
])
def test_a_garbled_call_of_a_human_trace_is_not_taken_for_arguments(run, table, garbled):
    text = HUMAN_TRACE.replace("0.0002       1500", garbled)
    assert damage(table("top", stdin=text)) == [("bad_line", 1)]
    assert ":5: " in run("fold", stdin=text, status=0).stderr


@pytest.mark.parametrize("name", ["\t{main}", "{ma\tin}"])
def test_a_name_with_a_tab_in_a_human_trace_is_damage(table, name):
    answer = table("events", "--columns", "leaf", stdin=HUMAN_TRACE.replace("{main}", name))
    assert [row["leaf"] for row in answer["rows"]] == ["Shop\\Cart->add", "round", "round", "strlen"]
    assert damage(answer) == [("bad_line", 1)]


def test_arguments_of_a_human_trace_that_run_on_are_no_damage(table):
    text = HUMAN_TRACE.replace("$num = 1.5", "$num = ['a\nb -> c' => 1]")
    assert damage(table("top", stdin=text)) == []


def test_a_lost_entry_is_reported(table):
    lines = [line for line in TRACE.splitlines(keepends=True) if "0.000170" not in line]
    assert damage(table("top", stdin="".join(lines))) == [("lost_entry", 1)]


@pytest.mark.parametrize("text, needle", [
    (PERF, "2 events"),
    ("a;b 1 2\na;c 3 4\n", "difffolded.pl"),
    ("a;b 123\n" * 100 + "a;b 12", "may be cut short"),
], ids=["perf", "folded", "folded-open-end"])
def test_a_likely_misunderstanding_gets_a_note_but_is_no_damage(run, table, text, needle):
    note = only_line(run("fold", "--strict", stdin=text, status=0).stderr)
    assert note.startswith("stackmill: note: ") and needle in note
    assert damage(table("top", stdin=text)) == []


def test_a_comma_that_could_mean_two_things_is_refused(run):
    assert ":2: the comma" in run("fold", stdin="a;b 1\na;c 1,234\n", status=1).stderr


@pytest.mark.parametrize("chunk_bytes", [1, 10, 1 << 20])
def test_bad_lines_are_counted_and_the_first_is_named(run, table, tmp_path, chunk_bytes):
    (tmp_path / "stacks").write_text("a 1\na;b 2\nc 4\nno;value\na 8\na;b 1x\n")
    options = {"cwd": tmp_path, "env": {"STACKMILL_CHUNK_BYTES": chunk_bytes}}
    result = run("fold", "-j", 2, "stacks", status=0, **options)
    assert result.lines == ["a 9", "a;b 2", "c 4"]
    assert only_line(result.stderr).startswith("stackmill: warning: stacks:4: ")
    assert damage(table("info", "stacks", **options)) == [("bad_line", 2)]


@pytest.mark.parametrize("codec", COMPRESSORS)
def test_a_cut_compressed_stream_gives_what_is_there(table, codec):
    rng = random.Random(1)
    text = "".join(f"main;f{rng.getrandbits(64):x} 1\n" for _ in range(20_000))
    packed = COMPRESSORS[codec](text.encode())
    info = table("info", stdin=packed[:len(packed) * 3 // 4])
    assert ("cut", 1) in damage(info)
    assert 10_000 < info["metrics"][0]["total"] < 16_000


@pytest.mark.parametrize("codec", COMPRESSORS)
def test_a_corrupt_compressed_stream_is_never_taken_as_sound(run, codec):
    packed = bytearray(COMPRESSORS[codec](FOLDED.encode() * 50))
    packed[len(packed) // 2] ^= 0x10
    assert run("fold", "--strict", stdin=bytes(packed), status=1).stdout == ""


def test_strict_makes_damage_fatal(run, tmp_path):
    (tmp_path / "cut.xt").write_text(CUT_TRACE)
    result = run("fold", "--strict", "cut.xt", cwd=tmp_path, status=1)
    assert result.stdout == ""
    assert "cut.xt:11" in result.stderr


def test_quiet_drops_warnings_but_not_errors(run):
    assert run("fold", "--quiet", stdin=CUT_TRACE, status=0).stderr == ""
    assert "empty" in run("fold", "--quiet", stdin="", status=1).stderr


@pytest.mark.parametrize("content, needles", [
    (b"", ["empty"]),
    (COMPRESSORS["gzip"](b""), ["empty"]),
    (b"2ELIFREP\0\0\0\0\0\0\0h" + bytes(200), ["big-endian perf.data", "perf script"]),
    (b"Dear reader,\nthis is a letter.\n", ["Dear reader", "--from"]),
    (bytes(range(256)), ["--from"]),
], ids=["empty", "empty-gzip", "perf.data", "prose", "binary"])
def test_an_unusable_file_says_what_was_seen_and_what_to_do(run, tmp_path, content, needles):
    (tmp_path / "mystery").write_bytes(content)
    result = run("top", "mystery", cwd=tmp_path, status=1)
    assert result.stdout == ""
    for needle in ["mystery", *needles]:
        assert needle in result.stderr


@pytest.mark.parametrize("form", [tarfile.GNU_FORMAT, tarfile.USTAR_FORMAT], ids=["gnu", "posix"])
def test_a_tar_archive_is_named(run, form):
    archive = tarfile.TarInfo("stacks").tobuf(form) + FOLDED.encode()
    assert "tar archive" in run("fold", stdin=archive, status=1).stderr


def test_a_name_where_tar_has_its_magic_is_a_name(run):
    text = "a" * 255 + ";mustard 1\n"
    assert run("fold", stdin=text, status=0).stdout == text


def test_a_missing_file(run, tmp_path):
    assert "nothing.xt: No such file" in run("top", "nothing.xt", cwd=tmp_path, status=1).stderr


def test_an_empty_folder(run, tmp_path):
    assert str(tmp_path) in run("top", tmp_path, status=1).stderr


def test_the_wrong_named_format_is_not_an_empty_answer(run):
    assert run("fold", "--from", "xdebug-trace", stdin=FOLDED, status=1).stdout == ""


@pytest.mark.parametrize("option", ["-t", "--metric=time"])
def test_time_of_a_human_readable_trace_names_the_setting(run, option):
    assert "xdebug.trace_format=1" in run("fold", option, stdin=HUMAN_TRACE, status=1).stderr


@pytest.mark.parametrize("text", [
    "a 9223372036854775807\na 1\n", "a 9223372036854775807\nb 1\n", "a 9223372036854775807\nb 0.5\n",
    "a 1\nb 9223372036854775808\n",
])
def test_overflow_is_an_error(run, text):
    result = run("top", stdin=text, status=1)
    assert result.stdout == ""
    assert "64" in result.stderr


def test_overflow_under_a_filter_names_the_input(run):
    """The rows that pass count a second time towards the bound on a metric's sum."""
    def sample(period):
        return f"app 1 1.000000: {period} cycles:\n\t1 f (app)\n\n"

    assert run("fold", "--where", "true", stdin=sample(2**62 - 1), status=0).lines == [f"app;f {2**62 - 1}"]
    assert "standard input" in run("fold", "--where", "true", stdin=sample(2**62), status=1).stderr


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("text", [TRACE, HUMAN_TRACE, PERF, FOLDED], ids=["trace", "human", "perf", "folded"])
def test_garbled_input_has_one_outcome_for_any_chunk_size(run, text, seed):
    rng = random.Random(seed)
    data = bytearray(text.encode() * 3)
    for _ in range(rng.randrange(1, 8)):
        at = rng.randrange(len(data))
        noise = rng.choice([b"", b"\t", b"\n", b" ", b"\0", b"7", b"9" * 25, b"-", b"("])
        data[at:at + rng.randrange(12)] = noise
    whole = run("top", "--format", "json", "-j", 1, stdin=bytes(data))
    pieces = run("top", "--format", "json", "-j", 3, stdin=bytes(data), env={"STACKMILL_CHUNK_BYTES": 40})
    assert whole.status in (0, 1)
    assert (pieces.status, pieces.raw) == (whole.status, whole.raw)


def test_lines_that_end_in_cr_alone_are_refused(run):
    assert "CR alone" in run("fold", stdin="a;b 1\ra;c 2\r", status=1).stderr
