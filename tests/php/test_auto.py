"""Profiling by INI settings alone: which requests are kept, what their files hold, and what failure costs."""

import getpass
import re
import resource
import shutil
import stat
import subprocess
from pathlib import Path

import fpm
import pytest
from sampling import BURN, SECRET, SHOW_SETTINGS, files


@pytest.mark.slow
def test_known_split(profile, totals, folder):
    profile("function a() { burn(700); } function b() { burn(300); } a(); b();", clock="cpu")
    cost = totals(folder, "-m", "cpu")
    assert cost["a"] / (cost["a"] + cost["b"]) == pytest.approx(0.7, abs=0.03)
    assert cost["a"] + cost["b"] == pytest.approx(1e9, rel=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["tracing", "function"])
def test_known_split_in_compiled_code(php, php_config, totals, folder, tmp_path, mode):
    script = tmp_path / "split.php"
    script.write_text("<?php " + BURN + """function a() { burn(420); } function b() { burn(180); } a(); b();
                      $jit = opcache_get_status()['jit'];
                      var_export($jit['on'] && $jit['buffer_free'] < $jit['buffer_size']);""")
    opcache = Path(php_config("extension-dir"), "opcache.so")  # part of PHP itself from 8.5
    ini = {"zend_extension": opcache} if opcache.exists() else {}
    ini |= {"opcache.enable_cli": 1, "opcache.file_update_protection": 0, "opcache.jit_buffer_size": "8M",
            "opcache.jit": mode, "stackmill.output_dir": folder, "stackmill.one_in": 1,
            "stackmill.clock": "cpu", "stackmill.frequency": 1000}
    assert php(script, ini=ini).stdout == "true"
    cost = totals(folder)
    assert cost["a"] / (cost["a"] + cost["b"]) == pytest.approx(0.7, abs=0.05)


@pytest.mark.parametrize("clock", ["wall", "cpu"])
def test_waiting_counts_on_the_wall_clock_only(profile, totals, folder, clock):
    profile("usleep(200000); burn(40);", clock=clock)
    wall, cpu = (totals(folder, "-m", metric) for metric in ("wall", "cpu"))
    assert wall["usleep"] > 150e6 and cpu.get("usleep", 0) < 10e6 < cpu["burn"]
    assert totals(folder) == totals(folder, "-m", "time") == (wall if clock == "wall" else cpu)


def test_file_is_private_and_describes_itself(profile, run, table, folder):
    profile("umask(0); burn(30);")
    profile("burn(30);")
    first, second = files(folder)
    assert all(not path.stat().st_mode & stat.S_IRWXO for path in [folder, *folder.iterdir()])
    ids = [path.stem.split("-")[-1] for path in (first, second)]
    assert ids[0] != ids[1]
    assert re.search(f"run_id.*{ids[0]}", run("info", first, status=0).stdout)
    assert {row["source"] for row in table("events", first)["rows"]} == {str(first)}
    rows = table("events", first, "--columns", "ts,samples,wall")["rows"]
    times = [row["ts"] for row in rows]
    assert times == sorted(set(times)) and times[-1] > 20e6
    assert all(row["wall"] == row["samples"] * 1e6 for row in rows)
    assert sum(row["wall"] for row in rows) == table("top", first)["total"]


def test_nothing_is_kept_by_default(profile, folder):
    assert profile("var_export(stackmill_label('a', 'b')); stackmill_flush();", one_in=0).stdout == "false"
    assert not folder.exists()


def test_one_in_n(serve, folder):
    request = serve("echo 1;", one_in=4)
    for _ in range(400):
        request()
    assert 50 < len(files(folder)) < 150  # nearly six standard deviations


def test_only_slow_requests(profile, folder):
    profile("burn(5);", one_in=0, slow_ms=600000)
    assert not files(folder)
    profile("usleep(60000);", one_in=0, slow_ms=50)
    assert len(files(folder)) == 1


def test_trigger(serve, folder):
    request = serve("phpinfo(INFO_MODULES);", trigger=SECRET)
    for wrong in ["", SECRET[:-1], SECRET * 2, SECRET.upper()]:
        request(headers={"X-Stackmill-Trigger": wrong})
    assert SECRET not in request(f"/?STACKMILL_TRIGGER={SECRET}")[1]
    assert not files(folder)
    request(headers={"X-Stackmill-Trigger": SECRET})
    request(headers={"Cookie": f"STACKMILL_TRIGGER={SECRET}"})
    # A file leaves out the start of a text that another text shares.
    assert [SECRET[4:].encode() in path.read_bytes() for path in files(folder)] == [False, False]


