"""The filter language and `events`, on a pprof profile whose samples the tests know."""

import json
import operator
import random

import pytest
from protobuf import message, packed

STRINGS = ["", "n", "count", "cpu", "microseconds", "size", "bytes", "main", "parse", "App\\Cart->add",
           "_ZN4shop3addEi", "tenant", "acme", "globex", "user id"]
FUNCTIONS = STRINGS[7:11]


def profile(samples):
    """From dictionaries of n, cpu, size, stack, and perhaps tenant and user."""
    def labels(sample):
        return [message((1, 11), (2, STRINGS.index(sample["tenant"]))) if sample.get("tenant") else None,
                message((1, 14), (3, sample["user"])) if sample.get("user") else None]
    return message(
        (1, [message((1, at), (2, at + 1)) for at in (1, 3, 5)]),
        (2, [message((1, packed(FUNCTIONS.index(name) + 1 for name in reversed(s["stack"]))),
                     (2, packed([s["n"], s["cpu"], s["size"]])), (3, labels(s))) for s in samples]),
        (4, [message((1, at), (4, message((1, at)))) for at in range(1, 5)]),
        (5, [message((1, at), (2, at + 6)) for at in range(1, 5)]), (6, STRINGS))


SAMPLES = [
    {"n": 1, "cpu": 500, "size": 4096, "stack": ["main"], "tenant": "acme", "user": 7},
    {"n": 2, "cpu": 1500, "size": 100, "stack": ["main", "parse"], "tenant": "globex"},
    {"n": 3, "cpu": 20000, "size": 1536, "stack": ["main", "parse", "App\\Cart->add"], "tenant": "acme"},
    {"n": 4, "cpu": 1000, "size": -8, "stack": ["main", "_ZN4shop3addEi"], "user": 12}]
SMALL = profile(SAMPLES)


def column(answer, name="n"):
    return [row[name] for row in answer["rows"]]


@pytest.mark.parametrize("where, expected", [
    ("cpu > 1ms", [2, 3]), ("cpu >= 1000", [2, 3, 4]), ("cpu == 1.5ms", [2]), ("cpu < 500001ns", [1]),
    ("size >= 4KiB", [1]), ("size == 1.5KiB", [3]), ("size < 0", [4]), ("n > 2.5", [3, 4]),
    ("2 < n", [3, 4]), ("n in (1, 2 + 2)", [1, 4]), ("!(n in (1, 4))", [2, 3]), ("n / 2 == 1", [2, 3]),
    ("n / 2.5 > 1", [3, 4]), ("cpu / 1ms == 1", [2, 4]), ("n * 0.5 == 1.5", [3]), ("n / 0 < 9", []),
    ("1 + n * 2 == 7", [3]), ("n & 1 == 1", [1, 3]), ("(n > 2 ? size : cpu) > 1000", [2, 3]),
    ('tenant == "acme"', [1, 3]), ("tenant != 'acme'", [2, 4]), ("tenant == null", [4]),
    ('label.tenant in ("globex", "x")', [2]), ('tenant > "b"', [2]), ("`user id` > 8", [4]),
    ('label.`user id` == "7"', [1]), ('stack ~ "^parse"', [2, 3]), ('leaf ~ "^parse"', [2]),
    ('stack !~ "parse"', [1, 4]), (r'leaf == "App\Cart->add"', [3]), (r'leaf ~ "App\\Cart"', [3]),
    ('leaf ~ "shop::add"', [4]), ("ts > 0", []), ("ts == null && true", [1, 2, 3, 4]), ("false", [])])
def test_filters(table, where, expected):
    assert column(table("events", "--where", where, stdin=SMALL)) == expected
    assert table("top", "-m", "n", "--where", where, stdin=SMALL)["total"] == sum(expected)


@pytest.mark.parametrize("where, caret, cause", [
    ("n > 1 && sise > 2", 9, "did you mean 'size'"), ("n = 1", 2, "=="), ("n >", 3, "expected a name"),
    ("(n > 1", 0, "never closed"), ("n > 1)", 5, "belongs to nothing"), ("n > 3kg", 4, "the units are"),
    ("n > 1ms", 4, "is a time"), ("leaf == 3", 0, "is text"), ("n == 'x'", 5, "is a number"),
    ("leaf ~ '('", 7, "parenthesis"), ("n ? 1", 2, "has no :"), ("leaf ~ 'a", 7, "never closed"),
    ("n > 1 and n < 3", 6, "expected an operator"), ("n in 1", 5, "list in brackets")])
