"""Failures that only a GPU gives."""

import torch
import triton
import triton.language as tl
from truth import EDITED, main


def out_of_memory():
    torch.cuda.set_per_process_memory_fraction(0.01)

    @torch.compile  # out_of_memory
    def step(x):
        wide = x[:, None] * x[None, :]
        return wide.sin()

    return step(torch.ones(40_000, device="cuda")).sum().item()


def bad_index():
    @torch.compile
    def step(table, rows):
        return table[rows] * 2  # bad_index

    table = torch.ones(10, 4, device="cuda")
    return [step(table, torch.tensor([0, row], device="cuda")).sum().item() for row in (1, 50)]


def bad_index_uncompiled():
    """The error is the program's own, but CUDA reports it late, in compiled code."""
    step = torch.compile(lambda x: x * 2)
    table = torch.ones(10, 4, device="cuda")
    for row in (1, 50):
        rows = table[torch.tensor([0, row], device="cuda")]  # bad_index_uncompiled
        for _ in range(row**3):
            step(rows)


def two_devices():
    @torch.compile
    def step(x, y):
        return x + y  # two_devices

    return step(torch.ones(4, device="cuda"), torch.ones(4)).sum().item()


@triton.jit
def product(a, b, c, n, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    total = tl.zeros((BLOCK, BLOCK), tl.float32)
    for k in range(0, n, BLOCK):
        total += tl.dot(tl.load(a + i[:, None] * n + k + i), tl.load(b + (k + i[:, None]) * n + i))
    tl.store(c + i[:, None] * n + i, total)


def multiply(x):
    y = torch.zeros_like(x)
    product[(1,)](x, x, y, 1024, 128, num_stages=2 if EDITED else 8)  # shared_memory
    return y


def shared_memory():
    return multiply(torch.ones(1024, 1024, device="cuda", dtype=torch.float16))[0, 0].item()


def shared_memory_attention():
    from torch.nn.attention.flex_attention import flex_attention

    block = 32 if EDITED else 256
    options = {"BLOCK_M": min(block, 128), "BLOCK_N": block, "num_stages": 4}

    @torch.compile  # shared_memory_attention
    def step(x):
        return flex_attention(x, x, x, kernel_options=options)

    return step(torch.ones(1, 1, 512, 256, device="cuda", dtype=torch.bfloat16)).mean().item()


def dtype():
    @torch.compile
    def step(x):
        return (x * 2).to(torch.float16 if EDITED else torch.float8_e4m3fnuz)  # dtype

    return step(torch.ones(8, device="cuda")).float().sum().item()


main(globals())
