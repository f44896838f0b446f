"""Reads which function JAX is compiling, and for what, from the frames of its jit.

JAX's own explanations need a setting that prints them, and often compare with a distant call.
"""

from __future__ import annotations

import functools
import hashlib
import os
import sys
import weakref
from dataclasses import dataclass, field
from typing import Any

from . import _neutral

_MAX_VALUE_CHARACTERS = 80
_MAX_WRAPPERS = 16


@dataclass
class Call:
    name: str
    file: str | None = None
    line: int | None = None
    codes: tuple[object, ...] = ()
    """Those of the function and its wrappers. Empty if the arguments are unknown."""
    key: dict[tuple[str, str], str] = field(default_factory=dict)
    place: tuple[str, int] | None = field(default_factory=_neutral.caller)

    def is_jaxs_own(self) -> bool:
        return str(self.file).startswith(os.path.dirname(str(sys.modules["jax"].__file__)) + os.sep)


_serials: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()
_counts: dict[object, int] = {}


def _serial_of(function: Any, codes: object) -> str:
    """Tells apart the objects that share code. Their ids are used again."""
    if function not in _serials:
        _serials[function] = _counts[codes] = _counts.get(codes, 0) + 1
    return f"object {_serials[function]}"


def _short(text: str) -> str:
    if len(text) <= _MAX_VALUE_CHARACTERS:
        return text
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]
    return f"{text[:_MAX_VALUE_CHARACTERS]}... ({digest})"


def _describe(name: str, value: object) -> dict[tuple[str, str], str]:
    jax = sys.modules["jax"]
    leaves, tree = jax.tree_util.tree_flatten_with_path(value)
    key = {("jax_structure", name): _short(str(tree).removeprefix("PyTreeDef"))}
    for path, leaf in leaves:
        label, kind = name + jax.tree_util.keystr(path), jax.api_util.shaped_abstractify(leaf)
        key["jax_shape", label] = str(list(kind.shape))
        key["jax_dtype", label] = str(kind.dtype)
        key["jax_weak_type", label] = "weakly typed" if kind.weak_type else "strongly typed"
        placed = getattr(leaf, "_committed", False)
        key["jax_sharding", label] = _short(str(leaf.sharding)) if placed else "not placed"
    return key


def _key_of(info: Any, positional: Any, keywords: Any) -> dict[tuple[str, str], str]:
    parameters = info.fun_signature.parameters.values() if info.fun_signature else ()
    names = [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
    static = {index % len(positional) for index in info.static_argnums if index < len(positional)}
    arguments = [
        (names[index] if index < len(names) else f"args[{index}]", value, index in static)
        for index, value in enumerate(positional)
    ]
    arguments += [(name, value, name in info.static_argnames) for name, value in keywords.items()]
    key: dict[tuple[str, str], str] = {}
    for name, value, is_static in arguments:
        key.update(
            {("jax_static", name): _short(repr(value))} if is_static else _describe(name, value)
        )
    return key


def _layers_of(function: Any) -> list[Any]:
    """The function, and what it wraps, as jax.grad() or functools.partial() do."""
    layers = [function]
    while len(layers) < _MAX_WRAPPERS:
        is_partial = isinstance(layers[-1], functools.partial)
        inner = getattr(layers[-1], "func" if is_partial else "__wrapped__", None)
        if inner is None:
            break
        layers.append(inner)
    return layers


def being_traced(name: str) -> Call:
    for frame in _neutral.frames():
        if frame.f_code.co_filename.endswith("pjit.py"):
            values = frame.f_locals
            if {"fun", "ji", "args", "kwargs"} <= values.keys():
                break
    else:
        return being_lowered(name)
    layers = _layers_of(values["fun"])
    codes = tuple(getattr(each, "__code__", type(each)) for each in layers)
    code = getattr(layers[-1], "__code__", None) or getattr(layers[-1].__call__, "__code__", None)
    call = Call(name, code and code.co_filename, code and code.co_firstlineno)
    if not call.is_jaxs_own():
        call.key = {("jax_new_function", name): _serial_of(values["fun"], codes)}
        call.key.update(_key_of(values["ji"], values["args"], values["kwargs"]))
        call.codes = codes
    return call


def being_lowered(name: str) -> Call:
    """For a function that was traced under a transformation, of which JAX tells nothing."""
    for frame in _neutral.frames():
        if frame.f_code.co_filename.endswith("pjit.py"):
            jaxpr = getattr(frame.f_locals.get("jaxpr"), "jaxpr", None)
            if info := getattr(jaxpr, "debug_info", None):
                return Call(name, info.func_filename, info.func_lineno)
    return Call(name)
