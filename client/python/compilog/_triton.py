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
import weakref
from collections.abc import Callable, Iterator
from types import CodeType, FrameType
from typing import Any

from . import _neutral, _triton_tuning
from ._imports import when_imported
from ._neutral import harmless

_TUNED_OPTIONS = ("num_warps", "num_stages", "num_ctas", "maxnreg")
_history = _neutral.History()
_thread = threading.local()
_launches: weakref.WeakKeyDictionary[Any, _Launch] = weakref.WeakKeyDictionary()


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


def _describe(
    source: Any, path: tuple[int, ...], name: str, kind: object
) -> Iterator[tuple[tuple[str, str], str]]:
    """An argument that is no constexpr is still specialised: on being 1, or a multiple of 16."""
    value = source.constants.get(path)
    is_multiple = "divisibility" in str(source.attrs.get(path))
    if isinstance(kind, tuple):
        yield ("triton_dtype", name), f"a tuple of {len(kind)}"
        for index, item in enumerate(kind):
            yield from _describe(source, (*path, index), f"{name}[{index}]", item)
    elif source.fn.params[path[0]].is_constexpr or (kind == "constexpr" and value not in (None, 1)):
        yield ("triton_constant", name), str(getattr(value, "__name__", value))
    elif kind == "constexpr" and value is None:
        yield ("triton_dtype", name), "None"
    elif str(kind).startswith("*"):
        yield ("triton_dtype", name), str(kind)
        yield ("triton_alignment", name), "aligned" if is_multiple else "not aligned"
    else:
        yield ("triton_dtype", name), "i32" if kind == "constexpr" else str(kind)
        usual = "a multiple of 16" if is_multiple else "no multiple of 16"
        yield ("triton_specialization", name), "1" if kind == "constexpr" else usual


def _key_of(source: Any, target: object, options: Any) -> _neutral.Key:
    key: dict[tuple[str, str], str] = {}
    for index, parameter in enumerate(source.fn.params):
        kind = source.signature.get(parameter.name, "constexpr")
        key.update(_describe(source, (index,), parameter.name, kind))
    key.update({("triton_option", name): str(value) for name, value in (options or {}).items()})
    key["triton_target", "the target"] = _target_text(target)
    key["triton_source", "the source"] = source.fn.cache_key[:12]
    return key


def _target_text(target: Any) -> str:
    target = target or sys.modules["triton"].runtime.driver.active.get_current_target()
    return f"{target.backend}:{target.arch}"


def _is_in(package: str, frame: FrameType) -> bool:
    return f"{frame.f_globals.get('__name__')}.".startswith(f"{package}.")


def _host_pid() -> int | None:
    """The process whose Inductor wants this kernel. A graph that only calls a kernel does not."""
    program, *arguments = sys.argv or [""]
    parent = re.search(r"--parent=(\d+)", " ".join(arguments))
    if parent and "/torch/_inductor/" in program:
        return int(parent[1])
    callers = [
        frame
        for frame in _neutral.frames()
        if not _is_in("compilog", frame) and not _is_in("triton", frame)
    ]
    for job, frame in zip(callers, callers[1:]):
        if _is_in("concurrent.futures.process", frame):
            if _is_in("torch._inductor", job):
                return os.getppid()
            break
    return os.getpid() if callers and _is_in("torch._inductor", callers[0]) else None


class _Launch:
    """What Triton's own frames tell of why it compiles."""

    def __init__(self) -> None:
        self.device: object = None
        self.tuned: set[str] = set()
        """What an autotuner varies."""
        self.derived: set[str] = set()
        """What heuristics beneath it compute, perhaps from that."""
        computed: set[str] = set()
        for frame in _neutral.frames():
            if _is_in("triton.runtime.jit", frame):
                self.device = frame.f_locals.get("device", self.device)
            elif _is_in("triton.runtime.autotuner", frame):
                wrapper = frame.f_locals.get("self")
                computed.update(getattr(wrapper, "values", ()))
                for config in getattr(wrapper, "configs", ()):
                    self.tuned.update(config.kwargs, _TUNED_OPTIONS)
                    self.derived = set(computed)


