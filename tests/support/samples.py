"""Inputs small enough to work out by eye, shared by the command tests."""

FOLDED = """\
main 5
main;load 10
main;load;parse 40
main;load;parse;parse 20
main;draw 15
main;draw;parse 10
"""

# Self time in µs: {main} 10 + 5 + 5, add 20 + 10 + 30, round 30 + 40, strlen 1850.
TRACE = """\
Version: 3.2.0
File format: 4
TRACE START [2026-01-05 09:00:00.000000]
1\t0\t0\t0.000100\t1000\t{main}\t1\t\t/srv/index.php\t0\t0
2\t1\t0\t0.000110\t1000\tShop\\Cart->add\t1\t\t/srv/index.php\t3\t0
3\t2\t0\t0.000130\t1500\tround\t0\t\t/srv/cart.php\t7\t1\t1.5
3\t2\t1\t0.000160\t1500
3\t3\t0\t0.000170\t1500\tround\t0\t\t/srv/cart.php\t8\t1\t2.5
3\t3\t1\t0.000210\t1400
2\t1\t1\t0.000240\t5496
2\t4\t0\t0.000245\t5496\tstrlen\t0\t\t/srv/index.php\t4\t1\t'a'
2\t4\t1\t0.002095\t5496
1\t0\t1\t0.002100\t5496
\t\t\t0.002200\t900
TRACE END   [2026-01-05 09:00:00.002200]

"""
TRACE_FOLDED = [
    "{main} 20", "{main};Shop\\Cart->add 60", "{main};Shop\\Cart->add;round 70", "{main};strlen 1850",
]

HUMAN_TRACE = """\
TRACE START [2026-01-05 09:00:00.000000]
    0.0001       1000   -> {main}() /srv/index.php:0
    0.0001       1000     -> Shop\\Cart->add() /srv/index.php:3
    0.0001       1500       -> round($num = 1.5) /srv/cart.php:7
    0.0002       1500       -> round($num = 2.5) /srv/cart.php:8
    0.0002       5496     -> strlen($string = 'a') /srv/index.php:4
    0.0022        900
TRACE END   [2026-01-05 09:00:00.002200]

"""

PERF = """\
web server 10/11 [000]     5.000001:        100 cycles:u: \n\
\tffffffff81000010 do_read+0x10 ([kernel.kallsyms])
\t            2040 [unknown] (/usr/lib/libc.so.6)
\t            1010 main+0x10 (/srv/web)

web server 10/12 [001]     5.000002:          7 page-faults: \n\
\t            1020 main+0x20 (/srv/web)

node 20/20 [001]     5.000003:         30 cycles:u: \n\
\t            3000 render->escape (/tmp/perf-20.map)
\t            4000 [unknown] ([unknown])

"""


def columns(answer, *names):
    """The named columns of a JSON table, as a list of tuples."""
    return [tuple(row[name] for name in names) for row in answer["rows"]]
