"""Where perf.data's names come from, and when a file must not be used."""

import os
import re
import shutil
import struct
import subprocess
from pathlib import Path

import perf_data as pd
import pytest
from command import BINARY, environment
from perf_data import Event, Recording, words

BASE = 0x7F0000000000
SOURCES = {
    "app.cc": """\
#include <cstdlib>
volatile int sink;
void other();
namespace shop {
static inline __attribute__((always_inline)) void tax() {
    sink = 3;
}
__attribute__((noipa)) void total(int) { tax(); }
__attribute__((noipa)) void total(double) { sink = 4; }
}
extern "C" __attribute__((noipa)) void give_up() {
    abort();
}
extern "C" __attribute__((noipa)) void next() { sink = 1; }
int main() { other(); }
""",
    "a.c": "static __attribute__((noipa)) int init(void) { return 1; }\nint a(void) { return init(); }\n",
    "b.cc": 'extern "C" { static __attribute__((noipa)) int init() { return 2; } }\n'
            'void other() { init(); }\n',
}


def tool(*args, cwd=None):
    return subprocess.run(list(map(str, args)), cwd=cwd, check=True, capture_output=True, text=True).stdout


class Program:
    """It is mapped whole, and its addresses are its offsets."""

    def __init__(self, folder, *flags, sources=SOURCES):
        folder.mkdir(exist_ok=True)
        for name, text in sources.items():
            (folder / name).write_text(text)
        tool("gcc", "-O1", "-fpie", "-pie", "-Wl,--build-id", *flags, *sources, "-o", "app", cwd=folder)
        self.path = folder / "app"
        self.build_id = "".join(re.findall(r"Build ID: (\w+)", tool("readelf", "-n", self.path)))
        self.symbols = [(name, BASE + int(address, 16))
                        for address, name in re.findall(r"(\w+) [tT] (\w+)", tool("nm", self.path))]

    def at(self, name):
        return dict(self.symbols)[name]

    def recording(self, *chains, events=(), **identity):
        recording = Recording(*events).comm(1, 7, "p")
        recording.map(2, 7, BASE, 1 << 20, self.path, **(identity or {"build_id": self.build_id}))
        for chain in chains:
            recording.sample(3, 7, [self.at(step) if isinstance(step, str) else step for step in chain])
        return recording


@pytest.fixture
def program(tmp_path):
    return Program(tmp_path / "build", "-g")


def test_inlined_frames_files_and_lines_come_by_default(run, table, program):
    data = program.recording(["_ZN4shop5totalEi"]).file()
    assert run("fold", stdin=data).lines == ["p;shop::total;shop::tax 1"]
    assert run("fold", "--no-inline", stdin=data).lines == ["p;shop::total 1"]
    rows = table("top", "--by", "line", stdin=data)["rows"]
    source = str(program.path.with_name("app.cc"))
    assert {(row["function"], row["file"], row["line"]) for row in rows if row["line"]} == {
        ("shop::tax", source, 6), ("shop::total", source, 8)}


@pytest.mark.parametrize("flag, shown", [
    ("-g", ["init (a.c)", "init (b.cc)", "shop::total (app.cc:8)", "shop::total (app.cc:9)"]),
    ("-g0", ["init (a.c)", "init (b.cc)", "shop::total(double)", "shop::total(int)"])])
def test_overloads_and_static_functions_stay_apart(run, tmp_path, flag, shown):
    program = Program(tmp_path, flag)
    data = program.recording(*[[at] for name, at in program.symbols
                               if "total" in name or name == "init"]).file()
    assert sorted(re.findall(r"app +((?:init|shop::total).*)", run("top", stdin=data).stdout)) == shown


def test_static_functions_stay_apart_where_their_files_have_one_name(run, tmp_path):
    (tmp_path / "db").mkdir()
    other = SOURCES["a.c"].replace("int a(", "int main(")
    program = Program(tmp_path, sources={"a.c": SOURCES["a.c"], "db/a.c": other})
    data = program.recording(*[[at] for name, at in program.symbols if name == "init"]).file()
    assert sorted(re.findall(r"init .*", run("top", stdin=data).stdout)) == ["init (a.c#2)", "init (a.c)"]


