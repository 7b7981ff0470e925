"""The manual page, as man shows it."""

import re
import subprocess

import pytest
from command import environment
from help_text import commands, examples, options


def render(run, width):
    return subprocess.run(["man", "--warnings=w", "--local-file", "-"], capture_output=True, check=True,
                          input=run("--generate", "man", status=0).stdout, encoding="utf-8",
                          env=environment({"MANWIDTH": width}))


@pytest.fixture(scope="module")
def sections(run):
    """Each heading, with the text under it."""
    parts = re.split(r"^(?:   )?(\S.*)\n", render(run, 200).stdout, flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2]))


def test_groff_has_no_warning(run):
    assert render(run, 80).stderr == ""


def test_apropos_can_index_it(run, tmp_path):
    page = tmp_path / "stackmill.1"
    page.write_bytes(run("--generate", "man").raw)
    assert "stackmill - reads the files" in subprocess.check_output(["lexgrog", page], text=True)


def test_each_command_has_just_the_options_of_its_help(run, sections):
    for command in commands(run):
        shared = [text for text in sections.values() if re.match(rf" *Taken by .*\b{command}\b", text)]
        text = sections[command] + "".join(shared)
        tags = re.findall(r"^ {7}(?:(-\w)\b,? ?)?(--[\w-]+)?", text, re.MULTILINE)
        assert {name for tag in tags for name in tag if name} == set(options(run, command)), command


def test_examples_can_be_copied(run, sections):
    for command in commands(run):
        shown = sections[command].partition("Examples:")[2].strip().splitlines()
        assert [line.strip() for line in shown] == examples(run, command)


def test_formats_are_named(sections):
    read, _, written = sections["DESCRIPTION"].partition("Formats written")
    assert "xdebug-trace" in read and "xdebug-trace" not in written
    assert "xhprof-json" in written
