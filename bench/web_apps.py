"""Sets up Debian's WordPress and MediaWiki on a MariaDB, and serves one page of each under php-fpm."""

import secrets
import shutil
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import fpm
import mariadb
from harness import Argument

SOURCES = Path(__file__).resolve().parent / "php"
MEDIAWIKI = Path("/usr/share/mediawiki")
MODULES = "ctype dom fileinfo iconv intl mbstring mysqlnd mysqli xml xmlreader".split()
# Besides the applications' own settings: without these and cURL, neither has a way to send HTTP or mail.
OFFLINE = {"allow_url_fopen": 0, "disable_functions": "mail,fsockopen,pfsockopen,stream_socket_client"}
# Nothing may expire between one request and the next, however slowly they run.
STEADY = {"opcache.validate_timestamps": 0, "realpath_cache_ttl": 86400, "max_execution_time": 0}

Environment = Mapping[str, str]


def run_php(environment: Environment, *arguments: Argument) -> None:
    options = [*(f"-dextension={name}" for name in MODULES), *(f"-d{k}={v}" for k, v in OFFLINE.items())]
    done = subprocess.run(["/usr/bin/php", "-n", *options, *arguments], env=environment, capture_output=True,
                          text=True)
    if done.returncode != 0:
        raise RuntimeError(f"{arguments[0]} failed:\n{done.stdout}{done.stderr}")


def install_wordpress(environment: Environment) -> None:
    run_php(environment, SOURCES / "wordpress/install.php")


def install_mediawiki(environment: Environment) -> None:
    # The installer refuses to run if it finds settings. Those that it writes are not used.
    folder = environment["SITE_FOLDER"]
    run_php({"MW_CONFIG_FILE": f"{folder}/LocalSettings.php"}, MEDIAWIKI / "maintenance/install.php",
            "--dbserver", environment["SITE_DATABASE"], "--dbname", "mediawiki", "--dbuser", "root",
            "--confpath", folder, "--server", "http://localhost", "--pass", secrets.token_hex(16),
            "Benchwiki", "Admin")
    run_php(environment, SOURCES / "mediawiki/fill.php")


@dataclass(frozen=True)
class App:
    name: str
    install: Callable[[Environment], None]
    script: Path
    uri: str
    expected: Sequence[str]  # texts that only the fully rendered page has

    def view(self, pool: fpm.Pool) -> None:
        response = pool.request(self.script, self.uri, SERVER_PROTOCOL="HTTP/1.1", SERVER_NAME="localhost",
                                SERVER_PORT="80", REMOTE_ADDR="127.0.0.1")
        missing = [text for text in self.expected if text not in response.body]
        if response.status != 200 or missing or response.errors:
            raise RuntimeError(f"{self.name} answered with status {response.status}, lacking {missing}:\n"
                               f"{response.errors}\n{response.body[-2000:]}")


APPS = {app.name: app for app in (
    App("wordpress", install_wordpress, SOURCES / "wordpress/index.php", "/",
        ["wp-block-post-excerpt", "reviews: 1</li>", "</html>"]),
    App("mediawiki", install_mediawiki, MEDIAWIKI / "index.php", "/index.php?title=Article",
        ['class="infobox"', "&#160;km)", 'class="references"', "</html>"]))}


@dataclass(frozen=True)
class Site:
    """An application with its database, and a folder for its files."""

    app: App
    database: mariadb.Server
    folder: Path

    def environment(self) -> Environment:
        return {"SITE_FOLDER": str(self.folder), "SITE_DATABASE": f"{mariadb.HOST}:{self.database.port}",
                "MW_CONFIG_FILE": str(SOURCES / "mediawiki/LocalSettings.php")}

    def install_once(self) -> None:
        marker, name = self.folder / "installed", self.app.name
        if marker.exists():
            return
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()
        self.database.sql(f"DROP DATABASE IF EXISTS {name}; CREATE DATABASE {name}")
        self.app.install(self.environment())
        marker.touch()

    @contextmanager
    def serve(self, folder: Path, extension: Path | None, settings: Mapping[str, object],
              wrapper: Sequence[str] = ()) -> Iterator[fpm.Pool]:
        """Starts a pool of one worker. The arguments are those of fpm.serve()."""
        variables = "\n".join(f'env[{name}] = "{value}"' for name, value in self.environment().items())
        with fpm.serve(folder, extension, {**OFFLINE, **STEADY, **settings}, 1, variables, MODULES,
                       wrapper) as pool:
            yield pool
