"""The Firefox Profiler's processed and Gecko forms, in all their versions, and samply's sidecar."""

import json
import subprocess

import pytest

LIB = {"name": "shop", "path": "/srv/shop/shop", "breakpadId": "AA5649EE711802C27CC9B9B061F1A3A40"}
FOLDED = ["main 1", "main;pay 2"]


def processed(version=49, names=("main", "pay"), meta=None, address=0x1010, lib=LIB, **samples):
    """main calls pay, which has two of the three samples."""
    tables = {"stackTable": {"frame": [0, 1], "prefix": [None, 0]},
              "frameTable": {"func": [0, 1], "address": [-1, address], "line": [4, 12]},
              "funcTable": {"name": [0, 1], "resource": [-1, 0], "fileName": [2, 2], "lineNumber": [3, 10]},
              "resourceTable": {"lib": [0], "name": [0]}}
    thread = {"name": "worker", "processName": "shop", "pid": "7.1", "tid": 8,
              "samples": {"stack": [1, 0, 1], "time": [5, 6.5, 8.000001], **samples}}
    shared = {}
    profile = {"meta": {"preprocessedProfileVersion": version, "startTime": 1.7e12, **(meta or {})},
               "threads": [thread], "shared": shared}
    (profile if version >= 41 else thread)["libs"] = [lib]
    if version >= 50:
        del thread["samples"]["time"]
        thread["samples"]["timeDeltas"] = [5, 1.5, 1.500001]
    (shared if version >= 56 else thread)["stringArray"] = [*names, "shop.js"]
    if version >= 58:
        del tables["funcTable"]["fileName"]
        tables["funcTable"]["source"], shared["sources"] = [0, 0], {"filename": [2]}
    if version >= 66:
        tables["stackTable"] = {"frame": [0, 1], "prefixOffset": [0, 1]}
    if version >= 70:
        del tables["resourceTable"]["lib"]
        tables["frameTable"]["lib"] = [-1, 0]
    (shared if version >= 60 else thread).update(tables)
    return profile


def gecko(*locations, start=1000, samples=None, **members):
    """One stack of the given locations, sampled once."""
    depths = range(len(locations))
    thread = {"name": "GeckoMain", "pid": start, "tid": start,
              "samples": samples or {"schema": {"time": 0, "stack": 1}, "data": [[2, depths[-1]]]},
              "stackTable": {"schema": {"frame": 0, "prefix": 1},
                             "data": [[at, at - 1] if at else [0] for at in depths]},
              "frameTable": {"schema": {"location": 0, "line": 1}, "data": [[at] for at in depths]},
              "stringTable": locations}
    return {"meta": {"version": 27, "stackwalk": 1, "startTime": start}, "threads": [thread], **members}


@pytest.fixture
def fold(run):
    return lambda profile, *args: run("fold", "--strict", *args, stdin=json.dumps(profile), status=0).lines


@pytest.fixture
def rows(table):
    return lambda profile, *args: table(*args, stdin=json.dumps(profile))["rows"]


@pytest.mark.parametrize("version", [24, 49, 50, 56, 58, 60, 66, 70])
@pytest.mark.parametrize("sort_keys", [False, True])
def test_each_layout_gives_stacks_files_libraries_and_times(run, rows, version, sort_keys):
    profile = processed(version)
    assert run("fold", stdin=json.dumps(profile, sort_keys=sort_keys), status=0).lines == FOLDED
    pay = rows(profile, "top")[0]
    assert (pay["function"], pay["file"], pay["line"], pay["module"]) == ("pay", "shop.js", 10, LIB["path"])
    assert rows(profile, "top", "--by", "line")[0]["line"] == 12
    assert [row["ts"] for row in rows(profile, "events")] == [0, 1_500_000, 3_000_001]


@pytest.mark.parametrize("where", ["pid == 7", "tid == 8", 'thread == "worker"', 'process == "shop"'])
def test_labels(fold, where):
    profile = processed()
    profile["threads"].append({**profile["threads"][0], "pid": 1, "tid": 1, "name": "x", "processName": "x"})
    assert fold(profile, "--where", where) == FOLDED


@pytest.mark.parametrize("samples, metric, unit, total", [
    ({"weight": None, "weightType": "tracing-ms"}, "samples", "count", 3),
    ({"weight": [5, -1, 0.25]}, "samples", "count", 4.25),
    ({"duration": [5, 1, 2]}, "samples", "count", 8),
    ({"weight": [1.5, 2, 0.000001], "weightType": "tracing-ms"}, "wall", "ns", 3_500_001),
    ({"weight": [2**40, 2, 1], "weightType": "bytes"}, "bytes", "bytes", 2**40 + 3)])
