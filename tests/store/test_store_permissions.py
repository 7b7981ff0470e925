"""A folder store, and an export, is no more readable than what went in."""

import os
import stat
from pathlib import Path

import pytest
from stores import Store


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.fixture
def store(tmp_path):
    return Store(str(tmp_path / "store"))


@pytest.fixture
def other_group():
    groups = [4711] if os.geteuid() == 0 else [group for group in os.getgroups() if group != os.getegid()]
    return groups[0] if groups else pytest.skip("this user has only one group")


def profile(path, mode, group=-1, hour=0):
    path.write_text(f"main;{path.name} 1\n")
    path.chmod(mode)
    os.chown(path, -1, group)
    os.utime(path, (1772323200 + hour * 3600,) * 2)
    return path


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def only_segment(store):
    (segment,) = Path(store.location).glob("*/*/*.mill")
    return segment


@pytest.mark.parametrize(("given", "file", "folder"), [
    (0o666, 0o644, 0o755), (0o640, 0o640, 0o750), (0o600, 0o600, 0o700), (0o604, 0o600, 0o700)])
def test_files_and_folders(store, tmp_path, given, file, folder):
    store.push(profile(tmp_path / "a", given))
    root = Path(store.location)
    assert {(path.is_dir(), mode_of(path)) for path in (root, *root.rglob("*"))} == {
        (False, file), (True, folder)}


def test_the_group_that_could_read_a_spool_reads_the_store(store, tmp_path, other_group):
    (tmp_path / "spool").mkdir()
    profile(tmp_path / "spool/a", 0o640, other_group)
    store.push("--watch", tmp_path / "spool", "--once")
    root = Path(store.location)
    assert {(path.stat().st_gid, mode_of(path) & 0o047) for path in (root, *root.rglob("*"))} == {
        (other_group, 0o040)}


def test_merged_and_rewritten_segments_take_the_strictest(store, tmp_path, other_group):
    store.push(profile(tmp_path / "a", 0o640, other_group, hour=5))
    store.push(profile(tmp_path / "b", 0o644, hour=1))
    store.drop("--older-than", "2026-03-01T03:00Z")
    assert (mode_of(only_segment(store)), only_segment(store).stat().st_gid) == (0o640, other_group)
    store.push(profile(tmp_path / "c", 0o640), profile(tmp_path / "d", 0o644))
    assert mode_of(only_segment(store)) == 0o600


@pytest.mark.parametrize(("command", "name"), [
    ("convert", "x.mill"), ("merge", "x.pb.gz"), ("fold", "x"), ("flame", "x.svg"), ("flame", "x.html")])
def test_exports(run, store, tmp_path, command, name):
    inputs, output = [profile(tmp_path / "a", 0o644), profile(tmp_path / "b", 0o640)], tmp_path / name
    run(command, inputs[0], "-o", output, status=0)
    assert mode_of(output) == 0o644
    run(command, *inputs, "-o", output, status=0)
    assert mode_of(output) == 0o640
    store.push(profile(tmp_path / "c", 0o600))
    store.run(command, "-o", output)
    assert mode_of(output) == 0o600
