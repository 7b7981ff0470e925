"""Reading XHProf, Tideways and XHGui runs."""

import json
import random
import re
from pathlib import Path

import mill_format
import pytest
from xhprof_runs import RUN, flat, rows_of, serialize, to_json, xhgui_line

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures" / "xhprof"
SPLIT = "--split-recursion"
BYTE_BY_BYTE = {"STACKMILL_CHUNK_BYTES": 1}
every_syntax = pytest.mark.parametrize("encode", [serialize, to_json, xhgui_line])


def damage_of(answer):
    return {entry["kind"]: entry["count"] for entry in answer["damage"]}


@pytest.mark.parametrize("name, metric", [
    ("flags.xhprof", "wt"), ("flags.xhprof", "cpu"), ("flags.xhprof", "mu"), ("flags.xhprof", "pmu"),
    ("pretty.json", "wt"), ("tideways.json", "wt"),
])
def test_agrees_with_xhprof_lib(table, name, metric):
    golden = json.loads((FIXTURES / f"flat-{Path(name).stem}.golden").read_text())
    expected = {function: (row[f"excl_{metric}"], row[metric], row["ct"]) for function, row in golden.items()}
    assert rows_of(table("top", SPLIT, "-m", metric, FIXTURES / name)) == expected


@every_syntax
def test_recursion_counts_once(table, encode):
    answer = table("top", stdin=encode(RUN))
    assert (answer["metric"], answer["unit"], answer["total"]) == ("wt", "us", 100)
    assert rows_of(answer) == {
        "main()": (10, 100, 1), "load": (25, 65, 1), "parse": (50, 50, 7), "draw": (15, 25, 3)}


@every_syntax
@pytest.mark.parametrize("seed", range(4))
def test_random_graphs_in_any_chunks(table, encode, seed):
    rng = random.Random(seed)
    names = ["main()", "A\\b::c", "größe", 'say";}', "a->b", "C@anonymous::m", "{closure}", "f", "f@1", "@",
             "7"]
    run = {f"{caller}==>{callee}": {"ct": rng.randint(1, 9), "wt": rng.randrange(10**rng.randint(1, 10)),
                                    "mu": rng.randint(-10**15, 10**15)}
           for i, caller in enumerate(names) for callee in names[i + 1:] if i == 0 or rng.random() < 0.5}
    run["main()"] = {"mu": 5, "wt": 10**10, "ct": 1}
    for metric in ("wt", "mu"):
        for chunk_bytes in (1, 37, 0):
            env = {"STACKMILL_CHUNK_BYTES": chunk_bytes} if chunk_bytes else None
            assert rows_of(table("top", SPLIT, "-m", metric, stdin=encode(run), env=env)) == flat(run, metric)


@every_syntax
def test_fractions_are_exact(table, encode):
    first = {"main()==>f": {"ct": 1, "wt": 7}, "main()==>g": {"ct": 0.5, "wt": 0.1},
             "main()": {"ct": 1, "wt": 9.25}}
    second = {"main()==>g": {"ct": 1, "wt": 2e-06}, "main()": {"ct": 1, "wt": 1}}
    assert rows_of(table("top",
                         stdin=encode(first) + encode(second) + encode({"main()": {"ct": 1, "wt": 2}}))) == {
        "main()": (5.149998, 12.25, 3), "f": (7, 7, 1), "g": (0.100002, 0.100002, 1.5)}


@every_syntax
def test_metrics_and_their_units(table, encode):
    values = {"mem.na": 3, "ct": 1, "pmu": 6, "mem.aa": 64, "cpu": 8, "wt": 9}
    metrics = table("info", stdin=encode({"main()": values}))["metrics"]
    assert [(m["name"], m["unit"], m["total"]) for m in metrics] == [
        ("wt", "us", 9), ("cpu", "us", 8), ("pmu", "bytes", 6), ("calls", "count", 1),
        ("mem.aa", "bytes", 64),
        ("mem.na", "count", 3)]


@every_syntax
def test_many_roots_and_self_edges_are_valid(table, encode):
    run = {"profile": {"ct": 1, "wt": 30}, "get==>get": {"ct": 3, "wt": 24}, "get": {"ct": 2, "wt": 60},
           "get==>abs": {"ct": 5, "wt": 5}, "main()": {"ct": 1, "wt": 1}}
    answer = table("top", "--strict", stdin=encode(run))
    assert answer["total"] == 91
    assert rows_of(answer) == {"profile": (30, 30, 1), "get": (55, 60, 5), "abs": (5, 5, 5),
                               "main()": (1, 1, 1)}


