"""What is particular to the folder store, and the options that name a store."""

import fcntl
import os
import resource
import shutil
import subprocess
from pathlib import Path

import mill_format
import pytest
from command import BINARY, environment
from shipping import shipping, waits_for_lock
from stores import Store

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def store(tmp_path):
    return Store(str(tmp_path / "store"))


def segments(store):
    return sorted(Path(store.location).glob("*/*/*.mill"))


def push_at(store, time, value=1):
    store.push("--time", f"2026-03-{time}Z", stdin=f"main {value}\n")


def test_version_1_opens_and_keeps_its_ids(store, table):
    shutil.copytree(FIXTURES.parent / "stores" / "folder-1", store.location)
    for service, name in (("calls", "calls"), ("edges", "edges"), ("go/orchard", "labels")):
        file = FIXTURES / "mill" / f"{name}.mill"
        assert store.table("top", "--by", "line", service=service) == table("top", "--by", "line", file)
        again = store.push(file, "--label", "version=1", "--time", "2026-03-01T12:00Z", service=service)
        assert "stored 0 profiles" in again.stderr
    assert store.listing()["go/orchard", "field", "north"] == 1


def test_a_later_version_is_refused(store):
    push_at(store, "01T10:00")
    Path(store.location, ".stackmill-store").write_text("stackmill folder store 2\n")
    assert "version 2, which needs a newer" in store.run("top", status=1).stderr
    assert "version 2" in store.push(stdin="main 1\n", status=1).stderr


def test_small_pushes_merge_into_few_plain_files(store, run):
    for minute in range(40):
        push_at(store, f"01T10:{minute:02}")
    assert len(segments(store)) <= 6
    assert store.fold() == run("fold", store.location).lines == ["main 40"]


def test_a_query_opens_only_its_service_and_times(store):
    push_at(store, "01T10:00")
    push_at(store, "02T01:00")
    store.push("--time", "2026-03-02T12:00Z", stdin="main 1\n", service="blog")
    for segment in segments(store):
        segment.write_text("spoilt")
    push_at(store, "03T12:00", 5)
    assert store.fold("--since", "2026-03-02T02:00Z") == ["main 5"]
    message = store.run("fold", "--since", "2026-03-02", status=1).stderr
    assert "shop/2026-03-02/0-0_010000-010000_" in message and "move it out of the store" in message


def test_a_cut_altered_or_misnamed_segment_is_an_error(store):
    push_at(store, "01T10:00")
    (segment,) = segments(store)
    whole = segment.read_bytes()
    for at in range(0, len(whole), 37):
        for spoilt in whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1:]:
            segment.write_bytes(spoilt)
            assert segment.name in store.run("fold", status=1).stderr
    segment.write_bytes(whole)
    segment.rename(segment.with_name(segment.name.replace("100000-100000", "110000-110000")))
    assert "does not fit its name" in store.run("fold", status=1).stderr


def test_a_replaced_segment_that_stayed_does_not_count(store):
    push_at(store, "01T10:00")
    (first,) = segments(store)
    content = first.read_bytes()
    push_at(store, "01T11:00")
    first.write_bytes(content)
    assert store.fold() == ["main 2"]
    push_at(store, "01T11:00")
    assert not first.exists()


def test_a_segment_that_outlived_a_drop_does_not_count(store):
    push_at(store, "01T10:00")
    push_at(store, "01T11:00", 2)
    (both,) = segments(store)
    content = both.read_bytes()
    store.drop("--older-than", "2026-03-01T10:30Z")
    both.write_bytes(content)
    assert store.fold() == ["main 2"]


def test_a_drop_leaves_nothing_of_what_it_dropped(store):
    root = Path(store.location)
    store.push("--time", "2026-03-02T01:00Z", "--label", "host=gone", stdin="main;gone 1\n")
    (replaced,) = segments(store)
    content = replaced.read_bytes()
    push_at(store, "02T11:00")
    push_at(store, "01T10:00")
    store.push("--time", "2026-03-01", stdin="gone 1\n", service="blog")
    replaced.write_bytes(content)
    for path in root.glob("*/2026-03-01"):
        (path / ".stackmill-0123456789abcdef.tmp").write_bytes(content)
    next(root.glob("shop/2026-03-01/*.mill")).write_bytes(content[:50])
    (root / "shop/2026-02-01").mkdir()
    assert "dropped 3 profiles" in store.drop("--older-than", "2026-03-02T10:00Z").stderr
    (kept,) = segments(store)
    assert set(root.rglob("*")) == {root / ".stackmill-store", kept.parents[1], kept.parent, kept}
    sections = mill_format.split(kept.read_bytes())
    assert not any(b"gone" in body for _, _, body in sections + mill_format.split(sections[-1][2]))
    assert store.fold() == ["main 1"]


