"""How fast, and in how much memory, a job's log is read when nearly all of it is other output."""

import os
import statistics
import subprocess
import time
from pathlib import Path

from harness import BIN, ROOT, output, scratch, table
from servers import collector

SIZES = (100_000_000, 1_000_000_000)
CASES = ROOT / "tests/fixtures/logs"
OTHER_OUTPUT = (
    "[rank{rank}]: step {n} | loss 2.{n:04} | grad norm 0.81 | lr 3.0e-04 | 41,200 tokens/s\n"
    "2026-06-12 10:00:00,123 - trainer - INFO - Saving a checkpoint to /data/run/step_{n}\n"
    "\r 42%|####      | {n}/9000 [01:10<01:37, 53.21it/s, loss=2.31]\n"
    '{{"step": {n}, "loss": 2.31, "eval": {{"accuracy": 0.71}}, "epoch": 0.42}}\n'
    '(APIServer pid=71) INFO:     10.0.0.{rank}:4{n:04} - "POST /v1/completions HTTP/1.1" 200 OK\n'
    "(APIServer pid=71) INFO 06-12 10:00:00 [loggers.py:127] Avg prompt throughput: {n} tokens/s\n"
)


def write_log(path: Path, size: int) -> None:
    """The first record comes last, so the file is searched to its end before it is read."""
    block = "".join(OTHER_OUTPUT.format(n=n, rank=n % 8) for n in range(2000)).encode()
    with path.open("wb") as file:
        for _ in range(size // len(block) + 1):
            file.write(block)
        file.write((CASES / "crash-traceback.log").read_bytes())


def import_once(path: Path) -> tuple[float, float, float]:
    """Seconds, CPU seconds and the peak MB of the command."""
    with collector() as server:
        command = [str(BIN / "compilog"), "--dir", str(server.dir)]
        start = time.perf_counter()
        with subprocess.Popen([*command, "import", path], stderr=subprocess.DEVNULL) as importer:
            peak_kib = watch_peak(importer.pid)
            usage = os.wait4(importer.pid, 0)[2]
        took = time.perf_counter() - start
        found = output(*command, "sql", "--format", "csv", "SELECT count(*) FROM errors").split()
        if found[-1] != "2":
            raise RuntimeError(f"the crash at the end of {path} gave {found[-1]} errors")
    return took, usage.ru_utime + usage.ru_stime, peak_kib / 1e3


def watch_peak(pid: int) -> int:
    """Until the process ends. Its ru_maxrss would count this Python, from which it was forked."""
    peak_kib = 0
    while "VmHWM:" in (status := Path(f"/proc/{pid}/status").read_text()):
        peak_kib = int(status.split("VmHWM:")[1].split()[0])
        time.sleep(0.01)
    return peak_kib


def measure(passes: int) -> None:
    rows = []
    for size in SIZES:
        with scratch() as directory:
            write_log(directory / "job.log", size)
            turns = [import_once(directory / "job.log") for _ in range(passes)]
        took, cpu, peak = map(statistics.median, zip(*turns))
        figures = (f"{took:.1f}", f"{cpu:.1f}", f"{size / 1e6 / cpu:.0f}", f"{peak:.1f}")
        rows.append((f"{size / 1e6:,.0f} MB", *figures))
    heads = ("Log", "Seconds", "CPU seconds", "MB a CPU second", "Peak MB")
    table("Importing a job's output that ends in a crash", heads, rows)
