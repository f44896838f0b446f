"""Every command, export, Python call and query of the page, on each shape of run at two sizes."""

import contextlib
import json
import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import loads
import shapes
from harness import BUILD, ROOT, output, scratch, table
from meter import Cost, cost_of, wall_ms_of
from servers import Compilog, collector

LIMIT_SECONDS = 10
# A cell is measured again until it has taken this long, or has had its passes.
ENOUGH_MS = 3000
MOST_RATIO = 12
MOST_MS = 2000
# Work that is this quick everywhere is only named.
QUICK_MS = 50

# `tune` and `verify` take the time of the user's program. Ingest stands for `send`, the page's
# rows for `ui`, and `stop` does not grow.
COMMANDS = [
    *("report", "report --all", "report --format json", "report --after start", "why-miss"),
    *("why-miss --against old", "diff old new", "ranks", "check LIMITS"),
    *("check --baseline old", "show", "show COMPILE", "tail --no-follow"),
    *("tail --compiles --no-follow", "runs", "status", "metrics", "schema", "sync"),
    *("sql 'SELECT * FROM findings'", "repro -o OUT", "backup OUT"),
    *(
        f"export --format {name} -o OUT"
        for name in ("html", "chrome", "torch-trace", "sqlite", "otlp", "bundle")
    ),
]
# Every shape fails one of these, and so has its offenders listed.
LIMITS = "--max-recompiles 0 --max-graph-breaks 0 --min-cache-hit-rate 1"
# These change the store, so they come last, and run once.
CHANGES = ["mark end", "pin", "env", "run -- true", "rebuild", "prune old", "import BUNDLE"]
PYTHON = {
    "compilog.report()": "compilog.report('new')",
    "compilog.sql()": "compilog.sql('SELECT * FROM compiles')",
    "compilog.mark()": "compilog.mark('again')",
    "compilog.expect()": "with compilog.expect(failures=0): pass",
}
PAGE_ANSWERS = ["runs", "report", "why-miss", "ranks", "diff", "story"]
PAGE_QUERIES = sorted((ROOT / "sql/web").glob("*.sql"))
# Exit status 1 is an answer too: a budget was passed, or the run has nothing of that kind.
REFUSALS = re.compile(r"\A\Z|holds no TORCH_TRACE|has no failure")


class Store:
    """A collector with the runs `old` and `new`, and what there is to ask of it."""

    def __init__(self, server: Compilog, directory: Path) -> None:
        self.server, self.dir = server, directory
        self.page = self.token = ""
        self.facts: dict[str, object] = {}

    def run(self, *argv: object) -> bytes:
        words = [str(word) for word in argv]
        env = {**os.environ, "COMPILOG_DIR": str(self.server.dir), "COMPILOG_RUN": "new"}
        env["PYTHONPATH"] = str(BUILD / "lib/compilog/python")
        done = subprocess.run(
            words, env=env, capture_output=True, timeout=LIMIT_SECONDS, check=False
        )
        if done.returncode and (done.returncode != 1 or not REFUSALS.search(done.stderr.decode())):
            raise RuntimeError(f"{words} exited with {done.returncode}: {done.stderr.decode()}")
        return done.stdout

    def command(self, line: str) -> bytes:
        names = {"OUT": self.dir / "out", "BUNDLE": self.dir / "bundle"}
        values = {**names, "COMPILE": self.facts["compile"]}
        words = shlex.split(line.replace("LIMITS", LIMITS))
        return self.run(*self.server.cli(*(values.get(word, word) for word in words)))

    def python(self, code: str) -> bytes:
        return self.run(sys.executable, "-c", f"import compilog\n{code}")

    def ask(self, question: str, name: str = "") -> bytes:
        body = {**self.facts, "name": name, "params": self.facts}
        headers = {"X-Compilog-Token": self.token}
        request = urllib.request.Request(self.page + question, json.dumps(body).encode(), headers)
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(request, timeout=LIMIT_SECONDS) as reply:
            return bytes(reply.read())

    def send(self, files: list[Path]) -> None:
        self.server.send(8, files)
        self.server.sync()

    def learn(self) -> None:
        """A value for each parameter of the page's queries, as the page would give it."""
        sql = """SELECT c.id, c.id AS compile, json_array(c.id) AS compiles,
            c.compile_id, c.process_id AS process, c.id >> 20 AS event, r.started_us AS origin,
            r.id AS run, r.id AS new, r.id AS one, (SELECT id FROM runs WHERE name = 'old') AS old
        FROM runs AS r JOIN compiles AS c ON c.run_id = r.id
        WHERE r.name = 'new' ORDER BY c.id DESC LIMIT 1"""
        [self.facts] = json.loads(output(*self.server.cli("sql", "--format", "json", sql)))
        self.facts |= {"limit": 5000, "shortest": -1, "data": 0, "state": "", "words": "[]"}
        self.facts |= {"other": None, "against": None, "linked": "[]", "told": "[]"}
        known = json.loads(self.ask("query", "web/compile"))
        self.facts["kin"] = known["rows"][0][known["columns"].index("kin")]

    @contextlib.contextmanager
    def serving(self) -> Iterator[None]:
        argv = [str(word) for word in self.server.cli("ui", "--no-browser")]
        with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as ui:
            try:
                assert ui.stdout
                address, _, rest = ui.stdout.readline().decode().strip().partition("#token=")
                self.page, self.token = address + "api/", rest.partition("&")[0]
                yield
            finally:
                ui.terminate()

    def questions(self) -> dict[str, Callable[[], bytes]]:
        return {
            **{f"`{line}`": partial(self.command, line) for line in COMMANDS},
            **{f"Page: {name}": partial(self.ask, name) for name in PAGE_ANSWERS},
            **{
                f"Page: {path.name}": partial(self.ask, "query", f"web/{path.stem}")
                for path in PAGE_QUERIES
            },
            **{f"`{name}`": partial(self.python, code) for name, code in PYTHON.items()},
        }

    def tidy(self) -> None:
        """As for a first command: no query worker is left with the last one's plans."""
        shutil.rmtree(self.dir / "out", ignore_errors=True)
        (self.dir / "out").unlink(missing_ok=True)
        self.server.sync()  # It may still be at work that was given up on.
        self.server.end_query_workers()

    def measured(self, work: Callable[[], object], passes: int, writes: bool) -> Cost:
        self.tidy()
        cost = cost_of(work, self.server.process.pid if writes else None)
        # The meter takes much of a core, so work that can be repeated is timed without it.
        times: list[float] = []
        while not writes and len(times) < passes and (not times or sum(times) < ENOUGH_MS):
            self.tidy()
            times.append(wall_ms_of(work))
        cost.wall_ms = statistics.median(times) if times else cost.wall_ms
        return cost

    def cost(self, work: Callable[[], object], passes: int, writes: bool = False) -> Cost | str:
        """Or why there is none."""
        try:
            return self.measured(work, passes, writes)
        except (subprocess.TimeoutExpired, TimeoutError):
            return "over the limit"
        except urllib.error.HTTPError as refusal:
            print(work, refusal.read().decode(), file=sys.stderr)
        except RuntimeError as fault:
            print(fault, file=sys.stderr)
        return "failed"


