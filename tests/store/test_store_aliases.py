"""Finding runs by their trace ids and by the sampler's ids, in files and in every sort of store."""

import pytest
from command import read_table, run_command
from run_parts import Run, write_request
from shards_fixture import shards  # noqa: F401
from stores import Store, store_of_each_sort

store = store_of_each_sort

TRACE, OTHER_TRACE = "4bf92f3577b34da6a3ce929d0e0e4736", "4bf92f35ffffffffffffffffffffffff"


@pytest.fixture
def spool(tmp_path):
    """Each run costs its number. The first two are of one trace."""
    folder = tmp_path / "spool"
    for number, trace in (1, TRACE), (2, TRACE), (4, OTHER_TRACE), (8, None):
        write_request(folder, number, {"work": number}, trace=trace, kept="slow" if number == 2 else "random")
    return folder


def assert_runs_are_found(*source):
    def total(*ids):
        return read_table("top", *source, *(f"--run={word}" for word in ids))["total"]

    def failure(word):
        return run_command("top", *source, "--run", word, status=1).stderr

    assert (total(TRACE), total(TRACE[:9]), total(TRACE.upper()), total(OTHER_TRACE)) == (3, 3, 3, 4)
    assert (total("08" * 16), total("01010101"), total(TRACE, "02" * 16, "08" * 16)) == (8, 1, 11)
    assert "ambiguous" in failure(TRACE[:8])
    assert "no run has" in failure(TRACE[:7]) and "no run has" in failure("0" * 32)
    rows = read_table("runs", *source)["rows"]
    assert [(row["total"], row["trace_id"]) for row in rows] == [(8, None), (4, OTHER_TRACE), (2, TRACE),
                                                                 (1, TRACE)]
    assert "trace_id" not in read_table("runs", *source, "--run", "08" * 16)["rows"][0]
    assert "trace_id" not in run_command("runs", *source, "-n", 1).stdout


def test_in_files(spool, tmp_path):
    assert_runs_are_found(spool)
    run_command("merge", spool, "--keep-runs", "-o", tmp_path / "all.mill", status=0)
    assert_runs_are_found(tmp_path / "all.mill")


def test_in_a_store_and_in_its_copy(store, spool, tmp_path):
    for path in sorted(spool.iterdir()):
        store.push(path)
    assert_runs_are_found("--store", store.location, "--service", "shop")
    Store(str(tmp_path / "copy")).push(store.location, service=None)
    assert_runs_are_found("--store", tmp_path / "copy", "--service", "shop")
    assert {label for _, label, _ in store.listing()} == {None, "kept", "outcome", "service"}


def test_the_samplers_id_finds_each_stretch_of_a_long_run(store, tmp_path):
    run = Run(tmp_path / "spool")
    for part in 1, 2:
        run.write(part, {"work": part})
        store.push("--watch", run.folder, "--once")
    assert [row["total"] for row in store.table("runs", "--run", run.id)["rows"]] == [2, 1]


def test_a_label_of_that_name_gives_way_only_to_the_column(tmp_path):
    labelled = write_request(tmp_path, 1, trace_id="mine")
    assert read_table("runs", labelled)["rows"][0]["trace_id"] == "mine"
    both = read_table("runs", write_request(tmp_path, 2, trace=TRACE, trace_id="mine"))["rows"][0]
    assert (both["trace_id"], both["label.trace_id"]) == (TRACE, "mine")
