"""Real servers on loopback, for the tests of spans. Each can tell what it was asked."""

import http.server
import os
import re
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

from fpm import free_port
from sampling import wait_for

HOST = "127.0.0.1"
AS_NOBODY = {"user": "nobody"} if os.geteuid() == 0 else {}


@contextmanager
def started(command, log, ready, stop=None, **options):
    with log.open("w") as sink, subprocess.Popen(list(map(str, command)), stdout=sink, stderr=sink,
                                                 **options) as server:
        try:
            wait_for(lambda: server.poll() is not None or ready in log.read_text())
            assert server.poll() is None, log.read_text()
            yield
        finally:
            server.send_signal(stop) if stop else server.terminate()


@contextmanager
def postgres():
    """It refuses to run as root, so it needs a folder that another user can reach."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    with tempfile.TemporaryDirectory() as name:
        folder, port = Path(name), free_port()
        if AS_NOBODY:
            shutil.chown(folder, "nobody")
        subprocess.run([programs / "initdb", "--no-sync", "--auth=trust", "--username=test",
                        "--encoding=UTF8", "--no-locale", folder / "data"],
                       check=True, capture_output=True, cwd=folder, **AS_NOBODY)
        command = [programs / "postgres", "-D", folder / "data", "-F", "-h", HOST, "-p", port, "-k", "",
                   "-c", "log_statement=all"]
        log = folder / "log"
        with started(command, log, "ready to accept connections", stop=2, cwd=folder, **AS_NOBODY):
            yield SimpleNamespace(port=port, statements=lambda: re.findall(
                r"LOG:  (?:statement|execute [^:]*): (.*)", log.read_text()))


def ask(port, request, ending):
    with socket.create_connection((HOST, port)) as connection:
        connection.sendall(request)
        answer = b""
        while not answer.endswith(ending):
            answer += connection.recv(65536)
        return answer.decode()


@contextmanager
def redis(folder):
    port = free_port()

    def counts():
        text = ask(port, b"INFO commandstats\r\nPING\r\n", b"+PONG\r\n")
        return {name.upper(): int(calls) for name, calls in re.findall(r"cmdstat_(\w+):calls=(\d+)", text)}

    command = ["redis-server", "--bind", HOST, "--port", port, "--save", "", "--dir", folder]
    with started(command, folder / "redis.log", "Ready to accept"):
        yield SimpleNamespace(port=port, counts=counts)


@contextmanager
def memcached(folder):
    port = free_port()

    def counts():
        text = ask(port, b"stats\r\n", b"END\r\n")
        return {name.upper(): int(calls) for name, calls in re.findall(r"STAT cmd_(get|set) (\d+)", text)}

    command = ["memcached", "-vv", "-l", HOST, "-p", port, "-U", 0, "-t", 1]
    with started(command, folder / "memcached.log", "server listening", **AS_NOBODY):
        yield SimpleNamespace(port=port, counts=counts)


class Handler(http.server.BaseHTTPRequestHandler):
    """The query's `ms` delays the headers and `body_ms` the body; `to` redirects."""

    def answer(self):
        url = urlsplit(self.path)
        query = {key: values[0] for key, values in parse_qs(url.query).items()}
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, url.path))
        time.sleep(int(query.get("ms", 0)) / 1000)
        self.send_response(302 if "to" in query else 200)
        self.send_header("Location" if "to" in query else "X-Nothing", query.get("to", ""))
        self.send_header("Content-Length", "2")
        self.end_headers()
        time.sleep(int(query.get("body_ms", 0)) / 1000)
        if self.command != "HEAD":
            self.wfile.write(b"ok")

    do_GET = do_POST = do_PUT = do_HEAD = do_DELETE = answer

    def log_message(self, *_):
        pass


@contextmanager
def web():
    with http.server.ThreadingHTTPServer((HOST, 0), Handler) as server:
        server.requests = []
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield SimpleNamespace(host=f"{HOST}:{server.server_port}", requests=server.requests)
        finally:
            server.shutdown()
            thread.join()
