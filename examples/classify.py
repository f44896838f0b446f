"""A tiny BERT with random weights, on batches of several shapes. The README tunes it."""

import torch
from transformers import BertConfig, BertForSequenceClassification

config = BertConfig(hidden_size=32, num_hidden_layers=2, num_attention_heads=2)
model = torch.compile(BertForSequenceClassification(config).eval(), backend="aot_eager")
with torch.no_grad():
    for batch, length in [(8, 12), (8, 20), (5, 31)]:
        model(input_ids=torch.randint(1000, (batch, length)))
