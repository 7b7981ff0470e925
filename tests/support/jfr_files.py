"""Builds chunks of JFR files, with fewer fields than the JDK's and in another order."""

import struct

# A field is NAME:TYPE. After the type, * marks the id of a constant, and [] an array.
COMMON = "stackTrace:jdk.types.StackTrace* eventThread:java.lang.Thread* startTime:long"
TYPES = {
    "long": "", "boolean": "", "double": "", "java.lang.String": "",
    "java.lang.Thread": "osThreadId:long javaName:java.lang.String osName:java.lang.String",
    "java.lang.Class": "name:jdk.types.Symbol*",
    "jdk.types.Symbol": "string:java.lang.String",
    "jdk.types.Method": "hidden:boolean name:jdk.types.Symbol* type:java.lang.Class*",
    "jdk.types.StackFrame": "lineNumber:long method:jdk.types.Method*",
    "jdk.types.StackTrace": "frames:jdk.types.StackFrame[]",
    "jdk.ActiveSetting": "id:long name:java.lang.String value:java.lang.String",
    "jdk.ExecutionSample": COMMON,
    "jdk.NativeMethodSample": COMMON,
    "jdk.JavaMonitorEnter": f"{COMMON} duration:long address:long monitorClass:java.lang.Class*",
    "jdk.ThreadPark": f"{COMMON} duration:long",
    "jdk.ObjectAllocationSample": f"{COMMON} weight:long",
    "jdk.ObjectAllocationInNewTLAB": f"{COMMON} allocationSize:long tlabSize:long",
    "jdk.ObjectAllocationOutsideTLAB": f"{COMMON} allocationSize:long",
    "profiler.WallClockSample": f"{COMMON} samples:long",
    "jdk.CPULoad": "machineTotal:double",
}
START_NS = 1_700_000_000 * 10**9


def number(value):
    value, out = value % 2**64, b""
    while value >= 128 and len(out) < 8:
        value, out = value >> 7, out + bytes([value & 127 | 128])
    return out + bytes([value])


def encode(*values):
    """Numbers, texts as UTF-8, lists with their count, and bytes as they are."""
    return b"".join(
        value if isinstance(value, bytes) else number(value) if isinstance(value, int)
        else encode(len(value), *value) if isinstance(value, list)
        else encode(3, len(value.encode()), value.encode()) for value in values)


def event(*values):
    """Its size is padded to four bytes, as the JDK's often is."""
    body = encode(*values)
    size = len(body) + 4
    return bytes([size & 127 | 128, size >> 7 & 127 | 128, size >> 14 & 127 | 128, size >> 21]) + body


class Chunk:
    def __init__(self, start_ns=START_NS, ticks_per_s=10**9, types=TYPES, first_id=2):
        self.start_ns, self.ticks_per_s, self.types = start_ns, ticks_per_s, types
        self.ids = {name: row for row, name in enumerate(types, first_id)}
        self.events, self.pools = [], {}

    def constant(self, kind, *values):
        pool = self.pools.setdefault(kind, {})
        return pool.setdefault(encode(*values), len(pool) + 1)

    def class_named(self, name):
        return self.constant("java.lang.Class", self.constant("jdk.types.Symbol", name))

    def method(self, name, hidden=False):
        return self.constant("jdk.types.Method", int(hidden), self.constant("jdk.types.Symbol", name),
                             self.class_named("app/A"))

    def stack(self, *frames):
        """Outermost first; each is a method's name, or (line, method)."""
        frames = [(-1, self.method(frame)) if isinstance(frame, str) else frame for frame in frames]
        return self.constant("jdk.types.StackTrace", [encode(*frame) for frame in reversed(frames)])

    def add(self, kind, stack, *values, thread=0, ticks=0):
        self.events.append(event(self.ids[kind], stack, thread, ticks, *values))
        return self

    def setting(self, name, value):
        self.events.append(event(self.ids["jdk.ActiveSetting"], self.ids["jdk.ExecutionSample"], name, value))

    def metadata(self):
        words = {}

        def element(kind, attributes, children=()):
            kind, *pairs = (words.setdefault(str(word), len(words))
                            for word in (kind, *sum(attributes.items(), ())))
            return encode(kind, len(attributes), *pairs, list(children))

        def field(text):
            name, kind = text.split(":")
            marks = {"constantPool": "true"} if "*" in kind else {"dimension": 1} if "[]" in kind else {}
            return element("field", {"name": name, "class": self.ids[kind.rstrip("*[]")], **marks})

        classes = [element("class", {"id": self.ids[name], "name": name}, map(field, fields.split()))
                   for name, fields in self.types.items()]
        root = element("root", {}, [element("metadata", {}, classes)])
        return event(0, 0, 0, 1, list(words), root)

    def flush(self):
        """Writes the constants so far."""
        pools = [encode(self.ids[kind], [encode(row, value) for value, row in pool.items()])
                 for kind, pool in self.pools.items()]
        self.events.append(event(1, 0, 0, 0, 0, pools))

    def encode(self, state=0):
        self.flush()
        body = self.metadata() + b"".join(self.events)
        return b"FLR\0" + struct.pack(">2H7q4B", 2, 1, 68 + len(body), 0, 68, self.start_ns, 10**9, 0,
                                      self.ticks_per_s, state, 0, 0, 1) + body
