"""The Triton hook. It never imports Triton, and lets no exception of its own reach it.

Triton's listener hears only of compiles that succeeded, and only at their end. So compile() is
wrapped, and the listener gives the stages' times and the cache's answer.
"""

from __future__ import annotations

import functools
import inspect
import os
import re
import sys
import threading
from collections.abc import Callable
from typing import Any

from . import _neutral, _stream
from ._imports import when_imported
from ._neutral import harmless

_TUNED_OPTIONS = ("num_warps", "num_stages", "num_ctas", "maxnreg")
_history = _neutral.History()
_thread = threading.local()


def _chain(knobs: Any, ours: Callable[..., None]) -> bool:
    """Takes the one slot, again if need be, and passes each call on. False if there is none."""
    theirs: Any = getattr(knobs, "listener", False)
    if theirs is not False and not hasattr(theirs, "compilog_chained"):

        def listener(**facts: Any) -> None:
            # Theirs may in turn call an earlier one of ours.
            depth = getattr(_thread, "depth", 0)
            _thread.depth = depth + 1
            try:
                if not depth:
                    with harmless():
                        ours(**facts)
                if theirs:
                    theirs(**facts)
            finally:
                _thread.depth = depth

        listener.__dict__["compilog_chained"] = True
        knobs.listener = listener
    return theirs is not False


def _hear_compile(**facts: Any) -> None:
    _thread.heard = facts


def _hear_tuning(*, fn: Any, key: object, best_config: object, **facts: Any) -> None:
    def median_ms(timings: Any) -> float | None:
        first = float(timings[0] if isinstance(timings, (list, tuple)) else timings)
        return first if first < float("inf") else None

    tried = facts["configs_timings"].items()
    data = {
        "name": fn.__name__,
        "key": str(key),
        "winner": str(best_config),
        "duration_us": int((facts["duration"] or 0) * 1e6),
        "cache": "hit" if facts["cache_hit"] else "miss",
        "configs": [{"config": str(config), "ms": median_ms(each)} for config, each in tried],
    }
    _stream.send("triton", "autotune", data, None)


def _key_of(source: Any, target: object, options: Any) -> _neutral.Key:
    """An argument that is no constexpr is still specialised: on being 1, or a multiple of 16."""
    key = {}
    for index, parameter in enumerate(source.fn.params):
        name, kind = parameter.name, str(source.signature.get(parameter.name, "constexpr"))
        value = source.constants.get((index,))
        is_multiple = "divisibility" in str(source.attrs.get((index,)))
        if parameter.is_constexpr or (kind == "constexpr" and value != 1):
            key["triton_constant", name] = str(getattr(value, "__name__", value))
        elif kind.startswith("*"):
            key["triton_dtype", name] = kind
            key["triton_alignment", name] = "aligned" if is_multiple else "not aligned"
        else:
            key["triton_dtype", name] = "i32" if kind == "constexpr" else kind
            usual = "a multiple of 16" if is_multiple else "no multiple of 16"
            key["triton_specialization", name] = "1" if kind == "constexpr" else usual
    key.update({("triton_option", name): str(value) for name, value in (options or {}).items()})
    key["triton_target", "the target"] = _target_text(target)
    key["triton_source", "the source"] = source.fn.cache_key[:12]
    return key


def _target_text(target: Any) -> str:
    target = target or sys.modules["triton"].runtime.driver.active.get_current_target()
    return f"{target.backend}:{target.arch}"


def _host_pid() -> int | None:
    """The process whose Inductor wants this kernel."""
    files = [frame.f_code.co_filename for frame in _neutral.frames()]
    if not any("/torch/_inductor/" in file for file in files):
        return None
    if worker := re.search(r"compile_worker\S* .*--parent=(\d+)", " ".join(sys.argv)):
        return int(worker[1])
    in_pool = any(file.endswith("concurrent/futures/process.py") for file in files)
    return os.getppid() if in_pool else os.getpid()


def _tuned_names() -> list[str]:
    """What the autotuner is varying, if it is the caller. That is its job, and no recompile."""
    for frame in _neutral.frames():
        if frame.f_code.co_name == "_bench" and frame.f_code.co_filename.endswith("autotuner.py"):
            return [*frame.f_locals["config"].kwargs, *_TUNED_OPTIONS]
    return []


def _place_of(error: BaseException, function: Any) -> tuple[str, int]:
    """Triton counts lines from the `def`."""
    lines, first = inspect.getsourcelines(function)
    start = next(index for index, line in enumerate(lines) if line.lstrip().startswith("def "))
    within = getattr(getattr(error, "node", None), "lineno", 1)
    return function.__code__.co_filename, first + start + within - 1


