"""`diff` finds planted slow-downs among noisy runs, and nothing where there is none."""

import json
import random

import pytest
from diff_runs import paused, record, sampled, with_cpu, with_levels, xhprof
from pprof_files import Builder

# Each costs about 5% of the shop's 115 ms: (changes, caller, function, kind).
PLANTS = {
    "new call": ({"calls": {"render": {"audit": 1}, "audit": {"query": 10}}, "own": {"audit": 900}},
                 "render", "audit", "new_call"),
    "new caller of old code": ({"calls": {"route": {"query": 13}}}, "route", "query", "new_call"),
    "more calls": ({"calls": {"render": {"price": 28}}}, "render", "price", "more_calls"),
    "slower": ({"own": {"price": 600}}, "render", "price", "slower"),
    "first hook": ({"calls": {"Hooks::run": {"Hooks::legacy": 1}, "Hooks::legacy": {"glossary": 1},
                              "glossary": {"lookup": 3}, "lookup": {"query": 1}},
                    "own": {"Hooks::legacy": 5, "glossary": 10, "lookup": 10}},
                   "Hooks::legacy", "glossary", "new_call"),
}


@pytest.fixture
def compare(table, tmp_path):
    def compare(profiler, runs, seed, *options, **changes):
        return table("diff", record(tmp_path / f"before{seed}", profiler, runs, seed),
                     record(tmp_path / f"after{seed}", profiler, runs, seed + 1000, **changes), *options)
    return compare


def named(answer):
    return [(culprit["caller"], culprit["function"]) for culprit in answer["culprits"]]


@pytest.mark.parametrize("runs", [1, 3, 6])
@pytest.mark.parametrize("plant", PLANTS)
def test_timed_runs(compare, plant, runs):
    changes, caller, function, kind = PLANTS[plant]
    for seed in range(3):
        answer = compare(with_cpu, runs, seed, **changes)
        assert named(answer) == [(caller, function)]
        assert answer["culprits"][0]["kind"] == kind


@pytest.mark.parametrize("plant", PLANTS)
def test_one_run_of_wall_time_shows_only_what_calls_show(compare, plant):
    changes, caller, function, kind = PLANTS[plant]
    assert named(compare(xhprof, 1, 0, **changes)) == ([] if kind == "slower" else [(caller, function)])


def test_one_pause_is_no_culprit(table, tmp_path):
    run = json.loads(with_cpu(random.Random(1)))
    (tmp_path / "before").write_text(with_cpu(random.Random(0)))
    for edge in "main()", "main()==>render", "render==>price":
        run[edge]["wt"] += 30000
    (tmp_path / "after").write_text(json.dumps(run))
    assert named(table("diff", tmp_path / "before", tmp_path / "after")) == []


@pytest.mark.parametrize("runs", [1, 5])
@pytest.mark.parametrize("plant", PLANTS)
def test_sampled_runs(compare, plant, runs):
    changes, caller, function, _ = PLANTS[plant]
    assert named(compare(sampled, runs, 0, **changes))[0] == (caller, function)


def test_runs_too_short_to_measure_their_speed(compare):
    def short(draw, **changes):
        return sampled(draw, period_us=4000, **changes)

    answers = [compare(short, 5, seed, calls={"route": {"audit": 1}}, own={"audit": 300000})
               for seed in range(10)]
    assert [named(answer)[:1] for answer in answers] == [[("route", "audit")]] * 10


def test_the_reason_says_where_the_time_goes(compare):
    answer = compare(xhprof, 3, 0, **PLANTS["first hook"][0])
    assert answer["culprits"][0]["reason"] == "new call; most goes to 12 calls of lookup"


@pytest.mark.parametrize("profiler", [xhprof, sampled])
def test_two_slow_downs_are_named_in_order_of_size(compare, profiler):
    answer = compare(profiler, 5, 0, calls={"route": {"audit": 1}}, own={"audit": 4000, "price": 900})
    assert named(answer) == [("render", "price"), ("route", "audit")]


@pytest.mark.parametrize("profiler", [xhprof, sampled])
def test_a_renamed_function_is_no_culprit(compare, profiler):
    calls = {"route": {"load_cart": 0, "cart": 1}, "cart": {"query": 10}}
    assert named(compare(profiler, 5, 0, calls=calls)) == []


def test_a_slower_machine_is_no_culprit(compare):
    answer = compare(xhprof, 5, 0, slowness=2)
    assert (answer["change"], named(answer)) == ("real", [])


