"""Valgrind finds no bad access and no leak, with both the Excimer classes and the settings in use."""

import pytest

pytestmark = pytest.mark.slow

LEAKS = ["--leak-check=full", "--show-leak-kinds=definite", "--errors-for-leak-kinds=definite"]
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


# PHP's own allocator hides faults from Valgrind, but allocations are sampled only with it.
@pytest.mark.parametrize("ending, status, samples_allocations",
                         [("", 0, False), ("exit(4);", 4, False), ("", 0, True)])
def test_valgrind_is_clean(php, valgrind, tmp_path, ending, status, samples_allocations):
    (tmp_path / "script.php").write_text(SCRIPT + ending)
    ini = {"stackmill.output_dir": tmp_path, "stackmill.one_in": 1, "stackmill.frequency": 1000,
           "stackmill.alloc_interval": "16K" if samples_allocations else 0}
    done = php(tmp_path / "script.php", ini=ini, env={"USE_ZEND_ALLOC": int(samples_allocations)},
               runner=[*valgrind, *LEAKS], status=status)
    assert (done.stdout, done.stderr) == ("3", "")
    assert list(tmp_path.glob("*.mill"))
