"""A JAX step on a GPU, with three batch sizes."""

import json

import jax
import jax.numpy as jnp
import numpy as np

truth = {"compiles": 0, "platform": jax.default_backend()}


def count(event, _seconds, **_):
    truth["compiles"] += event.endswith("backend_compile_duration")


jax.monitoring.register_event_duration_secs_listener(count)


@jax.jit
def step(weights, x):
    return weights - 0.01 * jax.grad(lambda w: jnp.tanh(x @ w).sum())(weights)


weights = jax.device_put(np.ones((512, 512), "f4"))
for rows in (64, 128, 256, 64):
    weights = step(weights, np.ones((rows, 512), "f4"))
print(json.dumps(truth))
