"""massif's files, and the frames that they share with DHAT's."""

import pytest

TOP = "(heap allocation functions) malloc/new/new[], --alloc-fns, etc."


def massif(*snapshots, unit="ms"):
    """Each snapshot is its bytes, its kind of tree, and the lines below the tree's top."""
    lines = ["desc: (none)", "cmd: ./shop", f"time_unit: {unit}"]
    for number, (size, kind, *tree) in enumerate(snapshots):
        lines += ["#-----------", f"snapshot={number}", "#-----------", f"time={10 * number}",
                  f"mem_heap_B={size}", "mem_heap_extra_B=8", "mem_stacks_B=0", f"heap_tree={kind}"]
        if kind != "empty":
            lines += [f"n{sum(line[1] == 'n' for line in tree)}: {size} {TOP}", *tree]
    return "\n".join(lines) + "\n"


def flat(size, kind, name):
    return size, kind, f" n0: {size} 0x1: {name} (a.c:1)"


SHOP = massif((0, "empty"), flat(40, "detailed", "early"),
              (100, "peak", " n1: 95 0x10: grow (vec.h:3)", "  n1: 90 0x10: load (a.c:7)",
               "   n0: 90 0x20: main (a.c:20)", " n0: 5 in 2 places, all below massif's threshold (1.00%)"))


def test_the_tree_is_inverted(run):
    assert run("fold", "--strict", stdin=SHOP).lines == ["[below threshold] 5", "grow 5", "main;load;grow 90"]
    assert "main;load 90" in run("fold", "--no-inline", stdin=SHOP).lines


def test_a_recursive_call_is_not_inlined(run):
    text = massif((9, "peak", " n1: 9 0x1: f (a.c:1)", "  n0: 9 0x1: f (a.c:1)"))
    assert run("fold", "--no-inline", stdin=text).lines == ["f;f 9"]


@pytest.mark.parametrize("frame, expected", [
    ("0x1: (below main) (start.h:58)", ("(below main)", "start.h", 58, None)),
    ("0x1: f(int (*)(char)) const (in /opt/a (2)/b.so)",
     ("f(int (*)(char)) const", None, None, "/opt/a (2)/b.so")),
    ("0x1: std::function<void (int)>::operator()(int)",
     ("std::function<void (int)>::operator()(int)", None, None, None)),
    ("0x1: ??? (in /lib/libz.so.1)", ("[libz.so.1]", None, None, "/lib/libz.so.1")),
    ("0x1: f (/lib/libz.so.1)", ("f", None, None, "/lib/libz.so.1")),
    ("0x1: ???", ("[unknown]", None, None, None)), ("0x1: ??? (???:0:0)", ("[unknown]", None, None, None)),
    ("0x1: <a::B as c::D>::e (src/lib.rs:24:9)", ("<a::B as c::D>::e", "src/lib.rs", 24, None))])
def test_frames(table, frame, expected):
    row, = table("top", "--by", "line", stdin=massif((9, "peak", f" n0: 9 {frame}")))["rows"]
    assert tuple(row.get(key) for key in ("function", "file", "line", "module")) == expected


def test_heap_has_only_the_peak(run, table):
    answer = table("heap", stdin=SHOP)
    assert (answer["allocated_bytes"], answer["peak_bytes"], answer["peak_ts"]) == (None, 100, 20_000_000)
    assert [(row["function"], row["peak_bytes"]) for row in answer["rows"]] == [
        ("grow", 95), ("[below threshold]", 5)]
    assert table("heap", "--focus", "load", stdin=SHOP)["peak_bytes"] == 90
    assert table("top", "-m", "peak_space", "--prune", 10, stdin=SHOP)["total"] == 100
    graph = run("convert", "--to", "callgrind", stdin=SHOP, status=0).raw
    assert table("heap", stdin=graph)["peak_bytes"] == 100


def test_every_snapshot_has_rows(table):
    def cells(name, columns, text=SHOP):
        rows = table("events", "--table", name, "--columns", columns, stdin=text)["rows"]
        return [tuple(row.values()) for row in rows]

    assert cells("snapshots", "ts,heap,heap_extra") == [(0, 0, 8), (10**7, 40, 8), (2 * 10**7, 100, 8)]
    assert cells("snapshots", "ts,time", massif((0, "empty"), (0, "empty"), unit="i")) == [
        (None, 0), (None, 10)]
    assert cells("trees", "snapshot,leaf,bytes,peak_space")[:2] == [
        (1, "early", 40, None), (2, "grow", 90, 90)]


@pytest.mark.parametrize("snapshots, expected, note", [
    ([flat(5, "detailed", "a"), flat(9, "detailed", "b"), flat(7, "detailed", "c")], "b 9", ""),
    ([flat(5, "peak", "a"), flat(9, "detailed", "b")], "a 5", "snapshot 1 (9 bytes)"),
    ([(5, "empty"), (9, "empty")], "[unknown] 9", "--detailed-freq=1")])
def test_a_program_that_ends_without_freeing(run, snapshots, expected, note):
    result = run("fold", "--strict", stdin=massif(*snapshots), status=0)
    assert result.lines == [expected] and note in result.stderr and bool(note) == bool(result.stderr)


def test_joined_files_are_runs(table):
    assert table("heap", stdin=SHOP + massif(flat(300, "peak", "a")) + SHOP)["peak_bytes"] == 300


@pytest.mark.parametrize("end", ["  n1: 90", "0x20: ma", "   n0: 90", " n0: 5"])
def test_a_cut_tree_keeps_its_total(table, end):
    answer = table("top", stdin=SHOP[:SHOP.index(end)])
    assert (answer["total"], [row["kind"] for row in answer["damage"]]) == (100, ["cut"])


def test_a_child_cannot_hold_more_than_its_parent(run):
    text = SHOP.replace("n0: 90", "n0: 91")
    assert "load;grow 90" in run("fold", stdin=text).lines
    assert ":33:" in run("fold", "--strict", stdin=text, status=1).stderr


def test_the_counts_of_an_xtree_are_no_snapshots(run):
    assert ".kcg" in run("top", stdin=SHOP.replace(TOP, "totBk : total allocated Blocks"), status=1).stderr
