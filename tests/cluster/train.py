"""Four ranks, of which the last recompiles. With a file named hang, they then wait for good."""

import pathlib
import signal

import torch
import torch.distributed as dist

dist.init_process_group("gloo")
step = torch.compile(lambda x: x.sin() + 1, backend="eager")
step(torch.ones(4))
step(torch.ones(7 if dist.get_rank() == 3 else 4))
dist.barrier()
if pathlib.Path("hang").exists():
    signal.pause()
dist.destroy_process_group()
