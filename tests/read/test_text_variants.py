"""Text as terminals, shells and locales leave it: the clean answer, or a message that names the cause."""

import re

import pytest
from samples import FOLDED, HUMAN_TRACE, PERF, TRACE

CALLGRIND = "version: 1\nevents: Ir\nfl=a.c\nfn=main\n1 5\ncfn=work\ncalls=1 2\n1 7\nfn=work\n2 7\n"
TEXTS = {"trace": TRACE, "human": HUMAN_TRACE, "perf": PERF, "callgrind": CALLGRIND, "folded": FOLDED}
every_text = pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)

NOISE = """\
Last login: Mon Jan  5 09:00:00 2026 from 10.0.0.1
$ cd /tmp; cat profile | head -n 100
[ perf record: Captured and wrote 0.021 MB perf.data (120 samples) ]
Warning:
Processed 1234 events and lost 2 chunks!

"""


def with_commas(text):
    return re.sub(r"(?<=[ \t])(\d+)\.(\d{4,})", r"\1,\2", text)


def answer(run, data):
    result = run("fold", "--strict", stdin=data, status=0)
    return result.lines, result.stderr


@every_text
@pytest.mark.parametrize("change", [
    lambda text: NOISE + text, lambda text: text.replace("\n", "\n\n"),
    lambda text: text.replace("\n", "\r\r\n"), with_commas,
], ids=["noise", "double-spaced", "through-a-terminal-twice", "decimal-comma"])
def test_the_clean_answer(run, text, change):
    assert answer(run, change(text)) == answer(run, text)


@every_text
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_files_with_byte_order_marks_that_were_joined(run, text, encoding):
    assert answer(run, ("\ufeff" + text).encode(encoding) * 2) == answer(run, text * 2)


def test_a_trace_with_decimal_commas_and_no_header(run):
    records = TRACE[TRACE.index("1\t0\t0"):]
    assert answer(run, with_commas(records)) == answer(run, TRACE)


def test_a_trace_whose_tabs_became_spaces_is_refused(run):
    assert re.search(":4: .* tabs turned into spaces", run("fold", stdin=TRACE.expandtabs(), status=1).stderr)


@pytest.mark.parametrize("rest", ["", "web 1 5.000002: 4 cycles:\n\t1 main (/web)\n\n"])
def test_a_perf_sample_with_an_empty_chain_counts(run, rest):
    text = "web 1 5.000000: 1 cycles:\n\t1 main (/web)\n\nweb 1 5.000001: 2 cycles:\n\n" + rest
    assert answer(run, text) == (["web 2", f"web;main {5 if rest else 1}"], "")


def test_a_comma_that_cannot_mark_thousands_is_a_decimal_point(run):
    assert answer(run, "a 2,5\nb -0,125\nc 1234,567\n") == (["a 2.5", "b -0.125", "c 1234.567"], "")


@pytest.mark.parametrize("title", ["Checkout run 2", "PHP Warning:  Undefined $x in a.php on line 12"])
def test_a_title_that_could_be_a_folded_stack_gets_a_note(run, title):
    assert "line 2 ends in a number" in answer(run, f"\n{title}\n{FOLDED}")[1]


@pytest.mark.parametrize("text", ["idle 2\na;b 1\n", "job 1 2\na;b 1\njob 1;c 3\n", "GC thread 2\nmain 1\n"])
def test_a_first_stack_of_one_frame_is_otherwise_believed(run, text):
    assert answer(run, text) == (sorted(text.splitlines()), "")


@pytest.mark.parametrize("end", ["\t1 leaf (/web)\n", "\t1 le"])
def test_perf_text_that_stops_within_a_chain_gets_a_note(run, end):
    whole = "web 1 5.000000: 1 cycles:\n\t1 main\n\n"
    assert "its stack may be cut short" in answer(run, whole + "web 1 5.000001: 2 cycles:\n" + end)[1]
