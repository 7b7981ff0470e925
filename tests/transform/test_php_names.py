"""`diff` gives a PHP function one name, whichever profiler or deploy recorded it."""

import json

import pytest


def xhprof(names):
    """A run in which main() calls each name once; the nth takes n µs."""
    edges = {f"main()==>{name}": {"ct": 1, "wt": cost} for cost, name in enumerate(names, 1)}
    return json.dumps(edges | {"main()": {"ct": 1, "wt": sum(range(len(names) + 1))}})


def xdebug(names):
    """The same as a trace."""
    lines, now = ["Version: 3.2.0", "File format: 4", "TRACE START [2024-01-01 00:00:00.000000]",
                  "1\t0\t0\t0.000000\t0\t{main}\t1\t\t/srv/index.php\t0\t0"], 0
    for cost, name in enumerate(names, 1):
        lines.append(f"2\t{cost}\t0\t0.{now:06}\t0\t{name}\t1\t\t/srv/index.php\t3\t0")
        now += cost
        lines.append(f"2\t{cost}\t1\t0.{now:06}\t0")
    return "\n".join([*lines, f"1\t0\t1\t0.{now:06}\t0", f"\t\t\t0.{now:06}\t0", "TRACE END   [x]", "", ""])


def cachegrind(names):
    """The same from Xdebug's profiler, which counts in tens of nanoseconds."""
    text = "version: 1\ncreator: xdebug 3.2.0 (PHP 8.2.0)\ncmd: /srv/index.php\npart: 1\npositions: line\n\n"
    text += "events: Time_(10ns) Memory_(bytes)\n\n"
    calls = ""
    for cost, name in enumerate(names, 1):
        text += f"fl=/srv/a.php\nfn={name}\n1 {cost}00 0\n\n"
        calls += f"cfl=/srv/a.php\ncfn={name}\ncalls=1 0 0\n3 {cost}00 0\n"
    total = sum(range(len(names) + 1))
    return f"{text}fl=/srv/index.php\nfn={{main}}\n1 0 0\n{calls}\nsummary: {total}00 0\n"


def folded(root, names):
    return "".join(f"{root};{name} {cost}\n" for cost, name in enumerate(names, 1))


@pytest.fixture
def unchanged(table, tmp_path):
    """Checks that two profiles do not differ, and returns the names of their functions."""
    def call(before, after):
        (tmp_path / "before").write_text(before)
        (tmp_path / "after").write_text(after)
        rows = table("diff", tmp_path / "before", tmp_path / "after")["rows"]
        assert [row["function"] for row in rows if row["self_delta"] or row["total_delta"]] == []
        return {row["function"] for row in rows}
    return call


def test_xhprof_matches_xdebugs_profiler(unchanged):
    spellings = [  # XHProf's, Xdebug's, and ours
        ("App\\A::f", "App\\A->f", "App\\A::f"),
        ("A::make", "A::make", "A::make"),
        ("strlen", "php::strlen", "strlen"),
        ("PDO::query", "php::PDO->query", "PDO::query"),
        ("call_user_func", "php::call_user_func:{/srv/a.php:20}", "call_user_func"),
        ("App\\A::App\\{closure}", "App\\A->App\\{closure:/srv/a.php:8-9}", "App\\A::App\\{closure}"),
        ("load::lib/a.php", "require_once::/srv/lib/a.php", "include::a.php"),
        ("class@anonymous::run", "{anonymous-class:/srv/a.php:3-5}->run", "class@anonymous::run")]
    first, second, common = zip(*spellings)
    assert unchanged(xhprof(first), cachegrind(second)) == {"main()", *common}


def test_xhprof_matches_a_trace(unchanged):
    assert unchanged(xhprof(["A::f", "{closure}"]), xdebug(["A->f", "{closure:/srv/a.php:8-9}"])) == {
        "main()", "A::f", "{closure}"}


def test_excimer_matches_xdebug(unchanged):
    before = folded("/srv/index.php", ["A::f", "{closure:/srv/a.php(8)}", "/srv/b.php"])
    after = folded("{main}", ["A->f", "A->{closure:/srv/a.php:8-9}", "require::/srv/b.php"])
    assert unchanged(before, after) == {"main()", "A::f", "{closure:a.php}", "include::b.php"}


def test_excimer_matches_xhprof_where_a_class_is_named_after_its_file(unchanged):
    before = folded("/srv/index.php", ["{closure:/srv/Cart.php(8)}", "{closure:/srv/setup.php(2)}"])
    after = folded("main()", ["Shop\\Cart::Shop\\{closure}", "{closure}"])
    assert unchanged(before, after) == {"main()", "{closure:Cart}", "{closure}"}


def test_a_moved_release_and_shifted_lines_are_no_change_for_xdebug(unchanged):
    def release(folder, line):
        return cachegrind(["A->f", f"A->{{closure:{folder}/a.php:{line}-{line + 1}}}",
                           f"require::{folder}/b.php", f"php::call_user_func:{{{folder}/a.php:{line}}}"])
    assert unchanged(release("/srv/r7", 8), release("C:\\srv\\r8", 20)) == {
        "{main}", "A->f", "A->{closure:a.php}", "require::b.php", "php::call_user_func:{a.php}"}


