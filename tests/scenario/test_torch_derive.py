"""The derive scripts: order and slicing do not matter, and odd records do no harm."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import reference_pages
from rig import ROOT
from torch_scenarios import BUNDLED, Process, answer, derived, load

ANSWERS = {
    "compiles": "compile_id, phase, name, status, duration_us",
    "graph_breaks": "compile_id, file, line, reason",
    "recompiles": "compile_id, name, reason, hit_limit",
    "graphs": "compile_id, stage, length(text)",
    "guards": "compile_id, code",
    "errors": "compile_id, type",
    "traced_lines": "compile_id, line, source",
}


def answers(collector, run):
    query = "SELECT {} FROM {} WHERE run_id = :run"
    return {
        v: sorted(collector.rows(query.format(c, v), run=run), key=repr) for v, c in ANSWERS.items()
    }


def test_a_rebuild_gives_the_rows_that_small_batches_gave(new_collector):
    source, collector = new_collector().start(), new_collector().start()
    load(
        source,
        "a",
        BUNDLED / "2.13.0/train_warm",
        BUNDLED / "2.13.0/killed",
        BUNDLED / "2.13.0/compile_failure",
    )
    load(source, "a", *sorted((BUNDLED / "2.5.1/graph_breaks").glob("*log*"), reverse=True))
    for process in source.sql("SELECT id, pid, context FROM processes ORDER BY id DESC"):
        columns = "source, kind, time_us, origin, data, payload"
        events = source.sql(
            f"SELECT {columns} FROM events WHERE process_id = :id", id=process["id"]
        )
        with collector.connect() as client:
            client.send(
                {
                    "hello": 1,
                    "run": "a",
                    "pid": process["pid"],
                    "context": json.loads(process["context"]),
                }
            )
            for number, event in enumerate(events):
                client.send({**event, "data": json.loads(event["data"])})
                if number % 7 == 0:
                    client.sync()
            client.sync()
    before = derived(collector)
    assert len(before["compiles"]) == 1 + 2 + 4 + 9
    collector.cli("rebuild")
    collector.sync()
    assert derived(collector) == before


@pytest.mark.parametrize("name", ["2.5.1/graph_breaks", "2.13.0/graph_breaks", "2.13.0/recompiles"])
def test_a_text_log_adds_to_its_trace_in_either_order_and_doubles_nothing(module_collector, name):
    collector = module_collector
    trace, text = sorted((BUNDLED / name).glob("*log*"))
    alone = answers(collector, load(collector, f"{name} trace", trace))
    text_alone = answers(collector, load(collector, f"{name} text", text))
    for label, first, second in (("a", trace, text), ("b", text, trace)):
        load(collector, name + label, first)
        run = load(collector, name + label, second)
        from_text = ["traced_lines", *["graph_breaks"] * name.startswith("2.5")]
        assert answers(collector, run) == {
            **alone,
            **{view: text_alone[view] for view in from_text},
        }
        strays = """SELECT count(*) FROM (
                        SELECT process_id, compile_id FROM traced_lines WHERE run_id = :run
                        EXCEPT SELECT process_id, compile_id FROM compiles)"""
        assert collector.value(strays, run=run) == 0
        unowned = """SELECT count(*) FROM graph_breaks
                     WHERE compile_row_id NOT IN (SELECT id FROM compiles)"""
        assert collector.value(unowned) == 0
    assert [row[:4] for row in text_alone["compiles"]] == [row[:4] for row in alone["compiles"]]
    assert text_alone["recompiles"] == alone["recompiles"]
    assert text_alone["guards"] == alone["guards"]


def test_spans_nest_by_thread_and_survive_overlap_and_lost_ends(collector):
    process = Process("a").mark("B", "root", 0).mark("B", "other thread", 5, thread=2)
    process.mark("B", "pool", 10).mark("B", "wait", 20).mark("E", "pool", 30).mark("E", "wait", 45)
    process.mark("E", "never begun", 50).mark("B", "never ended", 60).mark("E", "root", 100)
    process.mark("B", "next", 110).mark("E", "other thread", 120, thread=2).send(collector)
    query = """SELECT s.name, p.name AS parent, s.depth, s.duration_us, s.self_us
               FROM spans s LEFT JOIN spans p ON p.id = s.parent_id ORDER BY s.id"""
    assert collector.rows(query) == [
        ("root", None, 0, 100, 25),
        ("other thread", None, 0, 115, 115),
        ("pool", "root", 1, 20, 10),
        ("wait", "root", 1, 25, 25),
        ("never ended", "root", 1, 40, 40),
        ("next", None, 0, None, None),
    ]


def test_a_compile_id_that_repeats_after_a_reset_is_a_new_compile(collector):
    process = Process("a").start(name="f").lookup().finish().start(name="g").lookup("hit").finish()
    process.mark("B", "entire_backward_compile", 5).send(collector)
    query = """SELECT c.name, c.phase, c.status, l.state
               FROM compiles c LEFT JOIN cache_lookups l ON l.compile_row_id = c.id ORDER BY c.id"""
    assert collector.rows(query) == [
        ("f", "forward", "ok", "miss"),
        ("g", "forward", "ok", "hit"),
        ("g", "backward", "unfinished", None),
    ]


def test_texts_and_traced_lines_stay_with_their_compile_after_a_reset(collector):
    trace, text = Process("a"), Process("a", context={"format": "torch_logs"})
    for name in ("f", "g"):
        trace.start(name=name).log("dynamo_output_graph", {}, f"graph of {name}")
        trace.log("dynamo_cpp_guards_str", {}, f"+- EQUALS_MATCH: {name} == 1")
        for artifact, message in (
            ("trace_source", f"TRACE starts_line a.py:1 in {name}"),
            ("output_code", f"Output code: {name}"),
        ):
            text.log("log", 0, message, data={"artifact": artifact, "compile_id": "0/0"})
        trace.finish()
        Process.clock_us += 10_000
    trace.send(collector)
    text.send(collector)
    for view, column, expected in (
        ("graphs", "x.text", ["Output code: {}", "graph of {}"]),
        ("guards", "x.code", ["{} == 1"]),
        ("traced_lines", "x.function", ["{}"]),
    ):
        query = f"SELECT c.name, {column} FROM {view} x JOIN compiles c ON c.id = compile_row_id"
        assert sorted(collector.rows(query)) == [(n, e.format(n)) for n in "fg" for e in expected]
    for row_id, name in collector.rows("SELECT id, name FROM compiles"):
        assert (
            collector.cli("show", str(row_id), "--graph", "dynamo").stdout == f"graph of {name}\n"
        )


def test_repeated_compile_ids_cost_no_more_than_distinct_ones(new_collector):
    def cpu_ticks(frame_of):
        collector, process = new_collector().start(), Process("a")
        for n in range(1500):
            process.start(f"{frame_of(n)}/0").mark("B", "inner", n).mark("E", "inner", n + 1)
            process.log("dynamo_output_graph", {}, "graph").finish()
            process.log("bwd_compilation_metrics", {"duration_us": 1})
        process.send(collector)
        assert collector.value("SELECT count(name) FROM compiles") == 3000
        fields = Path(f"/proc/{collector.pid()}/stat").read_text().split()
        return sum(map(int, fields[13:17]))

    assert cpu_ticks(lambda n: 0) < 3 * cpu_ticks(lambda n: n) + 20


def test_spans_that_never_end_cannot_pile_up(collector):
    process = Process("a")
    for n in range(600):
        process.mark("B", f"span {n}", n)
    process.mark("E", "span 599", 700).mark("E", "span 0", 800).send(collector)
    assert collector.rows("SELECT depth, self_us FROM spans WHERE duration_us") == [(599, 101)]
    assert collector.value("SELECT count(*) FROM d_open_spans") == 511


def test_a_forked_child_uses_its_parents_file_names(collector):
    Process("a", pid=1).log("str", ["/src/a.py", 0]).send(collector)
    Process("a", pid=2, context={"parent_pid": 1}).start(file=0).send(collector)
    Process("a", pid=3).log("str_table", 0, data={"strings": [["/src/b.py", 0]]}).start(
        file=0
    ).send(collector)
    Process("a", pid=4).start(file=0).send(collector)
    assert collector.rows("SELECT file FROM compiles ORDER BY id") == [
        ("/src/a.py",),
        ("/src/b.py",),
        (None,),
    ]


def test_an_exception_joins_its_compile_and_is_not_counted_twice(collector):
    def raised(kind, message):
        data = {
            "type": kind,
            "message": message,
            "file": "/src/train.py",
            "line": 9,
            "uncaught": True,
        }
        return process.log("exception", 0, "Traceback", data=data)

    process = (
        Process("a")
        .start()
        .artifact("aot_forward_graph_fw_metadata", "ViewAndMutationMeta")
        .finish()
    )
    raised("RuntimeError", "wrong tangent in compiled graph [0/0].")
    raised("ValueError", "step [3/10] went wrong")
    process.start("1/0", line=20).finish(fail_type="BackendCompilerFailed", fail_reason="refused")
    raised("BackendCompilerFailed", "refused\n\nSet TORCHDYNAMO_VERBOSE=1").send(collector)
    query = (
        "SELECT type, stage, compile_id, line, uncaught, forward_metadata FROM errors ORDER BY id"
    )
    assert collector.rows(query) == [
        ("RuntimeError", "run", "0/0", 9, 1, "ViewAndMutationMeta"),
        ("ValueError", "run", None, 9, 1, None),
        ("BackendCompilerFailed", "compile", "1/0", 20, 1, None),
    ]


def test_the_example_in_the_page_on_records_is_a_traced_line(collector):
    [example] = re.findall(r"(?m)^    (\{.*)", (ROOT / "docs/reference/records.md").read_text())
    collector.send(json.loads(example))
    assert collector.rows("SELECT compile_id, attempt, file, line, source FROM traced_lines") == [
        ("0/0", 1, "train.py", 18, "y = model(x)")
    ]


def test_what_only_a_gpu_logs(collector):
    skip = "skipping cudagraphs due to cpu device (arg0). Found from : \n"
    skip += '   File "/src/m.py", line 8, in f\n'
    process = Process("a").start().lookup("hit", "aotautograd").lookup("hit")
    process.artifact(
        "triton_kernel_info", {"k0": {"compile_time_us": 70, "autotune_cache_state": "miss"}}
    )
    process.mark("B", "mm_template_autotuning", 10, autotune_shape="4x4").mark(
        "E", "mm_template_autotuning", 40
    )
    process.artifact(
        "inductor_collective_schedule", ["torch.ops.c10d.all_reduce", "torch.ops.c10d.wait"]
    )
    process.finish(
        cudagraph_skip_reason=skip,
        triton_kernel_compile_times_us='[["k0", 70]]',
        aotautograd_remote_cache_hit_count=1,
        inductor_fx_remote_cache_hit_count=0,
    ).send(collector)
    assert collector.rows(
        "SELECT name, activity, duration_us, autotune_cache, detail FROM kernels ORDER BY id"
    ) == [
        ("k0", "compile", 70, "miss", None),
        ("mm", "autotune", 30, None, "4x4"),
    ]
    assert collector.rows("SELECT reason, file, line FROM cudagraph_skips") == [
        ("cpu device (arg0)", "/src/m.py", 8)
    ]
    assert collector.rows("SELECT position, op FROM collectives") == [
        (0, "c10d.all_reduce"),
        (1, "c10d.wait"),
    ]
    assert collector.rows("SELECT tier FROM cache_lookups ORDER BY id") == [("remote",), ("local",)]


def spoiled(value, junk):
    """Copies of a JSON value, with `junk` in place of it and of each of its parts in turn."""
    yield junk
    if isinstance(value, dict):
        for key, part in value.items():
            yield from ({**value, key: each} for each in spoiled(part, junk))
    elif isinstance(value, list) and value:
        yield from ([*value[:-1], each] for each in spoiled(value[-1], junk))


def test_no_odd_value_makes_a_script_or_a_report_fail(collector):
    frame = {"name": "f", "filename": 0, "line": 1}
    process = (
        Process("a", rank=0)
        .log("str", ["a.py", 0])
        .mark("B", "dynamo", 1, compile_id="0/0")
        .start()
    )
    process.log("str_table", 0, data={"strings": [["b.py", 1]]})
    process.log(
        "symbolic_shape_specialization", {"symbol": "s0", "sources": ["x"], "user_stack": [frame]}
    )
    process.log("missing_fake_kernel", {"op": "o"}).log("graph_dump", {"name": "g"}, "text")
    process.artifact(
        "fx_graph_cache_miss", {"key": "k", "components": ["[h] gm: x"], "time_saved_ns": 1}
    )
    process.artifact("recompile_reasons", ["0/0: x"]).artifact(
        "dynamo_graph_break_reason", "Graph break"
    )
    process.artifact("triton_kernel_info", {"k": {"compile_time_us": 1}}).log(
        "dynamo_guards", {}, [{"code": "x"}]
    )
    process.artifact("inductor_collective_schedule", ["a"]).artifact(
        "compiled_autograd_compile_reasons", ["r"]
    )
    process.artifact("inductor_runtime_and_tensor_meta", {"ops": [{"name": "op0"}]})
    process.log("compiled_autograd_graph", {}, "graph").log("dynamo_output_graph", {}, "graph")
    process.log(
        "log",
        0,
        "TRACE starts_line a.py:1 in f",
        data={"artifact": "trace_source", "compile_id": "0/0", "attempt": 0},
    )
    process.log(
        "exception", 0, "text", data={"type": "E", "message": "m", "line": 1, "compile_id": "0/0"}
    )
    metrics = {
        "co_name": "f",
        "co_firstlineno": 1,
        "fail_type": "E",
        "fail_reason": "r",
        "start_time_us": 1,
    }
    metrics |= {
        "restart_reasons": ["r"],
        "dynamo_config": '{"a": 1}',
        "triton_kernel_compile_times_us": '[["k", 1]]',
    }
    process.finish(**metrics, log_format_version=None, cudagraph_skip_reason="r").mark(
        "E", "dynamo", 9
    )

    sound = process.frames[1:]
    for junk in (None, 'not "JSON', -(2**63), 1e300, [[]], {"": {}}):
        for record in sound:
            process.frames += [{**record, "data": each} for each in spoiled(record["data"], junk)]
            is_json = (record["payload"] or " ")[0] in "[{"
            payloads = (
                map(json.dumps, spoiled(json.loads(record["payload"]), junk)) if is_json else []
            )
            process.frames += [{**record, "payload": each} for each in (*payloads, str(junk), None)]
    process.send(collector)
    Process("a", rank=1).start().finish().send(collector)
    Process("b").start().lookup().finish().send(collector)

    assert collector.rows("SELECT script, message FROM raw_derive_failures") == []
    assert len(derived(collector)["compiles"]) > 100
    for command in (
        "report a",
        "why-miss a",
        "why-miss b --against a",
        "ranks a",
        "diff a b --graphs",
        "show a 0/0",
    ):
        assert collector.cli(*command.split(), "--all").stdout
    assert "failed" in collector.cli("check", "a", "--baseline", "b", status=1).stdout


def test_a_config_that_needs_repair_gets_it_each_time(collector):
    process = Process("a")
    for frame in range(3):
        process.start(f"{frame}/0").finish(dynamo_config='{"limit": Infinity}')
    process.send(collector)
    stored = collector.rows("SELECT value FROM configs WHERE scope = 'dynamo'")
    assert stored == [("Infinity",)] * 3


def test_pruning_a_run_removes_what_only_it_used(collector):
    def stored():
        tables = ("d_chunks", "d_configs", "d_settings", "d_setting_names")
        return [collector.value(f"SELECT count(*) FROM {table}") for table in tables]

    Process("a").start().lookup().finish(dynamo_config='{"a": 1}').send(collector)
    before = stored(), derived(collector)
    Process("b").start().lookup(size="32").finish(dynamo_config='{"a": 2, "b": 3}').send(collector)
    assert all(now > was for now, was in zip(stored(), before[0], strict=True))
    collector.request("prune", run_id=collector.value("SELECT id FROM runs WHERE name = 'b'"))
    assert (stored(), derived(collector)) == before


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("'abc' REGEXP 'b.$'", 1),
        ("regexp_extract('a1 b22', 'x(\\d)|b(\\d+)')", "22"),
        ("regexp_extract('a', 'b')", None),
        ("regexp_extract(NULL, 'b')", None),
        ("regexp_all('a\"1 b2', '\\S+\\d')", '["a\\"1","b2"]'),
        ("regexp_replace('abc', 'x*', '-')", "-a-b-c-"),
        ("without_addresses('<function f at 0x7f89e2ef5260> 0xff')", "<function f> 0xff"),
        (
            "without_addresses('___check_obj_id(L[1], 9400000), 140524145121600')",
            "___check_obj_id(L[1], <id>), <id>",
        ),
        (
            "without_addresses('expected 1000000000, actual 0.12345678901234')",
            "expected 1000000000, actual 0.12345678901234",
        ),
        ("digest('a') = digest('a') AND digest('a') != digest('b')", 1),
    ],
)
def test_the_sql_functions(module_collector, call, expected):
    assert module_collector.value(f"SELECT {call}") == expected


def test_a_bad_pattern_is_an_error_that_says_where(module_collector):
    failed = module_collector.cli("sql", "SELECT 'a' REGEXP 'a('", status=1)
    assert "bad regular expression: missing closing parenthesis at byte 2" in failed.stderr


def test_the_cookbook_answers_its_questions_and_stock_sqlite_reads_every_view(collector):
    names = "compiled_autograd compile_failure cache_bypass killed ddp_2rank_diverged"
    names += " recompiles graph_breaks train_cold train_warm cache_miss_config_logs"
    for name in names.split():
        load(collector, name, BUNDLED / "2.13.0" / name)
    found = {path.stem[3:]: collector.rows(path.read_text()) for path in reference_pages.RECIPES}
    assert all(found.values())
    assert found["cost_per_job"][0][1:3] == ("train_cold", 2)
    assert sorted(row[:2] for row in found["cost_per_rank"]) == [(0, 6), (1, 8)]
    assert found["slowest_phases"][0][0] == "compile_file"
    assert sum(row[4] or 0 for row in found["hit_rate"]) == 35
    assert found["bypass_reasons"][0] == ("Unsupported post grad custom pass", 3, 2)
    assert found["key_differences"] == [("inductor_config[max_fusion_size]", "64 | 32")]
    assert found["before_a_break"][0][0:3:2] == (29, "CALL")
    assert [row[2] for row in found["recompile_limit"]] == ["by_constant", "by_shape"]
    assert [row[1] for row in found["effect_of_a_setting"] if row[0] == "loss_of"] == ["32", "64"]
    assert found["unfinished_compiles"][0][2::3] == (
        "victim",
        "pass.post_grad_passes.post_grad_custom_post_pass",
    )

    computed = {path.stem for path in ROOT.glob("sql/**/computed/*.sql")}
    views = {view["view"] for view in answer(collector, "schema")} - computed
    counts = {view: collector.value(f"SELECT count(*) FROM {view}") for view in views}
    collector.stop()
    with closing(sqlite3.connect(collector.database)) as stock:
        seen = {view: len(stock.execute(f"SELECT * FROM {view}").fetchall()) for view in views}
    assert seen == {**counts, "guards": seen["guards"]}