@pytest.mark.fpm
def test_trigger_under_fpm(extension, folder, tmp_path):
    page = tmp_path / "page.php"
    page.write_text("<?php var_export(stackmill_label('a', 'b'));")
    settings = {"stackmill.output_dir": folder, "stackmill.trigger": SECRET}
    with fpm.serve(tmp_path, extension, settings, 1) as pool:
        offers = [{}, {"HTTP_X_STACKMILL_TRIGGER": "wrong"}, {"HTTP_X_STACKMILL_TRIGGER": SECRET},
                  {"HTTP_COOKIE": f"STACKMILL_TRIGGER={SECRET}"}]
        answers = [pool.request(page, "/", **offer) for offer in offers]
    assert answers == [fpm.Response(200, text, "") for text in ("false", "false", "true", "true")]
    assert len(files(folder)) == 2


def test_a_triggered_reply_names_its_run(serve, table, folder):
    request = serve("usleep(20000);", trigger=SECRET, one_in=1)
    request()
    assert "X-Stackmill-Run" not in request.headers
    request(headers={"X-Stackmill-Trigger": SECRET})
    [run] = table("runs", "--run", request.headers["X-Stackmill-Run"], folder)["rows"]
    assert run["kept"] == "trigger"


def test_the_trigger_cannot_be_read_back(profile):
    shown = profile(SHOW_SETTINGS, trigger=SECRET).stdout
    assert "stackmill.trigger" in shown and SECRET not in shown


def test_what_is_shown_of_the_trigger_does_not_trigger(profile, folder):
    code = "var_export(stackmill_begin(ini_get('stackmill.trigger')));"
    assert profile(code, one_in=0, trigger=SECRET).stdout == "NULL"


def test_preloading_is_not_a_request(php, folder, tmp_path):
    (tmp_path / "preload.php").write_text("<?php function preloaded() { echo 'yes'; }")
    ini = {"stackmill.output_dir": folder, "stackmill.one_in": 1, "opcache.enable_cli": 1,
           "opcache.preload": tmp_path / "preload.php", "opcache.preload_user": getpass.getuser()}
    if "Zend OPcache" not in php("-m").stdout:
        ini["zend_extension"] = "opcache"
    assert php("-r", "preloaded();", ini=ini).stdout == "yes"
    assert len(files(folder)) == 1


@pytest.mark.parametrize("secret, offer, count", [(SECRET, SECRET, 1), (SECRET, "x", 0), ("", "", 0)])
def test_trigger_on_the_command_line(profile, folder, secret, offer, count):
    profile("", one_in=0, trigger=secret, env={"STACKMILL_TRIGGER": offer})
    assert len(files(folder)) == count


def test_labels(serve, totals, folder, tmp_path):
    code = """stackmill_label('tenant', 'old'); usleep(30000); http_response_code(418);
              stackmill_label('tenant', 'acme'); stackmill_label('items', 7);
              stackmill_label('gone', 'x'); stackmill_label('gone', null);"""
    assert serve(code, one_in=1, service="shop")("/cart/add?token=hunter2", "POST")[0] == 418
    expected = {"service": "shop", "script": str(tmp_path / "index.php"), "method": "POST",
                "path": "/cart/add", "status": "418", "tenant": "acme", "items": "7"}
    for key, value in expected.items():
        assert list(totals(folder, "--by", f"label:{key}")) == [value]
    content = files(folder)[0].read_bytes()
    assert b"token=hunter2" not in content and b"gone" not in content


def test_the_path_is_a_route(serve, table, folder):
    request = serve("if (isset($_GET['own'])) stackmill_label('path', $_GET['own']);", one_in=1)
    for uri in ("/users/4711/reset/9f86d081884c7d659a2feaa0c55ad015;sid=hunter2", "/?own=/orders/12",
                "/?own=/posts/{slug?}"):
        request(uri)
    assert {row["path"] for row in table("runs", folder)["rows"]} == {
        "/users/{id}/reset/{id}", "/orders/{id}", "/posts/{slug?}"}
    assert not any(token in path.read_bytes() for path in files(folder) for token in (b"9f86d08", b"hunter2"))


def test_a_built_in_label_can_be_removed(profile, table, folder):
    profile("stackmill_label('host', null); burn(20);")
    [run] = table("runs", folder)["rows"]
    assert "service" in run and "host" not in run


