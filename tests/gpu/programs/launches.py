"""Triton kernels that really run."""

import torch
import triton
import triton.language as tl
from truth import EDITED, main


@triton.autotune(
    [triton.Config({"BLOCK": block}, num_warps=4) for block in (64, 256, 1024)], key=["n"]
)
@triton.jit
def double(x, y, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + i, 2 * tl.load(x + i, mask=i < n), mask=i < n)


def doubled(x):
    y = torch.empty_like(x)
    double[lambda meta: (triton.cdiv(len(x), meta["BLOCK"]),)](x, y, len(x))
    return y


def tuned():
    sums = [doubled(torch.ones(n, device="cuda")).sum().item() for n in range(4096, 4288, 16)]
    return {"sums": sums, "winners": [str(each) for each in double.cache.values()]}


def specialized():
    @triton.jit(do_not_specialize=["n"] * EDITED)
    def fill(x, n):
        tl.store(x, n)

    x = torch.zeros(4, device="cuda")
    return [fill[(1,)](x, n) and x[0].item() for n in (1, 16, 17)]


def aligned():
    @triton.jit(do_not_specialize_on_alignment=["x"] * EDITED)
    def bump(x):
        tl.store(x, tl.load(x) + 1)

    x = torch.zeros(4, device="cuda")
    bump[(1,)](x)
    bump[(1,)](x[1:])
    return x.tolist()


main(globals())
