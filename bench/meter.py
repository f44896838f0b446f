"""What a piece of work costs in all the processes below this one: commands, servers and workers."""

import contextlib
import os
import resource
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

LOOK_EVERY_SECONDS = 0.002
TICK_SECONDS = 1 / os.sysconf("SC_CLK_TCK")


@dataclass
class Cost:
    wall_ms: float
    cpu_ms: float
    megabytes: float


def descendants(pid: int) -> Iterator[int]:
    with contextlib.suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            for child in Path(f"/proc/{pid}/task/{thread}/children").read_text().split():
                yield int(child)
                yield from descendants(int(child))


class Meter:
    """Looks often: of a server's ended children, /proc has no peak and only a coarse time."""

    def __init__(self) -> None:
        self.seconds: dict[int, float] = {}
        self.kilobytes: dict[int, int] = {}

    def look(self) -> None:
        for pid in descendants(os.getpid()):
            with contextlib.suppress(OSError, IndexError):
                # The clock of a whole process, as clock_getcpuclockid() names it.
                self.seconds[pid] = time.clock_gettime(~pid << 3 | 2)
                status = Path(f"/proc/{pid}/status").read_text()
                # Until its exec, a child has the memory of this process.
                if Path(f"/proc/{pid}/cmdline").read_text() != OWN_COMMAND:
                    self.kilobytes[pid] = int(status.partition("VmHWM:")[2].split()[0])

    def coarse_seconds(self) -> float:
        """All the time so far, which for each server may be two ticks short."""
        self.look()
        total = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        for pid in descendants(os.getpid()):
            with contextlib.suppress(OSError):
                fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
                total += self.seconds.get(pid, 0) + sum(map(int, fields[13:15])) * TICK_SECONDS
        return total


OWN_COMMAND = Path("/proc/self/cmdline").read_text()


def wall_ms_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1e3


def cost_of(work: Callable[[], object], server: int | None = None) -> Cost:
    """The memory is the peak of `server`, or else of the largest process that the work started."""
    if server:
        Path(f"/proc/{server}/clear_refs").write_text("5")  # Forgets its peak so far.
    meter, done = Meter(), threading.Event()
    coarse = meter.coarse_seconds()
    before = dict(meter.seconds)

    def watch() -> None:
        while not done.wait(LOOK_EVERY_SECONDS):
            meter.look()

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        wall_ms = wall_ms_of(work)
    finally:
        done.set()
        watcher.join()
    coarse = meter.coarse_seconds() - coarse
    # Each is a lower bound: a look misses a process's last moments.
    cpu = max(sum(meter.seconds.values()) - sum(before.values()), coarse - 2 * TICK_SECONDS)

    def is_counted(pid: int) -> bool:
        return pid == server if server else pid not in before

    peaks = (peak for pid, peak in meter.kilobytes.items() if is_counted(pid))
    return Cost(wall_ms, cpu * 1e3, max(peaks, default=0) * 1024 / 1e6)
