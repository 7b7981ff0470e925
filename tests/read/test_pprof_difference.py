"""The shares of a profile that pprof has saved with -diff_base or -base."""

import re

import pytest
from pprof_files import Builder


def save(path, *samples, unit="count"):
    profile = Builder(("cost", unit))
    for name, value, is_base in samples:
        profile.sample([name], [value], *([("pprof::base", "true")] if is_base else []))
    path.write_bytes(profile.encode())
    return path


@pytest.fixture
def difference(tmp_path):
    return save(tmp_path / "diff.pb", ("a", 150, False), ("b", 860, False),
                ("a", -100, True), ("b", -900, True))


def shares(result):
    return {line.split()[-1]: re.search(r"\S+%", line)[0] for line in result.lines if re.search(r"\d%", line)}


@pytest.mark.parametrize("command", [["top"], ["top", "--mean"], ["top", "--by", "line"], ["tree"]])
def test_shares_are_of_the_base(run, difference, command):
    result = run(*command, difference, status=0)
    assert "Total cost: 10, a difference; shares are of 1,000" in result.stdout
    assert {"5.0%", "-4.0%"} <= set(shares(result).values())


@pytest.mark.parametrize("option", [["--focus", "^a"], ["--where", 'leaf == "a"'], ["--hide", "^b"]])
def test_no_filter_changes_the_base(run, difference, option):
    assert shares(run("top", difference, *option, status=0))["a"] == "5.0%"


def test_prune(run, difference):
    assert "b" not in shares(run("top", difference, "--prune", "4.5", status=0))


def test_flame_graph(run, difference):
    svg = run("flame", difference, status=0).stdout
    assert "5.00%)" in svg and "-4.00%)" in svg


@pytest.mark.parametrize("name", ["again.pb.gz", "again.mill"])
def test_conversion_keeps_the_base(run, table, difference, tmp_path, name):
    run("convert", difference, "-o", tmp_path / name, status=0)
    assert table("top", tmp_path / name)["base"] == 1000


def test_without_marks_gains_and_losses_are_the_base(run, table, tmp_path):
    mixed = save(tmp_path / "mixed.pb", ("a", 60, False), ("b", -40, False))
    assert shares(run("top", mixed)) == {"a": "60.0%", "b": "-40.0%"}
    assert "base" not in table("top", save(tmp_path / "gains.pb", ("a", 60, False)))
    assert "base" not in table("top", stdin="a 60\nb -40\n")


def test_several_inputs(table, difference, tmp_path):
    plain = save(tmp_path / "plain.pb", ("a", 60, False))
    other = save(tmp_path / "other.pb", ("a", 1, False), ("a", -3000, True))
    assert table("top", difference, other)["base"] == 4000
    assert table("top", "--mean", difference, other)["base"] == 2000
    assert "base" not in table("top", difference, plain, other)
    assert "base" not in table("diff", difference, other)
    coarse = save(tmp_path / "coarse.pb", ("a", -2, True), unit="ms")
    assert table("top", coarse, save(tmp_path / "fine.pb", ("a", -5, True), unit="us"))["base"] == 2005
