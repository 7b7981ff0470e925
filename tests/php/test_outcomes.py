"""Requests that fail, hang or are killed are kept, and labels say why and how."""

import signal
import subprocess

import pytest
from sampling import SECRET, files, wait_for

ENDINGS = [
    ("ok", "exit(3);"),
    ("ok", "set_exception_handler('printf'); try { throw new TypeError; } catch (LogicException | Error) {}"),
    ("ok", "set_error_handler(fn () => true); trigger_error('handled', E_USER_ERROR);"),
    ("exception", "throw new Exception;"),
    ("exception", "set_exception_handler(fn () => 0); try { throw new Error; } catch (Exception) {}"),
    ("fatal", "register_shutdown_function('error_clear_last'); eval('class A { abstract function f(); }');"),
    ("fatal", "trigger_error('stop', E_USER_ERROR);"),
    ("timeout", "set_time_limit(1); for (;;);"),
    ("memory_limit", "ini_set('memory_limit', '8M'); str_repeat('x', 1 << 30);"),
]


@pytest.fixture
def runs(table, folder):
    return lambda: [(run["kept"], run.get("outcome")) for run in table("runs", folder)["rows"]]


@pytest.fixture
def start(php_binary, extension, folder):
    started = []

    def start_code(code, **settings):
        settings["output_dir"] = folder
        options = [f"-dstackmill.{name}={value}" for name, value in settings.items()]
        command = [php_binary, "-n", f"-dextension={extension}", *options, "-r", code]
        started.append(subprocess.Popen(command, stdin=subprocess.PIPE))
        return started[-1]

    yield start_code
    for process in started:
        process.kill()
        process.communicate()


@pytest.mark.parametrize("outcome, code", ENDINGS)
def test_a_failure_is_kept_however_short(profile, runs, folder, outcome, code):
    profile(code, one_in=0, slow_ms=600000, status=None)
    assert (runs() if files(folder) else []) == ([] if outcome == "ok" else [("failed", outcome)])


@pytest.mark.parametrize("kept, settings", [
    ("random", {"one_in": 1}), ("slow", {"one_in": 0, "slow_ms": 1}),
    ("trigger", {"one_in": 0, "slow_ms": 1, "trigger": SECRET, "env": {"STACKMILL_TRIGGER": SECRET}})])
def test_a_request_that_would_be_kept_anyway_says_so(profile, runs, kept, settings):
    profile("usleep(5000); throw new Exception;", status=255, **settings)
    assert runs() == [(kept, "exception")]


def test_failures_are_kept_up_to_a_rate(profile, folder):
    code = "for ($i = 0; $i < 50; $i++) { stackmill_begin(); stackmill_end(new Exception); }"
    profile(code, one_in=0, slow_ms=600000, failed_per_minute=0)
    assert not files(folder)
    profile(code, one_in=0, slow_ms=600000, failed_per_minute=3)
    assert len(files(folder)) == 3


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT, signal.SIGSEGV])
def test_a_killed_request_leaves_its_profile(start, runs, totals, folder, number):
    process = start("function stuck() { fgets(STDIN); } stackmill_label('job', 'x'); stuck();", slow_ms=500)
    wait_for(lambda: files(folder))
    process.send_signal(number)
    process.wait()
    assert runs() == [("slow", "killed")]
    assert totals(folder, "--label", "job=x")["stuck"] > 0


def test_a_call_that_outlasts_the_hard_time_out(profile, runs, is_thread_safe):
    if is_thread_safe:
        pytest.skip("a thread-safe PHP has no hard_timeout")
    profile("set_time_limit(1); password_hash('x', PASSWORD_BCRYPT, ['cost' => 25]);", status=124)
    assert runs() == [("random", "timeout")]


def test_the_last_file_replaces_the_checkpoint(start, runs, folder):
    process = start("fgets(STDIN);", one_in=1, checkpoint_ms=100)
    checkpoints = wait_for(lambda: files(folder))
    process.communicate(b"\n")
    assert (files(folder), runs()) == (checkpoints, [("random", "ok")])


def test_a_request_that_is_not_kept_takes_its_checkpoints_away(start, folder):
    process = start("fgets(STDIN);", slow_ms=600000, checkpoint_ms=100, rotate_seconds=1)
    wait_for(lambda: len(files(folder)) > 1)
    process.communicate(b"\n")
    assert not files(folder)
