"""DHAT's files, in each mode."""

import json

import pytest

FRAMES = ["[root]", "0x1: malloc (in /lib/vgpreload_dhat.so)", "0x2: load (a.c:7)", "0x3: main (a.c:20)"]
POINTS = [{"tb": 90, "tbk": 3, "mb": 70, "gb": 60, "eb": 30, "ebk": 1, "rb": 5, "wb": 6, "acc": [-2, 1],
           "fs": [1, 2, 3]},
          {"tb": 8, "tbk": 1, "mb": 8, "gb": 0, "eb": 8, "ebk": 1, "rb": 0, "wb": 1, "fs": [1, 3]}]


def dhat(points=None, frames=None, mode="heap", **options):
    return json.dumps({"dhatFileVersion": 2, "mode": mode, "cmd": "./shop", "pps": points or POINTS,
                       "ftbl": frames or FRAMES}, **options)


def totals(table, text):
    return {metric["name"]: metric["total"] for metric in table("info", stdin=text)["metrics"]}


@pytest.mark.parametrize("mode, expected", [
    ("heap", {"alloc_space": 98, "alloc_objects": 4, "inuse_space": 38, "inuse_objects": 2, "peak_space": 60,
              "read_bytes": 5, "written_bytes": 7}),
    ("copy", {"copied_bytes": 98, "copies": 4}), ("ad-hoc", {"units": 98, "events": 4}),
    ("rust-ad-hoc", {"units": 98, "events": 4})])
def test_metrics(table, mode, expected):
    assert totals(table, dhat(mode=mode)) == expected


def test_keys_come_in_any_order(run):
    assert run("fold", stdin=dhat(sort_keys=True, indent=1)).lines == ["main;load;malloc 90", "main;malloc 8"]


def test_heap_looks_past_the_allocator(table):
    rows = table("heap", stdin=dhat())["rows"]
    assert [(row["function"], row["peak_bytes"], row["leaked_bytes"], row["temporary_allocations"])
            for row in rows] == [("load", 60, 30, None), ("main", 0, 8, None)]


def test_rusts_crate(table):
    frames = ["[root]",
              "0x1: <alloc::alloc::Global as core::alloc::Allocator>::allocate (src/alloc.rs:241:9)",
              "0x2: shop::load (src/main.rs:7:5)"]
    answer = table("heap", stdin=dhat([{"tb": 9, "tbk": 1, "fs": [1, 2]}], frames, "rust-heap"))
    assert (answer["peak_bytes"], [row["function"] for row in answer["rows"]]) == (None, ["shop::load"])


def test_joined_files_are_runs(table):
    answer = table("heap", stdin=f"{dhat()}\n{dhat()}\n")
    assert (answer["allocated_bytes"], answer["peak_bytes"]) == (196, 60)


@pytest.mark.parametrize("end, expected", [('"0x3', ["load;malloc 90", "malloc 8"]),
                                           ('"tb": 8', ["[unknown] 90"])])
def test_a_cut_file_has_the_frames_that_are_there(run, end, expected):
    result = run("fold", stdin=dhat()[:dhat().index(end)], status=0)
    assert result.lines == expected and "cut short" in result.stderr


def test_a_missing_frame_is_damage(table):
    damage = table("info", stdin=dhat(frames=FRAMES[:3]))["damage"]
    assert [(row["kind"], row["count"]) for row in damage] == [("missing_frame", 2)]


@pytest.mark.parametrize("old, new, message", [
    ('Version": 2', 'Version": 3', "version 2"), ("90", "-9", "whole number"),
    ('"tb": 8, ', "", '"tb"'), ('Version": 2', 'Version": null', "whole number"),
    ('"mode"', '"mood"', '"mode"')])
def test_refusals(run, old, new, message):
    assert message in run("top", stdin=dhat().replace(old, new), status=1).stderr
