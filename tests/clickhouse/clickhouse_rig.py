"""Real ClickHouse servers on loopback, and small HTTP servers that stand in front of one."""

import contextlib
import gzip
import json
import os
import random
import socket
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.parse
import urllib.request
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from rig import wait_until

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "compilog-dev"
SERVER = CACHE / "clickhouse" / "usr" / "sbin" / "clickhouse-server"
PASSWORD = "s3cret: &word"
TIMEOUT = 120

CONFIG = """<yandex>
  <logger><level>warning</level><log>{dir}/server.log</log></logger>
  <listen_host>127.0.0.1</listen_host>
  <http_port>{http}</http_port><tcp_port>{tcp}</tcp_port>
  <path>{dir}/data/</path><timezone>UTC</timezone>
  <mark_cache_size>100000000</mark_cache_size><keep_alive_timeout>1</keep_alive_timeout>
  <users_config>users.xml</users_config><default_profile>default</default_profile>
  <remote_servers><fleet>{shards}</fleet></remote_servers>{more}
</yandex>"""
REPLICATION = """<interserver_http_host>127.0.0.1</interserver_http_host>
  <interserver_http_port>{}</interserver_http_port>
  <zookeeper><node><host>127.0.0.1</host><port>{}</port></node></zookeeper>"""
SHARD = "<shard><replica><host>127.0.0.1</host><port>{}</port></replica></shard>"
USER = """<{name}><password><![CDATA[{password}]]></password><profile>default</profile>
  <quota>default</quota><networks><ip>127.0.0.1</ip></networks></{name}>"""
USERS = f"""<yandex>
  <profiles><default><background_pool_size>2</background_pool_size>
    <connect_timeout_with_failover_ms>60000</connect_timeout_with_failover_ms>
    <output_format_json_quote_64bit_integers>0</output_format_json_quote_64bit_integers>
  </default></profiles>
  <quotas><default/></quotas>
  <users>
    {USER.format(name="default", password="")}
    {USER.format(name="node", password=PASSWORD)}
  </users>
</yandex>"""


def free_ports(count):
    """Below those that the kernel hands out, so that none is taken while its server is down."""
    lowest = int(Path("/proc/sys/net/ipv4/ip_local_port_range").read_text().split()[0])
    ports = []
    for port in random.sample(range(2000, max(lowest, 9000)), 1000):
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            ports.append(port)
        if len(ports) == count:
            return ports
    raise AssertionError("no free ports")


