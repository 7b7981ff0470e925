"""The way to a ClickHouse store: its URL, credentials, TLS, and servers that answer wrongly or not at all."""

import base64
import gzip
import itertools
import select
import socket
import socketserver
import ssl
import subprocess
import threading
import uuid
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from databases import Database, exercise, relay
from shards import HOST, reserve_port, start_shards, user_xml

pytestmark = pytest.mark.no_tsan

USER = "deployer"
PASSWORD = " s3cret:pä%41&'\\ word"
LOGIN = {"STACKMILL_STORE_USER": USER, "STACKMILL_STORE_PASSWORD": PASSWORD}
TOKEN = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
PROFILE = "".join(f"main;work_{i:04} {i + 1}\n" for i in range(2000))

ODD_SETTINGS = "".join(f"<{name}>{value}</{name}>" for name, value in {
    "extremes": 1, "join_use_nulls": 1, "join_default_strictness": "ANY", "distributed_group_by_no_merge": 1,
    "empty_result_for_aggregation_by_empty_set": 1, "count_distinct_implementation": "uniq",
    "force_primary_key": 1, "force_index_by_date": 1, "parallel_replicas_count": 2,
    "parallel_replica_offset": 1,
    "send_progress_in_http_headers": 1, "http_headers_progress_interval_ms": 0, "insert_distributed_sync": 0,
    "max_block_size": 3, "max_insert_block_size": 1, "min_insert_block_size_rows": 1,
    "min_insert_block_size_bytes": 1, "input_format_allow_errors_num": 9}.items())

# Each profile has an account of its name. "grouper" and "skipper" ask for partial answers.
PROFILES = {
    "reader": "<readonly>2</readonly>",
    "locked": "<readonly>1</readonly><result_overflow_mode>break</result_overflow_mode>",
    "grouper": "<max_rows_to_group_by>100</max_rows_to_group_by><max_block_size>50</max_block_size>"
               "<group_by_overflow_mode>any</group_by_overflow_mode>",
    "skipper": "<skip_unavailable_shards>1</skip_unavailable_shards>",
    "odd": ODD_SETTINGS,
    "odd_reader": ODD_SETTINGS + "<readonly>2</readonly>",
}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    users = user_xml(USER, PASSWORD) + "".join(user_xml(name, profile=name) for name in PROFILES)
    profiles = "".join(f"<{name}>{settings}</{name}>" for name, settings in PROFILES.items())
    with start_shards(tmp_path_factory.mktemp("client"), 2, users=users, profiles=profiles) as shards:
        yield shards


@pytest.fixture(scope="module")
def filled(run, cluster):
    """The URL of a store on one server, which holds PROFILE."""
    url = cluster.url("filled")
    run("store", "init", "--store", url, status=0)
    push(run, url, status=0)
    return url


@pytest.fixture
def database(run, cluster):
    """The name of an empty store on one server."""
    name = f"db_{uuid.uuid4().hex}"
    run("store", "init", "--store", cluster.url(name), status=0)
    return name


def push(run, url, **options):
    return run("push", "--store", url, "--service", "shop", "--time", "2026-01-01", "-", stdin=PROFILE,
               **options)


def fold(run, url, **options):
    return run("fold", "--store", url, "--service", "shop", **options)


def assert_reads(run, url, env=None):
    assert sorted(fold(run, url, env=env, status=0).lines) == PROFILE.splitlines()


def error_of(run, url, env=None):
    """The message of a query that must fail, and keep the credentials to itself."""
    result = fold(run, url, env=env)
    assert result.status != 0 and result.stdout == ""
    for secret in (USER, "s3cret", TOKEN.rstrip("=")):
        assert secret not in result.stderr
    return result.stderr


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"]))
        self.insert = parse_qs(urlsplit(self.path).query).get("query", [""])[0]
        self.server.seen.append({"port": self.client_address[1], "insert": self.insert, "body": self.body,
                                 "encoding": self.headers["Content-Encoding"]})
        self.server.respond(self)

    def answer(self, status, body, **headers):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def ask(self, cluster):
        """Passes the request on to a real server, and returns its status and body."""
        connection = HTTPConnection(HOST, cluster.ports[0])
        connection.request("POST", self.path, self.body, dict(self.headers))
        response = connection.getresponse()
        answer = response.status, response.read()
        connection.close()
        return answer

    def log_message(self, *args):
        pass


