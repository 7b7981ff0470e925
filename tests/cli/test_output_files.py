"""Output files appear whole or not at all, and a pipe gets all that it takes."""

import os
import re
import resource
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest
from command import BINARY, environment
from perfetto_trace import dump, start
from samples import FOLDED, HUMAN_TRACE, PERF, TRACE, TRACE_FOLDED

MANY = "".join(f"f{number:05} 1\n" for number in range(50_000))
FORMATS = "folded xhprof xhprof-json callgrind pprof speedscope trace-event mill sqlite".split()
# Each ends with its input and its output.
COMMANDS = ["info trace out", "top trace out", "tree trace out", "fold trace out", "callers round trace out",
            "list {main} --source . trace out", "events trace out", "runs trace out",
            "heap heap out", "flame trace out.svg",
            "flame trace out.html", "diff trace trace out", "diff trace trace out.svg",
            "sql VALUES(1) trace out", "merge trace out.mill", "store list --store store out",
            *(f"convert --to {name} trace out" for name in FORMATS)]


@pytest.fixture(scope="module")
def inputs(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    (folder / "trace").write_text(TRACE)
    (folder / "index.php").write_text("code\n" * 5)
    (folder / "heap").write_bytes(start(["main"], {1: [1]}) + dump({1: (100, 10, 4, 1)}))
    run("push", "--store", "store", "--service", "shop", "trace", cwd=folder, status=0)
    return folder


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_output_file_replaces_the_old_one(run, tmp_path):
    (tmp_path / "out").write_text("old\n" * 100)
    assert run("fold", "-o", tmp_path / "out", stdin=TRACE, status=0).stdout == ""
    assert (tmp_path / "out").read_text().splitlines() == TRACE_FOLDED
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


@pytest.mark.parametrize("command", ["info", "top", "tree", "fold", "flame"])
def test_a_failed_run_leaves_no_output(run, tmp_path, command):
    (tmp_path / "old").write_text("kept")
    for name in ("old", "new"):
        run(command, "--strict", "-o", tmp_path / name, stdin=TRACE[:300], status=1)
    assert contents(tmp_path) == {"old": "kept"}


@pytest.mark.parametrize("command", COMMANDS)
def test_a_write_that_fails_half_way_leaves_the_old_file(run, inputs, tmp_path, command):
    """A limit on the size of files stands in for a full disk."""
    *args, name = command.split()
    run(*args, "-o", tmp_path / name, cwd=inputs, status=0)
    half = (tmp_path / name).stat().st_size // 2
    (tmp_path / name).write_text("kept")

    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (half, half))

    done = subprocess.run([BINARY, *args, "-o", tmp_path / name], cwd=inputs, env=environment(),
                          preexec_fn=limit, capture_output=True, text=True)
    assert (done.returncode, contents(tmp_path)) == (1, {name: "kept"})
    assert f"cannot write {tmp_path / name}: File too large" in done.stderr


def has_open(process, folder):
    with suppress(FileNotFoundError):
        return any(link.readlink().parent == folder for link in Path(f"/proc/{process.pid}/fd").iterdir())


@pytest.mark.no_tsan  # It puts off signal handlers, and can miss one that comes just before a blocking read.
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM], ids=["kill", "term"])
@pytest.mark.parametrize("command", [command for command in COMMANDS if "--store" not in command])
def test_a_kill_leaves_the_old_file_and_no_other(inputs, tmp_path, command, stop):
    try:
        os.close(os.open(tmp_path, os.O_TMPFILE | os.O_WRONLY))
    except OSError:
        pytest.skip("the file system has no unnamed files")
    *args, _, name = command.split()
    (tmp_path / name).write_text("kept")
    with subprocess.Popen([BINARY, *args, "-", "-o", tmp_path / name], cwd=inputs, env=environment(),
                          stdin=subprocess.PIPE) as process:
        while not has_open(process, tmp_path):
            assert process.poll() is None
            time.sleep(0.002)
        process.send_signal(stop)
        assert process.wait() == -stop
    assert contents(tmp_path) == {name: "kept"}


def test_every_command_with_an_output_is_tried(run):
    names = re.findall(r"^  ([a-z]+)  ", run("--help").stdout, re.M)
    writing = {name for name in names if "-o, --output" in run("help", name).stdout}
    assert writing - {"record"} == {command.split()[0] for command in COMMANDS}