def test_weights(table, samples, metric, unit, total):
    answer = table("top", stdin=json.dumps(processed(**samples)))
    assert (answer["metric"], answer["unit"], answer["total"]) == (metric, unit, total)


@pytest.mark.parametrize("written, metric, unit", [
    ("µs", "cpu", "us"), ("ns", "cpu", "ns"), ("variable CPU cycles", "cycles", "count")])
def test_cpu_units(table, written, metric, unit):
    profile = processed(meta={"sampleUnits": {"threadCPUDelta": written}}, threadCPUDelta=[None, 30, 400])
    answer = table("top", "-m", metric, stdin=json.dumps(profile))
    assert (answer["unit"], answer["total"], answer["rows"][0]["self"]) == (unit, 430, 400)


def test_columns_of_other_things_can_come_first(fold):
    profile = processed(60)
    shared = {"sourceLocationTable": {"other": ["a", True, {}]}, **profile.pop("shared")}
    assert fold({"shared": shared, **profile}) == FOLDED


def test_a_sample_without_a_stack_counts_in_no_function(table):
    answer = table("top", "--strict", stdin=json.dumps(processed(stack=[1, None, 1])))
    assert (answer["total"], sum(row["self"] for row in answer["rows"])) == (3, 2)


def test_pythons_first_lines_do_not_split_a_function(rows):
    profile, other = processed(meta={"product": "Python"}), processed()["threads"][0]
    other["funcTable"]["lineNumber"] = [4, 12]
    profile["threads"].append(other)
    assert [(row["function"], row["self"]) for row in rows(profile, "top")] == [("pay", 4), ("main", 2)]


def test_what_is_not_read_is_counted(run):
    profile = {**processed(threadCPUDelta=[1, 2, 3]), "counters": [{}, {}]}
    profile["threads"][0].update(markers={"data": [None], "length": 1}, nativeAllocations={"length": 9})
    assert ("markers (1), nativeAllocations (9), counters (2), CPU times of unknown unit (3)"
            in run("top", "--strict", stdin=json.dumps(profile), status=0).stderr)


@pytest.mark.parametrize("location, name, file, line, module", [
    ("f(int) const (in /lib/a.so)", "f(int) const", None, None, "/lib/a.so"),
    ("f (in a.so) + 96", "f", None, None, "a.so"),
    ("f (in a.so) (f.c:3)", "f", None, None, "a.so"),
    ("get x (http://shop:8000/a(1).js:3:9)[12]", "get x", "http://shop:8000/a(1).js", 3, None),
    ("f (loader.js -> a.js:3)", "f", "a.js", 3, None),
    ("http://shop/a.js:1:1", "http://shop/a.js", "http://shop/a.js", 1, None),
    ("slots[3]", "slots[3]", None, None, None),
    ("(root)", "(root)", None, None, None),
    ("0x7010", "[shop]", None, None, "/srv/shop/shop"),
    ("0x9000", "[unknown]", None, None, None)])
def test_gecko_locations(rows, location, name, file, line, module):
    row = rows(gecko(location, libs=[{**LIB, "start": 0x7000, "end": 0x9000}]), "top")[0]
    assert [row.get(key) or None for key in ("function", "file", "line", "module")] == [
        name, file, line, module]


def test_gecko_rows_can_be_short_and_precede_their_schema(run):
    samples = {"schema": {"stack": 0, "time": 1, "eventDelay": 2, "threadCPUDelta": 3},
               "data": [[1, 0], [1, 1, 0.5, 70], [0, 2, None, 5], [1, 3]]}
    profile = gecko("main", "pay", samples=samples)
    profile["meta"]["sampleUnits"] = {"threadCPUDelta": "ns"}
    text = json.dumps(profile, sort_keys=True)
    assert run("fold", stdin=text, status=0).lines == ["main 1", "main;pay 3"]
    assert run("fold", "-m", "cpu", stdin=text, status=0).lines == ["main 5", "main;pay 70"]


def test_processes_nest_and_share_a_clock(fold, rows):
    profile = gecko("parent", processes=[gecko("child", start=1010, processes=[gecko("leaf", start=1005)])])
    assert fold({"label": "", "profile": profile}) == ["child 1", "leaf 1", "parent 1"]
    assert [(row["pid"], row["ts"]) for row in rows(profile, "events")] == [
        (1000, 0), (1005, 5_000_000), (1010, 10_000_000)]


def test_old_gecko_has_libraries_and_processes_in_strings(fold):
    child = gecko("0x10", libs=json.dumps([{"name": "/bin/tab", "start": 0, "end": 32}]))
    profile = gecko("parent")
    profile["threads"].append(json.dumps(child))
    assert fold(profile) == ["[tab] 1", "parent 1"]


