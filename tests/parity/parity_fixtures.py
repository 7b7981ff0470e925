"""The fixtures of the parity test as plain values, the files made from them, and the queries that each gets.

Every fixture is a few runs of one small program. A cast gives its functions their names and places.
"""

import json
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

from pprof_files import Builder

# Each call in order, as (stack, own cost, thread). A letter is a role of the cast. P is recursive, R has
# several callers, I and J can be namesakes, pprof has F inlined into D, MDF is repeated, and Z costs nothing.
CALLS = [("M", 5, "t1"), ("MP", 41, "t1"), ("MPR", 23, "t2"), ("MPP", 19, "t1"), ("MPPR", 13, "t2"),
         ("MPPP", 7, "t1"), ("MPI", 37, "t2"), ("MD", 11, "t2"), ("MDF", 30, "t1"), ("MDF", 30, "t1"),
         ("MDFR", 53, "t2"), ("MDI", 17, "t1"), ("MDJ", 43, "t1"), ("MDJR", 3, "t2"), ("MF", 2, "t2"),
         ("MZ", 0, "t1")]
ROLES = "MPRDFIJZ"
INLINED = "DF"
# At the usual scale of 2, each of the repeated calls is below this, and their sum is above it.
THRESHOLD = 70
UNIT_SIZES = {"count": 1, "nanoseconds": 1, "microseconds": 1000, "bytes": 1, "kilobytes": 1024}


class Function(NamedTuple):
    name: str  # demangled
    file: str | None = None
    line: int | None = None
    mangled: str | None = None
    system_name: str | None = None  # pprof's second name

    @property
    def stored(self):
        return self.mangled or self.name


class Metric(NamedTuple):
    name: str
    quantity: str
    unit: str = "count"


class Sample(NamedTuple):
    stack: tuple  # of Function, outermost first
    values: dict  # by quantity, in nanoseconds, bytes or ones
    labels: dict
    inlined: frozenset = frozenset()  # positions in the stack


@dataclass(frozen=True)
class Run:
    """The first metric is the default. Runs with the same path share a file."""

    path: str
    metrics: tuple
    scale: int = 2
    page: str | None = None  # the label `simple_url`
    folder: str = ""  # where the sources were

    @property
    def format(self):
        return self.path.rpartition(".")[2]

    @property
    def has_stacks(self):
        return self.format not in ("xhprof", "callgrind")

    @property
    def has_threads(self):
        return self.format in ("pprof", "speedscope")

    def samples(self, cast):
        found = []
        for roles, cost, thread in CALLS:
            values = {metric.quantity: (cost * self.scale + i * (cost % 7)) * UNIT_SIZES[metric.unit]
                      for i, metric in enumerate(self.metrics)}
            if "calls" in values:
                # A callgrind file does not count the calls of a root.
                values["calls"] = int(self.format != "callgrind" or len(roles) > 1)
            labels = {"simple_url": self.page, "thread": thread if self.has_threads else None}
            inlined = {i + 1 for i in range(len(roles)) if roles[i:i + 2] == INLINED}
            found.append(Sample(tuple(cast[ROLES.index(role)] for role in roles), values,
                                {key: value for key, value in labels.items() if value},
                                frozenset(inlined if self.format == "pprof" else ())))
        return found


class Filter(NamedTuple):
    text: str
    accepts: Callable  # a Sample
    label: str | None = None  # the key, if it tests a label


class Query(NamedTuple):
    metric: str | None = None
    where: Filter | None = None
    focus: tuple = ()
    ignore: tuple = ()
    hide: tuple = ()
    show: tuple = ()
    no_inline: bool = False
    mean: bool = False

    @property
    def options(self):
        """(name, text) for each option that has a value."""
        single = [("metric", self.metric), ("where", self.where and self.where.text)]
        patterns = [(name, text) for name in ("focus", "ignore", "hide", "show")
                    for text in getattr(self, name)]
        return [(name, text) for name, text in single if text] + patterns

    @property
    def flags(self):
        return ("no-inline",) * self.no_inline + ("mean",) * self.mean

    def __str__(self):
        return ",".join([f"{name}={text}" for name, text in self.options] + list(self.flags)) or "all"


