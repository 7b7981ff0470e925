"""Pushing one store into another."""

import shutil
import stat

import pytest
from shards_fixture import shards  # noqa: F401
from store_inputs import FIXTURES, MARCH, MIX, labelled
from stores import Store, store_of_each_sort
from xhprof_runs import RUN, xhgui_line

store = store_of_each_sort

DAY = 86400


def contents(store):
    """Every metric's total, and the runs, lines and stacks of some."""
    questions = (["runs", "-m", "cpu"], ["runs", "-m", "wall"], ["top", "--by", "line", "-m", "cpu"],
                 ["tree", "-m", "wall"], ["top", "--by", "label:thread", "-m", "cpu"])
    return [store.table("info")["metrics"], *(store.table(*question) for question in questions)]


def move(new, *old, status=0, **options):
    return new.push(*old, service=None, status=status, **options).stderr


@pytest.fixture
def old(tmp_path):
    """The services `shop`, worth 1 and 10 on two days, and `a b`, worth 100."""
    made = Store(str(tmp_path / "old"))
    made.push(*(labelled(tmp_path / f"{day}.pb", [("main", 10**day)], MARCH + day * DAY) for day in range(2)))
    made.push(labelled(tmp_path / "other.pb", [("main", 100)]), service="a b")
    return made


@pytest.fixture
def new(tmp_path):
    return Store(str(tmp_path / "moved"))


def services(store):
    return {service: count for (service, label, _), count in store.listing().items() if not label}


def segments(folder):
    return sorted(folder.rglob("*.mill"))


def test_all_that_was_stored_moves_there_and_back(store, old, new, tmp_path):
    wide = labelled(tmp_path / "wide.pb",
                    [(f"f{n}", n + 1, ("thread", "ab"[n % 2]), ("n", 7)) for n in range(1500)])
    old.push(*MIX, wide, FIXTURES / "mill/cut.mill", FIXTURES / "cpuprofile/shop.cpuprofile.zst",
             "--label", "v=1")
    old.push(labelled(tmp_path / "empty.pb", []), "--label", "v=2")
    count = sum(services(old).values())
    assert f"stored {count} profiles" in move(store, old.location)
    assert f"stored {count} profiles" in move(new, store.location)
    assert old.listing() == store.listing() == new.listing()
    assert contents(old) == contents(store) == contents(new)
    assert old.table("top", "-m", "wall")["damage"]
    for again in (move(store, old.location), move(store, new.location), move(old, store.location)):
        assert "stored 0 profiles" in again and f"already had {count}" in again
    assert "already had 1" in new.push(wide, "--label", "v=1").stderr


def test_namesakes_stay_with_their_own_profiles(store, old, new, tmp_path):
    def calls(*files):
        return "events: Ir\n" + "".join(f"fl={file}\nfn=init\n1 5\n" for file in files)
    for second, files in enumerate((["r1/a.c"], ["r2/a.c"], ["db.c", "web.c"])):
        old.push("--time", f"@{MARCH + second}", service="c", stdin=calls(*files))
    move(store, old.location)
    move(new, store.location)
    for moved in store, new:
        earlier = moved.table("top", "--until", f"@{MARCH + 2}", service="c")
        assert [row["self"] for row in earlier["rows"]] == [10]
        assert len(moved.table("top", "--since", f"@{MARCH + 2}", service="c")["rows"]) == 2


def test_more_profiles_than_are_read_at_a_time(store, new, tmp_path):
    count = 10500  # each has two pieces
    (tmp_path / "many.jsonl").write_bytes(
        b"".join(xhgui_line(RUN, seconds=MARCH + 9 * n) for n in range(count)))
    store.push(tmp_path / "many.jsonl")
    assert f"stored {count} profiles" in move(new, store.location)
    assert new.table("runs") == store.table("runs")
    assert new.table("top")["total"] == 100 * count


def test_profiles_too_large_to_add_up_still_move(store, new, tmp_path):
    store.push(*(labelled(tmp_path / f"{n}.pb", [("main", 2**62)], MARCH + n * DAY) for n in range(3)))
    assert "stored 3 profiles" in move(new, store.location)
    assert new.fold("--since", f"@{MARCH + 2 * DAY}") == [f"main {2**62}"]


def test_a_service_is_chosen_among_several_and_renamed_if_alone(store, old, new, tmp_path):
    move(store, old.location)
    assert "'blog' is not one of them" in new.push(store.location, service="blog", status=1).stderr
    new.push(store.location, service="a b")
    assert services(new) == {"a b": 1}
    store.push(new.location, service="blog")
    assert services(store) == {"shop": 2, "a b": 1, "blog": 1}
    assert "80 bytes" in store.push(new.location, service="x" * 81, status=2).stderr


