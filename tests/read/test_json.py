"""What all readers of JSON share: escapes, what writers get wrong, chunks, noise and limits."""

import gzip
import json
import random

import pytest
from xhprof_runs import RUN, to_json

pytestmark = pytest.mark.no_tsan

BYTE_BY_BYTE = {"STACKMILL_CHUNK_BYTES": 1}
FRAME = {"functionName": "f", "url": "app.js"}
DOCUMENTS = {
    "cpuprofile": {"nodes": [{"id": 1, "callFrame": FRAME}], "samples": [1] * 3},
    "heapprofile": {"head": {"callFrame": FRAME, "selfSize": 3}},
    "speedscope": {"shared": {"frames": [{"name": "f"}]}, "profiles": [
        {"type": "sampled", "unit": "none", "samples": [[0]], "weights": [3]}]},
    "trace-event": {"traceEvents": [{"ph": "X", "name": "f", "ts": 0, "dur": 0.003}]},
    "xhprof": {"main()": {"ct": 1, "wt": 3}},
}


def trace(name, extra="0"):
    return '[{"ph":"X","ts":0,"extra":%s,"name":"%s","dur":1}]' % (extra, name)


@pytest.mark.parametrize("written, meant", [
    (r"A\\b\/c\"d\te", 'A\\b/c"d\te'),
    (r"\u00e9\ud83d\ude00\uD83D\uDE00", "é😀😀"),
    (r"a\u0000b", "a\0b"),
    (r"\\ud83d\u0041", r"\ud83dA"),
    (r"a\ud83d", "a\ufffd"),
    (r"\ud83dbc", "\ufffdbc"),
    (r"\ud83d\u0041", "\ufffdA"),
    (r"\ud83d\\u", "\ufffd\\u"),
    (r"\ud83d\ud83d\ude00", "\ufffd😀"),
    (r"\ude00\ude00,\ud83d,", "\ufffd\ufffd,\ufffd,"),
    (r"\b\f\u20ac", "\b\f€"),
    ("a\x01b\tc\nd", "a\x01b\tc\nd"),
    (r"torch\nn\utils.py", r"torch\nn\utils.py"),
    (r"C:\src\\a\u12", r"C:\src\\a\u12"),
    ('print("a")', 'print("a")'),
    ('Library("a", "b")\n(1): <module>', 'Library("a", "b")\n(1): <module>'),
    ('{"device": "cpu", "dtype": "f32"}(12): run', '{"device": "cpu", "dtype": "f32"}(12): run'),
    ('"""A docstring."""', '"""A docstring."""'),
], ids=ascii)
def test_escapes(table, written, meant):
    for chunk_bytes in (1, 7, 4096):
        answer = table("top", stdin=trace(written), env={"STACKMILL_CHUNK_BYTES": chunk_bytes})
        assert [row["function"] for row in answer["rows"]] == [meant]


def test_names_need_not_be_utf8(run):
    assert run("fold", stdin=trace("caf\udce9"), status=0).raw == b"caf\xe9 1000\n"


EVENT = '{"ph":"X","name":"f","ts":%d,"dur":1%s}'
A, B = EVENT % (0, ""), EVENT % (5, "")


@pytest.mark.parametrize("text", [
    f"[{A},{B},]", f'{{"traceEvents":[{A},\n{B},\n],\n}}', f"[,{A},{B}]", f"[{A},,{B}]", f"[{A}\n{B}]",
    f"[{A},{B},\n", f"[{A},{EVENT % (5, ',')}]", f"[{A}],[{B}]",
])
def test_commas_beside_brackets_do_not_matter(run, text):
    for env in (None, BYTE_BY_BYTE):
        assert run("fold", "--strict", stdin=text, env=env, status=0).lines == ["f 2000"]


NOT_FINITE = ["NaN", "Infinity", "-Infinity", "nan", "-nan", "inf", "-inf", "-nan(ind)", "1.#QNAN", "-1.#INF"]


