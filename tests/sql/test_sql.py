"""`sql`: the manual's recipes, searches by key, exact values and what is refused."""

import re

import pytest
from command import ROOT
from perfetto_trace import dump, sample, start
from samples import FOLDED, TRACE

START = start(["main", "work", "load"], {1: [1, 2], 2: [1, 3]})
HEAP = START + dump({1: (100, 10, 4, 1), 2: (7, 0, 1, 0)})
RECIPES = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/reference/sql.md").read_text(), re.S)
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


@pytest.mark.parametrize("match", ["a.leaf", "upper(a.leaf) COLLATE NOCASE", "a.depth", "a.depth + 0.0"])
def test_a_join_on_text_finds_what_a_scan_does(sql, match):
    trace = TRACE.replace("strlen", "01").replace("round", "2.0").replace("{main}", "0")
    query = f"SELECT a.id, b.id FROM calls a CROSS JOIN calls b ON %s = {match}"
    scanned = sql(query.replace("calls b", "(SELECT * FROM calls LIMIT 99) b") % "b.leaf", trace)
    assert sorted(sql(query % "b.leaf", trace)) == sorted(scanned) != []


def test_a_fraction_bounds_a_key(sql):
    assert sql("SELECT id FROM calls WHERE id > 0.5 AND id < 2.5 LIMIT 5 OFFSET 1", TRACE) == [(2,)]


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


def test_an_error_shows_its_place_and_the_tables(run):
    message = run("sql", "SELECT * FROM flot", stdin=FOLDED, status=1).stderr
    assert "did you mean 'flat'" in message and " " * 16 + "^" in message and "samples" in message


def test_a_name_in_double_quotes_is_never_a_string(run, sql):
    assert sql('SELECT sum("self") FROM flat', FOLDED) == [(100,)]
    assert "'self'" in run("sql", 'SELECT sum("slef") FROM flat', stdin=FOLDED, status=1).stderr
