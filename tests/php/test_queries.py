"""Every query is counted as its database counts it, and no value is kept."""

import re
import subprocess
from collections import Counter

import mariadb
import pytest
import services
from sampling import files

pytestmark = pytest.mark.services

MYSQL = "mysqlnd", "mysqli", "pdo", "pdo_mysql"
POSTGRES = "pgsql", "pdo", "pdo_pgsql"
SQLITE = "sqlite3", "pdo", "pdo_sqlite"


@pytest.fixture(scope="module")
def maria(tmp_path_factory):
    with mariadb.serve(tmp_path_factory.mktemp("maria"), "--general-log", "--log-output=TABLE") as server:
        server.sql("CREATE DATABASE shop; CREATE TABLE shop.item (id INT, name TEXT)")
        yield server


@pytest.fixture(scope="module")
def postgres():
    with services.postgres() as server:
        yield server


def mysqli(server):
    return f"$db = new mysqli('127.0.0.1', 'root', '', 'shop', {server.port});"


def pg_connect(server):
    return f"$db = pg_connect('host=127.0.0.1 port={server.port} user=test dbname=postgres');"


def by_first_word(texts):
    """A statement's first word and its marker, such as `q7`, are the same with and without values."""
    return Counter((text.split()[0].upper(), *re.findall(r"\bq\d+\b", text)) for text in texts)


def counted(calls):
    return by_first_word(name.removeprefix("[sql] ") for name, count in calls.items() for _ in range(count))


def assert_no_secret(folder):
    """The sampler does not compress its files."""
    assert [b"hunter" in path.read_bytes() for path in files(folder)] == [False]


def test_mariadb_counts_equal_its_log(profile, modules, maria, calls, folder):
    maria.sql("TRUNCATE mysql.general_log")
    profile(mysqli(maria) + f"$dsn = 'mysql:host=127.0.0.1;port={maria.port};dbname=shop';" + r"""
        for ($i = 0; $i < 50; $i++) $db->query("select 1 q1 from item where name = 'hunter\'$i'");
        mysqli_query($db, 'select "hunter2" q2 # hunter3');
        $db->real_query('select 4711 q3'); $db->store_result();
        $db->query('select 1 q4', MYSQLI_ASYNC); $db->reap_async_query();
        $db->execute_query('select ? q5', ['hunter']);
        $statement = $db->prepare('select ? q6');
        for ($i = 0; $i < 7; $i++) { $statement->execute([$i]); $statement->get_result(); }
        $statement->prepare('select 1 q7'); mysqli_stmt_execute($statement); $statement->get_result();
        $statement = new mysqli_stmt($db, 'select 1 q8'); $statement->execute(); $statement->store_result();
        $statement = mysqli_stmt_init($db); mysqli_stmt_prepare($statement, 'do (select 1 q9)');
        $statement->execute();
        $db->set_charset('utf8mb4'); $db->begin_transaction(); $db->commit(); $db->rollback();
        foreach ([true, false] as $emulates) {
            $pdo = new PDO($dsn, 'root', '', [PDO::ATTR_EMULATE_PREPARES => $emulates]);
            $pdo->query('select 1 q10')->fetchAll();
            $pdo->exec("insert into item select 1 q11, 'hunter'");
            $statement = $pdo->prepare('select :a q12');
            for ($i = 0; $i < 3; $i++) $statement->execute(['a' => 'hunter']);
        }""", options=modules(*MYSQL), frequency=1)
    log = maria.sql("SELECT argument FROM mysql.general_log WHERE command_type IN ('Query', 'Execute') "
                    "AND argument NOT LIKE '%general_log%' AND argument NOT LIKE '%version_comment%'")
    assert counted(calls()) == by_first_word(text for text, in log)
    assert calls()["[sql] select ? q1 from item where name = ?"] == 50
    assert_no_secret(folder)


