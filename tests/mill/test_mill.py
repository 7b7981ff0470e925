"""The .mill file: trips through it, the stored files of version 1, and files that are not valid."""

import random

import mill_format
import pytest
from protobuf import read_varint, varint
from read.test_fixtures import FIXTURES, FOLDER, label
from samples import FOLDED, TRACE

QUESTIONS = [("fold",), ("top", "--format", "json"), ("top", "--by", "line", "--format", "tsv"),
             ("top", "--mean", "--format", "tsv"), ("convert", "--to", "xhprof-json")]
EVENT_QUESTIONS = [("events", "--format", "json"), ("fold", "--where", "ts > 100us")]
# What each stored file was made from; its README has the commands.
VERSION_1 = {"calls": "xdebug-trace/fibers.xt", "cut": "xdebug-trace/cut.xt", "edges": "xhprof/flags.xhprof",
             "labels": "pprof/cpu.pb.gz", "runs": "xdebug-trace/appended.xt.zst"}


def mill(run, *args, **options):
    return run("convert", "--to", "mill", *args, status=0, **options).raw


def answers(run, questions, *args, **options):
    return [(done.status, sorted(done.raw.split(b",")))
            for done in (run(*question, *args, cwd=FOLDER, **options) for question in questions)]


@pytest.mark.parametrize("fixture", FIXTURES, ids=label)
def test_a_trip_changes_no_answer_and_no_byte(run, fixture):
    for options, questions in (([], QUESTIONS), (["--events"], EVENT_QUESTIONS)):
        stored = mill(run, *options, fixture.path)
        assert answers(run, questions, stdin=stored) == answers(run, questions, fixture.path)
        assert mill(run, *options, stdin=stored) == stored
    assert mill(run, "--events", "-j", 3, fixture.path, env={"STACKMILL_CHUNK_BYTES": 999}) == stored


@pytest.mark.parametrize("name, source", VERSION_1.items())
def test_version_1_opens_whole(run, name, source):
    questions = QUESTIONS + EVENT_QUESTIONS
    assert answers(run, questions, f"mill/{name}.mill") == answers(run, questions, source)


def test_the_order_of_the_input_changes_no_byte(run):
    lines = [f"m;{'abc'[n % 3]};f{n % 7} {n}\n" for n in range(1, 40)]
    assert mill(run, stdin="".join(lines)) == mill(run, stdin="".join(reversed(lines)))


def test_a_reader_that_follows_the_specification_agrees(run, table):
    path = FOLDER / "xdebug-trace/features.xt.zst"
    samples, tables = mill_format.read(mill(run, "--events", path))
    assert sorted(f"{stack} {value}" for stack, value in samples.items() if stack and value) == sorted(
        run("fold", path).lines)
    rows = table("events", path)["rows"]
    for column in ("ts", "duration", "memory", "line"):
        assert tables["calls"][column] == [row[column] for row in rows]


def test_several_inputs_become_one_run_unless_runs_or_events_are_kept(run, table, tmp_path):
    (tmp_path / "a").write_text("m;f 1\n")
    (tmp_path / "b").write_text("m;f 2.5\n")
    summed, apart = (mill(run, *options, "a", "b", cwd=tmp_path) for options in ([], ["--events"]))
    assert table("top", "--mean", stdin=mill(run, "--keep-runs", "a", "b", cwd=tmp_path))["total"] == 1.75
    assert [table("top", "--mean", stdin=stored)["total"] for stored in (summed, apart)] == [3.5, 1.75]
    assert run("fold", "--where", "source == 'b'", stdin=apart).lines == ["m;f 2.5"]
    assert run("fold", stdin=mill(run, "--weights", "2,1", "a", "b", cwd=tmp_path)).lines == ["m;f 1.5"]
    (tmp_path / "ab").write_bytes(apart)
    assert run("fold", "--weights", "1,2", "ab", "a", cwd=tmp_path).lines == ["m;f 1.375"]
    assert table("diff", "a", "ab", cwd=tmp_path)["rows"][0]["total_after"] == 1.75