@pytest.mark.parametrize("word", [*NOT_FINITE, "True", "None", "undefined", "0x7f00", "1.2.3"])
def test_a_word_is_skipped_unless_it_is_needed(run, word):
    text = trace("f", '[%s,{"a":%s}],"args":{"loss":%s,"data":%s}' % ((word,) * 4))
    assert run("fold", "--strict", stdin=text, status=0).lines == ["f 1000"]
    if word != "None":
        text = trace("f").replace('"dur":1', f'"dur":{word}')
        message = run("fold", stdin=text, status=1).stderr
        assert f"offset {len(text) - 2}: expected " in message and '"dur"' in message


@pytest.mark.parametrize("name", DOCUMENTS)
@pytest.mark.parametrize("word", ["NaN", "-inf"])
def test_a_cost_must_be_finite(run, name, word):
    text = json.dumps(DOCUMENTS[name]).replace("[1, 1, 1]", "[1, 3, 1]").replace("0.003", "3")
    assert "offset " in run("top", stdin=text.replace("3", word), status=1).stderr


@pytest.mark.parametrize("written, ns", [("+2", 2000), ("2.", 2000), (".5", 500), ("007", 7000), ("1E-3", 1)])
def test_numbers_as_printf_writes_them(run, written, ns):
    assert run("fold", stdin=trace("f").replace('"dur":1', f'"dur":{written}')).lines == [f"f {ns}"]


@pytest.mark.parametrize("extra, good", [
    ("[1,,2]", "[1"), ("[1 2]", "[1"), ("[,1]", "["), ("[1}", "[1"), ('["a":1]', "["), ('{"a"}', "{"),
    ('"a" "b":1', '"a"'), ('"a"x', '"a"'), ('"5" tall"', '"5"'), ('"a', '"a,"'), ("1/* b */", "1"),
])
def test_what_has_two_meanings_is_refused(run, extra, good):
    offset = trace("f").index('0,"name"') + len(good)
    for env in (None, BYTE_BY_BYTE):
        message = run("fold", stdin=trace("f", extra), env=env, status=1).stderr
        assert f"offset {offset}: what follows is not JSON" in message


def test_a_chunk_that_starts_in_a_string_of_json(run):
    quoted = json.dumps(json.dumps([*range(300)] + [{"ph": "X", "name": "g", "ts": 0, "dur": 1}] * 20))
    text = "[%s]" % ",".join(EVENT % (2 * i, f',"text":{quoted}') for i in range(50))
    for chunk_bytes in (500, 1000, 4096):
        assert run("fold", stdin=text, env={"STACKMILL_CHUNK_BYTES": chunk_bytes}).lines == ["f 50000"]


def random_value(rng, depth):
    if depth and rng.random() < 0.7:
        items = [random_value(rng, depth - 1) for _ in range(rng.randrange(4))]
        return rng.choice([items, {rng.choice(["a", "b\\", "é"]) + str(i): v for i, v in enumerate(items)}])
    return rng.choice([0, -12, 0.1 + 0.2, 1e-9, 10**20, True, False, None, "", "a,b]", 'x"\\\n', "é"])


@pytest.mark.parametrize("seed", range(40))
def test_chunks_can_end_anywhere(run, seed):
    rng = random.Random(seed)
    events = [{"ph": "X", "x": random_value(rng, 5), "name": f"f\\{i}", "ts": i, "dur": 1} for i in range(8)]
    text = json.dumps(events, separators=rng.choice([(",", ":"), (", ", " : "), (" ,\n", "  :")]))
    chunks = {"STACKMILL_CHUNK_BYTES": rng.randrange(70, 300)}
    assert run("fold", stdin=text, env=chunks, status=0).lines == [f"f\\{i} 1000" for i in range(8)]
    at = rng.randrange(20, len(text))
    text = text[:at] + rng.choice([*',:"[]{}0-.e\\\t\0', "", "null"]) + text[at + rng.randrange(2):]
    assert run("fold", stdin=text, env=chunks) == run("fold", stdin=text, env=BYTE_BY_BYTE)


