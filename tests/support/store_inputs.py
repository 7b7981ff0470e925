"""Profiles to push: small labelled ones, and a mix of real ones."""

from pathlib import Path

from pprof_files import Builder

TIME_NANOS = 9
MARCH = 1772323200  # 2026-03-01T00:00:00Z
FIXTURES = Path(__file__).parents[1] / "fixtures"

CPU, HEAP, XHPROF, FOLDED, PERF, TRACE = MIX = [FIXTURES / name for name in (
    "pprof/cpu.pb.gz", "pprof/allocs.pb.gz", "xhprof/flags.xhprof", "folded/excimer-v104.txt.zst",
    "perf-script/sqlite-two-events.txt.zst", "xdebug-trace/features.xt.zst")]
# The files of the mix that have each metric. None is the default.
HAVING = {None: [TRACE, XHPROF], "wall": [TRACE, XHPROF], "cpu": [XHPROF, PERF, CPU], "inuse_space": [HEAP],
          "unknown": [FOLDED], "page-faults": [PERF], "pmu": [XHPROF]}


def labelled(path, samples, time_s=MARCH, metric=("cpu", "nanoseconds")):
    """Writes a pprof file. `samples` has (stack, value, label...), with semicolons in a stack."""
    builder = Builder(metric)
    builder.add(TIME_NANOS, time_s * 10**9)
    places = {}
    for stack, value, *labels in samples:
        for name in stack.split(";"):
            if name not in places:
                places[name] = builder.location((builder.function(name), 1))
        builder.sample([places[name] for name in stack.split(";")], [value], *labels)
    path.write_bytes(builder.encode())
    return path
