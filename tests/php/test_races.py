"""The sampler reads PHP's stack while PHP changes and frees it. That must never crash PHP.

A closure or a generator can be replaced between two reads, so a few stacks are ones that the program cannot
have.

STACKMILL_STRESS=10 makes each test that many times as long; pytest's -s then shows the counts.
"""

import os
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import embedding
import fpm
import pytest
from php_build import opcache_options

pytestmark = pytest.mark.slow

CHURN = Path(__file__).with_name("churn.php")
SCALE = float(os.environ.get("STACKMILL_STRESS", 1))
# Far above the usual shares, since on a busy machine one late sample counts for hundreds of periods.
MAX_IMPOSSIBLE_SHARE, MAX_UNREADABLE_SHARE = 0.02, 0.1
JIT = {"opcache.enable_cli": 1, "opcache.jit": "tracing", "opcache.jit_buffer_size": "16M",
       "opcache.file_update_protection": 0}

# The deepest stacks of churn.php, below the script. Recursion is written once.
DEEPEST = """
    getenv
    opcache_reset
    [compile]
    fibers;Fiber::__construct
    fibers;Fiber::start;in_fiber;spin
    fibers;Fiber::start;in_fiber;Fiber::suspend
    fibers;Fiber::resume;in_fiber;spin
    fibers;Fiber::resume;in_fiber;Fiber::suspend
    fibers;in_fiber;Fiber::suspend
    generators;outer;inner;spin
    generators;inner;spin
    evals;[compile]
    evals;eval;spin
    evals;{evaluated closure 1};first;spin
    evals;{evaluated closure 2};second;spin
    closures;array_map;{closure};spin
    closures;first;spin
    trampolines;Magic::method
    trampolines;Magic::__call;spin
    trampolines;Magic::__callStatic;spin
    recurse;spin
    exceptions;fail;Exception::__construct
    exceptions;spin
    garbage;gc_collect_cycles;[gc];Cycle::__destruct;spin
    allocate;str_repeat
    profilers;ExcimerProfiler::setPeriod
    profilers;ExcimerProfiler::setFlushCallback
    profilers;ExcimerProfiler::start
    forks;pcntl_fork
    forks;pcntl_wait
    forks;exit
    forks;generators;outer;inner;spin
    forks;generators;inner;spin
"""
POSSIBLE = {tuple(frames[:depth]) for line in DEEPEST.strip().splitlines()
            for frames in [["churn.php", *line.strip().split(";")]] for depth in range(1, len(frames) + 1)}
POSSIBLE |= {("[php]",), ("[compile]",), ("[gc]",)}
# PHP itself gives a fiber no caller while it is suspended or destroyed.
POSSIBLE |= {("in_fiber",), ("in_fiber", "Fiber::suspend")}
SHORT_NAMES = [(r"\{closure:[^;]*eval\(\)'d code\((\d+)\)\}", r"{evaluated closure \1}"),
               (r"\{closure:[^;]*", "{closure}"), (r"[^;]*eval\(\)'d code", "eval"), (r"^[^;]*/", ""),
               (r";(recurse|fail)(;\1)+", r";\1"), (r"Magic::method\d+", "Magic::method"),
               # A profiler's callback runs wherever PHP was interrupted.
               (r"(^|;)format(;format|;ExcimerLog::formatCollapsed)*$", "")]


def settings(folder):
    ours = {"output_dir": folder, "one_in": 1, "frequency": 10000, "alloc_interval": "64K", "max_depth": 5000,
            "max_dir_size": 0}
    # PHP keeps some memory for each closure that it evaluates.
    return {f"stackmill.{name}": value for name, value in ours.items()} | {"memory_limit": -1}


@pytest.fixture
def check_stacks(run, folder):
    def check():
        stacks = Counter()
        for line in run("fold", folder, "--metric", "samples", status=0).lines:
            stack, count = line.rsplit(" ", 1)
            for pattern, name in SHORT_NAMES:
                stack = re.sub(pattern, name, stack)
            stacks[stack or "[php]"] += int(count)
        total, unreadable = stacks.total(), stacks.pop("[unreadable]", 0)
        impossible = Counter({stack: count for stack, count in stacks.items()
                              if tuple(stack.split(";")) not in POSSIBLE})
        print(f"{total} samples, {unreadable} unreadable, {impossible.total()} impossible")
        for stack, count in impossible.most_common(20):
            print(f"{count:8} {stack}")
        assert any(stack.endswith(";spin") for stack in stacks)
        assert impossible.total() <= total * MAX_IMPOSSIBLE_SHARE
        assert unreadable <= total * MAX_UNREADABLE_SHARE

    return check


@pytest.mark.parametrize("has_jit", [False, True], ids=["interpreter", "jit"])
def test_at_full_speed(php, folder, check_stacks, has_jit):
    options, ini = (opcache_options(), JIT) if has_jit else ([], {})
    done = php(*options, CHURN, ini=settings(folder) | ini, env={"ROUNDS": int(20000 * SCALE)})
    assert (done.stdout, done.stderr) == ("done", "")
    check_stacks()


def test_under_valgrind(php, valgrind, folder, check_stacks):
    # PHP's own allocator would hide faults from Valgrind.
    done = php(CHURN, ini=settings(folder) | {"stackmill.alloc_interval": 0}, runner=valgrind,
               env={"USE_ZEND_ALLOC": 0, "ROUNDS": int(1000 * SCALE)})
    assert (done.stdout, done.stderr) == ("done", "")
    check_stacks()


@pytest.mark.fpm
def test_while_opcache_is_reset(extension, tmp_path, folder, check_stacks):
    uris = ["/?rounds=60", "/?rounds=60", "/?rounds=60&reset=1"] * int(40 * SCALE)
    with fpm.serve(tmp_path, extension, settings(folder)) as pool, ThreadPoolExecutor(2) as clients:
        workers, log = pool.worker_pids(), pool.log.read_text()
        responses = set(clients.map(lambda uri: pool.request(CHURN, uri), uris))
        assert responses == {fpm.Response(200, "done", "")}
        assert (pool.worker_pids(), pool.log.read_text()) == (workers, log)
    check_stacks()


def test_in_threads_that_come_and_go(host_binary, is_thread_safe, extension, folder, check_stacks):
    with embedding.serve(host_binary, {"extension": extension} | settings(folder)) as host:
        for _ in range(int(10 * SCALE)):
            threads = [host.start("classic", CHURN) for _ in range(3 if is_thread_safe else 1)]
            for thread in threads * 2:
                host.send(thread, "/?rounds=150")
            for thread in threads:
                host.stop(thread)
            assert {host.receive().body for _ in threads * 2} == {"done"}
    check_stacks()
