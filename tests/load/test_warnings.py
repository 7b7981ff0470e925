"""What cannot apply, or finds nothing, is said: on standard error, and in JSON."""

import json

import pytest
from samples import FOLDED, PERF


@pytest.mark.parametrize("options, words", [
    (["--tid"], "--tid changes nothing"), (["--event-filter", "cycles"], "--event-filter changes nothing"),
    (["--split-recursion"], "--split-recursion changes nothing"),
    (["--no-inline"], "--no-inline changes nothing"),
    (["--symbols", "."], "--symbols changes nothing"), (["--by", "file"], "names no file"),
    (["--by", "line"], "no line numbers"), (["--where", "samples > 1000"], "--where matches nothing"),
    (["--hide", "nosuch"], "--hide 'nosuch' matches no function"), (["--match", "nosuch"], "no name holds"),
    (["--rename", "nosuch=x"], "--rename 'nosuch' matches no function"),
    (["--ignore", "main"], "no stack is left")])
def test_one_warning_says_so(run, tmp_path, options, words):
    result = run("top", "--format", "json", *options, stdin=FOLDED, cwd=tmp_path, status=0)
    [warning] = json.loads(result.raw)["warnings"]
    assert words in warning
    assert result.stderr == f"stackmill: warning: {warning}\n"


def test_quiet_leaves_warnings_and_notes_in_json(run):
    result = run("top", "-q", "--format", "json", "--tid", "--hide", "nosuch", stdin=PERF, status=0)
    answer = json.loads(result.raw)
    assert (result.stderr, len(answer["warnings"]), answer["damage"]) == ("", 1, [])
    assert "2 events" in answer["notes"][0]["text"]
