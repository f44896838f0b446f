"""A function of PyTorch's own is compiled, so the user's line is the one that calls it."""

import torch


def serve():
    shrink = torch.compile(torch.nn.functional.softsign, backend="eager")
    for rows in (2, 3):
        shrink(torch.ones(rows))  # CALL


serve()
