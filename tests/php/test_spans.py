"""Spans: their limits, the application's own, frameworks' frames, and trace ids."""

import getpass
import json
from itertools import groupby

import pytest
from sampling import files

DB = "$db = new PDO('sqlite::memory:');"
TRACE = "0af7651916cd43dd8448eb211c80319c"
PARENT = "b7ad6b7169203331"


@pytest.fixture
def sqlite(profile, modules):
    return lambda code, **settings: profile(DB + code, options=modules("pdo", "pdo_sqlite"), **settings)


def stacks(run, folder, *args):
    return [line.rpartition(" ")[0] for line in run("fold", folder, *args, status=0).lines]


@pytest.mark.services
def test_past_the_cap_counts_stay_exact(sqlite, calls, spans, table, folder):
    sqlite("$query = $db->prepare('select 1'); for ($i = 0; $i < 30000; $i++) $query->execute();",
           checkpoint_ms=600000, frequency=10)
    assert calls() == calls(folder, "--where", "ts >= 0") == {"[sql] select ?": 30000}
    assert 10000 <= len(spans()) < 10100
    assert "rows of short ones were dropped" in json.dumps(table("top", folder)["notes"])


@pytest.mark.services
def test_distinct_texts_are_bounded(sqlite, calls, table, folder):
    sqlite("for ($i = 0, $name = 'xa'; $i < 5000; $i++, $name++) $db->query(\"select 1 as [$name]\");")
    counts = calls()
    assert (len(counts), counts["[sql] (other)"], sum(counts.values())) == (1001, 4000, 5000)
    assert "counted as (other)" in json.dumps(table("top", folder)["notes"])


@pytest.mark.services
def test_queries_reach_a_store_whole(sqlite, calls, spans, run, folder, tmp_path):
    sqlite("$db->query('select t.a=1,t.b=2 from (select 1 a,2 b) t'); usleep(20000);", slow_ms=10,
           env={"TRACEPARENT": f"00-{TRACE}-{PARENT}-01"})
    run("push", "--store", tmp_path / "store", folder, status=0)
    store = ["--store", tmp_path / "store", "--service", "php"]
    text = "select t.a=?,t.b=? from (select ? a,? b) t"
    assert calls(*store) == calls() == {f"[sql] {text}": 1}
    [row] = spans(*store, "--run", TRACE)
    assert (row["text"], row["duration"]) == (text, spans()[0]["duration"])


@pytest.mark.services
def test_a_preloaded_subclass_is_counted(profile, modules, calls, tmp_path):
    (tmp_path / "preload.php").write_text("<?php class Database extends PDO {}")
    preload = {"opcache.enable_cli": 1, "opcache.preload": tmp_path / "preload.php",
               "opcache.preload_user": getpass.getuser()}
    profile("(new Database('sqlite::memory:'))->query('select 1');", ini=preload,
            options=modules("pdo", "pdo_sqlite", "opcache"))
    assert calls() == {"[sql] select ?": 1}


@pytest.mark.services
def test_a_filter_on_spans_chooses_their_time(sqlite, spans, totals, folder):
    sqlite("burn(20); $db->query('select 1'); $db->query('select length(randomblob(30000000))');")
    quick, slow = spans()
    cost = totals(folder, "--where", f"kind == sql && duration > {quick['duration']}")
    assert cost[slow["leaf"]] == slow["duration"] and not {"burn", quick["leaf"]} & set(cost)


@pytest.mark.services
def test_diff_counts_the_added_queries(sqlite, table, tmp_path):
    for side, count in ("before", 2), ("after", 200):
        sqlite(f"for ($i = 0; $i < {count}; $i++) $db->query('select 1'); burn(20);",
               output_dir=tmp_path / side)
    answer = table("diff", tmp_path / "before", tmp_path / "after", "-n", 0)
    rows = {row["function"]: row for row in answer["rows"]}
    assert (rows["[sql] select ?"]["calls_before"], rows["[sql] select ?"]["calls_after"]) == (2, 200)
    assert rows["burn"]["calls_after"] is None


@pytest.mark.services
def test_queries_lie_among_the_samples_in_time(sqlite, run, folder):
    sqlite("function first() { usleep(30000); } function last() { usleep(30000); }"
           "first(); $db->query('select 1'); last();")
    exported = json.loads(run("convert", folder, "--to", "trace-event", status=0).stdout)
    events = [event for event in exported["traceEvents"] if event["ph"] == "X"]
    order = sorted((event["ts"], event["name"]) for event in events)
    assert len({(event["pid"], event["tid"]) for event in events}) == 1
    names = (name for _, name in order if name in ("first", "last", "[sql] select ?"))
    assert [name for name, _ in groupby(names)] == ["first", "[sql] select ?", "last"]


def test_an_own_span_is_a_frame_a_count_and_a_row(profile, calls, spans, run, folder):
    done = profile("""function work() { burn(40); return [1]; }
                      for ($i = 0; $i < 2; $i++) echo json_encode(stackmill_span('import', 'work'));
                      try { stackmill_span('failing', fn () => throw new Exception('x')); }
                      catch (Exception $e) { echo $e->getMessage(); }""")
    assert done.stdout == "[1][1]x"
    assert calls() == {"[span] import": 2, "[span] failing": 1}
    assert [(row["kind"], row["text"], row["duration"] > 35e6) for row in spans()][:2] == [
        ("span", "import", True)] * 2
    assert any(stack.endswith("stackmill_span;[span] import;work;burn") for stack in stacks(run, folder))


