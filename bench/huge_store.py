"""A store of 100 million small events in 1,000 runs. It takes 30 GB, so it runs only when named."""

import time
from collections.abc import Iterator
from pathlib import Path

import loads
from harness import median_ms, output, scratch, seconds_of, table
from large_store import size_row, start_row
from servers import Compilog

RUNS = 1000
COMPILES_PER_RUN = 1000
EVENTS_PER_COMPILE = 100


def run_lines(directory: Path) -> str:
    """Each compile has two records that are derived, and plain ones between them."""
    inner = EVENTS_PER_COMPILE - 2
    [plain] = loads.plain(directory, COMPILES_PER_RUN * inner, 1).files
    steps = plain.read_text().splitlines(keepends=True)
    lines = []
    for number in range(COMPILES_PER_RUN):
        for kind, data, after in (
            ("compile_begin", {"name": f"f{number % 50}"}, steps[number * inner :][:inner]),
            ("compile_end", {"status": "ok"}, []),
        ):
            record = {"source": "bench", "kind": kind, "data": {"id": str(number), **data}}
            lines += [loads.line_of(record), *after]
    return "".join(lines)


def fill_seconds(server: Compilog, lines: str, numbers: range) -> float:
    took = 0.0
    for number in numbers:
        (server.dir / "run").write_text(loads.hello(f"run-{number}") + lines + loads.BYE)
        start = time.perf_counter()
        server.send(1, [server.dir / "run"])
        server.sync()
        took += time.perf_counter() - start
    return took


def rows(store: Path, passes: int) -> Iterator[tuple[str, str]]:
    (store / "compilogd.conf").write_text("[retention]\nmax_size = 100GB\n")
    lines, tenth = run_lines(store), RUNS // 10
    with Compilog(store) as server:
        took = [fill_seconds(server, lines, range(at, at + tenth)) for at in range(0, RUNS, tenth)]
        yield size_row(server)
    first, last = (tenth * COMPILES_PER_RUN * EVENTS_PER_COMPILE / s for s in (took[0], took[-1]))
    yield "Ingest", f"{first:,.0f} a second in the first tenth, {last:,.0f} in the last"
    yield start_row(store)

    with Compilog(store) as server:
        for name, *arguments in (("report", f"run-{RUNS // 2}"), ("metrics",)):
            yield f"`{name}`", f"{median_ms(passes, *server.cli(name, *arguments)):.0f} ms"
        yield "`prune` of one run", f"{seconds_of(*server.cli('prune', 'run-0')):.1f} s"
        start = time.perf_counter()
        output(*server.cli("rebuild"))
        server.sync()
        yield "`rebuild`", f"{time.perf_counter() - start:.0f} s"
        if server.number("SELECT count(*) FROM compiles") != (RUNS - 1) * COMPILES_PER_RUN:
            raise RuntimeError("the rebuild did not bring back every compile")


def measure(passes: int) -> None:
    with scratch() as directory:
        table("A store of 100 million events", ("Work", "Figure"), rows(directory, passes))
