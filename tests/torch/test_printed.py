"""A program's plain stderr, against the trace of the same process."""

import json
import os

from live import PROGRAMS, VERSION, launch, marked_lines
from rig import run

FILE = str(PROGRAMS / "printed.py")
[ITEM], [MISMATCH] = (marked_lines("printed.py", mark) for mark in ("item", "mismatch"))
CRASH = ("TorchRuntimeError", FILE, MISMATCH, "merge", 1)
TORCHRUN = ("-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1")
LOOPBACK = ("--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0")


def capture(collector, tmp_path, *launcher, **variables):
    """Imports the stderr, the trace and both, as runs of those names."""
    trace, log = tmp_path / "trace", tmp_path / "job.log"
    words = (*launcher, "printed.py")
    done = launch(collector, *words, collect=False, status=1, TORCH_TRACE=trace, **variables)
    log.write_text(done.stderr)
    for name, paths in (("text", [log]), ("trace", [trace]), ("both", [log, trace])):
        collector.cli("import", "--name", name, *paths)


def rows(collector, name, columns, view, where=1):
    run_id = "(SELECT id FROM runs WHERE name = :name)"
    query = f"SELECT {columns} FROM {view} WHERE run_id = {run_id} AND {where}"
    return sorted(collector.rows(query, name=name), key=repr)


def report(collector, name):
    return json.loads(collector.cli("report", name, "--format", "json").stdout)


def agree(collector, *query):
    assert rows(collector, "text", *query) == rows(collector, "trace", *query) != []


def assert_nothing_doubles(collector):
    for view in ("compiles", "recompiles", "graph_breaks", "errors"):
        both, trace = (rows(collector, name, "count(*)", view) for name in ("both", "trace"))
        # The trace of 2.5 has no compile at the limit, so only the log has that exception.
        fatal = rows(collector, "text", "id", "errors", "type = 'CacheLimitExceeded'")
        assert both == [(trace[0][0] + len(fatal) * (view == "errors"),)], view
    assert report(collector, "both")["missing"] == report(collector, "trace")["missing"]


def test_the_default_output_of_two_ranks(collector, tmp_path):
    capture(collector, tmp_path, *TORCHRUN, *LOOPBACK)
    errors = "type, file, line, function, uncaught"
    assert rows(collector, "text", errors, "errors", "uncaught") == [CRASH] * 2
    agree(collector, "type", "errors", "severity = 'error'")
    agree(collector, "compile_id, name, line, guard_source", "recompiles", "hit_limit")
    if VERSION >= (2, 8):  # Older warnings give the guard of the oldest entry.
        agree(collector, "reason", "recompiles", "hit_limit")
    agree(collector, "DISTINCT rank", "processes", "rank IS NOT NULL")
    assert rows(collector, "text", "line", "graph_breaks", "line") == [(ITEM,)] * 2
    text, trace = report(collector, "text"), report(collector, "trace")
    assert text["summary"]["recompiles"] == trace["summary"]["recompiles"] == 16
    first = text["findings"][0]
    assert (first["line"], sorted(first["ranks"])) == (MISMATCH, [0, 1])
    assert_nothing_doubles(collector)

    run(os.environ["TLPARSE"], "--no-browser", "-o", tmp_path / "tl", min(tmp_path.glob("trace/*")))
    collector.cli("import", "--name", "jsonl", tmp_path / "tl/raw.jsonl")
    collector.cli("import", "--name", "folder", tmp_path)
    compiles = ("compile_id, name, status, duration_us, start_us", "compiles")
    assert rows(collector, "jsonl", *compiles) == rows(collector, "trace", *compiles, "rank = 0")
    assert rows(collector, "folder", *compiles) == rows(collector, "trace", *compiles)
    assert len(rows(collector, "folder", "id", "errors")) == len(
        rows(collector, "both", "id", "errors")
    )


def test_messages_with_no_pid_or_compile_id(collector, tmp_path):
    capture(collector, tmp_path, TORCH_LOGS="recompiles,graph_breaks", TORCH_LOGS_FORMAT="short")
    agree(collector, "compile_id, name, line, reason, hit_limit", "recompiles")
    if VERSION >= (2, 6):  # Older traces do not say where a graph broke.
        agree(collector, "DISTINCT file, line", "graph_breaks")
    assert len(rows(collector, "text", "id", "graph_breaks")) == 2
    uncaught = rows(collector, "text", "type, file, line, function, uncaught", "errors", "uncaught")
    limit = "FailOnRecompileLimitHit" if VERSION >= (2, 6) else "CacheLimitExceeded"
    assert [row[0] for row in uncaught] == [limit, "TorchRuntimeError"]
    assert uncaught[1] == CRASH
    collector.cli("check", "text", "--max-recompiles", "16", "--max-graph-breaks", "2")
    assert_nothing_doubles(collector)
