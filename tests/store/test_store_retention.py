"""What `store drop` leaves in ClickHouse's tables, alone and while others push."""
# flake8: noqa: F811

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest
from command import run_command
from databases import NOON, Database, anywhere, bare, fleet, is_commit, relay, server  # noqa: F401
from shards import HOST, PATIENCE_SECONDS, start_shards
from shards_fixture import shards  # noqa: F401

pytestmark = pytest.mark.no_tsan

# The week of NOON runs from 26 February to 4 March.
LONG_AGO, SAME_WEEK = "2026-01-01T12:00Z", "2026-02-27T12:00Z"
MORNING, EVENING = "2026-03-01T11:59:59Z", "2026-03-01T20:00Z"
BAD_GATEWAY = 502, b"", {}


def deep(name):
    """A line whose stack takes two rows, and has frames of its own in both."""
    return f"main;{name}_outer;{'f;' * 8}{name} 1"


def frames_of(lines):
    return {frame for line in lines for frame in line.split()[0].split(";")}


def assert_holds_only(database, lines):
    assert sorted(database.fold()) == sorted(lines)
    assert database.column("name", "frames") == frames_of(lines)
    assert database.column("week", "stacks") == database.column("week", "frames") == {"2930"}


def test_drop_leaves_no_trace_of_the_dropped(anywhere):
    kept = [deep("kept"), "main;shared 1"]
    for number, time in enumerate([LONG_AGO, SAME_WEEK, MORNING] * 3):
        anywhere.push(f"{deep(f'gone{number}')}\n{deep('kept')[:-2]};gone 1\nmain;shared 1\n",
                      "--label", "user=gone", time=time)
    anywhere.push("\n".join(kept) + "\n", "--label", "user=kept")
    assert "dropped 9 " in anywhere.drop(NOON).stderr
    assert_holds_only(anywhere, kept)
    assert anywhere.column("label_values", "profiles") == {"['kept']"}
    assert len(anywhere.column("id", "stacks")) == 3
    anywhere.push(deep("gone2") + "\n", time=MORNING)
    assert sorted(anywhere.fold()) == sorted([*kept, deep("gone2")])


def test_drop_removes_what_an_abandoned_push_sent(anywhere):
    with relay(anywhere, before=lambda statement: is_commit(statement) and BAD_GATEWAY) as relayed:
        relayed.push(deep("abandoned") + "\n", time=MORNING, status=1)
        relayed.push("other 1\n", time=MORNING, service="never", status=1)
    anywhere.push("kept 1\n")
    assert "dropped 0 " in anywhere.drop(NOON).stderr
    assert_holds_only(anywhere, ["kept 1"])


def test_drop_removes_an_upload_that_lacks_a_piece(server):
    server.push("".join(f"f{number} 1\n" for number in range(600)), time=MORNING)
    server.push("kept 1\n")
    server.keep_rows("profiles", "piece = 0")
    assert "dropped 0 " in server.drop(NOON).stderr
    assert server.column("count()", "profiles") == {"1"}
    assert_holds_only(server, ["kept 1"])


def test_drop_of_one_service_spares_the_same_stacks_of_another(anywhere):
    for service in "shop", "blog":
        anywhere.push(deep("old") + "\n", time=MORNING, service=service)
    anywhere.drop(NOON, "--service", "blog")
    assert_holds_only(anywhere, [deep("old")])
    assert anywhere.column("service", "stacks") == anywhere.column("service", "profiles") == {"shop"}
    anywhere.push(deep("old") + "\n", time=EVENING, service="blog")
    anywhere.drop(NOON)
    assert anywhere.fold(service="blog") == [deep("old")]
    assert anywhere.column("service", "frames") == {"blog"}


def test_drop_removes_more_stacks_than_a_statement_can_name(anywhere):
    anywhere.push("".join(f"gone{number} 1\n" for number in range(25000)), time=MORNING)
    anywhere.push("kept 1\n")
    anywhere.drop(NOON)
    assert_holds_only(anywhere, ["kept 1"])
    assert anywhere.column("count()", "stacks") == {"1"}


def test_drop_finishes_what_version_1_only_hid(bare):
    bare.load_version_1()
    before = bare.fold(service="deep")
    assert len(bare.column("time", "profiles")) == 2
    assert "dropped 0 " in bare.drop("@1772355600").stderr
    assert len(bare.column("time", "profiles")) == 1
    assert bare.fold(service="deep") == before


def push_old_and_new(database):
    for number in range(16):
        database.push(f"old{number} 1\n", time=LONG_AGO if number % 2 else MORNING)
    database.push("new 1\n")
    assert all(database.sql("SELECT count() FROM DB.stacks", shard) != "0\n" for shard in (0, 1))


