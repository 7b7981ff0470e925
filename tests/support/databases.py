"""A store in ClickHouse whose tables a test can look into, and a proxy to put before it.

    from databases import bare, server  # noqa: F401
    from shards_fixture import shards  # noqa: F401
"""

import gzip
import itertools
import os
import threading
import uuid
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlsplit

import pytest
from command import read_table, run_command
from shards import HOST, Shards

NOON = "2026-03-01T12:00:00Z"
VERSION_1 = Path(__file__).parents[1] / "store" / "clickhouse_version1.sql"


class Database:
    def __init__(self, cluster, name=None, env=None):
        self.shards, self.name, self.env = cluster, name or f"t{uuid.uuid4().hex}", env
        self.url = cluster.url(self.name)

    def run(self, *args, status=0, **options):
        return run_command(*args, "--store", self.url, status=status, env=self.env, **options)

    def init(self, *args, shard=0, status=0):
        url = self.shards.url(self.name, shard)
        return run_command("store", "init", "--store", url, *args, status=status, env=self.env)

    def push(self, content, *args, time=NOON, service="shop", status=0):
        return self.run("push", "--service", service, "--time", time, *args, "-",
                        stdin=content, status=status)

    def fold(self, *args, service="shop"):
        return self.run("fold", "--service", service, *args).lines

    def drop(self, before, *args, status=0):
        return self.run("store", "drop", "--older-than", before, *args, status=status)

    def services(self):
        rows = read_table("store", "list", "--store", self.url, env=self.env)["rows"]
        return {row["service"]: row["profiles"] for row in rows if not row["label"]}

    def failure(self, *args):
        result = self.run(*(args or ("fold", "--service", "shop")), status=1)
        assert result.raw == b""
        return result.stderr

    def sql(self, text, shard=0):
        return self.shards.query(text.replace("DB.", f"{self.name}."), shard)

    def column(self, expression, table):
        """Its distinct values, over all shards."""
        suffix = "_all" if self.sql("EXISTS TABLE DB.meta_all") == "1\n" else ""
        return set(self.sql(f"SELECT {expression} FROM DB.{table}{suffix}").splitlines())

    def keep_rows(self, table, condition):
        self.sql(f"CREATE TABLE DB.kept ENGINE = Memory AS SELECT * FROM DB.{table} WHERE {condition}")
        self.sql(f"TRUNCATE TABLE DB.{table}")
        self.sql(f"INSERT INTO DB.{table} SELECT * FROM DB.kept")

    def load_version_1(self):
        for line in VERSION_1.read_text().splitlines():
            if not line.startswith("--"):
                self.shards.query(line.replace(" version1", f" {self.name}", 1))


@pytest.fixture
def bare(shards):
    return Database(shards)


@pytest.fixture
def server(bare):
    bare.init()
    return bare


@pytest.fixture
def fleet(bare):
    bare.init("--cluster", "fleet", shard=1)
    bare.init("--cluster", "fleet")
    return bare


def current_release():
    """A database without tables, on the server that scripts/test-chdb starts."""
    if "STACKMILL_TEST_URL" not in os.environ:
        pytest.skip("needs a current ClickHouse: run scripts/test-chdb")
    return Database(Shards([], [urlsplit(os.environ["STACKMILL_TEST_URL"]).port]))


SORTS = [pytest.param(sort, marks=pytest.mark.clickhouse) for sort in ("server", "fleet")]
if "STACKMILL_TEST_URL" in os.environ:
    SORTS += [pytest.param(sort, marks=pytest.mark.external_store) for sort in ("current", "current fleet")]


@pytest.fixture(params=SORTS)
def anywhere(request):
    """An empty store on one server and on a cluster, of each release at hand."""
    if not request.param.startswith("current"):
        return request.getfixturevalue(request.param)
    database = current_release()
    database.init(*(["--cluster", "fleet"] if "fleet" in request.param else []))
    return database


@contextmanager
def relay(database, before=lambda statement: None, change=lambda statement, reply: reply, shards=(0,),
          rewrite=lambda path: path):
    """The same database, by way of a proxy that takes `shards` in turn.

    Each hook gets the request's URL and body. `before` may answer in the server's place, with a status,
    a body and headers. `change` returns another body, or one with headers. `rewrite` changes the URL.
    """
    turns = itertools.cycle(shards)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            plain = gzip.decompress(body) if self.headers["Content-Encoding"] else body
            statement = unquote_to_bytes(self.path) + b"\n" + plain
            status, reply, headers = before(statement) or self.ask(statement, body)
            self.send_response(status)
            for name, value in ({"Content-Length": len(reply)} | headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(reply)

        def ask(self, statement, body):
            with closing(HTTPConnection(HOST, database.shards.ports[next(turns)])) as connection:
                connection.request("POST", rewrite(self.path), body, dict(self.headers))
                response = connection.getresponse()
                reply = change(statement, response.read())
            return (response.status, *reply) if isinstance(reply, tuple) else (response.status, reply, {})

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer((HOST, 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield Database(Shards([], [proxy.server_port]), database.name, database.env)
        finally:
            proxy.shutdown()


def is_commit(statement):
    return b"query=INSERT" in statement and b".profiles" in statement.partition(b"\n")[0]


def exercise(writer, reader):
    """Pushes, drops and asks in every way, and returns the answers."""
    def ask(*args):
        return reader.run(*args, status=None).stdout

    writer.push("".join(f"main;f{number % 7};g{number} {number}\n" for number in range(1, 700)),
                "--label", "host=a")
    for hour in range(9, 15):
        writer.push(f"main;{'deep;' * 9}at{hour} {hour}\n", "--label", f"host={'ab'[hour % 2]}",
                    time=f"2026-03-01T{hour:02}:00Z")
    writer.push("old 1\n", time="2026-01-01T12:00Z")
    writer.push("other 1\n", service="blog", time="2026-03-01T09:00Z")
    answers = [writer.push("old 1\n", time="2026-01-01T12:00Z").stderr.split()[:6], ask("store", "list")]
    answers += [writer.drop("2026-03-01T10:30Z", "--service", "shop").stderr.split()[:3]]
    answers.append(ask("store", "list"))
    for question in (["fold"], ["fold", "--mean", "--label", "host~b"], ["top", "--by", "label:host"],
                     ["diff", "--before", "host=a", "--after", "host=b"]):
        answers.append(ask(*question, "--service", "shop").replace(reader.name, "DB"))
    answers = [[word for word in answer if "://" not in word] if isinstance(answer, list) else answer
               for answer in answers]
    assert all(answers)
    return [*answers, writer.column("name", "frames"), writer.column("toTypeName(time)", "profiles")]
