"""An experiment that the real collector records."""

import os
import subprocess

import pytest

PROGRAM = """
#include <stdlib.h>
void *volatile block;
void keep(void) { block = malloc(1000); }
void churn(void) { block = malloc(70); free(block); }
int main(void) { for (int i = 0; i < 5; i++) { keep(); churn(); } }
"""


@pytest.fixture(scope="module")
def experiment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gprofng")
    (folder / "app.c").write_text(PROGRAM)
    collect = ["gprofng", "collect", "app", "-p", "off", "-H", "on", "-o", "app.er", "./app", "a&b", "<c>"]
    for command in ["cc", "-o", "app", "app.c"], collect:
        subprocess.run(command, cwd=folder, env={"PATH": os.environ["PATH"]}, check=True, capture_output=True)
    return folder / "app.er"


@pytest.mark.parametrize(("metric", "expected"), [
    ("heapallocbytes", {"keep": 5000, "churn": 350, "main": 5350}),
    ("heapleakcnt", {"keep": 5, "main": 5})])
def test_names_come_from_the_archive(table, experiment, metric, expected):
    rows = table("top", experiment, "-m", metric, "--strict")["rows"]
    totals = {row["function"]: row["total"] for row in rows}
    assert {name: totals[name] for name in ("keep", "churn", "main") if name in totals} == expected


def test_overview_has_the_first_and_the_last_usage(table, experiment):
    first, *_, last = table("events", experiment, "--table", "overview")["rows"]
    assert first["elapsed"] == 0
    assert last["elapsed"] == last["ts"] - first["ts"] > 0
    assert last["minor_faults"] >= first["minor_faults"] > 0
