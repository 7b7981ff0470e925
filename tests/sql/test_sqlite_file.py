"""`convert --to sqlite`, as Python's sqlite3 reads it."""

import sqlite3
from collections import Counter

import pytest
from command import ROOT
from perfetto_trace import dump, sample, start
from pprof_files import Builder
from read.test_speedscope import document, evented
from samples import FOLDED, HUMAN_TRACE, PERF, TRACE, TRACE_FOLDED
from xhprof_runs import RUN, xhgui_line

START = start(["main", "work", "load"], {1: [1, 2], 2: [1, 3]})
INPUTS = {"folded": FOLDED, "trace": TRACE, "perf": PERF, "samples": START + sample(1) + sample(2, tid=9),
          "heap": START + dump({1: (100, 10, 4, 1), 2: (7, 0, 1, 0)}),
          "runs": xhgui_line(RUN, "/cart") + xhgui_line(RUN, "/pay"),
          "spx": (ROOT / "tests/fixtures/spx/compact.txt.zst").read_bytes()}
REFERENCES = {"stack_id": "stacks", "frame_id": "frames", "function_id": "functions",
              "caller_id": "functions", "callee_id": "functions", "mapping_id": "mappings",
              "callsite_id": "stacks"}


@pytest.fixture
def export(run, tmp_path):
    opened = []

    def write(*args, **options):
        run("convert", *args, "-o", tmp_path / "out.sqlite", status=0, **options)
        opened.append(sqlite3.connect(tmp_path / "out.sqlite"))
        assert opened[-1].execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return lambda query: opened[-1].execute(query).fetchall()
    yield write
    for database in opened:
        database.close()


def columns_of(query, name):
    return [column for column, in query(f"SELECT name FROM pragma_table_info('{name}')")]


@pytest.mark.parametrize("name", INPUTS)
def test_it_has_what_sql_shows(export, table, name):
    query = export(stdin=INPUTS[name])
    names = [name for name, in query("SELECT name FROM sqlite_master")]
    assert {"flat", "edges", "tree", "sums", "runs", "stacks", "frames", "functions", "labels"} < set(names)
    for shown in names:
        columns = ", ".join(f'"{column}"' for column in columns_of(query, shown)
                            if column not in ("id", "mapping") and not column.endswith("_id"))
        # Naming these makes `sql` read all the detail.
        text = f"SELECT {columns} FROM {shown} WHERE EXISTS (SELECT * FROM runs) OR 'frames, sqlite_'"
        theirs = Counter(tuple(row.values()) for row in table("sql", text, stdin=INPUTS[name])["rows"])
        ours = Counter(query(text))
        is_dictionary = shown.startswith("stack") or shown in ("frames", "functions", "mappings", "labels")
        if shown != "caveats":  # `sql` warns only of the tables that it reads
            assert ours <= theirs if is_dictionary else ours == theirs, shown


@pytest.mark.parametrize("name", INPUTS)
def test_ids_agree(export, name):
    query = export(stdin=INPUTS[name])
    for shown, in query("SELECT name FROM sqlite_master"):
        for column in REFERENCES.keys() & set(columns_of(query, shown)):
            assert not query(f"SELECT 1 FROM {shown} WHERE {column} NOT NULL"
                             f" AND {column} NOT IN (SELECT id FROM {REFERENCES[column]})")
    assert not query("SELECT 1 FROM frames WHERE function IS NULL")
    by_stack = query("""SELECT function_id, sum(self) FROM sums JOIN stacks s ON s.id = stack_id
                        JOIN frames f ON f.id = frame_id GROUP BY 1 HAVING sum(self) ORDER BY 1""")
    assert by_stack == query("SELECT function_id, self FROM flat WHERE self ORDER BY 1") != []


def test_sums_join_runs_and_their_labels(export, table):
    text = """SELECT value, sum(self) = r.total FROM sums s JOIN runs r ON number = s.run
              JOIN labels l ON l.labels_id = r.labels_id AND key = 'path' GROUP BY 1"""
    query = export(stdin=INPUTS["runs"])
    assert query(text) == [("/cart", 1), ("/pay", 1)]
    assert {run for run, in query("SELECT run FROM runs")} == {
        row["run"] for row in table("runs", stdin=INPUTS["runs"])["rows"]}


def test_events_join_their_stacks(export):
    rows = export(stdin=TRACE)("""SELECT s.stack, sum(self) / 1000 FROM calls JOIN stacks s ON s.id = stack_id
                                  GROUP BY 1 HAVING sum(self) ORDER BY 1""")
    assert [f"{stack} {time}" for stack, time in rows] == TRACE_FOLDED


