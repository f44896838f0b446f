"""Logs of JAX and XLA, jobs with a log format of their own, and lines that were not understood."""

import json

import pytest
from log_samples import CRASH, MESSAGES, TITLE, frame
from rig import FIXTURES

UTC = ("--tz", "UTC", "--year", "2026")


def sample(name):
    return (FIXTURES / "job_logs" / f"{name}.log").read_text()


class Log:
    def __init__(self, collector, name, text=None):
        self.collector, self.name = collector, name
        if text is not None:
            self.said = collector.cli("import", "--name", name, *UTC, "-", input=text).stderr
        self.report = json.loads(collector.cli("report", name, "--format", "json").stdout)
        summary = self.report["summary"]
        self.totals = summary["compiles"], summary["compile_us"], summary["recompiles"]
        self.findings = [each for each in self.report["findings"] if each["kind"] != "miss"]
        self.gaps = dict(self.rows("gap, text", "gaps", "gap"))

    def rows(self, columns, view, order="id"):
        run = "(SELECT id FROM runs WHERE name = :name)"
        query = f"SELECT {columns} FROM {view} WHERE run_id = {run} ORDER BY {order}"
        return self.collector.rows(query, name=self.name)

    def outcome(self, *limit):
        done = self.collector.cli("check", self.name, "--format", "json", *limit, status=None)
        return json.loads(done.stdout)["outcome"]


@pytest.fixture
def read(module_collector, request):
    return lambda text: Log(module_collector, request.node.name, text)


def headed(head, log):
    """As a handler of Python's writes it, with a head on each message's first line alone."""
    lines = log.splitlines(True)
    opens = ("Finished ", "Compiling ", "TRACING ")
    return "".join(head + line if line.startswith(opens) else line for line in lines)


def test_a_new_shape_is_a_recompile_with_all_its_time(read):
    log = read(sample("jax-shapes"))
    assert log.totals == (3, 12_000_000, 2)
    assert log.rows("cause, reason", "recompiles") == [
        ("jax_shape", "operand 0: [40, 16] -> [56, 16]"),
        ("jax_shape", "operand 0: [56, 16] -> [72, 16]"),
    ]
    assert {each["name"]: each["self_us"] for each in log.report["phases"]} == {
        "jax.trace": 1_500_000,
        "jax.lower": 750_000,
        "jax.compile": 9_750_000,
    }
    assert [log.outcome("--max-compile-seconds", limit) for limit in ("11", "13")] == [
        "failed",
        "ok",
    ]
    assert log.outcome("--max-recompiles", "2") == "ok"


RELEASES = {
    "0.3": (
        (5, 6_010_000, 2),
        [
            ("glide", "jax_weak_type", "operand 1: weakly typed -> strongly typed"),
            ("spread", "jax_dtype", "operand 0: float32 -> bfloat16"),
        ],
    ),
    "0.4": (
        (6, 6_000_000, 3),
        [
            ("glide", "jax_shape", "x: [2, 8] -> [3, 8]"),
            ("scale", "jax_weak_type", "k: weakly typed -> strongly typed"),
            ("shift", "unknown", "No array changed, so a static argument or a setting did"),
        ],
    ),
    "0.6": (
        (8, 8_000_000, 4),
        [
            ("glide", "jax_dtype", "x: float32 -> bfloat16"),
            ("scale", "jax_static", "k: 2 -> 3"),
            ("shift", "jax_static", "static_args[1]: 2 -> 3"),
            ("total", "jax_structure", "args[0]: list of length 1 -> list of length 2"),
        ],
    ),
}


@pytest.mark.parametrize("release", RELEASES)
def test_the_words_of_older_releases(read, release):
    log = read(sample(f"jax-of-{release}"))
    assert (log.totals, log.rows("name, cause, reason", "recompiles")) == RELEASES[release]


OWN_HEAD = "WARNING:2026-03-04 10:00:00,100:jax._src.dispatch:198: "
FORMATS = {
    "own": lambda log: headed(OWN_HEAD, log),
    "absl": lambda log: headed("W0304 10:00:00.100000 140001234567 dispatch.py:198] ", log),
    "named": lambda log: headed("2026-03-04 10:00:00,100 WARNING jax._src.dispatch ", log),
    "loguru": lambda log: headed("2026-03-04 10:00:00.100 | WARNING  | logging:call:1 - ", log),
    "syslog": lambda log: "".join("Mar 4 10:00:00 n7 py[4]: " + x for x in log.splitlines(True)),
    "no-break-spaces": lambda log: headed(OWN_HEAD, log).replace(" ", "\xa0"),
    "indented-output": lambda log: log.replace(" sec\n", " sec\n  step 3\n"),
}


