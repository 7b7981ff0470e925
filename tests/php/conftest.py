"""What the PHP extension's tests share, beside `run` and `table`.

    def test_example(php, tmp_path):
        assert php("-r", "echo 1;", ini={"memory_limit": "1G"}).stdout == "1"

bench/php_build.py says how to choose another PHP.
"""

import subprocess
from pathlib import Path

import embedding
import pytest
from command import Result, environment
from php_build import EXTENSION, ask_php_config


@pytest.fixture(scope="session")
def extension():
    assert EXTENSION.is_file(), f"{EXTENSION} is missing; scripts/build makes it"
    return EXTENSION


@pytest.fixture(scope="session")
def php_config():
    return ask_php_config


@pytest.fixture(scope="session")
def php_binary():
    return Path(ask_php_config("php-binary"))


@pytest.fixture(scope="session")
def php(php_binary, extension):
    """Runs PHP with the extension and without php.ini. `status=None` accepts any exit status."""

    def run_php(*args, ini=None, env=None, cwd=None, stdin=b"", status=0):
        settings = [f"-d{name}={value}" for name, value in (ini or {}).items()]
        command = [php_binary, "-n", f"-dextension={extension}", *settings, *map(str, args)]
        done = subprocess.run(command, input=stdin, env=environment(env), cwd=cwd, capture_output=True,
                              timeout=300)
        result = Result(done.returncode, done.stdout, done.stderr.decode(errors="replace"))
        assert status in (None, result.status), f"status {result.status}:\n{result.stdout}{result.stderr}"
        return result

    return run_php


@pytest.fixture(scope="session")
def host_binary(tmp_path_factory):
    """host.c, built for this PHP."""
    if not embedding.library().exists():
        pytest.skip("this PHP was built without --enable-embed")
    binary = tmp_path_factory.mktemp("host") / "host"
    embedding.build(binary)
    return binary


@pytest.fixture(scope="session")
def is_thread_safe(php):
    return php("-r", "echo (int) PHP_ZTS;").stdout == "1"
