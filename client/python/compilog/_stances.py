"""Tells of what torch.compiler.set_stance() does to a call, of which PyTorch logs nothing."""

from __future__ import annotations

import contextlib
import functools
import os
from typing import Any, cast

from . import _stream
from ._imports import when_imported


def _watch_refusals(dynamo: Any) -> None:
    """The stance imports this function, and asks it for the reasons, just before it raises."""
    explain = dynamo.guards.get_and_maybe_log_recompilation_reasons

    @functools.wraps(explain)
    def explain_and_tell(*arguments: Any, **keywords: Any) -> Any:
        reasons = explain(*arguments, **keywords)
        with contextlib.suppress(Exception):
            if keywords["skip_logging"] and dynamo.eval_frame._stance.stance == "fail_on_recompile":
                code = arguments[1].f_code
                data = {"name": code.co_name, "file": code.co_filename, "line": code.co_firstlineno}
                _stream.send("torch", "recompile_refused", data, "\n".join(reasons), "compilog")
        return reasons

    dynamo.guards.get_and_maybe_log_recompilation_reasons = explain_and_tell


@functools.cache
def _tell_of_eager_stance(_pid: int) -> None:
    """Once a process, since a server may take the stance for each request."""
    _stream.send("torch", "eager_stance", {}, None, "compilog")


def _watch_changes(dynamo: Any) -> None:
    change = dynamo.decorators._set_stance

    @functools.wraps(change)
    def change_and_tell(stance: Any) -> Any:
        before = change(stance)
        with contextlib.suppress(Exception):
            if stance.stance == "eager_on_recompile":
                _tell_of_eager_stance(os.getpid())
        return before

    dynamo.eval_frame.skip_code(cast(Any, change_and_tell).__code__)
    dynamo.decorators._set_stance = change_and_tell


def watch() -> None:
    when_imported("torch._dynamo", _watch_refusals)
    when_imported("torch._dynamo", _watch_changes)
