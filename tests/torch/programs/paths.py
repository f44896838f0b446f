"""Compiles without torch.compile's own spans, and what only loggers tell."""

import logging
import time

import torch
from torch._inductor.cudagraph_utils import log_cudagraph_skip_and_bump_counter


class Counted(torch.nn.Module):
    def forward(self, x):
        count = x.nonzero().shape[0]  # MAKES
        return x + 1 if count > 2 else x  # BRANCHES


class Fixed(torch.nn.Module):
    def forward(self, x):
        return x + torch.ones(4)  # FIXES


def timed(call, *arguments, **keywords):
    start = time.time()
    try:
        call(*arguments, **keywords)
    except Exception:
        print("failed", time.time() - start)
    else:
        print("ok", time.time() - start)


def product(x):
    return helper(x) @ x


def helper(x):
    return x @ x


x = torch.ones(4)
torch.export.export(Fixed(), (x,), strict=False)  # The first one imports much.
timed(torch.export.export, Fixed(), (x,), strict=True)
timed(torch.export.export, Counted(), (x,))
timed(torch.export.export, Fixed(), (x,), dynamic_shapes=({0: torch.export.Dim("b")},))
torch._dynamo.config.enable_aot_compile = True
timed(torch.compile(product, fullgraph=True).aot_compile, ((torch.ones(4, 4),), {}))

log_cudagraph_skip_and_bump_counter("skipping cudagraphs due to mutated inputs (1 instances).")

# As vLLM sets up its loggers, and with the words of its version 0.32.
import vllm.logger  # noqa: E402, F401

logging.getLogger("vllm").propagate = False
logging.getLogger("vllm.compilation.decorators").info(
    "Directly load AOT compilation from path %s", "/c/torch_aot_compile/dc56/rank_0_0/model"
)
