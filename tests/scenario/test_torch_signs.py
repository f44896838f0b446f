"""Records that only a GPU or a fault brings out, and records that a later PyTorch may rename."""

import pytest
from torch_scenarios import BUNDLED, Process, answer, load, section, unpacked

LIMITS = {
    "graph_breaks": "--max-graph-breaks=99",
    "recompiles": "--max-recompiles=99",
    "cache_hit_rate": "--min-cache-hit-rate=0.01",
}


@pytest.mark.parametrize(
    ("name", "old", "new", "hidden"),
    [
        ("graph_breaks", '"dynamo_graph_break_reason"', '"dynamo_break"', "graph_breaks"),
        ("recompiles", '"recompile_reasons"', '"guard_failures"', "recompiles"),
        ("recompiles", '{"artifact": {"name": "recompile_', '{"note": {"name": "', "recompiles"),
        (
            "train_warm",
            '{"name": "aotautograd_cache_hit", "enc',
            '{"name": "hit", "enc',
            "cache_hit_rate",
        ),
        ("compile_failure", '{"compilation_metrics"', '{"metrics"', "failures"),
        ("compile_failure", '"fail_type"', '"failure"', "failures"),
        ("recompiles", '"frame_id"', '"frame"', "all"),
    ],
)
def test_check_passes_no_trace_with_a_renamed_record(collector, tmp_path, name, old, new, hidden):
    [trace] = (BUNDLED / "2.13.0" / name).glob("dedicated*")
    (tmp_path / "renamed.log").write_text(unpacked(trace).replace(old, new))
    limit = LIMITS.get(hidden, "--max-compile-seconds=999")
    assert answer(collector, "check", load(collector, "real", trace), limit)["complete"]
    run = load(collector, "renamed", tmp_path / "renamed.log")
    assert not answer(collector, "check", run, limit, status=1)["complete"]
    query = "SELECT hides FROM gaps WHERE run_id = :run AND gap GLOB 'unread_*'"
    assert (hidden,) in collector.rows(query, run=run)


def test_a_new_record_that_hides_nothing_is_counted_and_fails_no_check(collector):
    process = Process("a").start().log("novelty", {}).log("novelty", {}).artifact("extra", "text")
    process.finish().send(collector)
    [note] = answer(collector, "check", "a", "--max-recompiles=0")["missing"]
    assert note.startswith("3 records ")
    assert "novelty, extra" in note


def findings(collector):
    return {finding["cause"]: finding for finding in answer(collector, "report", "a")["findings"]}


def test_what_pytorch_got_over_in_silence_is_a_finding(collector):
    trace = 'Traceback:\n  File "a.py", line 1, in f\n\nRuntimeError: no kernel for op\n'
    records = {
        "aotautograd_cache_pickle_failure": {"error": "cannot pickle lock", "field": "meta.hook"},
        "precompile_cache_bypass": {"_reason": "a guard cannot be serialized"},
        "dynamo_cache_bypass": {"entry": {}, "missing_backend": "b"},
        "dynamo_cache_exception": {"key": "k", "error": "bad entry"},
        "compile_worker_status": {
            "job_id": 3,
            "elapsed_s": 120.0,
            "phase": "ptxas",
            "worker_pid": 77,
        },
        "compile_worker_sidecar_death": "sidecar pid=76 returncode=-9\n\nlast words",
        "eager_compile_backwards_failure": trace,
        "inductor_spmd_graph_mismatch": "====\nSPMD GRAPH MISMATCH on rank 1\n====",
    }
    process = Process("a").start()
    for name, payload in records.items():
        process.artifact(name, payload)
    process.finish().send(collector)
    found = findings(collector)
    assert {cause: finding["detail"] for cause, finding in found.items()} == {
        "unpicklable_entry": "cannot pickle lock, in meta.hook",
        "precompile_bypass": "a guard cannot be serialized",
        "precompile_backend_missing": "the code of one of its graphs was not saved",
        "precompile_error": "bad entry",
        "worker_stuck": "its phase was ptxas",
        "worker_died": "its exit status was -9",
        "backward_compile_deferred": "RuntimeError: no kernel for op",
        "rank_graphs_differ": "SPMD GRAPH MISMATCH on rank 1",
    }
    assert found["worker_stuck"]["title"].startswith(
        "Compile worker 77 was still on one job after 2m"
    )
    assert "pid 76" in found["worker_died"]["title"]


