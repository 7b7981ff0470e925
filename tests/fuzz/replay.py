"""Gives every target its seeds, which include the kept findings.

    replay.py [EMULATOR...] FUZZ_REPLAY
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import seeds


def replay(program, target):
    with tempfile.TemporaryDirectory() as folder:
        seeds.write_seeds(target, Path(folder))
        paths = sorted(Path(folder).iterdir())
        done = subprocess.run([*program, target, *paths], stdout=subprocess.PIPE, text=True, timeout=300)
    if done.returncode:
        print(f"FAILED  {target}, at or after the seed {Path(done.stdout.strip()).name}")
    return not done.returncode


if __name__ == "__main__":
    sys.exit(not all([replay(sys.argv[1:], target) for target in seeds.TARGETS]))
