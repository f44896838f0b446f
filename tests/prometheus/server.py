"""A server that warms up, marks that, and meets requests it was not warmed for. Lines pace it."""

import contextlib

import compilog
import torch


def model(x):
    return x.softmax(-1)


def prepare(x, mode):
    return x + len(mode)


def reach(stage):
    print(stage, flush=True)
    input()


served = torch.compile(model, backend="eager")
prepared = torch.compile(prepare, backend="eager")
torch._dynamo.config.recompile_limit = 4
for size in (2, 3):
    served(torch.ones(size, 4))
reach("warmed")
compilog.mark("warm")
served(torch.ones(5, 4))
reach("serving")
served(torch.ones(1, 4))
reach("recompiled")

compilog.mark("trouble")
for number in range(20):
    prepared(torch.ones(2), f"m{number}")
for _ in range(2):
    with torch.compiler.set_stance("fail_on_recompile"):
        served(torch.ones(6, 4))
        try:
            served(torch.ones(2, 4).double())
        except RuntimeError:
            print("refused")
with torch.compiler.set_stance("eager_on_recompile"):
    served(torch.ones(2, 4).half())
with torch._dynamo.config.patch(error_on_recompile=True), contextlib.suppress(RuntimeError):
    served(torch.ones(2, 4).bfloat16())
compilog.mark("late")
prepared(torch.ones(2), "another")