@contextmanager
def serving(respond, certificate=None):
    """A server on loopback that gives each request to `respond`. It has `url`, and requests in `seen`."""
    with ThreadingHTTPServer((HOST, 0), Handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.respond, server.seen = respond, []
        server.url = f"http{'s' if certificate else ''}://{HOST}:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()


def relay_to(cluster):
    return lambda request: request.answer(*request.ask(cluster))


def make_certificate(folder, name, alternative_name):
    path = folder / f"{name}.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                    "-nodes", "-subj", f"/CN={name}", "-addext", f"subjectAltName={alternative_name}",
                    "-keyout", path.with_suffix(".key"), "-out", path], check=True, capture_output=True)
    return path


def test_password_from_the_environment(run, filled):
    assert_reads(run, filled, LOGIN)


@pytest.mark.parametrize("env", [
    LOGIN | {"STACKMILL_STORE_PASSWORD": "s3cret"},
    LOGIN | {"STACKMILL_STORE_USER": USER + "2"},
    {"STACKMILL_STORE_USER": USER},
    {"STACKMILL_STORE_PASSWORD": PASSWORD},
])
def test_wrong_login(run, filled, env):
    assert f"{filled}: the server refused the login" in error_of(run, filled, env)


@pytest.mark.parametrize("layout", ["{}", "{}\n", "{}\r\n", "\ufeff{}\r\n", "\n \n{}\n\n"])
def test_password_from_a_file(run, filled, tmp_path, layout):
    path = tmp_path / "login"
    path.write_bytes(layout.format(f"{USER}:{PASSWORD}").encode())
    assert_reads(run, filled, {"STACKMILL_STORE_CREDENTIALS": path})
    path.write_bytes(layout.format(f"{USER}:{PASSWORD.strip()}").encode())
    assert "refused the login" in error_of(run, filled, {"STACKMILL_STORE_CREDENTIALS": path})


@pytest.mark.parametrize("content", [
    b"", b"s3cret\n", b":s3cret\n", b"deployer:s3cret\nother:s3cret\n", b"Our login\ndeployer:s3cret\n",
    "deployer:s3cret".encode("utf-16"), b"deployer:" + b"s3cret" * 1000,
], ids=["empty", "no colon", "no user", "two lines", "title", "UTF-16", "long"])
def test_bad_credentials_file(run, filled, tmp_path, content):
    (tmp_path / "login").write_bytes(content)
    assert "one line of UTF-8" in error_of(run, filled, {"STACKMILL_STORE_CREDENTIALS": tmp_path / "login"})


@pytest.mark.parametrize("env, message", [
    ({"STACKMILL_STORE_CREDENTIALS": "deployer:s3cret"}, "No such file"),
    ({"STACKMILL_STORE_CREDENTIALS": "."}, "Is a directory"),
    ({"STACKMILL_STORE_CREDENTIALS": "login"} | LOGIN, "not both"),
    ({"STACKMILL_STORE_USER": "deployer:s3cret"}, "may not hold a colon"),
    ({"STACKMILL_STORE_TIMEOUT": "0"}, "STACKMILL_STORE_TIMEOUT must be"),
    ({"STACKMILL_STORE_TIMEOUT": "5m"}, "STACKMILL_STORE_TIMEOUT must be"),
])
def test_bad_environment(run, filled, env, message):
    assert message in error_of(run, filled, env)


@pytest.mark.parametrize("layout, message", [
    ("http://deployer:s3cret@{}/db", "may not hold credentials"),
    ("https://deployer:s3cret/x@{}", "may not hold credentials"),
    ("http://{}/db?user=deployer&password=s3cret", "may not hold credentials"),
    ("http://{}/db#s3cret", "may not hold credentials"),
    ("http://{}:s3cret/db", "HOST[:PORT]"),
    ("http:///{}", "HOST[:PORT]"),
    ("http://{}/a/s3cret", "only letters"),
    ("http://{}/a-b", "only letters"),
    ("http://{}/1st", "only letters"),
])
def test_bad_url(run, layout, message):
    with serving(lambda request: request.answer(200, b"")) as server:
        assert message in error_of(run, layout.format(f"{HOST}:{server.server_port}"))
    assert not server.seen


