"""Writes the Xdebug trace of a random PHP program.

Each running function is a Python generator, so a Fiber suspends and resumes as it does in PHP, and
the records come in the order that Xdebug gives them.
"""

NAMES = [
    "f", "strlen", "array_map", "App\\Cart->add", "App\\Cart->addAll", "App\\Cart::load", "größe",
    "App\\{closure:/srv/my app;v2/cart.php:10-12}", "Vendor\\" + "Long\\" * 30 + "Name->run",
]
FILES = ["/srv/app/index.php", "/srv/my app;v2/cart.php"]
ARGUMENTS = [
    "", "\t0", "\t1\t'text'", "\t2\t???\t-1.5", "\t1\t['k\tey' => 1]", "\t1\t['two\nlines' => 2]",
    "\t1\t['\n\tindented\n\n12\tapples' => 3]", "\t1\t'" + "long " * 90 + "'",
]


class Run:
    """One request. `features` holds any of: fibers, destructors, mid-request."""

    def __init__(self, rng, features):
        self.rng, self.features = rng, features
        self.records = []
        self.number = rng.choice([0, 0, 95, 99990])
        # Some runs cross from 9 seconds to 10, where the time column grows.
        self.time_us = rng.choice([300, 999_000, 9_999_000])
        self.memory = 400_000
        self.budget = rng.randrange(20, 250)
        self.suspended = []

    def clock(self):
        self.time_us += self.rng.choice([0, 1, 3, 17, 450])
        self.memory = max(0, self.memory + self.rng.choice([0, 0, 32, -32, 4096, -2048, 700_000]))
        return f"{self.time_us // 10**6}.{self.time_us % 10**6:06}\t{self.memory}"

    def enter(self, level, name):
        rng = self.rng
        self.number += 1
        self.budget -= 1
        place = f"{rng.choice(FILES)}\t{rng.randrange(1, 4)}"
        self.records.append(f"{level}\t{self.number}\t0\t{self.clock()}\t{name}\t1\t\t{place}"
                            + rng.choice(ARGUMENTS))
        return self.number

    def leave(self, level, number):
        self.records.append(f"{level}\t{number}\t1\t{self.clock()}")
        if self.rng.random() < 0.15:
            self.records.append(f"{level}\t{number}\tR\t\t\t['a\nb' => TRUE]")
        if self.rng.random() < 0.1:
            self.records.append(f"{level}\t\tA\t\t\t\t\t\t{FILES[0]}\t7\t$x = 1")

    def call(self, level, name, in_fiber):
        number = self.enter(level, name)
        while self.budget > 0 and (level == 1 or self.rng.random() < 0.58):
            yield from self.statement(level + 1, in_fiber)
        self.leave(level, number)
        if "destructors" in self.features and self.rng.random() < 0.1:
            self.leave(level + 1, self.enter(level + 1, "App\\Lock->__destruct"))

    def statement(self, level, in_fiber):
        chance = self.rng.random() if "fibers" in self.features else 1
        if chance < 0.2 and in_fiber:
            number = self.enter(level, "Fiber::suspend")
            yield
            self.leave(level, number)
        elif chance < 0.1:
            self.switch_to(level, "Fiber->start", self.call(2, self.rng.choice(NAMES), True))
        elif chance < 0.2 and self.suspended:
            self.switch_to(level, "Fiber->resume", self.suspended.pop(0))
        else:
            yield from self.call(level, self.rng.choice(NAMES), in_fiber)

    def switch_to(self, level, method, fiber):
        number = self.enter(level, method)
        for _ in fiber:
            self.suspended.append(fiber)
            break
        self.leave(level, number)

    def text(self):
        list(self.call(1, "{main}", False))
        self.budget = 0
        for fiber in self.suspended:
            list(fiber)
        if self.rng.random() < 0.5:
            list(self.call(1, "shut_down", False))
        if "mid-request" in self.features:
            self.records = self.records[len(self.records) // 3:-self.rng.randrange(1, 3)]
        header = ["Version: 3.2.0", "File format: 4", "TRACE START [2026-01-05 09:00:00.000000]"]
        footer = [f"\t\t\t{self.clock()}", "TRACE END   [2026-01-05 09:00:01.000000]", ""]
        return "".join(line + "\n" for line in header + self.records + footer)


def generate_trace(rng, features):
    """A trace with the given features; `appended` asks for several runs."""
    return "".join(Run(rng, features).text() for _ in range(3 if "appended" in features else 1))
