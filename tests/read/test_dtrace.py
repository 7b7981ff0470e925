"""DTrace's aggregations: keys in any place, and what else it prints."""

import pytest

STACK = "              a`work+0x4\n              a`main+0x9\n"
ENTRY = STACK + "                3\n"


@pytest.mark.parametrize("text, root", [
    ("     4100\n" + ENTRY, "4100"), (STACK + "  mailer                 3\n", "mailer"),
    ("  mailer              4100\n" + ENTRY, "mailer              4100")], ids=["pid", "last", "two"])
def test_a_key_is_the_root(run, text, root):
    assert run("fold", "--strict", stdin=text * 2).lines == [f"{root};a`main;a`work 6"]


def test_a_frame_has_its_module(table):
    assert table("top", "--by", "module", stdin=ENTRY)["rows"][0]["module"] == "a"


def test_each_firing_of_the_printing_probe_is_passed_over(run):
    ticks = ("112  70112     :tick-1s\n" + ENTRY) * 2
    assert run("fold", "--strict", stdin=ticks).lines == ["a`main;a`work 6"]


@pytest.mark.parametrize("rest, kind", [
    (STACK, "cut"), ("dtrace: 12 aggregation drops on CPU 1\n", "lost_samples")])
def test_damage(table, rest, kind):
    answer = table("top", stdin=ENTRY + rest)
    assert (answer["total"], [entry["kind"] for entry in answer["damage"]]) == (3, [kind])


def test_a_histogram_is_refused(run):
    text = STACK + ("           value  ------------- Distribution ------------- count\n"
                    "               2 |@@ 1\n")
    assert ":3: histograms are not read" in run("fold", stdin=text, status=1).stderr
