"""Starts Debian's MariaDB on loopback, for benchmarks and tests. Its user `root` has no password."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from fpm import free_port, wait_until_ready

HOST = "127.0.0.1"
# Small files and no syncing make it start quickly. The data can always be made again.
SMALL = ["--innodb-log-file-size=8M", "--innodb-buffer-pool-size=64M", "--innodb-flush-log-at-trx-commit=0",
         "--debug-no-sync", "--table-open-cache=200"]


@dataclass(frozen=True)
class Server:
    port: int
    log: Path

    def sql(self, statements: str) -> list[list[str]]:
        """Returns the rows of all the results, without headings."""
        done = subprocess.run(["mariadb", "--no-defaults", f"--host={HOST}", f"--port={self.port}",
                               "--user=root", "--default-character-set=utf8mb4", "--batch",
                               "--skip-column-names"], input=statements, capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(f"MariaDB refused the SQL:\n{done.stderr}")
        return [line.split("\t") for line in done.stdout.splitlines()]


def install(data: Path, options: Sequence[str]) -> None:
    """Creates the system tables. `data` appears only when they are complete."""
    partial = data.with_suffix(".partial")
    done = subprocess.run(["mariadb-install-db", *options, f"--datadir={partial}", "--skip-test-db",
                           "--auth-root-authentication-method=normal"], capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"mariadb-install-db failed:\n{done.stdout}{done.stderr}")
    partial.rename(data)


@contextmanager
def serve(folder: Path, *options: str) -> Iterator[Server]:
    """`options` go to the server. The databases stay in `folder`, where a later call finds them again."""
    folder = folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    data, log = folder / "mariadb-data", folder / "mariadb.log"
    common = ["--no-defaults", "--skip-name-resolve", f"--tmpdir={folder}", *SMALL]
    if os.geteuid() == 0:
        common.append("--user=root")
    if not data.exists():
        install(data, common)
    port = free_port()
    log.write_text("")
    # The socket's path is relative to the data, since a whole one may be too long for a Unix socket.
    with subprocess.Popen(["/usr/sbin/mariadbd", *common, f"--datadir={data}", f"--log-error={log}",
                           f"--bind-address={HOST}", f"--port={port}", "--socket=./mariadb.sock",
                           "--character-set-server=utf8mb4", *options]) as server:
        try:
            wait_until_ready(server, "MariaDB", log, "ready for connections")
            yield Server(port, log)
        finally:
            server.terminate()