def test_default_database_and_final_slash(run, cluster, filled):
    assert_reads(run, filled + "/")
    run("store", "init", "--store", cluster.url("").rstrip("/"), status=0)
    assert "stackmill" in cluster.query("SHOW DATABASES").split()


@pytest.mark.parametrize("layout", [
    "Code: 47, e.displayText() = DB::Exception: Odd {}\x1b[2J, e.what() = DB::Exception, Stack trace:\n0. f",
    "Code: 47. DB::Exception: Odd {}\x1b[2J (version 26.7.2.1 (official build))\n",
])
def test_server_error_is_one_line_without_credentials(run, layout):
    def echo(request):
        request.answer(500, layout.format(f"{USER}, {PASSWORD}, {request.headers['Authorization']}").encode())

    with serving(echo) as server:
        lines = error_of(run, server.url, LOGIN).splitlines()
    assert len(lines) == 1
    assert lines[0].endswith(f"{server.url}: Odd ***, ***, Basic ***{'=' * TOKEN.count('=')} [2J "
                             "(ClickHouse error 47)")


def test_long_error_is_not_cut_within_a_password(run):
    body = f"Code: 47. DB::Exception: {'x' * 390}{PASSWORD}{'y' * 5000}".encode()
    with serving(lambda request: request.answer(500, body)) as server:
        assert "x***yyyyyyy... (ClickHouse error 47)" in error_of(run, server.url, LOGIN)


@pytest.mark.parametrize("status, body, message", [
    (200, b"", "not ClickHouse's"),
    (200, b"<html>Welcome, deployer</html>", "not ClickHouse's"),
    (404, b"No s3cret here", "not ClickHouse's"),
    (401, b"", "refused the login"),
    (502, b"<html>Bad gateway</html>", "HTTP status 502"),
])
def test_another_kind_of_server_gets_no_profile(run, status, body, message):
    with serving(lambda request: request.answer(status, body)) as server:
        assert message in error_of(run, server.url, LOGIN)
        assert message in push(run, server.url, status=1).stderr
    assert not any(request["insert"] for request in server.seen)


def test_answer_that_is_not_http(run):
    with serving(lambda request: request.wfile.write(b"Hello, deployer\r\n\r\n")) as server:
        assert "not HTTP" in error_of(run, server.url, LOGIN)


def test_redirect_is_not_followed(run, cluster, filled):
    with serving(relay_to(cluster)) as target:
        with serving(lambda request: request.answer(307, b"", Location=target.url + request.path)) as server:
            assert "redirects" in error_of(run, f"{server.url}/filled", LOGIN)
    assert not target.seen


@pytest.mark.slow
def test_silent_server(run):
    with serving(lambda request: request.rfile.read()) as server:
        assert "no answer in time" in error_of(run, server.url, {"STACKMILL_STORE_TIMEOUT": 1})


def test_answer_cut_short(run, cluster, filled):
    def cut_large(request):
        status, body = request.ask(cluster)
        request.close_connection = len(body) > 10000
        request.answer(status, body[:10000], **{"Content-Length": len(body)})

    with serving(cut_large) as server:
        assert "bytes" in error_of(run, f"{server.url}/filled")


def test_page_in_answer_to_an_insert(run, cluster, database):
    def respond(request):
        request.answer(*((200, b"Down for maintenance") if request.insert else request.ask(cluster)))

    with serving(respond) as server:
        assert "not ClickHouse's" in push(run, f"{server.url}/{database}", status=1).stderr