def exactly(*functions):
    return "^(%s)$" % "|".join(re.sub(r"[][\\^$.|?*+(){}]", r"\\\g<0>", f.name) for f in functions)


def label_is(key, value):
    return Filter(f'{key} == "{value}"', lambda sample: sample.labels.get(key) == value, key)


@dataclass(eq=False)
class Fixture:
    name: str
    cast: tuple  # a Function for each of ROLES
    runs: tuple
    patterns: tuple = ()  # that try the spellings of this cast

    def role(self, letter):
        return self.cast[ROLES.index(letter)]

    @cached_property
    def has_namesakes(self):
        return len({function.name for function in self.cast}) < len(self.cast)

    @property
    def has_stacks(self):
        return all(run.has_stacks for run in self.runs)

    def write(self, folder):
        """Makes the inputs, and gives their paths."""
        contents = {}
        for run in self.runs:
            path, content = folder / run.path, WRITERS[run.format](run, run.samples(self.cast))
            content = content.encode() if isinstance(content, str) else content
            contents[path] = contents.get(path, b"") + content
        for path, content in contents.items():
            path.write_bytes(content)
        return list(map(str, contents))

    def filters(self):
        # Once a filter has rejected a deploy, the design does not say whose paths the functions have.
        if any(run.folder for run in self.runs):
            return
        if any(run.page for run in self.runs):
            yield label_is("simple_url", "/cart")
            yield label_is("simple_url", "/home")
        if all(run.has_threads for run in self.runs):
            yield label_is("thread", "t1")
        if self.has_stacks:
            leaf, metric = self.role("R").name, self.runs[0].metrics[0]
            yield Filter(f'leaf == "{leaf}"', lambda sample: sample.stack[-1].name == leaf)
            column = "self" if self.runs[0].format == "xt" else metric.name
            suffix = {"nanoseconds": "ns", "microseconds": "us", "kilobytes": "KiB"}.get(metric.unit, "")
            least = THRESHOLD * UNIT_SIZES[metric.unit]
            yield Filter(f"{column} > {THRESHOLD}{suffix}",
                         lambda sample: sample.values.get(metric.quantity, 0) > least)

    @cached_property
    def queries(self):
        """Patterns by themselves; then each choice of metric, samples or runs, bare and under patterns."""
        def roles(*groups):
            return tuple(exactly(*map(self.role, letters)) for letters in groups)

        reshaped = Query(focus=roles("R"), hide=roles("P"))
        found = [Query(), Query(focus=roles("I")), Query(ignore=roles("F")), Query(hide=roles("D")),
                 Query(hide=roles("MR")), Query(show=roles("PRI")), reshaped,
                 Query(focus=roles("D"), ignore=roles("J"), hide=roles("DJ")),
                 Query(focus=roles("D"), hide=roles("F"), show=roles("MFR")),
                 Query(focus=roles("I", "F"), hide=roles("P", "D")),
                 Query(hide=("nosuch",)), Query(ignore=("nosuch",))]
        if self.has_stacks:
            found += [Query(focus=("nosuch",)), Query(show=("nosuch",))]
        found += [Query(**{name: (text,)}) for text, name in product(self.patterns, ("focus", "hide"))]

        names = {metric.quantity: metric.name for run in reversed(self.runs) for metric in run.metrics}
        del names[self.runs[0].metrics[0].quantity]
        if not self.has_stacks:
            # A call graph cannot sum the calls below a function, so its `calls` has totals of another kind.
            del names["calls"]
        metrics = list(names.values())
        choices = [{"metric": name} for name in metrics] + [{"where": where} for where in self.filters()]
        if len(self.runs) > 1:
            choices += [choice | {"mean": True} for choice in [{}, *choices]]
        choices += [{"metric": name, "where": where} for name, where in zip(metrics, self.filters())]
        if self.runs[0].format == "pprof" and self.has_stacks:
            choices.append({"no_inline": True})
        for choice in choices:
            found += [Query(**choice)] + [reshaped._replace(**choice)] * ("mean" not in choice)
        return found


