"""C++ and Rust names: where they are demangled, and that either spelling selects the same functions."""

import pytest

PARSE = "_ZN2ns5parseEPKc"
FOLDED = f"main;{PARSE};_Z4leafi 3\nmain;_Z4leafi 2\nmain 1\n"


@pytest.mark.parametrize("stored, shown", [
    (PARSE, "ns::parse(char const*)"),
    ("__Z4leafi", "leaf(int)"),
    ("_Z4leafi@plt", "leaf(int)@plt"),
    ("_Z4leafi_[k]", "leaf(int)_[k]"),
    ("_Z4leafi.cold", "leaf(int) [clone .cold]"),
    ("_ZN4mill4read17h0123456789abcdefE", "mill::read"),
    ("_RNvNtCs1234_4mill4read5chunk", "mill::read::chunk"),
    ("_Zebra", "_Zebra"),
    ("_Run", "_Run"),
    ("i", "i"),
])
def test_spellings(run, stored, shown):
    assert run("fold", "--demangle", stdin=f"{stored} 1\n").lines == [f"{shown} 1"]


def test_a_name_that_would_be_huge_stays_mangled(run):
    name = "_Z1f1A1PIS_S_E" + "".join(f"S0_IS{c}_S{c}_E" for c in "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")
    assert run("fold", "--demangle", stdin=name[:36] + " 1\n").stdout.startswith("f(A, P<A, A>, P<P<")
    assert run("fold", "--demangle", stdin=f"{name} 1\n").lines == [f"{name} 1"]


@pytest.mark.parametrize("command, for_people", [
    ("top", True), ("top --format markdown", True), ("tree", True), ("flame", True), ("callers main", True),
    ("top --format json", False), ("tree --format csv", False), ("fold", False),
    ("convert --to speedscope", False), ("convert --to callgrind", False), ("events --columns stack", True),
    ("events --format tsv", False)])
def test_only_output_for_people_is_demangled_by_default(run, command, for_people):
    def is_demangled(*more):
        text = run(*command.split(), *more, stdin=FOLDED, status=0).stdout
        assert ("ns::parse" in text) != ("ZN2ns5parse" in text)
        return "ns::parse" in text

    assert is_demangled() == for_people
    assert is_demangled("--demangle") and not is_demangled("--no-demangle")
    assert is_demangled("--no-demangle", "--demangle") and not is_demangled("--demangle", "--no-demangle")


def test_diff_and_its_picture(run, tmp_path):
    (tmp_path / "a").write_text(FOLDED)
    (tmp_path / "b").write_text(FOLDED.replace(" 3", " 30"))
    assert "leaf(int)" in run("diff", "a", "b", cwd=tmp_path).stdout
    run("diff", "a", "b", "-o", "d.svg", cwd=tmp_path, status=0)
    assert "ns::parse" in (tmp_path / "d.svg").read_text()


@pytest.mark.parametrize("style", ["--demangle", "--no-demangle"])
@pytest.mark.parametrize("expression, name", [("^_ZN2ns", PARSE), ("^ns::parse", "ns::parse(char const*)"),
                                              ("const", "ns::parse")])
def test_either_spelling_selects(run, table, style, expression, name):
    assert table("top", style, "--focus", expression, stdin=FOLDED)["total"] == 3
    assert table("top", style, "--ignore", expression, stdin=FOLDED)["total"] == 3
    assert [row["self"] for row in table("top", style, "--hide", expression, stdin=FOLDED)["rows"]] == [5, 1]
    deep = f"main;x;y;{PARSE} 3\nmain;x;z 2\n"
    assert len(run("fold", style, "--keep", name, stdin=deep, status=0).lines) == 2
    rows = table("callers", name, style, stdin=FOLDED)["rows"]
    assert [(row["role"], row["total"]) for row in rows] == [("caller", 3), ("self", 3), ("callee", 3)]


def test_a_rename_sees_the_demangled_name(run):
    assert run("fold", "--rename", r"^ns::(\w+).*=$1", stdin=FOLDED).lines == [
        "main 1", "main;_Z4leafi 2", "main;parse;_Z4leafi 3"]


@pytest.mark.parametrize("stored, shown", [
    ("shop::main::h0123456789abcdef", "shop::main"),
    ("_$LT$shop..Cart$LT$$u27$a$C$$u20$T$GT$$u20$as$u20$core..Add$GT$::add::h30ecedc997ad7e32_[k]",
     "<shop::Cart<'a, T> as core::Add>::add_[k]"),
    ("shop::run::_$u7b$$u7b$closure$u7d$$u7d$::h30ecedc997ad7e32.llvm.77", "shop::run::{{closure}}"),
    ("_$LT$$RF$$BP$T$GT$::fmt", "<&*T>::fmt"),
    ("shop::h0123", "shop::h0123"), ("Shop$LT$1.run", "Shop$LT$1.run"),
])
def test_half_demangled_rust_is_finished(run, stored, shown):
    text = f"main;{stored} 1\n"
    assert run("fold", "--demangle", stdin=text).stdout == f"main;{shown} 1\n"
    assert run("fold", stdin=text).stdout == text
