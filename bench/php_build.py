"""The PHP that tests and benchmarks run.

PHP_CONFIG names its php-config. STACKMILL_PHP_EXTENSION names the extension that was built for it; the
default is php/stackmill.so beside the binary that STACKMILL names, or in the build folder.
"""

import functools
import os
import subprocess
from pathlib import Path

STACKMILL = Path(os.environ.get("STACKMILL", Path(__file__).parents[1] / "build" / "stackmill")).resolve()
EXTENSION = Path(os.environ.get("STACKMILL_PHP_EXTENSION", STACKMILL.parent / "php/stackmill.so")).resolve()


@functools.cache
def ask_php_config(question: str) -> str:
    command = [os.environ.get("PHP_CONFIG", "php-config"), f"--{question}"]
    return subprocess.check_output(command, text=True).strip()


def opcache_options() -> list[str]:
    """What loads OPcache, which is built in from PHP 8.5 on."""
    return ["-dzend_extension=opcache"] if int(ask_php_config("vernum")) < 80500 else []


def compile_for_php(source: Path, output: Path, *options: str) -> None:
    subprocess.run(["cc", "-O1", "-g", "-D_GNU_SOURCE", *ask_php_config("includes").split(), source,
                    "-o", output, *options], check=True)
