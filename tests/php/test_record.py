"""`stackmill record`: what it covers, and that the command behaves as it would without it."""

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

    def start(*command, options=(), stdin="", wait=True):
        line = [BINARY, "record", "-o", output, *options_for_build, *options, "--", *command]
        env = environment({"PHP_INI_SCAN_DIR": tmp_path / "ini", "TMPDIR": tmp_path / "tmp"})
        if not wait:
            return subprocess.Popen(line, env=env, stdout=subprocess.PIPE, text=True)
        done = subprocess.run(line, env=env, input=stdin, capture_output=True, text=True, timeout=300)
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


def test_allocations(record, php_binary):
    options = ["--alloc-interval", "4096", "-m", "alloc_space", "-n", "1"]
    assert "str_repeat" in record(php_binary, "-r", "$s = str_repeat('x', 9000000);", options=options).stderr


def test_a_signal_reaches_the_command_and_keeps_what_was_written(record, php_binary, totals, output):
    code = WORK + 'stackmill_flush(); echo "ready\\n"; sleep(200);'
    with record(php_binary, "-r", code, wait=False) as process:
        assert process.stdout.readline() == "ready\n"
        process.terminate()
        assert process.wait(100) == 128 + signal.SIGTERM
    assert totals(output)["work"] > 0


@pytest.mark.parametrize("command, status, message", [(["true"], 1, "left no profile"),
                                                      (["sh", "-c", "exit 9"], 9, "left no profile"),
                                                      (["./no-such-program"], 127, "cannot run")])
def test_no_profile_leaves_the_old_file(record, output, command, status, message):
    output.write_text("old")
    done = record(*command)
    assert (done.returncode, output.read_text()) == (status, "old")
    assert message in done.stderr


@pytest.mark.parametrize("options", [["--clock", "sun"], ["--frequency", "0"], ["--to", "x"], ["-m", "cpu"]])
def test_errors_are_found_before_the_run(record, options):
    done = record("echo", "ran", options=options)
    assert (done.returncode, done.stdout) == (2, "")


def test_output_is_required(run):
    assert "-o FILE" in run("record", "--", "true", status=2).stderr