def stored_value(sample, metric):
    return sample.values[metric.quantity] // UNIT_SIZES[metric.unit]


def write_folded(run, samples):
    return "".join(f"{';'.join(f.stored for f in sample.stack)} {stored_value(sample, run.metrics[0])}\n"
                   for sample in samples)


def write_pprof(run, samples):
    builder = Builder(*((metric.name, metric.unit) for metric in run.metrics))
    builder.add(14, run.metrics[0].name)
    ids = {f: builder.function(f.stored, f.system_name or "", run.folder + (f.file or ""), f.line or 0)
           for f in dict.fromkeys(f for sample in samples for f in sample.stack)}
    locations = {}
    for sample in samples:
        stack = []
        for position, function in enumerate(sample.stack):
            holders = stack.pop() if position in sample.inlined else ()
            stack.append(((ids[function], function.line or 0), *holders))
        for lines in stack:
            locations[lines] = locations.get(lines) or builder.location(*lines)
        builder.sample([locations[lines] for lines in stack],
                       [stored_value(sample, metric) for metric in run.metrics], *sample.labels.items())
    return builder.encode()


def write_speedscope(run, samples):
    functions = list(dict.fromkeys(f for sample in samples for f in sample.stack))
    frames = [{"name": f.stored} | ({"file": run.folder + f.file, "line": f.line} if f.file else {})
              for f in functions]
    profiles = []
    for thread in sorted({sample.labels["thread"] for sample in samples}):
        own = [sample for sample in samples if sample.labels["thread"] == thread]
        weights = [stored_value(sample, run.metrics[0]) for sample in own]
        profiles.append({"type": "sampled", "name": thread, "unit": run.metrics[0].unit, "startValue": 0,
                         "endValue": sum(weights), "weights": weights,
                         "samples": [list(map(functions.index, sample.stack)) for sample in own]})
    return json.dumps({"$schema": "https://www.speedscope.app/file-format-schema.json",
                       "shared": {"frames": frames}, "profiles": profiles})


def write_xdebug_trace(run, samples):
    """A call spends its own time first, and then makes the calls that follow it."""
    lines = ["Version: 3.2.0", "File format: 4", "TRACE START [2026-01-02 03:04:05.000000]"]
    clock_us, open_calls = 0, []

    def leave_to(depth):
        while len(open_calls) > depth:
            lines.append(f"{len(open_calls)}\t{open_calls.pop()}\t1\t{clock_us / 1e6:.6f}\t0")

    for number, sample in enumerate(samples):
        leave_to(len(sample.stack) - 1)
        open_calls.append(number)
        function, call_site = sample.stack[-1], sample.stack[-2:][0].file or ""
        lines.append(f"{len(open_calls)}\t{number}\t0\t{clock_us / 1e6:.6f}\t0\t{function.name}\t"
                     f"{int(bool(function.file))}\t\t{call_site}\t1\t0")
        clock_us += stored_value(sample, run.metrics[0])
    leave_to(0)
    lines += [f"\t\t\t{clock_us / 1e6:.6f}\t0", "TRACE END   [2026-01-02 03:04:06.000000]", ""]
    return "".join(line + "\n" for line in lines)


def call_graph(run, samples):
    """Inclusive values by (caller, callee), and own ones by node. A node is (function, recursion level)."""
    edges, own = {}, {}
    for sample in samples:
        nodes = [(f, sample.stack[:i].count(f)) for i, f in enumerate(sample.stack)]
        values = {m.name: stored_value(sample, m) for m in run.metrics if m.quantity != "calls"}
        for edge in zip([None, *nodes], nodes):
            edges.setdefault(edge, Counter()).update(values)
        edges[edge]["ct"] += 1
        own.setdefault(nodes[-1], Counter()).update(values)
    return edges, own


