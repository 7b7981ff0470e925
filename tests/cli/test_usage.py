"""Help, suggestions for what was mistyped, and exit status 2 for wrong usage."""

import re

import pytest
from samples import FOLDED, TRACE

COMMANDS = ["info", "top", "callers", "tree", "fold", "flame"]


def test_version(run):
    assert re.fullmatch(r"stackmill \d+\.\d+\.\d+\n", run("--version", status=0).stdout)


def test_help_lists_the_commands(run):
    assert set(COMMANDS) <= set(re.findall(r"^ +(\w+)  ", run("--help", status=0).stdout, re.MULTILINE))


@pytest.mark.parametrize("command", COMMANDS)
def test_each_commands_help_has_an_example(run, command):
    text = run(command, "--help", status=0).stdout
    assert f"stackmill {command} " in text.partition("Example")[2]
    assert run("help", command, status=0).stdout == text


@pytest.mark.parametrize("args, status, suggestion", [
    (["flmae"], 2, "flame"),
    (["top", "--focsu", "a"], 2, "--focus"),
    (["top", "-m", "memroy"], 1, "memory"),
    (["callers", "strlne"], 1, "strlen"),
    (["top", "--format", "jsno"], 2, "json"),
    (["top", "--from", "foldde"], 2, "folded"),
])
def test_a_mistyped_word_gets_a_suggestion(run, args, status, suggestion):
    result = run(*args, stdin=TRACE, status=status)
    assert re.search(rf"[Dd]id you mean \W?{suggestion}\b", result.stderr)
    assert result.stdout == ""


@pytest.mark.parametrize("args, culprit", [
    ("", "stackmill"),
    ("top --foc main", "--foc"),
    ("top --focus", "--focus"),
    ("top --focus (", "("),
    ("top --rename main", "--rename"),
    ("top --by colour", "colour"),
    ("top --sort size", "size"),
    ("top --sort self:up", "up"),
    ("top -n many", "many"),
    ("top -n -1", "-1"),
    ("top -j x", "x"),
    ("top --title T", "--title"),
    ("top --strict=yes", "--strict"),
    ("tree --depth 1.5", "1.5"),
    ("callers", "FUNCTION"),
])
def test_wrong_usage(run, args, culprit):
    result = run(*args.split(), stdin=FOLDED, status=2)
    assert culprit in result.stderr
    assert result.stdout == ""


def test_options_may_follow_inputs_and_take_either_spelling(run):
    expected = run("top", "-n", "1", "--format", "tsv", "-", stdin=FOLDED, status=0)
    assert run("top", "-", "-n1", "--format=tsv", stdin=FOLDED) == expected
    assert len(expected.lines) == 2
