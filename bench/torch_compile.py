"""Compiles one training step of a small transformer, and prints how many seconds that took."""

import importlib
import time

torch = importlib.import_module("torch")
layer = torch.nn.TransformerEncoderLayer(32, 4, 64, dropout=0.0)
model = torch.compile(torch.nn.Sequential(layer, torch.nn.Linear(32, 8)))
start = time.perf_counter()
model(torch.ones(6, 2, 32)).sum().backward()
print(time.perf_counter() - start)
