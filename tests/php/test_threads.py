"""The extension in a server that runs PHP as FrankenPHP does: host.c."""

import time

import embedding
import pytest

HANDLER = """<?php
function red() { usleep(30000); }
function green() { usleep(30000); }
function blue() { usleep(30000); }
function handle() {
    http_response_code((int) ($_GET['status'] ?? 200));
    if (isset($_GET['label'])) stackmill_label('tenant', $_GET['label']);
    if (isset($_GET['excimer'])) {
        $profiler = new ExcimerProfiler;
        $profiler->setPeriod(0.001);
        $profiler->start();
        while (count($profiler->getLog()) < 3) $_GET['call']();
        $profiler->stop();
        echo $profiler->getLog()->formatCollapsed();
        $profiler->start();
        $GLOBALS['left_running'] = [$profiler, excimer_set_timeout(fn () => null, 600)];
    }
    if (isset($_GET['call'])) $_GET['call']();
    if (isset($_GET['finish'])) { frankenphp_finish_request(); blue(); }
    if (isset($_GET['throw'])) throw new LogicException;
    if (isset($_GET['exit'])) exit;
    if (isset($_GET['exhaust'])) str_repeat('x', 1 << 30);
}
"""
LOOPS = {"classic": "handle();", "worker": "while (frankenphp_handle_request('handle'));"}
COLOURS = "red", "green", "blue"
PERIOD_NS = 1_000_000


@pytest.fixture(params=LOOPS)
def mode(request):
    return request.param


@pytest.fixture
def script(tmp_path, mode):
    (tmp_path / "index.php").write_text(HANDLER + LOOPS[mode])
    return tmp_path / "index.php"


