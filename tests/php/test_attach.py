"""`record --pid`. No test waits for a length of time: targets block where we want them, and /proc tells how
far the sampler has come."""

import contextlib
import fcntl
import os
import pty
import re
import shutil
import signal
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import embedding
import fpm
import pytest
from command import BINARY, ROOT, environment, run_command
from php_build import compile_for_php

PATIENCE_S = 120
NOBODY = 65534
YAMA = Path("/proc/sys/kernel/yama/ptrace_scope")

pytestmark = pytest.mark.skipif(os.geteuid() != 0 and YAMA.exists() and int(YAMA.read_text()) > 0,
                                reason="only root may read other processes here")
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")

STUCK = """<?php
class Queue {
    function take() {
        return fgets(STDIN);
    }
}
function work() {
    (new Queue)->take();
}
work();
"""

# Each request waits for a lock that the test holds, in the function that its query names.
PAGE = """<?php
function wait() { flock(fopen(__DIR__ . '/lock', 'r'), LOCK_SH); }
function first() { wait(); }
function second() { wait(); }
function third() { wait(); }
$_GET['in']();
"""


def until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came to that"
        time.sleep(0.01)
    return result


def once(pid):
    return run_command("record", "--pid", pid, "--once").stdout


def stacks_once_blocked(pid, function="fgets", count=1):
    return until(lambda: (text := once(pid)).count(f"waiting\n  #0 {function}\n") == count and text)


