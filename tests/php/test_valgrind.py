"""Valgrind finds no bad access and no leak, with both the Excimer classes and the settings in use."""

import subprocess

import pytest
from command import environment

pytestmark = pytest.mark.slow

SCRIPT = """<?php
function spin(): Generator {
    for ($i = 0; $i < 10; $i++) { usleep(2000); yield str_repeat('x', 9000 + $i); }
}
$profiler = new ExcimerProfiler();
$profiler->setPeriod(0.001);
$profiler->setFlushCallback(function (ExcimerLog $log) {
    foreach ($log as $entry) { $entry->getTrace(); }
    $GLOBALS['outputs'] = [$log->formatCollapsed(), $log->getSpeedscopeData(), $log->aggregateByFunction()];
}, 3);
$profiler->start();
$timer = excimer_set_timeout(fn () => null, 600);
$fiber = new Fiber(function () { foreach (spin() as $text) { Fiber::suspend($text); } });
for ($fiber->start(); !$fiber->isTerminated(); $fiber->resume()) { eval('usleep(1000);'); }
echo count($outputs);
"""


@pytest.mark.parametrize("ending, status", [("", 0), ("exit(4);", 4)])
def test_valgrind_is_clean(php_binary, extension, tmp_path, ending, status):
    (tmp_path / "script.php").write_text(SCRIPT + ending)
    settings = [f"output_dir={tmp_path}", "one_in=1", "frequency=1000", "alloc_interval=16K"]
    command = ["valgrind", "-q", "--error-exitcode=86", "--fair-sched=yes", "--leak-check=full",
               "--show-leak-kinds=definite", "--errors-for-leak-kinds=definite", "--keep-debuginfo=yes",
               php_binary, "-n", f"-dextension={extension}", *(f"-dstackmill.{line}" for line in settings),
               tmp_path / "script.php"]
    # PHP's own allocator would hide faults from Valgrind.
    done = subprocess.run(command, env=environment({"USE_ZEND_ALLOC": 0}), capture_output=True, text=True,
                          timeout=300)
    assert (done.returncode, done.stdout, done.stderr) == (status, "3", "")
    assert list(tmp_path.glob("*.mill"))
