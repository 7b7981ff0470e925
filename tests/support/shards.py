"""A ClickHouse cluster of real servers on free loopback ports, for tests and benchmarks."""

import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path

SERVER = "/usr/sbin/clickhouse-server"
CLUSTER = "fleet"
HOST = "127.0.0.1"
PATIENCE_SECONDS = 120

CONFIG = """<yandex>
  <logger><level>warning</level><console>1</console></logger>
  <listen_host>{host}</listen_host>
  <http_port>{http_port}</http_port>
  <tcp_port>{native_port}</tcp_port>
  <keep_alive_timeout>3</keep_alive_timeout>
  <path>{folder}/data/</path>
  <tmp_path>{folder}/data/tmp/</tmp_path>
  <timezone>{timezone}</timezone>
  <mark_cache_size>67108864</mark_cache_size>
  <users_config>{folder}/users.xml</users_config>
  <default_profile>default</default_profile>
  <remote_servers>{clusters}</remote_servers>
  {more}
</yandex>
"""
MEMBER = "<replica><host>{host}</host><port>{port}</port></replica>"
SHARD = "<shard>{}</shard>"
INTERNAL_REPLICATION = "<internal_replication>true</internal_replication>"
COORDINATED = """<zookeeper><node><host>{host}</host><port>{zookeeper_port}</port></node></zookeeper>
  <distributed_ddl><path>/ddl</path></distributed_ddl>
  <interserver_http_host>{host}</interserver_http_host>
  <interserver_http_port>{port}</interserver_http_port>
  <macros><replica>{port}</replica></macros>
"""
ZOOKEEPER = "/usr/share/java/zookeeper.jar"
ZOOKEEPER_CONFIG = """dataDir={folder}
clientPortAddress={host}
clientPort={port}
admin.enableServer=false
forceSync=no
"""
# A busy machine can take longer to connect than the 50 ms that shards allow each other by default.
USERS = """<yandex>
  <profiles>
    <default>
      <max_memory_usage>{memory_bytes}</max_memory_usage>
      <background_pool_size>2</background_pool_size>
      <connect_timeout_with_failover_ms>2000</connect_timeout_with_failover_ms>
    </default>
    {profiles}
  </profiles>
  <users>{users}</users>
  <quotas><default/></quotas>
</yandex>
"""


def user_xml(name: str, password: str = "", profile: str = "default") -> str:
    """An account, for the `users` of start_shards()."""
    return (f"<{name}><password><![CDATA[{password}]]></password><networks><ip>{HOST}</ip></networks>"
            f"<profile>{profile}</profile><quota>default</quota></{name}>")


def reserve_port(held: ExitStack) -> int:
    """A port that the system gives to nobody else until `held` closes, even while its shard is down.

    The socket never listens, so a server that also sets SO_REUSEADDR can bind beside it.
    """
    holder = held.enter_context(socket.socket())
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind((HOST, 0))
    return int(holder.getsockname()[1])


