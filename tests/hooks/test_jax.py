"""The JAX hook, against what a listener of the program's own hears."""

import json

import pytest
from hooked import PROGRAMS, assert_each_remedy_works, launch, line_of, rows
from torch_scenarios import answer

FILE = str(PROGRAMS / "steps.py")


def events(done, name):
    return [
        seconds for event, seconds, _ in map(json.loads, done.stdout.splitlines()) if name in event
    ]


def test_each_stage_has_jaxs_own_time_and_each_retrace_its_reason(collector):
    done = launch(collector, "steps", "steps.py", "4", "own")
    for stage, event in (("trace", "trace_duration"), ("lower", "mlir"), ("compile", "backend")):
        spans = rows(
            collector, "steps", "duration_us", "spans", f"AND name = 'jax.{stage}' ORDER BY id"
        )
        assert [us / 1e6 for (us,) in spans] == pytest.approx(events(done, event), abs=1e-5)
    report = answer(collector, "report")
    assert (report["complete"], report["summary"]["compiles"]) == (
        True,
        len(events(done, "backend")),
    )
    assert sorted((each["name"], each["compiles"]) for each in report["functions"]) == [
        ("JAX's own operations", 4),
        ("step", 3),
    ]
    assert rows(collector, "steps", "reason", "recompiles", "ORDER BY id") == [
        ("x: [3] -> [4]",),
        ("x: float32 -> float16",),
    ]
    [finding] = report["findings"]
    assert (finding["file"], finding["line"]) == (FILE, line_of("steps.py", "step"))
    assert f"{FILE}:{line_of('steps.py', 'call')}" in finding["detail"]


def test_the_persistent_cache_and_the_advice_on_it(collector, tmp_path):
    def start(name, size, **variables):
        done = launch(
            collector, name, "steps.py", size, JAX_COMPILATION_CACHE_DIR=tmp_path, **variables
        )
        states = [
            state for (state,) in rows(collector, name, "state", "cache_lookups", "ORDER BY id")
        ]
        assert (states.count("hit"), done.stderr) == (len(events(done, "retrieval")), "")
        return states

    assert start("first", "4", JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS=999) == ["miss"] * 3
    assert start("second", "4", JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS=0) == ["miss"] * 3
    assert "min_compile_time_secs" in collector.cli("why-miss", "second").stdout
    assert start("third", "5") == ["hit", "miss", "miss"]
    assert "x (shape): [3] -> [5]" in collector.cli("why-miss", "third").stdout


def test_a_failure_has_the_users_line_and_stderr_stays(collector):
    words = ("steps.py", "4", "broken")
    alone = launch(collector, "", *words, collect=False, status=1)
    assert launch(collector, "broken", *words, status=1).stderr == alone.stderr
    [failure, _] = answer(collector, "report")["findings"]
    assert (failure["kind"], failure["line"]) == ("failure", line_of("steps.py", "fault"))
    assert "contracting dimensions" in failure["detail"]


def test_running_out_of_memory_has_that_cause(collector):
    code = "import jax; print(jax.jit(lambda x: jax.numpy.full(2**46, x))(1.0))"
    assert "RESOURCE_EXHAUSTED" in launch(collector, "large", "-c", code, status=1).stderr
    findings = answer(collector, "report")["findings"]
    assert [each["cause"] for each in findings if each["stopped"]] == ["out_of_memory"]


def test_under_grad_a_new_shape_compiles_the_forward_and_the_backward_again(collector):
    launch(collector, "grad", "steps.py", "3", "grad")
    reasons = rows(collector, "grad", "reason", "recompiles", "AND reason LIKE '%[5] -> [6]%'")
    assert (len(reasons), answer(collector, "report")["complete"]) == (2, True)


def test_under_grad_it_cannot_tell_what_no_array_shows(collector):
    code = """
import jax
f = jax.jit(lambda x, k: x * k, static_argnums=1)
jax.grad(f)(1.0, 2)
jax.grad(f)(1.0, 3)
"""
    launch(collector, "grad", "-c", code)
    said = collector.cli("check", "--max-recompiles", "5", status=1).stdout
    assert "does not say whether it had compiled <lambda> before" in said


def test_jaxs_own_functions_recompile_only_under_a_jit_of_the_users(collector):
    code = """
import jax, jax.numpy as jnp, numpy
for size in (2, 3):
    x = numpy.ones(size)
    jax.nn.relu(x), jnp.sort(x), jnp.asarray(x).at[0].add(1), jax.jit(jax.nn.softmax)(x)
"""
    launch(collector, "own", "-c", code)
    assert rows(collector, "own", "name, reason", "recompiles") == [("softmax", "x: [2] -> [3]")]


def test_expect_fails_on_a_retrace_alone(collector):
    code = """
import compilog, jax, numpy
f = jax.jit(lambda x: x + 1)
f(numpy.ones(2))
for size in (2, 3):
    with compilog.expect(recompiles=0):
        f(numpy.ones(size))
    print(size)
"""
    done = launch(collector, "expecting", "-c", code, status=1)
    assert (done.stdout, "The shape of x varies: [2] and [3]" in done.stderr) == ("2\n", True)


def test_each_remedy_works(collector):
    assert_each_remedy_works(collector, "jax_remedies.py", "jax_")


STATES = """
import dataclasses, jax
@dataclasses.dataclass
class State:
    weight: float
    rule: str
jax.tree_util.register_pytree_node(
    State, lambda s: ([s.weight], s.rule), lambda rule, leaves: State(*leaves, rule)
)
step = jax.jit(lambda state: state.weight * 2)
for weight, rule in ((1.0, "sgd"), (2.0, "adam")):
    step(State(weight, rule))
"""


def test_a_changed_static_field_is_not_to_be_padded(collector):
    launch(collector, "states", "-c", STATES)
    assert rows(collector, "states", "cause", "findings") == [("jax_static_field",)]
    assert rows(collector, "states", "reason", "recompiles") == [("state: 'sgd' -> 'adam'",)]


TRAIN_STATE = """
import jax, optax
from flax.training.train_state import TrainState
state = TrainState.create(apply_fn=lambda: 0, params={"w": 1.0}, tx=optax.sgd(0.1))
jax.jit(lambda state: state.params["w"] * 2)(state)
"""


def test_a_miss_names_the_part_of_jaxs_key_and_no_address(collector, tmp_path):
    flag = "--xla_cpu_enable_fast_math=true"
    for name, flags in (("before", ""), ("after", flag)):
        cache = {"JAX_COMPILATION_CACHE_DIR": tmp_path, "XLA_FLAGS": flags}
        launch(collector, name, "-c", TRAIN_STATE, **cache)
    said = collector.cli("why-miss", "after").stdout
    assert f"XLA flags: none -> {flag}" in said
    assert ("state" in said, "computation" in said) == (False, False)
