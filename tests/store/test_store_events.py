"""The events of slow, failed and triggered requests, in every sort of store."""

import random
import shutil
import subprocess

import mill_format
import pytest
from command import BINARY, read_table, run_command
from protobuf import varint
from run_parts import Run, write_import, write_request
from shards_fixture import shards  # noqa: F401
from store_inputs import HEAP, TRACE, labelled
from stores import Store, store_of_each_sort
from viewer.test_view_api import view

store = store_of_each_sort

EXTENSION = BINARY.parent / "php" / "stackmill.so"
COLUMNS = "--columns", "ts,pid,wall,leaf"
DAY_S = 86400


@pytest.fixture
def spool(tmp_path):
    return tmp_path / "spool"


def id_of(path):
    return read_table("runs", path)["rows"][0]["run"]


def events_of(source, *args):
    """`source` is a store, or files."""
    question = "events", *COLUMNS, "-n", 0, *args
    return (source.table(*question) if isinstance(source, Store) else read_table(*question, source))["rows"]


def runs_with_events(store):
    """By the cost of `parse`, which is the run's number."""
    return [row["wall"] for row in events_of(store, "--where", 'leaf == "parse"')]


def test_only_slow_failed_and_triggered_runs_keep_them(store, spool):
    kept = [{"kept": "slow"}, {"kept": "failed"}, {"kept": "trigger"}, {"outcome": "exception"},
            {"status": 500}, {"status": "503"}, {"slow": True}]
    for number, labels in enumerate([*kept, {}, {"status": 499}, {"status": "unknown"}], 1):
        write_request(spool, number, **labels)
    store.push(spool)
    store.push(TRACE, "--label", "kept=slow")
    assert runs_with_events(store) == list(range(1, len(kept) + 1))
    assert "4 of the 11 chosen runs have only sums, and are left out" in store.run("events").stderr
    assert store.run("events", "--label", "kept=failed").stderr == ""
    assert "the chosen run has only sums" in store.run("events", "--label", "status=499", status=1).stderr


@pytest.mark.parametrize("question", [
    ("events", *COLUMNS), ("events", "--group-by", "leaf", "--columns", "count,max(wall)"),
    ("events", *COLUMNS, "--where", "ts > 1ms", "--sort", "wall"), ("events", *COLUMNS, "--focus", "query"),
    ("top", "--where", "ts >= 2ms && wall < 50"), ("top", "--where", 'kept == "slow" && run == 1'),
    ("top", "--mean", "--by", "label:kept", "--where", "ts > 1ms"), ("runs", "--where", "ts > 1ms"),
    ("sql", "SELECT ts, leaf, wall FROM samples"), ("sql", "SELECT count(*) FROM samples, runs")])
def test_a_run_answers_as_its_file_does(store, spool, question):
    slow = write_request(spool, 2, kept="slow")
    write_request(spool, 1, kept="slow")
    write_request(spool, 3)
    store.push(spool)
    expected = read_table(*question, spool, "--run", id_of(slow))
    assert expected["rows"] and store.table(*question, "--run", id_of(slow)) == expected


def test_it_is_converted_with_its_events_and_properties(store, spool, tmp_path):
    slow = write_request(spool, 1, kept="slow", trace="ab" * 16)
    store.push(spool)
    store.run("convert", "--events", "--run", id_of(slow), "-o", tmp_path / "out.mill")
    assert mill_format.read((tmp_path / "out.mill").read_bytes())[1]["samples"]["ts"] == [1e6, 2e6, 3e6]
    assert read_table("runs", tmp_path / "out.mill") == read_table("runs", slow)
    assert store.table("info", "--run", id_of(slow))["tables"] == read_table("info", slow)["tables"]


def test_the_viewer_has_its_timeline(store, spool):
    slow, usual = write_request(spool, 1, kept="slow"), write_request(spool, 2)
    store.push(spool)

    def answers(*source):
        with view(*source) as viewer:
            assert viewer.events()["state"] == "ready"
            return [viewer.ask("timeline"), viewer.ask("flame", width=1000, order="time"),
                    viewer.ask("events", columns=COLUMNS[1]), viewer.ask("functions", **{"from": 2 * 10**6})]

    service = "--store", store.location, "--service", "shop"
    assert answers(*service, "--run", id_of(slow)) == answers(slow)
    with view(*service, "--run", id_of(usual)) as viewer:
        assert viewer.events()["state"] == "none"


