"""compilog-forward to one real ClickHouse server.

The node holds the bundled traces many times over, with their times shifted and stretched so that
no two are alike.
"""

import hashlib
import importlib
import os
import random
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

from harness import BIN, ROOT, output, scratch, table
from servers import Compilog, collector

COPIES = 60
TABLES = ("compiles", "spans", "cache_lookups", "graph_breaks", "recompiles", "errors")
RECORD = re.compile(rb"V[^\n]*\n(?:\t[^\n]*\n)*")

sys.path += [str(ROOT / "tests"), str(ROOT / "tests" / "clickhouse")]
clickhouse = importlib.import_module("clickhouse_rig")


def retimed(record: bytes, shift_us: int, stretch: float, start_us: float) -> bytes:
    head, _, body = record[:-1].partition(b"\n\t")
    found = re.search(rb'"ts": ([\d.]+)', body)
    if not found:
        return record
    moved = start_us + shift_us + (float(found[1]) - start_us) * stretch
    body = body.replace(found[0], b'"ts": %.1f' % moved)
    md5 = hashlib.md5(body.replace(b"\n\t", b"\n")).hexdigest().encode()
    return head[: -len(md5) - 2] + md5 + b'"}\n\t' + body + b"\n"


def fill(node: Compilog) -> None:
    luck = random.Random(1)
    for path in sorted((ROOT / "tests/fixtures/torch/2.13.0").glob("*/dedicated*")):
        trace = subprocess.check_output(["zstd", "-dc", path])
        start_us = float(re.findall(rb'"ts": ([\d.]+)', trace)[0])
        with scratch() as directory:
            with (directory / "trace").open("wb") as file:
                for pid in range(1, COPIES + 1):
                    shift_us, stretch = luck.randrange(10**7), luck.uniform(0.5, 2)
                    for record in RECORD.findall(trace):
                        own = re.sub(rb" \d+ ", b" %d " % pid, record, count=1)
                        file.write(retimed(own, shift_us, stretch, start_us))
            output(*node.cli("import", "--name", path.name, file.name))


def forward(node: Path, url: str, database: str) -> tuple[float, float, float]:
    """Wall seconds, the forwarder's CPU seconds and its peak megabytes."""
    argv = (BIN / "compilog-forward", "--url", url, "--database", database)
    output(*argv, "--init")
    # A child inherits its parent's peak, so a small program starts it.
    meter = ("/usr/bin/time", "-f", "%U %S %M", "-o", node / "usage")
    start = time.perf_counter()
    output(*meter, *argv, "--once", "--dir", node)
    user, system, kib = map(float, (node / "usage").read_text().split())
    return time.perf_counter() - start, user + system, kib * 1024 / 1e6


def measure(passes: int) -> None:
    os.environ["no_proxy"] = "*"
    with collector() as node, scratch() as directory, clickhouse.cluster(directory, 1) as [shard]:

        def number(sql: str) -> int:
            return int(clickhouse.query(shard.url, sql)[0][0])

        fill(node)
        rows = sum(node.number(f"SELECT count(*) FROM {name}") for name in TABLES)
        results = []
        for database in (f"pass{n}" for n in range(passes)):
            results.append(forward(node.dir, shard.url, database))
            arrived = sum(number(f"SELECT count() FROM {database}.{name}") for name in TABLES)
            if arrived != rows:
                raise RuntimeError(f"{arrived} of {rows} rows arrived")
        parts = "system.parts WHERE active AND database = 'pass0'"
        disk = number(f"SELECT sum(bytes_on_disk) FROM {parts}")
        compiles = node.number("SELECT count(*) FROM compiles")

    wall, cpu, peak = map(statistics.median, zip(*results))
    heads = ("Rows a second", "CPU us a row", "Peak MB", "Bytes a row", "Rows a compile")
    figures = (rows / wall, cpu / rows * 1e6, peak, disk / rows, rows / compiles)
    table(f"Forwarding {rows:,} rows", heads, [[f"{figure:,.0f}" for figure in figures]])
