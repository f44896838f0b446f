"""Compiles one training step of a small transformer, and prints this process's CPU seconds."""

import importlib
import time

torch = importlib.import_module("torch")
layer = torch.nn.TransformerEncoderLayer(32, 4, 64, dropout=0.0)
model = torch.compile(torch.nn.Sequential(layer, torch.nn.Linear(32, 8)))
start = time.process_time()
model(torch.ones(6, 2, 32)).sum().backward()
print(time.process_time() - start)
