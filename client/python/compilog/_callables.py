"""Names what a compile is for. The trace has only its code object, which is often a decorator's.

This reads types, dictionaries and cells alone, so none of the program's own code runs.
"""

from __future__ import annotations

import functools
import inspect
import linecache
import sys
from collections.abc import Mapping
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, MethodType
from typing import Any

from . import _owner, _stream

_CONTEXT_KEYS = ("rank", "compiled_autograd_id", "frame_id", "frame_compile_id", "attempt")
_WRAPPED_NAMES = ("fn", "func", "function", "f", "method", "forward", "wrapped")
_MODULE_CALLS = ("__call__", "_call_impl", "_wrapped_call_impl", "call_wrapped")
_MAX_WRAPPERS = 16
_MOST_SOURCE_CHARACTERS = 1000


def _is_module(value: object) -> bool:
    return issubclass(type(value), sys.modules["torch"].nn.Module)


def _wrapped_by(code: CodeType, cells: Mapping[str, object]) -> object:
    """The callable to which `code` hands on its arguments, or None if it is no wrapper."""
    if not code.co_flags & inspect.CO_VARARGS:
        return None
    found = {
        name: value
        for name in code.co_freevars
        if type(value := cells.get(name)) in (FunctionType, MethodType, functools.partial)
        or _is_module(value)
    }
    if len(found) > 1:
        found = {name: value for name, value in found.items() if name in _WRAPPED_NAMES}
    return next(iter(found.values())) if len(found) == 1 else None


def _name(name: str, qualified: str, owner: object) -> str:
    """A method goes by the class of its object, which may have inherited it."""
    outer = qualified.split(".")[-2:-1]
    is_method = any([each.__name__] == outer for each in type(owner).__mro__)
    if is_method or (name == "forward" and _is_module(owner)):
        return f"{type(owner).__name__}.{name}"
    return qualified.rpartition("<locals>.")[2]


def _unwrapped_name(target: Any, owner: object) -> str | None:
    for _ in range(_MAX_WRAPPERS):
        if _is_module(target):
            return f"{type(target).__name__}.forward"
        if type(target) is MethodType:
            target, owner = target.__func__, target.__self__
        elif type(target) is functools.partial:
            target = target.func
        elif type(target) is not FunctionType:
            return None
        elif "__wrapped__" in target.__dict__:
            target = target.__dict__["__wrapped__"]
        else:
            return _name(target.__name__, target.__qualname__, owner)
    return None


def _first_argument(code: CodeType, values: Mapping[str, Any]) -> object:
    if code.co_argcount:
        return values.get(code.co_varnames[0])
    if code.co_flags & inspect.CO_VARARGS:
        rest = values.get(code.co_varnames[code.co_kwonlyargcount])
        return rest[0] if type(rest) is tuple and rest else None
    return None


def describe(code: CodeType, values: Mapping[str, Any]) -> dict[str, object]:
    """Takes the code and the variables of a frame that is about to run."""
    owner = _first_argument(code, values)
    if name := _unwrapped_name(_wrapped_by(code, values), owner):
        return {"name": name, "wrapper": True}
    return {"name": _name(code.co_name, getattr(code, "co_qualname", code.co_name), owner)}


def target(function: Any) -> tuple[str, CodeType | None]:
    """The name and the code of what was given to torch.compile(), or of a module's forward."""
    owner = None
    for _ in range(_MAX_WRAPPERS):
        if _is_module(function):
            code = getattr(inspect.getattr_static(type(function), "forward"), "__code__", None)
            return f"{type(function).__name__}.forward", code
        if type(function) is MethodType:
            owner, is_call = function.__self__, function.__name__ in _MODULE_CALLS
            function = owner if is_call and _is_module(owner) else function.__func__
        elif type(function) is functools.partial:
            function = function.func
        elif type(function) is not FunctionType:
            break
        elif "__wrapped__" in function.__dict__:
            function = function.__dict__["__wrapped__"]
        else:
            return _name(function.__name__, function.__qualname__, owner), function.__code__
    return (function if type(function) is BuiltinFunctionType else type(function)).__name__, None


def context_of(record: Mapping[str, object]) -> dict[str, object]:
    """The keys by which a trace record names its compile."""
    return {key: record[key] for key in _CONTEXT_KEYS if key in record}


def _caller(frame: FrameType | None) -> dict[str, object] | None:
    """The user's innermost frame. Newer versions of PyTorch leave it out of a function's stack."""
    is_direct = True
    while frame and (owner := _owner.of_frame(frame)) != "user":
        is_direct &= owner != "library"
        frame = frame.f_back
    if not frame:
        return None
    file, line = frame.f_code.co_filename, frame.f_lineno
    source = linecache.getline(file, line).strip()[:_MOST_SOURCE_CHARACTERS]
    return {"filename": file, "line": line, "loc": source, "direct": is_direct}


def send(start: Mapping[str, object]) -> None:
    """Call it while PyTorch logs `start`, a dynamo_start record. It never raises."""
    frame: FrameType | None = sys._getframe()
    while frame and not (
        frame.f_code.co_name == "_compile" and frame.f_code.co_filename.endswith("convert_frame.py")
    ):
        frame = frame.f_back
    try:
        variables = frame.f_locals if frame else {}
        found = describe(variables["code"], variables["locals"])
        found["fullgraph"] = variables.get("one_graph")
        found["caller"] = _caller(frame)
    except Exception:
        return  # The report then names the code object.
    _stream.send("torch", "callable", {"callable": found, **context_of(start)}, None)
