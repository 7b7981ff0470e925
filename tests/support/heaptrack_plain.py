"""A plain decoder of heaptrack's format 3, which copies every trace's bytes at each new peak."""

from collections import Counter

STARTS = {"main", "__libc_start_main", "__static_initialization_and_destruction_0"}
NEWS = {"operator new(unsigned long)", "operator new[](unsigned long)"}


def decode(text):
    """Maps each metric to a Counter of stacks, which are tuples of names."""
    strings, addresses, traces, classes = [""], [None], [()], []
    sums = {name: Counter() for name in ("alloc_space", "alloc_objects", "inuse_space", "temporary_objects")}
    peak, before = Counter(), None
    for line in text.splitlines():
        letter, rest = line[:1], line[2:]
        numbers = [int(word, 16) for word in rest.split()] if letter and letter in "ita+-" else []
        if letter == "s":
            strings.append(rest.split(" ", 1)[1])
        elif letter == "i":
            nameless = f"[{strings[numbers[1]].split('/')[-1] or 'unknown'}]"
            addresses.append([strings[index] or nameless for index in numbers[2::3]] or [nameless])
        elif letter == "t":
            names, parent = addresses[numbers[0]], traces[numbers[1]]
            own = () if names[0] in NEWS else tuple(reversed(names))
            traces.append(own if names[0] in STARTS else parent + own)
        elif letter == "a":
            classes.append((numbers[0], traces[numbers[1]]))
        elif letter in ("+", "-"):
            size, stack = classes[numbers[0]]
            sums["inuse_space"][stack] += size if letter == "+" else -size
            sums["alloc_space"][stack] += size * (letter == "+")
            sums["alloc_objects"][stack] += letter == "+"
            sums["temporary_objects"][stack] += letter == "-" and before == f"+ {rest}"
            if sums["inuse_space"].total() > peak.total():
                peak = sums["inuse_space"].copy()
            before = line
    return sums | {"peak_space": peak}


def folded(stacks):
    return sorted(f"{';'.join(stack)} {value}" for stack, value in stacks.items() if value)
