"""The daemon at rest, under a light load, and with 1,000 busy connections."""

import json
import random
import re
import statistics
import time
from pathlib import Path

import loads
import rates
from harness import scratch, table
from servers import Compilog, collector

IDLE_SECONDS = 10
SAMPLES = 500


def wake_ups(server: Compilog) -> int:
    threads = Path(f"/proc/{server.process.pid}/task").glob("*/status")
    counts = (re.findall(r"ctxt_switches:\s*(\d+)", path.read_text()) for path in threads)
    return sum(int(count) for pair in counts for count in pair)


def idle(server: Compilog) -> str:
    time.sleep(8)  # It hands its memory back after 6 s.
    before = wake_ups(server)
    time.sleep(IDLE_SECONDS)
    woken = wake_ups(server) - before
    memory = f"{server.megabytes('VmRSS'):.1f} MB, {server.megabytes('RssAnon'):.1f} MB its own"
    return f"{memory}; wake-ups in {IDLE_SECONDS} s: {woken}"


def delay(server: Compilog) -> str:
    """A real process's records go one at a time, and a session asks until each is derived."""
    sql = "SELECT value FROM raw_meta WHERE name = 'derived_event_id'"
    lines = [line for process in loads.traces() for line in loads.varied(process, 0)][:SAMPLES]
    luck, took = random.Random(1), []
    with server.connect("ingest.sock") as ingest, server.connect("query.sock") as query:
        answers = query.makefile("rb")
        query.sendall(b'{"command":"sql"}\n')

        def derived() -> int:
            query.sendall(loads.line_of({"sql": sql}).encode())
            _, [value], _ = (json.loads(answers.readline()) for _ in range(3))
            return int(value)

        for event_id, line in enumerate(lines, derived() + 1):
            start = time.perf_counter()
            ingest.sendall(line.encode())
            while derived() < event_id:
                time.sleep(0.0002)
            took.append((time.perf_counter() - start) * 1e3)
            time.sleep(luck.uniform(0, 0.02))
        answers.close()
    p99 = statistics.quantiles(took, n=100)[-1]
    return f"median {statistics.median(took):.1f} ms, p99 {p99:.1f} ms"


def measure(_passes: int) -> None:
    with collector() as server, scratch() as directory:
        rows = [("Idle, after starting", idle(server)), ("Sent to visible in SQL", delay(server))]
        rates.timed(server, loads.plain(directory, 500_000, 1000))
        rows.append(("1,000 busy connections, small records", f"{server.megabytes():.0f} MB"))
        rates.timed(server, loads.real(directory, 30, 1000))
        rows.append(("1,000 busy connections, real traces", f"{server.megabytes():.0f} MB"))
        rows.append(("Idle, after those", idle(server)))
    table("Delay and memory", ("State", "Figure"), rows)