def test_insert_whose_answer_is_lost_is_not_sent_again(run, cluster, database):
    lost = []

    def lose_answer_to_profile(request):
        answer = request.ask(cluster)
        if ".profiles" in request.insert and not lost:
            lost.append(request.body)
            request.close_connection = True
        else:
            request.answer(*answer)

    with serving(lose_answer_to_profile) as server:
        push(run, f"{server.url}/{database}", status=1)
    assert [request["body"] for request in server.seen].count(lost[0]) == 1
    push(run, cluster.url(database), status=0)
    assert_reads(run, cluster.url(database))


def test_inserts_are_compressed_and_queries_share_a_connection(run, cluster, database):
    with serving(relay_to(cluster)) as server:
        push(run, f"{server.url}/{database}", status=0)
        packed = [request["body"] for request in server.seen if request["encoding"] == "gzip"]
        assert packed and all(len(body) < len(gzip.decompress(body)) for body in packed)
        server.seen.clear()
        assert_reads(run, f"{server.url}/{database}")
    assert len({request["port"] for request in server.seen}) < len(server.seen)


def test_tls_with_a_private_authority(run, cluster, database, tmp_path):
    certificate = make_certificate(tmp_path, "ours", f"IP:{HOST}")
    env = LOGIN | {"STACKMILL_STORE_CA": certificate}
    with serving(relay_to(cluster), certificate) as server:
        push(run, f"{server.url}/{database}", env=env, status=0)
        assert_reads(run, f"{server.url}/{database}", env)


@pytest.mark.parametrize("served, trusted", [("ours", None), ("ours", "other"), ("other", "other")],
                         ids=["unknown authority", "wrong authority", "wrong name"])
def test_tls_refuses(run, cluster, filled, tmp_path, served, trusted):
    certificates = {"ours": make_certificate(tmp_path, "ours", f"IP:{HOST}"),
                    "other": make_certificate(tmp_path, "other", "DNS:other.invalid")}
    env = LOGIN | {"STACKMILL_STORE_CA": certificates.get(trusted, "")}
    with serving(relay_to(cluster), certificates[served]) as server:
        assert "the certificate must be for this host" in error_of(run, f"{server.url}/filled", env)
    assert not server.seen


def test_read_only_accounts(run, cluster, filled, database):
    reader = {"STACKMILL_STORE_USER": "reader"}
    assert_reads(run, filled, reader)
    assert "readonly=0 to change" in push(run, cluster.url(database), env=reader, status=1).stderr
    assert "readonly=2 to read" in error_of(run, filled, {"STACKMILL_STORE_USER": "locked"})


def test_account_limit_gives_no_partial_answer(run, filled):
    assert "Limit for rows to GROUP BY" in error_of(run, filled, {"STACKMILL_STORE_USER": "grouper"})


def test_account_cannot_skip_a_shard(run, cluster):
    for shard in 0, 1:
        run("store", "init", "--store", cluster.url("sharded", shard), "--cluster", "fleet", status=0)
    url, env = cluster.url("sharded"), {"STACKMILL_STORE_USER": "skipper"}
    push(run, url, status=0)
    assert_reads(run, url, env)
    cluster.kill(1)
    try:
        assert "a shard is out of reach: Connection refused" in error_of(run, url, env)
    finally:
        cluster.start(1)


def test_account_settings_change_nothing(cluster):
    answers = []
    for writer, reader in ("default", "default"), ("odd", "odd_reader"):
        database = Database(cluster, env={"STACKMILL_STORE_USER": writer})
        for shard in 0, 1:
            database.init("--cluster", "fleet", shard=shard)
        answers.append(exercise(database, Database(cluster, database.name, {"STACKMILL_STORE_USER": reader})))
    assert answers[0] == answers[1]


ERROR = b"Code: 241. DB::Exception: Out of luck. (MEMORY_LIMIT_EXCEEDED) (version 26.7.2.1)\n"
OLD_ERROR = b"Code: 241, e.displayText() = DB::Exception: Out of luck, e.what() = DB::Exception\n"
TAG = b"dngjzjnxkvlwkeua"
FRAME = b"\r\n__exception__\r\n%s\r\n%s%d %s\r\n__exception__\r\n" % (TAG, ERROR, len(ERROR), TAG)
FAILURES = {
    "18.16": lambda rows: rows + OLD_ERROR,
    "after rows": lambda rows: rows + ERROR,
    "header": lambda rows: (ERROR, {"x-clickhouse-exception-code": 241}),
    "frame": lambda rows: (rows + FRAME, {"X-ClickHouse-Exception-Tag": TAG.decode()}),
    "frame without header": lambda rows: rows + FRAME,
    "broken off": lambda rows: (rows + b"__exception__\r\n" + ERROR, {"Content-Length": len(rows) + 1000}),
}