def test_a_filter_on_events_says_which_runs_it_cannot_see_into(store, spool):
    both = [word for path in (write_request(spool, 1, kept="slow"), write_request(spool, 2))
            for word in ("--run", id_of(path))]
    store.push(spool)
    result = store.run("fold", *both, "--where", "ts > 2ms")
    assert result.lines == ["render 10"] and "1 of the 2 chosen runs has only sums" in result.stderr
    assert store.fold(*both, "--where", 'leaf == "parse"') == ["parse 3"]
    assert store.run("fold", *both[2:], "--where", 'leaf == "parse"').stderr == ""
    message = store.run("sql", "SELECT * FROM samples", *both[2:], status=1).stderr
    assert "the chosen run has only sums" in message and "no such table: samples" in message
    assert store.table("sql", "SELECT sum(self) AS wall FROM sums")["rows"] == [{"wall": 226}]


def test_they_get_the_labels_of_the_push_and_lose_their_secrets(store, spool, tmp_path):
    write_request(spool, 1, {"https://api/x?token=hunter2": 1}, path="/user/42?key=hunter2", host="a")
    store.push(spool, "--label", "kept=trigger", "--label", "host=b", "--time", "2026-04-01T00:00Z")
    (row,) = store.table("events", "--columns", "host,path,kept")["rows"]
    assert row == {"host": "b", "path": "/user/{id}", "kept": "trigger"}
    assert "hunter2" not in store.run("events", "--columns", "stack").stdout
    store.run("convert", "--events", "-o", tmp_path / "out.mill")
    assert read_table("runs", tmp_path / "out.mill") == store.table("runs")


def test_each_run_of_a_merged_file_keeps_its_own(store, spool, tmp_path):
    paths = [write_request(spool, number, kept="slow" if number % 2 else "random") for number in range(1, 6)]
    run_command("merge", spool, "--events", "-o", tmp_path / "all.mill", status=0)
    store.push(tmp_path / "all.mill")
    assert runs_with_events(store) == [1, 3, 5]
    assert events_of(store, "--run", "03" * 16) == events_of(paths[2])
    assert store.fold("--run", "03" * 16, "--where", "ts > 1ms") == ["query 103", "render 10"]


@pytest.mark.parametrize("how", [[], ["--watch", "--once"]], ids=["push", "shipper"])
def test_a_run_of_several_parts_has_one_timeline(store, spool, how):
    run = Run(spool)
    write_import(run)[2].unlink()
    run.write(3, {"save": 300}, is_last=True, outcome="timeout")
    expected = events_of(spool)
    store.push(spool, *how)
    assert len(expected) == 4 and events_of(store, "--run", run.id) == expected


def test_a_failure_too_short_to_sample_has_an_empty_table(store, spool):
    store.push(write_request(spool, 1, {}, outcome="fatal"))
    assert events_of(store) == []


def test_they_outlast_merges_repeats_moves_and_drops(store, spool, tmp_path):
    """Run 8 is large enough to be many rows in ClickHouse."""
    chance = random.Random(1)
    large = {f"{chance.getrandbits(64):x}": 1 for _ in range(9000)} | {"parse": 8}
    paths = [write_request(spool, number, large if number == 8 else None, kept="slow",
                           start_s=number * 60 + (number > 2) * DAY_S) for number in range(1, 10)]
    for path in [*paths, spool]:
        store.push(path)
    assert events_of(store) == events_of(spool)
    copy = Store(str(tmp_path / "copy"))
    copy.push(store.location, service=None)
    store.push(copy.location, service="again")
    assert store.table("events", *COLUMNS, "-n", 0, service="again")["rows"] == events_of(spool)
    store.drop("--older-than", "2026-03-02T00:05:30Z")
    assert runs_with_events(store) == [6, 7, 8, 9]
    assert events_of(store, "--run", "08" * 16) == events_of(paths[7])
    store.push(paths[0])
    assert runs_with_events(store) == [1, 6, 7, 8, 9]


def test_heap_reads_sums_and_leaves_out_what_has_no_heap(store, tmp_path):
    store.push(HEAP, labelled(tmp_path / "cpu.pb", [("a", 1)]))
    expected = read_table("heap", HEAP)
    assert expected["allocated_bytes"] and store.table("heap") == expected
    assert "the chosen run has only sums" in store.run("heap", "--focus", "main").stderr


