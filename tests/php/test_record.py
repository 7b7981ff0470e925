"""`stackmill record`: what it covers, and that the command behaves as it would without it."""

import os
import shutil
import signal
import subprocess

import pytest
from command import BINARY, environment

SPIN = "function spin($n) { for ($i = 0; $i < $n; $i++); } "
WORK = "function work() { usleep(30000); } work(); "


@pytest.fixture
def output(tmp_path):
    return tmp_path / "run.mill"


@pytest.fixture
def record(extension, output, tmp_path):
    """Runs a command under `record`, with an empty folder for the user's ini files."""
    for name in ("ini", "tmp"):
        (tmp_path / name).mkdir()
    options_for_build = [] if extension.parent == BINARY.parent / "php" else ["--extension", extension]

    def start(*command, options=(), stdin="", wait=True, to=output):
        line = [BINARY, "record", *(["-o", to] if to else []), *options_for_build, *options, "--", *command]
        env = environment({"PHP_INI_SCAN_DIR": tmp_path / "ini", "TMPDIR": tmp_path / "tmp"})
        if not wait:
            return subprocess.Popen(line, env=env, stdout=subprocess.PIPE, text=True)
        done = subprocess.run(line, env=env, input=stdin, capture_output=True, text=True, timeout=300,
                              cwd=tmp_path)
        assert not list((tmp_path / "tmp").iterdir())
        return done

    return start


@pytest.fixture
def totals(table):
    return lambda *args: {row["function"]: row["total"] for row in table("top", *args)["rows"]}


@pytest.mark.slow
def test_known_split(record, php_binary, totals, output):
    # The two take turns, so that a change in the machine's speed falls on both.
    code = SPIN + """function a() { spin(7000000); } function b() { spin(3000000); }
                     for (; getrusage()['ru_utime.tv_sec'] < 2;) { a(); b(); }"""
    assert record(php_binary, "-r", code, options=["--clock", "cpu"]).returncode == 0
    cost = totals(output, "-m", "cpu")
    assert cost["a"] / (cost["a"] + cost["b"]) == pytest.approx(0.7, abs=0.03)


def test_streams_are_the_commands(record, php_binary, table, output):
    done = record(php_binary, "-r", WORK + "echo strtoupper(fgets(STDIN));", stdin="hello")
    assert (done.returncode, done.stdout) == (0, "HELLO")
    assert "usleep" in done.stderr and "self%" in done.stderr
    assert table("events", output)["rows"]
    assert record(php_binary, "-r", WORK, options=["-q"]).stderr == ""


@pytest.mark.parametrize("ending, status", [("exit(42);", 42), ("missing();", 255)])
def test_exit_status(record, php_binary, totals, output, ending, status):
    assert record(php_binary, "-r", WORK + ending).returncode == status
    assert totals(output)["work"] > 0


def test_children_are_covered(record, php_binary, totals, output, tmp_path):
    (tmp_path / "child.php").write_text("<?php function in_child() { usleep(30000); } in_child();")
    code = WORK + "proc_close(proc_open([PHP_BINARY, $argv[1]], [], $pipes));"
    done = record("sh", "-c", '"$@"; exit', "sh", php_binary, "-r", code, tmp_path / "child.php")
    assert done.returncode == 0
    assert {"work", "in_child"} <= set(totals(output))


def test_users_ini_files_apply_and_may_load_the_extension(record, php_binary, extension, output, tmp_path):
    (tmp_path / "ini" / "mine.ini").write_text(f"precision=5\nextension={extension}\ndisplay_errors=1\n")
    done = record(php_binary, "-r", "echo ini_get('precision');", options=["-q"])
    assert (done.returncode, done.stdout, done.stderr) == (0, "5", "")
    assert output.exists()


@pytest.mark.parametrize("options", [["-n"], ["-d", "precision=5", "-nq"], ["--no-php-ini"]])
def test_php_without_ini_files(record, php_binary, totals, output, options):
    assert record(php_binary, *options, "-r", WORK).returncode == 0
    assert totals(output)["work"] > 0


@pytest.mark.parametrize("name", ["folded", "pprof", "speedscope", "trace-event", "callgrind", "xhprof"])
def test_other_formats(record, php_binary, totals, output, name):
    assert record(php_binary, "-r", WORK, options=["--to", name]).returncode == 0
    assert not output.read_bytes().startswith(b"\x89MILL")
    assert totals(output)["work"] > 0