@pytest.mark.slow
@pytest.mark.parametrize("command", ["init", "push", "top", "drop"])
def test_error_after_status_200_fails_any_statement(cluster, command):
    """Each statement in turn fails, and the ways to fail take turns too."""
    for failing, failure in enumerate(itertools.cycle(FAILURES.values())):
        database, numbers = Database(cluster), itertools.count()
        if command != "init":
            database.init()
            database.push("a 1\n", time="2026-01-01" if command == "drop" else "2026-03-01")

        def fail(statement, rows):
            return failure(rows) if next(numbers) >= failing else rows

        with relay(database, change=fail) as relayed:
            result = {"init": lambda: relayed.init(status=None),
                      "push": lambda: relayed.push("b 1\n", status=None),
                      "top": lambda: relayed.run("top", "--service", "shop", status=None),
                      "drop": lambda: relayed.drop("2026-02-01", status=None)}[command]()
        if next(numbers) <= failing:
            assert result.status == 0 and failing > 5
            return
        assert (result.status, result.stdout) == (1, "")
        assert "Out of luck" in result.stderr and "(ClickHouse error 241)" in result.stderr


@pytest.mark.parametrize("failure", FAILURES)
@pytest.mark.parametrize("word", [b"CREATE TABLE", b"query=INSERT", b"ARRAY JOIN stacks"])
def test_each_way_to_fail_after_status_200(cluster, word, failure):
    def fail(statement, rows):
        return FAILURES[failure](rows) if word in statement else rows

    with relay(Database(cluster), change=fail) as relayed:
        results = [relayed.init(status=None), relayed.push("a 1\n", status=None),
                   relayed.run("fold", "--service", "shop", status=None)]
    assert "Out of luck" in next(result for result in results if result.status).stderr


def test_error_that_parses_as_rows(cluster):
    """A push asks which ids the store has, in rows of 28 bytes, and takes no notice of other ids."""
    database = Database(cluster)
    database.init()
    error = ERROR[:-1].ljust(111) + b"\n"
    with relay(database, change=lambda sql, rows: error if b"IN asked" in sql else rows) as relayed:
        assert "Out of luck" in relayed.push("a 1\n", status=1).stderr


@pytest.mark.parametrize("reply, message", [
    ((b"", {"X-ClickHouse-Exception-Code": 241}), "the statement failed (ClickHouse error 241)"),
    ((FRAME[:36], {"X-ClickHouse-Exception-Tag": TAG.decode()}), "the statement failed"),
    (b"db1\t9000\t0\t\t1\t0\ndb2\t9000\t241\t" + ERROR[:-1] + b"\t0\t0\n", "Out of luck"),
    (b"Down for maintenance\n", "not ClickHouse's"),
], ids=["only a header", "part of a frame", "row of a host", "page"])
def test_other_failures_after_status_200(cluster, reply, message):
    with relay(Database(cluster), change=lambda sql, rows: reply if b"CREATE" in sql else rows) as relayed:
        assert message in relayed.init(status=1).stderr


@pytest.mark.parametrize("headers", [{}, {"X-ClickHouse-Exception-Tag": "abcdefghijklmnop"}])
def test_label_that_looks_like_an_error_is_data(cluster, headers):
    database, text = Database(cluster), (FRAME + ERROR).decode()
    database.init()
    database.push(f"{ERROR.decode().strip()} 1\n", "--label", f"note={text}")
    with relay(database, change=lambda statement, rows: (rows, headers)) as relayed:
        assert "Out of luck" in relayed.run("store", "list").stdout
        assert "Out of luck" in relayed.run("top", "--service", "shop", "--by", "label:note").stdout
        assert "Out of luck" in relayed.fold("--label", "note~luck")[0]


