"""`record --native`, and fresh recordings by the real perf. Those tests are skipped where it may not run."""

import os
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter

import pytest
from command import BINARY, ROOT, environment

SOURCE = ROOT / "examples" / "tills.cc"


def line_of(text):
    return next(number for number, line in enumerate(SOURCE.read_text().splitlines(), 1) if text in line)


@pytest.fixture(scope="module")
def perf():
    probe = "perf record -q -e context-switches:k -o - true".split()
    if not shutil.which("perf") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("perf may not record here")


@pytest.fixture(scope="module")
def tills(perf, tmp_path_factory):
    path = tmp_path_factory.mktemp("build") / "tills"
    subprocess.run(["g++", "-O2", "-g", "-fomit-frame-pointer", "-pthread", SOURCE, "-o", path], check=True)
    return path


@pytest.fixture
def output(tmp_path):
    return tmp_path / "run.mill"


def record(*args, stdin="", env=None):
    return subprocess.run([BINARY, "record", *map(str, args)], input=stdin, env=environment(env), text=True,
                          capture_output=True, timeout=120)


def test_from_a_program_to_its_line_and_its_lock(table, tills, output, tmp_path):
    copy = shutil.copy(tills, tmp_path)
    done = record("-o", output, "--label", "build=fast", "--", copy)
    assert (done.returncode, done.stdout) == (0, "closed\n")
    assert f"sampling {copy} as native code" in done.stderr
    assert f"shop::checksum (tills.cc:{line_of('% 1000003')})" in done.stderr
    os.unlink(copy)

    def totals(metric):
        rows = table("top", "-m", metric, "--by", "line", output)["rows"]
        return Counter({(row["function"], row["line"]): row["total"] for row in rows})

    assert table("top", output)["metric"] == "cpu"
    cpu, blocked = totals("cpu"), totals("blocked")
    assert cpu["shop::post", line_of("= checksum")] > 0.5 * cpu["tills", None] > 0
    assert blocked["shop::post", line_of("lock_guard")] > 0.3 * cpu["tills", None]
    assert blocked["shop::rest", line_of("sleep_for")] > 250 * 10**6
    assert totals("wall")["tills", None] == cpu["tills", None] + totals("off-cpu")["tills", None]
    assert table("runs", output)["rows"][0]["build"] == "fast"
    assert "stackmill" not in {row["function"] for row in table("top", "-n", 0, output)["rows"]}


def test_the_command_keeps_its_streams_environment_and_status(perf):
    script = 'read word; echo "$word $PATH"; echo aside >&2; ls /proc/$$/fd; exit 7'
    alone = subprocess.run(["sh", "-c", script], input="hello\n", env=environment(), capture_output=True,
                           text=True)
    done = record("--native", "-q", "--", "sh", "-c", script, stdin="hello\n")
    assert (done.returncode, done.stdout, done.stderr) == (7, alone.stdout, "aside\n")
    assert record("--native", "--", "sh", "-c", "kill -SEGV $$").returncode == 128 + signal.SIGSEGV
    missing = record("--native", "--", "./missing")
    assert missing.returncode == 127 and "cannot run ./missing" in missing.stderr


def test_several_runs(table, perf, output):
    assert record("--runs", 3, "--clock", "wall", "-o", output, "--", "sleep", "0.05").returncode == 0
    totals = [row["total"] for row in table("runs", output)["rows"]]
    assert len(totals) == 3 and min(totals) > 45 * 10**6


