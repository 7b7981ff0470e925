"""The binary under test, and two ways to call it. STACKMILL names it; the default is build/stackmill."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("STACKMILL", ROOT / "build" / "stackmill")).resolve()

# A sanitizer exits with 1 by default, which would pass for an ordinary failure.
SANITIZER_STATUS = 86
CONTRACT_STATUSES = (0, 1, 2, 3)


@dataclass
class Result:
    """A finished command. `raw` is standard output as bytes; `stdout` is the same as text."""

    status: int
    raw: bytes
    stderr: str

    @property
    def stdout(self):
        return self.raw.decode(errors="surrogateescape")

    @property
    def lines(self):
        return self.stdout.split("\n")[:-1]


def environment(extra=None):
    """The same environment for everyone who runs the tests, plus `extra`."""
    env = {"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8", "TERM": "xterm"}
    for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"):
        env[name] = f"{os.environ.get(name, '')}:exitcode={SANITIZER_STATUS}"
    return env | {name: str(value) for name, value in (extra or {}).items()}


def run_command(*args, stdin=b"", env=None, cwd=None, status=None):
    """Runs stackmill. Fails on a crash, and on any other exit status than `status` if that is given."""
    if isinstance(stdin, str):
        stdin = stdin.encode(errors="surrogateescape")
    command = [BINARY, *map(str, args)]
    done = subprocess.run(command, input=stdin, env=environment(env), cwd=cwd, capture_output=True,
                          timeout=300)
    result = Result(done.returncode, done.stdout, done.stderr.decode(errors="replace"))
    assert result.status in CONTRACT_STATUSES, f"crashed with status {result.status}:\n{result.stderr}"
    assert status in (None, result.status), f"exit status {result.status}, not {status}:\n{result.stderr}"
    return result


def read_table(*args, **options):
    """Runs a command that must succeed with `--format json`, and returns what it printed, parsed."""
    return json.loads(run_command(*args, "--format", "json", status=0, **options).raw)
