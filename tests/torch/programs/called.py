"""A library's function is compiled, so the user's line is the one that calls it."""

import torch

halve = eval(compile("lambda x: x / 2", "/opt/site-packages/tiny/ops.py", "eval"))


def serve():
    shrink = torch.compile(halve, backend="eager")
    for rows in (2, 3):
        shrink(torch.ones(rows))  # CALL


serve()
