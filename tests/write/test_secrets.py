"""No query string, token or credential reaches an export or a store."""

import base64
import gzip
import json
import re
import zlib
from pathlib import Path

import mill_format
import pytest
from pprof_files import Builder
from stores import Store
from xhprof_runs import RUN, xhgui_line

TOKEN = "9f86d081884c7d659a2feaa0c55ad015"
URL = f"https://ann:SECRET@shop.test/reset/{TOKEN}/page;sid=SECRET?key=SECRET#SECRET"


def labelled():
    builder = Builder(("wall", "nanoseconds"))
    builder.add(13, f"fetched from {URL}")
    builder.sample(["main", f"curl_exec#{URL}"], [5], ("url", URL), ("http.target", f"/a/{TOKEN}?k=SECRET"),
                   ("path", "/a%3Fk%3DSECRET"), ("REQUEST_URI", "/a;SECRET"), ("origin", URL),
                   ("url.query", "SECRET"), ("Authorization", "Bearer SECRET"), ("job", "/x.php?k=SECRET"))
    return builder.encode()


def chrome():
    places = [("(root)", "", -1), ("", URL, 1), ("", "https://a.test/b.js?k=SECRET", 2)]
    frames = [{"functionName": name, "url": url, "lineNumber": line, "columnNumber": 0}
              for name, url, line in places]
    nodes = [{"id": 1, "callFrame": frames[0], "children": [2, 3]}, {"id": 2, "callFrame": frames[1]},
             {"id": 3, "callFrame": frames[2]}]
    return json.dumps({"nodes": nodes, "startTime": 0, "endTime": 30, "samples": [2, 3],
                       "timeDeltas": [10, 10]}).encode()


INPUTS = {
    "labels": labelled(),
    "chrome": chrome(),
    "xhgui": xhgui_line(RUN, URL) + xhgui_line(RUN, "job.php --password SECRET"),
    "callgrind": b"cmd: /usr/bin/php job.php --password SECRET\nevents: Ir\nfl=a.c\nfn=main\n1 5\n",
    "folded": f"GET /a?k=SECRET;f {URL.replace(';', '%3B')}:1:2 5\n".encode(),
}


def unpacked(data):
    if data.startswith(mill_format.MAGIC):
        return b"".join(unpacked(body) for _, _, body in mill_format.split(data))
    if data.startswith(b"\x1f\x8b"):
        return gzip.decompress(data)
    blobs = [base64.b64decode(text) for text in re.findall(rb"H4sI[\w+/]+=*", data)]
    return data + b"".join(zlib.decompress(blob, 31) for blob in blobs)


def check(data):
    text = unpacked(data)
    assert b"SECRET" not in text and TOKEN[4:].encode() not in text
    return text


@pytest.fixture(params=INPUTS)
def source(request, tmp_path):
    path = tmp_path / "input?k=SECRET"
    path.write_bytes(INPUTS[request.param])
    return path


@pytest.mark.parametrize("to", ["mill", "folded", "speedscope", "trace-event", "pprof", "xhprof",
                                "xhprof-json", "callgrind", "sqlite"])
def test_every_writer(run, source, to):
    rooted = ["--root-label", "url"] if source.read_bytes() in (INPUTS["labels"], INPUTS["xhgui"]) else []
    answer = run("convert", source, "--to", to, *rooted)
    if to == "trace-event" and answer.status:
        assert "order" in answer.stderr or "time" in answer.stderr
    else:
        assert answer.status == 0 and check(answer.raw)


def test_events(run, source):
    assert check(run("convert", source, "--events", "--to", "mill", status=0).raw)


@pytest.mark.parametrize("name", ["x.svg", "x.html"])
def test_pictures(run, source, tmp_path, name):
    run("flame", source, "--root-label", "source", "-o", tmp_path / name, status=0)
    assert b"/input" in check((tmp_path / name).read_bytes())


def test_folded_stacks(run, source):
    assert check(run("fold", source, status=0).raw)


def test_a_store(source, tmp_path):
    Store(str(tmp_path / "store")).push(source, "--label", "referer=/b?k=SECRET")
    (segment,) = (tmp_path / "store").glob("*/*/*.mill")
    assert b"referer" in check(segment.read_bytes())


def test_an_export_from_a_store_of_the_first_release():
    store = Store(str(Path(__file__).parents[1] / "stores/folder-1-runs"))
    assert b"/user/{id}" in check(store.run("convert", "--to", "pprof", service="xhgui").raw)


def test_what_becomes_equal_adds_up_and_the_rest_stays(run, table):
    builder = Builder()
    place = builder.location((builder.function("empty?", file="/srv/releases/42/a?b.rb"), 1))
    for user in 1, 2:
        builder.sample([place], [user], ("path", f"/user/{user}"), ("script", "/srv/42/index.php"))
    stored = run("convert", "--to", "mill", stdin=builder.encode(), status=0).raw
    (row,) = table("runs", stdin=stored)["rows"]
    assert (row["total"], row["path"], row["script"]) == (3, "/user/{id}", "/srv/42/index.php")
    (row,) = table("top", stdin=stored)["rows"]
    assert (row["function"], row["file"]) == ("empty?", "/srv/releases/42/a?b.rb")