@pytest.mark.parametrize("flag", ["-g", "-g0"])
def test_overloads_find_each_other_in_another_build(table, tmp_path, flag):
    for name, lead in ("old", ""), ("new", "\n"):
        program = Program(tmp_path / name, flag, sources=SOURCES | {"app.cc": lead + SOURCES["app.cc"]})
        recording = program.recording(["_ZN4shop5totalEi"], *[["_ZN4shop5totalEd"]] * 5)
        (tmp_path / f"{name}.data").write_bytes(recording.file())
    rows = table("top", tmp_path / "old.data", tmp_path / "new.data")["rows"]
    assert sorted(row["total"] for row in rows if row["function"] == "shop::total") == [2, 10]


def test_a_return_address_belongs_to_the_call_before_it(table, program):
    rows = table("top", "--by", "line", stdin=program.recording(["main", "next"]).file())["rows"]
    assert {(row["function"], row["line"]) for row in rows if row["line"]} == {("main", 15), ("give_up", 12)}


@pytest.mark.parametrize("flags", [[], ["-fcf-protection=full", "-Wl,-z,ibtplt"], ["-Wl,-z,now"]], ids=str)
def test_stubs_are_called_after_their_function(run, tmp_path, flags):
    if flags and os.uname().machine != "x86_64":
        pytest.skip("these layouts are x86's")
    program = Program(tmp_path, *flags)
    stubs = {name: BASE + int(at, 16) + 4 for at, name in re.findall(r"(\w+) <(\w+@plt)>:",
                                                                     tool("objdump", "-d", program.path))}
    assert "abort@plt" in stubs
    data = program.recording(*[[at] for at in stubs.values()]).file()
    assert run("fold", stdin=data).lines == sorted(f"p;{name} 1" for name in stubs)


def change(program):
    program.path.rename(program.path.with_name("old"))
    Program(program.path.parent, sources={"new.c": "int impostor(void) { return 1; } int main(void) {}"})


@pytest.mark.parametrize("known_by", ["mapping", "header", "later record", "inode"])
def test_a_changed_binary_is_named_and_never_used(run, program, known_by):
    identity = {"mapping": {}, "inode": {"inode": program.path.stat().st_ino}}.get(known_by, {"inode": 0})
    recording = program.recording(["main"], ["_start"], **identity)
    if known_by in ("header", "later record"):
        recording.list_build_id(program.path, program.build_id)
    if known_by == "later record":
        recording.records.insert(2, b"\x43" + recording.build_ids[1:])
        recording.build_ids = b""
    data = recording.pipe() if known_by == "later record" else recording.file()
    assert run("fold", stdin=data).lines == ["p;_start 1", "p;main 1"]
    change(program)
    result = run("fold", stdin=data)
    assert result.lines == ["p;[app] 2"]
    assert re.search(f"changed.* since the recording.*{program.path}", result.stderr)
    expected = ["p;[app] 2"] if known_by == "inode" else ["p;_start 1", "p;main 1"]
    assert run("fold", "--symbols", program.path.parent, stdin=data).lines == expected


def test_without_a_build_id_a_file_written_after_the_recording_is_not_used(run, program, tmp_path):
    (tmp_path / "perf.data").write_bytes(program.recording(["main"], inode=program.path.stat().st_ino).file())
    assert run("fold", tmp_path / "perf.data").lines == ["p;main 1"]
    os.utime(program.path, (0, (tmp_path / "perf.data").stat().st_mtime + 5))
    assert run("fold", tmp_path / "perf.data").lines == ["p;[app] 1"]


def cache_entry(folder, build_id):
    entry = folder / ".build-id" / build_id[:2] / build_id[2:]
    entry.mkdir(parents=True)
    return entry


def test_perfs_cache_has_the_old_build(run, program, tmp_path):
    data = program.recording(["main"]).file()
    program.path.rename(cache_entry(tmp_path / ".debug", program.build_id) / "elf")
    missing = run("fold", stdin=data)
    assert missing.lines == ["p;[app] 1"]
    assert f"{program.path} (build id {program.build_id})" in missing.stderr
    for env in ({"HOME": tmp_path}, {"PERF_BUILDID_DIR": tmp_path / ".debug"}):
        result = run("fold", stdin=data, env=env)
        assert (result.lines, result.stderr) == (["p;main 1"], "")


def test_a_stripped_binary_finds_its_compressed_debug_file(run, program):
    data, debug = program.recording(["_ZN4shop5totalEi"]).file(), program.path.with_suffix(".debug")
    tool("objcopy", "--only-keep-debug", "--compress-debug-sections", program.path, debug)
    tool("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", program.path)
    assert run("fold", stdin=data).lines == ["p;shop::total;shop::tax 1"]
    debug.unlink()
    result = run("fold", stdin=data)
    assert result.lines == ["p;[app] 1"] and "no symbols or debug information in" in result.stderr


