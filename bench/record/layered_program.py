"""Prints the C workload of bench/record/perf, the same each time.

It has 24 layers of 60 functions. Each calls one of three in the next layer, with unequal odds, so hot
paths repeat and there is a long tail of rare stacks. Its argument is the seconds of CPU time to use.
"""

import random

LAYERS, WIDTH = 24, 60
MODULES = "http json cache query store codec sched index render auth log net".split()
VERBS = "parse build lookup flush encode merge visit resolve update scan emit".split()
NOUNS = "request node entry buffer page token record frame table key batch field chunk".split()

PRELUDE = """\
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
volatile unsigned long sink;
static unsigned long state = 1;
static char buffer[4096];
static unsigned rnd(void)
{
    state = state * 6364136223846793005ul + 1442695040888963407ul;
    return (state >> 33) % 1000;
}
void do_io(void)
{
    struct stat status;
    int fd = open("/dev/zero", O_RDONLY);
    sink += read(fd, buffer, sizeof buffer);
    close(fd);
    stat("/usr/lib", &status);
}"""


def name(layer: int, index: int) -> str:
    return "_".join([MODULES[(layer * 7 + index) % len(MODULES)], VERBS[(layer + index * 5) % len(VERBS)],
                     NOUNS[(layer * 3 + index) % len(NOUNS)], str(layer * WIDTH + index)])


def function(rng: random.Random, layer: int, index: int) -> str:
    if layer + 1 < LAYERS:
        calls = " else ".join(f"if (x < {odds}) {name(layer + 1, rng.randrange(WIDTH))}();"
                              for odds in (900, 965, 985))
    else:
        calls = "do_io();" if index % 3 == 0 else ""
    work = f"for (int k = 0; k < {5 + rng.randrange(layer * 8 + 8)}; k++) sink += k;"
    return f"void {name(layer, index)}(void) {{ unsigned x = rnd(); {work} {calls} sink += x; }}"


def main() -> None:
    rng = random.Random(42)
    print(PRELUDE)
    for layer in reversed(range(LAYERS)):
        for index in range(WIDTH):
            print(function(rng, layer, index))
    roots = " ".join(f"{name(0, index)}();" for index in range(3))
    print("int main(int argc, char **argv) { while (clock() < atol(argv[1]) * CLOCKS_PER_SEC)",
          f"for (int k = 0; k < 500; k++) {{ {roots} }} }}")


if __name__ == "__main__":
    main()
