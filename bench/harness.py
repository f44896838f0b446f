"""What the benchmarks share: paths, scratch folders, timing, and a server with its meters."""

import contextlib
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
BUILD = Path(os.environ.get("COMPILOG_BUILD", ROOT / "build")).resolve()
BIN = BUILD / "bin"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "compilog-dev"
PATIENCE_SECONDS = 900


def output(*argv: object, **variables: str) -> str:
    words = [str(word) for word in argv]
    env = {**os.environ, **variables}
    done = subprocess.run(words, env=env, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{words[:4]} exited with {done.returncode}: {done.stderr}")
    return done.stdout


def seconds_of(*argv: object, **variables: str) -> float:
    start = time.perf_counter()
    output(*argv, **variables)
    return time.perf_counter() - start


def median_ms(passes: int, *argv: object) -> float:
    return statistics.median(seconds_of(*argv) for _ in range(passes)) * 1e3


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(condition)
        time.sleep(0.004)


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    """On a real disk: /tmp may be in memory, where a sync costs nothing."""
    with tempfile.TemporaryDirectory(prefix="compilog-", dir="/var/tmp") as directory:
        yield Path(directory)


def bytes_in(paths: Iterable[Path]) -> int:
    return sum(path.stat().st_size for path in paths)


def table(title: str, heads: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n### {title}\n")
    print("| " + " | ".join(heads) + " |\n|" + "---|" * len(heads))
    for row in rows:
        print("| " + " | ".join(row) + " |", flush=True)


class Server:
    """A collector that runs while its `with` block does, with its files in one folder."""

    name = ""

    def __init__(self, directory: Path) -> None:
        self.dir = directory
        self.socket = directory / "ingest.sock"
        self.database = directory / "events.db"
        self.variables: dict[str, str] = {}

    def command(self) -> list[object]:
        raise NotImplementedError

    def is_ready(self) -> bool:
        return self.socket.exists()

    def wait_for(self, count: int) -> None:
        """Returns once that many records are stored."""
        raise NotImplementedError

    def count(self) -> int:
        raise NotImplementedError

    def __enter__(self) -> "Server":
        log = self.dir / "log"
        with log.open("wb") as file:
            argv = [str(word) for word in self.command()]
            env = {**os.environ, **self.variables}
            self.process = subprocess.Popen(argv, env=env, stdout=file, stderr=file)
        wait_until(lambda: self.process.poll() is not None or self.is_ready())
        if self.process.returncode is not None:
            raise RuntimeError(f"{self.name} did not start: {log.read_text()}")
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait()

    def send(self, width: int, files: Sequence[Path]) -> None:
        output(BUILD / "bench/sender", self.socket, width, *files)

    def helpers(self) -> list[int]:
        """The processes that its other threads have started, such as compilog's extractor."""
        pid = self.process.pid
        threads = (path for path in Path(f"/proc/{pid}/task").iterdir() if path.name != str(pid))
        return [int(child) for path in threads for child in (path / "children").read_text().split()]

    def workers(self) -> list[int]:
        """The processes that its first thread has started, such as compilog's query workers."""
        pid = self.process.pid
        return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))

    def cpu_seconds(self) -> float:
        """With that of its children, also those that have ended."""
        pid = self.process.pid
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        ended = (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")
        # The clock of a whole process, as clock_getcpuclockid() names it.
        living = (pid, *self.helpers(), *self.workers())
        return ended + sum(time.clock_gettime(~each << 3 | 2) for each in living)

    def megabytes(self, field: str = "VmHWM") -> float:
        """A helper shares its code and libraries, so only its own memory is added."""

        def read(pid: int, name: str) -> float:
            status = Path(f"/proc/{pid}/status").read_text()
            return int(status.partition(f"{name}:")[2].split()[0]) * 1024 / 1e6

        return read(self.process.pid, field) + sum(read(pid, "RssAnon") for pid in self.helpers())

    def disk_bytes(self) -> int:
        """After the server has stopped."""
        return bytes_in(self.dir.glob(f"{self.database.name}*"))