def test_a_program_without_debug_information_is_named_when_lines_are_asked_for(run, tmp_path):
    program = Program(tmp_path, "-g0")
    data = program.recording([1, "main"]).file()
    said = run("top", "--by", "line", stdin=data).stderr
    assert f"no lines or inlined frames, in {program.path}; build with -g" in said
    assert "build with -g" not in run("top", stdin=data).stderr


def test_a_saved_profile_stands_alone_or_is_named_later(run, program, tmp_path):
    data = program.recording(["_ZN4shop5totalEi"]).file()
    run("convert", "-o", tmp_path / "named.mill", stdin=data, status=0)
    shutil.move(program.path.parent, tmp_path / "moved")
    run("convert", "-o", tmp_path / "bare.mill", stdin=data, status=0)
    assert run("fold", tmp_path / "named.mill").lines == ["p;shop::total;shop::tax 1"]
    assert run("fold", "--demangle", "--symbols", tmp_path / "moved", tmp_path / "bare.mill").lines == [
        "p;shop::total(int);shop::tax 1"]


def test_a_mapped_path_that_is_a_pipe_is_not_opened(run, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    data = Recording().comm(1, 7, "p").map(2, 7, BASE, 4096, tmp_path / "pipe").sample(3, 7, [BASE]).file()
    assert run("fold", stdin=data).lines == ["p;[pipe] 1"]


RULES = """
.text
.globl main
.macro function name, rules:vararg
.type \\name, @function; \\name: .cfi_startproc; \\rules; nop; nop; .cfi_endproc; .size \\name, 2
.endm
function main, .cfi_undefined rip
function pushes_rbx, .cfi_escape 0x0e, 16, 0x83, 2
function uses_rbx, .cfi_def_cfa rbx, 8
function by_expression, .cfi_escape 0x0f, 5, 0x77, 0, 0x06, 0x38, 0x22
function stays, .cfi_escape 0x0e, 0, 0x08, 16
function climbs, .cfi_same_value rip
function jumps_back, .cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff
function lacks_operands, .cfi_escape 0x0f, 1, 0x22
function strange_register, .cfi_def_cfa 99, 8
.section .note.GNU-stack
"""


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="the rules are x86's")
@pytest.mark.parametrize("leaf, stack, expected", [
    ("pushes_rbx", [0x818, "uses_rbx", 0, "main"], "main;uses_rbx;pushes_rbx"),
    ("by_expression", [0x810, 0, "main"], "main;by_expression"),
    ("pushes_rbx", [0x818], "[unknown];pushes_rbx"),
    ("stays", [0], "[unknown];stays"),
    ("climbs", [0], "[unknown];climbs;[app];[app]"),
    ("jumps_back", ["main"], "[unknown];jumps_back"),
    ("lacks_operands", ["main"], "[unknown];lacks_operands"),
    ("strange_register", ["main"], "[unknown];strange_register"),
])
def test_unwind_rules(run, tmp_path, leaf, stack, expected):
    program = Program(tmp_path, sources={"rules.s": RULES})
    recording = program.recording(events=[Event(fields=pd.USUAL | pd.REGISTERS | pd.STACK,
                                                registers=pd.X86_REGISTERS)])
    recording.sample(3, 7, registers=pd.x86_registers(program.at(leaf) + 1, 0x800),
                     stack=words(*(program.at(word) + 2 if isinstance(word, str) else word
                                   for word in stack)))
    assert run("fold", stdin=recording.file()).lines == [f"p;{expected.replace('[app]', leaf)} 1"]


KERNEL_ID, TEXT = "ab" * 20, 0xFFFFFFFF81000000
KALLSYMS = """\
{0:x} T _text
{0:x} T startup
{1:x} t vfs_read
{2:x} T _etext
ffffffffc0001000 t snd_play\t[snd_hda]
ffffffffc0009000 t other\t[other]
"""