@contextlib.contextmanager
def started(*command, **options):
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": environment()} | options
    with subprocess.Popen(list(map(str, command)), text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


class Sampler:
    def __init__(self, process):
        self.process = process
        self.folder = Path(f"/proc/{process.pid}")

    def watches(self, tid):
        assert self.process.poll() is None, self.process.stderr.read()
        with contextlib.suppress(FileNotFoundError):
            return any(os.readlink(file).endswith(f"/task/{tid}/stat") for file in self.folder.glob("fd/*"))

    def sleeps(self):
        return int(re.findall(r"\nvoluntary_ctxt_switches:\s*(\d+)", (self.folder / "status").read_text())[0])

    def wait_for_samples(self, *tids, count=20):
        until(lambda: all(map(self.watches, tids)))
        goal = self.sleeps() + count
        until(lambda: self.sleeps() >= goal)

    def stop(self):
        self.process.send_signal(signal.SIGSTOP)
        until(lambda: ") T " in (self.folder / "stat").read_text())

    def finish(self, number=None):
        """Gives its standard output and error."""
        if number:
            self.process.send_signal(number)
        texts = self.process.communicate(timeout=PATIENCE_S)
        assert self.process.returncode == 0, texts
        return texts


@contextlib.contextmanager
def attached(pid, *args, **options):
    with started(BINARY, "record", "--pid", pid, *args, stderr=subprocess.PIPE, **options) as process:
        assert "sampling process" in process.stderr.readline()
        yield Sampler(process)


@pytest.fixture
def script(tmp_path):
    def write(text, name="script.php"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.fixture
def stuck(php_binary, script):
    with started(php_binary, "-n", script(STUCK)) as process:
        stacks_once_blocked(process.pid)
        yield process


@pytest.fixture
def profile(tmp_path):
    return tmp_path / "run.mill"


@contextlib.contextmanager
def locked(folder):
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def folded(profile, *args):
    lines = run_command("fold", profile, *args, status=0).lines
    return {stack: int(value) for stack, value in (line.rsplit(" ", 1) for line in lines)}


def compile_c(folder, text, *options):
    (folder / "program.c").write_text(text)
    subprocess.run(["cc", *options, folder / "program.c", "-o", folder / "program"], check=True)
    return folder / "program"


def test_the_table_of_layouts_agrees_with_this_phps_headers(tmp_path):
    compile_for_php(Path(__file__).with_name("attach_layout.c"), tmp_path / "layout", f"-I{ROOT}/src",
                    f"{ROOT}/src/record/attach/php_versions.c")
    done = subprocess.run(tmp_path / "layout", capture_output=True, text=True)
    assert done.returncode == 0, f"php_versions.c lacks the row {done.stdout}"


# --once


def test_once_prints_the_stack_with_files_and_lines(stuck, tmp_path):
    file = tmp_path / "script.php"
    assert once(stuck.pid) == (f"process {stuck.pid}: waiting\n  #0 fgets\n  #1 Queue::take at {file}:4\n"
                               f"  #2 work at {file}:8\n  #3 {file}:10\n")


def test_once_keeps_control_characters_and_secrets_off_the_terminal(php_binary, script):
    main = script(r"""<?php
        class Remote {
            public $context;
            private $text = '<?php fgets(STDIN);';
            function stream_open() { return true; }
            function stream_read() { [$text, $this->text] = [$this->text, '']; return $text; }
            function stream_eof() { return $this->text === ''; }
            function stream_stat() { return []; }
            function stream_set_option() { return false; }
        }
        stream_wrapper_register('remote', 'Remote');
        require 'remote://ann:hunter2@shop.test/code.php?key=hunter3';""", name="a\x1b[2J\nb.php")
    with started(php_binary, "-n", main) as process:
        text = stacks_once_blocked(process.pid)
    assert "#1 remote://shop.test/code.php:1\n" in text
    assert "/a [2J b.php:12\n" in text


def test_a_program_that_was_deleted_can_be_read(php_binary, script, tmp_path):
    copy = shutil.copy(php_binary, tmp_path / "php")
    env = environment({"LD_LIBRARY_PATH": php_binary.parents[1] / "lib"})
    with started(copy, "-n", script(STUCK), env=env) as process:
        os.unlink(copy)
        assert "Queue::take" in stacks_once_blocked(process.pid)


def test_a_program_that_the_loader_was_told_to_run_can_be_read(stuck, php_binary, script):
    loader = re.findall(r"/\S*/ld-linux\S*", Path(f"/proc/{stuck.pid}/maps").read_text())[0]
    with started(loader, php_binary, "-n", script(STUCK)) as process:
        assert "Queue::take" in stacks_once_blocked(process.pid)


def test_a_container_has_its_own_files_and_ids(php_binary, script, tmp_path):
    unshare = ["unshare", "--user", "--map-root-user", "--mount", "--pid", "--fork", "--kill-child"]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode != 0:
        pytest.skip("no namespaces can be made here")
    inside = tmp_path / "inside"
    inside.mkdir()
    steps = 'mount -t tmpfs none "$0" && cp "$1" "$0/php" && exec "$0/php" -n "$2"'
    env = environment({"LD_LIBRARY_PATH": php_binary.parents[1] / "lib"})
    with started(*unshare, "sh", "-c", steps, inside, php_binary, script(STUCK), env=env) as process:
        assert "Queue::take" in stacks_once_blocked(process.pid)
        assert not list(inside.iterdir())


# Recording


def test_a_wait_is_wall_time_and_no_cpu_time(stuck, profile, run, tmp_path):
    result = run("record", "--pid", stuck.pid, "--duration", "200ms", "--frequency", 100, "-o", profile,
                 "--label", "host=web1", status=0)
    stack = f"{tmp_path}/script.php;work;Queue::take;fgets"
    [(found, samples)] = folded(profile, "-m", "samples", "--where", "host == 'web1'").items()
    assert found == stack and 1 <= samples <= 20
    assert folded(profile) == {stack: samples * 10_000_000}
    assert folded(profile, "-m", "cpu") == {}
    assert "Queue::take" in result.stdout and "\x1b" not in result.stdout + result.stderr


def test_the_target_is_never_woken(stuck, run):
    def switches():
        return re.findall(r"ctxt_switches.*", Path(f"/proc/{stuck.pid}/status").read_text())

    before = switches()
    assert "Total wall" in run("record", "--pid", stuck.pid, "--duration", "0.05s", status=0).stdout
    assert switches() == before


@pytest.mark.parametrize("work, frames", [
    ("for ($i = 0; $i < 100000; $i++);", "busy"),
    ("preg_replace('/a+b/', '', $text);", "busy;preg_replace"),
    ("eval($code);", "busy;[compile]"),
    ("for ($i = 0; $i < 9000; $i++) { $o = new stdClass; $o->o = $o; } gc_collect_cycles();",
     "busy;gc_collect_cycles;[gc]")])
def test_work_is_cpu_time_of_what_does_it(php_binary, script, profile, run, work, frames):
    main = script("<?php function busy($text, $code) {" + work + """}
        while (true) busy(str_repeat('aab ', 9000), 'if (0) {' . str_repeat('$a = $b + 1;', 2000) . '}');""")
    with started(php_binary, "-n", main) as process:
        until(lambda: "busy" in once(process.pid))
        with attached(process.pid, "-o", profile, "--clock", "cpu") as sampler:
            sampler.wait_for_samples(process.pid, count=500)
            assert "Total cpu" in sampler.finish(signal.SIGINT)[0]
    assert folded(profile)[f"{main};{frames}"] > 0


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, None])
def test_the_profile_is_written_at_a_signal_or_the_targets_end(stuck, profile, ending):
    with attached(stuck.pid, "-o", profile) as sampler:
        sampler.wait_for_samples(stuck.pid)
        if not ending:
            stuck.stdin.close()  # We do not collect it, so it stays a zombie.
        sampler.finish(ending)
    assert any(stack.endswith(";fgets") for stack in folded(profile))


