"""Runs tests/programs/producer.c and Python clients, and checks what became of their records."""

import contextlib
import json
import os
import random
import sqlite3
import struct
import subprocess
import sys
from pathlib import Path

from rig import BUILD, run, wait_until

PRODUCER = BUILD / "tests" / "producer"
PYTHON_DIRECTORY = BUILD / "lib" / "compilog" / "python"

USED_BYTES = """SELECT (page_count - freelist_count) * page_size
FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""

# One row per producer. `wrong` counts records that are damaged or out of their place.
AUDIT = """
SELECT producer, count(*) AS stored, count(DISTINCT i) AS different,
    sum(NOT whole OR i <= coalesce(previous, -1)) AS wrong
FROM (
    SELECT *, lag(i) OVER (PARTITION BY producer ORDER BY id) AS previous
    FROM (
        SELECT id, json_extract(data, '$.producer') AS producer, json_extract(data, '$.i') AS i,
            length(payload) IS json_extract(data, '$.bytes')
                AND substr(payload, 1, 8) = printf('%08x', json_extract(data, '$.i'))
                AND substr(payload, -8) = printf('%08x', json_extract(data, '$.i')) AS whole
        -- The limits unpack each payload only once, and keep it out of the window's sort.
        FROM (SELECT id, data, payload FROM events WHERE kind = 'numbered' LIMIT -1 OFFSET 0)
        LIMIT -1
    )
)
GROUP BY producer
"""


def produce(collector, *flags, prefix=(), **variables):
    """Runs a producer to its end, and returns its report."""
    return json.loads(run(*prefix, PRODUCER, *flags, env=collector.env(**variables)).stdout)


class Producer:
    """A producer in the background, whose tally can be read at any time, even after a kill."""

    def __init__(self, collector, number, *flags, prefix=(), **variables):
        self.number = number
        self.tally_path = collector.dir.parent / f"tally.{number}"
        self.tally_path.write_bytes(bytes(24))
        self.tally_path.chmod(0o666)
        argv = [*prefix, PRODUCER, "-i", number, "-t", self.tally_path, *flags]
        self.process = subprocess.Popen(
            [str(word) for word in argv], env=collector.env(**variables), stdout=subprocess.DEVNULL
        )

    def tally(self):
        """How many records were spooled, only sent, and dropped."""
        return struct.unpack("3Q", self.tally_path.read_bytes())

    def spooled(self):
        return self.tally()[0]

    def finish(self):
        """Has it end cleanly after its current record."""
        self.process.terminate()
        assert self.process.wait() == 0

    def close(self):
        self.process.kill()
        self.process.wait()


def produce_until_taken(collector, count, *flags, **options):
    """Returns how many records were taken and dropped, once `count` or more are taken.

    A machine that is busy enough stalls the daemon for a second, and unspooled records then drop.
    """
    with contextlib.closing(Producer(collector, 0, "-n", 10**5, *flags, **options)) as producer:
        wait_until(lambda: sum(producer.tally()[:2]) >= count, f"{count} records to be taken")
        producer.finish()
    spooled, unspooled, dropped = producer.tally()
    return spooled + unspooled, dropped


def stored_counts(collector):
    """Each producer's stored records, which must be whole, in order and not doubled."""
    collector.sync()
    rows = collector.sql(AUDIT)
    assert [row for row in rows if row["wrong"] or row["different"] != row["stored"]] == []
    return {row["producer"]: row["stored"] for row in rows}


def lost_count(collector):
    return collector.value("SELECT coalesce(sum(count), 0) FROM losses")


def python(collector, code, *flags, status=0, **variables):
    """Runs code as `compilog run` would, in a Python that has no PyTorch."""
    variables = {"PYTHONPATH": PYTHON_DIRECTORY, "PYTHONDONTWRITEBYTECODE": 1, **variables}
    return run(sys.executable, *flags, "-c", code, env=collector.env(**variables), status=status)


def stream_id(number):
    return f"{number:032x}"


def line(**members):
    return json.dumps(members, separators=(",", ":")).encode() + b"\n"


def hello(number, **members):
    return line(hello=1, stream=stream_id(number), **members)


def numbered(producer, i, size=32):
    """The frame that producer.c would send as its record i."""
    mark = b"%08x" % i
    noise = random.Random(producer << 32 | i).randbytes(size // 2 - len(mark))
    payload = mark + noise.hex().encode() + mark
    data = line(producer=producer, i=i, bytes=len(payload))
    head = line(seq=i + 1, kind="numbered", data_bytes=len(data) - 1, payload_bytes=len(payload))
    return head + data + payload + b"\n"


def spool_path(collector, number, first=1):
    return collector.spool / f"{stream_id(number)}.{first:016x}.spool"


def leave_spool_file(collector, number, content):
    """Puts a file in the spool as a client that has since died would have."""
    hidden = collector.spool / ".new"
    hidden.write_bytes(content)
    hidden.chmod(0o640)
    hidden.rename(spool_path(collector, number))
    return spool_path(collector, number)


def wait_for_empty_spool(collector):
    wait_until(lambda: not os.listdir(collector.spool), "an empty spool")


def check_integrity(collector):
    """Stops the daemon, and asks a SQLite of our own."""
    collector.stop()
    with contextlib.closing(sqlite3.connect(collector.database)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def memory_mb(collector, field="VmHWM"):
    status = Path(f"/proc/{collector.process.pid}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) * 1024 / 1e6
