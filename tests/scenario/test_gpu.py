"""Jobs that tests/gpu/record.py captured on a GPU, held against what they printed."""

import json
import os
from pathlib import Path

import pytest
from rig import FIXTURES, ROOT
from torch_scenarios import answer, section

RECORDS = Path(os.environ.get("COMPILOG_GPU_RECORDS", FIXTURES / "gpu"))
TRUTH = json.loads((RECORDS / "truth.json").read_text())


@pytest.fixture(scope="module")
def store(module_collector):
    for name in TRUTH:
        module_collector.cli("import", RECORDS / f"{name}.bundle")
    assert module_collector.status()["derive_failures"] == 0
    return module_collector


def findings(store, name):
    """The jobs share code and have a cache each, so they all miss."""
    return [each for each in answer(store, "report", name)["findings"] if each["kind"] != "miss"]


def count(store, name, view, condition):
    query = f"""SELECT count(*) FROM {view}
                WHERE run_id = (SELECT id FROM runs WHERE name = :name) AND {condition}"""
    return store.value(query, name=name)


def mark_at(finding):
    """The comment on the finding's line."""
    program = ROOT / "tests/gpu/programs" / Path(finding["user_file"]).name
    return program.read_text().splitlines()[finding["user_line"] - 1].partition("  # ")[2]


def test_counts_are_pytorchs_own(store):
    for name, truth in TRUTH.items():
        assert answer(store, "report", name)["complete"], name
        if "counters" not in truth or name == "ddp":  # Its truth is that of one rank.
            continue
        # PyTorch begins one empty capture of its own, for its pool of memory.
        recordings = max(0, truth["capture_begin"] - 1)
        assert count(store, name, "cudagraphs", "activity = 'recorded'") == recordings, name
        for state in ("hit", "miss"):
            lookups = count(store, name, "cache_lookups", f"cache || state = 'fx_graph{state}'")
            assert lookups == truth["counters"].get("inductor", {}).get(f"fxgraph_cache_{state}", 0)


@pytest.mark.parametrize(
    "name",
    [
        *("cold", "warm", "fsdp", "exported", "whole", "training", "few_sizes"),
        *("layers", "trained_layers", "served_models"),
    ],
)
def test_a_sound_job_has_no_finding(store, name):
    assert findings(store, name) == []


def test_a_job_that_asks_for_no_cuda_graph_has_none_split(store):
    assert count(store, "cold", "cudagraphs", "true") == 0


@pytest.mark.parametrize(
    ("name", "cause", "subject"),
    [
        ("mutated", "mutated_inputs", "step"),
        ("on_cpu", "cudagraph_partition", "step"),
        ("unsafe_op", "cudagraph_partition", "step"),
        ("on_cpu_whole", "cpu_tensor", "step"),
        ("unsafe_op_whole", "incompatible_op", "step"),
        ("moved", "cudagraph_input_moved", "Linear.forward"),
        ("overwritten", "cudagraph_overwritten", "step"),
        ("accumulated", "cudagraph_overwritten", "accumulated"),
        ("carried", "cudagraph_overwritten", "step"),
        ("unrecordable", "cudagraph_capture", "<lambda>"),
        ("generate", "static_cache", "LlamaForCausalLM.forward"),
        ("windows", "size_varies", "flex_attention"),
        ("out_of_memory", "out_of_memory", "step"),
        ("two_devices", "device_mismatch", "step"),
        ("shared_memory", "shared_memory", "multiply"),
        ("shared_memory_attention", "shared_memory", "step"),
        ("dtype", "gpu_dtype", "step"),
    ],
)
def test_a_finding_has_its_cause_and_the_users_line(store, name, cause, subject):
    found = [(each["cause"], each["subject"], mark_at(each)) for each in findings(store, name)]
    assert (cause, subject, name.removesuffix("_whole")) in found
    assert {each[0] for each in found} == {cause}


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("new_sizes", "cudagraph_new_sizes"),
        ("moved", "cudagraph_input_moved"),
        ("pending_backward", "cudagraph_no_backward"),
        ("overwritten", "cudagraph_overwritten"),
        ("accumulated", "cudagraph_overwritten"),
        ("carried", "cudagraph_overwritten"),
        ("unrecordable", "cudagraph_capture"),
        ("generate", "static_cache"),
        ("shared_memory", "shared_memory"),
        ("shared_memory_attention", "shared_memory"),
        ("dtype", "gpu_dtype"),
        ("specialized", "triton_specialization"),
        ("aligned", "triton_alignment"),
    ],
)
def test_a_remedy_cures_its_finding_and_keeps_the_result(store, name, cause):
    [found] = (each for each in findings(store, name) if each["cause"] == cause)
    assert found["remedy"]["kind"]
    plain, edited = TRUTH[name], TRUTH[f"{name}-edited"]
    assert cause not in [each["cause"] for each in findings(store, f"{name}-edited")]
    assert (edited["status"], edited["result"]) == (0, plain.get("result", edited["result"]))
    if found["kind"] == "cudagraph_rerecord":
        assert edited["capture_begin"] == 2 < plain["capture_begin"]