@pytest.mark.parametrize("name", ["run.svg", "run.html", "run.pb.gz"])
def test_other_formats_can_be_written(stuck, run, tmp_path, name):
    result = run("record", "--pid", stuck.pid, "--duration", "20ms", "-q", "-o", tmp_path / name, status=0)
    assert (result.stdout, result.stderr) == ("", "")
    text = run("fold", tmp_path / name).stdout if name.endswith(".gz") else (tmp_path / name).read_text()
    assert ("<html" if name.endswith(".html") else "Queue::take") in text


def test_a_terminal_gets_a_live_table(stuck):
    ours, theirs = pty.openpty()
    with open(ours, "rb", buffering=0) as screen, attached(stuck.pid, stdout=theirs) as sampler:
        os.close(theirs)
        shown = b""
        while shown.count(b"\x1b[?7h") < 2:
            shown += screen.read(4096)
        sampler.finish(signal.SIGINT)
    first, second = shown.decode().split("\x1b[?7h")[:2]
    assert "Ctrl-C stops" in first and "Queue::take" in first and "Queue::take" in second
    assert second.startswith("\r\x1b[%dA" % first.count("\n"))


def test_children_and_new_programs_are_followed(php_binary, script, profile):
    later = script("<?php function later() { fgets(STDIN); } later();", name="later.php")
    main = script("<?php function earlier() { fgets(STDIN); } earlier();")
    with started("sh", "-c", '"$0" -n "$1"; exec "$0" -n "$2"', php_binary, main, later) as shell:
        [child] = re.findall(r"process (\d+)", stacks_once_blocked(shell.pid))
        with attached(shell.pid, "-o", profile) as sampler:
            sampler.wait_for_samples(child)
            print(file=shell.stdin, flush=True)
            until(lambda: f"#0 fgets\n  #1 later at {later}" in once(shell.pid))
            sampler.wait_for_samples(shell.pid)
            sampler.finish(signal.SIGINT)
    assert f"{main};earlier;fgets" in folded(profile, "--where", f"pid == {child}")
    assert f"{later};later;fgets" in folded(profile, "--where", f"pid == {shell.pid}")


# Servers


def waiters(pid, function, count=1):
    """The threads that wait for the lock in that function."""
    stacks_once_blocked(pid, "flock", count)
    # That look may have chosen its thread just before the script began. The next cannot.
    text = stacks_once_blocked(pid, "flock", count)
    return [int(tid) for tid in re.findall(rf"(\d+): waiting\n.*\n.*\n  #2 {function} ", text)]


