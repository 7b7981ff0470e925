"""On a terminal: tables fit, colour respects NO_COLOR, and long work shows progress."""

import contextlib
import os
import pty
import re
import select
import subprocess
import termios
import unicodedata

import pytest
from command import BINARY, environment
from samples import TRACE

COLOUR = re.compile(r"\x1b\[[0-9;]*m")
LONG_NAMES = f"main;{'Very::Long::' * 20}name 5\nmain;{'東京' * 60} 3\n"


@contextlib.contextmanager
def terminal(columns=80):
    """Yields the end that the test reads and, as a file, the end that the program writes."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    with open(ours, "rb", buffering=0) as screen, open(theirs, "wb", buffering=0) as device:
        yield screen, device


def read_to_end(screen):
    shown = b""
    with contextlib.suppress(OSError):  # Linux reports the end of a terminal as an error.
        while data := screen.read(4096):
            shown += data
    return shown.decode().replace("\r\n", "\n")


def on_terminal(folder, text, *args, columns=80, env=None):
    """What a command that succeeds shows on a terminal."""
    (folder / "input").write_text(text)
    with terminal(columns) as (screen, device):
        command = [BINARY, *args, folder / "input"]
        with subprocess.Popen(command, stdout=device, env=environment(env)) as process:
            device.close()
            shown = read_to_end(screen)
    assert process.returncode == 0
    return shown


def width(line):
    return sum(2 if unicodedata.east_asian_width(letter) == "W" else 1 for letter in COLOUR.sub("", line))


@pytest.mark.parametrize("columns", [60, 80, 132])
@pytest.mark.parametrize("command", ["top", "tree", "callers main"])
def test_tables_fit(tmp_path, command, columns):
    shown = on_terminal(tmp_path, LONG_NAMES, *command.split(), columns=columns)
    assert columns - 2 <= max(map(width, shown.splitlines())) <= columns


@pytest.mark.parametrize("command, indent", [("top", ""), ("tree", "  ")])
def test_a_long_name_keeps_its_method_and_its_indentation(tmp_path, command, indent):
    stacks = f"main;serve;Cache<{'int, ' * 30}int>::put(int) 1\n"
    lines = on_terminal(tmp_path, stacks, command, env={"NO_COLOR": "1"}).splitlines()
    assert indent + "Cache<…>::put(int)" in [line[lines[2].index("function"):] for line in lines]


def test_names_stay_whole_in_a_pipe(run):
    assert "Very::Long::" * 20 in run("top", stdin=LONG_NAMES).stdout


@pytest.mark.parametrize("env, coloured", [
    ({}, True), ({"NO_COLOR": "1"}, False), ({"NO_COLOR": ""}, True), ({"TERM": "dumb"}, False),
])
def test_colour(tmp_path, env, coloured):
    assert bool(COLOUR.search(on_terminal(tmp_path, TRACE, "top", env=env))) is coloured


def test_no_colour_in_a_pipe_or_an_exact_format(run, tmp_path):
    assert "\x1b" not in run("top", stdin=TRACE, status=0).stdout
    assert "\x1b" not in on_terminal(tmp_path, TRACE, "top", "--format", "tsv")


def test_long_work_shows_progress_beside_the_answer():
    """The input goes on until something shows, so the test does not depend on the machine's speed."""
    block, blocks = b"a;b 1\n" * 20_000, 0
    with terminal() as (screen, device):
        with subprocess.Popen([BINARY, "fold"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=device,
                              env=environment()) as process:
            while blocks < 2000 and not select.select([screen], [], [], 0.01)[0]:
                os.write(process.stdin.fileno(), block)
                blocks += 1
            answer, _ = process.communicate()
        device.close()
        shown = read_to_end(screen)
    assert answer == b"a;b %d\n" % (blocks * 20_000)
    assert re.search(r"\d [KMG]iB", shown)
    assert shown.endswith("\x1b[K"), "the progress line is erased"


def test_flame_asks_for_a_file():
    with terminal() as (_, device):
        done = subprocess.run([BINARY, "flame"], input=b"main 1\n", stdout=device, stderr=subprocess.PIPE,
                              env=environment())
    assert done.returncode == 2 and b"-o FILE.svg" in done.stderr
