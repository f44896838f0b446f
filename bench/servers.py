"""compilog, and the peers that it is measured beside, each tuned to commit in batches."""

import contextlib
import json
import os
import signal
import socket
import sqlite3
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from harness import BIN, CACHE, HERE, Server, bytes_in, output, scratch, wait_until

PEERS = CACHE / "peers"  # Unpacked by ./dev bench: installing them would start system services.

SYSLOG_NG = """@version: 3.38
options { use-dns(no); stats-freq(0); log-msg-size(8388608); };
source s { unix-stream("SOCKET" flags(no-parse) max-connections(200) log-iw-size(200000)
  log-fetch-limit(1000)); };
destination d { sql(type(sqlite3) database("DATABASE") table("ev")
  columns("kind text", "source text", "time_us text", "body text")
  values("${j.kind}", "${j.source}", "${j.time_us}", "$MSG")
  session-statements("PRAGMA journal_mode=WAL", "PRAGMA synchronous=FULL")
  flags(explicit-commits) batch-lines(1000) batch-timeout(50)); };
log { source(s); parser { json-parser(prefix("j.")); }; destination(d); flags(flow-control); };
"""

RSYSLOG = r"""global(maxMessageSize="8m" parser.escapeControlCharactersOnReceive="off")
module(load="imptcp")
module(load="pmnull")
template(name="raw" type="string" string="%rawmsg%\n")
ruleset(name="r" parser="rsyslog.pmnull") {
  action(type="omfile" file="DATABASE" template="raw" ioBufferSize="256k")
}
input(type="imptcp" path="SOCKET" ruleset="r" supportOctetCountedFraming="off"
  socketBacklog="1024")
"""


class Compilog(Server):
    name = "compilog"

    def command(self) -> list[object]:
        return [BIN / "compilogd", "--dir", self.dir]

    def connect(self, name: str) -> socket.socket:
        client = socket.socket(socket.AF_UNIX)
        try:
            client.connect(str(self.dir / name))
        except OSError:
            client.close()
            raise
        return client

    def sync(self) -> None:
        with self.connect("ingest.sock") as client:
            client.sendall(b'{"sync":1}\n')
            if b"synced" not in (reply := client.recv(4096)):
                raise RuntimeError(reply)

    def is_ready(self) -> bool:
        try:
            self.connect("query.sock").close()
        except OSError:
            return False
        return True

    def wait_for(self, count: int) -> None:
        self.sync()

    def end_query_workers(self) -> None:
        for pid in self.workers():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        wait_until(lambda: not self.workers())

    def cli(self, *arguments: object) -> list[object]:
        return [BIN / "compilog", "--dir", self.dir, *arguments]

    def number(self, sql: str) -> int:
        [row] = json.loads(output(*self.cli("sql", "--timeout", 900, "--format", "json", sql)))
        return int(row.popitem()[1])

    def count(self) -> int:
        if failures := self.number("SELECT count(*) FROM raw_derive_failures"):
            raise RuntimeError(f"{failures} records could not be derived")
        return self.number("SELECT count(*) FROM raw_events")

    def __enter__(self) -> "Compilog":
        super().__enter__()
        self.sync()
        return self


@contextlib.contextmanager
def collector() -> Iterator[Compilog]:
    with scratch() as directory, Compilog(directory) as server:
        yield server


class Peer(Server):
    def config(self, text: str) -> Path:
        path = self.dir / "config"
        text = text.replace("SOCKET", str(self.socket))
        path.write_text(text.replace("DATABASE", str(self.database)))
        return path

    def count(self) -> int:
        try:
            uri = f"file:{self.database}?mode=ro"
            with contextlib.closing(sqlite3.connect(uri, uri=True)) as db:
                return int(db.execute("SELECT ifnull(max(rowid), 0) FROM ev").fetchone()[0])
        except sqlite3.OperationalError:  # The table comes with the first record.
            return 0

    def wait_for(self, count: int) -> None:
        wait_until(lambda: self.count() >= count)


class SyslogNg(Peer):
    name = "syslog-ng to SQLite"

    def command(self) -> list[object]:
        self.variables["LD_LIBRARY_PATH"] = str(PEERS / "usr/lib/syslog-ng")
        [modules] = PEERS.glob("usr/lib/syslog-ng/[0-9]*")
        return [
            *(PEERS / "usr/sbin/syslog-ng", "--foreground", "--no-caps", "--stderr"),
            *("--module-path", modules, "--cfgfile", self.config(SYSLOG_NG)),
            *("--persist-file", self.dir / "persist", "--pidfile", self.dir / "pid"),
            *("--control", self.dir / "control"),
        ]


class Python(Peer):
    name = "Python to SQLite"

    def command(self) -> list[object]:
        return [sys.executable, HERE / "python_collector.py", self.socket, self.database]


class Rsyslog(Peer):
    name = "rsyslog, unparsed and unsynced"
    sent_bytes = 0

    def command(self) -> list[object]:
        self.database.touch()
        [modules] = PEERS.glob("usr/lib/*/rsyslog")
        argv: list[object] = [PEERS / "usr/sbin/rsyslogd", "-n", "-i", self.dir / "pid"]
        return [*argv, "-M", modules, "-f", self.config(RSYSLOG)]

    def send(self, width: int, files: Sequence[Path]) -> None:
        self.sent_bytes += bytes_in(files)
        super().send(width, files)

    def wait_for(self, count: int) -> None:
        wait_until(lambda: self.disk_bytes() >= self.sent_bytes)

    def count(self) -> int:
        with self.database.open("rb") as file:
            return sum(1 for _ in file)
