"""What holds the memory: a leak among churn, the peak, and memory_limit."""

import pytest
from sampling import files

MB = 1e6
WORKER = """
    class Cache { public array $seen = []; }
    function churn() { for ($i = 0; $i < 100; $i++) $text = str_repeat('x', 9975); }
    function leak(Cache $cache) { $cache->seen[] = str_repeat('y', 9975); }
    function reply() { return str_repeat('z', 2000000); }
    $cache = new Cache;
"""


@pytest.fixture
def heap(table, folder):
    def summary(*args):
        answer = table("heap", *(args or [folder]))
        return answer | {"of": {row["function"]: row for row in answer["rows"]}}

    return summary


def test_a_leak_stands_out_from_churn(profile, heap, totals, folder):
    profile(WORKER + "for ($i = 0; $i < 2000; $i++) { churn(); leak($cache); }", alloc_interval="16K")
    of = heap()["of"]
    assert of["churn"]["allocated_bytes"] == pytest.approx(2000 * MB, rel=0.05)
    assert of["leak"]["leaked_bytes"] == pytest.approx(20 * MB, rel=0.1)
    assert of["churn"]["leaked_bytes"] == 0
    [line] = heap(folder, "--by", "line", "--sort", "leaked_bytes", "-n", 1)["rows"]
    assert (line["function"], line["leaked_bytes"]) == ("leak", of["leak"]["leaked_bytes"]) and line["line"]
    assert totals(folder, "-m", "inuse_space")["leak"] == of["leak"]["leaked_bytes"]


def test_the_peak_is_what_was_held_at_once(profile, heap, totals, table, folder):
    done = profile("""function small() { return str_repeat('x', 10000000); }
                      function large() { $a = str_repeat('x', 30000000); }
                      function later() { return str_repeat('x', 20000000); }
                      $kept = small(); large(); $more = later(); echo memory_get_peak_usage();""",
                   alloc_interval="64K")
    peak = totals(folder, "-m", "peak_space")
    assert (peak["small"], peak["large"]) == pytest.approx((10 * MB, 30 * MB), rel=0.02)
    assert "later" not in peak
    assert heap()["of"]["large"]["peak_bytes"] == peak["large"]
    assert heap()["leaked_bytes"] == pytest.approx(30 * MB, rel=0.02)
    assert table("runs", folder, "-m", "peak_memory")["rows"][0]["total"] == int(done.stdout)


def test_a_block_is_followed_as_it_grows_and_shrinks(profile, heap):
    profile("""function grow(&$text) { for ($i = 0; $i < 20000; $i++) $text .= str_repeat('x', 1000); }
               function shrink() { $file = fopen('php://memory', 'r+'); fwrite($file, 'x'); rewind($file);
                                   return fread($file, 30000000); }
               grow($kept); grow($dropped); $dropped = null; $short = shrink();""", alloc_interval="16K")
    assert heap()["leaked_bytes"] == pytest.approx(20 * MB, rel=0.1)


def test_at_the_limit_the_profile_has_what_was_held(profile, heap, table, folder):
    profile(WORKER + "register_shutdown_function(function () { $GLOBALS['cache'] = null; });"
            "for (;;) { churn(); leak($cache); }", status=255, alloc_interval="64K",
            ini={"memory_limit": "32M"})
    assert table("runs", folder)["rows"][0]["outcome"] == "memory_limit"
    assert heap()["of"]["leak"]["leaked_bytes"] > 20 * MB


def test_each_file_of_a_long_worker_has_all_that_it_holds(profile, heap, table, totals, folder):
    profile(WORKER + """function early() { return str_repeat('e', 40000000); }
                        $early = early();
                        for ($i = 0; $i < 2000; $i++) {
                            churn(); leak($cache); usleep(1600);
                            if ($i == 999) $early = 0;
                        }""", alloc_interval="16K", rotate_seconds=1)
    parts = files(folder)
    assert len(parts) >= 3
    whole = heap()
    assert whole["leaked_bytes"] == heap(parts[-1])["leaked_bytes"] == pytest.approx(20 * MB, rel=0.1)
    assert whole["peak_bytes"] == max(heap(part)["peak_bytes"] for part in parts)
    assert whole["peak_bytes"] == pytest.approx(50 * MB, rel=0.05)
    assert whole["allocated_bytes"] == pytest.approx(2060 * MB, rel=0.05)
    for where in [], ["--where", "ts >= 0"]:
        assert totals(folder, "-m", "inuse_space", *where)["leak"] == whole["of"]["leak"]["leaked_bytes"]
    assert table("runs", folder, "-m", "peak_memory")["total"] == pytest.approx(53 * MB, rel=0.05)
    rows = table("diff", parts[0], parts[-1], "-m", "inuse_space", "--hide", "^str_repeat$")["rows"]
    assert max(rows, key=lambda row: row["self_delta"])["function"] == "leak"


@pytest.mark.parametrize("settings", [{"one_in": 1}, {"one_in": 0, "trigger": "key"}])
def test_jobs_see_the_leak_and_not_their_last_reply(profile, heap, table, totals, folder, settings):
    profile(WORKER + """for ($job = 0; $job <= 40; $job++) {
                            stackmill_begin($job % 10 ? null : 'key');
                            for ($i = 0; $i < 50; $i++) leak($cache);
                            churn(); $reply = reply();
                            stackmill_end();
                        }""", alloc_interval="16K", **settings)
    of = heap()["of"]
    assert of["leak"]["leaked_bytes"] == pytest.approx(20.5 * MB, rel=0.1)
    assert of["reply"]["leaked_bytes"] == pytest.approx(2 * MB, rel=0.1)
    assert totals(folder, "-m", "inuse_space")["leak"] == of["leak"]["leaked_bytes"]
    first, *_, last = files(folder)
    rows = table("diff", first, last, "-m", "inuse_space", "--hide", "^str_repeat$")["rows"]
    assert max(rows, key=lambda row: row["self_delta"])["function"] == "leak"


def test_each_job_has_its_own_peak(profile, table, folder):
    profile("""foreach ([30, 10] as $size) {
                   stackmill_begin(); stackmill_label('size', $size);
                   $text = str_repeat('x', $size * 1000000); usleep(50000); $text = 0;
               }""")
    peaks = {int(row["size"]): row["total"] for row in table("runs", folder, "-m", "peak_memory")["rows"]}
    assert peaks == pytest.approx({30: 30 * MB, 10: 10 * MB}, abs=MB)


def test_every_sample_has_the_memory_in_use(profile, table, folder):
    profile("function low() { usleep(50000); } function high() { usleep(50000); }"
            "low(); $text = str_repeat('x', 9000000); high();")
    rows = table("events", folder, "-n", 0)["rows"]
    assert all(row["memory_usage"] for row in rows)
    assert {(row["stack"].split(";")[-2], row["memory_usage"] > 9 * MB)
            for row in rows if row["leaf"] == "usleep"} == {("low", False), ("high", True)}


def test_a_full_history_keeps_the_sums(profile, heap):
    profile(WORKER + "for ($i = 0; $i < 500; $i++) { churn(); leak($cache); }", alloc_interval="4K",
            max_memory="64K", frequency=1)
    assert (heap()["allocated_bytes"], heap()["leaked_bytes"]) == pytest.approx((505 * MB, 5 * MB), rel=0.05)


def test_gc_mem_caches_still_frees(profile):
    code = """for ($i = 0; $i < 100000; $i++) $list[] = "text$i";
              $list = 0; echo (int) (gc_mem_caches() > 1e6);"""
    assert profile(code, alloc_interval="512K").stdout == "1"
