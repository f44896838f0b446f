"""How long a bystander waits for its acks while the collector is busy with something else.

The bystander sends on a fixed schedule, whether or not its last record was acked, so a stall
counts once for each record that it delays.
"""

import itertools
import json
import random
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import loads
from harness import output, scratch, table
from servers import Compilog, collector

INTERVAL_SECONDS = 0.005
RUNS = 8


class Bystander:
    """Sends while its `with` block runs, and then has the wait of each record."""

    def __init__(self, server: Compilog) -> None:
        self.socket = server.connect("ingest.sock")
        self.due: list[float] = []
        self.waits: list[float] = []
        self.stopping = threading.Event()
        self.threads = [threading.Thread(target=self.send), threading.Thread(target=self.receive)]

    def send(self) -> None:
        stream = random.randbytes(16).hex()
        self.socket.sendall(loads.hello("bystander", stream=stream, acks=True).encode())
        for due in itertools.count(time.perf_counter(), INTERVAL_SECONDS):
            if self.stopping.wait(due - time.perf_counter()):
                break
            self.due.append(due)
            self.socket.sendall(b'{"kind":"ping"}\n')
        self.socket.sendall(b'{"sync":1}\n')

    def receive(self) -> None:
        for reply in map(json.loads, self.socket.makefile()):
            now = time.perf_counter()
            self.waits += [now - due for due in self.due[len(self.waits) : reply.get("ack", 0)]]
            if "synced" in reply:
                return

    def __enter__(self) -> "Bystander":
        for thread in self.threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stopping.set()
        for thread in self.threads:
            thread.join()
        self.socket.close()
        if len(self.waits) != len(self.due):
            raise RuntimeError(f"{len(self.waits)} of {len(self.due)} records were acked")


def torch_frame(name: str, payload: bytes) -> bytes:
    data = {"artifact": {"name": name}, "frame_id": 0, "frame_compile_id": 1}
    head = {"source": "torch", "kind": "artifact", "data": data, "payload_bytes": len(payload)}
    return loads.line_of(head).encode() + payload + b"\n"


def worst_records() -> Iterator[tuple[str, list[bytes]]]:
    luck = random.Random(1)
    padded = b"0/0: prompt == 'a" + b" " * 400_000 + b"b'"
    yield "5 guards of 400,000 spaces", [torch_frame("recompile_reasons", padded)] * 5
    reasons = b"\n".join(b"0/%d: len(x) == %d" % (i, i) for i in range(200_000))
    yield "One record that makes 200,000 rows", [torch_frame("recompile_reasons", reasons)]
    items = [f"[{luck.randbytes(25).hex()}] input[{i}]: {i}" for i in range(400_000)]
    lookup = json.dumps({"cache_state": "miss", "key": "k", "components": items}).encode()
    yield "A cache key of 400,000 components", [torch_frame("fx_graph_cache_miss", lookup)]
    noise = luck.randbytes(120 << 20).hex().encode()
    yield "A payload of 240 MiB that does not compress", [torch_frame("fx_graph_cache_miss", noise)]


def runs_write(directory: Path, first: int) -> loads.Load:
    streams = (
        [loads.hello(f"run-{run}"), *loads.varied(lines, run), loads.BYE]
        for run in range(first, first + RUNS)
        for lines in loads.traces()
    )
    return loads.load_write(directory, streams, 8)


def row(server: Compilog, title: str, work: Callable[[], object]) -> list[str]:
    start = time.perf_counter()
    with Bystander(server) as bystander:
        work()
        server.sync()
    waits = sorted(bystander.waits)
    figures = statistics.median(waits), waits[len(waits) * 99 // 100], waits[-1]
    return [title, f"{time.perf_counter() - start:.1f}", *(f"{s * 1e3:.0f}" for s in figures)]


def rows(server: Compilog, directory: Path) -> Iterator[list[str]]:
    def sending(title: str, width: int, files: list[Path]) -> list[str]:
        return row(server, title, lambda: server.send(width, files))

    yield row(server, "Nothing", lambda: time.sleep(2))
    load = runs_write(directory, 0)
    yield sending(f"A flood of {load.count:,} real records", 8, load.files)
    yield row(server, "A rebuild of those", lambda: output(*server.cli("rebuild")))
    load = loads.plain(directory, 500_000, 64)
    yield sending(f"A flood of {load.count:,} small records, 64 connections", 64, load.files)
    yield row(server, "A prune of all that", lambda: output(*server.cli("prune", "--max-size", 1)))
    for title, frames in worst_records():
        (directory / "worst").write_bytes(b"".join(frames))
        yield sending(title, 1, [directory / "worst"])


def measure(_passes: int) -> None:
    heads = ("Meanwhile", "Seconds", "Median ms", "p99 ms", "Longest ms")
    with scratch() as directory, collector() as server:
        table("A bystander's acks, 200 a second", heads, rows(server, directory))