def test_request_without_samples_keeps_its_labels_for_a_store(profile, run, table, folder, tmp_path):
    # The first tick comes at a random time within the period, so a request may get one after all.
    while not files(folder) or table("top", folder)["total"]:
        shutil.rmtree(folder, ignore_errors=True)
        profile("stackmill_label('tenant', 'a=b');", frequency=1, service="shop")
    run("push", "--store", tmp_path / "store", folder, status=0)
    rows = table("store", "list", "--store", tmp_path / "store", "--service", "shop")["rows"]
    assert [(row["value"], row["profiles"]) for row in rows if row["label"] == "tenant"] == [("a=b", 1)]


def test_request_without_samples_is_a_run_of_0_with_its_labels(profile, table, folder):
    while not files(folder) or table("top", folder)["total"]:
        shutil.rmtree(folder, ignore_errors=True)
        profile("stackmill_label('tenant', 'a');", frequency=1)
    (empty,) = files(folder)
    profile("stackmill_label('tenant', 'a'); usleep(20000);", frequency=1000)
    slow, short = table("runs", folder)["rows"]
    assert (short["total"], short["tenant"]) == (0, "a")
    for choice in (["--label", "tenant=a"], ["--where", 'tenant == "a"'], ["--by", "label:tenant"]):
        rows = table("top", "--mean", *choice, folder)["rows"]
        assert sum(row["self"] for row in rows) == slow["total"] / 2
    samplers_id = empty.stem.rpartition("-")[2]
    assert table("runs", "--run", samplers_id, folder)["rows"] == [short]


def test_labels_are_bounded(profile):
    code = """var_export(stackmill_label('', 'a') || stackmill_label('a', str_repeat('x', 1025)));
              for ($n = 0; $n < 1000 && stackmill_label("k$n", $n); $n++); echo ' ', $n;"""
    verdict, count = profile(code).stdout.split()
    assert verdict == "false" and 60 <= int(count) <= 64


def test_flush_gives_each_job_its_labels(profile, totals, folder):
    profile("foreach (['x', 'y'] as $job) { stackmill_label('job', $job); burn(30); stackmill_flush(); }")
    assert [list(totals(path, "--by", "label:job")) for path in files(folder)[:2]] == [["x"], ["y"]]


@pytest.mark.slow
def test_rotation_by_time(profile, table, folder):
    profile("for ($i = 0; $i < 13; $i++) usleep(100000);", rotate_seconds=1)
    assert len(files(folder)) >= 2
    assert table("top", folder)["total"] >= 1.29e9


def test_memory_cap_starts_new_files(profile, totals, folder):
    code = """for ($i = 0; $i < 1500; $i++) { eval("function f$i() { usleep(300); }"); "f$i"(); }"""
    profile(code, max_memory="64K", frequency=10000)
    assert len(files(folder)) > 1
    assert max(path.stat().st_size for path in files(folder)) < 64 * 1024
    assert len(totals(folder)) > 100


def test_allocations(profile, totals, folder):
    code = """function small() { for ($i = 0; $i < 300000; $i++) $s = str_repeat('x', 975); }
              function large() { for ($i = 0; $i < 20; $i++) $s = str_repeat('x', 5000000); }
              small(); large();"""
    profile(code, alloc_interval="64K")
    cost = totals(folder, "-m", "alloc_space")
    assert cost["small"] == pytest.approx(300e6, rel=0.05)
    assert cost["large"] == pytest.approx(100e6, rel=0.05)


def test_every_allocation_can_be_sampled(profile, totals, folder):
    code = """function inner() { static $n = [1]; yield func_get_args(); }
              function outer() { yield from inner(1, 2); }
              class Magic { function __call($name, $arguments) { return [...outer()]; } }
              for ($i = 0; $i < 200; $i++) {
                  $fiber = new Fiber(function () use ($i) { Fiber::suspend((new Magic)->{"m$i"}()); });
                  $fiber->start(); $fiber->resume();
                  try { eval('throw new Exception;'); } catch (Exception) {}
              }
              echo 'done';"""
    assert profile(code, alloc_interval=1).stdout == "done"
    assert {"inner", "outer", "Magic::__call"} <= set(totals(folder, "-m", "alloc_space"))