@pytest.mark.parametrize("name, start", [("run.svg", "<?xml"), ("run.html", "<!doctype html")])
def test_pictures(record, php_binary, tmp_path, name, start):
    done = record(php_binary, "-r", WORK, to=tmp_path / name)
    assert done.returncode == 0 and "usleep" in done.stderr
    assert (tmp_path / name).read_text().lower().startswith(start)


def test_without_output_there_is_only_the_table(record, php_binary, tmp_path):
    done = record(php_binary, "-r", WORK, to=None)
    assert (done.returncode, done.stdout) == (0, "") and "usleep" in done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["ini", "tmp"]


def test_each_job_is_a_run_with_the_labels(record, php_binary, table, output):
    code = WORK + "stackmill_label('job', 'a'); stackmill_flush(); work(); stackmill_label('job', 'b');"
    options = ["--label", "version=7", "--label", "service=shop"]
    assert record(php_binary, "-r", code, options=options).returncode == 0
    runs = table("runs", output)["rows"]
    assert sorted((run["job"], run["version"], run["service"]) for run in runs) == [("a", "7", "shop"),
                                                                                    ("b", "7", "shop")]
    assert table("events", output, "--label", "version=7")["rows"] == table("events", output)["rows"] != []


def test_runs_hold_all_their_processes(record, php_binary, table, output):
    twice = 'for job in a b; do "$0" -r "$1" $job; done'
    code = WORK + "stackmill_label('job', $argv[1]);"
    options = ["--runs", "3", "--label", "v=1"]
    assert record("sh", "-c", twice, php_binary, code, options=options).returncode == 0
    assert [run["v"] for run in table("runs", output)["rows"]] == ["1"] * 3
    assert {row["function"] for row in table("top", output, "--by", "label:job")["rows"]} == {"a", "b"}
    events = table("events", output, "--where", "run == 2", "--columns", "ts,pid,job")["rows"]
    assert len({event["pid"] for event in events}) == 2
    assert [event["job"] for event in events] == sorted(event["job"] for event in events)
    assert [event["ts"] for event in events] == sorted(event["ts"] for event in events)


def test_runs_stop_at_a_failure(record, php_binary, table, output):
    code = WORK + "file_put_contents('count', '.', FILE_APPEND); exit(filesize('count') == 2 ? 5 : 0);"
    done = record(php_binary, "-r", code, options=["--runs", "9"])
    assert done.returncode == 5 and "stopped in run 2 of 9" in done.stderr
    assert len(table("runs", output)["rows"]) == 2


def test_runs_stop_at_a_signal_that_the_command_survives(record, php_binary, table, output):
    script = 'trap "" TERM; "$0" -r "$1"; kill -TERM $PPID'
    done = record("sh", "-c", script, php_binary, WORK, options=["--runs", "9"])
    assert done.returncode == 0 and "stopped in run 1 of 9" in done.stderr
    assert len(table("runs", output)["rows"]) == 1


def test_the_folder_is_not_on_the_command_line(record, php_binary):
    code = "echo ini_get('stackmill.output_dir'), ' ', file_get_contents('/proc/self/cmdline');"
    folder, line = record(php_binary, "-n", "-r", code).stdout.split(" ", 1)
    assert "stackmill-record-" in folder and "stackmill-record-" not in line


@pytest.mark.skipif(os.geteuid() != 0 or not shutil.which("setpriv"), reason="needs root and setpriv")
def test_a_child_that_drops_root(record, php_binary, extension, totals, output, tmp_path):
    (tmp_path / "private").mkdir(0o700)
    hidden = shutil.copy(extension, tmp_path / "private")
    code = WORK + """$folder = ini_get('stackmill.output_dir'); symlink('/etc/passwd', "$folder/link");
                     echo (int) is_readable(dirname($folder, 2));"""
    done = record("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", php_binary, "-r", code,
                  options=["--extension", hidden])
    assert (done.returncode, done.stdout) == (0, "0"), done.stderr
    assert totals(output)["work"] > 0 and output.stat().st_gid == os.getegid()


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_a_script_that_drops_root_after_its_first_file(record, php, php_binary, table, totals, output,
                                                       tmp_path):
    if "posix" not in php("-m").lines:
        (tmp_path / "ini" / "posix.ini").write_text("extension=posix\n")
    code = WORK + """while (!glob(ini_get('stackmill.output_dir') . '/*.mill')) usleep(10000);
                     posix_setuid(65534); function later() { usleep(30000); } later();"""
    assert record(php_binary, "-r", code).returncode == 0
    assert {"work", "later"} <= set(totals(output))
    assert [run["outcome"] for run in table("runs", output)["rows"]] == ["ok"]


