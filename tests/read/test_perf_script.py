"""The fields, modules and producers of `perf script` text."""

import pytest
from samples import columns

HEAD = "shop 41 [001] 9.00000{}:         10 cycles: "
FLAT = f"{'':12}" + HEAD + f" {0x401010:16x} price+0x1f (/srv/shop)"
CHAIN = HEAD + f"\n\t{0x1010:16x} price+0x1f (/srv/shop)\n"

# As builtin-script.c prints them.
LAST_FIELDS = [
    " ilen: 3 insn: c1 e0 05", " insn: 48 89 e5", "\t\tmovq %rsp, %rbp", "\t IPC: 0.41 (31/75) ",
    " ABI:2    AX:0xfc3b    BX:0x28058 ", f" ABI:2    AX:0x0 {0x1ab000:16x}", f"{0x1ab000:16x} 2M 4K", " N/A",
    " 0x401000/0x401020/P/-/-/3  0x401030/0x401040/M/X/A/0 ",
    " 0x401000(/srv/shop)/0x401020(/srv/shop)/P/-/-/3/COND ",
    " 0x401000 (/srv/shop+0x1000)/0x401020 (/srv/shop+0x1020)/-/-/-/0/CALL/- ",
    "main+0x4(/srv/shop)/price+0x0(/srv/shop)/P/-/-/1 f+0x4(/srv/shop)/g+0x0(/srv/shop)/P/-/-/1 ",
    "\n|12       total += 5.000000: 1 x: // (/a)",
    "\n\tprice+12:\n\t0000000000401010\tinsn: 75 ef \t# PRED 3 cycles [3]\n\t... not reaching sample ...",
    "\n" + HEAD.split(":")[0].format(9) + ":   metric:    0.73  insn per cycle",
]


def fold(run, text, *args, chunk_bytes=1 << 20):
    done = run("fold", "--strict", *args, stdin=text, status=0, env={"STACKMILL_CHUNK_BYTES": chunk_bytes})
    assert done.stderr == ""
    return done.lines


def chain(*frames, event="cycles"):
    return f"shop 41 9.000001: 10 {event}:\n" + "".join(f"\t{frame}\n" for frame in frames) + "\n"


@pytest.mark.parametrize("fields", LAST_FIELDS)
@pytest.mark.parametrize("sample", [FLAT, CHAIN], ids=["flat", "chain"])
def test_fields_after_the_frames_change_nothing(run, table, sample, fields):
    text = "".join(sample.format(n) + fields + "\n" for n in range(3))
    assert fold(run, text) == fold(run, text, chunk_bytes=50) == ["shop;price 30"]
    assert columns(table("top", stdin=text), "function", "module")[0] == ("price", "/srv/shop")


@pytest.mark.parametrize("fields", LAST_FIELDS[:9])
def test_fields_after_a_symbol_or_a_source_line(run, table, fields):
    assert fold(run, FLAT.format(0).replace(" (/srv/shop)", fields) + "\n") == ["shop;price 10"]
    text = (FLAT.format(0) + "\n  cart.c:12" + fields + "\n") * 2
    assert columns(table("top", "--strict", "--by", "line", stdin=text), "file", "line", "self")[0] == \
        ("cart.c", 12, 20)


def test_fields_before_the_frame(run):
    fields = f"{0x7f00:16x} [unknown] (//anon){0x1e05080021:16x} |OP LOAD|LVL L1 hit|BLK  N/A{30:16}"
    for sample in FLAT, CHAIN:
        text = sample.format(0).replace("cycles: ", "cycles: " + fields) + "\n"
        assert fold(run, text) == ["shop;price 10"]


def test_an_offset_in_the_module_is_cut(table):
    text = chain("10 f+0x1 (/lib/libstdc++.so+0x10)") + chain("11 f+0x2 (/lib/libstdc++.so+0x11)")
    assert columns(table("top", stdin=text), "module", "self")[0] == ("/lib/libstdc++.so", 20)


@pytest.mark.parametrize("header, frame, gap_ns", [
    ("UI thread\t7/8 [002] 500.{:06}: 1000 task-clock:u:", "\t{:16x} {} (/system/lib/libui.so)", 900_000),
    ("UI thread\t8 [002] 500.{:06}:\t\t1000 task-clock:u:", "{:16x}\t{} (/system/lib/libui.so)", 900_000),
    ("UI thread\t8 [002] 500.{}:\t\t1000 task-clock:u:", "{:16x}\t{} (/system/lib/libui.so)", 900_000),
])
def test_simpleperf(run, table, header, frame, gap_ns):
    frames = [frame.format(0xffffffc000081000, "blend(int)"), frame.format(0xa100, "main")]
    data = ["\ttracing data:", "\t\tfd : 3", "\t\tname : x"]
    text = "".join("\n".join([header.format(us), *frames, *data, "", ""]) for us in (100, 1000))
    assert fold(run, text) == ["UI_thread;main;blend 2000"]
    assert columns(table("events", stdin=text), "ts", "tid", "cpu_id") == [(0, 8, 2), (gap_ns, 8, 2)]


