"""Each run keeps its time, and counts once however it comes to a store."""

import json
import os
import shutil
from pathlib import Path

import pytest
from command import read_table, run_command
from pprof_files import Builder
from shards_fixture import shards  # noqa: F401
from stores import Store, store_of_each_sort
from xhprof_runs import serialize, xhgui_line

store = store_of_each_sort

TESTS = Path(__file__).parents[1]
APPENDED_TRACES = TESTS / "fixtures/xdebug-trace/appended.xt.zst"
MARCH = 1772323200  # 2026-03-01T00:00:00Z
DAY = 86400


def request(wall_us, **more):
    return {"main()": {"ct": 1, "wt": wall_us, **more}}


def saved(path, content, time_s=None):
    path.write_bytes(content)
    if time_s:
        os.utime(path, (time_s, time_s))
    return path


def untimed(*values):
    return b"".join(serialize(request(value)) for value in values)


def runs_of(answer):
    return sorted((row["time"], row["run"], row["total"], row.get("path")) for row in answer["rows"])


def test_each_request_keeps_its_time(store, tmp_path):
    lines = [xhgui_line(request(10**day), seconds=MARCH + day * DAY) for day in range(3)]
    store.push(saved(tmp_path / "a.jsonl", b"".join(lines)))
    store.drop("--older-than", "2026-03-02T00:00Z")
    assert store.table("top")["total"] == 110
    assert store.table("top", "--since", "2026-03-03T00:00Z")["total"] == 100


def test_each_appended_trace_keeps_its_time(store):
    store.push(APPENDED_TRACES)
    assert store.table("top", "--since", "2026-12-25T11:02:32Z")["total"] == 1100


def test_overlapping_exports_count_once_whatever_else_they_hold(store, tmp_path):
    recursive = request(1) | {"main()==>f": {"ct": 1, "wt": 1}, "f==>f": {"ct": 1, "wt": 0}}
    runs = [recursive, request(10), request(100, cpu=5), request(1000)]
    lines = [xhgui_line(run, seconds=MARCH + n) for n, run in enumerate(runs)]
    for first, end in (0, 2), (1, 3), (2, 4), (3, 4):
        store.push(saved(tmp_path / f"{first}.jsonl", b"".join(lines[first:end])))
    assert store.table("top")["total"] == 1111


def test_requests_that_look_the_same_all_count_once(store, tmp_path):
    twin, other = xhgui_line(request(1), seconds=MARCH), xhgui_line(request(10), seconds=MARCH - 1)
    for name, content in ("a", twin), ("b", other + twin + twin), ("c", twin + twin):
        store.push(saved(tmp_path / name, content))
    assert store.table("top")["total"] == 12


@pytest.mark.parametrize("content", [b"main;idle 100\n", untimed(40, 60)], ids=["one run", "two runs"])
def test_equal_files_of_different_days_all_count_once(store, tmp_path, content):
    files = [saved(tmp_path / str(day), content, MARCH + day * DAY) for day in range(4)]
    store.push(*files[:2])
    for file in files[2:] + files:
        store.push(file)
    assert store.table("top")["total"] == 400


@pytest.mark.parametrize("keeps_times", [False, True], ids=["in place", "as a copy"])
def test_untimed_runs_count_once_when_their_file_grows(store, tmp_path, keeps_times):
    values = [1, 10, 10, 100]
    for count in 1, 2, 2, 3, 4, 4:
        file = tmp_path / "runs"
        if not file.exists() or file.read_bytes() != untimed(*values[:count]):
            saved(file, untimed(*values[:count]), keeps_times and MARCH + count * DAY)
        store.push(file)
        assert store.table("top")["total"] == sum(values[:count])


def test_two_states_of_a_file_in_one_push(store, tmp_path):
    store.push(saved(tmp_path / "later", untimed(1, 10, 100), MARCH + 1),
               saved(tmp_path / "earlier", untimed(1, 10), MARCH))
    assert store.table("top")["total"] == 111


