"""What is particular to a store in ClickHouse. test_store.py has what holds for every store."""
# flake8: noqa: F811

import json

import pytest
from command import read_table, run_command
from databases import bare, fleet, relay, server  # noqa: F401
from pprof_files import Builder, parse
from shards_fixture import shards  # noqa: F401

pytestmark = pytest.mark.no_tsan


def two_label_sets():
    profile = Builder()
    profile.sample(["main", "left"], [2], ("host", "a"))
    profile.sample(["main", "right"], [3], ("host", "b"))
    return profile.encode()


def native_profile():
    profile = Builder(("samples", "count"), ("cpu", "nanoseconds"))
    mapping = profile.mapping("/bin/shop", 0x1000, 0x9000, 0x10, "abc123")
    main = profile.location((profile.function("main", "_main", "main.c", 3), 7, 2),
                            mapping=mapping, address=0x1100)
    inner, outer = profile.function("inner", "", "work.h", 1), profile.function("work", "", "work.c", 10)
    work = profile.location((inner, 2), (outer, 12), mapping=mapping, address=0x1200, folded=1)
    profile.sample([main, work], [2, 20], ("host", "a"), ("size", 64, "bytes"))
    profile.sample([main], [1, 15], ("host", "b"))
    return profile.encode()


def test_without_tables_it_says_to_run_init(bare):
    assert "store init" in bare.failure()
    assert "store init" in bare.push("a 1\n", status=1).stderr


def test_init_warns_of_a_release_that_cannot_sync(bare):
    assert "cannot sync" in bare.init().stderr


def test_init_again_keeps_the_profiles(fleet):
    fleet.push("a 1\n")
    fleet.init("--cluster", "fleet")
    fleet.init(shard=1)
    assert fleet.fold() == ["a 1"]
    assert fleet.sql("SELECT count() FROM DB.meta_all") == "2\n"


def test_init_names_the_shards_that_lack_tables(bare):
    for message in (bare.init("--cluster", "fleet").stderr, bare.failure(),
                    bare.push("a 1\n", status=1).stderr):
        assert "store init --cluster fleet" in message and "shard 2" in message and "shard 1" not in message
    bare.init("--cluster", "fleet", shard=1)
    bare.push("a 1\n")


def test_a_shard_without_its_own_record_is_still_part_of_the_cluster(fleet):
    for number in range(8):
        fleet.push(f"a {1 << number}\n")
    fleet.sql("TRUNCATE TABLE DB.meta")
    assert fleet.fold() == ["a 255"]
    fleet.init()
    assert fleet.fold() == ["a 255"]


def test_init_refuses_an_unknown_cluster(bare):
    assert "no cluster 'fl'eet'" in bare.init("--cluster", "fl'eet", status=1).stderr
    assert bare.name not in bare.sql("SHOW DATABASES")


def test_init_does_not_move_a_store_to_a_cluster(server):
    assert "is not on cluster 'fleet'" in server.init("--cluster", "fleet", status=2).stderr


@pytest.mark.parametrize("shard", [0, 1])
def test_a_newer_schema_is_refused(fleet, shard):
    fleet.push("a 1\n")
    fleet.sql("INSERT INTO DB.meta (version, cluster_name) VALUES (2, 'fleet')", shard)
    for message in (fleet.failure(), fleet.push("b 1\n", status=1).stderr, fleet.init(status=1).stderr,
                    fleet.failure("store", "drop", "--older-than", "now")):
        assert "version 2" in message and "newer stackmill" in message
    assert fleet.sql("SELECT count() FROM DB.profiles_all") == "1\n"


def test_an_upload_that_lacks_a_piece_is_invisible_and_can_be_made_again(server):
    server.push("main;other 7\n")
    server.push(two_label_sets())
    server.keep_rows("profiles", "piece = 0")
    assert server.fold() == ["main;other 7"]
    assert "host" not in server.run("store", "list").stdout
    assert "stored 1 profile" in server.push(two_label_sets()).stderr
    assert server.fold() == ["main;left 2", "main;other 7", "main;right 3"]


def test_a_commit_that_arrives_twice_counts_once(server):
    server.push(two_label_sets())
    columns = [line.split("\t")[0] for line in server.sql("DESCRIBE TABLE DB.profiles").splitlines()]
    sent = ", ".join(column for column in columns if column != "upload")
    server.sql(f"INSERT INTO DB.profiles ({sent}) SELECT {sent} FROM DB.profiles")
    assert server.sql("SELECT count(), uniqExact(upload), uniqExact(nonce) FROM DB.profiles") == "4\t2\t1\n"
    assert server.fold() == server.fold("--mean") == ["main;left 2", "main;right 3"]
    rows = read_table("store", "list", "--store", server.url)["rows"]
    assert [row["profiles"] for row in rows] == [1, 1, 1]


def test_a_profile_of_many_pieces_counts_as_one(fleet):
    lines = sorted(f"main;f{number % 97};g{number} {number + 1}" for number in range(12000))
    fleet.push("\n".join(lines) + "\n")
    assert int(fleet.sql("SELECT count() FROM DB.profiles_all")) > 1
    assert sorted(fleet.fold("--mean")) == lines


