"""What every sort of store must do. The yardstick is the same command on the files that were pushed."""

import gzip
import os
import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from pprof_files import Builder
from samples import HUMAN_TRACE
from shards_fixture import shards  # noqa: F401
from stores import store_of_each_sort
from xhprof_runs import to_json, xhgui_line

store = store_of_each_sort

FIXTURES = Path(__file__).parents[1] / "fixtures"
MARCH = 1772323200  # 2026-03-01T00:00:00Z
DAY = 86400
TIME_NANOS = 9


def pprof(path, samples, time_s=MARCH, unit="nanoseconds", release=1):
    """`samples` has (stack, value, label...), where a stack is names with semicolons between."""
    builder = Builder(("cpu", unit))
    builder.add(TIME_NANOS, int(time_s * 10**9))
    places = {}
    for stack, value, *labels in samples:
        for name in stack.split(";"):
            if name not in places:
                name_alone, _, file = name.partition("@")
                function = builder.function(name_alone, file=f"/srv/{release}/{file or 'app'}.go",
                                            line=release)
                places[name] = builder.location((function, release + 1))
        builder.sample([places[name] for name in stack.split(";")], [value], *labels)
    path.write_bytes(builder.encode())
    return path


@pytest.fixture
def days(store, tmp_path):
    """One profile at noon on each of four days, worth 1, 10, 100 and 1000."""
    files = [pprof(tmp_path / f"{day}.pb", [("main;work", 10**day, ("host", f"web{day % 2}"))],
                   MARCH + day * DAY + DAY // 2) for day in range(4)]
    store.push(*files)
    return store


def test_every_format_answers_as_its_file_does(store, run, table):
    names = ["xdebug-trace/features.xt.zst", "callgrind/shop.cachegrind", "callgrind/appended.cachegrind.zst",
             "xhprof/flags.xhprof", "perf-script/cxx-fp.txt.zst", "pprof/cpu.pb.gz", "pprof/allocs.pb.gz",
             "cpuprofile/shop.cpuprofile.zst", "folded/excimer-v104.txt.zst", "mill/runs.mill"]
    for name in names:
        file = FIXTURES / name
        store.push(file, service=name)
        metrics = table("info", file)["metrics"]
        assert store.table("info", service=name)["metrics"] == metrics
        for question in (["top"], ["top", "--by", "line", "-m", metrics[-1]["name"]], ["tree"]):
            assert store.table(*question, service=name) == table(*question, file), (name, question)


def test_every_command_reads_a_store(store, run, table, tmp_path):
    file = FIXTURES / "pprof/cpu.pb.gz"
    store.push(file)
    hot = table("top", file)["rows"][0]["function"]
    for question in (["callers", hot], ["top", "--by", "label:field"], ["top", "--root-label", "field"],
                     ["top", "--where", 'field == "north"'], ["top", "--hide", "^runtime", "--prune", "5"],
                     ["sql", "SELECT function, total FROM flat ORDER BY 2 DESC, 1"]):
        assert store.table(*question) == table(*question, file), question
    assert store.fold() == run("fold", file).lines
    assert store.run("flame").raw == run("flame", file).raw
    for name in ("out.mill", "out.pb.gz", "out.speedscope.json"):
        store.run("convert", "-o", tmp_path / name)
        assert table("top", tmp_path / name)["total"] == table("top", file)["total"]
    assert table("top", "--by", "label:field", tmp_path / "out.mill") == store.table("top", "--by",
                                                                                     "label:field")


def test_the_same_profile_counts_once_however_it_is_saved(store, run, tmp_path):
    plain = tmp_path / "a.folded"
    plain.write_text("main;a 3\nmain;b 4\n")
    packed = tmp_path / "b.gz"
    packed.write_bytes(gzip.compress(b"main;b 4\r\nmain;a 3\r\n"))
    for file in plain, packed:
        os.utime(file, (MARCH, MARCH))
    run("convert", plain, "-o", tmp_path / "c.mill", status=0)
    assert "stored 1 profile in" in store.push(plain, plain).stderr
    assert "already had 2" in store.push(packed, tmp_path / "c.mill").stderr
    assert store.fold() == ["main;a 3", "main;b 4"]


def test_another_label_time_or_service_makes_another_profile(store, tmp_path):
    file = tmp_path / "a.folded"
    file.write_text("main 1\n")
    for options in ([], ["--label", "host=a"], ["--time", "2026-03-01"], ["--time", "2026-03-02"]):
        store.push(*options, file)
        store.push(*options, file)
    store.push(file, service="blog")
    assert (store.fold(), store.fold(service="blog")) == (["main 4"], ["main 1"])


def test_each_run_of_a_growing_file_counts_once(store, tmp_path):
    file = tmp_path / "runs.jsonl"
    lines = [xhgui_line({"main()": {"ct": 1, "wt": 10**n}}, url=f"/p{n}") for n in range(3)]
    for count in (2, 3):
        file.write_bytes(b"".join(lines[:count]))
        store.push(file)
    assert store.table("top")["total"] == 111
    assert store.table("top", "--mean")["total"] == 37
    assert store.table("top", "--label", "url=/p1")["total"] == 10


def test_a_profile_without_a_time_has_its_files(store, tmp_path):
    file = tmp_path / "a.folded"
    file.write_text("main 1\n")
    os.utime(file, (MARCH, MARCH))
    store.push(file)
    store.push(stdin="main 2\n")
    assert store.fold("--until", "2026-03-02") == ["main 1"]
    assert store.fold("--since", "2h") == store.fold("--since", "120m") == ["main 2"]
    assert store.fold("--since", "120min") == ["main 2"]


def test_time_ranges_hold_their_start_and_not_their_end(days):
    noon = MARCH + DAY // 2
    for options, total in [(["--since", "2026-03-02"], 1110), (["--until", "2026-03-02T12:00Z"], 1),
                           (["--since", "2026-03-02 12:00", "--until", "2026-03-03T12:00:01"], 110),
                           (["--since", "2026-03-04T13:00:00+01:00"], 1000),
                           (["--since", f"@{noon + 1}"], 1110)]:
        assert days.table("top", *options)["total"] == total, options


def test_labels_choose_profiles(days):
    for labels, total in [(["host=web0"], 101), (["host!=web0"], 1010), (["host=web0", "host=web1"], 1111),
                          (["host=web1", "zone!=eu"], 1010)]:
        assert days.table("top", *(f"--label={label}" for label in labels))["total"] == total, labels


def test_labels_choose_samples_within_a_profile(store, tmp_path):
    file = pprof(tmp_path / "a.pb", [("a", 1, ("status", 200), ("env", "dev")), ("b", 2, ("status", 500)),
                                     ("c", 4)])
    store.push(file, "--label", "env=prod")
    assert store.fold("--label", "status=500", "--label", "env=prod") == ["b 2"]
    assert store.fold("--where", "status < 300") == ["a 1"]
    assert store.listing() == {("shop", None, None): 1, ("shop", "env", "prod"): 1,
                               ("shop", "status", "200"): 1,
                               ("shop", "status", "500"): 1}


def test_list_counts_by_service_and_label(days, table):
    days.push(stdin="main 1\n", service="blog")
    assert days.listing("--until", "2026-03-04") == {("shop", None, None): 3, ("shop", "host", "web0"): 2,
                                                     ("shop", "host", "web1"): 1}
    assert days.listing("--service", "blog") == {("blog", None, None): 1}
    whole = table("store", "list", "--store", days.location, "--service", "shop")["rows"][0]
    assert (whole["first"], whole["last"]) == ("2026-03-01T12:00:00Z", "2026-03-04T12:00:00Z")


def test_drop_is_exact_and_keeps_other_services(days, tmp_path):
    days.push(pprof(tmp_path / "late.pb", [("main;work", 5)], MARCH + 2 * DAY - 1))
    days.push(tmp_path / "0.pb", service="blog")
    assert "dropped 2 profiles" in days.drop("--older-than", "2026-03-02T13:00Z", "--service", "shop").stderr
    assert (days.fold(), days.fold(service="blog")) == (["main;work 1105"], ["main;work 1"])
    days.push(tmp_path / "1.pb")
    assert days.fold() == ["main;work 1115"]
    days.drop("--older-than", "1d")
    assert days.listing() == {}


def test_an_empty_answer_says_what_there_is(days):
    assert "did you mean 'shop'?" in days.run("top", service="shpo", status=1).stderr
    message = days.run("top", "--label", "host=web9", "--since", "2026-03-02", status=1).stderr
    assert "host=web9 since 2026-03-02T00:00:00Z; it has 4 in all, from 2026-03-01T12:00:00Z" in message


def test_names_and_labels_stay_data(store, tmp_path):
    texts = ["x'); DROP TABLE samples; --", "../../up", ".", 'a\\"b\t`%2F é\\']
    for number, text in enumerate(texts, 1):
        store.push("--label", f"{text}={text}", stdin=f"{text.replace(';', '')}! {number}\n", service=text)
    for number, text in enumerate(texts, 1):
        assert store.table("top", "--label", f"{text}={text}", service=text)["total"] == number
    assert {service for service, _, _ in store.listing()} == set(texts)
    assert not (tmp_path / "up").exists()


def test_the_service_can_come_from_a_label(store, tmp_path):
    store.push(pprof(tmp_path / "a.pb", [("a", 1, ("service", "blog"))]), service=None)
    assert store.fold(service="blog") == ["a 1"]
    assert "give --service" in store.push(stdin="a 1\n", service=None, status=1).stderr


def test_units_convert_between_kinds(store, tmp_path):
    store.push(pprof(tmp_path / "a.pb", [("a", 7)]), pprof(tmp_path / "b.pb", [("a", 2)],
                                                           unit="microseconds"))
    assert store.fold() == ["a 2007"]
    store.push(stdin="a 1\n")
    result = store.run("fold", "-m", "cpu")
    assert (result.lines, result.stderr) == (["a 2007"], "")


def test_a_label_filters_several_kinds(store, tmp_path):
    samples = [("a", 7, ("tenant", "acme")), ("b", 1, ("tenant", "globex"))]
    store.push(pprof(tmp_path / "a.pb", samples), pprof(tmp_path / "b.pb", samples, unit="microseconds"))
    assert store.fold("--where", "tenant == 'acme'") == ["a 7007"]
    assert store.fold("--where", "tenant == 'nobody'") == []


def test_a_function_is_one_across_deploys_and_namesakes_stay_apart(store, tmp_path):
    store.push(*(pprof(tmp_path / f"{release}.pb", [("main;work", release)], release=release)
                 for release in (9, 10)),
               pprof(tmp_path / "c.pb", [("main;init@a", 100), ("main;init@b", 200)], release=9))
    rows = {(row["function"], row["file"]): row["self"] for row in store.table("top")["rows"]}
    assert rows == {("main", "/srv/10/app.go"): 0, ("work", "/srv/10/app.go"): 19,
                    ("init", "/srv/9/a.go"): 100,
                    ("init", "/srv/9/b.go"): 200}


def test_a_sum_beyond_64_bits_is_an_error(store):
    for label in "abcd":
        store.push("--label", f"n={label}", stdin=f"main {2**62}\n")
    assert "64 bits" in store.run("top", status=1).stderr
    assert store.fold("--label", "n=a") == [f"main {2**62}"]


def test_writers_and_readers_at_once(store, tmp_path):
    files = [pprof(tmp_path / f"{n}.pb", [("a", 1), ("b", 1)], MARCH + n) for n in range(12)]
    store.push(files[0])

    def push_and_read(n):
        store.push(files[n], files[(n + 1) % len(files)])
        first, second = store.fold()
        assert first[1:] == second[1:]

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(push_and_read, range(len(files))))
    assert store.fold() == ["a 12", "b 12"]


def test_diff_of_a_few_runs_is_that_of_the_files(store, table, tmp_path):
    for version, base in (("1", 100), ("2", 300)):
        (tmp_path / version).mkdir()
        for n in range(5):
            run = {"main()": {"ct": 1, "wt": 50 + base + n}, "main()==>f": {"ct": 2, "wt": base + n}}
            (tmp_path / version / f"{n}.json").write_bytes(to_json(run))
        store.push(tmp_path / version, "--label", f"version={version}")
    assert store.table("diff", "--before", "version=1", "--after", "version=2") == table(
        "diff", tmp_path / "1", tmp_path / "2")


def test_diff_compares_the_cost_of_a_request_through_noise(store, tmp_path):
    """Three times the traffic after the deploy, requests of different sizes, and few samples in each."""
    rng = random.Random(7)
    period = 10**7
    for n in range(1000):
        release = 1 if n < 250 else 2
        weights = {"main;cart;price": 2 if release == 1 else 5, "main;cart;stock": 3, "main;page": 5}
        size = rng.choice([1, 1, 4])
        samples = [(stack, period * sum(rng.random() < 0.1 for _ in range(5 * size * weight)),
                    ("v", str(release)))
                   for stack, weight in weights.items()] + [("main", period, ("v", str(release)))]
        pprof(tmp_path / f"{n}.pb", samples, MARCH + n, release=release)
    store.push(*tmp_path.glob("*.pb"))
    deploy = f"@{MARCH + 250}"
    by_label = store.table("diff", "--before", "v=1", "--after", "v=2")
    assert by_label == store.table("diff", "--before", f"..{deploy}", "--after", f"{deploy}..")
    assert (by_label["runs_before"], by_label["runs_after"], by_label["change"]) == (250, 750, "real")
    assert by_label["total_delta"] == pytest.approx(3 * period, rel=0.3)
    assert [culprit["function"] for culprit in by_label["culprits"]] == ["price"]
    store.run("diff", "--before", "v=1", "--after", "v=2", "--fail-above", "10", status=3)
    later = f"@{MARCH + 500}"
    unchanged = store.table("diff", "--before", f"v=2,..{later}", "--after", f"v=2,{later}..")
    assert (unchanged["change"], unchanged["culprits"]) == ("noise", [])


def test_an_unreadable_input_fails_the_push(store, tmp_path):
    shutil.copy(__file__, tmp_path / "notes.txt")
    assert "notes.txt" in store.push(tmp_path / "notes.txt", status=1).stderr
    assert store.listing() == {}


def test_caveats_reach_the_answers_that_they_concern(store, tmp_path):
    (tmp_path / "whole").write_text(HUMAN_TRACE)
    (tmp_path / "cut").write_text(HUMAN_TRACE[:HUMAN_TRACE.index("strlen")])
    for name in ("whole", "cut"):
        store.push(tmp_path / name, "--label", f"file={name}")
    assert store.table("top")["damage"] == [{"kind": "damaged_input", "count": 1}]
    assert store.table("top", "--label", "file=whole")["damage"] == []
    assert "damaged input" in store.run("top", "--strict", status=1).stderr
    store.run("top", "--strict", "--label", "file=whole")
    assert [store.table("top", "-m", name)["estimated"] for name in ("calls", "memory")] == [False, True]


def test_a_side_may_span_a_deploy_of_php(store, tmp_path):
    for number in range(60):
        folder = f"/srv/r{number // 21}"
        stacks = f"{folder}/index.php;{folder}/a/x.php 1\n{folder}/index.php;{folder}/b/x.php 2\n"
        (tmp_path / f"{number}.txt").write_text(stacks)
        store.push(tmp_path / f"{number}.txt", "--time", f"@{MARCH + number}")
    rows = store.table("diff", "--before", f"..@{MARCH + 42}", "--after", f"@{MARCH + 42}..")["rows"]
    assert sorted((row["total_before"], row["total_after"]) for row in rows) == [(1, 1), (2, 2), (3, 3)]
