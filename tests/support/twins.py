"""What the property tests share: plain answers to compare with, and random ways to deliver an input."""

from packing import COMPRESSORS


def folded(costs):
    """The text that `fold` prints for a mapping from stacks (tuples of names, root first) to values."""
    sums = {}
    for stack, value in costs.items():
        text = ";".join(name.replace(";", ":") for name in stack)
        sums[text] = sums.get(text, 0) + value
    return b"".join(sorted(f"{text} {value}\n".encode() for text, value in sums.items() if value))


def run_any_way(run, rng, folder, text, *args):
    """Runs a command on `text` with a random thread count, chunk size, compression and source."""
    data = text.encode()
    codec = rng.choice([None, None, *COMPRESSORS])
    if codec:
        data = COMPRESSORS[codec](data)
    args = (*args, "-j", rng.choice([1, 2, 3, 8]))
    env = {"STACKMILL_CHUNK_BYTES": rng.choice([1, 2, 63, 64, 65, rng.randrange(100, 3000), 1 << 20])}
    (folder / "input").write_bytes(data)
    print(folder / "input", codec, args, env)  # Shown if the test fails.
    if rng.random() < 0.3:
        return run(*args, stdin=data, env=env, status=0)
    return run(*args, folder / "input", env=env, status=0)