def test_drop_follows_no_url_to_a_host_that_the_cluster_does_not_name(fleet):
    push_old_and_new(fleet)
    for shard in 0, 1:
        url = fleet.shards.url(fleet.name, shard).replace(HOST, "localhost")
        fleet.sql("TRUNCATE TABLE DB.meta", shard)
        fleet.sql(f"INSERT INTO DB.meta (version, cluster_name, url) VALUES (1, 'fleet', '{url}')", shard)
    assert "URL of each other shard" in fleet.drop(NOON, status=1).stderr
    assert fleet.fold() == ["new 1"]
    run_command("store", "drop", "--older-than", NOON, "--store", fleet.shards.url(fleet.name, 1), status=0)
    assert_holds_only(fleet, ["new 1"])
    assert fleet.column("count()", "profiles") == {"1"}


def test_drop_through_a_load_balancer_reaches_every_shard(fleet):
    push_old_and_new(fleet)
    with relay(fleet, shards=(0, 1)) as balanced:
        assert "dropped 16 " in balanced.drop(NOON).stderr
    assert_holds_only(fleet, ["new 1"])


def test_a_drop_between_the_stacks_and_the_commit_leaves_no_broken_profile(fleet):
    def drop_before_commit(statement):
        if is_commit(statement):
            fleet.drop("2026-02-01")

    with relay(fleet, before=drop_before_commit) as relayed:
        relayed.push("new 1\n")
        relayed.push("old 1\n", time=LONG_AGO)
    assert_holds_only(fleet, ["new 1"])
    fleet.push("old 1\n", time=LONG_AGO)
    assert fleet.fold() == ["new 1", "old 1"]


@contextmanager
def held_push(database, line):
    """A push that has sent its stacks. Call the result, or leave the block, to let it commit and end."""
    arrived, released = threading.Event(), threading.Event()

    def hold(statement):
        if is_commit(statement):
            arrived.set()
            released.wait()

    def finish():
        released.set()
        push.result()

    with relay(database, before=hold) as relayed, ThreadPoolExecutor() as pool:
        push = pool.submit(relayed.push, line + "\n", time=EVENING)
        try:
            assert arrived.wait(PATIENCE_SECONDS)
            yield finish
        finally:
            finish()


def is_step(statement):
    """Those of a drop that change something, or that decide what it changes."""
    return any(word in statement for word in (b"INSERT INTO", b"ALTER TABLE", b"AS stack", b"NOT IN used"))


@pytest.mark.slow
@pytest.mark.parametrize("timing", ["whole", "commit", "stacks"])
def test_a_push_at_any_step_of_a_drop_keeps_its_stacks(anywhere, timing):
    """Before each step comes a whole push, or the commit of an earlier one, or the stacks of a later one."""
    lines = [deep(f"revived{number}") for number in range(24)]
    anywhere.push("\n".join(lines) + "\n", time=MORNING)
    pushed = []
    with ExitStack() as held:
        commits = {line: held.enter_context(held_push(anywhere, line))
                   for line in lines if timing == "commit"}
        act = {"whole": lambda line: anywhere.push(line + "\n", time=EVENING),
               "commit": lambda line: commits[line](),
               "stacks": lambda line: held.enter_context(held_push(anywhere, line))}[timing]

        def at_step(statement):
            if is_step(statement):
                pushed.append(lines[len(pushed)])
                act(pushed[-1])

        with relay(anywhere, before=at_step) as relayed:
            relayed.drop(NOON)
    assert len(pushed) >= 6
    assert sorted(anywhere.fold()) == sorted(lines if commits else pushed)


def test_a_push_that_is_cut_off_after_its_commit_is_mended_by_the_next(server):
    is_committed = False

    def drop_and_cut(statement):
        nonlocal is_committed
        if is_committed:
            return BAD_GATEWAY
        if is_committed := is_commit(statement):
            server.drop(NOON)

    with relay(server, before=drop_and_cut) as relayed:
        relayed.push(deep("late") + "\n", time=EVENING, status=1)
    assert "already had 1" in server.push(deep("late") + "\n", time=EVENING).stderr
    assert server.fold() == [deep("late")]


@pytest.mark.slow
def test_a_drop_that_is_cut_off_at_any_step_loses_nothing_that_was_pushed_meanwhile(shards):
    for last in itertools.count(1):
        database, steps, pushed = Database(shards), itertools.count(), ["kept 1"]
        database.init()
        database.push(f"{deep('revived')}\n{deep('gone')}\n", time=MORNING)
        database.push("kept 1\n")
        is_cut = False

        def at_step(statement):
            nonlocal is_cut
            is_cut = is_cut or (is_step(statement) and next(steps) == last)
            if is_cut:
                return BAD_GATEWAY
            if b"DELETE" in statement and len(pushed) == 1:
                pushed.append(deep("revived"))
                database.push(pushed[-1] + "\n", time=EVENING)

        with relay(database, before=at_step) as relayed:
            status = relayed.drop(NOON, status=None).status
        assert status == is_cut and set(pushed) <= set(database.fold())
        database.drop(NOON)
        assert_holds_only(database, pushed)
        if not is_cut:
            assert last > 10
            return


