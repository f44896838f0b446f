"""Does each thing that PyTorch prints about by default, and dies of a failed compile."""

import atexit
import os
import threading
import zlib

import torch
import torch._dynamo
import torch.distributed as dist


def top(x):
    return x * x.max().item()  # item


def checksum(x):
    return x + zlib.crc32(b"a")


def scale(x, name):
    return x * len(name)


def polish(x, name):
    return x + len(name)


def soft(x):
    return x.sin()


def merge(a, b):
    return a + b  # mismatch


def broken(graph, inputs):
    raise OSError("no compiler here")


def past_the_limit(function, **options):
    compiled = torch.compile(function, backend="eager", **options)
    for size in range(10):
        compiled(torch.ones(4), "a" * size)


def in_thread(function):
    thread = threading.Thread(target=function)
    thread.start()
    thread.join()


if "RANK" in os.environ:
    dist.init_process_group("gloo")
torch.compile(top, backend="eager")(torch.ones(4))
torch.compile(checksum, backend="eager")(torch.ones(4))
past_the_limit(scale)
with torch._dynamo.config.patch(suppress_errors=True):
    torch.compile(soft, backend=broken)(torch.ones(4))

if "RANK" not in os.environ:
    in_thread(lambda: past_the_limit(polish, fullgraph=True))
    in_thread(lambda: {}["unrelated"])
try:
    torch.compile(lambda a, b: merge(a.cos(), b), backend="eager")(torch.ones(96), torch.ones(80))
except Exception as error:
    if "RANK" in os.environ:
        # Both print before torchrun ends the slower.
        atexit.register(dist.barrier)
    raise RuntimeError("the step failed") from error
