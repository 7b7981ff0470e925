"""Builds host.c, a server that embeds PHP as FrankenPHP does, and gives it orders.

    with serve(host_binary, {"extension": extension}) as host:
        thread = host.start("worker", script)
        assert host.request(thread, "/cart?n=1", HTTP_COOKIE="a=1").status == 200
"""

import subprocess
import tempfile
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from command import environment
from php_build import ask_php_config, compile_for_php

TIMEOUT_S = 300
MAX_THREADS = 64


def library():
    """Where PHP is as a library, if it was built with --enable-embed."""
    return Path(ask_php_config("prefix"), "lib", "libphp.so")


def build(binary):
    compile_for_php(Path(__file__).with_name("host.c"), binary, "-pthread", str(library()),
                    f"-Wl,-rpath,{library().parent}")


@dataclass(frozen=True)
class Reply:
    uri: str
    status: int
    headers: dict
    body: str


class Host:
    def __init__(self, process):
        self.process = process
        self.free = list(range(MAX_THREADS))

    def order(self, *words):
        print(*words, file=self.process.stdin, flush=True)

    def start(self, mode, script):
        """`mode` is classic or worker. Returns the thread's number."""
        thread = self.free.pop()
        self.order(mode, thread, script)
        return thread

    def stop(self, thread):
        self.order("stop", thread)
        self.free.append(thread)

    def send(self, thread, uri, **server):
        self.order("send", thread, uri, *(f"{name}={value}" for name, value in server.items()))

    def receive(self):
        """The next reply of any thread. PHP is done with that request."""
        line = self.process.stdout.readline()
        assert line, f"the host ended with status {self.process.wait()}"
        uri, status, *headers, body = line.removesuffix("\n").split("\t")
        return Reply(uri, int(status), dict(header.split(": ", 1) for header in headers), body)

    def request(self, thread, uri, **server):
        self.send(thread, uri, **server)
        return self.receive()


@contextmanager
def serve(binary, settings, runner=(), env=None):
    """At the end the host must shut down cleanly, with nothing on standard error."""
    command = [*runner, binary, *(f'{name}="{value}"' for name, value in settings.items())]
    with tempfile.TemporaryFile("w+") as errors, subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors, text=True,
            env=environment(env)) as process:
        watchdog = threading.Timer(TIMEOUT_S, process.kill)
        watchdog.start()
        try:
            yield Host(process)
            process.communicate()
        finally:
            watchdog.cancel()
            process.kill()
            errors.seek(0)
            print(logged := errors.read())
        assert (process.returncode, logged) == (0, "")
