"""The five table formats, and row limits."""

import csv
import io
import json
import re

import pytest
from samples import FOLDED, TRACE

MANY = "".join(f"f{number:05} 1\n" for number in range(50_000))


def parse_csv(result):
    return list(csv.DictReader(io.StringIO(result.stdout, newline="")))


def test_tsv(run):
    assert run("tree", "--format", "tsv", stdin=TRACE).lines[:3] == [
        "depth\tfunction\tself\ttotal\tcalls\tfile\tline\tmodule",
        "0\t{main}\t20\t2000\t1\t/srv/index.php\t\t", "1\tstrlen\t1850\t1850\t1\t\t\t"]


def test_csv(run):
    assert run("top", "--format", "csv", "-n", 2, stdin=FOLDED).stdout.splitlines() == [
        "function,file,line,module,self,total,calls", "parse,,,,70,70,", "draw,,,,15,25,"]


def test_csv_quotes_commas_and_quotes(run):
    name = 'map<a, b>::operator""_x'
    assert parse_csv(run("top", "--format", "csv", stdin=f"{name} 1\n"))[0]["function"] == name


@pytest.mark.parametrize("name", ["=SUM(A1)", "+1+1", "-[View draw]", "@plt", "\t=1"])
def test_a_csv_cell_never_becomes_a_formula(run, name):
    row = parse_csv(run("top", "--format", "csv", "--sort", "self:asc", stdin=f"main;{name} -3\n"))[0]
    assert (row["function"], row["self"]) == ("'" + name, "-3")


def test_tsv_keeps_names_exact(run):
    assert run("top", "--format", "tsv", stdin="=a\\b 1\n").lines[1].split("\t")[0] == "=a\\b"


def test_a_tab_in_a_name_adds_no_tsv_column(run):
    assert [line.count("\t") for line in run("top", "--format", "tsv", stdin="a\tb 1\n").lines] == [6, 6]


@pytest.mark.parametrize("name, decoded", [
    ('say "hi" \\ \x01\t', 'say "hi" \\ \x01\tx'), ("größe 東京", "größe 東京x"), ("caf\udce9", "caf\ufffdx"),
], ids=["specials", "utf-8", "latin-1"])
def test_json_is_valid_whatever_a_name_holds(run, name, decoded):
    printed = run("top", "--format", "json", stdin=f"{name}x 1\n").raw.decode()
    assert json.loads(printed)["rows"][0]["function"] == decoded


def test_json_numbers_are_exact(run):
    for text, total in (("a 9007199254740993\n", "9007199254740993"), ("a 0.1\nb 0.2\n", "0.3")):
        printed = run("top", "--format", "json", stdin=text).raw
        assert json.loads(printed, parse_int=str, parse_float=str)["total"] == total


def test_a_table_for_people(run):
    assert run("top", stdin=TRACE).lines == [
        "Total time: 2.00 ms",
        "",
        "   self  self%    total  total%  calls  function",
        "1.85 ms  92.5%  1.85 ms   92.5%      1  strlen",
        "  70 µs   3.5%    70 µs    3.5%      2  round",
        "  60 µs   3.0%   130 µs    6.5%      1  Shop\\Cart->add",
        "  20 µs   1.0%  2.00 ms  100.0%      1  {main}",
    ]


def test_markdown(run):
    assert run("top", "--format", "markdown", "-n", 2, stdin=FOLDED).lines == [
        "Total samples: 100",
        "",
        "| self | self% | total | total% | function |",
        "|--:|--:|--:|--:|:--|",
        "| 70 | 70.0% | 70 | 70.0% | parse |",
        "| 15 | 15.0% | 25 | 25.0% | draw |",
        "",
        "2 more rows; -n 0 shows all",
    ]


def test_markdown_keeps_a_name_in_its_cell(run):
    lines = run("top", "--format", "markdown", stdin="operator|<b>*x* 1\n").lines
    assert len({len(re.findall(r"(?<!\\)\|", line)) for line in lines if line.startswith("|")}) == 1


def test_a_name_cannot_send_escape_sequences_to_a_terminal(run):
    text = run("top", stdin="main;a\x1b[2Jb 1\n", status=0).stdout
    assert "[2Jb" in text and "\x1b" not in text


@pytest.mark.parametrize("options, rows", [
    ("", 30), ("--format markdown", 30), ("-n 3", 3), ("-n 0", 50_000),
    ("--format tsv", 50_000), ("--format csv", 50_000), ("--format json", 50_000), ("--format json -n 3", 3),
])
def test_row_limit(run, options, rows):
    assert len(re.findall(r"f\d{5}", run("top", *options.split(), stdin=MANY).stdout)) == rows