def test_a_file_whose_runs_were_all_filtered_out_adds_none_to_a_mean(run, tmp_path):
    (tmp_path / "one").write_text('{"main()": {"ct": 1, "wt": 100}}')
    empty = mill(run, "--where", "source == 'other'", tmp_path / "one")
    (tmp_path / "none.mill").write_bytes(empty)
    assert mill(run, stdin=empty) == empty
    assert run("fold", "--mean", "one", "none.mill", cwd=tmp_path, status=0).lines == ["main() 100"]


def test_events_need_a_format_and_options_that_keep_them(run):
    assert ".mill" in run("convert", "--events", "--to", "pprof", stdin=FOLDED, status=2).stderr
    assert "sums" in run("convert", "--events", "--mean", "--to", "mill", stdin=FOLDED, status=2).stderr
    assert "no events" in run("events", stdin=mill(run, stdin=TRACE), status=1).stderr


def test_a_file_of_mostly_empty_runs_reads_back(run, table):
    empty = "TRACE START [2026-01-05 09:00:00]\nTRACE END   [2026-01-05 09:00:01]\n"
    stored = mill(run, stdin=TRACE + empty * 70_000)
    assert table("info", stdin=stored)["runs"] == 70_001
    assert run("fold", stdin=stored) == run("fold", stdin=TRACE)


def test_more_metrics_than_a_reader_takes_are_not_written(run, table, tmp_path):
    for name, count in ("a", 2048), ("b", 2048), ("c", 2049):
        events = " ".join(f"{name}{number}" for number in range(count))
        (tmp_path / name).write_text(f"events: {events}\nfn=f\n1 1\n")
    assert len(table("info", stdin=mill(run, "a", "b", cwd=tmp_path))["metrics"]) == 4096
    assert "4096 metrics" in run("merge", "a", "c", "-o", "all.mill", cwd=tmp_path, status=1).stderr
    assert not (tmp_path / "all.mill").exists()


def test_the_limit_on_event_tables(run):
    frames = "".join(f"\t1 A{number} (app)\n" for number in range(4100))
    sample = f"app 1 1.000000: 1 cycles:\n{frames}\n"
    *sections, (tag, flags, body) = mill_format.split(mill(run, "--events", stdin=sample))
    unnamed = body[read_varint(body, 0)[1]:]
    tables = [(tag, flags, varint(name) + unnamed) for name in range(1, 4098)]
    run("info", stdin=mill_format.join(sections + tables[1:]), status=0)
    assert "tables are not valid" in run("info", stdin=mill_format.join(sections + tables), status=1).stderr


def test_what_a_later_version_adds(run):
    sections = mill_format.split(mill(run, stdin=FOLDED))
    longer = [(tag, flags | 2, body + b"more") for tag, flags, body in sections]
    assert run("fold", stdin=mill_format.join([(b"NEW1", 0, b"x"), *longer])) == run("fold", stdin=FOLDED)
    for later in (mill_format.join([*sections, (b"NEW2", 1, b"x")]), mill_format.join(sections, version=2),
                  mill_format.join(sections, compression=2)):
        assert "upgrade" in run("fold", stdin=later, status=1).stderr


def test_every_cut_and_every_changed_byte_is_an_error(run):
    stored = mill(run, "--events", stdin=TRACE)
    for at in [*range(4, 80), *range(80, len(stored), 13)]:
        assert "cut" in run("top", stdin=stored[:at], status=1).stderr
        changed = stored[:at] + bytes([stored[at] ^ 1 << at % 8]) + stored[at + 1:]
        assert "offset" in run("top", stdin=changed, status=1).stderr
    assert "stackmill merge" in run("top", stdin=stored * 2, status=1).stderr


@pytest.mark.parametrize("name", ["calls", "edges", "labels"])
def test_wrong_content_under_right_checksums_never_crashes(run, name):
    sections, rng = mill_format.split((FOLDER / "mill" / f"{name}.mill").read_bytes()), random.Random(name)
    statuses = set()
    for _ in range(60):
        changed, which = list(sections), rng.randrange(len(sections))
        tag, flags, body = sections[which]
        at = rng.randrange(len(body))
        changed[which] = (tag, flags, body[:at] + bytes([rng.choice([0, 1, 3, 127, 255])]) + body[at + 1:])
        statuses.add(run(*rng.choice(QUESTIONS + EVENT_QUESTIONS), stdin=mill_format.join(changed)).status)
    assert {0, 1} <= statuses