@pytest.mark.fpm
def test_a_pool_is_sampled_through_new_workers_and_a_reload(extension, script, profile, tmp_path):
    page = script(PAGE)
    with fpm.serve(tmp_path, extension, {}, workers=3) as pool, ThreadPoolExecutor(1) as client:
        def sample_request(function):
            with locked(tmp_path):
                response = client.submit(pool.request, page, f"/?in={function}")
                [worker] = waiters(pool.master_pid, function)
                sampler.wait_for_samples(worker)
            assert response.result().status == 200
            return worker

        def replace_workers(number, pids):
            old = set(pool.worker_pids())
            for pid in pids:
                os.kill(pid, number)
            until(lambda: len(set(pool.worker_pids()) - old) == 3)

        until(lambda: once(pool.master_pid).count(": idle\n") == 4)
        with attached(pool.master_pid, "-o", profile) as sampler:
            workers = {"first": sample_request("first")}
            replace_workers(signal.SIGKILL, pool.worker_pids())
            workers["second"] = sample_request("second")
            replace_workers(signal.SIGUSR2, [pool.master_pid])
            workers["third"] = sample_request("third")
            assert "not every process" not in sampler.finish(signal.SIGINT)[1]
    assert len(set(workers.values())) == 3
    for function, worker in workers.items():
        assert f"{page};{function};wait;flock" in folded(profile, "--where", f"pid == {worker}")


@pytest.mark.fpm
def test_an_idle_pool_gives_no_samples(extension, run, profile, tmp_path):
    with fpm.serve(tmp_path, extension, {}) as pool:
        until(lambda: once(pool.master_pid).count(": idle\n") == 3)
        worker = pool.worker_pids()[0]
        result = run("record", "--pid", worker, "--duration", "50ms", "-o", profile, status=0)
    assert "no PHP code ran" in result.stderr
    assert folded(profile) == {}


@pytest.mark.parametrize("start", ["$_SERVER['REQUEST_TIME'];", ""])
def test_code_of_one_request_is_not_taken_for_the_next(host_binary, script, profile, tmp_path, start):
    """Without OPcache, each request compiles its functions to the same addresses."""
    page = script("""<?php eval("function $_GET[in]() { wait(); }");
        function wait() { flock(fopen(__DIR__ . '/lock', 'r'), LOCK_SH); }
        """ + start + "$_GET['in']();")
    names = ["aaa", "bbb", "ccc", "ddd"]
    with embedding.serve(host_binary, {"register_argc_argv": 0}) as host:
        thread, pid = host.start("classic", page), host.process.pid
        until(lambda: once(pid))
        with attached(pid, "-o", profile) as sampler:
            for function in names:
                with locked(tmp_path):
                    host.send(thread, f"/?in={function}")
                    [tid] = waiters(pid, function)
                    sampler.process.send_signal(signal.SIGCONT)
                    sampler.wait_for_samples(tid)
                    sampler.stop()  # It must not see the gap between two requests.
                host.receive()
            sampler.process.send_signal(signal.SIGCONT)
            sampler.finish(signal.SIGINT)
    assert {f"{page};{name};wait;flock" for name in names} <= set(folded(profile))


def test_threads_of_a_library_come_and_go(host_binary, is_thread_safe, script, profile, tmp_path):
    page, tids = script(PAGE), {}
    rounds = [["first", "second"], ["third"]] if is_thread_safe else [["first"], ["second"], ["third"]]
    with embedding.serve(host_binary, {}) as host:
        pid = host.process.pid
        until(lambda: once(pid))
        with attached(pid, "-o", profile) as sampler:
            for functions in rounds:
                threads = [host.start("classic", page) for _ in functions]
                with locked(tmp_path):
                    for thread, function in zip(threads, functions):
                        host.send(thread, f"/?in={function}")
                    for function in functions:
                        [tids[function]] = waiters(pid, function, len(functions))
                        sampler.wait_for_samples(tids[function])
                    tid = tids[functions[0]]
                    assert f"process {pid}, thread {tid}: waiting" in once(tid)
                for thread in threads:
                    assert host.receive().status == 200
                    host.stop(thread)
            sampler.finish(signal.SIGINT)
    assert len({pid, *tids.values()}) == 4
    for function, tid in tids.items():
        stacks = folded(profile, "--where", f"tid == {tid}")
        assert [stack for stack in stacks if stack.endswith(";flock")] == [f"{page};{function};wait;flock"]