def test_most_of_a_program_can_be_the_culprit(table, tmp_path):
    for name, times in ("before", 1), ("after", 2):
        lines = [f"main;work;part{i} {1000 * times}\n" for i in range(20)] + ["main;a 3000\nmain;b 3000\n"]
        (tmp_path / name).write_text("".join(lines))
    assert named(table("diff", tmp_path / "before", tmp_path / "after")) == [("main", "work")]


def test_only_the_changed_function_is_real(compare):
    rows = compare(xhprof, 8, 0, own={"round": 60})["rows"]
    real = {row["function"] for row in rows if row["change"] == "real"}
    assert real - {"price", "render", "main()"} == {"round"}


@pytest.mark.parametrize("profiler, runs", [(xhprof, 3), (xhprof, 7), (sampled, 1), (sampled, 4)])
def test_unchanged_code_seldom_raises_an_alarm(compare, profiler, runs):
    answers = [compare(profiler, runs, seed) for seed in range(20)]
    assert sum(bool(answer["culprits"]) for answer in answers) <= 2
    assert sum(any(row["change"] == "real" for row in answer["rows"]) for answer in answers) <= 2


def test_pauses_of_the_machine_are_seldom_culprits(compare):
    assert sum(bool(compare(paused, 1, seed)["culprits"]) for seed in range(20)) <= 4


def test_a_slow_down_stands_out_among_pauses(compare):
    found = [named(compare(paused, 1, seed, plant=150))[:1] for seed in range(10)]
    assert found.count([("part0", "plant")]) >= 9


def test_an_improvement_hides_no_slow_down(table, tmp_path):
    for name, gain, loss in ("before", 0, 0), ("after", 900, 400):
        costs = [1000 - gain] * 4 + [1000 + loss] + [1000] * 40
        (tmp_path / name).write_text("".join(f"main;f{i} {cost}\n" for i, cost in enumerate(costs)))
    assert named(table("diff", tmp_path / "before", tmp_path / "after")) == [("main", "f4")]


@pytest.mark.parametrize("form", ["folded", "xhprof"])
def test_one_slow_down_under_recursion_is_one_culprit(run, table, tmp_path, form):
    paths = ["main;nodes;node;Doc;nodes;node;Table;nodes;node;Text;escape",
             "main;nodes;node;Para;nodes;node;Text;escape"]
    for n in range(5):
        same = {"main;parse": 4000 + n, paths[0]: 300 + n, paths[1]: 300 - n}
        added = {f"{path};{call}": cost for path in paths
                 for call, cost in (("audit", 50), ("audit;md5", 500))}
        for side, stacks in ("a", same), ("b", same | added):
            (tmp_path / side).mkdir(exist_ok=True)
            folded = "".join(f"{stack} {cost}\n" for stack, cost in stacks.items())
            (tmp_path / side / str(n)).write_text(folded if form == "folded" else with_levels(stacks))
    answer = table("diff", tmp_path / "a", tmp_path / "b")
    assert named(answer) == [("escape", "audit")]
    assert answer["culprits"][0]["explains"] == answer["total_delta"] == 1100


@pytest.mark.parametrize("profiler", [xhprof, sampled])
def test_culprits_explain_no_more_than_grew(compare, profiler):
    for seed in range(5):
        answer = compare(profiler, 5, seed, calls={"render": {"price": 40}}, own={"query": 600, "price": 500})
        explained = sum(culprit["explains"] for culprit in answer["culprits"])
        assert answer["total_delta"] / 2 < explained <= answer["total_delta"]


def test_a_culprit_keeps_its_size_where_another_call_of_its_leaf_shrank(table, tmp_path):
    (tmp_path / "a").write_text("main;search;query 9000\n")
    (tmp_path / "b").write_text("main;search;query 8100\nmain;tax;query 1000\n")
    culprits = table("diff", tmp_path / "a", tmp_path / "b")["culprits"]
    assert [(each["function"], each["explains"]) for each in culprits] == [("tax", 1000)]


def test_the_whole_program_is_no_culprit(table, tmp_path):
    for side, times in ("a", 1), ("b", 2):
        (tmp_path / side).write_text("".join(f"main;{name} {1000 * times}\n" for name in "abc"))
    assert named(table("diff", tmp_path / "a", tmp_path / "b")) == []


def test_the_loop_around_added_calls_is_no_second_culprit(compare):
    answer = compare(xhprof, 5, 0, calls={"route": {"audit": 1}}, own={"audit": 30000, "route": 4000})
    assert named(answer) == [("route", "audit")]


