"""Edge data in every command, and the ways to merge and cut profiles of either shape."""

import json
import random

import pytest


def xhprof(edges):
    """An XHProf run from {key: (calls, wall time)}."""
    return json.dumps({key: {"ct": calls, "wt": wall} for key, (calls, wall) in edges.items()})


def flat(answer, *columns):
    return {row["function"]: tuple(row[column] for column in columns) for row in answer["rows"]}


def edges_of(run, *args, **options):
    written = json.loads(run("convert", "--to", "xhprof-json", *args, status=0, **options).raw)
    return {key: (value["ct"], value["wt"]) for key, value in written.items()}


def files(folder, *texts):
    paths = [folder / f"run{number}" for number in range(len(texts))]
    for path, text in zip(paths, texts):
        path.write_text(text)
    return paths


# a has a quarter of f, and b three quarters.
DIAMOND = xhprof({"main()": (1, 1000), "main()==>a": (1, 110), "main()==>b": (1, 800), "a==>f": (1, 100),
                  "b==>f": (3, 300), "f==>g": (8, 200)})
RECURSIVE = xhprof({"main()": (1, 100), "main()==>f": (1, 90), "f==>f@1": (1, 60), "f@1==>f@2": (1, 20)})
CYCLE = "events: Ir\nfn=main\n1 10\ncfn=a\ncalls=1 1\n1 90\nfn=a\n1 50\ncfn=b\ncalls=2 1\n1 110\n" \
        "fn=b\n1 40\ncfn=a\ncalls=1 1\n1 70\n"


def test_flat_figures_of_edges_are_exact(table):
    answer = table("top", stdin=DIAMOND)
    assert not answer["estimated"]
    assert flat(answer, "self", "total", "calls") == {
        "main()": (90, 1000, 1), "a": (10, 110, 1), "b": (500, 800, 1), "f": (200, 400, 4),
        "g": (200, 200, 8)}


def test_stacks_from_edges_share_by_caller_and_say_so(run, table):
    folded = run("fold", stdin=DIAMOND, status=0)
    assert folded.lines == ["main() 90", "main();a 10", "main();a;f 50", "main();a;f;g 50", "main();b 500",
                            "main();b;f 150", "main();b;f;g 150"]
    assert "estimated" in folded.stderr
    assert table("tree", stdin=DIAMOND)["estimated"]
    assert table("top", "--focus", "^a$", stdin=DIAMOND)["estimated"]
    assert "estimated" in run("flame", stdin=DIAMOND, status=0).stdout


def test_recursion_counts_once_unless_it_is_split(table):
    assert flat(table("top", stdin=RECURSIVE), "self", "total", "calls")["f"] == (90, 90, 3)
    split = flat(table("top", "--split-recursion", stdin=RECURSIVE), "self", "total")
    assert [split[name] for name in ("f", "f@1", "f@2")] == [(30, 90), (40, 60), (20, 20)]
    rows = table("callers", "f", stdin=RECURSIVE)["rows"]
    assert [(row["role"], row["function"], row["total"]) for row in rows] == [
        ("caller", "main()", 90), ("caller", "f", 60), ("self", "f", 90), ("callee", "f", 60)]


def test_no_member_of_a_cycle_costs_more_than_enters_it(run, table):
    answer = table("top", stdin=CYCLE)
    assert answer["estimated"]
    assert flat(answer, "self", "total") == {"main": (10, 100), "a": (50, 90), "b": (40, 90)}
    assert run("fold", stdin=CYCLE).lines == ["main 10", "main;a 50", "main;a;b 40"]


def test_a_rename_that_joins_caller_and_callee_counts_them_once(table):
    answer = table("top", "--rename", "^[fg]$=lib", stdin=DIAMOND)
    assert not answer["estimated"]
    assert flat(answer, "self", "total")["lib"] == (400, 400)


def random_stacks(seed):
    rng = random.Random(seed)
    return "".join(f"main();{';'.join(rng.choices('abcdefg', k=rng.randint(1, 9)))} {rng.randint(1, 999)}\n"
                   for _ in range(60))


@pytest.mark.parametrize("target", ["xhprof", "xhprof-json", "callgrind"])
@pytest.mark.parametrize("seed", range(3))
def test_edges_keep_flat_figures_and_estimated_stacks_keep_self_costs(run, table, target, seed):
    stacks = random_stacks(seed)
    expected = table("top", stdin=stacks)
    converted = run("convert", "--to", target, stdin=stacks, status=0)
    assert "whole stacks" in converted.stderr
    assert flat(table("top", "-m", "samples", stdin=converted.raw), "self", "total") == flat(
        expected, "self", "total")
    estimated = run("fold", "-m", "samples", stdin=converted.raw, status=0).raw
    assert flat(table("top", stdin=estimated), "self") == flat(expected, "self")