class Shards:
    """The servers of one cluster, numbered from 0."""

    def __init__(self, folders: list[Path], ports: list[int]) -> None:
        self.folders = folders
        self.ports = ports
        self.processes: dict[int, subprocess.Popen[bytes]] = {}

    def url(self, database: str, shard: int = 0) -> str:
        return f"http://{HOST}:{self.ports[shard]}/{database}"

    def query(self, sql: str, shard: int = 0) -> str:
        """The server's answer, tab-separated and with its last newline. An error raises RuntimeError."""
        with closing(HTTPConnection(HOST, self.ports[shard], timeout=PATIENCE_SECONDS)) as connection:
            connection.request("POST", "/?wait_end_of_query=1", sql.encode(errors="surrogateescape"))
            response = connection.getresponse()
            text = response.read().decode(errors="surrogateescape")
        if response.status != 200:
            raise RuntimeError(text)
        return text

    def start(self, *shards: int) -> None:
        """Starts those that are not running, with the data that they had, and waits until they answer."""
        for shard in set(shards) - set(self.processes):
            folder = self.folders[shard]
            with open(folder / "log", "ab") as log:
                self.processes[shard] = subprocess.Popen(
                    [SERVER, f"--config-file={folder}/config.xml"],
                    cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        for shard in shards:
            self._await_answer(shard)

    def stop(self, shard: int) -> None:
        """Shuts a shard down in good order, which can take seconds."""
        if process := self.processes.get(shard):
            process.terminate()
            process.wait(PATIENCE_SECONDS)
            del self.processes[shard]

    def kill(self, shard: int) -> None:
        if process := self.processes.pop(shard, None):
            process.kill()
            process.wait()

    def _await_answer(self, shard: int) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.processes[shard].poll() is None and time.monotonic() < deadline:
            try:
                self.query("SELECT 1", shard)
                return
            except (OSError, HTTPException):
                time.sleep(0.05)
        log = (self.folders[shard] / "log").read_text(errors="replace")
        raise RuntimeError(f"shard {shard} did not start:\n{log[-4000:]}")


def start_zookeeper(folder: Path, held: ExitStack) -> int:
    """Runs until `held` closes, on the port that is returned."""
    port = reserve_port(held)
    folder.mkdir(parents=True)
    (folder / "config").write_text(ZOOKEEPER_CONFIG.format(folder=folder, host=HOST, port=port))
    with open(folder / "log", "ab") as log:
        process = held.enter_context(subprocess.Popen(
            ["java", "-Xmx128m", "-Djava.net.preferIPv4Stack=true", "-cp", ZOOKEEPER,
             "org.apache.zookeeper.server.ZooKeeperServerMain", str(folder / "config")],
            stdin=subprocess.DEVNULL, stdout=log, stderr=log))
    held.callback(process.kill)
    deadline = time.monotonic() + PATIENCE_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection((HOST, port), timeout=1) as connection:
            connection.sendall(b"srvr")
            if connection.recv(100).startswith(b"Zookeeper version"):
                return port
        time.sleep(0.05)
    raise RuntimeError(f"ZooKeeper did not start:\n{(folder / 'log').read_text(errors='replace')[-4000:]}")


@contextmanager
def start_shards(folder: Path, count: int, memory_bytes: int = 10**9, users: str = "", profiles: str = "",
                 timezone: str = "UTC", config: str = "", zookeeper: bool = False) -> Iterator[Shards]:
    """Runs `count` shards with their data under `folder`.

    `users` and `profiles` are XML for users.xml, and `config` for config.xml. With `zookeeper`, the
    servers are also the replicas of the one shard of a cluster named "mirror".
    """
    with ExitStack() as held:
        zookeeper_port = start_zookeeper(folder.resolve() / "zookeeper", held) if zookeeper else 0
        native_ports = [reserve_port(held) for _ in range(count)]
        members = [MEMBER.format(host=HOST, port=port) for port in native_ports]
        clusters = f"<{CLUSTER}>{''.join(map(SHARD.format, members))}</{CLUSTER}>"
        if zookeeper:
            clusters += f"<mirror>{SHARD.format(INTERNAL_REPLICATION + ''.join(members))}</mirror>"
        cluster = Shards([folder.resolve() / f"shard{shard}" for shard in range(count)],
                         [reserve_port(held) for _ in range(count)])
        for shard, home in enumerate(cluster.folders):
            home.mkdir(parents=True, exist_ok=True)
            more = config
            if zookeeper:
                more += COORDINATED.format(host=HOST, zookeeper_port=zookeeper_port, port=reserve_port(held))
            (home / "config.xml").write_text(CONFIG.format(
                host=HOST, http_port=cluster.ports[shard], native_port=native_ports[shard], folder=home,
                timezone=timezone, clusters=clusters, more=more))
            (home / "users.xml").write_text(USERS.format(
                memory_bytes=memory_bytes, profiles=profiles, users=user_xml("default") + users))
            held.callback(cluster.kill, shard)
        cluster.start(*range(count))
        yield cluster