def write_xhprof(run, samples):
    def spell(function, level):
        return function.name + (f"@{level}" if level else "")

    profile = {"==>".join(spell(*node) for node in edge if node): values
               for edge, values in call_graph(run, samples)[0].items()}
    return json.dumps({"profile": profile, "meta": {"simple_url": run.page}} if run.page else profile) + "\n"


def write_callgrind(run, samples):
    def spell(prefix, function, level):
        suffix = f"'{level + 1}" if level else ""
        return f"{prefix}fl={function.file}\n{prefix}fn={function.stored}{suffix}"

    def costs(values):
        return " ".join(["1", *(str(values[name]) for name in events)])

    events = [metric.name for metric in run.metrics if metric.quantity != "calls"]
    edges, own = call_graph(run, samples)
    lines = ["# callgrind format", "version: 1", "creator: callgrind-3.19.0", "events: " + " ".join(events)]
    for node, values in own.items():
        lines += [spell("", *node), costs(values)]
        for (caller, callee), passed in edges.items():
            if caller == node:
                lines += [spell("c", *callee), f"calls={passed['ct']} 1", costs(passed)]
    return "\n".join([*lines, "totals:" + costs(sum(own.values(), Counter()))[1:], ""])


WRITERS = {"folded": write_folded, "pprof": write_pprof, "speedscope": write_speedscope,
           "xt": write_xdebug_trace, "xhprof": write_xhprof, "callgrind": write_callgrind}


def cast(*functions):
    return tuple(Function(f) if isinstance(f, str) else f for f in functions)


def without_lines(functions):
    return tuple(f._replace(line=None) for f in functions)


PLAIN = cast("main()", "parse", "read", "draw", "fill", "init", "join", "zero")
PLACED = tuple(Function(f.name.strip("()"), f"src/{f.name[0]}.c", 10 + i) for i, f in enumerate(PLAIN))
FILE_NAMESAKES = cast(*PLACED[:2], Function("io::read()", "src/io.cc", 3, mangled="_ZN2io4readEv"),
                      Function("load", "a/util.c", 4), Function("load", "b/util.c", 4),
                      Function("init", "src/db.c", 1), Function("init", "src/net.c", 1), PLACED[7])
LINE_NAMESAKES = cast(PLACED[0], Function("(anonymous)", "js/lib.js", 7), *PLACED[2:5],
                      Function("(anonymous)", "js/app.js", 10), Function("(anonymous)", "js/app.js", 20),
                      PLACED[7])
MANGLED = cast("main", Function("shop::parse(char const*)", mangled="_ZN4shop5parseEPKc"),
               Function("io::read()", mangled="_ZN2io4readEv"),
               Function("shop::draw(int)", mangled="_ZN4shop4drawEi"), "fill",
               Function("init(int)", mangled="_Z4initi"), Function("init(double)", mangled="_Z4initd"),
               "zero")
SYSTEM_NAMED = cast(*MANGLED[:3], Function("shop::draw", system_name="_ZN4shop4drawEi"),
                    Function("fill", system_name="sys_fill"), *MANGLED[5:])
PHP = cast(Function("{main}", "/app/index.php"), Function("Shop\\Parser->parse", "/app/Parser.php"), "fread",
           Function("Shop\\Cart->add", "/app/Cart.php"), Function("Media\\Tidy::run", "/app/Tidy.php"),
           "strlen", Function("Shop\\join", "/app/lib.php"), "abs")
XHPROF = cast("main()", *(f.name.replace("->", "::") for f in PHP[1:]))
NON_ASCII = cast("main", "Überweisung", "読む", "größe", "füllen", "été", "🔥join", "zero")

