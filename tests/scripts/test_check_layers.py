"""The layer check accepts includes that point up the list, and names every other and every circle."""

import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parents[2] / "scripts" / "check-layers"


def check(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    done = subprocess.run([SCRIPT, root], capture_output=True, text=True)
    return done.returncode, done.stderr


def test_includes_that_point_up_pass(tmp_path):
    includes = ['"base/arena.h"', '"read/perf/line.h"', '"stackmill.h"', "<stdio.h>", "<sys/stat.h>"]
    source = "".join(f"#include {header}\n" for header in includes)
    assert check(tmp_path, {"include/stackmill.h": "", "src/read/perf/line.c": source}) == (0, "")


@pytest.mark.parametrize("name, line, fault", [
    ("src/base/a.c", '#include "model/b.h"', "base may not include model/b.h"),
    ("src/io/a.h", "#  include <read/b.h>", "io may not include read/b.h"),
    ("src/store/a.c", '#include "viewer/b.h"', "store may not include viewer/b.h"),
    ("include/a.h", '#include "base/b.h"', "include may not include base/b.h"),
    ("src/io/a.c", '#include "b.h"', '"b.h" names no layer; write it as "LAYER/NAME.h"'),
    ("src/io/a.c", '#include "io/../cli/b.h"', '"io/../cli/b.h" climbs with ..; write it as "LAYER/NAME.h"'),
])
def test_a_wrong_include_fails_with_its_place(tmp_path, name, line, fault):
    assert check(tmp_path, {name: f"/* A file. */\n{line}\n"}) == (1, f"{name}:2: {fault}\n")


def test_the_php_extension_includes_only_what_it_links(tmp_path):
    source = '#include "mill/mill.h"\n#include "timer.h"\n#include "io/file.h"\n'
    assert check(tmp_path, {"src/base/a.c": "", "php/src/a.c": source}) == (
        1, "php/src/a.c:3: php may not include io/file.h\n")


def including(graph):
    return {name: "".join(f'#include "{header}"\n' for header in headers) for name, headers in graph.items()}


def test_own_and_shared_headers_make_no_circle(tmp_path):
    graph = {"src/io/a.c": ["io/a.h", "io/b.h", "io/c.h"], "src/io/a.h": [], "src/io/b.h": ["io/c.h"],
             "src/io/c.h": []}
    assert check(tmp_path, including(graph)) == (0, "")


@pytest.mark.parametrize("graph, circles", [
    ({"src/io/a.c": ["io/b.h"], "src/io/a.h": [], "src/io/b.h": ["io/a.h"]},
     ["src/io/a -> src/io/b -> src/io/a"]),
    ({"src/io/a.h": ["io/b.h"], "src/io/b.h": ["io/c.h"], "src/io/c.h": ["io/a.h"]},
     ["src/io/a -> src/io/b -> src/io/c -> src/io/a"]),
    ({"src/io/a.h": ["io/b.h"], "src/io/b.h": ["io/a.h"],
      "php/src/a.c": ["auto/b.h"], "php/src/a.h": [], "php/src/auto/b.c": ["a.h"], "php/src/auto/b.h": []},
     ["src/io/a -> src/io/b -> src/io/a", "php/src/a -> php/src/auto/b -> php/src/a"]),
])
def test_each_circle_is_named(tmp_path, graph, circles):
    expected = "".join(f"modules include each other in a circle: {circle}\n" for circle in circles)
    assert check(tmp_path, including(graph)) == (1, expected)


def test_a_folder_that_is_no_layer_fails(tmp_path):
    status, message = check(tmp_path, {"src/misc/a.c": ""})
    assert status == 1
    assert message.startswith("src/misc/a.c: is in no layer")


def test_a_tree_without_sources_fails(tmp_path):
    assert check(tmp_path, {}) == (1, f"{tmp_path}: no C files found\n")
