"""The lexers' fast paths give what the plain ones do, with AVX2 and without."""

import random

import pytest
from samples import columns

every_width = pytest.mark.parametrize("env", [{}, {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2"}],
                                      ids=["widest", "narrow"])


def number(rng, max_digits):
    return rng.randrange(10 ** rng.randint(1, max_digits))


@every_width
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_trace_whose_columns_keep_changing_their_width(table, env, newline):
    rng = random.Random(1)
    lines, expected, time_us, memory, call = ["TRACE START [2026-01-05 09:00:00]"], [], 0, 0, 99_999_900
    for _ in range(1000):
        level, name, call = rng.choice([1, 9, 10, 100]), "f" * rng.randrange(1, 150), call + 1
        moments = []
        for kind, rest in enumerate([f"\t{name}\t1\t\t/a.php\t3", ""]):
            time_us += number(rng, 7)
            memory = number(rng, 17) if rng.random() < 0.2 else memory + number(rng, 3)
            moments.append((time_us, memory))
            lines.append(f"{level}\t{call}\t{kind}\t{time_us // 10**6}.{time_us % 10**6:06}\t{memory}{rest}")
        (start_us, start_bytes), (end_us, end_bytes) = moments
        expected.append((name, (end_us - start_us) * 1000, end_bytes - start_bytes))
    text = newline.join([*lines, "TRACE END", ""])
    answer = table("events", "--strict", "--columns", "leaf,duration,memory", stdin=text, env=env)
    assert columns(answer, "leaf", "duration", "memory") == expected


def cachegrind(rng, is_tangled):
    def costs():
        return " ".join(str(number(rng, 9)) for _ in range(3))

    ids = [1, 22, 333, 55_555, 88_888_888]
    lines = ["version: 1", "creator: xdebug 3.2.0", "events: Time_(10ns) Memory_(bytes)"]
    for name in ids:
        lines += [f"fl=({name}) /{name}.php", f"fn=({name}) f{name}", costs()]
    waiting = list(ids)
    for _ in range(9000):
        name = rng.choice(ids[:4] * 9 + ids)
        lines += [f"fl=({name})", f"fn=({name})", costs()]
        first = len(waiting) - min(rng.randrange(3), len(waiting))
        for callee in waiting[first:][::-1 if is_tangled else 1]:
            lines += [f"cfl=({callee})", f"cfn=({callee})", "calls=1 0 0", costs()]
        waiting[first:] = [name]
        lines += [""] * rng.randrange(3)
    return "\n".join([*lines, "summary: 1 1", ""])


@every_width
@pytest.mark.parametrize("is_tangled", [False, True], ids=["tree", "fibers"])
def test_groups_of_cachegrind_lines_mean_what_the_single_lines_do(table, env, is_tangled):
    text = cachegrind(random.Random(2), is_tangled)
    for options in (["-m", "time", "--by", "line"], ["-m", "memory"]):
        answer = table("top", *options, stdin=text, env=env)
        assert answer["total"] > 0
        assert answer == table("top", *options, stdin=text.replace("\n", " \n"))


@every_width
def test_perf_lines_that_differ_in_one_byte_stay_apart(table, env):
    rng = random.Random(3)
    names = ["f" * at + "g" + "f" * (size - at) for size in (30, 60, 95, 120) for at in range(size + 1)]
    leaves = rng.choices(names, k=20_000)
    text = "".join(f"web 1 5.000001: 1 cycles:\n\t{16:16x} {leaf} (/w)\n\n" for leaf in leaves)
    assert dict(columns(table("top", stdin=text, env=env), "function", "self")) == \
        {"web": 0} | {name: leaves.count(name) for name in names}
