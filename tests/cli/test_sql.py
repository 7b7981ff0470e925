"""`sql`: the manual's recipes, searches by key, exact values and what is refused."""

import re

import pytest
from conftest import ROOT
from perfetto_trace import dump, sample, start
from samples import FOLDED, TRACE

START = start(["main", "work", "load"], {1: [1, 2], 2: [1, 3]})
HEAP = START + dump({1: (100, 10, 4, 1), 2: (7, 0, 1, 0)})
RECIPES = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/sql.md").read_text(), re.S)
ANSWERS = [
    (TRACE, [("{main}", 2000), ("strlen", 1850)]),
    (TRACE, [("Shop\\Cart->add", 2)]),
    (TRACE, [("{main};Shop\\Cart->add;round", 2, 40000)]),
    (START + sample(1) + sample(2) + sample(1, tid=9), [(8, 2), (9, 1)]),
    (HEAP, [("work", 90), ("load", 7)]),
]


@pytest.fixture
def sql(table):
    return lambda query, data: [tuple(row.values()) for row in table("sql", query, stdin=data)["rows"]]


@pytest.mark.parametrize("number", range(len(RECIPES)))
def test_recipe(sql, number):
    data, answer = ANSWERS[number]
    assert sql(RECIPES[number], data) == answer


@pytest.mark.parametrize("relation", ["=", "<", "<=", ">", ">="])
@pytest.mark.parametrize("column", ["id", "ts", "duration"])
def test_a_search_finds_what_a_scan_does(sql, column, relation):
    query = f"SELECT a.id, b.id FROM calls a CROSS JOIN calls b ON %sb.{column} {relation} a.{column}"
    assert sorted(sql(query % "", TRACE)) == sorted(sql(query % "+", TRACE)) != []


def test_values_stay_exact(sql):
    query = "SELECT self, 0.1, NULL, x'00ff', self FROM tree"
    assert sql(query, f"a {2**62 + 1}\n") == [(2**62 + 1, 0.1, None, "00ff", 2**62 + 1)]


def test_frees_are_negative_allocations(sql):
    query = "SELECT count, size FROM heap_profile_allocation JOIN process USING (upid) ORDER BY size"
    assert sql(query, HEAP) == [(-1, -10), (1, 7), (4, 100)]


def test_live_is_a_column(sql):
    assert sql("SELECT live FROM heap ORDER BY id DESC LIMIT 1", HEAP) == [(97,)]


@pytest.mark.parametrize("query", [
    "ATTACH 'x' AS x", "VACUUM INTO 'x'", "CREATE TABLE t(a)", "DELETE FROM flat",
    "SELECT load_extension('x')", "SELECT 1; SELECT 2", "PRAGMA temp_store=1", ""])
def test_only_one_select_runs(run, tmp_path, query):
    result = run("sql", query, stdin=FOLDED, cwd=tmp_path)
    assert result.status and not result.raw and not list(tmp_path.iterdir())
    assert re.search("read-only|one statement|not authorized|is empty|may not be modified", result.stderr)


def test_a_mistake_shows_its_place_and_the_tables(run):
    message = run("sql", "SELECT * FROM flot", stdin=FOLDED, status=1).stderr
    assert "did you mean 'flat'" in message and " " * 16 + "^" in message and "samples" in message