def test_many_stacks_are_found_among_many_more(fleet):
    fleet.push("".join(f"other{number} 1\n" for number in range(50000)), "--label", "host=a")
    lines = sorted(f"f{number} 1" for number in range(10500))
    fleet.push("\n".join(lines) + "\n", "--label", "host=b")
    assert sorted(fleet.fold("--label", "host=b")) == lines


def test_stacks_of_any_depth_come_back(fleet):
    lines = [";".join(f"f{level % 7}" for level in range(depth)) + f" {depth}"
             for depth in (1, 7, 8, 9, 16, 17, 64, 65, 80, 81, 129, 20000)]
    fleet.push("\n".join(lines) + "\n")
    assert fleet.fold() == sorted(lines)


@pytest.mark.parametrize("text",
                         ["'", "\\", "\\'", "') OR 1 -- ", "`a`\"b\"", "%s{x:String}$$?", "é\udcff\t/*"])
def test_names_and_labels_stay_data(fleet, text):
    fleet.push(f"a{text}z 1\n", "--label", f"k{text}={text}", service=text)
    fleet.push("other 2\n", "--label", f"k{text}=plain", service=text)
    fleet.push("third 4\n")
    expected = run_command("fold", stdin=f"a{text}z 1\n").lines
    assert fleet.fold("--label", f"k{text}={text}", service=text) == expected
    assert fleet.fold("--label", f"k{text}!={text}", service=text) == ["other 2"]
    rows = read_table("top", "--store", fleet.url, "--service", text, "--by", f"label:k{text}")["rows"]
    assert [row["self"] for row in rows] == [2, 1]
    assert "dropped 2 " in fleet.run("store", "drop", "--service", text, "--older-than", "2026-04-01").stderr
    assert fleet.sql("SELECT DISTINCT service FROM DB.profiles_all") == "shop\n"


def test_a_sum_that_would_wrap_to_a_small_number_is_refused(fleet):
    for second in range(4):
        fleet.push(f"a {2**62 + 1}\n", time=f"2026-03-01T12:00:0{second}Z")
    assert "64 bits" in fleet.failure()
    assert fleet.fold("--until", "2026-03-01T12:00:01Z") == [f"a {2**62 + 1}"]


@pytest.mark.parametrize(("table", "kept", "what"), [
    ("stacks", "level = 0", "stack"), ("stacks", "level = 1", "stack"), ("frames", "name != 'c'", "frame"),
    ("kinds", "id = 0", "kind")])
def test_a_missing_dictionary_row_is_an_error(server, table, kept, what):
    server.push("a;b 1\n" + "c;" * 10 + "d 2\n")
    server.keep_rows(table, kept)
    message = server.failure()
    assert f": {what} " in message and "missing" in message


def test_a_stack_that_does_not_match_its_id_is_an_error(server):
    server.push("a;b 1\n")
    server.sql("INSERT INTO DB.stacks "
               "SELECT service, week, level, id, parent, arrayReverse(frames) FROM DB.stacks")
    server.sql("OPTIMIZE TABLE DB.stacks FINAL")
    assert "damaged" in server.failure()


def test_with_a_shard_down_nothing_is_answered(fleet):
    fleet.push("a 1\n")
    fleet.shards.kill(1)
    try:
        for message in (fleet.failure(), fleet.failure("store", "list"), fleet.push("b 2\n", status=1).stderr,
                        fleet.failure("store", "drop", "--older-than", "now")):
            assert "a shard is out of reach" in message
    finally:
        fleet.shards.start(1)
    assert fleet.fold() == ["a 1"]


def test_sums_and_counts_agree_while_profiles_arrive(fleet):
    seconds = iter(range(1772366400, 1772366500))

    def push_another(_statement=None):
        fleet.push("a 6\n", time=f"@{next(seconds)}")

    push_another()
    with relay(fleet, before=push_another) as relayed:
        assert relayed.fold("--mean") == ["a 6"]


@pytest.mark.parametrize("asked", [b"version, cluster_name", b"max(version)", b"before_time", b"its_kind",
                                   b"any(description)", b"LEFT ARRAY JOIN", b"parent, level", b"link_name",
                                   b"AS label_set, any"])
def test_a_reply_that_is_cut_short_is_an_error(server, asked):
    server.push(two_label_sets())
    server.run("store", "drop", "--older-than", "2026-01-01")
    with relay(server, change=lambda sql, reply: reply[:-1] if asked in sql else reply) as relayed:
        message = relayed.failure("top", "--service", "shop", "--by", "label:host")
    assert "not what was asked for" in message or "damaged" in message


def test_a_store_of_version_1_is_read_and_added_to(bare):
    old = bare
    old.load_version_1()
    deep = ";".join("ab" * 10) + " 3"
    assert old.fold(service="deep") == ["a;b 4", deep]
    native = parse(old.run("convert", "--service", "native", "--to", "pprof").raw)
    assert native["samples"] == parse(native_profile())["samples"]
    graph = json.loads(old.run("top", "--service", "graph", "--format", "json").raw)["rows"]
    assert [(row["function"], row["self"], row["total"], row["calls"]) for row in graph] == [
        ("f", 6, 6, 2), ("main()", 4, 10, 1)]

    assert "already had 1" in old.push(native_profile(), service="native").stderr
    old.push("a;b 1\n", service="deep")
    assert old.fold(service="deep") == ["a;b 5", deep]