def post(url, body, headers=None):
    """Returns the status and the body, past any proxy that the environment names."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(
            urllib.request.Request(url, body, headers or {}), timeout=TIMEOUT
        ) as reply:
            return reply.status, reply.read()
    except urllib.error.HTTPError as error:
        return error.code, error.read()


def query(url, sql):
    """The answer as a list of tuples."""
    is_select = sql.lstrip().startswith("SELECT")
    status, body = post(url, (sql + "\nFORMAT JSONEachRow" * is_select).encode())
    assert status == 200, body
    return [tuple(json.loads(line).values()) for line in body.splitlines()]


class Shard:
    def __init__(self, directory, http, tcp, shards, more=""):
        directory.mkdir()
        self.config = directory / "config.xml"
        self.config.write_text(
            CONFIG.format(dir=directory, http=http, tcp=tcp, shards=shards, more=more)
        )
        (directory / "users.xml").write_text(USERS)
        self.url = f"http://127.0.0.1:{http}"
        self.process = None

    def start(self):
        argv = [SERVER, "--config-file", self.config]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(argv, cwd=self.config.parent, **quiet)
        deadline = time.monotonic() + TIMEOUT
        while self.process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(OSError):
                return query(self.url, "SELECT 1")
            time.sleep(0.05)
        raise AssertionError(f"ClickHouse did not start; see {self.config.parent}")

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()


@contextlib.contextmanager
def cluster(directory, count):
    """Yields the running shards of a cluster named fleet."""
    ports = free_ports(2 * count)
    layout = "".join(map(SHARD.format, ports[count:]))
    shards = [Shard(directory / f"s{i}", ports[i], ports[count + i], layout) for i in range(count)]
    with running(shards):
        yield shards


@contextlib.contextmanager
def replicas(directory):
    """Yields two running replicas of the one shard of a cluster named fleet."""
    keeper_port, *ports = free_ports(7)
    settings = [f"clientPort={keeper_port}", "clientPortAddress=127.0.0.1", "tickTime=100"]
    settings += [f"dataDir={directory}/keeper", "admin.enableServer=false", "forceSync=no"]
    (directory / "zoo.cfg").write_text("\n".join([*settings, "maxSessionTimeout=4000"]))
    java = ["java", "-Xmx128m", "-cp", "/usr/share/java/zookeeper.jar"]
    argv = [*java, "org.apache.zookeeper.server.ZooKeeperServerMain", directory / "zoo.cfg"]
    layout = "".join(map(SHARD.format, ports[:2])).replace("</shard><shard>", "")
    layout = layout.replace("<shard>", "<shard><internal_replication>true</internal_replication>")
    servers = [
        Shard(
            directory / f"r{i}",
            ports[2 + i],
            ports[i],
            layout,
            REPLICATION.format(ports[4 + i], keeper_port),
        )
        for i in range(2)
    ]

    def listens():
        """While it starts, it may accept a connection that it never answers."""
        with (
            contextlib.suppress(OSError),
            socket.create_connection(("127.0.0.1", keeper_port), timeout=2) as link,
        ):
            link.sendall(b"srvr")
            return b"Mode:" in link.makefile("rb").read()

    with subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as keeper:
        try:
            wait_until(listens, "ZooKeeper")
            with running(servers):
                yield servers
        finally:
            keeper.kill()


@contextlib.contextmanager
def running(shards):
    try:
        for shard in shards:
            shard.start()
        yield
    finally:
        for shard in shards:
            shard.kill()


@contextlib.contextmanager
def front(answer, tls=None):
    """The URL of a server whose status and body come from answer(path, headers, body)."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            status, reply = answer(self.path, dict(self.headers), body)
            with contextlib.suppress(OSError):  # Tests kill the client.
                self.send_response(status)
                self.send_header("Content-Length", str(len(reply)))
                self.end_headers()
                self.wfile.write(reply)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        thread = threading.Thread(target=server.serve_forever, args=(0.02,))
        thread.start()
        try:
            yield f"http{'s' * bool(tls)}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
            thread.join()


@contextlib.contextmanager
def current_engine(directory):
    """Yields the URL of chdb, which has no HTTP interface of its own."""
    sys.path.append(str(CACHE / "chdb"))
    from chdb.session import Session

    # A cluster of one shard, which is the engine itself and so is never dialled.
    [port] = free_ports(1)
    config = directory / "config.xml"
    shards = f"<remote_servers><fleet>{SHARD.format(port)}</fleet></remote_servers>"
    config.write_text(f"<clickhouse><tcp_port>{port}</tcp_port>{shards}</clickhouse>")
    session = Session(f"{directory}/data?config-file={config}")

    def answer(path, headers, body):
        settings = dict(urllib.parse.parse_qsl(urllib.parse.urlsplit(path).query))
        settings.pop("wait_end_of_query", None)  # This one is the HTTP interface's own.
        text = (gzip.decompress(body) if "Content-Encoding" in headers else body).decode()
        if insert := settings.pop("query", None):
            listed = ", ".join(f"{name} = '{value}'" for name, value in settings.items())
            text = insert.replace(" FORMAT", f" SETTINGS {listed} FORMAT") + "\n" + text
        try:
            return 200, session.query(text, "JSONEachRow").bytes()
        except RuntimeError as error:
            return 500, str(error).encode()

    with contextlib.closing(session), front(answer) as url:
        yield url
