"""What explains an exception and is not in it: a C compiler's words, and custom operators' code."""

from __future__ import annotations

import ast
import contextlib
import inspect
import os
import re
import subprocess
import sys
import tempfile
import textwrap
from typing import Any, BinaryIO

from . import _owner
from ._imports import when_imported

_MOST_OPERATORS = 64
_SOURCE_MOST_CHARACTERS = 4096
_COMPLAINT = re.compile(r"^.*(?:error:|ld: cannot find ).*", re.MULTILINE)


class _ListeningSubprocess:
    """Stands in for `subprocess` where Triton runs its C compiler, which writes to stderr."""

    complaint = ""

    def __getattr__(self, name: str) -> Any:
        return getattr(subprocess, name)

    def check_call(self, command: Any, **options: Any) -> int:
        with contextlib.ExitStack() as stack:
            # A file, since a compiler cache's server may keep a pipe open for good.
            with contextlib.suppress(OSError):
                if "stderr" not in options:
                    options["stderr"] = stack.enter_context(tempfile.TemporaryFile())
                    stack.callback(self._pass_on, options["stderr"])
            return subprocess.check_call(command, **options)

    def _pass_on(self, file: BinaryIO) -> None:
        with contextlib.suppress(OSError), open(os.dup(2), "wb") as stderr:
            file.seek(0)
            text = file.read()
            found = _COMPLAINT.search(text.decode(errors="replace"))
            self.complaint = found[0][:400] if found else ""
            stderr.write(text)


_listener = _ListeningSubprocess()


def _listen(build: Any) -> None:
    if getattr(build, "subprocess", None) is subprocess:
        build.subprocess = _listener


def _source_of(function: Any) -> str:
    """With the imports and numbers that it uses. Raises if it needs more of its program."""
    source = textwrap.dedent(inspect.getsource(function))
    if len(source) > _SOURCE_MOST_CHARACTERS or not source.startswith("@"):
        raise ValueError(function)
    lines = []
    values = {**function.__globals__, **inspect.getclosurevars(function).nonlocals}
    names = {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}
    for name in sorted((names - set(function.__code__.co_varnames)) & values.keys()):
        value = values[name]
        if inspect.ismodule(value):
            lines.append(f"import {value.__name__} as {name}\n")
        elif type(value) in (bool, int, float):
            lines.append(f"{name} = {value!r}\n")
        elif getattr(value, "__module__", "").partition(".")[0] not in ("torch", "typing"):
            raise ValueError(name)
        elif type(value).__name__ != "CustomOpDef":
            lines.append(f"from {value.__module__} import {value.__name__} as {name}\n")
    return "".join(lines) + source + "\n"


def _operators() -> dict[str, object]:
    """Those that torch.library.custom_op made of the user's own functions."""
    places: dict[str, str] = {}
    sources: dict[str, str] = {}
    definitions = getattr(sys.modules.get("torch._library.custom_ops"), "OPDEFS", {})
    for name, definition in list(definitions.items()):
        with contextlib.suppress(Exception):
            real, fake = definition._init_fn, definition._abstract_fn
            if len(places) < _MOST_OPERATORS and _owner.of_file(inspect.getfile(real)) == "user":
                key = name.replace("::", ".")
                places[key] = f"{fake.__code__.co_filename}:{fake.__code__.co_firstlineno}"
                sources[key] = _source_of(real) + _source_of(fake)
    return {"fake_kernels": places, "operators": sources} if places else {}


def of(message: str, traceback: str) -> dict[str, object]:
    """More keys for an exception's record."""
    data = _operators() if re.search("_inductor|_functorch", traceback) else {}
    if _listener.complaint and "returned non-zero exit status" in message and "triton" in traceback:
        data["printed"] = _listener.complaint
    if os.environ.get("CUDA_LAUNCH_BLOCKING") == "1":
        data["launch_blocking"] = True
    return data


def watch() -> None:
    when_imported("triton.runtime.build", _listen)