# What cannot be done


def test_no_such_process(run):
    assert "there is no process 2147483647" in run("record", "--pid", 2**31 - 1, status=1).stderr


def test_a_process_that_is_not_php(run, profile):
    with started("cat") as process:
        error = run("record", "--php", "--pid", process.pid, "-o", profile, status=1).stderr
    assert f"process {process.pid} (cat) is not PHP" in error
    assert not profile.exists()


@needs_root
def test_no_permission(stuck):
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        done = subprocess.run([shutil.copy(BINARY, folder), "record", "--pid", str(stuck.pid), "--once"],
                              user=NOBODY, env=environment(), capture_output=True, text=True)
    assert done.returncode == 1
    assert f"no permission to read the memory of process {stuck.pid}; run stackmill with sudo" in done.stderr


OTHER_PHP = """
#include <unistd.h>
struct { short size; int api; char rest[80]; const char *version; } core = {168, API, "", VERSION};
void *bucket = &core, *module_registry[7] = {0, 0, &bucket};
void zend_execute(void) {}
int main(void) { char c; return read(0, &c, 1); }
"""


@pytest.mark.parametrize("api, version, hashes, advice", [
    (20190902, "7.4.33", "sysv", "upgrade PHP"), (20300101, "9.9.0", "gnu", "upgrade stackmill")])
def test_an_unknown_version(run, tmp_path, api, version, hashes, advice):
    program = compile_c(tmp_path, OTHER_PHP, "-rdynamic", f"-Wl,--hash-style={hashes}", f"-DAPI={api}",
                        f'-DVERSION="{version}"')
    with started(program) as process:
        error = run("record", "--pid", process.pid, status=1).stderr
    assert f"is PHP {version}, " in error and advice in error


def test_a_child_that_cannot_be_read_gets_a_warning(php_binary, script, run, tmp_path):
    program = compile_c(tmp_path, OTHER_PHP, "-rdynamic", "-DAPI=20190902", '-DVERSION="7.4.33"')
    main = script(f"<?php $child = proc_open(['{program}'], [], $pipes); fgets(STDIN);")
    with started(php_binary, "-n", main) as process:
        result = until(lambda: (done := run("record", "--pid", process.pid, "--once")).stderr and done.stdout
                       and done)
    assert re.search(r"warning: not every process is sampled: process \d+ is PHP 7.4.33", result.stderr)


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="its program is x86's")
def test_a_32_bit_program(run, tmp_path):
    pauses = 'void _start(void) { for (;;) __asm__ volatile("movl $29, %eax; int $0x80"); }'
    program = compile_c(tmp_path, pauses, "-m32", "-nostdlib", "-static")
    with contextlib.ExitStack() as stack:
        try:
            process = stack.enter_context(started(program))
        except OSError:
            pytest.skip("this kernel runs no 32-bit programs")
        assert "is a 32-bit program" in run("record", "--pid", process.pid, status=1).stderr


@pytest.mark.parametrize("args, message", [
    ("--pid PID -- php", "either --pid or a command"),
    ("--pid PID --runs 2", "--runs is for a command"),
    ("--pid PID --alloc-interval 64K", "--alloc-interval is for a command"),
    ("--pid PID --extension x.so", "--extension is for a command"),
    ("--pid PID --once --duration 1s", "takes no --duration"),
    ("--pid PID --once --label a=b", "takes no --label"),
    ("--pid PID --duration 10", "a time with its unit"),
    ("--pid PID --duration 0s", "a time with its unit"),
    ("--pid PID --duration 999999999w", "a time with its unit"),
    ("--pid PID -m alloc_space", "--metric cannot be"),
    ("--pid 0", "--pid needs a whole number"),
    ("--once -- php", "--once needs --pid"),
    ("--duration 1s -- php", "--duration needs --pid")])
def test_wrong_usage(run, args, message):
    assert message in run("record", *args.replace("PID", str(2**31 - 1)).split(), status=2).stderr
