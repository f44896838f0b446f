"""A small transformer, trained or served in the usual ways."""

import os
import sys

import torch
import torch.distributed as dist
from torch import nn
from torch.nn import functional
from truth import EDITED, main

WIDTH, WORDS = 256, 1000


class Block(nn.Module):
    def __init__(self, dropout):
        super().__init__()
        self.norm, self.mix = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH)
        self.up, self.down = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)
        self.drop = nn.Dropout(dropout)

    def forward(self, x):
        heads = self.mix(self.norm(x)).unflatten(-1, (3, 4, -1)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(*heads, is_causal=True)
        x = x + attended.transpose(1, 2).flatten(2)
        return x + self.drop(self.down(functional.gelu(self.up(x))))


class Model(nn.Module):
    def __init__(self, depth=2, dropout=0.0):
        super().__init__()
        self.embed, self.head = nn.Embedding(WORDS, WIDTH), nn.Linear(WIDTH, WORDS)
        self.blocks = nn.Sequential(*(Block(dropout) for _ in range(depth)))

    def forward(self, words):
        return self.head(self.blocks(self.embed(words)))


def train(model, steps=30, half=False, mode=None, workers=0):
    compiled = torch.compile(model, mode=mode)
    optimizer = torch.optim.AdamW(model.parameters(), 1e-3)
    batches = [torch.randint(WORDS, (8, 64)) for _ in range(steps)]
    for batch in torch.utils.data.DataLoader(batches, None, num_workers=workers):
        words = batch.cuda()
        with torch.autocast("cuda", torch.bfloat16, half):
            loss = functional.cross_entropy(compiled(words).flatten(0, 1), words.flatten())
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    return loss.item()


def plain():
    return train(Model().cuda(), workers=2)


def tf32():
    torch.set_float32_matmul_precision("high")
    return plain()


def half():
    return train(Model().cuda(), half=True)


def dropout():
    return train(Model(dropout=0.1).cuda())


def graphed():
    return train(Model().cuda(), mode="reduce-overhead")


def ranks():
    dist.init_process_group("nccl" if os.environ["WORLD_SIZE"] == "1" else "gloo")
    model = Model().cuda()
    if "sharded" in sys.argv:
        from torch.distributed.fsdp import fully_shard

        for part in (*model.blocks, model):
            fully_shard(part)
    else:
        model = nn.parallel.DistributedDataParallel(model, bucket_cap_mb=2)
    loss = train(model, 10)
    dist.destroy_process_group()
    return loss


def exported():
    words = torch.randint(WORDS, (8, 64), device="cuda")
    program = torch.export.export(Model(1).cuda().eval(), (words,))
    package = torch._inductor.aoti_compile_and_package(program)
    return torch._inductor.aoti_load_package(package)(words).mean().item()


def windows():
    from torch.nn.attention.flex_attention import create_block_mask, flex_attention

    attend, total = torch.compile(flex_attention), 0
    for length in (128, 256, 384):
        mask = create_block_mask(lambda b, h, q, k: q >= k, 1, 1, length, length, "cuda")
        x = torch.randn(1, 2, length, 64, device="cuda", dtype=torch.bfloat16)
        total += attend(x, x, x, block_mask=mask).mean().item()  # windows
    return total


def wrong():
    """A pass spoils one element in a million."""

    def spoil(graph):
        for node in graph.find_nodes(op="call_function", target=torch.ops.aten.clamp_max.default):
            node.update_arg(1, 4.5)

    torch._inductor.config.post_grad_custom_post_pass = spoil
    step = torch.compile(lambda x: x.clamp_max(10.0) * 2)
    return sum(step(torch.randn(1000, 1000, device="cuda")).mean().item() for _ in range(20))


def generate():
    import transformers

    sizes = {"hidden_size": 64, "intermediate_size": 128, "num_attention_heads": 4}
    config = transformers.LlamaConfig(vocab_size=WORDS, num_hidden_layers=2, **sizes)
    model = transformers.LlamaForCausalLM(config).cuda().eval()
    options = {"cache_implementation": "static", "do_sample": False, "pad_token_id": 0}
    options |= {"max_new_tokens": 16, "min_new_tokens": 16}
    if EDITED:
        options["max_cache_len"] = 64
    prompts = [torch.randint(3, WORDS, (1, length), device="cuda") for length in (8, 16, 24, 32)]
    return [model.generate(each, **options)[0, -1].item() for each in prompts]  # generate


if __name__ == "__main__":
    main(globals())
