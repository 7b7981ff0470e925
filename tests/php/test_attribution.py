"""Each sample goes to the code that was running. bench/php-truth measures how closely."""

import ctypes
import os
import platform
import re
import struct
import subprocess

import pytest
from php_build import opcache_options
from sampling import BURN

STRAIGHT = """function slow($a, $b) { return $a + $b; } function innocent() { return 1; }
    $a = range(0, 100000); $b = range(0, 200000);
    function work() { global $a, $b; for ($i = 0; $i < 200; $i++) { slow($a, $b); innocent(); } }"""
PROGRAMS = {
    ";work;slow$": STRAIGHT + "work();",
    ";swap;preg_replace$": r"""function swap($s) { return preg_replace('/(\w)(\w)/', '$2$1', $s); }
        $s = str_repeat('abcdefgh ', 50000); for ($i = 0; $i < 40; $i++) swap($s);""",
    ";count_on$": """function count_on($s) { $n = trim($s); for ($i = 0; $i < 2000000; $i++); }
        for ($i = 0; $i < 30; $i++) count_on(' x');""",
    ";json_decode$": """$s = '[' . str_repeat('"abcdefgh",', 300000);
        for ($i = 0; $i < 30; $i++)
            try { json_decode($s, flags: JSON_THROW_ON_ERROR); } catch (Exception) {}""",
    ";sha1$": "$f = 'sha' . 1; $s = str_repeat('x', 1 << 20); for ($i = 0; $i < 200; $i++) $f($s);",
    ";hash_it;password_hash$": """function hash_it() { password_hash('x', PASSWORD_BCRYPT, ['cost' => 13]); }
        set_time_limit(1); for (;;) hash_it();""",
    r";churn;\[gc\]$": """class Node { public $up; public $down = []; } $root = new Node; gc_disable();
        for ($i = 0; $i < 20000; $i++) { $node = new Node; $node->up = $root; $root->down[] = $node; }
        function visit($node) { $cycle = new Node; $cycle->up = $cycle; $cycle->down = $node; }
        function churn($root) { for ($i = 0; $i < 200000; $i++) visit($root); }
        gc_enable(); churn($root);""",
    r";load;\[compile\]$": """function load($code) { eval($code); }
        $code = 'return;' . str_repeat('$a = $b + strlen($c);', 20000); for ($i = 0; $i < 20; $i++)
            load($code);""",
    ";outer;inner;usleep$": """function inner() { usleep(100000); yield; }
        function outer() { yield from inner(); }
        (new Fiber(function () { foreach (outer() as $_); }))->start();""",
}


@pytest.fixture
def share(run, folder):
    def share_of(pattern, *options):
        stacks = [line.rsplit(" ", 1) for line in run("fold", folder, *options, status=0).lines]
        return sum(int(cost) for stack, cost in stacks if re.search(pattern, stack)) / sum(
            int(cost) for _, cost in stacks)

    return share_of


@pytest.mark.parametrize("ending", PROGRAMS)
def test_most_time_goes_to_what_took_it(profile, share, ending):
    profile(PROGRAMS[ending], ini={"hard_timeout": 0, "memory_limit": "1G"}, status=None)
    assert share(ending) > (0.1 if "gc" in ending else 0.7)


def test_excimers_api_charges_the_running_function_too(php):
    code = STRAIGHT + """$p = new ExcimerProfiler; $p->setPeriod(0.001); $p->start(); work(); $p->stop();
        echo $p->getLog()->aggregateByFunction()['slow']['self'] / $p->getLog()->getEventCount();"""
    assert float(php("-r", code).stdout) > 0.7