SAMPLES, COUNTED_CALLS = Metric("samples", "samples"), Metric("calls", "calls")
CPU, WALL = Metric("cpu", "cpu", "nanoseconds"), Metric("wall", "wall", "nanoseconds")
DELAY = Metric("delay", "lock delay", "nanoseconds")
LIVE = Metric("inuse_space", "bytes live", "bytes")
CPU_US, WT = CPU._replace(unit="microseconds"), Metric("wt", "wall", "microseconds")
XDEBUG = (Metric("time", "wall", "microseconds"), COUNTED_CALLS)
VALGRIND = (Metric("Ir", "instructions"), Metric("Dr", "reads"), COUNTED_CALLS)


def requests(path, metrics):
    """Three runs of two pages. In the last, no call is above THRESHOLD."""
    return [Run(path.format(n), metrics, scale, page)
            for n, (scale, page) in enumerate([(2, "/cart"), (3, "/home"), (1, "/cart")])]


def twice(run):
    return [run, replace(run, path="second-" + run.path, scale=3)]


FIXTURES = [
    Fixture("pprof", PLACED, [Run("a.pprof", (CPU, SAMPLES))], ("r", "^.i")),
    Fixture("pprof-runs", PLACED, requests("{}.pprof", (CPU, SAMPLES))),
    Fixture("namesakes", LINE_NAMESAKES, [Run("a.speedscope", (WALL,))], ("(anonymous)",)),
    Fixture("namesakes-deploys", FILE_NAMESAKES,
            [Run("a.speedscope", (WALL,), folder="/v1/"), Run("b.pprof", (WALL,), 3, folder="/v2/")]),
    Fixture("namesakes-callgrind", without_lines(FILE_NAMESAKES), [Run("a.callgrind", VALGRIND)]),
    Fixture("mangled", MANGLED, twice(Run("a.folded", (SAMPLES,))),
            ("^_ZN4shop", "^shop::", "init(int)", "parse(char const*)")),
    Fixture("system-names", SYSTEM_NAMED, [Run("a.pprof", (SAMPLES,))], ("^_ZN4shop", "sys_fill")),
    Fixture("non-ascii", NON_ASCII, [Run("a.folded", (SAMPLES,))], ("(?i)überweisung", "^..$", "^.join")),
    Fixture("xdebug", PHP, twice(Run("a.xt", XDEBUG)), ("Shop\\Cart->add", "Media\\Tidy", "{main}")),
    Fixture("xhprof", XHPROF, [Run("a.xhprof", (WT, CPU_US, COUNTED_CALLS))], ("Shop\\Cart::add",)),
    Fixture("xhgui-runs", PLAIN, requests("all.xhprof", (WT, COUNTED_CALLS))),
    Fixture("callgrind-runs", without_lines(PLACED), twice(Run("a.callgrind", VALGRIND))),
    Fixture("mixed", PLAIN, [Run("a.xhprof", (WT, COUNTED_CALLS), page="/cart"),
                             Run("b.pprof", (WALL, COUNTED_CALLS), 3000, page="/home")]),
    Fixture("mixed-without-calls", PLAIN,
            [Run("a.speedscope", (WALL,), 3000), Run("b.xhprof", (WT, COUNTED_CALLS))]),
    Fixture("cpu-and-delay", PLAIN, [Run("cpu.pprof", (CPU,)), Run("mutex.pprof", (DELAY,), 3)]),
    Fixture("xhprof-lacking-cpu", PLAIN,
            [Run("a.xhprof", (WT, COUNTED_CALLS)), Run("b.xhprof", (WT, CPU_US, COUNTED_CALLS), 3)]),
    Fixture("time-units", PLAIN, [Run("a.pprof", (CPU_US,)), Run("b.pprof", (CPU,), 3001)]),
    Fixture("size-units", PLAIN,
            [Run("a.pprof", (LIVE._replace(unit="kilobytes"),)), Run("b.pprof", (LIVE,), 3001)]),
]
