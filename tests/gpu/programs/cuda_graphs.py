"""Each way in which mode="reduce-overhead" works, records again, or is refused."""

import torch
from truth import EDITED, main

graphed = torch.compile(mode="reduce-overhead")


def ones(*shape):
    return torch.ones(*shape, device="cuda")


def whole():
    @graphed
    def step(x):
        return (x @ x).relu() + 1

    return sum(step(ones(64, 64)).sum().item() for _ in range(20))


def training():
    model = torch.nn.Sequential(torch.nn.Linear(64, 64), torch.nn.GELU(), torch.nn.Linear(64, 1))
    compiled = graphed(model.cuda())
    optimizer = torch.optim.SGD(model.parameters(), 0.01)
    for _ in range(20):
        loss = compiled(ones(8, 64)).square().mean()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    return loss.item()


def new_sizes():
    @graphed
    def step(x):
        return x.sin() * 2

    padded = (16 if EDITED else rows for rows in range(2, 16) for _ in range(3))
    return sum(step(ones(rows, 8))[:2].sum().item() for rows in padded)


def few_sizes():
    @torch.compile(mode="reduce-overhead", dynamic=True)
    def step(x):
        return x.sin() * 2

    return sum(step(ones(rows, 8)).sum().item() for rows in (2, 3) for _ in range(5))


def moved():
    layer = torch.nn.Linear(16, 16).cuda().requires_grad_(False)
    compiled, kept, total = graphed(layer), [], 0
    for _ in range(12):
        if EDITED:
            layer.weight.copy_(ones(16, 16))
        else:
            layer.weight.data = ones(16, 16)
            kept.append(ones(16, 16))  # It takes the old weight's place.
        total += sum(compiled(ones(4, 16)).sum().item() for _ in range(3))  # moved
    return total


def served_models():
    models = [graphed(torch.nn.Linear(16, 16).cuda().requires_grad_(False)) for _ in range(8)]
    return sum(model(ones(4, 16)).sum().item() for _ in range(5) for model in models)


def trained_layers():
    blocks = [graphed(torch.nn.Linear(16, 16).cuda()) for _ in range(8)]
    for _ in range(5):
        x = ones(4, 16).requires_grad_()
        for block in blocks:
            block.zero_grad()
        for block in blocks:
            x = block(x)
        x.sum().backward()
    return x.sum().item()


def layers():
    blocks = [torch.nn.Linear(16, 16).cuda().requires_grad_(False) for _ in range(8)]

    @graphed
    def apply(block, x):
        return block(x).tanh()

    for _ in range(10):
        torch.compiler.cudagraph_mark_step_begin()
        x = ones(4, 16)
        for block in blocks:
            x = apply(block, x)
    return x.sum().item()


def mutated():
    @graphed
    def step(x):
        x.add_(1)  # mutated
        return x * 2

    return sum(step(ones(8)).sum().item() for _ in range(5))


def on_cpu():
    @graphed
    def step(x, table):
        scale = table.cumsum(0)  # on_cpu
        return (x * scale.to(x.device)).sin()

    return sum(step(ones(8), torch.ones(8)).sum().item() for _ in range(5))


def on_cpu_whole():
    torch._inductor.config.graph_partition = False
    return on_cpu()


def nothing_on_gpu():
    @graphed
    def step(x):
        return x @ x

    return sum(step(torch.ones(8, 8)).sum().item() for _ in range(5))


def unsafe_op():
    @torch.library.custom_op("my::peak", mutates_args=(), tags=(torch.Tag.cudagraph_unsafe,))
    def peak(x: torch.Tensor) -> torch.Tensor:
        return x / x.max().item()

    peak.register_fake(torch.empty_like)

    @graphed
    def step(x):
        x = x.sin()
        x = peak(x)  # unsafe_op
        return x.cos()

    return sum(step(ones(8)).sum().item() for _ in range(5))


def unsafe_op_whole():
    torch._inductor.config.graph_partition = False
    return unsafe_op()


def overwritten():
    @graphed
    def step(x):
        return x.sin()  # overwritten

    outputs = [step(ones(8)).clone() if EDITED else step(ones(8)) for _ in range(5)]
    return sum(each.sum().item() for each in outputs)


def pending_backward():
    """No backward pass follows, so PyTorch never replays."""
    compiled = graphed(torch.nn.Linear(16, 16).cuda())
    with torch.set_grad_enabled(not EDITED):
        outputs = [compiled(ones(4, 16)).sum() for _ in range(10)]
    return sum(outputs).item()


def captured_by_hand():
    @torch.compile
    def step(x):
        return x.sin() + 1

    x, graph = ones(8), torch.cuda.CUDAGraph()
    step(x)
    with torch.cuda.graph(graph):
        y = step(x)
    for _ in range(100):
        graph.replay()
    return y.sum().item()


def accumulated():
    model = torch.nn.Linear(16, 16).cuda()
    compiled, optimizer = graphed(model), torch.optim.SGD(model.parameters(), 0.01)
    for each in model.parameters():
        each.grad = torch.zeros_like(each) if EDITED else None
    for number in range(12):
        compiled(ones(4, 16)).mean().backward()  # accumulated
        if number % 4 == 3:
            optimizer.step()
            optimizer.zero_grad(set_to_none=not EDITED)
    return model.bias.sum().item()


def carried():
    @graphed
    def step(state):
        return state.tanh()  # carried

    state = ones(8)
    for _ in range(5):
        state = step(state).clone() if EDITED else step(state)
    return state.sum().item()


def unrecordable():
    tags = (torch.Tag.cudagraph_unsafe,) * EDITED

    @torch.library.custom_op("my::peak", mutates_args=(), tags=tags)
    def peak(x: torch.Tensor) -> torch.Tensor:
        return x / x.max().item()

    peak.register_fake(torch.empty_like)
    step = graphed(lambda x: peak(x.sin()).cos())  # unrecordable
    return sum(step(ones(8)).sum().item() for _ in range(5))


main(globals())