def test_postgres_counts_equal_its_log(profile, modules, postgres, calls, folder):
    before = len(postgres.statements())
    dsn = f"pgsql:host=127.0.0.1;port={postgres.port};dbname=postgres"
    profile(pg_connect(postgres) + f"$pdo = new PDO('{dsn}', 'test');" + r"""
        for ($i = 0; $i < 50; $i++) pg_query($db, "select 'hunter\\' || $i q1");
        @pg_query('select $x$hunter$x$ q2 /* hunter /* 2 */ hunter */');
        pg_query_params($db, 'select $1::text q3', ['hunter']);
        pg_prepare($db, 'one', 'select $1::int q4'); pg_prepare($db, '', 'select 4711 q5');
        for ($i = 0; $i < 7; $i++) pg_execute($db, 'one', [$i]);
        pg_execute($db, '', []); @pg_execute('one', [1]);
        function drain($db) { while (pg_get_result($db)); }
        pg_send_query($db, "select E'\\'hunter' q6"); drain($db);
        pg_send_query_params($db, 'select $1::text q7', ['hunter']); drain($db);
        pg_send_prepare($db, 'two', 'select 1 q8'); drain($db); pg_send_execute($db, 'two', []); drain($db);
        $pdo->beginTransaction(); $pdo->exec('select 1 q9'); $pdo->commit();
        $statement = $pdo->prepare('select ?::text q10');
        for ($i = 0; $i < 3; $i++) $statement->execute(['hunter']);
        """, options=modules(*POSTGRES), frequency=1)
    # PDO frees a statement by itself.
    log = [text for text in postgres.statements()[before:] if not text.startswith("DEALLOCATE")]
    assert counted(calls()) == by_first_word(log)
    assert calls()["[sql] select ?::int q4"] == 8
    assert_no_secret(folder)


def test_sqlite(profile, modules, calls, folder):
    profile("""$db = new SQLite3(':memory:');
               $db->exec('create table item (name)');
               $db->query('select * from item where name = "hunter"'); $db->querySingle('select 4711');
               $statement = $db->prepare('insert into item values (:name)');
               for ($i = 0; $i < 5; $i++) $statement->execute();
               class Own extends PDO {}
               $dsn = 'sqlite::memory:';
               $pdo = method_exists('PDO', 'connect') ? PDO::connect($dsn) : new Own($dsn);
               $query = $pdo->query(...);
               $query("select 'hunter' -- hunter");""", options=modules(*SQLITE))
    assert calls() == {"[sql] create table item (name)": 1, "[sql] select * from item where name = ?": 1,
                       "[sql] select ?": 2, "[sql] insert into item values (?)": 5}
    assert_no_secret(folder)


@pytest.mark.parametrize("frequency", [1, 100, 2000])
def test_time_counts_once_at_any_rate(profile, modules, maria, table, spans, folder, run, frequency):
    done = profile(mysqli(maria) + """
        function load($db, $id) { $db->query("select sleep(0.002), $id"); }
        $start = hrtime(true); for ($i = 0; $i < 100; $i++) load($db, $i); echo hrtime(true) - $start;
        """, options=modules(*MYSQL), frequency=frequency)
    rows = {row["function"]: row for row in table("top", folder)["rows"]}
    query = rows["[sql] select sleep(?), ?"]
    assert 200e6 <= query["self"] == sum(row["duration"] for row in spans()) <= int(done.stdout)
    assert (query["calls"], rows["load"]["calls"]) == (100, None)
    if frequency > 1:
        assert rows["load"]["total"] < int(done.stdout) * 1.25
    [line] = run("fold", folder, "-m", "calls", status=0).lines
    assert line.endswith(f";load;mysqli::query;{query['function']} 100")


def test_waiting_for_results_belongs_to_the_query(profile, modules, postgres, totals, spans, folder):
    profile(pg_connect(postgres) + """
        function collect($db) { while (pg_get_result($db)); }
        pg_send_query($db, 'select pg_sleep(0.2)'); collect($db);""", options=modules(*POSTGRES), frequency=1)
    [row] = spans()
    assert row["duration"] >= totals(folder, "--focus", "collect")["[sql] select pg_sleep(?)"] > 100e6


def test_a_statement_of_an_earlier_job_keeps_its_text(profile, modules, maria, calls):
    profile(mysqli(maria) + """$statement = $db->prepare('select 1 q1');
        for ($i = 0; $i < 500; $i++) $others[$i % 100] = $db->prepare("select $i");
        stackmill_begin('key'); $statement->execute(); stackmill_end();""",
            options=modules(*MYSQL), one_in=0, trigger="key")
    assert calls() == {"[sql] select ? q1": 1}