@pytest.mark.parametrize("name", DOCUMENTS)
@pytest.mark.parametrize("indent", [None, 0, 4])
def test_as_shells_save_it(table, name, indent):
    text = json.dumps(DOCUMENTS[name], indent=indent) + "\n"
    for saved in [
        ("\ufeff" + text.replace("\n", "\r\n")).encode(),
        text.replace("\n", "\r\n").encode("utf-16"),
        "\n\n" + text.replace("\n", "\n\n"),
        "\n> app@1.0.0 profile\n> node profile.js\n\n" + text,
        "PHP Notice:  Undefined index: a in /srv/a.php on line 3\n" + text,
    ]:
        answer = table("top", stdin=saved)
        assert (answer["total"], answer["damage"]) == (3, [])


@pytest.mark.parametrize("name", DOCUMENTS)
@pytest.mark.parametrize("noise", ["\nDone in 1.2s.\n", "\0" * 99, '"open'], ids=["yarn", "zeros", "string"])
def test_noise_after_the_data_is_damage(run, table, name, noise):
    text = json.dumps(DOCUMENTS[name], indent=1)
    for data, total in [(text + noise, 3), (text + noise + "\n" + text, 6)]:
        for env in (None, BYTE_BY_BYTE):
            answer = table("top", stdin=data, env=env)
            assert answer["damage"] == [{"kind": "bad_line", "count": 1}]
            assert answer["total"] == table("top", stdin=text * (total // 3))["total"]
    assert f"offset {len(text)}: " in run("top", "--strict", stdin=text + noise, status=1).stderr


def test_deep_json_is_skipped_up_to_a_limit(run, table):
    def nested(depth):
        return b'{"profile": %s, "extra": %s}' % (to_json(RUN), b"[" * depth + b"]" * depth)

    assert table("top", stdin=nested(1_000_000))["total"] == 100
    assert "nested more than 1048576 deep" in run("top", stdin=nested(2_000_000), status=1).stderr


def test_a_long_string_is_skipped(table):
    text = trace("f", '"%s"' % (r"a,\"" * 1_000_000))
    assert table("top", stdin=text, env={"STACKMILL_CHUNK_BYTES": 64})["total"] == 1000


@pytest.mark.parametrize("start, message", [
    (b'[{"ph":"X","name":"', "offset 10: the JSON value that follows is longer than 256 MiB"),
    (b'a:1:{s:999999999999:"', "offset 5: this entry is longer than 256 MiB"),
], ids=["json", "serialised"])
def test_an_endless_string_is_refused(run, start, message):
    assert message in run("top", stdin=gzip.compress(start) + gzip.compress(b"a" * 2**20) * 4096,
                          status=1).stderr


@pytest.mark.parametrize("text", ['[{"name":"f","ts":10,5,"ph":"B"}]', '{"main()":{"ct":1,"wt":2,5}}'])
def test_a_decimal_comma_is_named(run, text):
    assert "decimal comma" in run("top", stdin=text, status=1).stderr


def test_other_records_with_times_are_not_taken_for_a_trace(run):
    assert "unknown format" in run("top", stdin='[{"ts":1,"text":"hi"},{"ts":2}]', status=1).stderr


@pytest.mark.parametrize("text, expected", [
    (json.dumps({"nodes": [{"id": 2**62, "callFrame": FRAME}], "samples": [2**62]}), "f 1"),
    (json.dumps({"nodes": [{"id": 2**31, "callFrame": FRAME}], "samples": [2**31]}), "f 1"),
    (json.dumps(dict(reversed(DOCUMENTS["speedscope"].items()))).replace("[[0]]", "[[4000000000]]"),
     "there is no frame 4000000000"),
    ('a:99999999999999:{s:6:"main()";a:1:{s:2:"wt";i:1;}}', "expected a key"),
    ('a:1:{s:6:"main()";a:99999999999999:{', "more than 64 metrics"),
], ids=["huge id", "large id", "frame", "edges", "values"])
def test_large_ids_and_counts_are_not_sizes(run, text, expected):
    result = run("fold", stdin=text)
    assert expected in result.stdout + result.stderr