@every_syntax
def test_sample_mode(run, encode):
    data = encode({"17.100000": "main()==>f==>f@1", "17.200000": "main()", "17.300000": "main()==>f==>f@1"})
    assert run("fold", stdin=data, status=0).lines == ["main() 1", "main();f;f 2"]
    assert run("fold", SPLIT, stdin=data, status=0).lines == ["main() 1", "main();f;f@1 2"]


def test_a_missing_metric_names_the_flag(run):
    assert "XHPROF_FLAGS_CPU" in run("top", "-m", "cpu", stdin=serialize(RUN), status=1).stderr


@pytest.mark.parametrize("order", [1, -1])
def test_runs_with_different_metrics_are_noted(run, order):
    data = b"".join([xhgui_line(RUN), xhgui_line({"main()": {"ct": 1, "wt": 5}})][::order])
    assert "do not all have the same metrics" in run("top", "-m", "mu", stdin=data, status=0).stderr


INVALID = [
    ({"a==>b": {"ct": 1, "wt": 5}}, "has no main()"),
    ({"main()": {"ct": 1, "mu": 5}}, "neither wt nor samples"),
    ({**RUN, "main()==>f": {"ct": 1, "wt": -1}}, "negative time"),
    ({"main()": {"ct": 1, "wt": 86_400_000_001}}, "more than a day"),
    ({**RUN, "17.100000": "main()"}, "mixes edges with samples"),
]


@every_syntax
@pytest.mark.parametrize("invalid, reason", INVALID)
def test_an_invalid_run_is_named_and_left_out_of_a_mean(run, table, tmp_path, encode, invalid, reason):
    for name, content in {"a": invalid, "b": RUN, "c": invalid, "d": RUN}.items():
        (tmp_path / name).write_bytes(encode(content))
    answer = table("top", "--mean", SPLIT, tmp_path)
    assert (rows_of(answer), damage_of(answer)) == (flat(RUN), {"invalid_run": 2})
    warnings = run("top", tmp_path, status=0).stderr
    assert reason in warnings and f"{tmp_path}/a:" in warnings and f"{tmp_path}/c:" in warnings
    assert reason in run("top", "--strict", tmp_path, status=1).stderr


def test_an_invalid_line_is_named_by_its_offset(run, table):
    data = xhgui_line(RUN) + xhgui_line([]) + xhgui_line(RUN)
    assert f"offset {len(xhgui_line(RUN))}: " in run("top", stdin=data, status=0).stderr
    assert table("top", "--mean", stdin=data)["total"] == 100


def test_xhgui_labels(table):
    small = {"main()": {"ct": 1, "wt": 7, "mu": 0}}
    data = xhgui_line(RUN, "/cart?id=1") + xhgui_line(small, "/cart?id=2") + xhgui_line(small, "/",
                                                                                        1700000009)

    def pages(key):
        rows = rows_of(table("top", "--root-label", key, stdin=data))
        return {name.removeprefix("__script::"): row[1] for name, row in rows.items() if "__script::" in name}

    assert pages("url") == pages("simple_url") == pages("path") == {"/cart": 107, "/": 7}
    assert sorted(pages("time").values()) == [7, 107]


@pytest.mark.parametrize("command",
                         [["info"], ["top", "--root-label", "url"], ["convert", "--to", "callgrind"]])
def test_xhgui_secrets_are_never_kept(run, command):
    result = run(*command, stdin=xhgui_line(RUN), status=0)
    assert result.stdout and "hunter2" not in result.stdout + result.stderr


def test_xhgui_as_mongoexport_writes_it(table):
    document = {"_id": {"$oid": "5f"}, "meta": {"url": "/", "request_ts": {"$date": "2024"}}, "profile": RUN}
    assert table("top", stdin=to_json([document, document]))["total"] == 200


@every_syntax
def test_a_cut_last_run_is_left_out(table, encode):
    answer = table("top", stdin=encode(RUN) + encode(RUN)[:150])
    assert (answer["total"], damage_of(answer)) == (100, {"cut": 1})


@pytest.mark.parametrize("lines_before", [0, 2])
@pytest.mark.parametrize("ending", [b"\n", b"\r\n\r\n"])
def test_a_line_broken_anywhere_loses_only_itself(table, lines_before, ending):
    good = xhgui_line(RUN)
    lost = xhgui_line({"main()==>lost": {"ct": 1, "wt": 5}, "main()": {"ct": 1, "wt": 7}})
    pieces = [lost[:size] + ending + good for size in range(30, len(lost) - 1)]
    for env in (None, BYTE_BY_BYTE):
        answer = table("top", "--mean", SPLIT, stdin=good * lines_before + b"".join(pieces), env=env)
        assert (rows_of(answer), damage_of(answer)) == (flat(RUN), {"bad_line": len(pieces)})
    assert table("top", stdin=good * lines_before + b"".join(pieces))["total"] == 100 * (
        lines_before + len(pieces))