def test_a_non_blocking_pipe_gets_everything(tmp_path):
    (tmp_path / "many").write_text(MANY)
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    with subprocess.Popen([BINARY, "fold", tmp_path / "many"], env=environment(), stdout=writing):
        os.close(writing)
        with open(reading) as pipe:
            assert pipe.read() == MANY


@pytest.mark.parametrize("output", ["trace.xt", "./trace.xt", "link"])
def test_an_input_is_refused_as_the_output(run, tmp_path, output):
    (tmp_path / "trace.xt").write_text(TRACE)
    (tmp_path / "link").symlink_to("trace.xt")
    assert "input" in run("fold", "trace.xt", "-o", output, cwd=tmp_path, status=1).stderr
    assert (tmp_path / "trace.xt").read_text() == TRACE


@pytest.mark.parametrize("path, number", [
    ("/dev/stdout", 1), ("/dev/stderr", 2), ("/dev/fd/1", 1), ("/proc/self/fd/7", 7), ("link", 7)])
def test_output_to_a_descriptor_keeps_what_it_has(tmp_path, path, number):
    (tmp_path / "link").symlink_to("/dev/fd/7")
    script = f'{{ echo before >&{number}; "$0" fold -o {path}; echo after >&{number}; }} {number}>log'
    subprocess.run(["sh", "-c", script, BINARY], input=b"a 1\n", cwd=tmp_path, env=environment(), check=True)
    assert (tmp_path / "log").read_text() == "before\na 1\nafter\n"


def test_output_to_a_closed_descriptor(run):
    assert "Bad file descriptor" in run("fold", "-o", "/dev/fd/99", stdin="a 1\n", status=1).stderr


def test_output_into_a_missing_folder(run, tmp_path):
    assert "no/out: No such file" in run("fold", "-o", "no/out", stdin=FOLDED, cwd=tmp_path, status=1).stderr


def test_a_full_disk_is_an_error():
    with open("/dev/full", "w") as full:
        done = subprocess.run([BINARY, "fold"], input=FOLDED, stdout=full, stderr=subprocess.PIPE, text=True,
                              env=environment())
    assert done.returncode == 1
    assert "No space left" in done.stderr


def test_a_closed_pipe_ends_quietly():
    done = subprocess.run(["bash", "-c", '"$0" fold | head -n 1', BINARY], input=MANY, env=environment(),
                          capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("f00000 1\n", "")


CARRIERS = ["pprof", "callgrind", "speedscope", "trace-event"]


def converted(run, data, *formats, metric=()):
    for name in formats:
        data = run("convert", "--to", name, *metric, stdin=data, status=0).raw
    return data


@pytest.mark.parametrize("name", CARRIERS)
def test_damage_and_notes_survive_conversion_once(run, table, tmp_path, name):
    (tmp_path / "a|b").write_text("app 1/1 [000] 5.000001: 9 cycles:u:\n\t1 f (/app)\n\nbad\n" * 2)
    (tmp_path / "perf").write_text(PERF)
    first = run("convert", "--to", name, "a|b", "perf", cwd=tmp_path, status=0)
    warnings = [line.replace("|", "?") for line in first.stderr.splitlines()[:2]]
    assert "a?b:4: this line" in warnings[0] and "note: perf: it has 2 events" in warnings[1]
    for data in (first.raw, converted(run, first.raw, name, "pprof", name)):
        assert run("top", stdin=data).stderr.splitlines() == warnings
        assert table("top", stdin=data)["damage"] == [{"kind": "bad_line", "count": 2}]
        assert "made from a damaged input" in run("top", "--strict", stdin=data, status=1).stderr
    assert "2 events" in run("top", "--strict", stdin=converted(run, PERF, name), status=0).stderr


@pytest.mark.parametrize("name", CARRIERS)
@pytest.mark.parametrize("metric, estimated", [("memory", True), ("leaf_calls", False)])
def test_only_an_estimated_metric_is_marked_when_converted(run, table, name, metric, estimated):
    data = converted(run, converted(run, HUMAN_TRACE, name, metric=("-m", metric)), name)
    assert table("top", stdin=data)["estimated"] is estimated


def test_an_estimate_finds_its_metric_under_callgrinds_spelling(run, table):
    data = converted(run, '{"main()": {"ct": 1, "wt": 5, "disk reads": 2}}', "pprof", "callgrind")
    assert table("top", "-m", "disk_reads", stdin=data)["estimated"] is True
