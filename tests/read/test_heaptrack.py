"""heaptrack's files: stacks, the peak, rows, and damage."""

import random

import pytest
from heaptrack_plain import decode, folded

NAMES = ["/bin/shop", "shop.cc", "main", "load", "grow", "operator new(unsigned long)", "_start"]
# The traces are _start, main, main;load;grow (which is inlined), operator new below that, and main;[shop].
START = ["v 10400 3", "X ./shop", "I 1000 100", *(f"s {len(name):x} {name}" for name in NAMES),
         "i a0 1 7", "i a1 1 3 2 a", "i a2 1 5 2 1e 4 2 14", "i a3 1 6", "i a4 1",
         "t 1 0", "t 2 1", "t 3 2", "t 4 3", "t 5 2"]


def trace(*lines):
    return "\n".join([*START, *lines, "", "# strings: 7", "# ips: 5", ""])


SHOP = trace("a 64 4", "a 7 5", "a 3c 2", "+ 0", "+ 1", "c a", "- 0", "+ 2", "c 14", "+ 1", "- 1")


def damage(table, text):
    return {row["kind"]: row["count"] for row in table("info", stdin=text)["damage"]}


def test_stacks_start_at_main_and_leave_out_operator_new(run):
    assert run("fold", "--strict", stdin=SHOP).lines == ["main 60", "main;[shop] 14", "main;load;grow 100"]
    assert "main;load 100" in run("fold", "--no-inline", stdin=SHOP).lines


def test_lines(table):
    rows = table("top", "--by", "line", stdin=SHOP)["rows"]
    assert {(row["function"], row["file"], row["line"]) for row in rows if row["total"] == 100} == {
        ("grow", "shop.cc", 30), ("load", "shop.cc", 20)}


def test_rows_keep_their_order_between_clock_lines(table):
    rows = table("events", "--columns", "ts,kind,size,leaked,temporary,live", stdin=SHOP)["rows"]
    assert [tuple(row.values()) for row in rows] == [
        (0, "malloc", 100, 0, 0, 100), (1, "malloc", 7, 7, 0, 107), (10_000_000, "free", 0, 0, 0, 7),
        (10_000_001, "malloc", 60, 60, 0, 67), (20_000_000, "malloc", 7, 0, 1, 74),
        (20_000_001, "free", 0, 0, 0, 67)]


@pytest.mark.parametrize("options, expected", [
    ((), (174, 107, 1, 67, 1)), (("--where", "true"), (174, 107, 1, 67, 1)),
    (("--where", "size < 99"), (74, 74, 20_000_000, 67, 1)),
    (("--ignore", "load"), (74, 74, 20_000_000, 67, 1)), (("--focus", "load"), (100, 100, 0, 0, 0))])
def test_what_a_filter_leaves_has_its_own_peak(table, options, expected):
    answer = table("heap", *options, stdin=SHOP)
    keys = "allocated_bytes", "peak_bytes", "peak_ts", "leaked_bytes", "temporary_allocations"
    assert tuple(answer[key] for key in keys) == expected
    assert table("top", "-m", "peak_space", *options, stdin=SHOP)["total"] == expected[1]


@pytest.mark.parametrize("options", [("-j", 1), ("-j", 3), ("--where", "true")])
def test_random_traces_match_a_plain_decoder(run, options):
    chance, held = random.Random(1), []
    lines = [f"a {chance.randrange(500):x} {chance.randrange(1, 6):x}" for _ in range(5000)]
    for step in range(9000):
        if held and chance.random() < step / 9000:
            lines.append(f"- {held.pop(chance.choice([-1, chance.randrange(len(held))])):x}")
        else:
            held.append(chance.randrange(5000))
            lines.append(f"+ {held[-1]:x}")
    for metric, stacks in decode(trace(*lines)).items():
        assert run("fold", "--strict", "-m", metric, *options, stdin=trace(*lines),
                   env={"STACKMILL_CHUNK_BYTES": 4096}).lines == folded(stacks)


def test_a_trip_through_mill_keeps_the_figures(run, table):
    for options in (), ("--events",):
        stored = run("convert", "--to", "mill", *options, stdin=SHOP, status=0).raw
        assert table("heap", stdin=stored) == table("heap", stdin=SHOP)


def test_joined_files_are_runs(table):
    both = SHOP + trace("a c8 2", "+ 0")
    assert sorted(row["total"] for row in table("runs", stdin=both)["rows"]) == [174, 200]
    for options in (), ("--where", "true"):
        answer = table("heap", *options, stdin=both)
        assert (answer["allocated_bytes"], answer["peak_bytes"]) == (374, 200)


def test_strings_had_no_length_before_format_3(run):
    text = "v 10100 2\ns /bin/a\ns a b\ni 1 1 2\nt 1 0\na 5 1\n+ 0\n# strings: 2\n"
    assert run("fold", "--strict", stdin=text).lines == ["a b 5"]


def test_a_command_of_several_lines_is_no_damage(table):
    assert not damage(table, SHOP.replace("X ./shop", "X python -c\nimport os\n  pass"))


def test_an_allocation_without_a_trace(run):
    assert run("fold", "--strict", stdin=trace("a 5 0", "+ 0")).lines == ["[unknown] 5"]


@pytest.mark.parametrize("line", ["+ 9", "- 0", "+ g", "+ `", "+ 0 0", "+ 80000000", "c x", "what", "t 9 9"])
def test_a_bad_line_costs_only_itself(run, table, line):
    text = trace("a 5 2", line, "+ 0")
    assert run("fold", stdin=text).lines == ["main 5"]
    assert damage(table, text) == {"bad_line": 1}
    assert f":{len(START) + 2}:" in run("fold", "--strict", stdin=text, status=1).stderr


def test_a_bad_definition_keeps_its_number(run):
    assert run("fold", stdin=trace("a 5 99", "a 6 2", "+ 0", "+ 1")).lines == ["[unknown] 5", "main 6"]


@pytest.mark.parametrize("end", ["", "+ 0"])
def test_a_file_without_its_last_comments_is_cut(run, table, end):
    text = "\n".join([*START, "a 5 2", "+ 0", end])
    assert run("fold", stdin=text, status=0).lines == ["main 5"]
    assert list(damage(table, text)) == ["cut"]


@pytest.mark.parametrize("text, message", [
    ("v 10400 3\nx 6 /bin/a\nX a\nm 1 -\n", "heaptrack --interpret"), ("v 20000 4\nX a\n", "format 1 to 3"),
    (trace("a 7fffffffffffffff 2", "+ 0", "+ 0"), "overflow")])
def test_refusals(run, text, message):
    assert message in run("top", stdin=text, status=1).stderr


def test_a_folded_stack_is_no_header(table):
    assert table("info", stdin="v 1 3\na 2\n")["format"] == "folded"


def test_suppressions_are_named_and_not_applied(run):
    result = run("fold", "-m", "inuse_space", stdin=trace("S leak:main", "a 5 2", "+ 0"))
    assert result.lines == ["main 5"] and "leak suppressions (1)" in result.stderr
