"""`diff`: its figures, styles, gate and errors."""

import json
import xml.etree.ElementTree as ElementTree

import pytest


@pytest.fixture
def files(tmp_path):
    def write(*texts):
        paths = [tmp_path / f"run{len(list(tmp_path.iterdir())) + i}" for i in range(len(texts))]
        for path, text in zip(paths, texts):
            path.write_text(text)
        return paths
    return write


def by_name(answer):
    return {row["function"]: row for row in answer["rows"]}


def figures(row, name):
    return row[f"{name}_before"], row[f"{name}_after"], row[f"{name}_delta"]


def edges(**costs):
    run = {f"main()==>{name}": {"ct": calls, "wt": cost} for name, (calls, cost) in costs.items()}
    return json.dumps(run | {"main()": {"ct": 1, "wt": 10 + sum(cost for _, cost in costs.values())}})


def test_every_function_has_both_sides(table, files):
    answer = table("diff", *files("m;a 10\nm;gone 4\nm;same 1\n", "m;a 15\nm;a;new 7\nm;same 1\n"))
    rows = by_name(answer)
    assert figures(answer, "total") == (15, 23, 8)
    assert {name: figures(row, "self") for name, row in rows.items()} == {
        "m": (0, 0, 0), "a": (10, 15, 5), "gone": (4, 0, -4), "new": (0, 7, 7), "same": (1, 1, 0)}
    assert figures(rows["a"], "total") == (10, 22, 12)
    assert figures(rows["a"], "calls") == (None, None, None)
    assert list(rows) == ["new", "a", "gone", "m", "same"]


def test_single_timed_runs_have_calls_and_no_verdict(table, files):
    answer = table("diff", *files(edges(a=(2, 100)), edges(a=(5, 250))))
    assert figures(by_name(answer)["a"], "calls") == (2, 5, 3)
    assert (answer["change"], by_name(answer)["a"]["change"]) == (None, None)
    assert answer["culprits"] == [{"caller": "main()", "function": "a", "file": None, "line": None,
                                   "explains": 150, "total_delta": 150, "kind": "more_calls",
                                   "reason": "called more often, 2 → 5 times"}]


def test_a_side_is_the_mean_of_its_runs(table, files):
    answer = table("diff", *files("a 1\n", "a 902\nb 6\n", "a 3\n"), "--vs", *files("a 4\nb 1\n", "a 7\n"))
    assert (answer["runs_before"], answer["runs_after"]) == (3, 2)
    assert figures(by_name(answer)["a"], "self") == (302, 5.5, -296.5)
    assert figures(by_name(answer)["b"], "self") == (2, 0.5, -1.5)


def test_each_line_of_xhgui_is_a_run(table, files):
    def lines(*costs):
        return "".join(f'{{"meta": {{"url": "/"}}, "profile": {edges(a=(1, cost))}}}\n' for cost in costs)
    answer = table("diff", *files(lines(10, 30, 500), lines(40, 50, 60)))
    assert figures(by_name(answer)["a"], "self") == (180, 50, -130)


def test_one_side_can_be_piped(table, files):
    assert table("diff", *files("a 1\n"), "-", stdin="a 5\n")["total_delta"] == 4


def test_normalize_compares_shares(table, files):
    answer = table("diff", *files("a 1\nb 2\n", "a 50\nb 50\n"), "--normalize")
    assert figures(by_name(answer)["a"], "self") == (33.333333, 50, 16.666667)
    assert figures(answer, "total") == (3, 100, 97)


def test_a_longer_recording_has_no_culprit(table, files):
    answer = table("diff", *files("m;a 1000\nm;b 3000\n", "m;a 5000\nm;b 15000\n"), "--normalize")
    assert answer["culprits"] == []
    assert {row["change"] for row in answer["rows"]} == {None}


def test_counting_error_minds_the_period(table, files):
    def named(before, after, period=1):
        sides = files(*(f"a {a * period}\nb {50 * period}\n" for a in (before, after)))
        return [culprit["function"] for culprit in table("diff", *sides)["culprits"]]
    assert named(101, 110) == named(101, 110, 1001001) == []
    assert named(10101, 11001) == named(10101, 11001, 1001001) == ["a"]


@pytest.mark.parametrize("before, after", [
    ((3100017, 900412), (3600230, 900007)),
    ((84925, 1106207, 163193, 335342, 4210), (191236, 1184239, 148833, 297080, 4105))])
def test_folded_times_are_not_taken_for_samples(table, files, before, after):
    sides = ["".join(f"m;f{n} {ns}\n" for n, ns in enumerate(side)) for side in (before, after)]
    answer = table("diff", *files(*sides))
    assert answer["culprits"] == []
    assert {answer["change"], *(row["change"] for row in answer["rows"])} == {None}


def test_a_large_new_call_shows_even_in_single_times(table, files):
    same = "m;a 3100017\nm;b 900412\n"
    culprits = table("diff", *files(same, same + "m;b;c 800011\n"))["culprits"]
    assert [each["function"] for each in culprits] == ["c"]
    assert table("diff", *files(same, same + "m;b;c 100011\n"))["culprits"] == []