@pytest.mark.parametrize("code", [286, 289])
def test_replica_that_is_not_ready_is_asked_again(cluster, code):
    database, numbers = Database(cluster), itertools.count()
    database.init()
    refusal = 500, b"Code: %d. DB::Exception: Not yet\n" % code, {}
    with relay(database, before=lambda sql: b"RowBinary" in sql and next(numbers) % 3 and refusal) as relayed:
        relayed.push("a 1\n")
        assert relayed.fold() == ["a 1"]
    database.env = {"STACKMILL_STORE_TIMEOUT": 1}
    with relay(database, before=lambda statement: b"FORMAT RowBinary" in statement and refusal) as relayed:
        assert "Not yet" in relayed.failure()


@contextmanager
def tunnel(port):
    """A proxy on loopback, HTTP or SOCKS 5, that leads only to `port`. `seen` has what clients sent."""
    class Tunnel(socketserver.BaseRequestHandler):
        def receive(self):
            self.server.seen.append(self.request.recv(1 << 16))
            return self.server.seen[-1]

        def handle(self):
            with socket.create_connection((HOST, port)) as target:
                first = self.receive()
                if first.startswith(b"\5"):
                    self.request.sendall(b"\5\0")
                    self.receive()
                    self.request.sendall(b"\5\0\0\1" + bytes(6))
                elif first.startswith(b"CONNECT"):
                    self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                else:
                    target.sendall(first)
                while True:
                    is_answer = target in select.select([self.request, target], [], [])[0]
                    if not (data := target.recv(1 << 16) if is_answer else self.receive()):
                        return
                    (self.request if is_answer else target).sendall(data)

    with socketserver.ThreadingTCPServer((HOST, 0), Tunnel) as proxy:
        proxy.seen, proxy.address = [], f"{HOST}:{proxy.server_address[1]}"
        threading.Thread(target=proxy.serve_forever, args=(0.01,)).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()


@pytest.mark.parametrize("variable, scheme", [("http_proxy", "http"), ("all_proxy", "http"),
                                              ("ALL_PROXY", "socks5"), ("http_proxy", "socks5h")])
def test_password_takes_no_proxy_in_clear(run, cluster, filled, variable, scheme):
    with serving(relay_to(cluster)) as server, tunnel(server.server_port) as proxy:
        url, env = f"{server.url}/filled", {variable: f"{scheme}://{proxy.address}"}
        assert_reads(run, url, env | LOGIN)
        assert not proxy.seen
        with ExitStack() as held:
            closed = f"http://{HOST}:{reserve_port(held)}"
            assert "the proxy was not used" in error_of(run, closed, env | LOGIN)
        assert not proxy.seen
        fold(run, url, env=env)
        assert proxy.seen


@pytest.mark.parametrize("variable, scheme", [("https_proxy", "http"), ("all_proxy", "socks5")])
def test_tls_takes_a_proxy(run, cluster, filled, tmp_path, variable, scheme):
    certificate = make_certificate(tmp_path, "ours", f"IP:{HOST}")
    with serving(relay_to(cluster), certificate) as server, tunnel(server.server_port) as proxy:
        env = LOGIN | {"STACKMILL_STORE_CA": certificate, variable: f"{scheme}://{proxy.address}"}
        assert_reads(run, f"{server.url}/filled", env)
    assert proxy.seen and TOKEN.encode() not in b"".join(proxy.seen)


def test_libcurl_is_loaded_only_for_a_url(run, filled, tmp_path):
    env = {"LD_DEBUG": "files"}
    assert "libcurl.so" not in push(run, tmp_path / "store", env=env, status=0).stderr
    assert "libcurl.so" not in fold(run, tmp_path / "store", env=env, status=0).stderr
    assert "libcurl.so" in fold(run, filled, env=env, status=0).stderr


def test_unusable_libcurl(run, filled, tmp_path):
    (tmp_path / "libcurl.so.4").touch()
    assert "needs libcurl" in error_of(run, filled, {"LD_LIBRARY_PATH": tmp_path})
