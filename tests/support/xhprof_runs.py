"""XHProf runs built by tests, and a plain twin of the flat report."""

import json
from collections import defaultdict

# Self wt: main() 10, load 25, parse 30, parse@1 20, draw 15.
RUN = {
    "parse==>parse@1": {"ct": 4, "wt": 20, "mu": -8},
    "load==>parse": {"ct": 2, "wt": 40, "mu": 100},
    "draw==>parse": {"ct": 1, "wt": 10, "mu": 0},
    "main()==>load": {"ct": 1, "wt": 65, "mu": 150},
    "main()==>draw": {"ct": 3, "wt": 25, "mu": -50},
    "main()": {"ct": 1, "wt": 100, "mu": 120},
}


def serialize(value):
    """As PHP's serialize()."""
    if isinstance(value, dict):
        return b"a:%d:{%s}" % (len(value), b"".join(serialize(k) + serialize(v) for k, v in value.items()))
    if isinstance(value, str):
        return b's:%d:"%s";' % (len(value.encode()), value.encode())
    return f"{'d' if isinstance(value, float) else 'i'}:{value};".encode()


def to_json(value):
    return json.dumps(value).encode()


def xhgui_line(run, url="/cart?id=1", seconds=1700000000):
    meta = {
        "url": url, "get": [], "env": {"DB_PASSWORD": "hunter2", "url": "hunter2"},
        "SERVER": {"HTTP_COOKIE": "hunter2", "argv": [{"profile": {"main()": 1}}]},
        "simple_url": url.split("?")[0], "request_ts_micro": {"sec": seconds, "usec": 250000},
    }
    return to_json({"profile": run, "meta": meta}) + b"\n"


def flat(run, metric="wt"):
    """Maps each name, with its level, to (self, total, calls)."""
    rows = defaultdict(lambda: [0, 0, 0])
    for key, values in run.items():
        caller, _, callee = key.rpartition("==>")
        rows[callee][2] += values["ct"]
        if caller != callee:
            rows[callee][0] += values[metric]
            rows[callee][1] += values[metric]
            if caller:
                rows[caller][0] -= values[metric]
    return {name: tuple(row) for name, row in rows.items() if any(row)}


def rows_of(answer):
    return {row["function"]: (row["self"], row["total"], row["calls"]) for row in answer["rows"]}
