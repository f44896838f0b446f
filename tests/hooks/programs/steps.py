"""Prints the seconds of each stage that a listener of its own hears of."""

import json
import sys

import jax
import jax.numpy as jnp
import numpy as np

jax.monitoring.clear_event_listeners()
jax.monitoring.register_event_duration_secs_listener(
    lambda event, seconds, **more: print(json.dumps([event, seconds, more.get("fun_name")]))
)


@jax.jit  # step
def step(x, params):
    return jax.lax.sin(x) * params["w"]


for size, dtype in [(3, "f4"), (3, "f4"), (int(sys.argv[1]), "f4"), (int(sys.argv[1]), "f2")]:
    step(np.ones(size, dtype), {"w": np.float32(2)})  # call
if "own" in sys.argv:
    for size in range(1, 5):
        jnp.cos(np.ones(size, "f4"))
    jax.eval_shape(step, np.ones(77, "f4"), {"w": np.float32(2)})
if "grad" in sys.argv:
    for size in (5, 6):
        jax.grad(lambda x: step(x, {"w": 2.0})[0])(np.ones(size, "f4"))
if "broken" in sys.argv:
    jax.jit(lambda x: x @ np.ones(7))(np.ones(3))  # fault
