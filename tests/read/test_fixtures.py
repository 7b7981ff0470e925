"""The same checks for every real file in tests/fixtures, whose README gives the layout."""

import json
from dataclasses import dataclass
from pathlib import Path

import pytest
from packing import COMPRESSORS, TEXT_VARIANTS, unpacked

FOLDER = Path(__file__).resolve().parents[1] / "fixtures"


@dataclass
class Fixture:
    path: Path

    @property
    def format(self):
        return self.path.parent.name

    @property
    def name(self):
        return self.path.name.split(".")[0]

    @property
    def goldens(self):
        """Maps each metric to its expected folded text."""
        paths = sorted(self.path.parent.glob(f"{self.name}.*.golden*"))
        assert paths, f"{self.path} has no golden file"
        return {path.name[len(self.name) + 1:].split(".golden")[0]: unpacked(path) for path in paths}

    @property
    def damage(self):
        path = self.path.with_name(f"{self.name}.damage")
        return path.read_text().split() if path.exists() else []

    @property
    def variants(self):
        return self.settings.get("variants", [])

    @property
    def settings(self):
        path = self.path.with_name("settings.json")
        return json.loads(path.read_text()) if path.exists() else {}

    def save(self, folder, data):
        """Writes `data` in the input's place, under a name that tells as little as it may."""
        if "companion" not in self.settings:
            path = folder / "input"
        else:
            companion = self.path.with_name(self.name + self.settings["companion"])
            (folder / companion.name).write_bytes(companion.read_bytes())
            path = folder / (self.name + self.path.suffixes[0])
        path.write_bytes(data)
        return path

    def check(self, run, *args, **options):
        args += tuple(word.format(folder=self.path.parent) for word in self.settings.get("options", []))
        for metric, golden in self.goldens.items():
            if "stdin" not in options or metric in self.settings.get("metrics_alone", [metric]):
                assert run("fold", "-m", metric, *args, status=0, **options).raw == golden, metric


def is_input(path):
    others = {".golden", ".damage", Fixture(path).settings.get("companion")}
    return path.name not in ("README.md", "settings.json", "symbols") and not others & set(path.suffixes)


def label(value):
    return f"{value.format}/{value.name}" if isinstance(value, Fixture) else None


FIXTURES = [Fixture(path) for path in sorted(FOLDER.glob("*/*")) if is_input(path)]
every_fixture = pytest.mark.parametrize("fixture", FIXTURES, ids=label)
every_file = pytest.mark.parametrize("fixture", [f for f in FIXTURES if f.path.is_file()], ids=label)


def test_every_format_folder_has_fixtures():
    assert {fixture.format for fixture in FIXTURES} == {path.name for path in FOLDER.glob("*/")}


@pytest.mark.arm64
@every_fixture
def test_golden(run, fixture):
    fixture.check(run, fixture.path)


@every_fixture
def test_named_format(run, fixture):
    fixture.check(run, "--from", fixture.format, fixture.path)


@every_file
def test_detection_needs_no_file_name(table, fixture):
    assert table("info", stdin=unpacked(fixture.path))["format"] == fixture.format


@every_fixture
def test_damage_is_reported_only_where_there_is_some(run, table, fixture):
    assert [entry["kind"] for entry in table("info", fixture.path)["damage"]] == fixture.damage
    assert run("info", "--strict", fixture.path).status == (1 if fixture.damage else 0)


@every_fixture
def test_folded_output_reads_back_as_itself(run, fixture):
    for golden in fixture.goldens.values():
        assert run("fold", stdin=golden, status=0).raw == golden


@every_fixture
def test_top_and_tree_add_up_to_the_folded_total(table, fixture):
    for metric, golden in fixture.goldens.items():
        total = sum(int(line.rsplit(b" ", 1)[1]) for line in golden.splitlines())
        for command in ("top", "tree"):
            answer = table(command, "-m", metric, fixture.path)
            assert (answer["total"], sum(row["self"] for row in answer["rows"])) == (total, total)


@every_fixture
@pytest.mark.parametrize("threads, chunk_bytes", [(1, 1), (2, 1), (3, 61), (2, 500), (16, 4096)])
def test_threads_and_chunk_size(run, fixture, threads, chunk_bytes):
    env = {"STACKMILL_CHUNK_BYTES": chunk_bytes}
    fixture.check(run, "-j", threads, fixture.path, env=env)
    by_line = ("top", "--by", "line", "--format", "json", "-m", min(fixture.goldens), fixture.path)
    assert run(*by_line, "-j", threads, env=env, status=0) == run(*by_line, "-j", 1)


@every_file
def test_pipe(run, fixture):
    fixture.check(run, "-", stdin=unpacked(fixture.path))


@pytest.mark.arm64
@every_file
@pytest.mark.parametrize("codec", COMPRESSORS)
def test_compression(run, fixture, codec, tmp_path):
    packed = COMPRESSORS[codec](unpacked(fixture.path))
    fixture.check(run, fixture.save(tmp_path, packed))
    fixture.check(run, "-j", 2, stdin=packed, env={"STACKMILL_CHUNK_BYTES": 700})


@pytest.mark.no_tsan
@pytest.mark.parametrize("fixture, variant", [(f, v) for f in FIXTURES for v in f.variants], ids=label)
def test_as_an_editor_saves_it(run, fixture, variant, tmp_path):
    path = fixture.save(tmp_path, TEXT_VARIANTS[variant](unpacked(fixture.path)))
    fixture.check(run, path)
    fixture.check(run, "-j", 2, path, env={"STACKMILL_CHUNK_BYTES": 333})
