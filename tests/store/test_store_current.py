"""What only a current ClickHouse has: syncing, and most settings. scripts/test-chdb runs these."""

import os
from urllib.parse import urlencode

import pytest
from databases import Database, current_release, exercise, is_commit, relay

pytestmark = pytest.mark.external_store

DENIED = 403, b"Code: 497. DB::Exception: Not enough privileges. (ACCESS_DENIED)\n", {}
ODD_SETTINGS = {
    "aggregate_functions_null_for_empty": 1, "join_use_nulls": 1, "group_by_use_nulls": 1, "limit": 1,
    "offset": 1, "use_query_cache": 1, "final": 1, "extremes": 1, "distributed_group_by_no_merge": 1,
    "prefer_column_name_to_alias": 1, "empty_result_for_aggregation_by_empty_set": 1,
    "data_type_default_nullable": 1,
    "additional_result_filter": "0", "additional_table_filters": "{'system.settings': '0'}",
    "force_primary_key": 1, "force_optimize_projection": 1, "force_optimize_skip_unused_shards": 1,
    "optimize_skip_unused_shards": 1, "async_insert": 1, "wait_for_async_insert": 0,
    "use_strict_insert_block_limits": 1, "max_insert_block_size_bytes": 1, "min_insert_block_size_rows": 1,
    "min_insert_block_size_bytes": 1, "input_format_max_block_size_bytes": 1, "make_distributed_plan": 1,
    "restore_replace_external_engines_to_null": 1,
}


@pytest.fixture
def database():
    return current_release()


def synced_tables(database):
    settings = ("fsync_after_insert", "fsync_part_directory", "min_rows_to_fsync_after_merge",
                "min_compressed_bytes_to_fsync_after_fetch")
    condition = " AND ".join(f"engine_full LIKE '%{name} = 1%'" for name in settings)
    condition += f" AND database = '{database.name}'"
    return int(database.sql(f"SELECT count() FROM system.tables WHERE {condition}"))


def test_new_tables_sync(database):
    assert "warning" not in database.init().stderr
    assert synced_tables(database) == 7
    with relay(database, before=lambda statement: b"ALTER" in statement and DENIED) as shipper:
        shipper.push("a 1\n")


def test_tables_of_version_1_sync_before_they_take_a_push(database):
    database.load_version_1()
    lines, seen = database.fold(service="deep"), []
    assert len(lines) == 2 and synced_tables(database) == 0

    def look(statement):
        if b"INSERT" in statement:
            seen.append(synced_tables(database))

    with relay(database, before=look) as relayed:
        relayed.push("new 1\n", service="deep")
    assert set(seen) == {6}
    assert database.fold(service="deep") == [*lines, "new 1"]


def test_a_shipper_that_may_not_make_tables_sync_keeps_its_files(database, tmp_path):
    database.load_version_1()
    (tmp_path / "a.folded").write_text("new 1\n")
    ship = ["push", "--service", "shop", "--watch", tmp_path, "--once"]
    with relay(database, before=lambda statement: b"ALTER" in statement and DENIED) as shipper:
        message = shipper.push("new 1\n", status=1).stderr
        assert "run `stackmill store init`" in message and "Not enough privileges" in message
        os.utime(tmp_path / "a.folded", (1772366400, 1772366400))
        shipper.run(*ship, status=1)
        assert list(tmp_path.iterdir()) and "shop" not in database.services()
        database.init()
        shipper.run(*ship)
    assert not list(tmp_path.iterdir()) and database.fold() == ["new 1"]


def test_syncing_that_was_turned_off_is_turned_on(database):
    database.init("--cluster", "fleet")
    database.sql("ALTER TABLE DB.stacks MODIFY SETTING min_rows_to_fsync_after_merge = 10")
    database.push("a 1\n")
    assert synced_tables(database) == 7


def pretending(database, engine, seen):
    """Its tables seem to have engines whose names begin with `engine`, and its cluster to have replicas."""
    def ask_otherwise(statement):
        seen.append(statement)
        if b"max(replica_num)" in statement:
            return 200, (3).to_bytes(8, "little"), {}
        if b"system.tables" in statement and b" engine" in statement.replace(b"(", b" "):
            sql = statement.partition(b"\n")[2].decode().replace("FORMAT RowBinary", "")
            tables = f"(SELECT database, name, concat('{engine}', engine) AS engine, engine_full "
            tables += "FROM system.tables)"
            return 200, int(database.sql(sql.replace("system.tables", tables))).to_bytes(8, "little"), {}

    return relay(database, before=ask_otherwise)


def test_shared_merge_tree_is_taken_as_it_is(database):
    database.load_version_1()
    database.sql("TRUNCATE TABLE DB.meta")
    seen = []
    with pretending(database, "Shared", seen) as cloud:
        cloud.init("--cluster", "fleet")
        cloud.push("a 1\n")
        assert cloud.fold() == ["a 1"]
    assert not any(b"ALTER" in statement or b"insert_quorum=" in statement for statement in seen)
    assert all(b"select_sequential_consistency=1" in sql for sql in seen if b"RowBinary" in sql)


def test_replicas_take_inserts_by_majority_and_one_at_a_time(database):
    database.init()
    seen = []
    with pretending(database, "Replicated", seen) as replicas:
        replicas.push("a 1\n")
    commit = next(filter(is_commit, seen))
    assert b"&insert_quorum=auto" in commit and b"&insert_quorum_parallel=0" in commit


@pytest.fixture(scope="module")
def usual_answers():
    database = current_release()
    database.init("--cluster", "fleet")
    return exercise(database, database)


@pytest.mark.parametrize("settings", [ODD_SETTINGS, {"offset": 1}, {"enable_analyzer": 0},
                                      {"compatibility": "21.3"}],
                         ids=["all", "offset", "old analyzer", "compatibility"])
def test_account_settings_change_nothing(database, usual_answers, settings):
    account = Database(database.shards, env={"STACKMILL_STORE_PASSWORD": urlencode(settings)})
    account.init("--cluster", "fleet")
    assert exercise(account, account) == usual_answers


def test_a_delete_that_fails_gives_its_reason(database):
    database.init()
    database.push("a 1\n")
    database.sql("ALTER TABLE DB.profiles DELETE WHERE throwIf(time > 0, 'no luck') "
                 "SETTINGS mutations_sync = 0")
    database.env = {"STACKMILL_STORE_TIMEOUT": 5}
    assert "no luck" in database.drop("2026-01-01", status=1).stderr
    database.sql(f"KILL MUTATION WHERE database = '{database.name}'")
