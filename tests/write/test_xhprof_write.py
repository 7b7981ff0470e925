"""Writing XHProf's two forms."""

import json

import pytest
from samples import FOLDED, PERF, TRACE
from xhprof_runs import RUN, rows_of, serialize, to_json


@pytest.fixture
def convert(run):
    return lambda data, *args: json.loads(run("convert", "--to", "xhprof-json", *args, stdin=data,
                                              status=0).raw)


def test_a_run_comes_back_as_it_was(run, convert):
    data = {**RUN, 'main()==>größe";': {"ct": 1, "wt": 0.5, "mu": 0}}
    assert convert(serialize(data)) == data
    assert run("convert", "--to", "xhprof", stdin=to_json(data),
               status=0).raw == serialize(dict(sorted(data.items())))


def test_the_file_name_picks_the_form(run, tmp_path):
    for name, start in [("a.xhprof", b"a:6:{"), ("a.xhprof.json", b"{\n")]:
        run("convert", "-o", tmp_path / name, stdin=to_json(RUN), status=0)
        assert (tmp_path / name).read_bytes().startswith(start)


def test_a_mean_has_fractions(convert):
    data = to_json({"main()": {"ct": 1, "wt": 1}}) * 2 + to_json({"main()": {"ct": 1, "wt": 2}})
    assert convert(data, "--mean") == {"main()": {"ct": 1, "wt": 1.333333}}


def test_stacks_get_a_main_and_levels(convert):
    assert {key: values["samples"] for key, values in convert(FOLDED).items()} == {
        "main()": 100, "main()==>main": 100, "main==>load": 70, "load==>parse": 60, "parse==>parse@1": 20,
        "main==>draw": 25, "draw==>parse": 10}


def test_a_trace_has_xhprof_names_for_its_metrics(convert):
    written = convert(TRACE)
    assert [written["Shop\\Cart->add==>round"][key] for key in ("ct", "wt", "mu")] == [2, 70, -100]
    assert [written["main()"][key] for key in ("ct", "wt")] == [1, 2000]


def test_times_become_microseconds(convert):
    cachegrind = "version: 1\ncreator: xdebug 3.2.0\nevents: Time_(10ns)\n\nfl=a.php\nfn={main}\n1 1234\n"
    assert convert(cachegrind)["main()==>{main}"] == {"ct": 1, "wt": 12.34}


@pytest.mark.parametrize("form", ["xhprof", "xhprof-json"])
@pytest.mark.parametrize("data, metric", [(FOLDED, "samples"), (TRACE, "time"), (PERF, "period")],
                         ids=["folded", "trace", "perf"])
def test_what_is_written_reads_back(run, table, form, data, metric):
    written = run("convert", "--to", form, stdin=data, status=0).raw
    before, after = (rows_of(table("top", "--strict", "-m", metric, stdin=text)) for text in (data, written))
    assert after.pop("main()")[0] == 0
    assert after == before


def test_a_self_edge_goes_to_the_next_level(table, convert):
    data = to_json({"f==>f": {"ct": 3, "wt": 24}, "main()==>f": {"ct": 2, "wt": 60},
                    "main()": {"ct": 1, "wt": 61}})
    written = convert(data)
    assert "f==>f" not in written and written["f==>f@1"] == {"ct": 3, "wt": 0}
    assert rows_of(table("top", stdin=to_json(written))) == rows_of(table("top", stdin=data))


def test_an_arrow_in_a_name_makes_no_edge(convert):
    assert set(convert("operator==>x 1\n")) == {"main()", "main()==>operator== >x"}


def test_an_invalid_result_is_noted(run):
    warnings = run("convert", "--to", "xhprof", stdin="a;b -5\n", status=0).stderr
    assert "makes an XHProf run invalid" in warnings


@pytest.mark.parametrize("cut", [["--prune", "45"], ["--keep", "parse"]])
def test_a_caller_that_nobody_calls_reads_back_without_a_row(run, table, cut):
    times = {"a==>parse": 30, "b==>parse": 30, "c==>a": 35, "c==>b": 35, "main()==>c": 90, "main()": 100}
    data = to_json({key: {"ct": 1, "wt": wt} for key, wt in times.items()})
    answer = table("top", stdin=run("convert", "--to", "xhprof", *cut, stdin=data, status=0).raw)
    assert answer["total"] == 100
    assert rows_of(answer) == {"main()": (10, 100, 1), "c": (90, 90, 1), "parse": (60, 60, 2)}


def test_a_name_is_not_cut_at_a_nul(convert):
    data = {"main()": {"ct": 1, "wt": 9}, "main()==>class@anonymous\0/a.php:3$0::f": {"ct": 1, "wt": 2}}
    assert convert(serialize(data)) == data
