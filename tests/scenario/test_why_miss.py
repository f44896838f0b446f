"""why-miss names the one thing that changed, and tells the kinds of miss apart."""

import pytest
from rig import corpus
from torch_scenarios import BUNDLED, Process, answer, load, tensor

FUSION = "inductor_config[max_fusion_size]: 64 -> 32"


def causes(collector, *words):
    """Each cause, with what changed and the number of lookups that share it."""
    return [
        (c["cause"], [f"{x['label']}: {x['summary']}" for x in c["changes"]], len(c["lookups"]))
        for c in answer(collector, "why-miss", *words)["causes"]
    ]


def writes(process, directory):
    return process.log("inductor_output_code", {"filename": f"{directory}/ab/cab.py"}, "code")


@pytest.fixture
def compiled(module_collector, request):
    """Sends a run that compiled one function, which no other test has, with these key parts."""

    def send(run, *keys, **where):
        process = Process(run)
        for number, parts in enumerate(keys):
            process.start(f"0/{number}", request.node.name, **where).lookup(
                test=request.node.name, **parts
            ).finish()
        process.send(module_collector)
        return causes(module_collector, run)

    return send


@pytest.mark.parametrize(
    ("version", "changed"), [("2.13.0", "cache_miss_config_logs"), ("2.8.0", "cache_miss_config")]
)
def test_a_real_change_of_one_setting_is_one_line(collector, version, changed):
    for name in (changed, "train_warm", "train_cold"):  # Not the order in which they ran.
        load(collector, name, BUNDLED / version / name)
    assert causes(collector, changed) == [("changed", [FUSION], 3)]
    assert causes(collector, "train_cold") == [("first_compile", [], 3)]
    assert "Every lookup hit" in collector.cli("why-miss", "train_warm").stdout
    backwards = collector.cli("why-miss", "train_cold", "--against", changed).stdout
    assert "inductor_config[max_fusion_size]: 32 -> 64" in backwards


def test_the_fx_components_stand_in_for_empty_ones(collector):
    load(collector, "cold", BUNDLED / "2.13.0/train_cold")
    load(collector, "changed", corpus("torch", "2.13.0", "cache_miss_config"))
    assert causes(collector) == [("changed", [FUSION], 3)]
    assert answer(collector, "why-miss")["causes"][0]["from_fx_components"]


def test_another_pytorch_is_the_whole_cause(collector):
    load(collector, "old", BUNDLED / "2.8.0/train_cold")
    load(collector, "new", BUNDLED / "2.13.0/train_cold")
    assert causes(collector, "new", "--against", "old") == [
        ("changed", ["torch_version: PyTorch is another version or build"], 3)
    ]


def test_bypasses_fold_by_reason(module_collector):
    load(module_collector, "bypass", BUNDLED / "2.13.0/cache_bypass")
    found = answer(module_collector, "why-miss", "bypass")["causes"]
    assert [(c["cause"], len(c["lookups"])) for c in found] == [
        ("bypass", 1),
        ("bypass", 2),
        ("first_compile", 1),
    ]
    assert found[1]["reason"] == "Unsupported post grad custom pass"


def test_an_input_shows_only_the_fields_that_changed(compiled):
    assert compiled("input 1", {}) == [("first_compile", [], 1)]
    assert compiled("input 2", {"input": tensor("float64")}) == [
        ("changed", ["example_inputs[0]: dtype float32 -> float64"], 1)
    ]
    assert compiled("input 3", {"input": tensor("float64", rows=9)}) == [
        ("changed", ["example_inputs[0]: shape [4, 2] -> [9, 2]"], 1)
    ]


def test_a_changed_graph_shows_as_a_diff_even_after_its_file_was_edited_and_moved(
    compiled, module_collector
):
    compiled("graph 1", {})
    compiled("graph 2", {"gm": "x = sin(x)\ny = tan(x)"}, file="/elsewhere/model.py", line=8)
    assert (
        "      x = sin(x)\n     -y = cos(x)\n     +y = tan(x)\n"
        in module_collector.cli("why-miss").stdout
    )


def test_a_long_value_shows_only_around_its_change(compiled):
    long = ", ".join(f"pass_{n}" for n in range(40))
    compiled("long 1", {"passes": long})
    [(_, [change], _)] = compiled("long 2", {"passes": long.replace("pass_20", "other")})
    old, new = change.split(" -> ")
    assert ("pass_20" in old, "other" in new, len(change) < 160) == (True, True, True)


def test_the_same_key_and_a_guard_miss_are_told_apart(compiled):
    compiled("same 1", {})
    assert compiled("same 2", {}) == [("same_key", [], 1)]
    assert compiled("same 3", {"detail": "guard_miss"}) == [("guard_miss", [], 1)]