@pytest.mark.parametrize("name", ["x.sqlite", "x.sqlite3", "x.DB"])
def test_a_pipe_gets_the_same_bytes_as_a_file(run, tmp_path, name):
    many = "".join(f"main;f{number} 1\n" for number in range(5000))
    run("convert", "-o", tmp_path / name, stdin=many, status=0)
    piped = run("convert", "--to", "sqlite", "-j", 1, stdin=many, status=0).raw
    assert piped == (tmp_path / name).read_bytes()


def test_rows_of_every_size_and_tables_of_several_levels(export):
    sizes = [*range(1, 300), *range(3950, 4200), *range(8000, 8700, 3), 100_000]
    query = export(stdin="".join(f"{'x' * size} {size}\n" for size in sizes))
    assert query("SELECT length(name) FROM functions WHERE name NOT GLOB '*[^x]*' ORDER BY 1") == [
        (size,) for size in sizes]
    rows = query("SELECT self FROM sums JOIN stacks s ON s.id = stack_id WHERE length(s.stack) = self")
    assert len(rows) == len(sizes)


@pytest.mark.parametrize("sign", [1, -1])
def test_numbers_of_every_width(export, sign):
    values = sorted({sign * (2**bits + step) for bits in range(1, 60) for step in (-1, 0, 1)})
    query = export(stdin="".join(f"f{value} {value}\n" for value in values))
    assert query("SELECT self FROM sums ORDER BY 1") == [(value,) for value in values]


def test_fractions_and_odd_text(export):
    assert export(stdin=b"caf\xe9;gr\xc3\xb6\xc3\x9fe 1.5\n")("SELECT stack, self FROM sums") == [
        ("caf\ufffd;größe", 1.5)]


def test_a_label_keeps_its_type(export):
    builder = Builder()
    builder.sample(["main"], [1], ("agent", "007"), ("size", 7))
    query = export(stdin=builder.encode())
    assert query("SELECT key, value FROM sums JOIN labels USING (labels_id) ORDER BY 1") == [
        ("agent", "007"), ("size", 7)]


def test_long_stacks_are_looked_up(export, tmp_path):
    names = [f"{'a;' * 100}{depth}" for depth in range(1000)]
    steps = [*(("O", n, n) for n in range(1000)), *(("C", 999 - n, 1000 + n) for n in range(1000))]
    query = export(stdin=document(evented(steps), frames=[{"name": name} for name in names]))
    assert (tmp_path / "out.sqlite").stat().st_size < 3_000_000
    for name in "stacks", "sums", "calls":
        assert query(f"SELECT type FROM sqlite_master WHERE name = '{name}'") == [("view",)]
        assert query(f"SELECT leaf, stack FROM {name} WHERE leaf LIKE '%;2'") == [
            (names[2], ";".join(name.replace(";", ":") for name in names[:3]))]


def test_caveats(export, table):
    text = "SELECT level, kind, count FROM caveats"
    assert export(stdin=TRACE[:300])(text) == [("damage", "cut", 1)]
    assert table("sql", text, stdin=TRACE[:300])["rows"] == [{"level": "damage", "kind": "cut", "count": 1}]
    assert export("-m", "memory", stdin=HUMAN_TRACE)("SELECT name, estimated FROM metrics WHERE chosen") == [
        ("memory", 1)]
    [(warning,)] = export(stdin=INPUTS["runs"])("SELECT text FROM caveats WHERE level = 'warning'")
    assert "`tree` are estimated" in warning


def test_what_is_filtered_out_is_not_in_the_file(export, tmp_path):
    assert export("--ignore", "hidden", stdin="a;b 1\na;hidden 2\n")("SELECT stack FROM sums") == [("a;b",)]
    assert b"hidden" not in (tmp_path / "out.sqlite").read_bytes()


def test_it_is_no_more_readable_than_its_input(export, files, tmp_path):
    [path] = files(FOLDED)
    path.chmod(0o600)
    export(path)
    assert (tmp_path / "out.sqlite").stat().st_mode & 0o777 == 0o600


def test_a_mean_has_sums_alone(export, files):
    query = export("--mean", *files("a 1\n", "a 2\n"))
    assert query("SELECT function, self FROM flat") == [("a", 1.5)]
    assert query("SELECT sum(self) FROM sums") == [(1.5,)]
    assert not query("SELECT 1 FROM sqlite_master WHERE name = 'samples'")
