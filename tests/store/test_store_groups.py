"""Questions that list a ClickHouse store's profiles, and then add up some of them."""

import pytest
from databases import anywhere, bare, fleet, relay, server  # noqa: F401
from shards_fixture import shards  # noqa: F401
from store_inputs import MARCH, labelled
from xhprof_runs import xhgui_line

pytestmark = pytest.mark.no_tsan

# A mean by label needs to know the profiles.
BY_HOST = "top", "--mean", "--by", "label:host", "--format", "tsv"


def ask(database, *question, status=0):
    return database.run(*question, "--service", "shop", status=status)


def two_hosts(tmp_path):
    return labelled(tmp_path / "two.pb", [("left", 2, ("host", "a")), ("right", 3, ("host", "b"))])


@pytest.mark.parametrize("count", [999, 1000])
def test_the_server_adds_up_large_groups_and_sends_small_ones(anywhere, run, tmp_path, count):  # noqa: F811
    requests = tmp_path / "requests.jsonl"
    requests.write_bytes(b"".join(
        xhgui_line({"main()": {"ct": 1, "wt": 90}, f"main()==>f{n % 7}": {"ct": 2, "wt": n % 50}},
                   seconds=MARCH + n)
        for n in range(count)))
    ask(anywhere, "push", requests)
    question, statements = ("top", "--mean", "--where", 'path == "/cart"', "--format", "tsv"), []
    with relay(anywhere, before=statements.append) as relayed:
        assert ask(relayed, *question).lines == run(*question, requests).lines
    assert any(b"GROUP BY part, stack" in statement for statement in statements) == (count == 1000)


def test_the_first_whole_upload_counts_and_no_other(server, run, tmp_path):  # noqa: F811
    file = two_hosts(tmp_path)
    ask(server, "push", file)
    columns = [line.split("\t")[0] for line in server.sql("DESCRIBE TABLE DB.profiles").splitlines()]
    rest = ", ".join(column for column in columns if column not in ("upload", "totals", "amounts"))
    for upload, pieces in ((1, "piece = 0"), (2**64 - 1, "1")):
        server.sql(f"INSERT INTO DB.profiles (upload, totals, amounts, {rest}) "
                   f"SELECT {upload}, [99], [[99]], {rest} FROM DB.profiles WHERE upload > 1 AND {pieces}")
    assert server.sql("SELECT count() FROM DB.profiles") == "5\n"
    for question in BY_HOST, ("runs", "--format", "tsv"):
        assert ask(server, *question).lines == run(*question, file).lines


def test_profiles_that_arrive_meanwhile_are_in_both_the_count_and_the_sum_or_in_neither(fleet):  # noqa: F811
    seconds = iter(range(MARCH + 200, MARCH, -1))

    def push_another(_statement=None):
        fleet.push("a 6\n", "--label", f"host=web{next(seconds)}", time=f"@{next(seconds)}")

    fleet.push("a 6\n", "--label", "host=web", time=f"@{MARCH}")
    push_another()
    with relay(fleet, before=push_another) as relayed:
        assert relayed.fold("--mean", "--where", 'host != "db"', "--label", "host~^web") == ["a 6"]


@pytest.mark.parametrize("listings", [1, 2])
def test_a_drop_after_a_listing_says_to_try_again(fleet, listings):  # noqa: F811
    for day in "12":
        fleet.push(f"a {day}\n", "--label", "host=a", time=f"2026-03-0{day}T12:00Z")
    seen = []

    def drop_afterwards(statement, reply):
        seen.extend([statement] * (b"SELECT kind, time" in statement))
        if len(seen) == listings and statement == seen[-1]:
            fleet.drop("2026-03-02T00:00Z")
        return reply

    with relay(fleet, change=drop_afterwards) as relayed:
        failed = ask(relayed, *BY_HOST, status=1)
    assert failed.raw == b"" and "try again" in failed.stderr


@pytest.mark.parametrize("asked", [b"SELECT kind, time", b"stacks, amounts", b"AS value_hash"])
def test_a_reply_that_is_cut_short_is_an_error(server, tmp_path, asked):  # noqa: F811
    ask(server, "push", two_hosts(tmp_path))
    with relay(server, change=lambda sql, reply: reply[:-1] if asked in sql else reply) as relayed:
        assert "not what was asked for" in ask(relayed, *BY_HOST, "--label", "host~.", status=1).stderr
