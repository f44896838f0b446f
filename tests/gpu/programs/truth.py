"""Runs the case that the command line names, and prints what PyTorch's own memory says of it."""

import json
import sys

import torch
from torch._dynamo.utils import counters

EDITED = "edited" in sys.argv


def count_calls(owner, name, tally):
    original = getattr(owner, name)

    def counted(*arguments, **keywords):
        tally[name] += 1
        return original(*arguments, **keywords)

    tally[name] = 0
    setattr(owner, name, counted)


def main(cases):
    truth = {}
    count_calls(torch.cuda.CUDAGraph, "capture_begin", truth)
    count_calls(torch.cuda.CUDAGraph, "replay", truth)
    torch.manual_seed(0)
    try:
        truth["result"] = cases[sys.argv[1]]()
    finally:
        truth["counters"] = {name: dict(each) for name, each in counters.items() if each}
        print(json.dumps(truth))