def test_an_error_is_shown_with_a_caret(run, where, caret, cause):
    lines = run("top", "--where", where, stdin=SMALL, status=2).stderr.split("\n")
    assert cause in lines[0]
    assert lines[1:3] == ["  " + where, "  " + " " * caret + "^"]


def test_an_unknown_name_lists_columns_and_labels(run):
    text = run("events", "--where", "x > 1", stdin=SMALL, status=2).stderr
    assert all(name in text for name in ("thread_index", "size", "tenant"))


def test_deep_nesting_is_no_problem_and_a_huge_filter_is_refused(run, table):
    assert column(table("events", "--where", "(" * 20000 + "n == 2" + ")" * 20000, stdin=SMALL)) == [2]
    assert "more than" in run("events", "--where", "n" + " + n" * 9000, stdin=SMALL, status=2).stderr


def c_divide(a, b):
    return None if b == 0 else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def known(function, otherwise=None):
    return lambda a, b: otherwise if a is None or b is None else function(a, b)


OPERATORS = {
    "||": (2, lambda a, b: bool(a or b)), "&&": (3, lambda a, b: bool(a and b)),
    "|": (4, known(operator.or_)), "^": (5, known(operator.xor)), "&": (6, known(operator.and_)),
    "<": (8, known(operator.lt, False)), ">=": (8, known(operator.ge, False)),
    "+": (10, known(operator.add)), "-": (10, known(operator.sub)), "*": (11, known(operator.mul)),
    "==": (7, known(operator.eq, False)), "!=": (7, known(operator.ne, True)), "/": (11, known(c_divide))}


def random_expression(rng, depth):
    """Its text, with no more brackets than C needs; its precedence; and its value for a sample."""
    if depth == 0:
        name, number = rng.choice(["n", "size", "user", None]), rng.randint(1, 5)
        return ({"user": "`user id`"}.get(name, name) or str(number), 13,
                lambda sample: sample.get(name) if name else number)
    symbol = rng.choice(list(OPERATORS))
    precedence, function = OPERATORS[symbol]
    (a, a_level, left), (b, b_level, right) = (random_expression(rng, rng.randrange(depth)) for _ in "ab")
    text = f"{a if a_level >= precedence else f'({a})'} {symbol} {b if b_level > precedence else f'({b})'}"
    return text, precedence, lambda sample: function(left(sample), right(sample))


@pytest.mark.parametrize("seed", range(4))
def test_random_filters_agree_with_a_plain_loop(table, seed):
    rng = random.Random(seed)
    samples = [{"n": rng.randint(-4, 4), "cpu": row, "size": rng.randint(0, 9), "stack": ["main"],
                "user": rng.choice([None, 1, 2, 3])} for row in range(1100)]
    data = profile(samples)
    for _ in range(15):
        text, _, value = random_expression(rng, 4)
        answer = table("events", "--columns", "cpu", f"--where={text}", stdin=data)
        assert column(answer, "cpu") == [sample["cpu"] for sample in samples if value(sample)], text


def test_a_row_has_every_column(table):
    assert table("events", "-n", 1, "--sort", "cpu", stdin=SMALL) == {
        "damage": [], "notes": [], "warnings": [], "rows": [
            {"ts": None, "pid": None, "tid": None, "thread_index": 1, "source": "standard input",
             "stack": "main;parse;App\\Cart->add", "cpu_id": None, "n": 3, "cpu": 20000, "size": 1536,
             "leaf": "App\\Cart->add"}]}


@pytest.mark.parametrize("order, expected", [
    ("size", [1, 3, 2, 4]), ("tenant,n", [3, 1, 2, 4]), ("tenant:desc,n:asc", [2, 1, 3, 4]),
    ("stack", [1, 4, 2, 3]), ("leaf", [3, 4, 1, 2]), ("`user id`", [1, 4, 2, 3])])
def test_sorting(table, order, expected):
    assert column(table("events", "--sort", order, stdin=SMALL)) == expected