@pytest.mark.parametrize("form", FORMATS)
def test_jax_under_any_format(read, form):
    log = read(FORMATS[form](sample("jax-of-0.6")))
    assert (log.totals, log.rows("name, cause, reason", "recompiles")) == RELEASES["0.6"]
    assert list(log.gaps) == ["jax_log"]


def test_what_two_handlers_print_counts_once(read):
    lines = sample("jax-shapes").splitlines(True)
    log = read("".join(OWN_HEAD + x + "WARNING:jax._src.dispatch:" + x for x in lines))
    assert log.totals == (3, 12_000_000, 2)
    assert log.report["run"]["started_us"] == 1772618400_100000


def test_ranks_that_take_turns_each_have_their_own_history(read):
    lines = sample("jax-shapes").splitlines(True)
    log = read("".join(f"{task}: {line}" for line in lines for task in range(2)))
    assert log.totals == (6, 24_000_000, 4)


def test_a_log_that_grows_by_any_bytes_ends_with_the_same_answers(collector, tmp_path):
    text = sample("jax-of-0.6")[:1500].rpartition("Finished tracing + transforming mul")[0]
    text += "compiling the rest\n" + sample("xla-alarm") + "still compiling\n"
    for size in [*range(80, len(text), 61), None]:
        (tmp_path / "job.log").write_text(text[:size])
        collector.cli("import", "--name", "grown", *UTC, tmp_path / "job.log")
    grown, whole = Log(collector, "grown"), Log(collector, "whole", text)
    assert grown.totals == whole.totals == (2, 2_000_000, 1)
    assert [each["title"] for each in grown.findings] == [each["title"] for each in whole.findings]
    assert grown.gaps["unread_lines"] == whole.gaps["unread_lines"].replace("the log", "job.log")


def test_one_name_with_the_same_arrays_may_be_several_functions(read):
    log = read(sample("jax-shapes").replace("56", "40").replace("72", "40"))
    assert log.totals == (3, 12_000_000, None)
    assert [(each["subject"], each["count"], each["remedy"]) for each in log.findings] == [
        ("roll_out", 2, None)
    ]
    assert log.outcome("--max-recompiles", "0") == "cannot_tell"


def test_a_compile_with_no_end_is_a_gap(read):
    log = read(sample("jax-shapes").rpartition("Finished XLA")[0])
    assert "roll_out" in log.gaps["jax_unended"]
    assert log.outcome("--max-compile-seconds", "9") == "cannot_tell"


def test_the_persistent_caches_troubles(read):
    log = read(sample("jax-cache"))
    assert log.rows("state, key", "cache_lookups") == [
        ("miss", "jit_glide-aa"),
        ("miss", "jit_show-bb"),
        ("hit", "jit_scale-cc"),
    ]
    found = {each["cause"]: (each["subject"], each["detail"]) for each in log.findings}
    assert found.keys() == {"jax_entry_unreadable", "jax_entry_unwritable", "jax_host_callback"}
    assert found["jax_entry_unwritable"] == ("glide", "OSError: [Errno 28] No space left on device")


def test_misses_alone_are_no_hit_rate(read):
    log = read("PERSISTENT COMPILATION CACHE MISS for 'jit_f' with key 'jit_f-aa'\n")
    assert log.outcome("--min-cache-hit-rate", "0.5") == "cannot_tell"


def test_an_alarm_and_its_end_are_one_finding(read):
    log = read(sample("xla-alarm"))
    assert [(each["subject"], each["cost_us"]) for each in log.findings] == [("sweep", 270_000_412)]
    assert log.outcome("--max-compile-seconds", "200") == "failed"
    assert log.outcome("--max-compile-seconds", "300") == "cannot_tell"


def test_an_alarm_in_a_logged_compile_adds_no_time(read):
    begin = "Compiling jit(sweep) with global shapes and types (). Argument mapping: ().\n"
    log = read(begin + sample("xla-alarm") + "Finished XLA compilation of jit(sweep) in 271 sec\n")
    assert (log.totals, len(log.findings)) == ((1, 271_000_000, 0), 1)


def test_alarms_of_each_kind_with_and_without_an_end(read):
    log = read(sample("xla-alarms-of-each-kind"))
    assert {
        (each["cause"], each["subject"], each["line"], each["cost_us"]) for each in log.findings
    } == {
        ("xla_slow_compile", "spread", None, 120_000_000),
        ("xla_slow_compile", None, None, 10_000_000),
        ("xla_constant_folding", None, 12, 65_500_000),
        ("xla_slow_tuning", None, None, 1_750_000),
        ("xla_slow_operation", None, None, 3_630_000_000),
    }
    assert list(log.gaps) == ["jax_log"]


