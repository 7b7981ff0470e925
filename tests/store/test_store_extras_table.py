"""ClickHouse's table `extras`: stores that lack it, pushes that are cut short, damage and dropping."""

import random

import pytest
from databases import anywhere, bare, fleet, is_commit, relay, server  # noqa: F401
from run_parts import write_request
from shards_fixture import shards  # noqa: F401

# flake8: noqa: F811

pytestmark = pytest.mark.no_tsan

TRACE = "ab" * 16
DAY_S = 86400
FULL = 500, b"Code: 243. DB::Exception: Cannot reserve 1.00 MiB, not enough space.\n", {}


def leaves(database, *args):
    return database.run("events", "--service", "shop", "--columns", "leaf", "--format", "tsv", *args).lines[1:]


def test_a_store_of_version_1_keeps_sums_until_it_is_given_the_table(bare, run, tmp_path):
    bare.load_version_1()
    old = bare.fold(service="deep")
    assert "run `stackmill store init`" in bare.run("push", write_request(tmp_path, 1, kept="slow")).stderr
    write_request(tmp_path / "spool", 2, kept="slow", trace=TRACE)
    assert "store init" in bare.run("push", "--watch", tmp_path / "spool", "--once").stderr
    assert bare.fold() == ["parse 3", "query 203", "render 20"]
    assert bare.run("runs", "--service", "shop").stderr == ""
    assert "store init" in bare.failure("events", "--service", "shop")
    assert "store init" in bare.failure("top", "--service", "shop", "--run", TRACE)
    assert "dropped 1 " in bare.drop("2026-03-01T00:00:02Z", "--service", "shop").stderr
    copied = run("push", "--store", tmp_path / "copy", bare.url, "--service", "shop", status=0)
    assert "stored 1 " in copied.stderr

    bare.init()
    assert "warning" not in bare.run("push", write_request(tmp_path, 3, kept="slow", trace=TRACE)).stderr
    assert leaves(bare, "--run", TRACE) == ["parse", "query", "render"]
    assert bare.fold(service="deep") == old


def test_a_cluster_keeps_sums_until_every_shard_has_the_table(fleet, tmp_path):
    for table in "extras_all", "extras":
        fleet.sql(f"DROP TABLE DB.{table}", 1)
    for number in range(1, 7):
        write_request(tmp_path, number, kept="slow")
    assert "with each shard's URL" in fleet.init().stderr
    assert "with each shard's URL" in fleet.run("push", tmp_path).stderr
    assert fleet.services() == {"shop": 6}
    assert "dropped 6 " in fleet.drop("2026-03-01T01:00Z").stderr
    fleet.init(shard=1)
    fleet.run("push", tmp_path)
    assert len(leaves(fleet)) == 18


def test_a_push_that_is_cut_short_shows_nothing_and_can_be_repeated(anywhere, tmp_path):
    anywhere.run("push", write_request(tmp_path, 1))
    path = write_request(tmp_path, 2, kept="slow", trace=TRACE)
    for is_refused in lambda statement: b"INSERT" in statement and b".extras" in statement, is_commit:
        with relay(anywhere, before=lambda statement: is_refused(statement) and FULL) as failing:
            failing.run("push", path, status=1)
        assert "no run has" in anywhere.failure("events", "--service", "shop", "--run", TRACE)
    anywhere.run("push", path)
    assert leaves(anywhere, "--run", TRACE) == ["parse", "query", "render"]


def test_a_drop_removes_the_rows(anywhere, tmp_path):
    for number, start_s in enumerate([0, DAY_S + 10, DAY_S + 30], 1):
        write_request(tmp_path, number, start_s=start_s, kept="slow")
    anywhere.run("push", tmp_path)
    anywhere.drop("2026-03-02T00:00:20Z")
    assert anywhere.column("hex(run_id_high)", "extras") == {"03" * 8}


def test_a_missing_piece_is_an_error(server, tmp_path):
    chance = random.Random(1)
    server.run("push", write_request(tmp_path, 1, {f"{chance.getrandbits(64):x}": 1 for _ in range(9000)},
                                     kept="slow"))
    server.keep_rows("extras", "piece != 1")
    assert "are damaged, or partly missing" in server.failure("events", "--service", "shop")
    assert len(server.fold()) == 9000
