"""--symbols, on a program that the tests compile. addr2line gives the expected answers."""

import re
import shutil
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest
from protobuf import message

SOURCE = """\
volatile int sink;
namespace ns {
inline __attribute__((always_inline)) void inner(int n) {
    sink = n * 3;
}
inline __attribute__((always_inline)) void middle(int n) {
    for (int i = 0; i < n; i++)
        inner(i);
    sink = n;
}
__attribute__((noinline)) void work(int n) {
    middle(n);
    sink = 7;
}
static __attribute__((noinline)) void hidden() {
    sink = 9;
}
}
int main(int argc, char **) {
    ns::work(argc);
    ns::hidden();
}
"""
START = 0x7F0000000000
# The last has its code at an address that is not its offset in the file.
FLAGS = ["-gdwarf-5", "-gdwarf-4 -gz -no-pie", "-g -Wl,-Ttext-segment=0x20000"]


def tool(*args, cwd=None):
    return subprocess.run(list(map(str, args)), cwd=cwd, check=True, capture_output=True, text=True).stdout


@dataclass
class Program:
    path: Path
    build_id: str
    code_offset: int
    code_address: int
    addresses: list

    def pprof(self, build_id=None):
        offset = self.code_offset & ~0xFFF
        first = self.code_address & ~0xFFF
        strings = ["", "samples", "count", "/opt/app", self.build_id if build_id is None else build_id]
        numbered = list(enumerate(self.addresses, 1))
        return message(
            (1, message((1, 1), (2, 2))),
            (2, [message((1, i), (2, 1)) for i, _ in numbered]),
            (3, message((1, 1), (2, START), (3, START + 2**20), (4, offset), (5, 3), (6, 4))),
            (4, [message((1, i), (2, 1), (3, START + address - first)) for i, address in numbered]),
            (6, strings))

    def perfetto(self):
        mapping = message((1, 1), (2, 1), (4, START), (5, START + 2**20), (7, 1), (8, self.code_offset),
                          (6, self.code_address - self.code_offset))
        numbered = list(enumerate(self.addresses, 1))
        interned = message(
            (16, message((1, 1), (2, bytes.fromhex(self.build_id)))), (17, message((1, 1), (2, "app"))),
            (19, mapping), (6, [message((1, i), (3, 1), (4, address)) for i, address in numbered]),
            (7, [message((1, i), (2, i)) for i, _ in numbered]))
        samples = [message((8, i), (10, 1), (66, message((2, 1), (3, 1), (4, i)))) for i, _ in numbered]
        return message((1, [message((10, 1), (13, 1), (12, interned)), *samples]))

    def sites(self):
        """For each address, (function, file, line), outermost first."""
        for address in self.addresses:
            lines = tool("addr2line", "-fi", "-e", self.path, hex(address)).splitlines()
            places = [line.split(" (")[0].rsplit(":", 1) for line in lines[1::2]]
            yield [(name, file, int(line)) for name, (file, line) in zip(lines[::2], places)][::-1]

    def folded(self):
        stacks = Counter(";".join(name for name, _, _ in sites) for sites in self.sites())
        return sorted(f"{stack} {count}" for stack, count in stacks.items())


def compile_program(folder, flags, source=SOURCE):
    (folder / "app.cc").write_text(source)
    tool("g++", "-O1", "-Wl,--build-id", *flags.split(), "app.cc", "-o", "app", cwd=folder)
    headers = tool("readelf", "-Wnl", folder / "app")
    offset, address = re.search(r"LOAD +(\w+) (\w+) .* R E ", headers).groups()
    functions = re.findall(r"(\w+) (\w+) [tT] (?:main|_Z\w+)$", tool("nm", "-S", folder / "app"), re.M)
    addresses = [int(start, 16) + i for start, size in functions for i in range(0, int(size, 16), 2)]
    return Program(folder / "app", re.search(r"Build ID: (\w+)", headers)[1], int(offset, 16),
                   int(address, 16), addresses)