def test_a_drop_on_a_full_disk_removes_all_that_needs_no_rewriting(store):
    for service in "ab":
        for time in "01T10:00", "02T01:00", "02T11:00":
            store.push("--time", f"2026-03-{time}Z", stdin="main 1\n", service=service)
    # Python ignores SIGXFSZ, and so then does the child.
    command = [BINARY, "store", "drop", "--store", store.location, "--older-than", "2026-03-02T10:00Z"]
    answer = subprocess.run(command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)),
                            restore_signals=False, env=environment(), capture_output=True, text=True)
    assert answer.returncode == 1 and "cannot write" in answer.stderr and "2 profiles" in answer.stderr
    assert store.fold(service="a") == store.fold(service="b") == ["main 2"]
    store.drop("--older-than", "2026-03-02T10:00Z")
    assert store.fold(service="a") == store.fold(service="b") == ["main 1"]


def test_a_push_that_waited_for_a_folder_that_was_dropped(store, tmp_path):
    store.push(stdin="main 1\n", service="blog")
    (folder := Path(store.location, "shop")).mkdir()
    (tmp_path / "a").write_text("main 5\n")
    lock = os.open(folder, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    with shipping("push", "--store", store.location, "--service", "shop", tmp_path / "a") as push:
        push.wait_until(lambda: waits_for_lock(push))
        folder.rmdir()
        os.close(lock)
        assert push.wait() == 0
    assert store.fold() == ["main 5"]


def test_the_environment_names_the_store_only_with_a_service(store, run):
    env = {"STACKMILL_STORE": store.location}
    run("push", "--service", "shop", stdin="stored 1\n", env=env, status=0)
    assert run("fold", "--service", "shop", env=env).lines == ["stored 1"]
    assert run("fold", stdin="piped 1\n", env=env).lines == ["piped 1"]
    assert "shop" in run("store", "list", env=env).stdout


def test_a_date_is_local_unless_it_has_a_zone(store, run):
    push_at(store, "01T23:30")
    since = ["fold", "--store", store.location, "--service", "shop", "--since"]
    run(*since, "2026-03-02", env={"TZ": "CET-1"}, status=0)
    run(*since, "2026-03-02T00:00Z", env={"TZ": "CET-1"}, status=1)


@pytest.mark.parametrize(("side", "median"), [
    ("v=1", 1), ('v == "2"', 2), ("label.v!=1 && `v` != '2'", 4), ('v in (1, "a, b")', 2.5), ("v in(2)", 2),
    ("..2026-03-02", 1), ("2026-03-02..,v!=2", 4), ('ts >= "2026-03-02 00:00" && ts <= 2026-03-02', 2),
    ("time > 1772409600", 4), ("ts<2026-03-02", 1),
])
def test_a_side_is_a_short_filter(store, side, median):
    for day, (label, value) in enumerate([("1", 1), ("2", 2), ("a, b", 4)], 1):
        store.push("--time", f"2026-03-0{day}", "--label", f"v={label}", stdin=f"main {value}\n")
    assert store.table("diff", "--before", side, "--after", "v=1")["total_before"] == median


def test_reading_makes_no_store(store):
    assert "there is no store" in store.run("top", status=1).stderr
    assert not Path(store.location).exists()


@pytest.mark.parametrize(("line", "cause"), [
    ("top --service shop", "STACKMILL_STORE"),
    ("top --store s", "--service"),
    ("top --store s --service shop file", "either a store or 'file'"),
    ("top --store s --service shop --since yesterday", "is not a time"),
    ("top --store s --service shop --since 2026-02-30", "is not a time"),
    ("top --store s --service shop --since 30", "is not a time"),
    ("top --store s --service shop --since 1h --until 2h", "later than --until"),
    ("top --store s --service shop --label host", "KEY=VALUE"),
    ("top --store s --service shop --weights 1", "is for files"),
    ("top --store tcp://u:secret@h --service shop", "http:// or https://"),
    ("diff --store s --service shop --before v=1", "--before and --after"),
    ("diff --store s --service shop --before 2h --after v=2", "neither a label"),
    ("diff --store s --service shop --before 1h..2h --after v=2", "earlier time must come first"),
    ("diff --store s --service shop --before v==1||v==3 --after v=2", "neither a label"),
    ("diff --store s --service shop --before status>=500 --after v=2", "neither a label"),
    ("push --store s --service shop --label a!=b", "KEY=VALUE"),
    ("store --store s", "init, list or drop"),
    ("store drop --store s", "--older-than"),
    ("store drop --store s --older-than 1d --label a=b", "no option --label"),
    ("store init --store s --cluster fleet", "is for ClickHouse"),
])
def test_wrong_usage_names_its_cause(run, tmp_path, line, cause):
    message = run(*line.split(), cwd=tmp_path, status=2).stderr
    assert cause in message and "secret" not in message
    assert not list(tmp_path.iterdir())