def test_grouping(run, table):
    assert table("events", "--group-by", "tenant", stdin=SMALL)["rows"] == [
        {"tenant": "acme", "count": 2, "sum(n)": 4, "sum(cpu)": 20500, "sum(size)": 5632},
        {"tenant": "globex", "count": 1, "sum(n)": 2, "sum(cpu)": 1500, "sum(size)": 100},
        {"tenant": None, "count": 1, "sum(n)": 4, "sum(cpu)": 1000, "sum(size)": -8}]
    assert table("events", "--columns", "count,min(size),max(cpu),median(cpu),p75.5(n)", stdin=SMALL)[
        "rows"] == [{"count": 4, "min(size)": -8, "max(cpu)": 20000, "median(cpu)": 1000, "p75.5(n)": 4}]
    assert table("events", "--where", "false", "--columns", "count,p50(n)", stdin=SMALL)["rows"] == [
        {"count": 0, "p50(n)": None}]
    assert "differs within" in run("events", "--group-by", "leaf", "--columns", "n", stdin=SMALL,
                                   status=2).stderr


def test_focus_and_rename_apply_to_events(table):
    answer = table("events", "--focus", "parse", "--hide", "main", "--rename", "App.*=x", stdin=SMALL)
    assert column(answer, "stack") == ["parse", "parse;x"]


def test_the_tables_of_several_inputs_join(table, tmp_path):
    (tmp_path / "a").write_bytes(SMALL)
    (tmp_path / "b").write_bytes(profile([{"n": 9, "cpu": 1, "size": 1, "stack": ["parse"]}]))
    answer = table("events", "--where", "tenant != 'acme'", "a", "b", cwd=tmp_path)
    assert [(row["source"], row["n"], row["leaf"]) for row in answer["rows"]] == [
        ("a", 2, "parse"), ("a", 4, "_ZN4shop3addEi"), ("b", 9, "parse")]
    assert table("info", "a", "b", cwd=tmp_path)["tables"] == [{"name": "samples", "rows": 5}]
    assert table("top", "-m", "n", "--weights", "1,3", "--where", "n > 3", "a", "b",
                 cwd=tmp_path)["total"] == 7.75


def test_a_label_filters_several_inputs(run, table, tmp_path):
    (tmp_path / "a.pb").write_bytes(profile([{"n": 50, "cpu": 1, "size": 1, "stack": ["main"]}]))
    for name in ("b.pb", "c.pb"):
        (tmp_path / name).write_bytes(SMALL)
    for where, total in [("tenant == 'acme'", 8), ("`user id` > 8", 8), ("tenant == 'nobody'", 0)]:
        assert table("top", tmp_path, "-m", "n", "--where", where)["total"] == total
        assert sum(column(table("events", tmp_path, "--where", where))) == total
    assert "did you mean 'tenant'" in run("top", tmp_path, "--where", "tenat == 'acme'", status=2).stderr


def test_runs_of_edge_data_are_filtered_by_label(run, table):
    lines = "".join(json.dumps({"profile": {"main()": {"ct": 1, "wt": wall}}, "meta": {"url": url}}) + "\n"
                    for url, wall in [("/a", 10), ("/b", 30), ("/b?x", 50)])
    assert table("top", "--where", "url ~ '^/b'", stdin=lines)["total"] == 80
    assert table("top", "--mean", "--where", "url ~ '^/b'", stdin=lines)["total"] == 40
    assert "--focus" in run("top", "--where", "leaf ~ 'x'", stdin=lines, status=1).stderr
    assert "no events" in run("events", stdin=lines, status=1).stderr


def test_a_column_gains_decimal_places_with_its_metric(run):
    speedscope = json.dumps({"shared": {"frames": [{"name": "a"}, {"name": "b"}]}, "profiles": [
        {"type": "sampled", "unit": "none", "samples": [[0], [1]], "weights": [3, 0.25]}]})
    for text in ("a 3\nb 0.25\n", speedscope):
        assert run("fold", "--where", "samples > 0.2", stdin=text).lines == ["a 3", "b 0.25"]
        assert run("fold", "--where", "samples > 1", stdin=text).lines == ["a 3"]


def test_calls_within_one_microsecond_keep_their_order(table):
    def call(depth, number, name):
        return f"{depth}\t{number}\t0\t0.000100\t9\t{name}\t1\t\t/a.php\t1\t0\n"

    def leave(depth, number):
        return f"{depth}\t{number}\t1\t0.000100\t9\n"
    trace = ("Version: 3.2.0\nFile format: 4\nTRACE START [2026-01-01 00:00:00.000000]\n" + call(1, 0, "m")
             + call(2, 1, "a") + call(3, 2, "x") + leave(3, 2) + leave(2, 1) + call(2, 3, "b") + leave(2, 3))
    assert column(table("events", stdin=trace), "leaf") == ["m", "a", "x", "b"]