@pytest.fixture(scope="module", params=FLAGS)
def program(request, tmp_path_factory):
    return compile_program(tmp_path_factory.mktemp("program"), request.param)


@pytest.mark.parametrize("form", ["pprof", "perfetto"])
def test_names_lines_and_inlined_frames(run, table, program, form):
    data, option = getattr(program, form)(), ("--symbols", program.path.parent)
    result = run("fold", *option, stdin=data)
    assert (result.lines, result.stderr) == (program.folded(), "")
    assert "_ZN2ns4workEi;_ZN2ns6middleEi;_ZN2ns5innerEi " in result.stdout
    rows = table("top", "--by", "line", *option, stdin=data)["rows"]
    assert {(row["function"], row["file"], row["line"]): row["total"] for row in rows} == Counter(
        site for sites in program.sites() for site in sites)


@pytest.mark.parametrize("with_stripped", [False, True])
def test_a_separate_debug_file(run, program, tmp_path, with_stripped):
    folder = tmp_path / "debug" / ".build-id" / program.build_id[:2]
    folder.mkdir(parents=True)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "cut").write_bytes(program.path.read_bytes()[:100])
    tool("objcopy", "--only-keep-debug", program.path, folder / f"{program.build_id[2:]}.debug")
    if with_stripped:
        tool("strip", program.path, "-o", tmp_path / "bin" / "app")
    result = run("fold", "--symbols", "bin", "--symbols", "debug", stdin=program.pprof(), cwd=tmp_path)
    assert result.lines == program.folded()


def test_a_symbol_table_alone_gives_names(run, program, tmp_path):
    tool("strip", "--strip-debug", program.path, "-o", tmp_path / "app")
    lines = run("fold", "--demangle", "--symbols", tmp_path, stdin=program.pprof()).lines
    assert [line.split()[0] for line in lines] == ["main", "ns::hidden()", "ns::work(int)"]


def test_converting_keeps_the_symbols(run, program):
    converted = run("convert", "--to", "pprof", "--symbols", program.path, stdin=program.pprof(), status=0)
    assert run("fold", stdin=converted.raw).lines == program.folded()


@pytest.mark.parametrize("build_id, warning", [("abcd", "no file has build id abcd"), ("", "no build id"),
                                               (None, "is it stripped?")])
def test_a_module_without_symbols_is_named(run, program, tmp_path, build_id, warning):
    tool("strip", program.path, "-o", tmp_path / "app")
    result = run("fold", "--symbols", tmp_path, stdin=program.pprof(build_id), status=0)
    assert result.lines == [f"[app] {len(program.addresses)}"]
    assert warning in result.stderr and result.stderr.count("/opt/app") == 1


def test_functions_match_across_builds(table, program, tmp_path):
    moved = compile_program(tmp_path, "-g", "\n\n" + SOURCE)
    shutil.copy(program.path, tmp_path / "old")
    (tmp_path / "a.pb").write_bytes(program.pprof())
    (tmp_path / "b.pb").write_bytes(moved.pprof())
    names = [row["function"] for row in table("top", "a.pb", "b.pb", "--symbols", ".", cwd=tmp_path)["rows"]]
    assert len(names) == len(set(names)) == 5


def test_pprof_and_perfetto_together(table, program, tmp_path):
    (tmp_path / "a").write_bytes(program.pprof())
    (tmp_path / "b").write_bytes(program.perfetto())
    rows = table("top", tmp_path, "-m", "samples", "--symbols", program.path)["rows"]
    assert {row["function"]: row["self"] for row in rows} == Counter(
        2 * [sites[-1][0] for sites in program.sites()])


def test_a_missing_folder_is_an_error(run, tmp_path):
    assert "nowhere" in run("top", "--symbols", tmp_path / "nowhere", stdin="a 1\n", status=1).stderr