def test_an_overwritten_gradient_is_told_from_an_output(store):
    remedies = (findings(store, name)[0]["remedy"]["text"] for name in ("accumulated", "carried"))
    assert [("zero_grad" in text, "clone" in text) for text in remedies] == [(1, 0), (0, 1)]


def test_no_edit_is_offered_for_a_cache_that_a_library_makes_anew(store):
    [found] = findings(store, "generate-edited")
    assert (found["cause"], found["remedy"]) == ("cudagraph_input_moved", None)


def test_a_backward_goes_by_the_name_of_its_module(store):
    [row] = section(answer(store, "report", "trained_layers"), "CUDA graphs")
    assert row["text"] == "Linear.forward: 16 recordings"


@pytest.mark.parametrize(
    ("name", "kind"), [("bad_index", "failure"), ("bad_index_uncompiled", "exception")]
)
def test_a_late_fault_blames_no_kernel_until_launches_wait(store, name, kind):
    [late] = findings(store, name)
    assert (late["cause"], "triton_" in late["detail"]) == ("gpu_fault", False)
    assert "CUDA_LAUNCH_BLOCKING=1" in late["remedy"]["text"]
    assert not late["command"].startswith("repro")
    store.cli("check", name, "--max-failures", "0", status=1)
    [exact] = findings(store, f"{name}-blocking")
    assert (exact["kind"], mark_at(exact), exact["remedy"]) == (kind, name, None)


def test_a_miss_is_traced_to_the_matmul_precision(store):
    assert "0 missed" in store.cli("why-miss", "warm").stdout
    assert "-> ('tf32'," in store.cli("why-miss", "tf32", "--against", "warm").stdout


def test_ddp_is_told_from_code_outside_dynamo(store):
    [bypass] = findings(store, "ddp")
    assert (bypass["ranks"], bypass["detail"].startswith("DDP split")) == ([0, 1], True)


def test_each_round_of_tritons_autotuner_has_its_winner(store):
    query = """SELECT winner FROM kernels WHERE activity = 'autotune'
               AND run_id = (SELECT id FROM runs WHERE name = 'tuned') ORDER BY id"""
    assert [winner for (winner,) in store.rows(query)] == TRUTH["tuned"]["result"]["winners"]
    [found] = findings(store, "tuned")
    assert (found["cause"], found["subject"], found["count"]) == ("autotuning", "double", 12)


def test_an_aoti_compile_is_placed_in_the_users_code(store):
    assert count(store, "exported", "compiles", "entry = 'aoti' AND file GLOB '*/training.py'") == 1


@pytest.mark.parametrize(("name", "state"), [("jax-cold", "miss"), ("jax-warm", "hit")])
def test_jax_compiles_are_those_that_it_counted(store, name, state):
    assert TRUTH[name]["platform"] == "gpu"
    assert count(store, name, "cache_lookups", f"state = '{state}'") == TRUTH[name]["compiles"]
    assert [each["cause"] for each in findings(store, name)] == ["jax_shape"]
