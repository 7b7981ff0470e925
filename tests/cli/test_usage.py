"""Help, suggestions for what was mistyped, and exit status 2 for wrong usage."""

import re

import pytest
from samples import FOLDED, TRACE

pytestmark = pytest.mark.no_tsan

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
    ("top --prune 101", "--prune needs a percentage from 0 to 100"),
    ("top --prune -1%", "-1%"),
    ("diff a b --fail-above 5%%", "--fail-above needs a percentage,"),
])
def test_wrong_usage(run, args, culprit):
    result = run(*args.split(), stdin=FOLDED, status=2)
    assert culprit in result.stderr
    assert result.stdout == ""


def test_options_may_follow_inputs_and_take_either_spelling(run):
    expected = run("top", "-n", "1", "--format", "tsv", "-", stdin=FOLDED, status=0)
    assert run("top", "-", "-n1", "--format=tsv", stdin=FOLDED) == expected
    assert len(expected.lines) == 2


@pytest.mark.parametrize("limit, status", [("150", 3), ("150%", 3), ("250.5%", 0)])
def test_growth_may_pass_100_percent(run, tmp_path, limit, status):
    (tmp_path / "a").write_text("f 1000\n")
    run("diff", tmp_path / "a", "-", "--fail-above", limit, stdin="f 3000\n", status=status)


def test_grouping_by_lines_that_the_input_lacks_gets_a_warning(run):
    assert "no line numbers" in run("top", "--by", "line", stdin=FOLDED, status=0).stderr
    assert run("top", "--by", "line", stdin=TRACE, status=0).stderr == ""


def test_a_default_metric_that_is_all_zero_gets_a_warning(run):
    profile = "events: A B\nfl=a.c\nfn=f\n1 0 7\ntotals: 0 7\n"
    assert "0 everywhere" in run("top", stdin=profile, status=0).stderr
    assert run("top", "-m", "B", stdin=profile, status=0).stderr == ""


def test_a_diff_says_that_it_writes_no_web_page(run, tmp_path):
    (tmp_path / "a").write_text(FOLDED)
    assert "view --diff" in run("diff", "a", "a", "-o", "d.html", cwd=tmp_path, status=0).stderr


def test_heap_says_when_its_rows_are_estimated(run, table):
    graph = "creator: xtree-1\nevents: curB totB\nfn=main\ncfn=wrap\ncalls=0 1\n1 2 9\nfn=wrap\n1 2 9\n"
    for options in [], ["--hide", "wrap"]:
        assert table("heap", *options, stdin=graph)["estimated"] == bool(options)
        assert ("estimated" in run("heap", *options, stdin=graph).stdout) == bool(options)


def test_a_plain_command_loads_no_tls_library(run):
    loaded = run("fold", stdin="a 1\n", env={"LD_DEBUG": "files"}, status=0).stderr
    assert "libzstd" in loaded
    assert not [name for name in ("gnutls", "libssl", "microhttpd", "curl") if name in loaded]