def test_a_query_that_outlasts_a_file_is_one_row(profile, modules, maria, calls, spans, totals, folder):
    profile(mysqli(maria) + "$db->query('do sleep(2.3)');", options=modules(*MYSQL), rotate_seconds=1)
    [row] = spans()
    assert len(files(folder)) >= 2 and calls() == {"[sql] do sleep(?)": 1}
    assert row["duration"] == totals(folder)["[sql] do sleep(?)"] >= 2.3e9 and row["ts"] < 1e9


def test_a_request_that_is_killed_in_a_query_shows_it(profile, modules, maria, table, folder):
    profile(mysqli(maria) + "pcntl_alarm(1); $db->query('do sleep(20)');", options=modules(*MYSQL),
            checkpoint_ms=100, status=None)
    top = table("top", folder)["rows"][0]
    assert (top["function"], top["calls"]) == ("[sql] do sleep(?)", 1) and top["self"] > 0.2e9


BEHAVIOUR = r"""
    function attempt($what) {
        try { var_dump($what()); } catch (Throwable $e) { echo $e, "\n"; }
    }
    class Built { function __toString() { echo "built\n"; return 'select 5'; } }
    class Broken { function __toString() { throw new Exception('no'); } }
    $pdo = new PDO('sqlite::memory:');
    for ($sum = $i = 0; $i < 300; $i++) $sum += $pdo->query("select $i")->fetchColumn() + $db->query('do 1');
    echo $sum;
    foreach (['select 7', 'select nonsense', '', null, [], 5, new Built, new Broken, new stdClass] as $sql) {
        attempt(fn () => $db->query($sql)->fetch_row());
        attempt(fn () => mysqli_query(query: $sql, mysql: $db)->fetch_row());
        attempt(fn () => $db->prepare($sql)->execute());
        attempt(fn () => $pdo->query($sql)->fetch());
        attempt(fn () => [$pdo->errorInfo(), $db->errno]);
    }
    mysqli_report(MYSQLI_REPORT_ERROR);
    attempt(fn () => $db->query('select nonsense'));
    attempt(fn () => mysqli_query());
    attempt(fn () => mysqli_stmt_execute(null));
    attempt(fn () => (new PDOStatement)->execute());
    attempt(fn () => (new ReflectionClass('PDO'))->newInstanceWithoutConstructor()->query('select 1'));
    attempt(fn () => file_get_contents("http://127.0.0.1:$closed/a?b"));
    attempt(fn () => fopen("http://127.0.0.1:$closed/a?b", 'w'));
    attempt(fn () => [curl_exec($curl = curl_init("127.0.0.1:$closed")), curl_errno($curl)]);
    attempt(fn () => curl_multi_exec(null, $running));
    attempt(fn () => curl_multi_remove_handle(1, 2));
"""
JIT = ["-dopcache.enable_cli=1", "-dopcache.jit_buffer_size=16M", "-dopcache.file_update_protection=0"]


@pytest.mark.parametrize("more, settings", [
    ((), []), (["opcache"], [*JIT, "-dopcache.jit=tracing"]), (["opcache"], [*JIT, "-dopcache.jit=function"]),
    (["xdebug"], ["-dxdebug.mode=coverage"])])
@pytest.mark.parametrize("loads_first", [True, False])
def test_wrapped_functions_behave_as_before(php_binary, extension, modules, maria, calls, folder, tmp_path,
                                            more, settings, loads_first):
    script = tmp_path / "script.php"
    script.write_text(f"<?php $closed = {services.free_port()};" + mysqli(maria) + BEHAVIOUR)
    theirs = [*modules(*MYSQL, "pdo_sqlite", "curl", *more), *settings, "-ddisplay_errors=1"]
    ours = [f"-dextension={extension}", f"-dstackmill.output_dir={folder}", "-dstackmill.one_in=1"]

    def output(options):
        return subprocess.run([php_binary, "-n", *options, script], capture_output=True, text=True,
                              check=True, env={}).stdout

    plain = output(theirs)
    assert "Warning: mysqli::query()" in plain and "built" in plain
    assert output(ours + theirs if loads_first else theirs + ours) == plain
    assert calls()["[sql] do ?"] == 300
