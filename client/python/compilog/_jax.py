"""The JAX hook, on its monitoring events. It never imports JAX, and lets no exception reach it.

JAX tells of tracing, lowering and compiling apart, and the first two also happen alone, as under
eval_shape(). So they are held back until a compile follows, or something else does.
"""

from __future__ import annotations

import atexit
import functools
import logging
import re
import sys
import threading
import traceback
from collections import Counter
from typing import Any

from . import _jax_calls, _neutral
from ._imports import when_imported
from ._loggers import tap_logger
from ._neutral import harmless

_STAGES = {
    "/jax/core/compile/jaxpr_trace_duration": "jax.trace",
    "/jax/core/compile/jaxpr_to_mlir_module_duration": "jax.lower",
    "/jax/core/compile/backend_compile_duration": "jax.compile",
}
_OWN_OPERATIONS = "JAX's own operations"
_MAX_PAUSE_US = 200_000
_COMPILES_OF_ONE_GRADIENT = 2

_history = _neutral.History()
_untraced: Counter[object] = Counter()


class _Work(threading.local):
    def __init__(self) -> None:
        self.call: _jax_calls.Call | None = None
        self.stages: list[tuple[str, int, int]] = []
        self.compile: _neutral.Compile | None = None
        self.handling: BaseException | None = None

    def flush(self) -> None:
        for name, start_us, end_us in self.stages:
            detail = self.call.name if self.call else None
            _neutral.send_span("jax", name, start_us, end_us - start_us, detail)
        self.stages = []


_work = _Work()


def _why_again(call: _jax_calls.Call) -> dict[str, object]:
    if not call.codes:
        _untraced[call.name, call.file] += 1
        if _untraced[call.name, call.file] > _COMPILES_OF_ONE_GRADIENT:
            text = (
                f"JAX does not say why it compiled {call.name[:200]} again, as it was called under "
                "grad(), vmap() or another transformation. Put jax.jit outermost."
            )
            _neutral.say_limitation("jax", text, "recompiles")
        return {}
    changes = _history.changes(call.codes, call.key)
    if changes == []:
        return {"reason": "No argument changed, so a setting or a context such as a mesh did"}
    return _neutral.recompile(changes) if changes else {}


def _open(call: _jax_calls.Call, start_us: int) -> _neutral.Compile:
    """Operations that run outside any jit compile one by one, and are taken as one function."""
    if call.is_jaxs_own():
        data: dict[str, object] = {"name": _OWN_OPERATIONS}
        data.update(zip(("user_file", "user_line"), call.place or ()))
    else:
        data = {"name": call.name, "file": call.file, "line": call.line, **_why_again(call)}
    opened = _neutral.Compile(
        "jax", data, call.place, _work.stages[0][1] if _work.stages else start_us
    )
    _work.flush()
    return opened


def _begin(event: str, seconds: float, fun_name: str = "", **_: object) -> None:
    with harmless():
        if not (stage := _STAGES.get(event)):
            return
        name, start_us = re.sub(r"^\w+\((.*)\)$", r"\1", str(fun_name)) or "jit", int(seconds * 1e6)
        _work.handling = sys.exc_info()[1]
        call = (
            _work.call if stage != "jax.trace" and _work.call and _work.call.name == name else None
        )
        if not call or (_work.stages and start_us - _work.stages[-1][2] > _MAX_PAUSE_US):
            _work.flush()
        read = _jax_calls.being_traced if stage == "jax.trace" else _jax_calls.being_lowered
        _work.call = call or read(name)
        if stage == "jax.compile":
            _work.compile = _open(_work.call, start_us)


def _end(event: str, start: float, end: float, **_: object) -> None:
    with harmless():
        if not (stage := _STAGES.get(event)) or not (call := _work.call):
            return
        _work.stages.append((stage, int(start * 1e6), int(end * 1e6)))
        error = sys.exc_info()[1]
        failed = isinstance(error, Exception) and error is not _work.handling
        if stage != "jax.compile" and not failed:
            return
        opened = _work.compile or _open(call, int(start * 1e6))
        _work.flush()
        _work.call = _work.compile = None
        if error and failed:
            lines = [(f.f_code.co_filename, n) for f, n in traceback.walk_tb(error.__traceback__)]
            own = [place for place in lines if _neutral.is_users(place[0])]
            opened.fail(error, str(error), own[-1] if own else call.place)
        elif call.codes:
            _history.add(call.codes, call.key)
        opened.end("failed" if failed else "ok")


def _hear_lookup(record: Any) -> None:
    """Only this message has the key. The event for a miss waits for an entry to be written."""
    found = re.match(r"(?i)persistent compilation cache (hit|miss) ", str(record.msg))
    jax = sys.modules["jax"]
    with harmless():
        if found and _work.compile and _work.call and jax.config.jax_compilation_cache_dir:
            parts = {
                f"{name} ({cause[len('jax_') :]})": value
                for (cause, name), value in _work.call.key.items()
                if cause != "jax_new_function"
            }
            parts = parts and {**parts, "JAX": jax.__version__}
            _work.compile.lookup(found[1].lower(), record.args[1], parts)


def _listen(monitoring: Any) -> None:
    if not hasattr(monitoring, "register_scalar_listener"):
        text = "This JAX is too old to tell of its compiles, so they are not counted."
        _neutral.say_limitation("jax", text, "all")
        return

    clear = monitoring.clear_event_listeners

    @functools.wraps(clear)
    def clear_all_but_ours() -> None:
        clear()
        for listeners, ours in (
            ("_scalar_listeners", _begin),
            ("_event_time_span_listeners", _end),
        ):
            if ours not in getattr(monitoring, listeners, [ours]):
                getattr(monitoring, listeners).append(ours)

    monitoring.register_scalar_listener(_begin)
    monitoring.register_event_time_span_listener(_end)
    monitoring.clear_event_listeners = clear_all_but_ours
    tap_logger("jax._src.compiler", logging.DEBUG, _hear_lookup)
    atexit.register(_work.flush)


@functools.cache
def attach() -> None:
    when_imported("jax._src.monitoring", _listen)