@pytest.mark.parametrize(
    ("earlier", "said"),
    [
        (lambda p: writes(p, "/tmp/job1").finish(), "The cache directory changed: /tmp/job1 -> /c"),
        (lambda p: writes(p, "/c").finish(), "the cache was empty or the entry was evicted"),
        (lambda p: p, "failed or never finished"),
        (lambda p: p.finish(start_time_us=p.clock_us, duration_us=10**9), "had not yet finished"),
        (
            lambda p: p.log("aot_backward_graph", {}, "g").finish(),
            "never ran this graph's backward",
        ),
    ],
)
def test_it_says_why_the_same_key_left_no_entry(module_collector, earlier, said):
    earlier(Process(said).start().lookup(cache="aotautograd", gm=said)).send(module_collector)
    again = Process(f"again {said}").start().lookup(cache="aotautograd", gm=said)
    writes(again, "/c").finish().send(module_collector)
    assert said in module_collector.cli("why-miss").stdout


def test_a_run_of_another_pytorch_or_model_in_between_is_passed_over(compiled):
    compiled("between 1", {"torch_version": "a"})
    compiled("between 2", {"torch_version": "b"})
    compiled("between 3", {"torch_version": "a", "gm": "other", "input": tensor(rows=5)})
    assert compiled("between 4", {"torch_version": "a", "size": "32"}) == [("changed", [FUSION], 1)]


def test_otherwise_the_nearest_run_counts_and_an_older_one_that_differs_less_is_named(
    compiled, module_collector
):
    compiled("nearest 1", {})
    compiled("nearest 2", {"size": "32"})
    [(_, changes, _)] = compiled("nearest 3", {"input": tensor("float64")})
    assert changes[0] == "inductor_config[max_fusion_size]: 32 -> 64"
    said = module_collector.cli("why-miss").stdout
    _, advised = said.split("(nearest 1), differs less:  compilog why-miss")
    assert causes(module_collector, *advised.split()) == [
        ("changed", ["example_inputs[0]: dtype float32 -> float64"], 1)
    ]


def test_each_recompile_is_compared_with_its_own_earlier_self(compiled):
    shapes = [{"input": tensor(rows=rows)} for rows in (2, 3, 4)]
    assert [cause for cause, _, _ in compiled("shapes 1", *shapes)] == [
        "first_compile",
        "changed",
        "changed",
    ]
    assert compiled("shapes 2", *({**shape, "size": "32"} for shape in shapes)) == [
        ("changed", [FUSION], 3)
    ]


def test_another_function_of_the_same_name_is_no_earlier_lookup(module_collector):
    Process("two 1").start("0/0", "forward", line=5).lookup(gm="a").finish().send(module_collector)
    process = Process("two 2").start("0/0", "forward", line=5).lookup("hit", gm="a").finish()
    process.start("1/0", "forward", line=50).lookup(gm="b").finish().send(module_collector)
    assert causes(module_collector, "two 2") == [("first_compile", [], 1)]


def test_ranks_that_miss_side_by_side_share_the_cause(module_collector):
    Process("job 1").start(name="sharded").lookup(gm="sharded").finish().send(module_collector)
    ranks = [Process("job 2", rank=rank) for rank in range(3)]
    for process in reversed(ranks):
        process.start(name="sharded").lookup(gm="sharded", size="32").finish()
    for process in ranks:
        process.send(module_collector)
    assert causes(module_collector, "job 2") == [("changed", [FUSION], 3)]


def test_a_pickled_config_is_opened_by_the_compiles_settings(module_collector):
    for run, value in (("pickle 1", "true"), ("pickle 2", "false")):
        process = (
            Process(run)
            .start(name="pickled")
            .lookup(cache="aotautograd", autograd_config=f"\x02{value}")
        )
        process.finish(functorch_config=f'{{"cse": {value}, "same": 1}}').send(module_collector)
    assert causes(module_collector, "pickle 2") == [
        ("changed", ["autograd_config[cse]: true -> false"], 1)
    ]


def test_it_says_so_when_the_log_cannot_tell(module_collector):
    for run in ("bare 1", "bare 2"):
        process = Process(run).start(name="bare")
        process.artifact("aotautograd_cache_miss", {"key": run, "components": []}).finish().send(
            module_collector
        )
    assert causes(module_collector, "bare 2") == [("unknown", [], 1)]
    assert "compilog run" in module_collector.cli("why-miss", "bare 2").stdout
    Process("none").start().finish().send(module_collector)
    assert "no cache lookup" in module_collector.cli("why-miss", "none").stdout
