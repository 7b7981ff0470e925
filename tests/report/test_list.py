"""`list`: costs by line, and finding sources without leaving their folder."""

import os

import pytest
from pprof_files import Builder
from samples import TRACE, columns


def profile(path):
    builder = Builder()
    work = builder.function("work", file=path, line=1)
    builder.sample([builder.location((work, 2))], [5])
    builder.sample([builder.location((work, 4)), builder.location((work, 4)), "leaf"], [7])
    return builder.encode()


def test_the_longest_end_of_the_path_wins(table, tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "a.c").write_text("wrong\n" * 4)
    (tmp_path / "lib/a.c").write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\n\r\nfour\r\n")
    answer = table("list", "work", "--source", tmp_path, stdin=profile("/build/lib/a.c"))
    assert columns(answer, "line", "self", "total", "source") == [
        (1, 0, 0, "one"), (2, 5, 5, "two"), (3, 0, 0, ""), (4, 0, 7, "four")]


@pytest.mark.parametrize("path, files, found", [
    ("a.c", ["src/deep/a.c", "src/data.c", ".git/a.c"], "src/deep/a.c"),
    ("../lib/a.c", ["src/lib/a.c", "src/net/a.c", "test/a.c"], "src/lib/a.c"),
    ("/build/a.c", ["src/lib/a.c", "src/net/a.c"], None),
    ("a.c", [".cache/a.c"], None),
])
def test_a_file_deeper_down_is_taken_if_it_is_the_single_best(table, tmp_path, path, files, found):
    for name in files:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{name}\n" * 4)
    answer = table("list", "work", "--source", tmp_path, stdin=profile(path))
    assert {row["source"] for row in answer["rows"]} == {found}


@pytest.mark.parametrize("path", ["../a.c", "..\\a.c", "up/a.c", "link.c", "pipe.c", "{}/a.c"])
def test_only_regular_files_below_the_folder_are_read(table, tmp_path, path):
    folder = tmp_path / "source"
    folder.mkdir()
    (tmp_path / "a.c").write_text("outside\n" * 4)
    (folder / "up").symlink_to(tmp_path)
    (folder / "link.c").symlink_to(tmp_path / "a.c")
    os.mkfifo(folder / "pipe.c")
    answer = table("list", "work", "--source", folder, stdin=profile(path.format(tmp_path)))
    assert columns(answer, "line", "total", "source") == [(2, 5, None), (4, 7, None)]


def test_a_trace_charges_calls_to_their_lines(table, tmp_path):
    answer = table("list", "Shop\\Cart->add", stdin=TRACE, cwd=tmp_path)
    assert columns(answer, "line", "self", "total") == [(None, 60, 60), (7, 0, 30), (8, 0, 40)]