@pytest.mark.parametrize("line", [
    b"[26-Dec-2025 10:00:00 UTC] PHP Notice:  Undefined index\n", b"\0" * 100 + b"\n",
    xhgui_line(RUN)[:90] + xhgui_line(RUN), xhgui_line(RUN).replace(b"65", b"null"),
], ids=["notice", "zeros", "overwritten", "null"])
def test_a_bad_line_is_damage(run, table, line):
    data = xhgui_line(RUN) + line + xhgui_line(RUN)
    answer = table("top", stdin=data)
    assert (answer["total"], damage_of(answer)) == (200, {"bad_line": 1})
    assert "offset" in run("top", "--strict", stdin=data, status=1).stderr


def test_bad_json_in_an_array_of_runs_is_an_error(run):
    data = b"[%s,%s,%s]" % (xhgui_line(RUN), xhgui_line(RUN).replace(b"65", b"x"), xhgui_line(RUN))
    assert "not JSON" in run("top", stdin=data, status=1).stderr


@every_syntax
def test_a_prompt_between_runs_is_damage(table, encode):
    for env in (None, BYTE_BY_BYTE):
        answer = table("top", stdin=encode(RUN) + b"ann@web:~$ cat next\n" + encode(RUN), env=env)
        assert (answer["total"], damage_of(answer)) == (200, {"bad_line": 1})


@pytest.mark.parametrize("seed", range(20))
def test_the_fast_path_judges_spoilt_serialised_edges_as_the_parser_does(run, seed):
    rng = random.Random(seed)
    data = serialize({f"main()==>f{i}": {"ct": i, "wt": 10**i, "mu": -7**i} for i in range(10)} | RUN)
    at = rng.randrange(100, len(data))
    data = data[:at] + rng.choice([b"", b"9", b"-", b".", b";", b"}", b"d"]) + data[at + rng.randrange(2):]
    command = ("convert", "--to", "xhprof")
    assert run(*command, stdin=data) == run(*command, stdin=data, env=BYTE_BY_BYTE)


@pytest.mark.parametrize("encode", [serialize, to_json])
def test_a_run_cut_anywhere_is_an_error(run, encode):
    data = encode({"main()==>f": {"ct": 1, "wt": 2.5}, "main()": {"ct": 1, "wt": 30}})
    for size in range(1, len(data)):
        message = run("top", "--from", "xhprof", stdin=data[:size], status=1).stderr
        assert re.search(r"offset \d+: .*cut short", message), size


