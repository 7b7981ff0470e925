"""Valgrind finds no bad access and no leak, with both the Excimer classes and the settings in use."""

import pytest
import services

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


SPANS = """<?php
function do_action($name, $work) { $work(); }
$db = new SQLite3(':memory:');
for ($job = 0; $job < 4; $job++) {
    stackmill_begin($job % 2 ? 'key' : null);
    for ($i = 0; $i < 80; $i++) {
        $statements[$i % 7] = $db->prepare("select $i as c$i");
        do_action("hook_$i", fn () => stackmill_span('work', fn () => $statements[$i % 7]->execute()));
    }
    $multi = curl_multi_init();
    for ($i = 0; $i < 3; $i++) curl_multi_add_handle($multi, clone curl_init($url));
    do {
        curl_multi_exec($multi, $running);
        curl_multi_select($multi, 0.01);
    } while ($running && $job != 1);
}
$curl = curl_init($url);
curl_setopt($curl, CURLOPT_WRITEFUNCTION, fn () => trigger_error('end', E_USER_ERROR));
curl_exec($curl);
"""


@pytest.mark.services
def test_valgrind_is_clean_with_spans(php, modules, valgrind, calls, folder, tmp_path):
    ini = {"stackmill.output_dir": folder, "stackmill.trigger": "key", "stackmill.checkpoint_ms": 100,
           "stackmill.max_memory": "64K", "display_errors": 0, "log_errors": 0}
    with services.web() as web:
        (tmp_path / "script.php").write_text(SPANS.replace("$url", f"'{web.host}/a?ms=20'"))
        done = php(*modules("sqlite3", "curl"), tmp_path / "script.php", ini=ini, status=255, runner=valgrind,
                   env={"USE_ZEND_ALLOC": 0})
    assert done.stderr == "" and calls()["[span] work"] == 160
