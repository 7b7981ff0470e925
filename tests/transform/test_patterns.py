"""How a pattern matches a function. tests/parity tries the rules on every front end."""

import pytest
from pprof_files import Builder
from samples import FOLDED

NAMES = ["Shop\\Cart->add", "Media\\Tidy::run", "Map::operator[](int)", "größe", "_ZN4shop4drawEv",
         "a+b", "{main}"]
STACKS = "".join(f"{name} 1\n" for name in NAMES)


@pytest.mark.parametrize("pattern, name", [
    *((name, name) for name in NAMES), (r"^Shop\\Cart", NAMES[0]), ("^gr..e$", "größe"), ("(?i)GRÖ", "größe"),
    (r"^\w{5}$", "größe"), ("shop::draw()", NAMES[4]), ("^shop::", NAMES[4]), ("operator[]", NAMES[2])])
def test_a_pattern_is_an_expression_or_plain_text_in_either_spelling(run, pattern, name):
    result = run("fold", "--focus", pattern, stdin=STACKS, status=0)
    assert (result.lines, result.stderr) == ([f"{name} 1"], "")


def test_an_expression_with_a_mistake_is_explained(run):
    result = run("fold", "--focus", "(load|draw", stdin=FOLDED, status=2)
    assert "missing closing parenthesis" in result.stderr


@pytest.mark.parametrize("option", ["--ignore", "--hide"])
def test_a_pattern_that_matches_nothing_leaves_a_call_graph_exact(table, option):
    graph = '{"main()": {"ct": 1, "wt": 9}, "main()==>f": {"ct": 2, "wt": 7}}'
    answer = table("top", option, "nosuch", stdin=graph)
    assert (answer["rows"], answer["estimated"]) == (table("top", stdin=graph)["rows"], False)


def test_show_removes_all_other_frames(run):
    assert run("fold", "--show", "main", "--show", "^parse$", "--ignore", "draw", stdin=FOLDED).lines == [
        "main 15", "main;parse 40", "main;parse;parse 20"]


def test_no_inline_gives_the_cost_to_the_function_that_holds_it(run):
    builder = Builder()
    builder.sample(["main", builder.location("inner", "outer")], [5])
    builder.sample(["main", builder.location("inner", "outer"), "inner"], [2])
    assert run("fold", "--no-inline", stdin=builder.encode()).lines == ["main;outer 5", "main;outer;inner 2"]


def test_match_sees_the_name_that_is_shown(run):
    assert "shop::draw()" in run("top", "--match", "SHOP::dr", stdin=STACKS).stdout
