"""A record that memory cannot hold is refused. None can kill the collector at every start."""

import random
import signal

import pytest
from faults import traced
from producers import hello, leave_spool_file, line, wait_for_empty_spool
from rig import sanitizers, wait_until

MIB = 1 << 20
CAPS = {"address space": "--as=300000000", "data": "--data=200000000"}
BODIES = {
    "text": lambda: {"payload": b"a" * (100 * MIB)},
    "bytes to repair": lambda: {"payload": b"\xff" * (6 * MIB)},
    "data to repair": lambda: {"data": b'"' + b"\x01" * (15 * MIB) + b'"'},
    "fits": lambda: {"payload": b"a" * (17 * MIB)},
}


def frame(seq, **bodies):
    counts = {f"{name}_bytes": len(body) for name, body in bodies.items()}
    return line(seq=seq, kind="large", **counts) + b"".join(b + b"\n" for b in bodies.values())


def stream(number, **bodies):
    """A large record between two small ones."""
    small = [line(seq=seq, kind="small") for seq in (1, 3)]
    return hello(number) + small[0] + frame(2, **bodies) + small[1]


@pytest.mark.skipif(bool(sanitizers()), reason="a sanitizer needs the address space")
@pytest.mark.parametrize(("cap", "path"), [("data", "socket"), ("address space", "spool")])
def test_a_record_beyond_the_collectors_memory_is_refused_alone(new_collector, cap, path):
    collector = new_collector().start(prefix=["prlimit", CAPS[cap]])
    for number, name in enumerate(BODIES, 1):
        content = stream(number, **BODIES[name]())
        if path == "spool":
            leave_spool_file(collector, number, content)
            collector.sync()
        else:
            collector.send(content)
    wait_for_empty_spool(collector)
    assert collector.rows("SELECT process_id FROM events WHERE kind = 'large'") == [(2,), (4,)]
    assert collector.value("SELECT count(*) FROM events WHERE kind = 'small'") == 8
    refused = "SELECT process_id, seq FROM rejects WHERE reason LIKE '%needs more memory%'"
    assert collector.rows(refused) == [(1, 2), (3, 2)]
    assert collector.rows("SELECT * FROM losses") == []


def die_while_storing(collector, send):
    """As under a control group's limit, which refuses no allocation and kills."""
    collector.start().sync()
    wal = f"{collector.database}-wal"
    with traced(collector, "-P", wal, "-e", "inject=pwrite64:signal=KILL:when=300"):
        send()
        wait_until(lambda: collector.process.poll() == -signal.SIGKILL, "the kill")


@pytest.mark.parametrize(("path", "deaths"), [("spool", 2), ("spool", 3), ("socket", 3)])
def test_a_record_that_kills_three_times_is_refused(new_collector, path, deaths):
    collector = new_collector()
    content = stream(1, payload=random.Random(1).randbytes(MIB).hex().encode() * 9)

    def send():
        if path == "spool":
            leave_spool_file(collector, 1, content)
            return
        with collector.connect() as client:
            client.send(content)

    for _ in range(deaths):
        die_while_storing(collector, send)
        for file in collector.spool.glob("*.spool"):
            file.unlink()  # It comes back once the next collector is traced.
    collector.start()
    send()
    collector.sync()
    kinds = [kind for (kind,) in collector.rows("SELECT kind FROM events")]
    assert kinds == (["small", "small"] if deaths == 3 else ["small", "large", "small"])
    assert collector.value("SELECT count(*) FROM rejects WHERE reason LIKE '%died 3 times%'") == (
        deaths == 3
    )

    collector.kill()
    collector.start().send(content.replace(hello(1), hello(2)))
    assert collector.value("SELECT count(*) FROM events WHERE process_id = 2") == 3