def _message_of(error: BaseException) -> str:
    """An error in a called kernel comes wrapped, and each wrapper quotes its source first."""
    while getattr(error, "error_message", "") is None and error.__cause__:
        error = error.__cause__
    return str(getattr(error, "error_message", None) or error)


class _Kernel:
    """One call of compile()."""

    def __init__(
        self, src: Any, target: Any = None, options: Any = None, *_: Any, **__: Any
    ) -> None:
        self.function = getattr(getattr(src, "fn", None), "fn", None)
        self.host = _host_pid()
        self.key: _neutral.Key = {}
        data: dict[str, Any] = {"name": os.path.basename(str(src)), "file": str(src)}
        tuned = _tuned_names()
        if self.function:
            code = self.function.__code__
            data = {"name": src.name, "file": code.co_filename, "line": code.co_firstlineno}
            with harmless():
                self.key = _key_of(src, target, options)
            if not self.host and (changes := _history.changes(code, self.key, tuned)):
                data.update(_neutral.recompile(changes))
        self._listen(bool(tuned))
        self.start_us = _neutral.now_us()
        data["host_pid"] = self.host
        self.compile = _neutral.Compile("triton", data, _neutral.caller(), self.start_us)

    def _listen(self, is_tuning: bool) -> None:
        knobs = sys.modules.get("triton.knobs")
        _thread.heard = None
        if not _chain(getattr(knobs, "compilation", None), _hear_compile):
            text = (
                "This Triton has no compilation listener, so its stages and its cache are unknown."
            )
            _neutral.say_limitation("triton", text, "" if self.host else "cache_hit_rate")
        if not _chain(getattr(knobs, "autotuning", None), _hear_tuning) and is_tuning:
            text = "This Triton has no autotuning listener, so its timings and winners are unknown."
            _neutral.say_limitation("triton", text, "")

    def fail(self, error: BaseException) -> None:
        with harmless():
            place = _place_of(error, self.function) if self.function else None
            self.compile.fail(error, _message_of(error), place)
        self.compile.end("failed")

    def succeed(self, kernel: Any) -> None:
        facts: dict[str, object] = {}
        with harmless():
            if self.function and not self.host:
                _history.add(self.function.__code__, self.key)
            metadata = kernel.metadata._asdict()
            facts = {name: metadata.get(name) for name in ("shared", "num_warps", "num_stages")}
            facts["target"] = _target_text(metadata["target"])
            facts["constants"] = {
                name: value
                for (cause, name), value in self.key.items()
                if cause == "triton_constant"
            }
            if _thread.heard:
                facts["cache"] = "hit" if _thread.heard["cache_hit"] else "miss"
                self._send_stages(_thread.heard["times"], _thread.heard["cache_hit"])
                # Inductor's own caches answer for its kernels.
                if not self.host:
                    self.compile.lookup(
                        str(facts["cache"]), metadata["hash"], self._parts(metadata)
                    )
        self.compile.end("ok", **facts)

    def _send_stages(self, times: Any, is_hit: bool) -> None:
        stages = [("load" if is_hit else "frontend", times.ir_initialization)]
        stages += [] if is_hit else [*times.lowering_stages, ("store", times.store_results)]
        start_us = self.start_us
        for name, duration_us in stages:
            _neutral.send_span("triton", f"triton.{name}", start_us, duration_us, None)
            start_us += duration_us

    def _parts(self, metadata: dict[str, Any]) -> dict[str, str]:
        parts = {
            f"{name} ({cause[len('triton_') :]})": value
            for (cause, name), value in self.key.items()
        }
        parts.update({name: str(value) for name, value in metadata.items() if name.isupper()})
        return {**parts, "Triton": sys.modules["triton"].__version__}


def _wrap(compiler: Any) -> None:
    original = compiler.compile

    @functools.wraps(original)
    def compile_and_tell(*arguments: Any, **keywords: Any) -> Any:
        told = None
        with harmless():
            told = _Kernel(*arguments, **keywords)
        try:
            kernel = original(*arguments, **keywords)
        except Exception as error:
            with harmless():
                if told:
                    told.fail(error)
            # This frame is left out of what is printed.
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
            raise
        with harmless():
            if told:
                told.succeed(kernel)
        return kernel

    for name in ("triton.compiler.compiler", "triton.compiler", "triton"):
        if getattr(sys.modules.get(name), "compile", None) is original:
            sys.modules[name].__dict__["compile"] = compile_and_tell


@functools.cache
def attach() -> None:
    when_imported("triton.compiler.compiler", _wrap)
