"""The PyTorch hook: turns trace records and a few loggers' messages into records.

The shapes are in records.md. This never imports torch, and lets no exception reach it.
"""

from __future__ import annotations

import contextlib
import functools
import logging
import os
import re
import sys
from typing import Any

from . import (
    _callables,
    _calls,
    _cudagraphs,
    _entries,
    _exceptions,
    _inductor,
    _stances,
    _stream,
    _vllm,
)
from ._imports import when_imported
from ._loggers import Listener, feign_a_handler, tap_logger
from ._shield import shield_trace

_TRACE = "torch.__trace"
_AOT_CACHE = "torch._functorch._aot_autograd.autograd_cache"
_AOT_UNABLE = "AOTAutograd cache unable to"
_TRACER = "torch._dynamo.symbolic_convert"
_FRAMES = "torch._dynamo.convert_frame"
_AUTOGRAD = "torch._dynamo.compiled_autograd"
_LEVEL_LETTERS = {"DEBUG": "V", "INFO": "I", "WARNING": "W", "ERROR": "E", "CRITICAL": "C"}

_format_message = logging.Formatter().format


def _torch_is_before(*version: int) -> bool:
    numbers = re.findall(r"\d+", str(sys.modules["torch"].__version__))
    return tuple(map(int, numbers[:2])) < version


@functools.lru_cache(maxsize=4096)
def _origin(path: str, line: int) -> str:
    """As in PyTorch's own prefix."""
    internal = sys.modules.get("torch._logging._internal")
    return f"{getattr(internal, 'make_module_path_relative', str)(path)}:{line}"


def _send(record: logging.LogRecord, kind: str, data: object, payload: str | None) -> None:
    origin = _origin(record.pathname, record.lineno)
    _stream.send("torch", kind, data, payload, origin, int(record.created * 1e6))


def _guarded(listener: Listener) -> Listener:
    def listen(record: logging.LogRecord) -> None:
        try:
            listener(record)
        except Exception:
            with contextlib.suppress(Exception):
                _stream.count_loss()

    return listen


def _send_message(record: logging.LogRecord) -> None:
    data: dict[str, object] = {"level": _LEVEL_LETTERS.get(record.levelname, record.levelname)}
    if artifact := record.name.partition(".__")[2]:
        data["artifact"] = artifact
    trace_id = sys.modules["torch._guards"].CompileContext.current_trace_id()
    if trace_id is not None:
        data["compile_id"] = str(trace_id.compile_id)
        if trace_id.attempt:
            data["attempt"] = trace_id.attempt
    elif artifact == "cudagraphs" and (running := _cudagraphs.running_compile()):
        data["compile_id"] = str(running)
    data.update(_exceptions.rank(), logger=record.name)
    _send(record, "log", data, _format_message(record))


def _tap_messages(
    name: str, level: int = logging.DEBUG, prefix: str | tuple[str, ...] = ""
) -> None:
    def send_if_wanted(record: logging.LogRecord) -> None:
        if not prefix or str(record.msg).startswith(prefix):
            _send_message(record)

    tap_logger(name, level, _guarded(send_if_wanted))


@functools.cache
def _tap_what_old_traces_lack() -> None:
    if _torch_is_before(2, 6):
        _tap_messages(f"{_TRACER}.__graph_breaks")
        _tap_messages(f"{_FRAMES}.__graph_breaks")
        # The only place that gives the line of a data-dependent branch.
        _tap_messages("torch._dynamo.output_graph", prefix="COMPILING GRAPH due to")
        _tap_messages(_FRAMES, logging.WARNING, "torch._dynamo hit config.")


def _tap_compiled_autograd(module: Any, verbose: bool) -> None:
    # PyTorch works out why its cache missed only when verbose. Enabling the artifact would print.
    module.snapshot_verbose_logging_enabled = lambda: True
    # Before 2.7 the reason does not reach the trace.
    if verbose or _torch_is_before(2, 7):
        name = f"{_AUTOGRAD}.__compiled_autograd_verbose"
        _tap_messages(name, prefix="" if verbose else "Cache miss")


def _tap_cudagraphs(_: object) -> None:
    """At DEBUG, the loggers that work at run time would cost time on every call."""
    _tap_messages("torch._inductor.cudagraph_utils.__cudagraphs", logging.WARNING)
    _tap_messages("torch._inductor.scheduler.__cudagraphs")
    _tap_messages("torch._inductor.cudagraph_trees.__cudagraphs", logging.WARNING)


def _tap_cache_troubles(_: object) -> None:
    _tap_messages("torch._inductor.codecache", logging.WARNING, ("%s unable to", "fx graph "))


def _send_inherited_strings(first: dict[str, Any]) -> None:
    """PyTorch logs a file's name once, and a late or forked listener has missed that."""
    table = getattr(sys.modules.get("torch._logging.structured"), "INTERN_TABLE", {})
    own = tuple(first.get("str", ()))
    strings = [entry for entry in list(table.items()) if entry != own]
    if strings:
        _stream.send("torch", "str_table", {"strings": strings}, None)


def _log_version() -> None:
    """PyTorch's file handler logs this after its first record; with no file, it falls to us."""
    internal: Any = sys.modules["torch._logging._internal"]
    if hasattr(internal, "_log_torch_version") and not internal.LOG_TRACE_HANDLER.root_dir:
        internal._log_torch_version()


class _TraceListener:
    def __init__(self) -> None:
        self.pid = 0

    def __call__(self, record: Any) -> None:
        metadata = record.metadata
        pid = os.getpid()
        is_first, self.pid = self.pid != pid, pid
        if is_first:
            with contextlib.suppress(Exception):
                _send_inherited_strings(metadata)
                _entries.send_preamble()
                _tap_what_old_traces_lack()
        _send(record, next(iter(metadata)), metadata, record.payload)
        if "dynamo_start" in metadata:
            _callables.send(metadata)
        if "compilation_metrics" in metadata:
            _calls.compile_ended(metadata)
        if "chromium_event" in metadata:
            with contextlib.suppress(Exception):
                _entries.describe_span(record.payload)
        if is_first:
            with contextlib.suppress(Exception):
                _log_version()


_attached: dict[str, object] = {}


def attach() -> None:
    # setdefault is atomic, and unlike a lock it cannot be left held by a fork.
    claim = object()
    if _attached.setdefault("by", claim) is not claim:
        return

    tap_logger(_TRACE, logging.DEBUG, _guarded(_TraceListener()))
    feign_a_handler(_TRACE)  # PyTorch traces nothing for a logger with none.
    when_imported("torch._logging._internal", shield_trace)
    # At this level the cache also lists its key's components in the trace.
    _tap_messages(_AOT_CACHE, prefix=(f"{_AOT_UNABLE} load", f"{_AOT_UNABLE} write"))
    _exceptions.watch()

    verbose = os.environ.get("COMPILOG_VERBOSE_TRACE", "") not in ("", "0")
    if verbose:
        _tap_messages(f"{_TRACER}.__trace_source")
        _tap_messages(f"{_TRACER}.__trace_bytecode")
    when_imported(_AUTOGRAD, lambda module: _tap_compiled_autograd(module, verbose))
    when_imported("torch._inductor.config", _tap_cudagraphs)
    when_imported("torch._inductor.config", _tap_cache_troubles)
    when_imported("vllm.logger", lambda _: _vllm.tap(_guarded(_send_message)))
    _calls.watch()
    _entries.watch()
    _inductor.watch()
    _stances.watch()
