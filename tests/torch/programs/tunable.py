"""A break that a setting removes, in a thread other than the one that imported the config."""

import os
import sys
import threading

os.environ["TORCHINDUCTOR_CACHE_DIR"] = sys.argv[1]

import torch


@torch.compile(backend="inductor")
def scaled(x):
    y = x @ x
    n = x[0, 0].item()
    return y @ y, n


def work():
    y, n = scaled(torch.ones(2, 2, dtype=torch.int64))
    print("result", y.sum().item(), n)


thread = threading.Thread(target=work)
thread.start()
thread.join()
