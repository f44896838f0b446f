"""A store of 10 million real events in 1,000 runs.

Filling it takes minutes. If COMPILOG_BENCH_STORE names a folder, the store is kept there.
"""

import itertools
import os
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

import loads
import rates
from harness import ROOT, bytes_in, median_ms, output, scratch, table
from servers import Compilog, collector

RUNS = 1000
EVENTS_PER_RUN = 10_000


def run_streams(number: int) -> Iterator[list[str]]:
    """The traced processes in turn, until the run has its events."""
    left = EVENTS_PER_RUN
    for rank, lines in enumerate(itertools.cycle(loads.traces())):
        hello = loads.hello(f"run-{number}", rank=rank)
        yield [hello, *loads.varied(lines, number), loads.BYE]
        if (left := left - len(lines)) <= 0:
            return


def fill(server: Compilog) -> None:
    for number in range(server.number("SELECT count(*) FROM runs"), RUNS):
        with scratch() as directory:
            server.send(8, loads.load_write(directory, run_streams(number), 8).files)
    server.sync()


def slowdown(full: Compilog, load: loads.Load, passes: int) -> str:
    pairs = []
    for _ in range(passes):
        with collector() as empty:
            pairs.append((rates.timed(empty, load)[0], rates.timed(full, load)[0]))
        # Or the next pass would find its long texts already stored.
        output(*full.cli("prune", full.number("SELECT max(id) FROM runs")))
    empty_s, full_s = map(statistics.median, zip(*pairs))
    return f"{load.count / full_s:,.0f} a second, {empty_s / full_s:.0%} of an empty store's"


def size_row(server: Compilog) -> tuple[str, str]:
    events = server.number("SELECT sum(event_count) FROM runs")
    return "Size", f"{events:,} events, {bytes_in([server.database]) / 1e9:.1f} GB"


def start_row(store: Path) -> tuple[str, str]:
    start = time.perf_counter()
    with Compilog(store):
        return "Start, to the first sync", f"{(time.perf_counter() - start) * 1e3:.0f} ms"


def rows(store: Path, passes: int) -> Iterator[tuple[str, str]]:
    with Compilog(store) as server:
        fill(server)
        yield size_row(server)
    yield start_row(store)

    with Compilog(store) as server, scratch() as directory:
        last, other = f"run-{RUNS - 1}", f"run-{RUNS // 2}"
        for name, *arguments in (
            *((name, last) for name in ("report", "why-miss", "ranks", "show")),
            ("diff", other, last),
            ("check", last, "--max-recompiles", "1000"),
            ("tail", last, "--no-follow"),
            ("runs",),
            ("metrics",),
        ):
            yield f"`{name}`", f"{median_ms(passes, *server.cli(name, *arguments)):.0f} ms"

        took, name = max(
            (median_ms(passes, *server.cli("sql", "--", path.read_text())), path.stem)
            for path in (ROOT / "sql/reports/cookbook").glob("*.sql")
        )
        yield "The slowest cookbook query", f"{took:.0f} ms (`{name}`)"
        yield "Small records", slowdown(server, loads.plain(directory, 200_000, 64), passes)
        yield "Real traces", slowdown(server, loads.real(directory, 4, 8, salt=RUNS), passes)


def measure(passes: int) -> None:
    with scratch() as directory:
        store = Path(os.environ.get("COMPILOG_BENCH_STORE", directory))
        store.mkdir(exist_ok=True)
        table(f"A store of {RUNS:,} runs", ("Work", "Figure"), rows(store, passes))
