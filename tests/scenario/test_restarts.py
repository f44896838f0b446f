"""A run with a live sender never goes, however the collector stopped. A dead one's does."""

import signal
import subprocess
import sys

import pytest
from producers import PYTHON_DIRECTORY, hello, numbered, spool_path
from rig import BIN, wait_until

# Each sends one record, says so, and is quiet until its input ends.
LIBRARY = "import compilog, sys; compilog.emit('k'); print(flush=True); sys.stdin.read()"
SOCKET = """
import os, socket, sys
client = socket.socket(socket.AF_UNIX)
os.chdir(os.environ['COMPILOG_DIR'])
client.connect('ingest.sock')
client.sendall(b'{"hello":1,"run":"socket"}\\n{"kind":"k"}\\n')
print(flush=True)
sys.stdin.read()
"""
LOCKER = """
import fcntl, sys
file = open(sys.argv[1])
fcntl.flock(file, fcntl.LOCK_EX)
print(flush=True)
sys.stdin.read()
"""
# An empty store is larger than that.
STRICT = {"age": "retention.max_age=1ms", "size": "retention.max_size=200kB"}


@pytest.fixture
def quiet():
    """Starts a program, and returns once it has sent."""
    started = []

    def start(*argv, env):
        env = {**env, "PYTHONPATH": str(PYTHON_DIRECTORY), "PYTHONDONTWRITEBYTECODE": "1"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        started.append(subprocess.Popen([*map(str, argv)], env=env, **pipes))
        assert started[-1].stdout.readline()
        return started[-1]

    yield start
    for process in started:
        process.communicate()


def names(collector):
    return {name for (name,) in collector.rows("SELECT name FROM runs")}


def start_senders(collector, quiet):
    def library(name, **paths):
        env = collector.env(COMPILOG_RUN=name, **paths)
        return quiet(sys.executable, "-c", LIBRARY, env=env)

    supervisor = [BIN / "compilog", "run", "--name", "supervisor", "--", "sh", "-c", "echo; cat"]
    return {
        "spooled": library("spooled"),
        "unspooled": library("unspooled", COMPILOG_DIR=None, COMPILOG_SOCKET=collector.ingest),
        "no socket": library("no socket", COMPILOG_DIR=None, COMPILOG_SPOOL=collector.spool),
        "socket": quiet(sys.executable, "-c", SOCKET, env=collector.env()),
        "supervisor": quiet(*supervisor, env=collector.env()),
    }


@pytest.mark.parametrize("limit", STRICT)
@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGTERM])
def test_quiet_senders_keep_their_runs_until_they_end(collector, quiet, blow, limit):
    senders = start_senders(collector, quiet)
    collector.send({"hello": 1, "run": "ended"}, {"kind": "k"})
    collector.sync()
    for _ in range(3):
        collector.signal(blow)
        collector.process.wait()
        collector.start("--set", STRICT[limit])
        collector.request("prune", older_than_us=0, max_bytes=0)
        assert names(collector) == set(senders)
        assert collector.value("SELECT count(*) FROM events") == 4
    for (run_id,) in collector.rows("SELECT id FROM runs"):
        assert "still running" in collector.request("prune", run_id=run_id)["error"]

    senders.pop("socket").kill()  # It stays a zombie, which is as good as gone.
    wait_until(lambda: collector.request("prune") and names(collector) == set(senders))
    for sender in senders.values():
        sender.communicate()
    collector.sync()
    wait_until(lambda: collector.request("prune") and not names(collector), "all runs to go")


def test_a_sender_that_died_while_the_collector_was_down_holds_nothing(collector, quiet):
    senders = start_senders(collector, quiet)
    collector.sync()
    collector.kill()
    for sender in senders.values():
        sender.kill()
        sender.communicate()
    collector.start().sync()
    collector.request("prune", older_than_us=0)
    assert names(collector) == set()


def test_a_process_that_joins_an_old_run_while_the_collector_is_down_saves_it(collector, quiet):
    """Its first files need no reading, so that its hello comes late."""
    collector.send(hello(1, run="old"), *(numbered(0, i) for i in range(40)))
    collector.stop()
    for first in range(1, 42):
        spool_path(collector, 1, first).write_bytes(hello(1, run="old"))
    quiet(sys.executable, "-c", LOCKER, spool_path(collector, 1, 41), env=collector.env())
    collector.start("--set", STRICT["age"])
    collector.request("prune")
    assert collector.value("SELECT count(*) FROM events") == 40


def test_another_process_with_the_senders_pid_does_not_pass_for_it(collector, quiet):
    quiet(sys.executable, "-c", SOCKET, env=collector.env())
    collector.sync()
    collector.stop()
    earlier = "UPDATE raw_streams SET sender = pid || ' 1 0' WHERE awaited RETURNING id"
    assert subprocess.check_output(["sqlite3", collector.database, earlier])
    collector.start().request("prune", older_than_us=0)
    assert names(collector) == set()
