"""The extension inside a real php-fpm on loopback, with OPcache."""

from concurrent.futures import ThreadPoolExecutor

import fpm
import pytest
from command import ROOT
from sampling import SECRET, SHOW_SETTINGS

pytestmark = pytest.mark.fpm

PAGE = """<?php
function wait_for_database() { usleep((int) $_GET['us']); }
http_response_code((int) ($_GET['status'] ?? 200));
wait_for_database();
if (isset($_GET['fatal'])) { ini_set('memory_limit', '8M'); str_repeat('x', 1 << 30); }
echo 'done';
"""
DONE = fpm.Response(200, "done", "")


@pytest.fixture
def page(tmp_path):
    (tmp_path / "page.php").write_text(PAGE)
    return tmp_path / "page.php"


@pytest.fixture
def profiles(tmp_path):
    (tmp_path / "profiles").mkdir()
    return tmp_path / "profiles"


@pytest.fixture
def serve(tmp_path, extension, profiles):
    def serve_with(workers=2, pool="", **settings):
        settings = {"output_dir": profiles, "frequency": 1000} | settings
        values = {f"stackmill.{name}": value for name, value in settings.items()}
        return fpm.serve(tmp_path, extension, values, workers, pool)

    return serve_with


def test_every_request_leaves_its_own_profile(serve, page, profiles, run):
    with serve(one_in=1) as pool, ThreadPoolExecutor(4) as clients:
        workers = pool.worker_pids()
        assert list(clients.map(lambda _: pool.request(page, "/?us=5000"), range(200))) == [DONE] * 200
        assert pool.worker_pids() == workers
    files = list(profiles.glob("*.mill"))
    # On a busy machine, a short request can end before its first sample.
    assert 150 <= len(files) <= 200
    assert f"{page};wait_for_database;usleep " in run("fold", *files, status=0).stdout


def test_labels_describe_the_request_without_its_query(serve, page, profiles, run):
    with serve(one_in=1, service="shop") as pool:
        assert pool.request(page, "/cart?us=50000&status=404&key=hunter2", REQUEST_METHOD="PUT").status == 404
    [file] = profiles.glob("*.mill")
    for label in "service == 'shop'", "method == 'PUT'", "path == '/cart'", "status == 404":
        assert "usleep" in run("fold", file, "--where", label, status=0).stdout
    assert b"hunter2" not in file.read_bytes()


def test_a_worker_goes_on_profiling_after_a_fatal_error(serve, page, profiles):
    with serve(workers=1, one_in=1, alloc_interval="4K") as pool:
        workers = pool.worker_pids()
        assert pool.request(page, "/?us=50000&fatal=1").status == 500
        assert pool.request(page, "/?us=50000") == DONE
        assert pool.worker_pids() == workers
    assert len(list(profiles.glob("*.mill"))) == 2


def test_an_unusable_folder_costs_one_log_line_and_no_request(serve, page):
    with serve(workers=3, one_in=1, output_dir=page / "below-a-file") as pool:
        assert [pool.request(page, "/?us=5000") for _ in range(50)] == [DONE] * 50
    assert sum("below-a-file" in line for line in pool.log.read_text().splitlines()) == 1


def test_profilers_and_timers_left_running_end_with_their_request(serve):
    with serve(workers=1, one_in=10, frequency=5000, alloc_interval="16K") as pool:
        workers, log = pool.worker_pids(), pool.log.read_text()
        responses = {pool.request(ROOT / "bench/php/request.php", f"/?n={n}") for n in range(300)}
        assert responses == {fpm.Response(200, "16000", "")}
        assert (pool.worker_pids(), pool.log.read_text()) == (workers, log)


def test_a_request_that_the_master_ends_leaves_its_profile(serve, page, profiles, table):
    with serve(slow_ms=500, checkpoint_ms=200, pool="request_terminate_timeout = 2") as pool:
        with pytest.raises(ConnectionError):
            pool.request(page, "/stuck?us=100000000")
    [run] = table("runs", profiles)["rows"]
    assert (run["path"], run["kept"], run["outcome"]) == ("/stuck", "slow", "killed")
    assert table("top", profiles)["rows"][0]["function"] == "usleep"


def test_time_after_the_response_is_marked(serve, page, profiles, run):
    page.write_text("""<?php function before() { usleep(50000); } function after() { usleep(50000); }
                       before(); fastcgi_finish_request(); after();""")
    with serve(workers=1, one_in=1) as pool:
        for _ in range(2):
            pool.request(page)
        pool.request(page.with_name("missing.php"))  # served only once the request before it has ended
    stacks = {line.rpartition(" ")[0] for line in run("fold", profiles, status=0).lines}
    assert {stack for stack in stacks if "usleep" in stack} == {
        f"{page};before;usleep", f"[after response];{page};after;usleep"}


def test_a_pool_cannot_read_its_trigger_back(serve, page):
    page.write_text("<?php " + SHOW_SETTINGS)
    with serve(trigger=SECRET) as pool:
        shown = pool.request(page).body
    assert "stackmill.trigger" in shown and SECRET not in shown


def test_workers_share_the_rate_of_failed_requests(serve, page, profiles, table):
    with serve(workers=3, slow_ms=600000, failed_per_minute=1) as pool:
        for status in [200, 404] + [503] * 9:
            pool.request(page, f"/?us=0&status={status}")
    [run] = table("runs", profiles)["rows"]
    assert (run["kept"], str(run["status"])) == ("failed", "503")


@pytest.mark.services
def test_queries_are_counted_if_the_pool_loads_the_driver(serve, page, profiles, calls):
    page.write_text("<?php (new PDO('sqlite::memory:'))->query('select 1');")
    drivers = "php_admin_value[extension] = pdo_sqlite\nphp_admin_value[extension] = pdo"
    with serve(workers=1, one_in=1, pool=drivers) as pool:
        assert [pool.request(page).status for _ in range(3)] == [200] * 3
    assert calls(profiles) == {"[sql] select ?": 3}