@pytest.fixture
def embed(host_binary, extension, folder):
    def embed_with(runner=(), env=None, **settings):
        settings = {"output_dir": folder, "frequency": 10**9 // PERIOD_NS} | settings
        ini = {"extension": extension} | {f"stackmill.{name}": value for name, value in settings.items()}
        return embedding.serve(host_binary, ini, runner, env)

    return embed_with


@pytest.fixture
def runs(table, folder):
    """The runs so far, by their path, which no two may share."""
    def by_path():
        rows = table("runs", folder)["rows"]
        assert len({row.get("path") for row in rows}) == len(rows), rows
        return {row.get("path"): row for row in rows}

    return by_path


@pytest.fixture
def frames(run, folder):
    def of_run(row):
        lines = run("fold", folder, "--run", row["run"], status=0).lines
        return {frame for line in lines for frame in line.rsplit(" ", 1)[0].split(";")}

    return of_run


@pytest.fixture
def needs_threads(is_thread_safe):
    if not is_thread_safe:
        pytest.skip("this PHP is not thread-safe")


def test_each_request_is_a_run_with_its_own_labels(embed, mode, script, runs):
    with embed(one_in=1) as host:
        thread = host.start(mode, script)
        host.request(thread, "/cart?call=red&status=404&label=acme", REQUEST_METHOD="PUT")
        host.request(thread, "/users/4711?call=green")
    labels = {path: [row.get(key) for key in ("method", "status", "tenant", "kept", "outcome")]
              for path, row in runs().items()}
    assert labels == {"/cart": ["PUT", 404, "acme", "random", "ok"],
                      "/users/{id}": ["GET", 200, None, "random", "ok"]}


def test_the_wait_for_a_request_is_left_out(embed, mode, script, runs):
    limits_ns = {}
    with embed(one_in=1) as host:
        thread = host.start(mode, script)
        for colour in COLOURS:
            time.sleep(0.1)
            start_ns = time.monotonic_ns()
            host.request(thread, f"/{colour}?call={colour}")
            limits_ns[f"/{colour}"] = time.monotonic_ns() - start_ns + PERIOD_NS
        time.sleep(0.1)
    assert runs().keys() == limits_ns.keys()
    assert all(0 < row["total"] <= limits_ns[path] for path, row in runs().items()), (runs(), limits_ns)


@pytest.mark.parametrize("carrier", [{"HTTP_X_STACKMILL_TRIGGER": "{}"},
                                     {"HTTP_COOKIE": "a=1;STACKMILL_TRIGGER={}"}], ids=["header", "cookie"])
def test_the_trigger_keeps_only_its_request_and_names_the_run(embed, mode, script, runs, table, folder,
                                                              carrier):
    [(name, value)] = carrier.items()
    with embed(trigger="sesame") as host:
        thread = host.start(mode, script)
        replies = [host.request(thread, "/before?call=red"),
                   host.request(thread, "/wanted?call=red", **{name: value.format("sesame")}),
                   host.request(thread, "/after?call=red"),
                   host.request(thread, "/wrong?call=red", **{name: value.format("sesam")}),
                   host.request(thread, "/last?call=red", **{name: value.format("sesame")})]
    kept = runs()
    ids = [reply.headers.get("X-Stackmill-Run") for reply in replies]
    assert {path: row["kept"] for path, row in kept.items()} == {"/wanted": "trigger", "/last": "trigger"}
    assert [run_id and table("runs", folder, "--run", run_id)["rows"] for run_id in ids] == [
        None, [kept["/wanted"]], None, None, [kept["/last"]]]


def test_one_in_is_drawn_for_each_request(embed, mode, script, folder, table):
    with embed(one_in=4) as host:
        thread = host.start(mode, script)
        for _ in range(400):
            host.request(thread, "/")
    # 100 are expected, and these bounds are six standard deviations away.
    assert 48 < len(table("runs", folder)["rows"]) < 152


def test_a_failure_marks_only_its_own_request(embed, mode, script, runs):
    outcomes = {"throw": "exception", "plain": "ok", "exhaust": "memory_limit", "again": "ok", "exit": "ok",
                "last": "ok"}
    with embed(one_in=1) as host:
        thread = host.start(mode, script)
        for name in outcomes:
            host.request(thread, f"/{name}?call=red&{name}=1")
    assert {path[1:]: row["outcome"] for path, row in runs().items()} == outcomes


def test_a_failed_request_is_kept_however_short(embed, mode, script, runs):
    with embed(slow_ms=600_000) as host:
        thread = host.start(mode, script)
        for uri in "/fine", "/broken?throw=1", "/mended":
            host.request(thread, uri)
    assert {path: row["kept"] for path, row in runs().items()} == {"/broken": "failed"}


def test_time_after_the_response_is_marked_in_that_request_alone(embed, mode, script, folder, run):
    with embed(one_in=1) as host:
        thread = host.start(mode, script)
        for _ in range(3):
            host.request(thread, "/?call=red&finish=1")
    lines = run("fold", folder, status=0).lines
    assert {line.startswith("[after response];") for line in lines if ";blue;usleep" in line} == {True}
    assert {line.startswith("[after response];") for line in lines if ";red;usleep" in line} == {False}


def test_a_thread_that_takes_the_place_of_another_is_sampled(embed, mode, script, runs, frames):
    with embed(one_in=1, alloc_interval="4K") as host:
        for colour in COLOURS:
            thread = host.start(mode, script)
            host.request(thread, f"/{colour}?call={colour}&excimer=1")
            host.stop(thread)
    assert {path: frames(row) & set(COLOURS) for path, row in runs().items()} == {
        f"/{colour}": {colour} for colour in COLOURS}


@pytest.mark.usefixtures("needs_threads")
def test_threads_that_run_together_get_only_their_own_stacks(embed, mode, script, runs, frames):
    with embed(one_in=1, alloc_interval="4K") as host:
        threads = {colour: host.start(mode, script) for colour in COLOURS}
        for page in "abc":
            for colour, thread in threads.items():
                host.send(thread, f"/{colour}/{page}?call={colour}&excimer=1")
        replies = [host.receive() for _ in range(9)]
    for reply in replies:
        assert [colour for colour in COLOURS if f";{colour} " in reply.body] == [reply.uri.split("/")[1]]
    assert {path: frames(row) & set(COLOURS) for path, row in runs().items()} == {
        f"/{colour}/{page}": {colour} for colour in COLOURS for page in "abc"}


@pytest.mark.usefixtures("needs_threads")
def test_threads_come_and_go_while_another_is_sampled(embed, mode, script, folder, table, run):
    with embed(one_in=1, frequency=10000, alloc_interval="4K") as host:
        lasting = host.start(mode, script)
        for _ in range(10):
            passing = [host.start(mode, script) for _ in range(4)]
            host.send(lasting, "/lasting?call=red&excimer=1")
            for thread in passing:
                host.send(thread, "/passing?call=green&excimer=1")
            for thread in passing:
                host.stop(thread)
            assert [host.receive().status for _ in range(5)] == [200] * 5
    counts = {row["path"]: row["count"] for row in table("runs", folder, "--group-by", "path")["rows"]}
    assert counts == {"/lasting": 10, "/passing": 40}
    lasting_stacks = run("fold", folder, "--label", "path=/lasting", status=0).stdout
    assert ";red;usleep " in lasting_stacks and ";green" not in lasting_stacks


@pytest.mark.slow
def test_threads_and_shutdown_are_clean_under_valgrind(embed, valgrind, mode, script, runs, is_thread_safe):
    # PHP compares strings a word at a time, and tells Valgrind so only when it is not a library.
    with embed(runner=[*valgrind, "--undef-value-errors=no"], env={"USE_ZEND_ALLOC": 0}, one_in=1) as host:
        for pair in ("red", "green"), ("blue", "red"):
            threads = [host.start(mode, script) for _ in range(2 if is_thread_safe else 1)]
            for thread, colour in zip(threads, pair):
                host.send(thread, f"/{pair[0]}/{colour}?call={colour}&excimer=1&throw=1")
            for thread in threads:
                host.stop(thread)
    assert [row["outcome"] for row in runs().values()] == ["exception"] * 2 * len(threads)
