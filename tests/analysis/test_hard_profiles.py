"""Awkward profiles and queries get an answer or a clear error, under a cap on memory."""

import json
import resource
import subprocess
from contextlib import suppress

import hard_profiles
import pytest
from command import BINARY, environment
from samples import FOLDED
from viewer.test_view_api import view

pytestmark = pytest.mark.no_tsan

MEMORY_BYTES = 1 << 30
# Each has the functions f1 and f2.
PROFILES = {"deep": lambda: hard_profiles.deep_trace(10_000), "wide": lambda: hard_profiles.wide(20_000),
            "names": lambda: hard_profiles.long_names(100_000, 8),
            "dense": lambda: hard_profiles.dense_graph(30), "huge": hard_profiles.huge_values}


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))


@pytest.fixture(scope="module")
def capped():
    """Sanitizers and emulators reserve more address space than the cap, so they run without it."""
    is_plain = BINARY.read_bytes()[:4] == b"\x7fELF" and not subprocess.run(
        [BINARY, "--version"], preexec_fn=cap_memory, capture_output=True).returncode

    def capped(*args, stdin="", status=0):
        done = subprocess.run([BINARY, *args, "-j", "2"], input=stdin, env=environment(), timeout=300,
                              preexec_fn=cap_memory if is_plain else None, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout
    return capped


@pytest.fixture(scope="module", params=PROFILES)
def path(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("hard") / request.param
    path.write_text(PROFILES[request.param]())
    return path


def test_commands_and_the_viewer_agree_on_the_total(capped, path):
    def total(*args):
        return json.loads(capped(*args, path, "--format", "json", "-n", "1"))["total"]

    whole = total("top")
    assert {total("tree"), total("tree", "--invert", "--depth", "3"), total("callers", "f1"),
            total("top", "--hide", "f2"), total("top", "--prune", "1")} == {whole}
    assert capped("flame", path).rstrip().endswith("</svg>")
    assert capped("sql", "SELECT sum(self) FROM tree", path, "--format", "tsv").split()[-1] == str(whole)
    with view(path) as viewer:
        assert {viewer.ask("flame")["total"][0], viewer.ask("flame", invert=1)["total"][0],
                viewer.ask("functions")["total"], viewer.ask("callers", function="f1")["total"]} == {whole}


def test_a_graph_with_endless_paths_has_estimated_stacks_of_its_total(capped):
    lines = capped("tree", "--depth", "1", "--format", "tsv", stdin=hard_profiles.ladder(100)).splitlines()
    assert lines[1].split("\t")[1:4:2] == ["main()", str(10**9)]


@pytest.mark.parametrize("to", ["folded", "pprof"])
def test_stacks_are_not_spelt_out_by_the_billion(capped, to):
    error = capped("convert", "--to", to, stdin=hard_profiles.deep_trace(64_000, distinct=False), status=1)
    assert "the stacks have 2048032000 frames, and the limit is 2000000000" in error


def test_a_tree_is_not_inverted_without_end(capped, tmp_path):
    (tmp_path / "deep").write_text(hard_profiles.deep_trace(6000))
    assert "too deep to invert" in capped("tree", "--invert", "-n", "0", tmp_path / "deep", status=1)
    with view(tmp_path / "deep") as viewer:
        assert viewer.get("api/export?as=folded&invert=1").body.count(b"\n") == 6000


def test_a_chart_of_jumps_between_deep_stacks_is_refused(capped):
    error = capped("flame", "--flamechart", stdin=hard_profiles.zigzag(3000, 5000), status=1)
    assert "change by more than 1000 frames" in error


def test_one_long_name_does_not_pad_every_line(capped):
    lines = capped("sql", "SELECT function, self FROM flat", stdin=f"{'a' * 100_000} 1\nb 2\n").splitlines()
    assert sorted(map(len, lines))[-2] < 200


def test_an_overflow_is_called_one(capped):
    error = capped("top", "--by", "line", "--weights", "3", stdin=f"a {2**62}\n", status=1)
    assert "64 bits" in error and "sort" not in error


def test_a_pattern_that_backtracks_without_end_is_refused(capped):
    assert "backtracks too much" in capped("top", "--focus", "^(a+)+$", stdin=f"{'a' * 60}b 1\n", status=2)


@pytest.mark.parametrize("option", ["--focus=^(a|b)*c$", "--rename=^(a|b)*c$=d"])
def test_a_pattern_may_need_much_room_for_a_long_name(capped, option):
    assert capped("fold", option, stdin=f"{'ab' * 20_000}c 7\n").endswith(("abc 7\n", "d 7\n"))


@pytest.mark.parametrize("pattern, cause", [("(" * 300 + ")" * 300, "too deeply nested"),
                                            ("(?:a{9,}b){9999}", "too large")], ids=["nested", "large"])
def test_a_pattern_that_is_too_large_is_plain_text(capped, pattern, cause):
    assert cause in capped("top", "--focus", pattern, "--format", "json", stdin=FOLDED)


def test_a_request_has_a_size():
    with view(stdin=FOLDED) as viewer:
        assert "at most 16384 bytes" in viewer.ask("flame", 400, search="a" * 16385)["error"]
        assert viewer.ask("flame", where="(" * 8000 + "1" + ")" * 8000)["total"][0] == 100
        with suppress(ConnectionError):  # The server may close before the client has sent it all.
            assert viewer.get(f"api/flame?search={'a' * 270_000}").status == 414
        assert viewer.ask("flame")["total"][0] == 100
