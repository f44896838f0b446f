"""Says what PyTorch's trace leaves out about a compile: what it is of, and what it builds.

torch.export has no span at all, so it gets one. The rest is read off the stack as a span begins.
"""

from __future__ import annotations

import contextlib
import functools
import json
import os
import re
import sys
import threading
import time
from collections.abc import Iterator
from types import FrameType
from typing import Any

from . import _cudagraphs, _exceptions, _stream
from ._imports import when_imported

_SPAN_BEGIN = re.compile(
    r'\{\s*"name": "(fullgraph_capture|compile_file|CUDAGraphNode.record)",.*"ph": "B"', re.DOTALL
)
_BUILDERS = {
    "check_build": "a test of the CPU's vector instructions",
    "_precompile_header": "a precompiled header",
    "_get_file_checksum": "a precompiled header",
    "_worker_compile_cpp": "a kernel",
}
_thread = threading.local()


def _send(kind: str, data: object, payload: str | None = None) -> None:
    """The origin tells these from PyTorch's own."""
    _stream.send("torch", kind, data, payload, "compilog")


def _callers() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe(2)  # Our own would make a cycle with their locals.
    while frame:
        yield frame
        frame = frame.f_back


def _send_subject(subject: Any) -> None:
    """Takes a function, a bound method or a module."""
    function = getattr(subject, "forward", subject)
    while hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    code = function.__code__
    owner = getattr(getattr(subject, "forward", subject), "__self__", None)
    name = code.co_name if owner is None else f"{type(owner).__name__}.{code.co_name}"
    data = {"name": name, "file": code.co_filename, "line": code.co_firstlineno}
    _send("compile_subject", data)


def describe_span(payload: str) -> None:
    """Takes the payload of a chromium event, just after that was sent."""
    begun = _SPAN_BEGIN.match(payload)
    if not begun:
        return
    callers = {frame.f_code.co_name: frame for frame in _callers()}
    if begun[1] == "CUDAGraphNode.record":
        _cudagraphs.tell_of_recording()
    elif begun[1] == "fullgraph_capture":
        if "aot_compile_fullgraph" in callers:
            _send_subject(callers["aot_compile_fullgraph"].f_locals["model"])
    elif what := next((_BUILDERS[name] for name in callers if name in _BUILDERS), None):
        _send("cpp_build", {"what": what})


def _send_mark(phase: str) -> None:
    mark = {"name": "torch.export", "ts": time.time_ns() // 1000, "ph": phase, "tid": 0, "pid": 0}
    data = {"chromium_event": {}, **_exceptions.rank()}
    _send("chromium_event", data, json.dumps({**mark, "args": {}}))


def _time_exports(module: Any) -> None:
    def timed(export: Any) -> Any:
        @functools.wraps(export)
        def wrapper(*arguments: Any, **keywords: Any) -> Any:
            if getattr(_thread, "exporting", False):
                return export(*arguments, **keywords)
            _thread.exporting = True
            with contextlib.suppress(Exception):
                _send_mark("B")
                _send_subject(arguments[0] if arguments else keywords["mod"])
            try:
                return export(*arguments, **keywords)
            except BaseException as error:
                _exceptions.record(error, uncaught=False)
                raise
            finally:
                _thread.exporting = False
                with contextlib.suppress(Exception):
                    _send_mark("E")

        return wrapper

    for name in ("_export", "_export_for_training"):
        setattr(module, name, timed(getattr(module, name)))


def _is_torch_compile(frame: FrameType) -> bool:
    return frame.f_code.co_name == "compile" and frame.f_globals.get("__name__") == "torch"


class _ImportTimer:
    """torch.compile() imports the compiler before any span begins, which takes seconds."""

    modules = ("torch._dynamo", "torch._inductor.compile_fx")

    def __init__(self) -> None:
        self.begun: tuple[str, int] | None = None
        self.unsent: list[dict[str, object]] = []

    def find_spec(self, name: str, *_: object) -> None:
        if name in self.modules and not self.begun and any(map(_is_torch_compile, _callers())):
            self.begun = name, time.monotonic_ns()

    def finish(self, module: Any) -> None:
        if self.begun and self.begun[0] == module.__name__:
            duration_us = (time.monotonic_ns() - self.begun[1]) // 1000
            self.unsent.append({"module": module.__name__, "duration_us": duration_us})
            self.begun = None


_imports = _ImportTimer()


def send_preamble() -> None:
    """At a process's first record. One that compiles nothing stays silent."""
    if worker := re.search(r"compile_worker\S* .*--parent=(\d+)", " ".join(sys.argv)):
        _send("compile_worker", {"parent_pid": int(worker[1])})
    for data in _imports.unsent:
        _send("compiler_import", data)
    _imports.unsent.clear()


def watch() -> None:
    when_imported("torch.export._trace", _time_exports)
    sys.meta_path.insert(0, _imports)
    for name in _imports.modules:
        when_imported(name, _imports.finish)
    os.register_at_fork(after_in_child=_imports.unsent.clear)
