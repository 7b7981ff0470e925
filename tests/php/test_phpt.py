"""Runs the .phpt files in php/tests with PHP's own runner."""

import shutil
import subprocess
from pathlib import Path

import pytest
from command import ROOT, environment

TESTS = ROOT / "php" / "tests"
NAMES = sorted(str(path.relative_to(TESTS)) for path in TESTS.rglob("*.phpt"))
assert NAMES, f"{TESTS} has no tests"


@pytest.fixture(scope="session")
def runner(php_config):
    """Debian keeps it in the folder of extensions, and PHP's own install keeps it beside that."""
    folder = Path(php_config("extension-dir"))
    return next(path for base in (folder, *folder.parents) if (path := base / "build/run-tests.php").exists())


@pytest.mark.parametrize("name", NAMES)
def test_phpt(name, runner, php_binary, extension, tmp_path):
    # The runner writes beside the tests.
    shutil.copytree(TESTS, tmp_path / "tests")
    done = subprocess.run([php_binary, "-n", runner, "-q", "-n", "-d", f"extension={extension}", "--no-color",
                           "--show-diff", "-W", "results", f"tests/{name}"],
                          cwd=tmp_path, env=environment({"TEST_PHP_EXECUTABLE": php_binary}),
                          capture_output=True, text=True, errors="replace", timeout=300)
    outcome = (tmp_path / "results").read_text().split()[0]
    if outcome == "SKIPPED":
        pytest.skip(next(line for line in done.stdout.splitlines() if "reason:" in line))
    assert outcome == "PASSED", done.stdout
