"""Seeded random folded stacks: reading, reshaping and every table agree with plain twins."""

import json
import random
from collections import Counter
from decimal import Decimal

import pytest
from twins import folded, run_any_way

# Some names are prefixes of others, followed by bytes on either side of `;` and the space.
NAMES = ["a", "a b", "a!", "a<b>", "a.b", "ab", "b", "main", "retry 2x", "größe", "x" * 70]
seeds = pytest.mark.parametrize("seed", range(16))


def generate(rng, lowest=1):
    """Returns folded text, and the sum for each of its stacks."""
    costs, lines = Counter(), []
    for _ in range(rng.randrange(20, 200)):
        stack = ("main", *rng.choices(NAMES, k=rng.randrange(6)))
        value = rng.choice([rng.randrange(lowest, 50), rng.randrange(1, 1 << 50)])
        costs[stack] += value
        lines.append(f"{';'.join(stack)} {value}\n")
    return "".join(lines), costs


@pytest.mark.arm64
@seeds
def test_fold_matches_the_twin(run, tmp_path, seed):
    rng = random.Random(seed)
    text, costs = generate(rng, lowest=-50)
    assert run_any_way(run, rng, tmp_path, text, "fold").raw == folded(costs)


@pytest.mark.arm64
@seeds
def test_decimals_match_the_twin(run, tmp_path, seed):
    rng = random.Random(seed)
    lines = [(rng.choice(NAMES), Decimal(rng.randrange(-999, 9999)).scaleb(-rng.randrange(7)))
             for _ in range(60)]
    sums = Counter()
    for name, value in lines:
        sums[name] += value
    text = "".join(f"main;{name} {value:f}\n" for name, value in lines)
    expected = sorted(f"main;{name} {value.normalize():f}" for name, value in sums.items() if value)
    assert run_any_way(run, rng, tmp_path, text, "fold").lines == expected


@pytest.mark.arm64
@seeds
def test_top_matches_the_twin(run, tmp_path, seed):
    rng = random.Random(seed)
    text, costs = generate(rng)
    own, total = Counter(), Counter()
    for stack, value in costs.items():
        own[stack[-1]] += value
        total.update(dict.fromkeys(stack, value))
    rows = json.loads(run_any_way(run, rng, tmp_path, text, "top", "--format", "json").raw)["rows"]
    assert {row["function"]: (row["self"], row["total"]) for row in rows} == \
        {name: (own[name], total[name]) for name in total}
    assert [row["self"] for row in rows] == sorted((own[name] for name in total), reverse=True)


@pytest.mark.arm64
@seeds
@pytest.mark.parametrize("invert", [False, True])
def test_tree_matches_the_twin(table, seed, invert):
    text, costs = generate(random.Random(seed))
    expected = Counter()
    for stack, value in costs.items():
        path = stack[::-1] if invert else stack
        expected.update({path[:length + 1]: value for length in range(len(path))})
    rows = table("tree", *["--invert"] * invert, stdin=text)["rows"]
    path, actual = (), {}
    for row in rows:
        path = (*path[:row["depth"] - rows[0]["depth"]], row["function"])
        actual[path] = row["total"]
    assert actual == expected


RESHAPES = {
    "--focus=^ab?$": lambda stack: stack if {"a", "ab"} & set(stack) else None,
    "--ignore=^b$": lambda stack: None if "b" in stack else stack,
    "--hide=^a": lambda stack: tuple(name for name in stack if not name.startswith("a")),
    "--rename=^a.*=b": lambda stack: tuple("b" if name.startswith("a") else name for name in stack),
}


@pytest.mark.arm64
@seeds
@pytest.mark.parametrize("option", RESHAPES)
def test_reshaping_matches_the_twin(run, seed, option):
    text, costs = generate(random.Random(seed))
    expected = Counter()
    for stack, value in costs.items():
        if reshaped := RESHAPES[option](stack):
            expected[reshaped] += value
    assert run("fold", option, stdin=text, status=0).raw == folded(expected)


def test_a_frame_without_a_name_keeps_its_cost(table):
    rows = table("top", stdin="a; 2\na;;b 3\n")["rows"]
    assert [(row["function"], row["self"], row["total"]) for row in rows] == [
        ("b", 3, 3), ("[unknown]", 2, 5), ("a", 0, 5)]