def test_estimating_stacks_cuts_off_paths_and_keeps_every_function(run):
    layers = [["main()"]] + [[f"left{depth}", f"right{depth}"] for depth in range(60)]
    edges = {"main()": (1, 10 ** 9)}
    for depth, (callers, callees) in enumerate(zip(layers, layers[1:])):
        edges |= {f"{a}==>{b}": (1, (10 ** 9 - 4000 * (depth + 1)) // (2 * len(callers)))
                  for a in callers for b in callees}
    lines = run("fold", stdin=xhprof(edges), status=0).lines
    assert sum(int(line.split()[1]) for line in lines) == 10 ** 9
    assert len({line.split()[0].split(";")[-1] for line in lines}) == 121


def test_prune_drops_cheap_functions_and_stands_in_for_their_calls(run, table):
    assert edges_of(run, "--prune", "15", stdin=DIAMOND) == {
        "main()": (1, 1000), "main()==>b": (1, 800), "__pruned__()==>f": (1, 100), "b==>f": (3, 300),
        "f==>g": (8, 200)}
    answer = table("top", "--prune", "15%", stdin=DIAMOND)
    assert (answer["total"], flat(answer, "self", "total")["main()"]) == (1000, (200, 1000))


def test_prune_of_stacks(run):
    stacks = "m;a;x;f 1\nm;a;y 1\nm;f 98\n"
    assert run("fold", "--prune", "5", stdin=stacks).lines == ["m 1", "m;__pruned__();f 1", "m;f 98"]


def test_keep_leaves_the_calls_that_touch_a_function(run):
    assert edges_of(run, "--keep", "g", stdin=DIAMOND) == {
        "main()": (1, 1000), "main()==>a": (1, 110), "main()==>b": (1, 800), "f==>g": (8, 200)}
    assert run("fold", "--keep", "k", stdin="m;a;b;c;k;d;e 5\nm;x;y 2\n").lines == [
        "m;a;__pruned__();c;k;d 5", "m;x 2"]
    assert "no function 'gg'" in run("top", "--keep", "gg", stdin=DIAMOND, status=1).stderr


@pytest.mark.parametrize("options, expected", [
    ([], "a 11"), (["--mean"], "a 3.666667"), (["--weights", "2,4,1"], "a 2.571429"),
    (["--weights", "0.5,1,0.25"], "a 2.571429"), (["--weights", "0,0,3"], "a 8")])
def test_sum_and_means(run, tmp_path, options, expected):
    assert run("fold", *options, *files(tmp_path, "a 1\n", "a 2\n", "a 8\n"), status=0).lines == [expected]


def test_weights_go_by_operand_or_by_file(run, tmp_path):
    files(tmp_path, "a 1\n", "a 5\n")
    assert run("fold", "--weights", "7", tmp_path).lines == ["a 3"]
    assert run("fold", "--weights", "3,1", tmp_path).lines == ["a 2"]


def test_an_invalid_run_is_no_part_of_a_mean(run, table, tmp_path):
    paths = files(tmp_path, xhprof({"main()": (1, 10)}), xhprof({"main()": (1, -5)}),
                  xhprof({"main()": (1, 40)}))
    assert table("top", "--mean", *paths)["total"] == 25
    assert table("top", "--weights", "1,9,2", *paths)["total"] == 30
    assert "run1" in run("top", "--mean", *paths).stderr


@pytest.mark.parametrize("options, cause", [
    (["--weights", "1"], "each of the 2 inputs"), (["--weights", "1,x"], "'x'"),
    (["--weights", "1,-1"], "'-1'"), (["--weights", "0,0"], "all be 0"), (["--prune", "101"], "0 to 100")])
def test_wrong_usage(run, tmp_path, options, cause):
    assert cause in run("top", *options, *files(tmp_path, "a 1\n", "a 2\n"), status=2).stderr


def test_root_label_follows_main_as_in_xhprof_lib(run):
    lines = "".join(json.dumps({"profile": json.loads(xhprof({"main()": (1, wall), "main()==>f": (2, 5)})),
                                "meta": {"url": url}}) + "\n" for url, wall in [("/a", 10), ("/b", 30)])
    assert edges_of(run, "--root-label", "url", stdin=lines) == {
        "main()": (2, 40), "main()==>__script::/a": (1, 10), "main()==>__script::/b": (1, 30),
        "__script::/a==>f": (2, 5), "__script::/b==>f": (2, 5)}
    assert run("fold", "--root-label", "url", stdin=lines).lines == [
        "main();__script::/a 5", "main();__script::/a;f 5", "main();__script::/b 25",
        "main();__script::/b;f 5"]
    assert "'url'" in run("top", "--root-label", "uri", stdin=lines, status=1).stderr


def test_root_label_by_source(run, tmp_path):
    files(tmp_path, "a;b 1\n", "a;b 2\n")
    assert run("fold", "--root-label", "source", "run0", "run1", cwd=tmp_path).lines == [
        "run0;a;b 1", "run1;a;b 2"]


def test_stacks_and_edges_add_up(table, tmp_path):
    paths = files(tmp_path, "main();f 5\n",
                  '{"main()":{"ct":1,"samples":7},"main()==>f":{"ct":1,"samples":3}}')
    for command in ("top", "tree"):
        assert flat(table(command, "-m", "samples", *paths), "self", "total") == {
            "main()": (4, 12), "f": (8, 8)}


@pytest.mark.parametrize("name, format_", [("a.folded", "folded"), ("a.xhprof", "xhprof"),
                                           ("callgrind.out.1", "callgrind")])
def test_the_output_name_chooses_the_format(run, table, tmp_path, name, format_):
    run("merge", "-o", tmp_path / name, stdin=DIAMOND, status=0)
    assert table("info", tmp_path / name)["format"] == format_


def test_an_unknown_target_lists_the_formats_and_leaves_no_file(run, tmp_path):
    assert "xhprof-json" in run("convert", "-o", tmp_path / "a.out1", stdin=DIAMOND, status=2).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("chunk", [0, 3])
@pytest.mark.parametrize("data", [DIAMOND, 'a:1:{s:6:"main()";a:2:{s:2:"ct";i:1;s:2:"wt";i:1000;}}'])
def test_noise_above_json_or_serialised_data_is_passed_over(table, data, chunk):
    noisy = "$ php profile.php 2\r\n[info] done\n\n" + data
    assert table("top", stdin=noisy, env={"STACKMILL_CHUNK_BYTES": chunk}) == table("top", stdin=data)
