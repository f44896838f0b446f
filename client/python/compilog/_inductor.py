"""What the hook does to Inductor's C++ compiler and to its compile workers."""

from __future__ import annotations

import contextlib
import functools
import os
import shlex
import shutil
import signal
from typing import Any

from ._imports import when_imported


def _add_launcher(builder: Any) -> None:
    """Under `compilog run --time-trace`, runs the C++ compiler through compilog-cc.

    Inductor hashes the command line into its cache keys, so setting CXX would change them. The
    launcher is added later, at the call that runs the command.
    """
    launcher = shutil.which("compilog-cc")
    run = getattr(builder, "_run_compile_cmd", None)
    if launcher is None or run is None:
        return
    prefix = shlex.quote(os.path.abspath(launcher))

    @functools.wraps(run)
    def run_through_launcher(cmd_line: object, *args: object, **kwargs: object) -> object:
        if isinstance(cmd_line, str) and os.access(launcher, os.X_OK):
            cmd_line = f"{prefix} {cmd_line}"
        return run(cmd_line, *args, **kwargs)

    builder._run_compile_cmd = run_through_launcher


def _leave(number: int, _: object) -> None:
    os._exit(128 + number)  # _stream makes this say goodbye.


def _watch_jobs(pool: Any) -> None:
    """The pool ends its workers with SIGTERM. One that is idle then has lost nothing.

    During a job the signal keeps its default: Python's handlers wait for a long call to return.
    """
    do_job = pool.SubprocMain.do_job

    def replace_handler(old: object, new: Any) -> None:
        with contextlib.suppress(Exception):
            if signal.getsignal(signal.SIGTERM) == old:
                signal.signal(signal.SIGTERM, new)

    @functools.wraps(do_job)
    def do_job_then_idle(*arguments: object, **keywords: object) -> object:
        replace_handler(_leave, signal.SIG_DFL)
        try:
            return do_job(*arguments, **keywords)
        finally:
            replace_handler(signal.SIG_DFL, _leave)

    pool.SubprocMain.do_job = staticmethod(do_job_then_idle)


def watch() -> None:
    when_imported("torch._inductor.compile_worker.subproc_pool", _watch_jobs)
    if os.environ.get("COMPILOG_TIME_TRACE", "") not in ("", "0"):
        when_imported("torch._inductor.cpp_builder", _add_launcher)