@pytest.mark.parametrize("options", [["-m", "cpu"], ["-m", "wall", "--clock", "cpu"]])
def test_both_clocks_are_recorded(record, php_binary, options):
    assert f"Total {options[1]}" in record(php_binary, "-r", WORK, options=options).stderr


def test_a_servers_settings_do_not_apply(record, php_binary, tmp_path):
    (tmp_path / "ini" / "mine.ini").write_text("stackmill.slow_ms=9000\nstackmill.excimer_api=1\n")
    code = "echo (int) extension_loaded('excimer'), ini_get('stackmill.slow_ms');"
    assert record(php_binary, "-r", code).stdout == "00"


@pytest.mark.parametrize("has_output", [False, True])
def test_xdebug_gets_one_warning(record, php_binary, php_config, output, tmp_path, has_output):
    if not os.path.exists(php_config("extension-dir") + "/xdebug.so"):
        pytest.skip("needs Xdebug")
    (tmp_path / "ini" / "xdebug.ini").write_text("zend_extension=xdebug\nxdebug.mode=develop\n")
    done = record(php_binary, "-r", WORK, options=["--runs", "2"], to=has_output and output)
    assert done.stderr.count("Xdebug") == done.stderr.count("warning: Xdebug") == 1


def test_a_signal_keeps_a_blocked_script(record, php_binary, table, output):
    code = """function stuck() { while (!glob(ini_get('stackmill.output_dir') . '/*.mill')) usleep(10000);
                                 echo "ready\\n"; sleep(200); } stuck();"""
    with record(php_binary, "-r", code, wait=False) as process:
        assert process.stdout.readline() == "ready\n"
        process.terminate()
        assert process.wait(100) == 128 + signal.SIGTERM
    assert [(run["outcome"], run["total"] > 0) for run in table("runs", output)["rows"]] == [("killed", True)]


@pytest.mark.parametrize("interval", ["4096", "64K", "1MiB"])
def test_allocations(record, php_binary, interval):
    options = ["--alloc-interval", interval, "-m", "alloc_space", "-n", "1"]
    assert "str_repeat" in record(php_binary, "-r", "$s = str_repeat('x', 90000000);", options=options).stderr


def test_a_signal_reaches_the_command_and_keeps_what_was_written(record, php_binary, totals, output):
    code = WORK + 'stackmill_flush(); echo "ready\\n"; sleep(200);'
    with record(php_binary, "-r", code, wait=False) as process:
        assert process.stdout.readline() == "ready\n"
        process.terminate()
        assert process.wait(100) == 128 + signal.SIGTERM
    assert totals(output)["work"] > 0


@pytest.mark.parametrize("command, status, message", [(["sh", "-c", ":"], 1, "left no profile"),
                                                      (["sh", "-c", "exit 9"], 9, "left no profile"),
                                                      (["./no-such-program"], 127, "cannot run")])
def test_no_profile_leaves_the_old_file(record, output, command, status, message):
    output.write_text("old")
    done = record(*command)
    assert (done.returncode, output.read_text()) == (status, "old")
    assert message in done.stderr


@pytest.mark.parametrize("options", [["--clock", "sun"], ["--frequency", "0"], ["--to", "x"], ["--runs", "0"],
                                     ["-m", "alloc_space"], ["--label", "a!=b"], ["--label", "a"],
                                     ["--alloc-interval", "2G"], ["--alloc-interval", "4s"]])
def test_errors_are_found_before_the_run(record, options):
    done = record("echo", "ran", options=options)
    assert (done.returncode, done.stdout) == (2, "")


@pytest.mark.parametrize("options", [["-o", "-"], ["--to", "folded"]])
def test_standard_output_is_refused(run, options):
    assert "-o FILE" in run("record", *options, "--", "true", status=2).stderr
