"""Where a cost belongs: to one of several functions of a name, and to a file, a line or a package."""

import json

import pytest
from pprof_files import pprof_of
from samples import TRACE, columns

TWO_INITS = pprof_of({"main;db;init@src/db/util.c": 20, "main;db;init@src/net/util.c": 50})


def test_functions_of_one_name_stay_apart_but_for_folded_stacks(run, table):
    assert columns(table("tree", stdin=TWO_INITS), "file", "total")[2:] == [
        ("src/net/util.c", 50), ("src/db/util.c", 20)]
    for command in ("top", "tree", "flame"):
        assert "init (net/util.c)" in run(command, stdin=TWO_INITS).stdout
    assert columns(table("callers", "init", stdin=TWO_INITS), "role", "total") == [
        ("caller", 50), ("self", 50), ("caller", 20), ("self", 20)]
    assert len(table("callers", "init (db/util.c)", stdin=TWO_INITS)["rows"]) == 2
    assert run("fold", stdin=TWO_INITS).lines == ["main;db;init 70"]


@pytest.mark.parametrize("path, package", [
    ("/srv/shop/vendor/twig/twig/src/Environment.php", "twig/twig"),
    ("/www/wp-content/plugins/akismet/class.php", "akismet"),
    ("/www/wp-content/plugins/forms/vendor/guzzlehttp/psr7/src/Uri.php", "guzzlehttp/psr7"),
    ("/app/node_modules/express/node_modules/qs/lib/parse.js", "qs"),
    ("file:///app/node_modules/@babel/core/lib/index.js", "@babel/core"),
    ("/go/pkg/mod/github.com/lib/pq@v1.10.9/conn.go", "github.com/lib/pq"),
    ("/.cargo/registry/src/index-6f17d/sha-1-0.9.8/src/lib.rs", "sha-1"),
    ("/usr/lib/python3/dist-packages/yaml/parser.py", "yaml")])
def test_a_package_is_found_in_the_path(table, path, package):
    answer = table("top", "--by", "package", stdin=pprof_of({f"main@/srv/index.php;f@{path}": 7}))
    assert columns(answer, "function", "self") == [(package, 7), (None, 0)]


def test_a_built_in_belongs_to_its_caller(table):
    profile = pprof_of({"main@/index.php:3;render@/vendor/twig/twig/T.php:9;array_map;preg_match": 5,
                        "main@/index.php:4;preg_match": 2})

    def costs(by, *names):
        return [row for row in columns(table("top", "--by", by, stdin=profile), *names, "self") if row[-1]]

    assert costs("package", "function") == [("twig/twig", 5), (None, 2)]
    assert costs("file", "function") == [("/vendor/twig/twig/T.php", 5), ("/index.php", 2)]
    assert costs("line", "function", "line") == [("render", 9, 5), ("main", 4, 2)]


def test_a_built_in_of_a_trace_belongs_to_the_file_that_called_it(table):
    assert columns(table("top", "--by", "file", stdin=TRACE), "function", "self") == [
        ("/srv/index.php", 1870), ("/srv/cart.php", 130)]


def test_a_cost_is_shown_only_on_its_own_versions_source(run, table, files, tmp_path):
    (tmp_path / "new").mkdir()
    (tmp_path / "new/a.py").write_text("def work():\n    spin()\n    idle()\n")
    paths = files(pprof_of({"work@old/a.py:3": 7}), pprof_of({"work@new/a.py:2": 4}))
    rows = table("list", "work", "--source", tmp_path, *paths)["rows"]
    assert [(row["file"], row["self"], row["source"]) for row in rows if row["self"]] == [
        ("old/a.py", 7, None), ("new/a.py", 4, "    spin()")]


def test_functions_on_one_line_are_told_apart_by_column(run):
    frames = [{"name": "f", "file": "app.min.js", "line": 1, "col": column} for column in (10, 900)]
    profile = {"shared": {"frames": frames},
               "profiles": [{"type": "sampled", "unit": "none", "samples": [[0], [1]], "weights": [2, 1]}]}
    lines = run("top", "--from", "speedscope", stdin=json.dumps(profile), status=0).lines
    assert [line.split("  ")[-1] for line in lines[3:]] == ["f (app.min.js:1:10)", "f (app.min.js:1:900)"]