def mixed_inputs(folder):
    folder.mkdir()
    saved(folder / "a.folded", b"main;idle 100\n", MARCH + 0.25)
    saved(folder / "b.jsonl", b"".join(xhgui_line(request(n), f"/p{n}?q", MARCH + n) for n in (1, 2)))
    saved(folder / "c.xhprof", untimed(3, 3), MARCH + DAY)
    shutil.copy(APPENDED_TRACES, folder)
    builder = Builder(("wall", "microseconds"))
    builder.sample(["main"], [7], ("path", "/user/42?key=1"))
    saved(folder / "e.pb", builder.encode(), MARCH + 5)
    return folder


def test_a_run_is_the_same_as_a_file_converted_merged_and_stored(store, tmp_path):
    inputs, merged = mixed_inputs(tmp_path / "in"), tmp_path / "all.mill"
    run_command("merge", inputs, "--keep-runs", "-o", merged, status=0)
    assert run_command("convert", merged, "--to", "mill").raw == merged.read_bytes()
    assert "stored 9 profiles" in store.push(merged).stderr
    assert "stored 0 profiles" in store.push(inputs).stderr
    for metric in "wall", "unknown":
        expected = [row[:3] for row in runs_of(read_table("runs", "-m", metric, inputs))]
        assert expected == [row[:3] for row in runs_of(read_table("runs", "-m", metric, merged))]
        assert expected == [row[:3] for row in runs_of(store.table("runs", "-m", metric))]


def test_a_converted_file_takes_labels_as_its_source_does(store, tmp_path):
    file = saved(tmp_path / "a", b"main 1\n", MARCH)
    run_command("convert", file, "-o", tmp_path / "a.mill", status=0)
    store.push("--label", "host=a", file, tmp_path / "a.mill")
    store.push(tmp_path / "a.mill")
    assert store.fold() == ["main 2"]


def test_parts_of_a_run_are_other_runs(store, tmp_path):
    file = saved(tmp_path / "a", b"main;f 1\nmain;g 10\n", MARCH)
    run_command("convert", file, "-o", tmp_path / "a.mill", status=0)
    for name in "fg":
        run_command("convert", tmp_path / "a.mill", "--focus", name, "-o", tmp_path / f"{name}.mill")
        store.push(tmp_path / f"{name}.mill")
    assert store.fold("--until", "2026-03-02T00:00Z") == ["main;f 1", "main;g 10"]


def test_a_segment_read_as_a_file_has_its_stored_runs(tmp_path):
    store = Store(str(tmp_path / "store"))
    store.push("--label", "host=a", mixed_inputs(tmp_path / "in") / "b.jsonl")
    (segment,) = (tmp_path / "store").glob("*/*/*.mill")
    assert runs_of(read_table("runs", segment)) == runs_of(store.table("runs"))
    assert [row[3] for row in runs_of(store.table("runs"))] == ["/p1", "/p2"]


@pytest.mark.parametrize(("name", "total"), [
    ("xhgui.jsonl", 111), ("untimed.json", 21), ("idle.folded", 100), ("appended.xt.zst", 3945)])
def test_what_the_first_release_stored_is_known(store, tmp_path, name, total):
    service, old = name.split(".")[0], TESTS / "stores/folder-1-runs"
    source = APPENDED_TRACES if service == "appended" else TESTS / "stores/folder-1-inputs" / name
    if "://" in store.location:
        store.push(*old.glob(f"{service}/*/*.mill"), service=service)
    else:
        shutil.copytree(old, store.location)
    file = saved(tmp_path / name, source.read_bytes(), 1772366400.5)
    assert "stored 0 profiles" in store.push(file, service=service).stderr
    if service != "xhgui":  # whose URLs are lost in converting
        run_command("convert", file, "-o", tmp_path / "a.mill", status=0)
        assert "stored 0 profiles" in store.push(tmp_path / "a.mill", service=service).stderr
    assert store.table("top", service=service)["total"] == total
    added = {"xhgui": xhgui_line(request(1000), seconds=MARCH + 9 * DAY),
             "untimed": json.dumps(request(1000)).encode(), "idle": b""}.get(service)
    if added is not None:
        store.push(saved(file, file.read_bytes() + added, MARCH + 9 * DAY), service=service)
        assert store.table("top", service=service)["total"] == total + (1000 if added else 100)