def test_an_own_span_just_calls_when_nothing_is_sampled(php):
    assert php("-r", "echo stackmill_span('a', fn () => 7);").stdout == "7"
    assert "TypeError" in php("-r", "stackmill_span('a', 'missing');", status=255).stdout


def test_spans_in_fibers_and_across_jobs_and_fatal_errors(profile, calls, run, folder):
    profile("""function beside() { burn(40); }
               $fiber = new Fiber(fn () => stackmill_span('paused', fn () => Fiber::suspend()));
               $fiber->start(); beside(); $fiber->resume();
               stackmill_span('flushed', 'stackmill_flush');
               stackmill_span('fatal', fn () => str_repeat('x', 1 << 30));""", status=255)
    assert calls() == {"[span] paused": 1, "[span] flushed": 1, "[span] fatal": 1}
    assert not [stack for stack in stacks(run, folder) if "beside" in stack and "[span]" in stack]


HOOKS = r"""
    namespace MediaWiki\HookContainer { class HookContainer { function run($hook, $work) { $work(); } } }
    namespace {
        function apply_filters($name, $work) { $work(); }
        function do_action($name, $work) { $work(); }
        function nap() { usleep(60000); }
        do_action('save_post_42', fn () => apply_filters('the_content', 'nap'));
        (new MediaWiki\HookContainer\HookContainer)->run('ParserFirstCallInit', 'nap');
    }"""


def test_hooks(php, run, folder):
    php("-r", HOOKS, ini={"stackmill.output_dir": folder, "stackmill.one_in": 1, "stackmill.frequency": 1000})
    naps = [[name for name in stack.split(";") if name.startswith("[")]
            for stack in stacks(run, folder) if stack.endswith("nap;usleep")]
    assert sorted(naps) == [["[hook] ParserFirstCallInit"], ["[hook] save_post_{id}", "[hook] the_content"]]


@pytest.mark.slow
def test_a_string_that_takes_the_place_of_a_hook_name_is_never_kept(profile, run, folder):
    profile("""function listen() { for ($i = 0; $i < 300; $i++); }
               function do_action($name) { listen(); }
               function log_in($password) { listen(); }
               for ($end = cpu_ms() + 3000, $one = 1; cpu_ms() < $end;)
                   for ($i = 0; $i < 1000; $i++) { do_action("publish$one"); log_in("hunter-$one"); }""",
            frequency=10000)
    assert not any(b"hunter" in path.read_bytes() for path in files(folder))


@pytest.mark.services
@pytest.mark.parametrize("with_opcache", [False, True])
def test_real_twig_blade_and_symfony(profile, modules, run, folder, tmp_path, with_opcache):
    (tmp_path / "views/users").mkdir(parents=True)
    (tmp_path / "views/users/index.blade.php").write_text("@include('users.row')")
    (tmp_path / "views/users/row.blade.php").write_text("{{ nap() }}")
    code = r"""
        set_include_path('/usr/share/php');
        foreach (['Twig', 'Illuminate/View', 'Illuminate/Events', 'Symfony/Component/EventDispatcher'] as $in)
            require "$in/autoload.php";
        function nap() { usleep(60000); }
        $twig = new Twig\Environment(new Twig\Loader\ArrayLoader([
            'page.twig' => '{% include "404.twig" %}', '404.twig' => '{{ nap() }}']), ['cache' => 'cache']);
        $twig->addFunction(new Twig\TwigFunction('nap', 'nap'));
        $twig->render('page.twig');

        $disk = new Illuminate\Filesystem\Filesystem;
        $engines = new Illuminate\View\Engines\EngineResolver;
        $engines->register('blade', fn () => new Illuminate\View\Engines\CompilerEngine(
            new Illuminate\View\Compilers\BladeCompiler($disk, 'cache')));
        (new Illuminate\View\Factory($engines, new Illuminate\View\FileViewFinder($disk, [realpath('views')]),
                                     new Illuminate\Events\Dispatcher))->make('users.index')->render();

        $events = new Symfony\Component\EventDispatcher\EventDispatcher;
        $events->addListener('kernel.request', 'nap');
        $events->dispatch(new stdClass, 'kernel.request');"""
    cache = [*modules("opcache"), "-dopcache.enable_cli=1", "-dopcache.file_update_protection=0"]
    profile(code, options=[*modules("ctype", "mbstring", "tokenizer"), *cache * with_opcache], cwd=tmp_path)
    naps = [[name for name in stack.split(";") if name.startswith("[")]
            for stack in stacks(run, folder) if stack.endswith("nap;usleep")]
    assert sorted(naps) == [["[hook] kernel.request"], ["[template] page.twig", "[template] 404.twig"],
                            ["[template] users/index.blade.php", "[template] users/row.blade.php"]]


@pytest.mark.parametrize("header, found", [
    (f"00-{TRACE}-{PARENT}-01", TRACE), (f"01-{TRACE}-{PARENT}-00-more", TRACE),
    (f"00-{TRACE}-{PARENT}-01-x", None), (f"ff-{TRACE}-{PARENT}-01", None),
    (f"00-{'0' * 32}-{PARENT}-01", None), (f"00-{TRACE}-{'0' * 16}-01", None),
    (f"00-{TRACE.upper()}-{PARENT}-01", None), (f"00-{TRACE}", None), ("", None)])
def test_only_a_valid_traceparent_gives_a_trace_id(serve, run, folder, header, found):
    serve("", one_in=1)(headers={"traceparent": header})
    rows = dict(line.split("\t")[1:3] for line in run("info", folder, "--format", "tsv", status=0).lines)
    assert rows.get("trace_id") == found