@pytest.mark.parametrize("mark, modules", [
    ("_[k]", ["[kernel.kallsyms]", "[guest.kernel.kallsyms]", "[nf_nat]", "/boot/vmlinux-6.1.0-9+deb12",
              "/lib/modules/6.1/build/vmlinux", "/m/nic.ko", "/m/nic.ko.xz", "/m/nic.ko.zst", "/m/nic.ko.gz",
              "/proc/kcore", "bpf_prog_2b956549c660136a_lb"]),
    ("_[j]", ["/tmp/perf-7.map", "/proc/9/root/tmp/perf-7.map", "/h/.debug/jit/jitted-7-12.so",
              "[JIT app cache]", "/memfd:doublemapper (deleted)", "[anon:dalvik-jit-code-cache]",
              "perf.data_jit_app_cache:10-20"]),
    ("", ["/srv/vmlinux/tool", "/srv/tokyo.kolkata", "/srv/perf-test.map", "[heap]", "[unknown]", "unknown"]),
])
def test_modules_are_marked(run, mark, modules):
    text = chain(*(f"10 f ({module})" for module in modules))
    assert fold(run, text, "--all") == [";".join(["shop"] + ["f" + mark] * len(modules)) + " 10"]


def test_a_symbol_at_a_kernel_address_is_marked(run):
    text = chain("ffffffff81000010 a (inlined)", "ffffffff81000020 b (/h/.debug/ab/elf)",
                 "ffffffffffffffff [unknown] ([unknown])")
    assert fold(run, text, "--kernel") == ["shop;[unknown];b_[k];a_[k] 10"]


@pytest.mark.parametrize("mark", [" (inlined)", "\n  a.c:3 (inlined)"])
def test_an_inlined_frame_has_the_module_of_its_address(table, mark):
    text = chain("20 inner+0x1" + mark, "20 outer+0x1" + mark, "20 host+0x1 (/lib/a.so)", "30 twin" + mark,
                 "30 alias" + mark, "40 main (/srv/shop)")
    text += chain("20 inner+0x1" + mark, "20 other+0x1 (/lib/b.so)")
    found = set(columns(table("top", stdin=text), "function", "module"))
    assert found == {("inner", "/lib/a.so"), ("outer", "/lib/a.so"), ("host", "/lib/a.so"), ("twin", None),
                     ("alias", None), ("main", "/srv/shop"), ("inner", "/lib/b.so"), ("other", "/lib/b.so"),
                     ("shop", None)}


def test_frames_that_lost_their_indent(run):
    text = "java 19 cycles:\nffffffff8103d0ca idle ([kernel.kallsyms])\n7f7241239aec put (/lib/j.so)\n\n"
    assert fold(run, text) == ["java;put;idle 1"]


@pytest.mark.parametrize("chunk_bytes", [30, 1 << 20])
def test_samples_without_headers(run, chunk_bytes):
    flat = f" {0x401010:16x} price\n {0x401020:16x} main\n" * 9
    assert fold(run, flat, chunk_bytes=chunk_bytes) == ["main 9", "price 9"]
    chains = f"\n\t{0x1010:16x} price\n\t{0x1020:16x} main\n\n" * 9
    assert fold(run, chains, chunk_bytes=chunk_bytes) == ["main;price 9"]


def test_an_event_filter_that_meets_its_exact_name_late_says_so(run):
    text = chain("10 f (/a)", event="cycles:u") * 3000 + chain("10 g (/a)")
    done = run("fold", "--event-filter", "cycles", stdin=text, status=0)
    assert done.lines == ["shop;f 30000"] and "count 'cycles:u'" in done.stderr


def test_lost_samples_get_a_note(run):
    text = chain("10 f (/a)") + "shop 41 9.000002: PERF_RECORD_LOST lost 12\n"
    assert "perf lost samples" in run("fold", "--strict", stdin=text, status=0).stderr


@pytest.mark.parametrize("text", [
    "@[\n\t401039 send+0 (/srv/shop)\n\t4010b2 main+14 (/srv/shop)\n]: 60\n",
    "\n              shop`main+0x2f0\n                3\n",
    "# tracer: nop\n  bash-1234  [001] d..2  12345.678901: sched_switch: prev_comm=bash\n",
    "ffffffff81000000 T _text\nffffffff81000040 T startup_64\n",
    "   1 apples (red)\n   2 pears (green)\n",
    "Call graph:\n    825 Thread_1\n    +                       825 join  (in a.dylib) + 358  [0x7fff]\n",
    "      flat  flat%\n     1.10s 98.21%  0000000000001000 main a.c:1\n",
], ids=["bpftrace", "dtrace", "ftrace", "kallsyms", "list", "sample", "pprof"])
def test_other_reports_are_not_taken_for_perf(run, text):
    done = run("info", stdin=text)
    assert "perf-script" not in done.stdout and "no samples" not in done.stderr


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_chain_that_repeats_keeps_what_sets_its_samples_apart(table, end):
    frames = "20 inner (inlined)", "20 Lshop/Cart;::add (/lib/a.so)", "30 " + "long" * 40 + " (/lib/a.so)"
    same = chain(*frames)
    text = (same + same.replace("shop 41", "java 41") + same.replace("20 inner", "10 inner")) * 1000
    found = columns(table("top", "--strict", stdin=text.replace("\n", end)), "function", "module", "total")
    assert set(found) == {("inner", "/lib/a.so", 20000), ("inner", None, 10000),
                          ("Lshop/Cart;::add", "/lib/a.so", 20000), ("shop/Cart;::add", "/lib/a.so", 10000),
                          ("long" * 40, "/lib/a.so", 30000), ("shop", None, 20000), ("java", None, 10000)}
