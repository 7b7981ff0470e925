"""Where input comes from: files, folders and pipes, alone or added up."""

import gzip
import random

import pytest
from packing import COMPRESSORS
from pprof_files import Builder
from samples import TRACE, TRACE_FOLDED


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return [folder / name for name in files]


def test_files_and_a_pipe_add_up(run, tmp_path):
    paths = write(tmp_path, {"one": "a;b 1\n", "two": "a;b 2\nc 0.5\n"})
    assert run("fold", *paths, "-", stdin=gzip.compress(b"a;b 4\n")).lines == ["a;b 7", "c 0.5"]


def test_a_folder_is_read_recursively_less_hidden_and_temporary_files(run, tmp_path):
    write(tmp_path, {"a": "f 1\n", "deep/er/b": "f 2\n", ".hidden": "f 4\n", ".git/c": "f 8\n",
                     "d.tmp": "f 16\n", "a~": "f 32\n"})
    assert run("fold", tmp_path, status=0).lines == ["f 3"]


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_many_small_traces(run, tmp_path, threads):
    write(tmp_path, {f"{number}.xt": TRACE for number in range(100)})
    assert run("fold", "-j", threads, tmp_path).lines == [line + "00" for line in TRACE_FOLDED]


def test_functions_match_by_name_across_inputs(table, tmp_path):
    paths = write(tmp_path, {"old": TRACE, "new": TRACE.replace("/srv/", "/releases/2/")})
    assert [row["total"] for row in table("top", *paths)["rows"]] == [3700, 140, 260, 4000]


def test_the_file_name_does_not_decide_the_format(run, tmp_path):
    assert run("fold", *write(tmp_path, {"stacks.folded.gz": TRACE})).lines == TRACE_FOLDED


@pytest.mark.arm64
@pytest.mark.parametrize("codec", COMPRESSORS)
def test_compression_of_concatenated_streams(run, codec):
    packed = COMPRESSORS[codec](b"a 1\nb") + COMPRESSORS[codec](b" 2\n")
    assert run("fold", "--strict", stdin=packed, status=0).lines == ["a 1", "b 2"]


def test_a_file_named_like_an_option(run, tmp_path):
    write(tmp_path, {"-c": "f 1\n"})
    assert run("fold", "--", "-c", cwd=tmp_path).lines == ["f 1"]


@pytest.mark.parametrize("command", ["info", "top", "tree", "fold", "flame"])
def test_an_input_is_never_changed(run, tmp_path, command):
    path, = write(tmp_path, {"trace.xt": TRACE})
    before = path.stat().st_mtime_ns
    run(command, path, status=0)
    assert (path.read_text(), path.stat().st_mtime_ns, list(tmp_path.iterdir())) == (TRACE, before, [path])


@pytest.mark.parametrize("seed", range(25))
def test_functions_that_one_input_keeps_apart_are_never_merged(table, tmp_path, seed):
    rng, inputs, bit = random.Random(seed), [], 0
    places = [("a/x.c", 1), ("a/x.c", 9), ("b/x.c", 1), ("y.c", 5)]
    for number in range(8):
        profile, release, bits = Builder(), rng.choice(["r1", "r2"]), 0
        for file, line in rng.sample(places, rng.randint(1, 3)):
            function = profile.function("init", file=f"/{release}/{file}", line=line)
            profile.sample([profile.location((function,))], [1 << bit])
            bits, bit = bits | 1 << bit, bit + 1
        (tmp_path / str(number)).write_bytes(profile.encode())
        inputs.append(bits)
    rows = [row["self"] for row in table("top", tmp_path)["rows"]]
    assert sum(rows) == sum(inputs)
    assert max((row & bits).bit_count() for row in rows for bits in inputs) == 1


OTHER_FILES = {"README": "Release 42\n", "empty": "", "old/graph.svg": "<?xml version='1.0'?>\n"}


@pytest.mark.parametrize("threads", [1, 3])
def test_a_folders_other_files_are_skipped_and_named(run, tmp_path, threads):
    write(tmp_path, {"run": "a;b 30\n", **OTHER_FILES})
    (tmp_path / "gone").symlink_to("nowhere")
    result = run("fold", "--strict", "-j", threads, ".", cwd=tmp_path, status=0)
    assert result.lines == ["a;b 30"]
    assert [line.split(": ")[2] for line in result.stderr.splitlines()] == [
        "./README", "./empty", "./gone", "./old/graph.svg"]


def test_a_file_that_is_named_is_never_skipped(run, tmp_path):
    assert "is empty" in run("fold", *write(tmp_path, {"run": "a;b 30\n", "empty": ""}), status=1).stderr


def test_push_skips_them_too(run, tmp_path):
    write(tmp_path / "in", {"run": "a;b 30\n", **OTHER_FILES})
    said = run("push", "--store", tmp_path / "store", "--service", "s", tmp_path / "in", status=0).stderr
    assert "stored 1 profile" in said and said.count("it was skipped") == 3


@pytest.mark.parametrize("command", [["top"], ["push", "--store", "store", "--service", "s"]])
def test_a_folder_without_a_profile_is_an_error(run, tmp_path, command):
    write(tmp_path / "in", OTHER_FILES)
    assert "no file is a profile" in run(*command, "in", cwd=tmp_path, status=1).stderr


def test_a_file_counts_once_whatever_links_lead_to_it(run, tmp_path):
    path, = write(tmp_path, {"one/run": "a;b 10\n"})
    (tmp_path / "latest").symlink_to("one")
    (tmp_path / "soft").symlink_to(path)
    (tmp_path / "hard").hardlink_to(path)
    assert run("fold", tmp_path).lines == ["a;b 10"]


@pytest.mark.parametrize("threads", [2, 5])
def test_large_and_small_files_give_the_same_bytes_on_any_number_of_threads(run, files, threads):
    large = "".join(f"main;{'f' * 200}{number % 977};g{number % 31} 1\n" for number in range(42_000))
    paths = files(large, "x;y 1\n", large.replace("main", "start"), TRACE)
    convert = ("convert", "--to", "pprof", *paths, "-j")
    assert run(*convert, threads, status=0).raw == run(*convert, 1, status=0).raw


@pytest.mark.parametrize("threads", [1, 3])
def test_more_distinct_stacks_than_a_shard_remembers(run, files, threads):
    lines = sorted(f"{';'.join(f'{number:06}')};a;b;c;d;e;f 1" for number in range(100_000))
    assert run("fold", "-j", threads, *files("\n".join(lines) + "\n")).lines == lines