@pytest.mark.parametrize("option", [("--label", "a=b"), ("--time", "1h")])
def test_stored_profiles_get_no_other_labels_or_time(old, new, option, tmp_path):
    assert f"leave out {option[0]}" in move(new, old.location, *option, status=2)
    assert not (tmp_path / "moved").exists()


@pytest.mark.parametrize(("part", "within", "expected"), [
    ("old/shop", ".", {"shop": 2}), ("old/a%20b/", ".", {"a b": 1}),
    ("old/shop/2026-03-02", ".", {"shop": 1}), (".", "old/shop", {"shop": 2}),
    (".", "old/shop/2026-03-01", {"shop": 1}), ("..", "old/shop", {"shop": 2, "a b": 1})])
def test_a_part_of_a_folder_moves(old, new, tmp_path, part, within, expected):
    move(new, part, cwd=tmp_path / within)
    assert services(new) == expected


def test_a_segment_and_a_backup_keep_their_services_and_times(old, new, tmp_path):
    first, second = segments(tmp_path / "old/shop")
    move(new, second)
    assert new.fold() == ["main 10"]
    move(new, shutil.copy(first, tmp_path))
    move(new, shutil.copytree(tmp_path / "old/a%20b", tmp_path / "backup/a%20b").parent)
    assert [new.table("runs", service=name) for name in ("shop", "a b")] == [
        old.table("runs", service=name) for name in ("shop", "a b")]


def test_a_store_among_files_moves_as_a_store(old, tmp_path):
    (tmp_path / "all").mkdir()
    shutil.move(tmp_path / "old/shop", tmp_path / "all/shop")
    labelled(tmp_path / "all/loose.pb", [("main", 1000)], MARCH + 5 * DAY)
    inner = Store(str(tmp_path / "all/inner"))
    inner.push(labelled(tmp_path / "own.pb", [("main", 5)]), service="own")
    inner.push(tmp_path / "all", service="web")
    assert services(inner) == {"own": 1, "web": 3}
    assert inner.fold("--until", f"@{MARCH + 1}", service="web") == ["main 1"]


def test_a_segment_that_was_replaced_does_not_bring_back_what_was_dropped(new, tmp_path):
    old = Store(str(tmp_path / "old"))
    old.push(*(labelled(tmp_path / f"{n}.pb", [("main", 10**n)], MARCH + n) for n in range(2)))
    [replaced] = segments(tmp_path / "old")
    content = replaced.read_bytes()
    old.drop("--older-than", f"@{MARCH + 1}")
    replaced.write_bytes(content)  # as if the drop had been killed
    assert move(new, old.location).endswith(f"stored 1 profile in {new.location}\n")
    move(new, *segments(tmp_path / "old"))
    assert new.fold() == ["main 10"]


def test_a_damaged_or_newer_store_is_refused(old, new, tmp_path):
    damaged = segments(tmp_path / "old/shop")[0]
    damaged.write_bytes(damaged.read_bytes()[:-20])
    assert damaged.name in move(new, old.location, status=1)
    assert damaged.name in move(new, shutil.copy(damaged, tmp_path), status=1)
    (tmp_path / "old/.stackmill-store").write_text("stackmill folder store 99\n")
    assert "needs a newer stackmill" in move(new, tmp_path / "old/a%20b", status=1)


@pytest.mark.parametrize("private", ["old", "old/shop", "old/shop/*/*.mill"])
def test_the_new_store_is_no_more_readable_than_the_old(old, new, tmp_path, private):
    for path in tmp_path.glob(private):
        path.chmod(0o700)
    move(new, tmp_path / "old/shop")
    assert [stat.S_IMODE(path.stat().st_mode) & 0o077 for path in segments(tmp_path / "moved")] == [0, 0]


def test_the_secrets_of_an_early_store_stay_behind(store, new, tmp_path):
    early = Store(str(FIXTURES.parent / "stores/folder-1-secrets"))
    assert "SECRET" in repr(early.listing())
    move(store, early.location)
    move(new, store.location)
    for moved in store, new:
        assert moved.listing() == {("shop", None, None): 3, ("shop", "url", "/reset"): 3}
        assert [(row["run"], row["time"], row["total"]) for row in moved.table("runs")["rows"]] == [
            (row["run"], row["time"], row["total"]) for row in early.table("runs")["rows"]]
        assert moved.fold("--label", "url=/reset") == ["main 111"]
    assert "already had 3" in move(store, early.location)