def test_warnings_of_many_sizes_are_one_finding(read):
    log = read(sample("cudagraph-many-sizes"))
    assert [(each["cause"], each["count"]) for each in log.findings] == [
        ("cudagraph_new_sizes", 13)
    ]
    assert list(log.gaps) == ["text_log"]


def test_lookups_alone_have_a_hit_rate(read):
    log = read(sample("lookups-only"))
    assert list(log.gaps) == ["text_log"]
    assert log.outcome("--min-cache-hit-rate", "0.9") == "ok"


def test_lookups_under_a_jobs_own_format(read):
    assert read(sample("lookups-of-each-kind")).rows("cache, state", "cache_lookups") == [
        ("aot_autograd", "hit"),
        ("aot_autograd", "miss"),
        ("fx_graph", "miss"),
        ("aot_autograd", "bypass"),
        ("fx_graph", "bypass"),
    ]


def test_sglangs_workers_each_have_their_own_count(read):
    limit = MESSAGES["limit"].text
    log = read("".join(f"[2026-03-04 10:00:00 DP0 TP{rank} EP0] {limit}\n" for rank in (0, 1)))
    assert log.totals[2] == 16
    assert [each["ranks"] for each in log.findings] == [[0, 1]]


APPS = {
    "sglang": "[2026-03-04 10:00:00 TP0] Scheduler hit an exception: ",
    "comfyui-file": "[2026-03-04 10:00:00.123] ",
    "comfyui-report": "2026-03-04T10:00:00.123456 - ",
    "comfyui-desktop": "[2026-03-04 10:00:00.123] [info]  ",
}


@pytest.mark.parametrize("app", APPS)
def test_a_message_and_a_crash_behind_an_applications_prefix(read, app):
    lead = APPS[app]
    warning = lead.removesuffix("Scheduler hit an exception: ") + MESSAGES["limit"].text
    log = read(f"{warning}\n{lead}{CRASH}")
    assert log.rows("type", "errors") == [("TorchRuntimeError",)]
    assert log.totals[2] == 8


def test_an_exception_that_is_only_named_is_a_gap(read):
    log = read("- **Exception Type:** torch._dynamo.exc.BackendCompilerFailed\n")
    assert ("failures",) in log.rows("hides", "gaps", "gap")


def test_a_break_with_no_head_keeps_its_reason(read):
    log = read(MESSAGES["break"].text + "\n")
    assert log.rows("reason", "graph_breaks") == [("Failed to trace builtin operator",)]


def test_lines_that_were_not_understood_are_counted_and_not_stored(read):
    log = read(
        "use_compile=True, compile: False, cache in /tmp/compile/x\n"
        "[10:00:00] Compiling the decoder for hunter2\n"
        "step 1\n"
        + TITLE
        + frame("/srv/elk/main.py", 3, "<module>")
        + "elk.Error: kernel compilation failed\n"
    )
    assert "holds nothing" not in log.said
    assert log.gaps["unread_lines"].startswith("2 lines of the log look like compiling")
    assert log.gaps["unread_lines"].endswith("lines 2, 5.")
    assert "hunter2" not in str(log.rows("data, payload", "events"))
    assert log.rows("id", "processes") == []


@pytest.mark.parametrize(
    ("line", "outcome"),
    [("Compiling the model...", "ok"), ("Kernel compilation took 95.2 s", "cannot_tell")],
)
def test_such_a_line_hides_only_what_it_speaks_of(read, line, outcome):
    log = read(line + "\n" + "step 1 loss 0.31\n" * 9000 + sample("jax-shapes"))
    assert log.gaps["unread_lines"].endswith("line 1.")
    assert log.outcome("--max-compile-seconds", "13") == outcome
    assert log.outcome("--max-recompiles", "2") == "ok"


def test_a_folders_other_files_are_not_taken_for_logs(module_collector, tmp_path):
    (tmp_path / "README").write_text("How to compile this\n")
    (tmp_path / "job.log").write_text(sample("jax-shapes"))
    assert "README" in module_collector.cli("import", "--name", "folder", tmp_path).stderr
    assert list(Log(module_collector, "folder").gaps) == ["jax_log"]


@pytest.mark.parametrize("nth", range(len(sample("last-lines").splitlines())))
def test_an_exceptions_last_line_alone_is_a_failure(read, nth):
    line = sample("last-lines").splitlines(True)[nth]
    assert read(line).rows("type", "errors") == [(line.split(":")[0].split(".")[-1],)]


def test_what_compilog_run_said_of_the_job_is_no_unread_line(collector):
    said = "compilog: run 1 (train.py): 162 records from 1 process, 1 compile\n"
    collector.cli("import", "-", input="skipping cudagraphs due to cpu device (arg1_1)\n" + said)
    assert "not understood" not in collector.cli("report").stdout
