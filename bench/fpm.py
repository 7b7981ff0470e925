"""Starts a php-fpm on loopback with the extension, and sends it requests over FastCGI."""

import socket
import struct
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

BEGIN_REQUEST, END_REQUEST, PARAMS, STDIN, STDOUT, STDERR = 1, 3, 4, 5, 6, 7
RESPONDER = 1
HEADER = struct.Struct(">BBHHBx")
TIMEOUT_S = 60


@dataclass(frozen=True)
class Response:
    status: int
    body: str
    errors: str


def record(kind: int, content: bytes = b"") -> bytes:
    return HEADER.pack(1, kind, 1, len(content), 0) + content


def parameter(name: str, value: str) -> bytes:
    texts = name.encode(), value.encode()
    return b"".join(struct.pack(">I", len(text) | 1 << 31) for text in texts) + b"".join(texts)


def parse_response(stream: bytes) -> Response:
    contents: dict[int, bytes] = {}
    while stream:
        _, kind, _, size, padding = HEADER.unpack_from(stream)
        contents[kind] = contents.get(kind, b"") + stream[HEADER.size:HEADER.size + size]
        stream = stream[HEADER.size + size + padding:]
    if END_REQUEST not in contents:
        raise ConnectionError("the worker hung up before the end of the request")
    head, _, body = contents[STDOUT].decode().partition("\r\n\r\n")
    headers = dict(line.split(": ", 1) for line in head.split("\r\n"))
    return Response(int(headers.get("Status", "200")[:3]), body, contents.get(STDERR, b"").decode())


@dataclass(frozen=True)
class Pool:
    master_pid: int
    port: int
    log: Path
    timeout_s: float = TIMEOUT_S

    def request(self, script: Path, uri: str = "/", **extra: str) -> Response:
        """Returns when the worker closes the connection, which is after the request has been shut down."""
        parameters = {"SCRIPT_FILENAME": str(script), "SCRIPT_NAME": f"/{script.name}", "REQUEST_URI": uri,
                      "QUERY_STRING": uri.partition("?")[2], "REQUEST_METHOD": "GET"} | extra
        message = (record(BEGIN_REQUEST, struct.pack(">H6x", RESPONDER))
                   + record(PARAMS, b"".join(parameter(*pair) for pair in parameters.items()))
                   + record(PARAMS) + record(STDIN))
        with socket.create_connection(("127.0.0.1", self.port), self.timeout_s) as connection:
            connection.sendall(message)
            with connection.makefile("rb") as stream:
                return parse_response(stream.read())

    def worker_pids(self) -> list[int]:
        children = Path(f"/proc/{self.master_pid}/task/{self.master_pid}/children")
        return sorted(map(int, children.read_text().split()))


def debian_binary() -> Path:
    version = subprocess.check_output(["php-config", "--version"], text=True)
    return Path("/usr/sbin/php-fpm" + ".".join(version.split(".")[:2]))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def wait_until_ready(server: "subprocess.Popen[bytes]", name: str, log: Path, ready_text: str) -> None:
    deadline = time.monotonic() + TIMEOUT_S
    while ready_text not in log.read_text():
        if server.poll() is not None or time.monotonic() > deadline:
            raise RuntimeError(f"{name} did not start:\n{log.read_text()}")
        time.sleep(0.01)


@contextmanager
def serve(folder: Path, extension: Path | None, settings: Mapping[str, object], workers: int = 2,
          pool: str = "", modules: Sequence[str] = (), wrapper: Sequence[str] = ()) -> Iterator[Pool]:
    """`settings` are the pool's php_admin_value lines, and `pool` any others. `modules` are PHP's own
    extensions to load, such as "mysqli". `wrapper` is a command that runs FPM, such as Valgrind.
    OPcache is on. FPM and PHP share one log."""
    port, log, config = free_port(), folder / "fpm.log", folder / "fpm.conf"
    values = {"log_errors": 1, "display_errors": 0, "error_log": log, **settings}
    config.write_text(f"[global]\nerror_log = {log}\n[pool]\nlisten = 127.0.0.1:{port}\n"
                      f"pm = static\npm.max_children = {workers}\ncatch_workers_output = yes\n{pool}\n"
                      + "".join(f'php_admin_value[{name}] = "{value}"\n' for name, value in values.items()))
    log.write_text("")
    loads = [f"-dextension={name}" for name in (*modules, extension) if name]
    with subprocess.Popen([*wrapper, debian_binary(), "-n", "-d", "zend_extension=opcache",
                           "-d", "opcache.file_update_protection=0", *loads,
                           "--nodaemonize", "--allow-to-run-as-root", "--fpm-config", config]) as master:
        try:
            wait_until_ready(master, "php-fpm", log, "ready to handle connections")
            yield Pool(master.pid, port, log)
        finally:
            master.terminate()