@pytest.mark.parametrize("shift, module_frame", [(0, "snd_play"), (0x200000, "[snd-hda.ko.xz]")])
def test_the_kernel_is_named_from_its_saved_list_wherever_it_lay(run, tmp_path, shift, module_frame):
    (cache_entry(tmp_path, KERNEL_ID) / "kallsyms").write_text(
        KALLSYMS.format(*(TEXT + shift + offset for offset in (0, 0x100, 0x900))))
    recording = Recording().comm(1, 7, "p").map(0, -1, TEXT, 0x900, "[kernel.kallsyms]_text", TEXT, KERNEL_ID,
                                                mode=1)
    recording.map(0, -1, 0xFFFFFFFFC0001000, 0x2000, "/lib/snd-hda.ko.xz", mode=1)
    recording.other(17, 2, 7, struct.pack("<QIHH16s", 0xFFFFFFFFC0100000, 64, 1, 0, b"bpf_prog_1_count"))
    data = recording.sample(3, 7, kernel=[0xFFFFFFFFC0100004, 0xFFFFFFFFC0001010, TEXT + 0x110, TEXT
                                          + 8]).file()
    assert run("fold", "--kernel", stdin=data, env={"PERF_BUILDID_DIR": tmp_path}).lines == [
        f"p;startup_[k];vfs_read_[k];{module_frame}_[k];bpf_prog_1_count_[k] 1"]
    elsewhere = run("fold", stdin=data)
    assert "p;[[kernel.kallsyms]];[[kernel.kallsyms]];" in elsewhere.stdout
    assert "no names in [kernel" in elsewhere.stderr


@pytest.fixture
def perf_map():
    """No process has such an id."""
    pid = 10**9 + os.getpid()
    path = Path(f"/tmp/perf-{pid}.map")
    yield pid, path
    path.unlink(missing_ok=True)


def test_a_perf_map_names_code_without_a_file(run, perf_map):
    pid, path = perf_map
    recording = Recording().comm(1, pid, "java").map(2, pid, 0x1000, 0x1000, "//anon")
    data = recording.sample(3, pid, [0x1010, 0x1140, 0x1800]).file()
    assert f"no names for compiled code in {path}" in run("fold", stdin=data).stderr
    path.write_bytes(b"1000 80 stale\r\nnonsense\n0x1000 0x40 Lshop/Cart;::add->tax\r\n"
                     b"1100 40 JS:*main a.js:1")
    assert run("fold", "--jit", stdin=data).lines == [
        f"java;[{path.name}]_[j];JS:*main a.js:1_[j];shop/Cart:::add_[j];tax_[i] 1"]


def test_a_pipe_waits_for_a_map_that_is_written_at_the_end(perf_map):
    pid, path = perf_map
    recording = Recording().comm(1, pid, "p").map(2, pid, 0x1000, 0x1000, "//anon")
    for ns in range(3, 60003):
        recording.sample(ns, pid, [0x1010]).add(pd.ROUND)
    with subprocess.Popen([BINARY, "fold"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          env=environment()) as process:
        process.stdin.write(recording.pipe())
        process.stdin.flush()
        path.write_text("1000 40 late\n")
        assert process.communicate()[0] == b"p;late 60000\n"


@pytest.mark.parametrize("flags, expected", [
    (pd.OWN_CLOCK, ["p;[jit-7.dump] 1", "p;first 2", "p;second 4"]), (0, ["p;first 1", "p;second 6"])])
def test_jitdump_tells_which_code_was_there_at_the_time(run, tmp_path, flags, expected):
    def entry(kind, ns, body):
        return struct.pack("<IIQ", kind, 24 + len(body), ns) + words(7) + body

    (tmp_path / "jit-7.dump").write_bytes(
        struct.pack("<6I2Q", 0x4A695444, 1, 40, 62, 0, 7, 0, 0)
        + entry(0, 10, words(0x1000, 0x1000, 0x40, 1) + b"first\0" + bytes(9000))
        + entry(2, 11, words(0x1000))
        + entry(1, 20, words(0x1800, 0x1000, 0x1800, 0x40, 1))
        + entry(0, 30, words(0x1000, 0x1000, 0x20, 2) + b"second\0") + entry(0, 40, words(0x1000))[:-3])
    recording = Recording(Event(flags=flags)).comm(1, 7, "p").map(2, 7, 0x1000, 0x1000, "//anon")
    recording.map(3, 7, 0x9000, 0x1000, tmp_path / "jit-7.dump").sample(25, 7, [0x1810])
    recording.sample(5, 7, [0x1010]).sample(15, 7, [0x1010]).sample(35, 7, [0x1010], 4)
    assert run("fold", stdin=recording.file()).lines == expected