def test_steady_folded_values_are_not_held_to_the_noise_of_counts(table, files):
    before, after = (files(*(f"m;a {a + n % 2}\nm;b {50 + n % 2}\n" for n in range(5))) for a in (100, 112))
    assert by_name(table("diff", *before, "--vs", *after))["a"]["change"] == "real"


def test_sort_match_and_rows(table, files):
    sides = files("ab 1\nac 9\nx 1\n", "ab 3\nac 1\nx 2\n")
    assert list(by_name(table("diff", *sides, "--sort", "self_delta", "-n", 2))) == ["ab", "x"]
    assert list(by_name(table("diff", *sides, "--match", "A"))) == ["ac", "ab"]


def test_for_people(run, files):
    sides = files(edges(a=(1, 990), b=(1, 1000)), edges(a=(2, 1490), b=(1, 1000)))
    assert run("diff", *sides, status=0).lines == [
        "Total wt: 2.00 ms → 2.50 ms, +500 µs (+25.0%)",
        "One run a side cannot tell a change from noise; give several, with --vs.",
        "",
        "Where the growth seems to begin",
        "1. +500 µs in a, from main(): called more often, 1 → 2 times",
        "",
        "   self      +/-    total      +/-  calls  +/-  function",
        "1.49 ms  +500 µs  1.49 ms  +500 µs      2   +1  a",
        "  10 µs        0  2.50 ms  +500 µs      1    0  main()"]


def test_names_stay_text(run, files):
    sides = files("m 100\n", "m 100\nm;<b>@x|\x1b[0m 100\n")
    markdown = run("diff", *sides, "--format", "markdown", status=0).stdout
    assert markdown.count("\\<b\\>@&#8203;x\\|") == 2
    assert "\x1b" not in markdown + run("diff", *sides, status=0).stdout


def test_separated_values_are_only_the_table(run, files):
    assert run("diff", *files("a 1\n", "a 3\n"), "--format", "csv", status=0).lines[1:] == [
        "a,,,,1,3,2,1,3,2,,,,"]


def test_picture_of_edge_data_shows_removed_code(run, files, tmp_path):
    sides = files(edges(gone=(1, 500), kept=(1, 500)), edges(kept=(1, 2000)))
    run("diff", *sides, "-o", tmp_path / "diff.svg", "--fail-above", 5, status=3)
    text = "".join(ElementTree.parse(tmp_path / "diff.svg").getroot().itertext())
    assert "gone" in text and "kept" in text and "estimated" in text.lower()


@pytest.mark.parametrize("after, limit, status", [(1050, "5", 0), (1051, "5", 3), (1051, "5.1%", 0),
                                                  (1001, "0", 3), (1000, "0", 0), (10, "5", 0)])
def test_the_gate_on_single_runs_is_exact(run, files, after, limit, status):
    result = run("diff", *files("a 1000\n", f"a {after}\n"), "--fail-above", limit, status=status)
    assert result.stdout.startswith("Total samples")
    assert ("--fail-above" in result.stderr) == (status == 3)


@pytest.mark.parametrize("before, after, status", [((1000, 1010, 990), (1200, 1210, 1190), 3),
                                                   ((1000, 1500, 700), (1200, 1600, 800), 0)])
def test_the_gate_allows_for_noise(run, files, before, after, status):
    earlier, later = (files(*(edges(a=(1, cost)) for cost in side)) for side in (before, after))
    run("diff", *earlier, "--vs", *later, "--fail-above", 5, status=status)


@pytest.mark.parametrize("words", ["", "a", "a b c", "--vs a b", "a b --vs", "a --vs b --vs c",
                                   "a b --fail-above much", "a b --fail-above -1", "a b --sort self",
                                   "a b -o x.svg --format json", "a b -o x.svg --by label:path",
                                   "a --slowest 5 --fail-above 5"])
def test_wrong_usage(run, tmp_path, words):
    run("diff", *words.split(), cwd=tmp_path, status=2)
    assert not list(tmp_path.iterdir())


def test_an_input_without_the_metric_is_named(run, files):
    timed, folded = files(edges(a=(1, 5)), "a 1\n")
    assert folded.name in run("diff", timed, folded, "-m", "wt", status=1).stderr


def test_a_total_of_nothing_has_no_shares(run, files):
    assert "shares" in run("diff", *files("a 0\n", "a 1\n"), "--normalize", status=1).stderr


def test_overflow_is_an_error(run, files):
    sides = [*files(f"a {2 ** 62}\n", "a 1\n"), "--vs", *files("a 1\n", "a 2\n")]
    assert "too large" in run("diff", *sides, status=1).stderr


@pytest.mark.parametrize("unit", ["bytes", "nanoseconds"])
def test_measured_amounts_have_no_counting_error(table, tmp_path, unit):
    for name, amount in (("a", 1001), ("b", 9002)):
        (tmp_path / name).write_text(
            f'{{"shared": {{"frames": [{{"name": "f"}}]}}, "profiles": [{{"type": "sampled", '
            f'"unit": "{unit}", "samples": [[0]], "weights": [{amount}]}}]}}')
    row = table("diff", "a", "b", cwd=tmp_path)["rows"][0]
    assert (row["self_delta"], row["change"]) == (8001, None)