@pytest.mark.no_tsan  # which holds a signal back while its thread waits for a child
def test_a_signal_reaches_the_command_and_the_profile_is_kept(table, perf, output):
    line = [BINARY, "record", "--native", "-q", "-o", output, "--", "sh", "-c", "echo ready; exec sleep 60"]
    with subprocess.Popen(line, env=environment(), stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        time.sleep(0.2)
        process.terminate()
        assert process.wait(30) == 128 + signal.SIGTERM
    assert table("top", "-m", "blocked", output)["total"] > 0


@pytest.mark.parametrize("choice", [[], ["--native"]], ids=["chosen", "given"])
def test_a_running_process_and_those_below_it(table, tills, output, choice):
    with subprocess.Popen(["sh", "-c", f"{tills} 100000 & echo $!; wait"], stdout=subprocess.PIPE) as parent:
        child = int(parent.stdout.readline())
        try:
            done = record(*choice, "--pid", parent.pid, "--duration", "500ms", "-o", output)
            assert done.returncode == 0 and "shop::checksum" in done.stdout and parent.poll() is None
        finally:
            os.kill(child, signal.SIGKILL)
    assert {row["pid"] for row in table("events", output)["rows"]} == {child}


def fake_perf(folder, message):
    (folder / "perf").write_text(f"#!/bin/sh\nprintf '{message}' >&2\nexit 255\n")
    (folder / "perf").chmod(0o755)


@pytest.mark.parametrize("message, remedy", [
    (None, "install linux-perf"),
    ("Error:\\nAccess to performance monitoring is limited.\\nperf_event_paranoid setting is 3:\\n",
     "kernel.perf_event_paranoid at "),
    ("WARNING: noise\\nError:\\nThe event is unknown.\\nUsage\\n", ": The event is unknown."),
], ids=["missing", "refused", "other"])
def test_a_failure_of_perf_is_one_line_and_the_command_does_not_run(request, tmp_path, output, message,
                                                                    remedy):
    if message:
        fake_perf(tmp_path, message)
    if remedy.startswith(":"):
        request.getfixturevalue("perf")
    done = record("-q", "-o", output, "--", shutil.which("touch"), tmp_path / "ran", env={"PATH": tmp_path})
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and remedy in done.stderr
    assert not (tmp_path / "ran").exists() and not output.exists()


def test_it_tries_again_without_what_an_old_kernel_lacks(perf, tmp_path):
    (tmp_path / "perf").write_text(
        f'#!/bin/sh\ncase "$*" in *buildid-mmap*) exit 1;; esac\nexec {shutil.which("perf")} "$@"\n')
    (tmp_path / "perf").chmod(0o755)
    done = record("-m", "wall", "--", sys.executable, "-c", "print(sum(range(10**6)))",
                  env={"PATH": tmp_path})
    assert (done.returncode, done.stdout) == (0, "499999500000\n") and "changed" not in done.stderr


@pytest.mark.parametrize("command, said", [
    ("true", "true as native code"), ("env A=1 timeout 9 true", "true as native code"),
    ("./tool.py", "./tool.py as native code"), ("true x.php", "true as native code"),
    ("php8.2 x", "php8.2 as PHP"), ("./artisan", "./artisan as PHP"), ("true --then php8.2", "php8.2 as PHP"),
    ("nice -n 1 ./artisan", "./artisan as PHP"), ("sh -c true", "the PHP that sh starts"),
    ("./run.sh", "the PHP that ./run.sh starts"),
])
def test_the_program_decides_between_php_and_native(tmp_path, command, said):
    for name, first in {"tool.py": "/bin/true", "artisan": "/usr/bin/env php8.2", "run.sh": "/bin/sh -e",
                        "php8.2": "/bin/sh"}.items():
        (tmp_path / name).write_text(f"#!{first}\n")
        (tmp_path / name).chmod(0o755)
    fake_perf(tmp_path, "")
    done = subprocess.run([BINARY, "record", "--", *command.split()], cwd=tmp_path, capture_output=True,
                          text=True,
                          env=environment({"PATH": f"{tmp_path}:/usr/bin:/bin"}))
    assert done.stderr.startswith(f"stackmill: sampling {said}")


@pytest.mark.parametrize("options", ["--native --php", "--native --alloc-interval 1K", "--stack-size 1M",
                                     "--native -m alloc_space"])
def test_wrong_options_are_refused_before_the_command_runs(options):
    done = record(*options.split(), "--", "echo", "ran")
    assert (done.returncode, done.stdout) == (2, "")


@pytest.mark.parametrize("options", ["-g", "--call-graph dwarf", "--call-graph dwarf -z", "-g --threads", ""])
def test_a_fresh_recording_has_the_stacks_of_perf_script(run, tills, tmp_path, options):
    data, env = tmp_path / "perf.data", environment({"HOME": tmp_path})
    subprocess.run(["perf", "record", "-q", "-N", "--no-bpf-event", "-e", "cpu-clock", *options.split(), "-o",
                    data,
                    tills, "5"], env=env, check=True, capture_output=True)
    text = subprocess.run(["perf", "script", "--no-inline", "-i", data], env=env, check=True,
                          capture_output=True)

    def stacks(*args, **how):
        lines = run("fold", "-m", "samples", "--no-inline", *args, status=0, **how).lines
        return Counter({stack: int(count) for stack, _, count in (line.rpartition(" ") for line in lines)})

    ours, theirs = stacks(data), stacks(stdin=text.stdout)
    assert ours.total() == theirs.total()
    # perf has no names for some stubs, and cannot always unwind the loader.
    assert (ours & theirs).total() > 0.9 * ours.total()