@pytest.mark.parametrize("data, message", [
    (b'O:8:"stdClass":0:{}', "offset 0: a serialised object"),
    (b'a:1:{s:6:"main()";O:8:"stdClass":0:{}}', "offset 18: a serialised object"),
    (b'a:1:{s:6:"main()";a:1:{s:2:"wt";R:1;}}', "offset 32: a serialised reference"),
    (b'a:1:{s:600:"main()";a:0:{}}', "offset 5: this string's length, 600, goes past the end"),
    (b'a:1:{s:99999999999999999999999:"', "offset 7: this length goes past the end"),
    (b'a:1:{s:5:"main()";a:0:{}}', "offset 5: this string is not 5 bytes long"),
    (b'a:2:{s:6:"main()";a:0:{}}', "offset 24: expected a key"),
    (b'a:1:{s:6:"main()";a:1:{s:2:"wt";d:INF;}}', "offset 34: the value is not a finite number"),
    (b'a:1:{s:6:"main()";a:1:{s:2:"wt";i:9223372036854775808;}}', "offset 34: the value overflows"),
    (b'a:1:{s:4:"name";s:3:"Ann";}', "offset 16: expected an array of values"),
    (b'a:1:{s:4:"a==>";a:0:{}}', "offset 5: a function has no name"),
    (b'{"main()": {"ct": 1, "wt": "5"}}', 'offset 30: expected a number for "wt", but found a string'),
    (b'a:1:{s:6:"main()";a:1:{s:2:"wt";N;}}', "offset 32: expected a number"),
    (b'{"main()": {"wt": null}}', "offset 22: the value is not a finite number"),
    (b'{"main()": {"wt": NaN}}', "offset 21: the value is not a finite number"),
    (b'{"main()": {"wt": 1}, "f": null}', "offset 31: expected an object of values"),
    (b'{"main()": {"ct": 1 "wt": 5}}', "offset 19: what follows is not JSON"),
    (b'{"main()": {"ct": 1, "wt": 5}, "f": [1]}', "offset 38: expected named values"),
    (to_json({"main()": {"wt": 1, "mu": 2**62}, "f": {"mu": 2**62}}), "offset 0: the values overflow"),
    (to_json({"main()": {f"m{i}": 1 for i in range(65)}}), "more than 64 metrics"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_bad_input(run, data, message):
    assert message in run("top", stdin=data, status=1).stderr
    assert message in run("top", stdin=data, env=BYTE_BY_BYTE, status=1).stderr


def test_other_json_is_not_taken_for_a_run(run):
    assert "unknown format" in run("top", stdin='{"name":{"first":1},"meta":{"url":"/"}}', status=1).stderr


def test_only_the_first_thousand_invalid_runs_are_named(run, table, tmp_path):
    for name in "abc":
        (tmp_path / name).write_bytes(to_json({"a==>b": {"ct": 1, "wt": 1}}) * 500 + to_json(RUN))
    assert damage_of(table("top", tmp_path)) == {"invalid_run": 1500}
    warnings = run("top", tmp_path, status=0).stderr.splitlines()
    assert len(warnings) == 1000 and "and 500 more" in warnings[-1]


@pytest.mark.parametrize("save", [
    lambda data: b"\xef\xbb\xbf" + data + b"\r\n",
    lambda data: (data.decode() + "\r\n").encode("utf-16"),
    lambda data: b"\nNotice: Undefined index: a in /srv/a.php on line 3\n" + data,
    lambda data: data.replace(b"d:7.5", b"d:7,5"),
], ids=["bom", "utf-16", "notice", "decimal comma"])
def test_a_serialised_run_as_shells_save_it(table, save):
    run = RUN | {"main()==>größe": {"ct": 1, "wt": 7.5}}
    assert rows_of(table("top", SPLIT, "--strict", stdin=save(serialize(run)))) == flat(run)


@pytest.mark.parametrize("meta", [
    {"request_ts": {"sec": 1772366400, "usec": 0},
     "request_ts_micro": {"sec": "1772366400", "usec": "250000"}},
    {"request_ts_micro": {"$date": 1772366400250}, "request_ts": {"$date": 1772366400000}},
    {"request_ts_micro": {"$date": {"$numberLong": "1772366400250"}}},
    {"request_ts_micro": {"$date": "2026-03-01T12:00:00.25Z"}},
    {"request_ts_micro": {"$date": "2026-03-01T13:00:00.250+01:00"}},
    {"request_ts_micro": {"sec": {"$numberLong": "1772366400"}, "usec": {"$numberInt": "250000"}}},
    {"request_ts_micro": {"milliseconds": "1772366400250"}},
    {"request_ts": 1772366400, "request_ts_micro": 1772366400.25},
    {"request_ts": 1772366400250},
    {"request_ts_micro": {"sec": 1772366400.0, "usec": 250000.0}},
    {"request_ts": "soon", "SERVER": {"REQUEST_TIME": 1772366400, "REQUEST_TIME_FLOAT": 1772366400.25}},
])
def test_xhgui_times(run, meta):
    data = xhgui_line(RUN) + to_json({"profile": RUN, "meta": meta}) + b"\n" + to_json({"profile": RUN})
    runs = mill_format.read_runs(run("convert", "--to", "mill", stdin=data, status=0).raw)
    assert [row[:2] for row in runs] == [(1700000000250000000, False),
                                         (1772366400250000000, False), (0, True)]


def test_the_first_sample_dates_a_run(run):
    data = b"".join(serialize({f"{time}.5": "main()", f"{time}.6": "main()"})
                    for time in (1772366400, 1772366409))
    runs = mill_format.read_runs(run("convert", "--to", "mill", stdin=data, status=0).raw)
    assert [time_ns for time_ns, _, _ in runs] == [1772366400500000000, 1772366409500000000]


@pytest.mark.parametrize(("url", "path"), [
    ("https://ann:pw@shop.test/user/42?tab=1", "/user/{id}"), ("POST /user/42", "POST /user/{id}"),
    ("artisan queue:work --key=1", "artisan queue:work"), ("/srv/job.php 42", "/srv/job.php")])
def test_xhgui_paths(table, url, path):
    assert [row["path"] for row in table("runs", stdin=xhgui_line(RUN, url))["rows"]] == [path]
