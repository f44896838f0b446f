"""What only live capture can add, and what it must leave alone."""

import json
import re

import pytest
from live import PROGRAMS, VERSION, by_kind, column, launch, marked_lines, stored, traced
from rig import ROOT


def messages(done):
    """The lines of stderr, without times, pids and addresses."""
    text = re.sub(r"(?m)^(\w)\d+ \S+ +\d+ ", r"\1 ", done.stderr)
    return re.sub(r"0x[0-9a-f]+|\d{6,}", "N", text).splitlines()


def test_breaks_and_the_limit_are_found_without_torch_trace(collector, tmp_path):
    launch(collector, "breaks.py")
    launch(collector, "breaks.py", collect=False, TORCH_TRACE=tmp_path)
    assert by_kind(stored(collector)) == by_kind(traced(tmp_path))
    breaks = collector.rows("SELECT DISTINCT file, line FROM graph_breaks ORDER BY line")
    file = str(PROGRAMS / "breaks.py")
    assert breaks == [(file, line) for line in marked_lines("breaks.py", "BREAK")]
    assert column(collector, "SELECT name FROM recompiles WHERE hit_limit") == ["labelled"]
    refused = column(collector, "SELECT name FROM compiles WHERE status = 'limit'")
    assert refused == ["labelled"] or VERSION < (2, 6)  # That logs no compile for it.
    assert collector.value("SELECT count(*) FROM traced_lines") == 0


def test_a_verbose_trace_shows_the_steps_before_a_break_and_prints_nothing(collector):
    verbose = launch(collector, "breaks.py", flags=["--verbose-trace"])
    assert "TRACE" not in verbose.stderr
    manual = (ROOT / "docs/reference/pytorch.md").read_text()
    (line, source), *_ = collector.rows(re.search(r"```sql\n(.*?)```", manual, re.DOTALL)[1])
    assert line == marked_lines("breaks.py", "BREAK")[0]
    assert 'print("side effect")' in source
    first_attempt = "WHERE compile_id = '0/0' AND attempt = 0 ORDER BY id DESC LIMIT 1"
    assert collector.value(f"SELECT op FROM traced_bytecode {first_attempt}").startswith("CALL")


def test_varied_programs_behave_as_they_do_without_the_hook(collector):
    ours = launch(collector, "variety.py", flags=["--verbose-trace"])
    plain = launch(collector, "variety.py", collect=False)
    assert (ours.stdout, messages(ours)) == (plain.stdout, messages(plain))
    raised = re.findall(r"(\w+) raised", ours.stdout)
    assert raised == ["failed_export", "failed_backend", "refused_break"]
    assert "模型" in column(collector, "SELECT name FROM compiles")
    assert collector.rows("SELECT reason FROM losses UNION SELECT reason FROM rejects") == []
    assert collector.status()["derive_failures"] == 0


def test_the_users_torch_logs_are_unchanged(collector):
    logs = {"TORCH_LOGS": "trace_source,graph_breaks,recompiles", "PYTHONHASHSEED": 0}
    ours = launch(collector, "breaks.py", flags=["--verbose-trace"], **logs)
    assert messages(ours) == messages(launch(collector, "breaks.py", collect=False, **logs))
    printed = ours.stderr.count("TRACE starts_line")
    assert collector.value("SELECT count(*) FROM traced_lines") == printed > 0


def test_no_logging_configuration_stops_capture_or_prints_it(collector):
    done = launch(collector, "reconfigured.py", flags=["--verbose-trace"])
    changes = ("set_logs", "dict_config", "naming_torch", "clearing", "disable")
    names = [f"after_{change}" for change in changes]
    assert column(collector, "SELECT name FROM compiles ORDER BY id") == names
    assert (
        column(collector, "SELECT function FROM traced_lines GROUP BY 1 ORDER BY min(id)") == names
    )
    assert done.stderr == ""


@pytest.mark.parametrize("verbose", [False, True])
def test_compiled_autograd_says_why_it_captured(collector, verbose):
    done = launch(collector, "autograd.py", flags=["--verbose-trace"] * verbose)
    assert (done.stdout, done.stderr) == ("2\n", "")
    first, second = collector.sql("SELECT reason, graph FROM autograd_captures ORDER BY event_id")
    assert "GraphRoot" in first["reason"]
    assert "SigmoidBackward" in second["reason"]
    assert "class CompiledAutograd" in second["graph"]
    dumps = """SELECT count(*) FROM events WHERE kind = 'log' AND payload LIKE '%class Compiled%'
               AND json_extract(data, '$.artifact') = 'compiled_autograd_verbose'"""
    assert collector.value(dumps) == 2 * verbose


def test_run_time_assertions_are_recorded(collector):
    done = launch(collector, "assertions.py", status=1)
    caught, in_thread, in_main = collector.sql("SELECT * FROM errors ORDER BY id")
    assert (caught["type"], caught["message"]) == ("AssertionError", json.loads(done.stdout))
    assert (caught["uncaught"], [caught["line"]]) == (0, marked_lines("assertions.py", "GRAD"))
    for error in (in_thread, in_main):
        assert (error["uncaught"], error["file"]) == (1, str(PROGRAMS / "assertions.py"))
        assert [error["line"]] == marked_lines("assertions.py", "TANGENT")
        assert error["message"].strip() in done.stderr
        named = re.search(r"\[(\d+/\d+)\]", error["message"])
        assert error["compile_id"] == (named and named[1])
        if named and VERSION >= (2, 8):
            assert "ViewAndMutationMeta" in error["forward_metadata"]


def test_the_line_of_a_librarys_function_is_the_one_that_calls_it(collector):
    launch(collector, "called.py")
    lines = column(collector, "SELECT user_line FROM findings WHERE run_id = 1")
    assert lines == marked_lines("called.py", "CALL")
    assert "shrink(torch.ones(rows))  # CALL" in collector.cli("report").stdout