def test_allocation_sampling_leaves_the_memory_limit_as_it_was(profile):
    # The second list fits only if PHP gathers the pages that the first one left.
    code = """foreach ([100, 200, 300] as $size) {
                  for ($list = [], $i = 0; $i < 20e6 / ($size + 64); $i++) $list[] = str_repeat('x', $size);
              }
              echo 'done';"""
    assert profile(code, alloc_interval="512K", ini={"memory_limit": "32M"}).stdout == "done"


@pytest.mark.parametrize("ending, status", [("exit(7);", 7), ("missing();", 255),
                                            ("for (;;) $a[] = str_repeat('x', 9999);", 255)])
def test_abrupt_ends(profile, totals, folder, ending, status):
    profile("burn(30);" + ending, status=status, alloc_interval="512K", ini={"memory_limit": "16M"})
    assert totals(folder)["burn"] > 0


def test_forked_child_writes_its_own_file(profile, totals, folder):
    code = """function before() { burn(30); } function child() { burn(30); } function after() { burn(30); }
              before(); if (pcntl_fork()) { pcntl_wait($status); after(); } else child();"""
    profile(code)
    seen = [{"before", "child", "after"} & set(totals(path)) for path in files(folder)]
    assert seen == [{"child"}, {"before", "after"}]


def test_folder_cap_deletes_the_oldest_profiles_only(profile, totals, folder):
    folder.mkdir()
    (folder / "mine.mill").write_text("kept")
    code = "for ($i = 0; $i < 100; $i++) { stackmill_label('job', $i); stackmill_flush(); } burn(30);"
    [line] = profile(code, max_dir_size="80K").stderr.splitlines()
    assert "oldest profiles are being deleted" in line
    assert 15 <= len(files(folder)) <= 20
    assert list(totals(files(folder)[-1], "--by", "label:job")) == ["99"]
    assert (folder / "mine.mill").read_text() == "kept"


def test_relative_folder_does_not_follow_chdir(profile, folder, tmp_path):
    (tmp_path / "public").mkdir()
    profile("chdir('public');", output_dir=folder.name, cwd=tmp_path)
    assert len(files(folder)) == 1


def test_unwritable_folder_costs_one_line(serve, folder, tmp_path):
    folder.write_text("a file is in the way")
    request = serve("echo 'fine';", one_in=1)
    assert [request() for _ in range(5)] == [(200, "fine")] * 5
    assert (tmp_path / "server.log").read_text().count(f"stackmill: cannot write a profile to {folder}") == 1


def test_file_size_limit_costs_one_line(php_binary, extension, folder):
    command = [php_binary, "-n", f"-dextension={extension}", f"-dstackmill.output_dir={folder}",
               "-dstackmill.one_in=1", "-r", "stackmill_flush(); echo 'fine';"]
    done = subprocess.run(command, capture_output=True, text=True,
                          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (0, "fine", 1)
    assert not files(folder)


def test_mt_rand_is_untouched(profile):
    code = "mt_srand(1); burn(10); stackmill_flush(); echo mt_rand();"
    assert profile(code, alloc_interval=100).stdout == profile(code, one_in=0).stdout == "895547922"


@pytest.mark.parametrize("name, value", [("clock", "sun"), ("frequency", "0"), ("one_in", "-1"),
                                         ("max_memory", "lots")])
def test_bad_settings_are_named_and_ignored(profile, name, value):
    result = profile(f"echo '=', ini_get('stackmill.{name}');", **{name: value})
    assert f"stackmill.{name} must be" in result.stdout + result.stderr
    assert not result.stdout.endswith("=" + value)


@pytest.mark.parametrize("settings, words", [
    ({"output_dir": ""}, "stackmill.one_in has no effect without stackmill.output_dir"),
    ({"one_in": 0}, "stackmill.output_dir has no effect without"),
    ({"one_inn": 5}, "stackmill.one_inn has no effect: there is no such setting"),
    ({"alloc_interval": "1K", "env": {"USE_ZEND_ALLOC": 0}}, "stackmill.alloc_interval has no effect")])
def test_a_useless_setting_costs_one_line(profile, settings, words):
    [line] = profile("stackmill_flush();", **settings).stderr.splitlines()
    assert words in line


def test_useful_settings_cost_no_line(profile):
    assert profile("", one_in=2, slow_ms=5, trigger=SECRET, alloc_interval="1K").stderr == ""


def test_excimer_can_be_turned_off(profile):
    code = "var_export([extension_loaded('excimer'), class_exists('ExcimerTimer')] === [false, false]);"
    assert [profile(code, excimer_api=setting).stdout for setting in ("on", "off")] == ["false", "true"]