def test_a_wrapper_that_is_called_more_is_told_by_its_other_callers(table, tmp_path):
    def culprit(from_cart, from_menu):
        sides = []
        for name, factors in ("a", (1, 1)), (f"b{from_menu}", (from_cart, from_menu)):
            sides.append(tmp_path / name)
            sides[-1].write_text("main;cart 500\nmain;menu 500\n" + "".join(
                f"main;{page};link {2 * factor}\nmain;{page};link;url {cost * factor}\n"
                for page, cost, factor in zip(("cart", "menu"), (90, 15), factors)))
        return named(table("diff", *sides))
    assert culprit(9, 1) == [("cart", "link")]
    assert culprit(9, 9) == [("link", "url")]


def test_a_wrapper_that_is_called_more_is_told_by_its_callers_own_cost(table, tmp_path):
    def culprit(own):
        for side, loop, factor in ("a", 5, 1), ("b", own, 9):
            (tmp_path / side).write_text(f"main;page {loop}\nmain;page;head 900\n"
                                         f"main;page;wrap {2 * factor}\nmain;page;wrap;work {90 * factor}\n")
        return named(table("diff", tmp_path / "a", tmp_path / "b"))
    assert culprit(40) == [("page", "wrap")]
    assert culprit(5) == [("wrap", "work")]


def test_a_function_that_grew_for_all_its_callers_leads_to_its_main_call(table, tmp_path):
    for side, factor in ("a", 1), ("b", 9):
        (tmp_path / side).write_text("".join(f"main;{page} 900\nmain;{page};escape {30 * factor}\n"
                                             f"main;{page};escape;encode {70 * factor}\n"
                                             for page in ("cart", "menu")))
    assert named(table("diff", tmp_path / "a", tmp_path / "b")) == [("escape", "encode")]


def test_a_function_is_named_before_the_shared_helper_that_is_all_it_calls(table, tmp_path):
    for side, cost in ("a", 100), ("b", 900):
        (tmp_path / side).write_text(f"main;list;query 3000\nmain;quota;query {cost}\n")
    assert named(table("diff", tmp_path / "a", tmp_path / "b")) == [("main", "quota")]


def test_a_culprit_has_its_place_and_a_built_in_has_its_callers(table, tmp_path):
    places = {"main": ("app.php", 1), "cart": ("cart.php", 7), "audit": ("audit.php", 3)}

    def profile(stacks):
        builder = Builder(("wall", "nanoseconds"))
        for stack, cost in stacks.items():
            builder.sample([builder.location((builder.function(name, "", *places.get(name, ())),))
                            for name in stack.split(";")], [cost])
        return builder.encode()

    added = {"main;audit;md5": 9 * 10**7, "main;cart;usleep": 3 * 10**7}
    for side, more in ("a", {}), ("b", added):
        (tmp_path / side).mkdir()
        for n in range(5):
            (tmp_path / side / str(n)).write_bytes(profile({"main;cart": 10**8 + n * 10**5} | more))
    found = table("diff", tmp_path / "a", tmp_path / "b")["culprits"]
    assert [(each["function"], each["file"], each["line"], each["explains"]) for each in found] == [
        ("audit", "audit.php", 3, 9 * 10**7), ("usleep", "cart.php", 7, 3 * 10**7)]


def test_the_gate_sees_what_the_culprits_see(run, tmp_path):
    def unsteady(draw, **changes):
        return sampled(draw, period_us=round(200 * draw.lognormvariate(0, 0.15)), **changes)

    for seed in range(8):
        before = record(tmp_path / f"a{seed}", unsteady, 5, seed)
        after = record(tmp_path / f"b{seed}", unsteady, 5, seed + 100,
                       calls={"route": {"audit": 1}}, own={"audit": 9000})
        run("diff", before, after, "--fail-above", 2, status=3)
        unchanged = record(tmp_path / f"c{seed}", unsteady, 5, seed + 200)
        run("diff", before, unchanged, "--fail-above", 2, status=0)


def test_cost_that_only_moves_does_not_trip_the_gate(run, tmp_path):
    before = record(tmp_path / "a", xhprof, 5, 0, own={"load_cart": 22000})
    after = record(tmp_path / "b", xhprof, 5, 1, own={"render": 22000})
    assert "in render, from main()" in run("diff", before, after, "--fail-above", 5, status=0).stdout


def test_threads_do_not_change_the_answer(run, tmp_path):
    sides = record(tmp_path / "a", xhprof, 6, 1), record(tmp_path / "b", xhprof, 6, 2, **PLANTS["slower"][0])
    assert len({run("diff", *sides, "--format", "json", "-j", jobs, status=0).raw for jobs in (1, 2, 5)}) == 1
