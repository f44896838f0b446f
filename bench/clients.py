"""What compilog costs the processes that report to it."""

import json
import os
import random
import resource
import shutil
import signal
import statistics
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from harness import BIN, BUILD, CACHE, HERE, output, seconds_of, table
from servers import collector

PYTHON_PATH = str(BUILD / "lib/compilog/python")
STARTS = 400
TORCH_PYTHON = CACHE / "torch-2.14/bin/python"


def emit_once(frozen: bool, count: int, pause_us: int) -> list[float]:
    with collector() as server:
        if frozen:
            server.process.send_signal(signal.SIGSTOP)
        flags = ("-n", count, "-b", 150, "-p", pause_us)
        try:
            said = output(BUILD / "tests/producer", *flags, COMPILOG_DIR=str(server.dir))
        finally:
            server.process.kill()
    report = json.loads(said)
    if report["spooled"] != count:
        raise RuntimeError(said)
    return [report[f"{figure}_ns"] / 1e3 for figure in ("median", "p99")]


def emits(passes: int) -> Iterator[tuple[str, str]]:
    for state, frozen in (("up", False), ("frozen", True)):
        for pace, count, pause_us in (("back to back", 100_000, 0), ("0.1 ms apart", 5000, 100)):
            figures = zip(*(emit_once(frozen, count, pause_us) for _ in range(passes)))
            median, p99 = map(statistics.median, figures)
            work = f"`compilog_emit`, daemon {state}, {pace}"
            yield work, f"median {median:.1f} us, p99 {p99:.1f} us"


def added(timed: Callable[[bool], float], starts: int = STARTS) -> str:
    """In a random order: strict turns can fall on alternate cores, whose speeds differ."""
    turns = random.Random(1).sample([False, True] * starts, 2 * starts)
    took: dict[bool, list[float]] = {False: [], True: []}
    for with_compilog in turns:
        took[with_compilog].append(timed(with_compilog))
    plain, ours = (statistics.median(times) * 1e3 for times in took.values())
    return f"{ours - plain:.2f} ms added to {plain:.1f} ms"


def python_start() -> str:
    def start(with_compilog: bool) -> float:
        path = PYTHON_PATH if with_compilog else ""
        return seconds_of(sys.executable, "-c", "pass", PYTHONPATH=path, PYTHONDONTWRITEBYTECODE="")

    return added(start)


def marker(passes: int) -> str:
    """On tests that compile nothing."""
    tests = 200
    body = f"@pytest.mark.parametrize('n', range({tests}))\ndef test_nothing(n): pass\n"
    with collector() as server:

        def testing(with_compilog: bool) -> float:
            path = server.dir / f"test_{with_compilog}.py"
            mark = "@pytest.mark.compilog(failures=0)\n" if with_compilog else ""
            path.write_text(f"import pytest\n{mark}{body}")
            pytest = (sys.executable, "-m", "pytest", "-p", "compilog.pytest_plugin", path)
            return seconds_of(*server.cli("run", "--", *pytest)) / tests

        return added(testing, passes)


def cpu_seconds_of(*argv: object, **variables: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output(*argv, **variables)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def launcher(headers: int = 0, starts: int = STARTS, alone: bool = False) -> str:
    """`alone` takes CPU time before a compiler that does nothing, which a busy machine allows."""
    with collector() as server:
        source = server.dir / "unit.c"
        source.write_text("".join(f'#include "{n}.h"\n' for n in range(headers)))
        for n in range(headers):
            lines = (f"int function_{n}_{k}(const char *text, long size);\n" for k in range(100))
            (server.dir / f"{n}.h").write_text("".join(lines))
        words = [*(["-MD"] if headers else []), "-c", source, "-o", source.with_suffix(".o")]
        output("/usr/bin/gcc", *words)
        compiler = shutil.copy("/bin/true", server.dir / "gcc") if alone else "/usr/bin/gcc"
        timer = cpu_seconds_of if alone else seconds_of

        def build(with_compilog: bool) -> float:
            front = [BIN / "compilog-cc"] if with_compilog else []
            return timer(
                *front, compiler, *words, COMPILOG_DIR=str(server.dir), COMPILOG_RUN="bench"
            )

        figure = added(build, starts)
        server.sync()
        if server.number("SELECT count(*) FROM compiles") != starts:
            raise RuntimeError("the launcher did not record every compile")
    return figure


def hook() -> str:
    with collector() as server:
        variables = {"COMPILOG_DIR": str(server.dir), "TORCH_TRACE": str(server.dir / "trace")}
        said = output(TORCH_PYTHON, HERE / "torch_hook.py", PYTHONPATH=PYTHON_PATH, **variables)
    return said.strip()


def calls(_passes: int) -> None:
    with collector() as server:
        variables = {"COMPILOG_DIR": str(server.dir), "PYTHONPATH": PYTHON_PATH}
        said = output(TORCH_PYTHON, HERE / "torch_calls.py", **variables)
        server.sync()
        if server.number("SELECT count(*) FROM calls WHERE calls > 1000") != 3:
            raise RuntimeError("the calls were not counted")
    table("Counting calls", ("Work", "Time"), [line.split("|") for line in said.splitlines()])


def whole_compile(passes: int) -> Iterator[tuple[str, str]]:
    """Both ways at once on one core: in turns, a machine's changes of speed would hide 3%."""
    core = ("taskset", "--cpu-list", min(os.sched_getaffinity(0)))
    with collector() as server, ThreadPoolExecutor() as pool:
        # The C++ compiler's work is cached or skipped, since its time would hide ours.
        variables = {
            "COMPILOG_DIR": str(server.dir),
            "TORCHINDUCTOR_CACHE_DIR": str(server.dir / "inductor"),
            "TORCHINDUCTOR_VEC_ISA_OK": "1",
            "TORCHINDUCTOR_FX_GRAPH_CACHE": "0",
            "TORCHINDUCTOR_AUTOGRAD_CACHE": "0",
        }

        def compiling(with_compilog: bool) -> float:
            front = [BIN / "compilog", "run", "--"] if with_compilog else []
            argv = (*core, *front, TORCH_PYTHON, HERE / "torch_compile.py")
            return float(output(*argv, **variables))

        compiling(False)
        seconds = []
        for _ in range(passes):
            before = server.cpu_seconds()
            plain, ours = pool.map(compiling, (False, True))
            server.sync()
            seconds.append((ours - plain, plain, server.cpu_seconds() - before))
        if server.number("SELECT count(*) FROM compiles WHERE phase = 'forward'") != passes:
            raise RuntimeError("not every compile was recorded")
    more, plain, collecting = (statistics.median(column) * 1e3 for column in zip(*seconds))
    shares = [each / base for each, base, _ in seconds]
    spread = f"passes {min(shares):.1%} to {max(shares):.1%}"
    yield "A whole compile under `compilog run`", f"{more:.0f} ms added to {plain:.0f} ms; {spread}"
    yield "The collector's CPU for that compile", f"{collecting:.0f} ms"


def costs(passes: int) -> None:
    rows = [
        *emits(passes),
        ("A PyTorch record", hook()),
        *whole_compile(passes),
        ("A test with the pytest marker", marker(passes)),
        ("A Python that never imports torch", python_start()),
        ("`compilog-cc` in front of gcc", launcher()),
        ("The same with 500 headers of 5 kB and `-MD`", launcher(500, 100)),
        ("The same in CPU time, with a compiler that does nothing", launcher(500, 1000, True)),
    ]
    table("Cost to a client", ("Work", "Time"), rows)