@pytest.mark.skipif(not EXTENSION.exists(), reason="this build has no PHP extension")
def test_what_the_sampler_writes(store, spool, tmp_path):
    script = tmp_path / "grow.php"
    script.write_text("<?php function grow() { for ($i = 0; $i < 9000; $i++) $a[] = str_repeat('x', 2000);"
                      "usleep(20000); return $a; } $kept = grow(); if ($argc > 1) throw new Exception();")
    settings = [f"extension={EXTENSION}", f"stackmill.output_dir={spool}", "stackmill.one_in=1",
                "stackmill.alloc_interval=256K", "stackmill.frequency=1000", "stackmill.service=shop"]
    for arguments in ["fail"], []:
        subprocess.run(["php", "-n", *(f"-d{setting}" for setting in settings), script, *arguments],
                       capture_output=True)
    failed, _ = sorted(spool.glob("php-*.mill"))
    store.push(spool)
    tables = [table["name"] for table in read_table("info", failed)["tables"]]
    assert {"samples", "allocations"} <= set(tables)
    for question in [*(("events", "--table", name, "-n", 0) for name in tables), ("heap",)]:
        rows = [[{key: value for key, value in row.items() if key != "source"} for row in answer["rows"]]
                for answer in (store.table(*question, "--run", id_of(failed)), read_table(*question, failed))]
        assert rows[0] == rows[1]
    assert store.table("heap")["rows"] == read_table("heap", spool)["rows"]


@pytest.fixture
def folder(tmp_path):
    return Store(str(tmp_path / "store"))


def only_segment(tmp_path):
    (segment,) = (tmp_path / "store").glob("*/*/*.mill")
    return segment


@pytest.mark.slow
def test_a_run_with_too_many_keeps_its_sums(folder, spool):
    name = random.Random(1).randbytes(18 << 20).hex()
    write_request(spool, 1, {name: 5}, kept="slow")
    write_request(spool, 2, kept="slow")
    assert "a store keeps at most 16 MiB, so only its sums are stored" in folder.push(spool).stderr
    assert runs_with_events(folder) == [2] and folder.table("runs")["total"] == 5 + 114


def test_damaged_events_spoil_only_the_questions_about_them(folder, spool, tmp_path):
    write_request(spool, 1, kept="slow")
    write_request(spool, 2, kept="slow")
    folder.push(spool)
    segment = only_segment(tmp_path)
    whole = segment.read_bytes()
    segment.write_bytes(whole[:-1] + bytes([whole[-1] ^ 1]))
    assert folder.fold() == ["parse 3", "query 203", "render 20"]
    assert len(events_of(folder, "--run", "01" * 16)) == 3
    result = folder.run("events", status=1)
    assert result.raw == b"" and "damaged" in result.stderr


@pytest.mark.parametrize("records", [b"\1", varint(1 << 40), b"\0", b"\x80"])
def test_extras_that_do_not_fit_are_an_error(folder, spool, tmp_path, records):
    folder.push(write_request(spool, 1, kept="slow"))
    segment = only_segment(tmp_path)
    sections = mill_format.split(segment.read_bytes())
    segment.write_bytes(mill_format.join([(tag, flags, records if tag == b"XTRA" else body)
                                          for tag, flags, body in sections]))
    assert "extras do not fit" in folder.run("events", status=1).stderr


def test_a_segment_is_as_specified_and_takes_them_along(folder, spool, tmp_path):
    write_request(spool, 1, trace="ab" * 16)
    slow = write_request(spool, 2, kept="slow")
    folder.push(spool)
    segment = only_segment(tmp_path)
    sections = {tag: body for tag, _, body in mill_format.split(segment.read_bytes())}
    records = b"\3" + b"\1" * 16 + b"\xab" * 16, varint(len(sections[b"XEVT"]) * 4 + 1) + b"\2" * 16
    assert sections[b"XTRA"] == b"".join(records)
    assert mill_format.read(sections[b"XEVT"])[0] == mill_format.read(slow.read_bytes())[0]
    other = Store(str(tmp_path / "other"))
    other.push(shutil.copy(segment, tmp_path), service=None)
    assert runs_with_events(other) == [2]