SIDECAR = {"string_table": ["other", "pay(int)"], "data": [
    {"debug_id": "00000000-7118-02c2-7cc9-b9b061f1a3a4", "symbol_table": [{"symbol": 0}],
     "known_addresses": [[0x1010, 0]]},
    {"symbol_table": [{"rva": 16, "symbol": 0}, {"rva": 0x1000, "symbol": 1, "frames": [{"function": 0}]}],
     "known_addresses": [[16, 0], [0x1010, 1], [0x2000, 0]],
     "debug_id": "aa5649ee-7118-02c2-7cc9-b9b061f1a3a4"}]}


@pytest.mark.parametrize("name, sidecar, address, leaf", [
    ("a.json", "a.syms.json", 0x1010, "pay(int)"),
    ("a.json.gz", "a.json.syms.json", 0x1010, "pay(int)"),
    ("a", "a.syms.json", 0x2000, "other"),
    ("a.json", "a.syms.json", 0x1011, "[shop]"),
    ("a.json", "b.syms.json", 0x1010, "[shop]")])
def test_the_sidecar_names_addresses(run, tmp_path, name, sidecar, address, leaf):
    (folder := tmp_path / "v1.2").mkdir()
    (folder / name).write_text(json.dumps(processed(names=("main", hex(address)), address=address)))
    (folder / sidecar).write_text(json.dumps(SIDECAR))
    for path in folder / name, folder:
        result = run("fold", "--strict", path, status=0)
        assert (result.lines, result.stderr) == (["main 1", f"main;{leaf} 2"], "")


def test_a_broken_sidecar_is_damage(table, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(processed(names=("main", "0x1010"))))
    (tmp_path / "a.syms.json").write_text(json.dumps(SIDECAR)[:-9])
    answer = table("top", tmp_path / "a.json")
    assert (answer["rows"][0]["function"], answer["damage"][0]["kind"]) == ("[shop]", "bad_sidecar")


@pytest.mark.parametrize("flags, base", [(["-pie", "-fpie"], 0), (["-no-pie"], 0x400000)])
def test_symbols_name_addresses_from_the_first_segment(fold, tmp_path, flags, base):
    """Gecko's caller is at a return address, which here is the first byte of the next function."""
    source = "void pay(void) {} int main(void) {}"
    subprocess.run(["cc", "-xc", "-", "-o", tmp_path / "shop", "-Wl,--build-id=0xab01ab01ab01ab01", *flags,
                    "-O0", f"-Wl,-Ttext-segment={base:#x}"], input=source, text=True, check=True)
    listing = subprocess.run(["nm", tmp_path / "shop"], capture_output=True, text=True, check=True).stdout
    main = next(int(line.split()[0], 16) for line in listing.splitlines() if line.endswith(" main")) - base
    lib = {**LIB, "codeId": "ab01ab01ab01ab01", "start": 0x7000, "end": 0x17000}
    profile = processed(names=("start", hex(main)), address=main, lib=lib)
    assert fold(profile, "--symbols", tmp_path / "shop") == ["start 1", "start;main 2"]
    profile = gecko(hex(0x7000 + main), hex(0x7000 + main), libs=[lib])
    assert fold(profile, "--symbols", tmp_path / "shop") == ["pay;main 1"]


def test_a_cut_file_gives_its_whole_threads_or_an_error(run):
    profile = processed(weight=[1, 1, 1])
    profile["threads"].append(processed(weight=[10, 10, 10])["threads"][0])
    text = json.dumps(profile)
    second = text.rindex('{"name": "worker"')
    for size in range(second, text.rindex('"frameTable"'), 13):
        result = run("fold", stdin=text[:size], status=0)
        assert result.lines == FOLDED and "cut" in result.stderr
    assert "cut short before any thread" in run("fold", stdin=text[:second // 2], status=1).stderr


@pytest.mark.parametrize("name, column, cells, text", [
    ("samples", "stack", [1, 2], "refers to a row that the tables lack"),
    ("samples", "stack", [-1], "refers to a row that the tables lack"),
    ("stackTable", "prefix", [None], "refers to a row that the tables lack"),
    ("stackTable", "frame", [0, 2], "refers to a row that the tables lack"),
    ("funcTable", "name", [0, 99], "refers to a row that the tables lack"),
    ("stackTable", "prefix", [1, 0], "is its own caller"),
    ("samples", "weight", [1, 1], "is no number, or too large"),
    ("samples", "weight", [1, float("nan"), 1], "is no number, or too large"),
    ("samples", "stack", ["1"], "expected"),
    ("samples", "stack", [], "no thread has samples")])
def test_bad_tables_are_refused(run, name, column, cells, text):
    profile = processed()
    profile["threads"][0][name][column] = cells
    error = run("top", stdin=json.dumps(profile), status=1).stderr
    assert text in error and "offset" in error