def _refined(change: _neutral.Change) -> _neutral.Change:
    cause, name, old, new = change
    if cause == "triton_dtype" and "None" in (old, new):
        cause = "triton_optional"
    elif "[" in name and cause != "triton_dtype":
        cause = "triton_tuple"  # The remedies of the others do not reach into a tuple.
    return cause, name, old, new


def _identities(code: CodeType, key: _neutral.Key, launch: _Launch) -> tuple[object, object]:
    """Those of the function, and of its variant for one configuration and device."""
    function = code.co_filename, code
    config = frozenset(item for item in key.items() if _argument_of(item[0]) in launch.tuned)
    return function, (function, config, launch.device)


def _argument_of(label: tuple[str, str]) -> str:
    return label[1].partition("[")[0]


def _why_again(code: CodeType, key: _neutral.Key, launch: _Launch) -> dict[str, object]:
    """A variant's first compile is none, unless no variant has met such arguments."""
    function, variant = _identities(code, key, launch)
    changes = _history.changes(variant, key)
    if changes == []:
        return {"reason": "Nothing changed", "facts": {"cause": "triton_new_function"}}
    if changes is None:
        varied = launch.tuned | launch.derived
        ignored = {label[1] for label in key if _argument_of(label) in varied}
        changes = _history.changes(function, key, ignored)
    return _neutral.recompile([_refined(each) for each in changes]) if changes else {}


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
        self.launch = (self.function and _launches.get(src)) or _Launch()
        if self.function:
            code = self.function.__code__
            data = {"name": src.name, "file": code.co_filename, "line": code.co_firstlineno}
            with harmless():
                self.key = _key_of(src, target, options)
            if self.key and not self.host:
                data.update(_why_again(code, self.key, self.launch))
        self._listen()
        self.start_us = _neutral.now_us()
        data["host_pid"] = self.host
        self.compile = _neutral.Compile("triton", data, _neutral.caller(), self.start_us)

    def _listen(self) -> None:
        knobs = sys.modules.get("triton.knobs")
        _thread.heard = None
        if not _chain(getattr(knobs, "compilation", None), _hear_compile):
            text = (
                "This Triton has no compilation listener, so its stages and its cache are unknown."
            )
            _neutral.say_limitation("triton", text, "" if self.host else "cache_hit_rate")
        _chain(getattr(knobs, "autotuning", None), _triton_tuning.hear)

    def fail(self, error: BaseException) -> None:
        with harmless():
            place = _place_of(error, self.function) if self.function else None
            self.compile.fail(error, _message_of(error), place)
        self.compile.end("failed")

    def succeed(self, kernel: Any) -> None:
        facts: dict[str, object] = {}
        with harmless():
            if self.function and not self.host:
                for identity in _identities(self.function.__code__, self.key, self.launch):
                    _history.add(identity, self.key)
            metadata = kernel.metadata._asdict()
            facts = {name: metadata.get(name) for name in ("shared", "num_warps", "num_stages")}
            facts["target"] = _target_text(metadata["target"])
            facts["constants"] = {
                name: value
                for (cause, name), value in self.key.items()
                if cause == "triton_constant" or (cause, value) == ("triton_dtype", "None")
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


def _note_launches(compiler: Any) -> None:
    """Under AsyncCompileMode another thread compiles, but the launch's own makes the source."""
    original = compiler.ASTSource.__init__

    @functools.wraps(original)
    def make_and_note(source: Any, *arguments: Any, **keywords: Any) -> None:
        original(source, *arguments, **keywords)
        with harmless():
            _launches[source] = _Launch()

    compiler.ASTSource.__init__ = make_and_note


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
    _note_launches(compiler)


@functools.cache
def attach() -> None:
    when_imported("triton.compiler.compiler", _wrap)
    when_imported("triton.runtime.autotuner", _triton_tuning.watch_without_listener)
