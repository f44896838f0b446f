"""An answer during which a rebuild began, at a moment that a relay of the query socket picks."""

import contextlib
import json
import select
import socket
import socketserver
import threading

import pytest
from rig import BIN, environment, run
from torch_scenarios import BUNDLED, load


@pytest.fixture
def racing(collector):
    """Runs a command, and rebuilds before its first question about gaps is passed on."""
    load(collector, "job", BUNDLED / "2.13.0/train_cold")
    first = threading.Lock()

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.socket(socket.AF_UNIX) as real, contextlib.suppress(ConnectionError):
                real.connect(str(collector.query))
                other = {real: self.request, self.request: real}
                while data := (ready := select.select(other, [], [])[0][0]).recv(1 << 16):
                    if b"FROM gaps" in data and first.acquire(blocking=False):
                        collector.cli("rebuild")
                    other[ready].sendall(data)

    relay = collector.dir.with_suffix(".relay")
    relay.mkdir(0o700)
    (relay / "ingest.sock").symlink_to(collector.dir / "ingest.sock")
    with socketserver.ThreadingUnixStreamServer(str(relay / "query.sock"), Relay) as server:
        threading.Thread(target=server.serve_forever).start()
        yield lambda *words, status=0: run(
            BIN / "compilog", "--dir", relay, *words, status=status, env=environment()
        )
        server.shutdown()


def test_check_cannot_tell_for_any_measure(collector, racing):
    words = ["check", "--max-recompiles=9", "--max-failures=0", "--format=json"]
    assert json.loads(collector.cli(*words).stdout)["passed"]
    checks = json.loads(racing(*words, status=1).stdout)["checks"]
    assert len(checks) == 3 and {check["outcome"] for check in checks} == {"cannot_tell"}


def test_no_page_is_saved(racing, tmp_path):
    done = racing("export", "--format=html", "-o", tmp_path / "page.html", status=1)
    assert "rebuilt during the export" in done.stderr
    assert not (tmp_path / "page.html").exists()