def files_of(directory: Path, shape: shapes.Shape, size: int, run: str) -> list[Path]:
    (directory / run).mkdir()
    streams = shapes.streams(shape, size, run, int(run == "new"))
    return loads.load_write(directory / run, streams, 8).files


def column(shape: shapes.Shape, size: int, rows: str, passes: int) -> dict[str, Cost | str]:
    with scratch() as directory, collector() as server:
        store = Store(server, directory)
        store.send(files_of(directory, shape, size, "old"))
        sending = partial(store.send, files_of(directory, shape, size, "new"))
        costs = {"Ingest": store.cost(sending, 1, writes=True)}
        server.count()
        with store.serving():
            store.learn()
            for name, work in store.questions().items():
                if re.search(rows, name):
                    costs[name] = store.cost(work, passes)
        changes = [line for line in CHANGES if re.search(rows, f"`{line}`")]
        if "import BUNDLE" in changes:
            output(*server.cli("export", "old", "--format", "bundle", "-o", directory / "bundle"))
        for line in changes:
            costs[f"`{line}`"] = store.cost(partial(store.command, line), 1, writes=True)
    return costs


def cell(usual: Cost | str, large: Cost | str, figure: str) -> str:
    """In bold if it grows too steeply or takes too long."""
    a, b = (cost if isinstance(cost, str) else getattr(cost, figure) for cost in (usual, large))
    text = " / ".join(each if isinstance(each, str) else f"{each:,.0f}" for each in (a, b))
    if isinstance(a, str) or isinstance(b, str):
        return f"**{text}**"
    is_slow = b > max(MOST_RATIO * a, QUICK_MS) or (figure == "wall_ms" and b > MOST_MS)
    return f"**{text}**" if is_slow else text


def is_quick(cost: Cost | str) -> bool:
    return isinstance(cost, Cost) and cost.wall_ms < QUICK_MS


def measure(passes: int, rows: str = "", columns: str = "") -> None:
    pairs = {
        f"{name.capitalize()}: {size:,} / {10 * size:,}": [
            column(shape, each, rows, passes) for each in (size, 10 * size)
        ]
        for name, (shape, size) in shapes.SHAPES.items()
        if re.search(columns, name)
    }
    measured = [costs for pair in pairs.values() for costs in pair]
    names = list(measured[0]) if measured else []
    quick = [
        name for name in names if not rows and all(is_quick(costs[name]) for costs in measured)
    ]
    titles = {"wall_ms": "Milliseconds", "cpu_ms": "CPU milliseconds", "megabytes": "Peak MB"}
    for figure, title in titles.items():
        lines = (
            [name, *(cell(usual[name], large[name], figure) for usual, large in pairs.values())]
            for name in names
            if name not in quick
        )
        table(f"{title} at a usual size and at ten times that", ("Work", *pairs), lines)
    if quick:
        print(f"\nUnder {QUICK_MS} ms on every run: {', '.join(quick)}.")
