"""compilog beside its peers: the same records from the same sender, in turn."""

import os
import resource
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import loads
from harness import BUILD, CACHE, Server, bytes_in, scratch, seconds_of, table
from servers import Compilog, Python, Rsyslog, SyslogNg


class Result(NamedTuple):
    rate: float
    cpu_us: float
    megabytes: float
    disk_bytes: float


def timed(server: Server, load: loads.Load) -> tuple[float, float]:
    """Wall and server CPU seconds, until the last record can be queried."""
    before = server.count()
    os.sync()  # Or this turn would pay for the last one's writes.
    start, cpu = time.perf_counter(), server.cpu_seconds()
    server.send(load.width, load.files)
    server.wait_for(before + load.count)
    took = time.perf_counter() - start, server.cpu_seconds() - cpu
    if (stored := server.count() - before) != load.count:
        raise RuntimeError(f"{server.name} stored {stored} of {load.count} records")
    return took


def serve(kind: type[Server], load: loads.Load) -> Result:
    with scratch() as directory:
        with kind(directory) as server:
            wall, cpu = timed(server, load)
            peak = server.megabytes()
        count = load.count
        return Result(count / wall, cpu / count * 1e6, peak, server.disk_bytes() / count)


def insert_bare(load: loads.Load) -> Result:
    with scratch() as directory:
        with Compilog(directory) as server:
            pass
        os.sync()
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        wall = seconds_of(BUILD / "bench/bare_insert", server.database, *load.files)
        cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        count = load.count
        return Result(count / wall, cpu / count * 1e6, 0, server.disk_bytes() / count)


def medians(results: list[Result]) -> Result:
    return Result(*map(statistics.median, zip(*results)))


def compare(title: str, load: loads.Load, passes: int, bare: bool) -> None:
    kinds = (Compilog, SyslogNg, Python, Rsyslog)
    turns: dict[str, Callable[[], Result]] = {k.name: partial(serve, k, load) for k in kinds}
    if bare:
        turns["bare insert loop"] = partial(insert_bare, load)
    results: dict[str, list[Result]] = {name: [] for name in turns}
    for _ in range(passes):
        for name, turn in turns.items():
            results[name].append(turn())

    ours = medians(results[Compilog.name])
    rows = []
    for name, theirs in zip(results, map(medians, results.values())):
        cells = [name]
        for their, our, digits in zip(theirs, ours, (0, 1, 0, 0)):
            ratio = f" ({our / their:.2f})" if their and theirs != ours else ""
            cells.append(f"{their:,.{digits}f}{ratio}" if their else "")
        rows.append(cells)
    size = bytes_in(load.files) / load.count
    heads = ("Collector", "Records a second", "CPU us a record", "Peak MB", "Bytes a record")
    table(f"{title}: {load.count:,} records of {size:,.0f} bytes", heads, rows)


def small(passes: int) -> None:
    for width, title in ((1, "One connection"), (64, "64 connections")):
        with scratch() as directory:
            compare(title, loads.plain(directory, 200_000, width), passes, bare=True)


def real(passes: int) -> None:
    with scratch() as directory:
        compare("Real traces", loads.real(directory, 4, 8), passes, bare=False)


def vllm(passes: int) -> None:
    with scratch() as directory:
        compare("vLLM's traces", loads.real(directory, 12, 8, family="vllm"), passes, bare=False)


def import_once(files: list[Path]) -> tuple[float, int]:
    with scratch() as directory:
        with Compilog(directory) as server:
            took = seconds_of(*server.cli("import", *files))
            server.count()
        return took, server.disk_bytes()


def tlparse_once(files: list[Path]) -> tuple[float, int]:
    with scratch() as directory:
        tlparse = CACHE / "tools/bin/tlparse"
        took = sum(
            seconds_of(tlparse, "--no-browser", "-o", directory / str(number), path)
            for number, path in enumerate(files)
        )
        return took, bytes_in(path for path in directory.rglob("*") if path.is_file())


def imports(passes: int) -> None:
    with scratch() as directory:
        files = loads.trace_files(directory)
        size = bytes_in(files)
        turns = [(import_once(files), tlparse_once(files)) for _ in range(passes)]
    rows = []
    for name, results in zip(("compilog import", "tlparse"), zip(*turns)):
        took, disk = map(statistics.median, zip(*results))
        rows.append((name, f"{took:.2f}", f"{disk / 1e6:.2f}", f"{disk / size:.1%}"))
    heads = ("Reader", "Seconds", "MB written", "Of the input")
    table(f"Reading {len(files)} trace files, {size / 1e6:.1f} MB", heads, rows)
