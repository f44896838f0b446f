"""Questions to the collector, each after all that this process has sent."""

from __future__ import annotations

import contextlib
import html
import json
import os
from collections.abc import Iterator, Mapping
from typing import Any

from . import _calls, _command, _stream
from ._error import Error

_OWN_RUN = """SELECT run_id FROM processes
WHERE json_extract(context, '$.instance') = :instance ORDER BY id DESC LIMIT 1"""
_EDGES = f"""SELECT id, run_id FROM events WHERE run_id = ({_OWN_RUN}) AND kind = 'watching'
AND json_extract(data, '$.edge') IN (:first, :last) ORDER BY id DESC LIMIT 2"""


class Report(dict[str, Any]):
    """The keys of `compilog report --format json`. It displays as that command's text."""

    text = ""

    def __repr__(self) -> str:
        return self.text.rstrip()

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))

    def _repr_html_(self) -> str:
        title, _, rest = map(html.escape, repr(self).partition("\n"))
        return f'<pre style="white-space: pre-wrap"><b>{title}</b>\n{rest}</pre>'


def _cell(value: Any) -> Any:
    return bytes.fromhex(value["blob"]) if isinstance(value, dict) else value


def _parameter(value: Any) -> Any:
    """Such as NumPy's numbers, which pandas hands back."""
    if not hasattr(value, "tolist"):
        raise TypeError(f"a parameter cannot be of type {type(value).__name__}")
    return value.tolist()


def sql(query: str, params: Mapping[str, object]) -> list[dict[str, Any]]:
    bound = json.dumps(params, default=_parameter, allow_nan=False)
    _calls.settle()
    done = _command.run("sql", "--sync", "--format", "json", "--params", bound, text=query)
    return [{key: _cell(value) for key, value in row.items()} for row in json.loads(done.stdout)]


def _own_run() -> int:
    rows = sql(_OWN_RUN, {"instance": _stream.instance()})
    if not rows:
        raise Error("the collector has no record of this process; call compilog.attach() first")
    return int(rows[0]["run_id"])


def report(run: int | str | None) -> Report:
    _calls.settle()
    if run is None and _stream.is_open():
        run = _own_run()
    else:
        _command.run("sync")
    named = [] if run is None else ["--", run if isinstance(run, str) else f"id:{run}"]
    line, _, text = _command.run("report", "--format", "both", *named).stdout.partition("\n")
    answer = Report(json.loads(line))
    answer.text = text
    return answer


def limit_words(limits: Mapping[str, float | None], more_recompiles: int = 0) -> list[str]:
    """With no limit at all, the block may neither recompile nor break its graph.

    A graph that may not break may not fall back either.
    """
    given = {name: value for name, value in limits.items() if value is not None}
    known = ("recompiles", "graph_breaks", "fallbacks", "failures", "compile_seconds")
    for name, value in given.items():
        if name not in known or not isinstance(value, (int, float)) or not value >= 0:
            raise ValueError(f"a limit is one of {', '.join(known)}, and a number from 0: {name}")
    given = given or {"recompiles": 0, "graph_breaks": 0}
    if "recompiles" in given:
        given["recompiles"] += more_recompiles
    pairs = ({"fallbacks": 0, **given} if given.get("graph_breaks") == 0 else given).items()
    return [f"--max-{name.replace('_', '-')}={value}" for name, value in pairs]


class Edge:
    """The record at which a block starts or ends. A time would not do: tests freeze the clock."""

    def __init__(self, is_end: bool = False) -> None:
        _calls.settle(is_end)
        self.token = os.urandom(8).hex()
        self.code = _stream.send("python", "watching", {"edge": self.token}, None)


def _scope(first: Edge, last: Edge) -> list[str]:
    if (code := min(first.code, last.code)) < 0:
        raise Error(f"this process's records reach no collector: {os.strerror(-code)}")
    rows = sql(_EDGES, {"instance": _stream.instance(), "first": first.token, "last": last.token})
    run = rows[0]["run_id"] if rows else _own_run()
    if len(rows) < 2:
        raise Error("the collector lacks the record of the block's start or end")
    until, since = (row["id"] for row in rows)
    return [f"id:{run}", f"--pid={os.getpid()}", f"--since-event={since}", f"--until-event={until}"]


def objection(limits: list[str], first: Edge, last: Edge) -> str | None:
    """Why this process was not within its limits between those edges, or None if it was."""
    try:
        scope = _scope(first, last)
        checked = _command.run("check", *scope, "--count-earlier", *limits, may_fail=True)
        if checked.returncode == 0:
            return None
        return f"{checked.stdout}\n{_command.run('report', *scope).stdout}"
    except Error as fault:
        return f"cannot tell what was compiled: {fault}"


@contextlib.contextmanager
def expect(limits: list[str]) -> Iterator[None]:
    __tracebackhide__ = True
    first = Edge()
    yield
    if why := objection(limits, first, Edge(is_end=True)):
        raise AssertionError(why)
