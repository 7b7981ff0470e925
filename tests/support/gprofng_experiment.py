"""Builds gprofng experiments. Functions are logged one by one, like the vdso's, so it needs no ELF file."""

import struct

BLOCK = 65536
START = 500_000_000_000
MALLOC, FREE, REALLOC, MMAP, MUNMAP = range(5)
CODES = {"INT32": "i", "INT64": "q", "UINT64": "Q", "DOUBLE": "d", "STRING": "24s"}
COMMON = {"LWPID": "INT64", "CPUID": "INT32", "TSTAMP": "INT64", "FRINFO": "UINT64"}
KINDS = {
    "profile": (8, {"NTICK": "INT32"}),
    "heaptrace": (5, {"HTYPE": "INT32", "HSIZE": "UINT64", "HVADDR": "UINT64", "HOVADDR": "UINT64"}),
    "synctrace": (2, {"SRQST": "INT64", "SOBJ": "UINT64"}),
    "iotrace": (19, {"IOTYPE": "INT32", "IOFD": "INT32", "IONBYTE": "INT64", "IORQST": "INT64",
                     "IOOFD": "INT32", "IOFNAME": "STRING"}),
    "hwcounter": (3, {"HWCINT": "UINT64", "RATIO": "DOUBLE", "COUNTER": "STRING"}),
}


def packet(kind, body):
    return struct.pack("<HH", len(body) + 4, kind) + body


def in_blocks(packets):
    data = bytearray()
    for one in packets:
        if len(data) % BLOCK + len(one) > BLOCK:
            data += bytes(-len(data) % BLOCK)
        data += one
    return data + bytes(-len(data) % BLOCK)


class Experiment:
    def __init__(self, pid=10, command="./app", start=START):
        self.start = start
        self.log = ['<experiment version="12.4"></experiment>', f'<process pid="{pid}"></process>',
                    f"<process>{command}</process>",
                    f'<event kind="run" tstamp="{start // 10**9}.{start % 10**9:09}"/>',
                    '<event kind="exit" tstamp="9.0"/>']
        self.maps, self.frames, self.functions, self.packets = [], {}, {}, {}

    def address(self, name):
        if name not in self.functions:
            self.functions[name] = at = 0x1000 + 16 * len(self.functions)
            self.maps.append(
                f'<event kind="map" object="dynfunc" vaddr="{at:#x}" size="16" funcname="{name}"/>')
        return self.functions[name]

    def stack(self, frames, link=None):
        """Stores names or addresses, outermost first. Keys count from 1; `link` is that of the callers."""
        if (frames, link) not in self.frames:
            key = len(self.frames) + 1
            words = [self.address(f) if isinstance(f, str) else f for f in reversed(frames)]
            words += [link] * bool(link)
            record = struct.pack(f"<IIQ{len(words)}Q", 16 + 8 * len(words), 1 | bool(link) << 31, key, *words)
            self.frames[frames, link] = key, packet(11, struct.pack("<IQ", 16, key) + record)
        return self.frames[frames, link][0]

    def add(self, profile, ts, stack, *values, tid=10):
        kind, fields = KINDS[profile]
        key = self.stack(tuple(stack.split(";"))) if isinstance(stack, str) else stack
        codes = "".join(CODES[name] for name in (COMMON | fields).values())
        self.packets.setdefault(profile, []).append(
            packet(kind, struct.pack("<" + codes, tid, 1, self.start + ts, key, *values)))

    def write(self, folder, arrange=in_blocks):
        folder.mkdir()
        log = list(self.log)
        for profile, packets in self.packets.items():
            kind, fields = KINDS[profile]
            log += [f'<profile name="{profile}" ptimer="1000">', f'<profdata fname="{profile}"/>',
                    f'<profpckt kind="{kind}">']
            offset = 4
            for name, field_type in (COMMON | fields).items():
                log.append(f'<field name="{name}" offset="{offset}" type="{field_type}"/>')
                offset += struct.calcsize(CODES[field_type])
            log += ["</profpckt>", "</profile>"]
            (folder / profile).write_bytes(arrange(packets))
        for name, lines in ("log.xml", log), ("map.xml", self.maps):
            (folder / name).write_bytes("\n".join(lines).encode(errors="surrogateescape") + b"\n\0\0\n")
        (folder / "data.frameinfo").write_bytes(in_blocks(data for _, data in self.frames.values()))
        return folder
