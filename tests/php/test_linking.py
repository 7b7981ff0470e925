"""The extension brings no library into PHP, and no name that could clash with another extension's."""

import re
import subprocess


def test_it_needs_only_the_c_library(extension):
    dynamic = subprocess.check_output(["readelf", "--dynamic", extension], text=True)
    assert set(re.findall(r"NEEDED.*\[(lib\w+)", dynamic)) - {"libm"} == {"libc"}


def test_it_exports_only_its_entry(extension):
    command = ["nm", "--dynamic", "--defined-only", "--format=just-symbols", extension]
    assert subprocess.check_output(command, text=True).split() == ["get_module"]


def test_it_calls_nothing_of_the_engine_that_it_lacks(extension):
    command = ["nm", "--dynamic", "--undefined-only", "--format=just-symbols", extension]
    names = subprocess.check_output(command, text=True).split()
    assert names and [name for name in names if name.startswith("sm_")] == []


def test_it_has_the_version_of_the_command(php, run):
    assert run("--version").stdout == php("-r", "echo 'stackmill ', phpversion('stackmill'), PHP_EOL;").stdout
