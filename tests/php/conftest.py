"""What the PHP extension's tests share, beside `run` and `table`.

    def test_example(php, tmp_path):
        assert php("-r", "echo 1;", ini={"memory_limit": "1G"}).stdout == "1"

bench/php_build.py says how to choose another PHP.
"""

import http.client
import os
import re
import subprocess
import time
from pathlib import Path

import embedding
import pytest
from command import Result, environment
from php_build import EXTENSION, ask_php_config
from sampling import BURN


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

    def run_php(*args, ini=None, env=None, cwd=None, stdin=b"", status=0, runner=()):
        settings = [f"-d{name}={value}" for name, value in (ini or {}).items()]
        command = [*runner, php_binary, "-n", f"-dextension={extension}", *settings, *map(str, args)]
        done = subprocess.run(command, input=stdin, env=environment(env), cwd=cwd, capture_output=True,
                              timeout=300)
        result = Result(done.returncode, done.stdout, done.stderr.decode(errors="replace"))
        assert status in (None, result.status), f"status {result.status}:\n{result.stdout}{result.stderr}"
        return result

    return run_php


@pytest.fixture(scope="session")
def valgrind():
    """A `runner`. Without fair scheduling, the sampler's thread would never get a turn."""
    return ["valgrind", "-q", "--error-exitcode=86", "--fair-sched=yes", "--keep-debuginfo=yes"]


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


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "profiles"


@pytest.fixture
def profile(php, folder):
    """Runs code with every request kept. Other keywords are settings."""

    def run_code(code, *, ini=None, env=None, cwd=None, status=0, options=(), **settings):
        settings = {"output_dir": folder, "one_in": 1, "frequency": 1000} | settings
        ini = {f"stackmill.{name}": value for name, value in settings.items()} | (ini or {})
        return php(*options, "-r", BURN + code, ini=ini, env=env, cwd=cwd, status=status)

    return run_code


@pytest.fixture
def totals(table):
    def by_name(*args):
        return {row["function"]: row["total"] for row in table("top", *args)["rows"]}

    return by_name


@pytest.fixture(scope="session")
def modules(php):
    """The options that load those of PHP's extensions that it does not have built in."""
    built_in = php("-m").stdout.lower().split()
    folder = Path(ask_php_config("extension-dir"))

    def options(*names):
        missing = [name for name in names if name not in built_in]
        if "PHP_CONFIG" in os.environ and not all((folder / f"{name}.so").exists() for name in missing):
            pytest.skip(f"this PHP lacks one of {missing}")
        return [f"-d{'zend_' * (name in ('opcache', 'xdebug'))}extension={name}" for name in missing]

    return options


@pytest.fixture
def calls(table, folder):
    """How often each frame that has a count was called."""

    def by_name(*args):
        rows = table("top", *(args or [folder]), "-n", "0")["rows"]
        return {row["function"]: row["calls"] for row in rows if row["calls"] is not None}

    return by_name


@pytest.fixture
def spans(table, folder):
    def rows(*args):
        return table("events", *(args or [folder]), "--table", "spans", "-n", "0")["rows"]

    return rows


@pytest.fixture
def serve(php_binary, extension, folder, tmp_path):
    """Starts `php -S` on loopback. What it returns makes a request, and waits for its file.
    Its `headers` are then the reply's."""
    servers = []

    def start(code, **settings):
        (tmp_path / "index.php").write_text("<?php " + code)
        (tmp_path / "static.txt").write_text("")
        log = tmp_path / "server.log"
        settings["output_dir"] = folder
        options = [f"-dstackmill.{name}={value}" for name, value in settings.items()]
        with log.open("w") as sink:
            command = [php_binary, "-n", f"-dextension={extension}", *options, "-S", "127.0.0.1:0"]
            servers.append(subprocess.Popen(command, cwd=tmp_path, stdout=sink, stderr=sink))
        deadline = time.monotonic() + 60
        while not (port := re.search(r"127\.0\.0\.1:(\d+)\) started", log.read_text())):
            assert servers[-1].poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.01)

        def send(method, path, headers):
            connection = http.client.HTTPConnection("127.0.0.1", int(port[1]), timeout=60)
            connection.request(method, path, headers=headers)
            response = connection.getresponse()
            request.headers = dict(response.headers) if path != "/static.txt" else request.headers
            return response.status, response.read().decode()

        def request(path="/", method="GET", headers=None):
            answer = send(method, path, headers or {})
            send("GET", "/static.txt", {})  # served only once the request before it has ended
            return answer

        return request

    yield start
    for server in servers:
        server.kill()
        server.wait()