def test_a_moved_release_and_shifted_lines_are_no_change_for_excimer(unchanged):
    def release(folder, line):
        return folded(f"{folder}/index.php", [f"{{closure:{folder}/a.php({line})}}"])
    assert unchanged(release("/srv/r7", 8), release("/srv/r8", 20)) == {"index.php", "{closure:a.php}"}


def test_xhprofs_names_stay_unless_they_moved(unchanged):
    def release(folder, line):
        return xhprof([f"load::{folder}/index.php", "load::lib/a.php", f"{{closure:A::f():{line}}}"])
    assert unchanged(release("r7", 8), release("r8", 20)) == {
        "main()", "load::index.php", "load::lib/a.php", "{closure:A::f()}"}


def test_other_languages_keep_their_names(unchanged):
    names = ["std::vector<int>::push_back", "operator->", "/usr/lib/libc.so.6", "load::run", "f (a.py:12)",
             "app::main::{{closure}}", "app::run::{closure#0}", "net/http.(*conn).serve"]
    assert unchanged(folded("start", names), folded("start", names)) == {"start", *names}


@pytest.fixture
def compared(table, tmp_path):
    """Each side is a list of runs. Gives each function's self cost on the two sides."""
    def call(*sides):
        for name, runs in zip("ab", sides):
            (tmp_path / name).mkdir()
            for number, text in enumerate(runs):
                (tmp_path / name / f"{number:03}").write_text(text)
        rows = table("diff", tmp_path / "a", tmp_path / "b")["rows"]
        return sorted((row["self_before"], row["self_after"]) for row in rows
                      if row["self_before"] or row["self_after"])
    return call


@pytest.mark.parametrize("later", ["/srv/r7", "/srv/r8", "/home/app"])
@pytest.mark.parametrize("first, second", [
    ("require::@/a/config.php", "require::@/b/config.php"),
    ("require::@/v1/routes.php", "require::@/v2/routes.php"),
    ("A->{closure:@/a.php:8-9}", "A->{closure:@/a.php:20-21}"),
    ("{anonymous-class:@/a.php:3-5}->run", "{anonymous-class:@/a.php:13-15}->run"),
    ("php::usort:{@/a.php:3}", "php::usort:{@/a.php:30}"),
    ("eval::@/a.php(3) : eval()'d code", "eval::@/a.php(4) : eval()'d code")])
def test_functions_that_a_run_keeps_apart_stay_apart(compared, later, first, second):
    before = folded("{main}", [first, second]).replace("@", "/srv/r7")
    after = folded("{main}", [second, first]).replace("@", later)
    assert compared([before], [after]) == [(1, 2), (2, 1)]


@pytest.mark.parametrize("folder, lines", [
    ("r7", [18, 28, 38]), ("r7", [10, 29, 39]), ("r8", [20, 30, 40]), ("r8", [19, 31, 60])])
def test_closures_that_shift_keep_their_order(compared, folder, lines):
    def release(folder, lines):
        return folded("main", [f"{{closure:/{folder}/a.php({line})}}" for line in lines])
    assert compared([release("r7", [10, 20, 30])], [release(folder, lines)]) == [(1, 1), (2, 2), (3, 3)]


def test_a_new_closure_takes_no_others_place(compared):
    before = folded("main", ["{closure:/r7/a.php(10)}", "{closure:/r7/a.php(50)}"])
    after = folded("main", ["{closure:/r8/a.php(12)}", "{closure:/r8/a.php(55)}", "{closure:/r8/a.php(30)}"])
    assert compared([before], [after]) == [(0, 3), (1, 1), (2, 2)]


def test_hundreds_of_namesakes_are_paired(compared):
    def release(folder, shift):
        names = [f"{{closure:/{folder}/routes.php({5 * number + shift})}}" for number in range(1, 301)]
        names += [f"/{folder}/{a}{b}/index.php" for a in "abcdefghijklmno" for b in "pqrstuvwxyz"]
        return folded("main", names)
    assert compared([release("old", 0)], [release("new", 12)]) == [(cost, cost) for cost in range(1, 466)]


def test_releases_may_alternate_within_a_side(compared):
    def run_of(release):
        return folded(f"/{release}/index.php", [f"/{release}/{part}/config.php" for part in "ab"])
    assert compared(map(run_of, ["r7", "r8", "r7", "r8"]), map(run_of, ["r9"] * 4)) == [(1, 1), (2, 2)]


@pytest.mark.parametrize("known, apart", [
    (["{closure}"], ["{closure:/srv/a.php:8-9}", "{closure:/srv/b.php:1-2}"]),
    (["load::lib/a.php"], ["require::/x/lib/a.php", "require::/y/lib/a.php"])])
def test_what_one_profiler_cannot_tell_apart_is_one(compared, known, apart):
    assert compared([folded("main()", known)], [folded("{main}", apart)]) == [(1, 3)]


def test_what_both_profilers_tell_apart_stays_apart(compared):
    before = folded("main()", ["load::a/x.php", "load::b/x.php"])
    after = folded("{main}", ["require::/srv/b/x.php", "include::/srv/a/x.php"])
    assert compared([before], [after]) == [(1, 2), (2, 1)]
