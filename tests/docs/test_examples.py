"""Runs the shell examples of the README and docs/, each page's in order in a scratch folder of its own.

An example must exit with 0, or as its comment `# exits with N` says. Below a `$ ` prompt, its standard output
must be what the page shows, where `...` stands for any text. stand_ins.py makes the files that it reads.
"""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from command import BINARY, ROOT, environment, run_command
from shell_examples import PAGES, examples, name_of
from stand_ins import PERF_TEXT, provide

# Examples that are not run, by a pattern in their commands, with the reason.
EXEMPT = {
    r"^(sudo|pie|phpize|apt-get) ": "needs root",
    r"^(\S*/)?(scripts|bench|\.ci)/|^cmake ": "takes minutes",
    r"^build-fuzz/|tests/fuzz/": "needs the fuzzer's build, and a finding",
    r"://|^(curl|rsync) ": "needs a server",
    r"^perf record |^stackmill record .* -- \./": "needs a kernel that allows perf",
    r" --pid ": "would attach to a process that is not the test's",
    r"^(go|java|asprof|python|samply|firefox|phpspy) ": "needs another language or profiler",
    r"^php .*xdebug": "needs Xdebug, which would load into every test's PHP",
    r" php head/job\.php ": "its exit status depends on the machine's noise",
    r" --service checkout ": "needs a store with recent slow requests",
    r"^pkg-config ": "needs the library installed; scripts/test-install runs the like",
}
# Any other program fails the test unrun, so that a new example cannot touch the machine by accident.
PROGRAMS = {"stackmill", "c++", "cat", "cc", "cd", "cmp", "echo", "export", "gprofng", "grep", "gzip", "head",
            "heaptrack", "mkdir", "node", "perf", "php", "sed", "sort", "tail", "ulimit", "valgrind", "wc",
            "zstd"}
# Paths of the reader's machine move into the scratch folder, and a label becomes the fixture's.
MOVED = {"/var/tmp/stackmill": "spool", "/usr/lib/debug": "debug", "~/": "", "label:tenant": "label:field"}

# `view` is stopped once it has printed its address, and the shipper after one batch.
PRELUDE = f"""set -eo pipefail
perf() {{ zstd -dc '{PERF_TEXT}'; }}
stackmill() {{
    case " $* " in
    ' view '*)
        coproc {{ exec '{BINARY}' "$@" --no-open; }}
        local server=$COPROC_PID
        read -r <&"${{COPROC[0]}}" && kill $server
        wait $server ;;
    *' --watch '*) '{BINARY}' "$@" --once ;;
    *) '{BINARY}' "$@" ;;
    esac
}}
"""


def is_exempt(example):
    return any(re.search(pattern, " ".join(words) + " ") for words in example.commands for pattern in EXEMPT)


def check_usage(example):
    """With --help, a command reads its options and does nothing else."""
    for program, *args in example.commands:
        if Path(program).name == "stackmill" and not args[0].startswith("-"):
            end = args.index("--") if "--" in args else len(args)
            run_command(*args[:end], "--help", status=0)


def prepare(example, folder):
    for words in example.commands:
        assert words[0] in PROGRAMS, f"add {words[0]} to PROGRAMS or EXEMPT:\n{example.text}"
        for before, word in zip(words, words[1:]):
            assert not word.startswith("/"), f"add {word} to MOVED or EXEMPT:\n{example.text}"
            if before != "-o" and words[0] != "mkdir" and "$" not in word:
                provide(folder, word)


def check_page(markdown, folder):
    shutil.copytree(ROOT / "examples", folder / "examples")
    for path, stand_in in MOVED.items():
        markdown = markdown.replace(path, stand_in)
    prelude = PRELUDE
    for example in examples(markdown):
        if is_exempt(example):
            check_usage(example)
            continue
        prepare(example, folder)
        done = subprocess.run(["bash", "-c", prelude + example.text], cwd=folder, stdin=subprocess.DEVNULL,
                              env=environment({"HOME": folder, "TZ": "UTC", "XDEBUG_MODE": "off"}),
                              capture_output=True, encoding="utf-8", errors="replace", timeout=120)
        status = re.search(r"#.*exits with (\d+)", example.text)
        assert done.returncode == (int(status[1]) if status else 0), example.text + done.stderr
        if example.output is not None:
            shown = re.escape(example.output).replace(re.escape("..."), ".*")
            assert re.fullmatch(shown, done.stdout, re.DOTALL), f"{example.text}prints:\n{done.stdout}"
        if example.text.startswith("export "):
            prelude += example.text


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page.read_text())], ids=name_of)
def test_page(page, tmp_path):
    check_page(page.read_text(), tmp_path)


@pytest.mark.parametrize("block, complaint", [
    ("stackmill top trace.xt -m nothing", "nothing"),
    ("stackmill top trace.xt --nothing | cat", "--nothing"),
    ("for i in 1; do\n    stackmill top missing\ndone", "missing"),
    ("stackmill view missing", "missing"),
    ("$ stackmill top trace.xt\nTotal time: 1 ms\n...", "66.9 ms"),
    ("sudo true && stackmill store init --clusters x", "--clusters"),
    ("touch x", "add touch"),
])
def test_a_wrong_example_fails(block, complaint, tmp_path):
    with pytest.raises(AssertionError, match=complaint):
        check_page(f"```sh\n{block}\n```\n", tmp_path)