def test_the_optimiser_of_opcache_is_part_of_compiling(php, share, folder, tmp_path):
    methods = "".join(f"function m{n}($a) {{ for ($i = 0; $i < $a; $i++) $a += {n}; }}" for n in range(10000))
    (tmp_path / "big.php").write_text(f"<?php class Big {{ {methods} }}")
    ini = {"opcache.enable_cli": 1, "opcache.file_update_protection": 0, "stackmill.output_dir": folder,
           "stackmill.one_in": 1, "stackmill.frequency": 1000}
    php(*opcache_options(), "-r", "function load() { require 'big.php'; } load();", ini=ini, cwd=tmp_path)
    assert share(";load$") < 0.2 * share(r";load;\[compile\]$")


def test_a_compile_error_does_not_leave_the_frame_on(profile, share):
    profile("register_shutdown_function('usleep', 200000); eval('class A { abstract function f(); }');",
            status=255)
    assert share("^usleep$") > 0.5


def test_files_of_one_shape_in_freed_memory_stay_apart(profile, share, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.php").write_text("<?php usleep($us);")
    profile("""foreach ([['a' => 12000, 'b' => 0], ['a' => 0, 'b' => 12000]] as $waits)
                   for ($i = 0; $i < 20; $i++) foreach ($waits as $name => $us) include "./$name.php";""",
            cwd=tmp_path)
    assert min(share(f"{name}.php;usleep$") for name in "ab") > 0.25


def test_a_loop_that_stores_no_line_gets_its_own(profile, table, folder):
    profile("\nfunction spin() {\n getmypid();\n for ($i = 0; $i < 100000000; $i++);\n}\n spin();")
    lines = table("top", "--by", "line", folder)["rows"]
    assert "spin" in lines[0]["function"] and str(lines[0]["line"]) == str(BURN.count("\n") + 4)


def test_a_long_wait_lies_along_its_time(profile, table, folder):
    profile("usleep(1000000);")
    middle = table("top", folder, "--where", "ts >= 200ms && ts < 800ms")
    assert middle["total"] == pytest.approx(6e8, rel=0.1)


@pytest.mark.slow
def test_cpu_time_is_not_charged_to_a_sleep_on_a_busy_machine(profile, share):
    hogs = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(min(os.cpu_count(), 8))]
    try:
        profile("""function compute() { for ($i = $x = 0; $i < 200000; $i++) $x = ($x * 31 + $i) % 1000003; }
                   for ($i = 0; $i < 400; $i++) { compute(); usleep(500); }""")
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()
    assert share(";compute$", "-m", "cpu") > 0.9


def test_a_huge_stack_does_not_stall_the_request(profile, totals, folder):
    profile("function f($n) { if ($n) f($n - 1); else burn(200); } f(100000);", max_depth=1000000,
            max_memory="1M", frequency=10000)
    assert totals(folder)["burn"] > 0


def refuse_process_vm_readv():
    """A seccomp filter: load the call's number; if it is that one, fail with EPERM; else allow."""
    number = {"x86_64": 310, "aarch64": 270}[platform.machine()]
    steps = [(0x20, 0, 0, 0), (0x15, 0, 1, number), (0x06, 0, 0, 0x50001), (0x06, 0, 0, 0x7FFF0000)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    libc, word = ctypes.CDLL(None), ctypes.c_ulong
    no_new_privileges, set_seccomp = 38, 22
    assert libc.prctl(no_new_privileges, word(1), word(0), word(0), word(0)) == 0
    assert libc.prctl(set_seccomp, word(2), struct.pack("HP", len(steps), ctypes.addressof(code))) == 0


def test_a_sandbox_that_refuses_to_read_memory_costs_one_line(php_binary, extension, folder, share):
    command = [php_binary, "-n", f"-dextension={extension}", f"-dstackmill.output_dir={folder}",
               "-dstackmill.one_in=1", "-dstackmill.frequency=1000", "-r", BURN + "burn(200);"]
    done = subprocess.run(command, capture_output=True, text=True, env={"USE_ZEND_ALLOC": "0"},
                          preexec_fn=refuse_process_vm_readv)
    [line] = done.stderr.splitlines()
    assert "process_vm_readv" in line and share(";burn") > 0.7
