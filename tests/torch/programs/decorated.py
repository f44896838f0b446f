"""Models behind one decorator, as in transformers. The arguments give a setting, and name them."""

import functools
import sys

import torch
import torch._inductor.config


def checked(forward):
    @functools.wraps(forward)
    def wrapper(self, *arguments):
        return forward(self, *arguments)

    return wrapper


class Encoder(torch.nn.Module):
    @checked
    def forward(self, x):
        return x @ x.T


class Decoder(torch.nn.Module):
    @checked
    def forward(self, x):
        return x.T @ x


size, *names = sys.argv[1:]
torch._inductor.config.max_fusion_size = int(size)
for name in names:
    model = torch.compile(globals()[name]())
    result = model(torch.ones(4, 2, requires_grad=True))
    result.backward(torch.ones_like(result))