def test_a_drop_within_another_loses_nothing_that_was_pushed_meanwhile(server):
    server.push(deep("revived") + "\n", time=MORNING)
    met = []

    def at_step(statement):
        if b"DELETE" in statement and not met:
            met.append(server.push(deep("revived") + "\n", time=EVENING))
            server.drop(NOON)

    with relay(server, before=at_step) as relayed:
        relayed.drop(NOON)
    assert met
    assert_holds_only(server, [deep("revived")])


def test_on_a_full_disk_whole_days_go_before_anything_is_written(server):
    server.push("old 1\n", time=LONG_AGO)
    server.push("morning 1\n", time=MORNING)
    server.push("kept 1\n")
    changes = []

    def be_full(statement):
        if b"ALTER" in statement:
            changes.append("partition" if b"DROP PARTITION" in statement else "rows")
        if b"INSERT INTO" in statement and not changes:
            return 500, b"Code: 243. DB::Exception: Cannot reserve 1.00 MiB, not enough space.\n", {}

    with relay(server, before=be_full) as relayed:
        assert "dropped 2 " in relayed.drop(NOON).stderr
    assert changes[:4] == ["partition"] * 3 + ["rows"]
    assert_holds_only(server, ["kept 1"])


@pytest.mark.clickhouse
def test_a_partition_that_is_too_large_does_not_stop_the_rest(tmp_path):
    limit = "<max_partition_size_to_drop>20000</max_partition_size_to_drop>"
    with start_shards(tmp_path, 1, config=limit) as small:
        database = Database(small)
        database.init()
        for day in 1, 2, 3:
            database.push("old 1\n", time=f"2026-01-0{day}T12:00Z")
        for host in "abcd":
            database.push("".join(f"f{line} 1\n" for line in range(5000)), "--label", f"host={host}",
                          time=LONG_AGO, service="big")
        database.push("morning 1\n", time=MORNING)
        database.push("kept 1\n")
        message = database.drop(NOON, status=1).stderr
        assert "the profiles are dropped" in message and "refused" in message
        assert "is greater than max_[table/partition]_size_to_drop (20.00 KB)" in message
        assert database.services() == {"shop": 1}
        assert database.column("service, time", "profiles") == {"big\t1767268800", "shop\t1772366400"}
        assert database.sql("SELECT DISTINCT name FROM DB.frames WHERE service = 'shop'") == "kept\n"


def test_a_delete_that_makes_no_progress_fails_the_drop(server):
    def be_stuck(statement, reply):
        return b"\0" + (1).to_bytes(8, "little") if b"parts_to_do" in statement else reply

    server.env = {"STACKMILL_STORE_TIMEOUT": 1}
    with relay(server, change=be_stuck) as relayed:
        assert "still removing rows" in relayed.drop(NOON, status=1).stderr


def test_thousands_of_dropped_services_fit_every_statement(anywhere):
    name = "team-checkout.eu-west-1.service-{}".format
    for number in 7, 4000, 9999:
        anywhere.push("old 1\n", time=MORNING, service=name(number))
        anywhere.push("new 1\n", service=name(number))
    anywhere.sql("INSERT INTO DB.drops SELECT toUInt32(number + 1), "
                 f"concat('{name('')}', toString(number % 5000)), "
                 "toUInt32(1772366395 + intDiv(number, 5000)) FROM numbers(30000)")
    assert anywhere.services() == {name(7): 1, name(4000): 1, name(9999): 2}
    assert anywhere.fold(service=name(7)) == ["new 1"]
    anywhere.push("again 1\n", time=MORNING, service=name(7))
    assert anywhere.services() == {name(7): 2, name(4000): 1, name(9999): 2}
    assert "dropped 2 " in anywhere.drop(NOON).stderr
    assert set(anywhere.services().values()) == {1}


def test_a_later_drop_of_fewer_days_brings_nothing_back(server):
    server.push("old 1\n", time=MORNING)
    server.push("new 1\n")
    server.sql("INSERT INTO DB.drops VALUES (1, 'shop', 1772366400), "
               "(2, 'shop', 5), (2, '', 4), (3, 'shop', 6)")
    assert server.fold() == ["new 1"] and server.services() == {"shop": 1}