def test_partitions_and_new_sizes_have_their_lines(collector):
    def say(message, **data):
        process.log("log", 0, message, data={"artifact": "cudagraphs", **data})

    process = Process("a").start()
    for message in (
        "Created 3 graph partitions: 2 cudagraphable, 1 non-cudagraphable",
        "    op1: reason=non gpu ops, ir=ComputedBuffer, fx=aten.add(a, b)",
        '         File "/src/model.py", line 5, in f',
        '         File "/src/layers.py", line 40, in g',
    ):
        say(message, compile_id="0/0")
    process.finish()
    for size in range(18):  # Nine sizes, for each of the two partitions.
        say(f"[0/0] Recording cudagraph tree for symint key {size // 2}")
        process.mark("B", "CUDAGraphNode.record", size * 10, is_backward=False)
        process.mark("E", "CUDAGraphNode.record", size * 10 + 5)
    process.send(collector)
    found = findings(collector)
    split = found["cudagraph_partition"]
    assert (split["detail"], split["file"], split["line"]) == ("non gpu ops", "/src/layers.py", 40)
    assert (found["cudagraph_new_sizes"]["count"], found["cudagraph_new_sizes"]["cost_us"]) == (
        18,
        90,
    )


def recorded(process, times):
    for number in range(times):
        process.mark("B", "CUDAGraphNode.record", number * 10, is_backward=False)
        process.mark("E", "CUDAGraphNode.record", number * 10 + 5)
    return process


def test_printed_misfits_are_no_sign_that_a_weight_was_replaced(collector):
    """Two models that take turns print this on every other call, and are recorded once each."""
    misfit = "[0/0] Re-recording function=partition_0, reason=static input data pointer changed."
    process = Process("a").start().finish()
    for _ in range(10):
        process.log("log", 0, misfit, data={"artifact": "cudagraphs"})
    recorded(process, 2).send(collector)
    assert answer(collector, "report")["findings"] == []

    process.frames[0] |= {"run": "b", "stream": "b" * 32}
    recorded(process, 6).send(collector)
    [found] = answer(collector, "report", "b")["findings"]
    assert (found["cause"], found["count"], found["remedy"]) == ("unknown", 8, None)
    assert found["detail"] == "static input data pointer changed"


def test_functions_that_share_an_id_after_a_reset_keep_their_own_recordings(collector):
    process = Process("a")
    for name, times in (("first", 2), ("second", 3), ("third", 5)):
        recorded(process.start("0/0", name).finish(), times)
    process.send(collector)
    [found] = answer(collector, "report")["findings"]
    assert (found["subject"], found["count"]) == ("third", 5)


def test_a_printed_round_of_tuning_is_the_traces_and_counts_once(collector):
    printed = {"op": "mm", "shapes": "4x4, 4x4", "benchmark_us": 30}
    Process("a", pid=None, context={"format": "torch_logs"}).log("autotune", 0, data=printed).send(
        collector
    )
    process = Process("a").start().mark("B", "mm_template_precompiling", 0)
    process.mark("E", "mm_template_precompiling", 7, metadata='{"exceptions": [{}, {}]}')
    process.mark("B", "mm_template_autotuning", 10, autotune_shape="4x4, 4x4")
    process.mark("E", "mm_template_autotuning", 40).finish().send(collector)
    query = "SELECT name, duration_us, precompile_us, failed_choices, direction FROM kernels"
    assert collector.rows(query) == [("mm", 37, 7, 2, "forward")]


def test_dynamic_inputs_and_pytorchs_own_times_are_listed(collector):
    process = Process("a").start()
    process.artifact("get_local_code_state", "x\n\nset TORCH_COMPILE_DYNAMIC_SOURCES=\"L['y']\"")
    change = {"name": "L['x']", "dim_changed": 0, "cached": "(4,)", "new": "(5,)"}
    process.log(
        "chromium_event", {}, {"name": "automatic_dynamic", "ph": "i", "ts": 1, "args": change}
    )
    process.finish(remote_fx_graph_cache_get_time_us=300_000, guard_latency_us=2500).send(collector)
    report = answer(collector, "report", "a")
    assert sorted((row["text"], row["change"]) for row in section(report, "Inputs that")) == [
        ("L['x'], dimension 0 of f", "(4,) to (5,)"),
        ("L['y']", "from a saved profile"),
    ]
    assert [(row["text"], row["duration_us"]) for row in section(report, "By PyTorch's")] == [
        ("reading and writing remote caches", 300_000),
        ("checking the slowest guards, at each call", 2500),
    ]
