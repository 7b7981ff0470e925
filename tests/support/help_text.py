"""What `stackmill help` lists, to compare the manual page and completion with."""

import re


def commands(run):
    listing = run("help", status=0).stdout.partition("Commands:\n")[2].partition("\n\n")[0]
    names = [line.split()[0] for line in listing.splitlines()]
    assert "top" in names
    return names


def options(run, command):
    """Every spelling, such as -o and --output."""
    rows = re.findall(r"^  (?:(-\w),?|   ) (--[\w-]+)?", run("help", command, status=0).stdout, re.MULTILINE)
    names = [name for row in rows for name in row if name]
    assert names
    return names


def examples(run, command):
    listing = run("help", command, status=0).stdout.partition("Examples:\n")[2].partition("\n\n")[0]
    assert listing
    return [line.strip() for line in listing.splitlines()]
