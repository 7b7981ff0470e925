"""Three servers with ZooKeeper: as shards that change ON CLUSTER, and as replicas behind a load balancer."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from databases import NOON, VERSION_1, Database, relay
from run_parts import write_request
from shards import ZOOKEEPER, start_shards

pytestmark = [pytest.mark.no_tsan, pytest.mark.slow,
              pytest.mark.skipif(not Path(ZOOKEEPER).exists(), reason="needs Debian's zookeeper")]

SERVERS = (0, 1, 2)
MORNING, LONG_AGO = "2026-03-01T11:00Z", "2026-01-01T12:00Z"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with start_shards(tmp_path_factory.mktemp("replicas"), len(SERVERS), zookeeper=True) as servers:
        yield servers


@pytest.fixture(params=[[], ["--cluster", "mirror"]], ids=["plain", "distributed"])
def mirrored(cluster, request):
    database = Database(cluster)
    for server in SERVERS:
        database.sql(f"CREATE DATABASE {database.name}", server)
        for line in VERSION_1.read_text().splitlines():
            if line.startswith("CREATE TABLE"):
                table = line.split()[2].replace("version1", database.name)
                database.sql(line.replace("version1.", "DB.").replace("ENGINE = ", "ENGINE = Replicated")
                             .replace("MergeTree()", f"MergeTree('/{table}', '{{replica}}')"), server)
    database.init(*request.param)
    return database


def assert_dropping_works(through):
    for number in range(6):
        through.push(f"old{number};shared 1\n", time=MORNING if number % 2 else LONG_AGO)
    through.push("shared 1\n")
    assert "dropped 6 " in through.drop(NOON).stderr
    assert through.fold() == ["shared 1"]
    through.push("old0;shared 1\n", time=LONG_AGO)
    through.push("old1;shared 1\n", time=MORNING)
    assert through.fold() == ["old0;shared 1", "old1;shared 1", "shared 1"]


def test_one_server_makes_and_frees_the_tables_of_all(cluster):
    database = Database(cluster)
    database.init("--cluster", "fleet")
    assert_dropping_works(database)
    assert database.column("name", "frames") == {"old0", "old1", "shared"}
    assert database.column("count()", "profiles") == {"3"}


def test_an_error_on_one_host_fails_the_statement(cluster):
    database = Database(cluster)
    database.init("--cluster", "fleet")
    database.push("old 1\n", time=LONG_AGO)

    def remove_table(statement):
        if b"DROP PARTITION" in statement:
            database.sql("DROP TABLE IF EXISTS DB.profiles", 2)

    with relay(database, before=remove_table) as relayed:
        message = relayed.drop(NOON, status=1).stderr
    assert "1 partition was refused" in message and "profiles doesn't exist" in message


def test_plain_tables_on_replicas_are_refused(cluster):
    assert "has replicas" in Database(cluster).init("--cluster", "mirror", status=2).stderr


def test_a_push_is_on_the_replicas_and_is_read_back_through_any(mirrored):
    with relay(mirrored, shards=SERVERS) as balanced:
        for count in range(1, 5):
            balanced.push(f"f{count} 1\n")
            rows = [mirrored.sql("SELECT count() FROM DB.profiles", server) for server in SERVERS]
            assert rows == [f"{count}\n"] * len(SERVERS)
            assert len(balanced.fold()) == count


def test_a_push_is_not_acknowledged_without_its_quorum(mirrored):
    mirrored.sql("DETACH TABLE DB.profiles", 2)
    assert "less than requested quorum" in mirrored.push("a 1\n", status=1).stderr


def as_current(database, servers):
    """These servers seem to be of a release that we ask for a majority and for sequential reads."""
    return relay(database, shards=servers,
                 before=lambda statement: b"engine_full" in statement and (200, bytes(8), {}),
                 change=lambda statement, reply: re.sub(rb"^18\.16", b"26.7", reply),
                 rewrite=lambda path: path.replace("insert_quorum=auto", "insert_quorum=2"))


def test_a_replica_that_lags_holds_up_no_push_and_gives_no_old_answer(mirrored):
    mirrored.sql("SYSTEM STOP FETCHES DB.profiles", 2)
    with as_current(mirrored, [0]) as first:
        first.push("a 1\n")
    with as_current(mirrored, [2, 2, 1]) as balanced:
        assert balanced.fold() == ["a 1"]
    mirrored.env = {"STACKMILL_STORE_TIMEOUT": 1}
    with as_current(mirrored, [2]) as lagging:
        assert "ClickHouse error 289" in lagging.failure()


def test_pushes_at_once_take_turns(mirrored):
    with relay(mirrored, shards=SERVERS) as balanced, ThreadPoolExecutor(6) as pool:
        list(pool.map(balanced.push, [f"f{number} 1\n" for number in range(6)]))
        assert len(balanced.fold()) == 6


def test_a_drop_through_a_load_balancer_frees_whole_partitions(mirrored):
    with relay(mirrored, shards=SERVERS) as balanced:
        assert_dropping_works(balanced)
    assert not mirrored.column("name", "frames") & {"old2", "old4"}


def test_replicas_keep_events_once_their_owner_has_made_the_table(mirrored, tmp_path):
    assert "make the table `extras` with a Replicated engine" in mirrored.init().stderr
    assert "lacks the table `extras`" in mirrored.run("push", write_request(tmp_path, 1, kept="slow")).stderr
    halves = "{0}_high UInt64, {0}_low UInt64"
    for server in SERVERS:
        mirrored.sql(f"CREATE TABLE DB.extras (service String, time UInt32, {halves.format('id')}, "
                     f"epoch UInt32, {halves.format('run_id')}, {halves.format('trace_id')}, "
                     "file_size UInt32, file_checksum UInt64, piece UInt32, file_bytes String) "
                     f"ENGINE = ReplicatedMergeTree('/{mirrored.name}.extras', '{{replica}}') "
                     "PARTITION BY (service, intDiv(time, 86400)) ORDER BY (service, time)", server)
    assert "extras" not in mirrored.init().stderr
    mirrored.run("push", write_request(tmp_path, 2, kept="slow"))
    for server in SERVERS:
        with relay(mirrored, shards=[server]) as replica:
            assert "102" in replica.run("events", "--service", "shop", "--format", "tsv").stdout
