"""The host waits for the GPU, or cannot launch quickly enough."""

import torch
from cases import fault, healthy
from cases.host._models import GPU, activations, graphed, tower, transformer
from torch import nn
from torch.nn import functional as F


@fault("synchronisation")
def logs_each_gradient_norm(fixed):
    model, x = transformer(6, 2048), torch.randn(8, 1024, 2048, **GPU)

    def run():
        norms = []
        for _ in range(3):
            model.zero_grad()
            model(x).mean().backward()
            for _ in range(4):  # one report for each of four dashboards
                for weights in model.parameters():
                    size = weights.grad.norm()
                    norms.append(size if fixed else size.item())  # cause: logs_each_gradient_norm
        return torch.stack(norms).tolist() if fixed else norms

    return run


@fault("synchronisation")
def checks_each_layer_for_nan(fixed):
    layers, x = tower(8, 2048), activations(8192, 2048)

    @torch.no_grad()
    def run():
        broken = torch.zeros((), dtype=torch.bool, device="cuda")
        for _ in range(60):
            y = x
            for layer in layers:
                y = layer(y)
                if fixed:
                    broken |= y[0].isnan().any()
                elif y[0].isnan().any():  # cause: checks_each_layer_for_nan
                    raise FloatingPointError
        assert not broken

    return run


@fault("synchronisation")
def drops_padding_by_mask(fixed):
    model, x = tower(2, 2048), activations(8192, 2048)
    scores, real = torch.rand(8192, device="cuda"), torch.rand(8192, device="cuda") > 0.2

    @torch.no_grad()
    def run():
        total = torch.zeros((), device="cuda")
        for _ in range(200):
            errors = model(x)[:, 0] - scores
            kept = errors * real if fixed else errors[real]  # cause: drops_padding_by_mask
            total += kept.square().sum()
        return total

    return run


@fault("blocking_copy")
def builds_small_tensors(fixed):
    model, x = tower(2, 2048), activations(8192, 2048)
    schedule = [[1 - step / 400, step / 400] for step in range(200)]

    @torch.no_grad()
    def run():
        every = torch.tensor(schedule, **GPU)
        for step, pair in enumerate(schedule):
            mix = every[step] if fixed else x.new_tensor(pair)  # cause: builds_small_tensors
            head = model(x)[:64]
            blended = head * mix[0] + x[:64] * mix[1]
        return blended

    return run


@fault("allocation")
def empties_the_cache(fixed):
    model, x = tower(6), activations(16384)

    def run():
        for _ in range(6):
            model(x).mean().backward()
            model.zero_grad()
            if not fixed:
                torch.cuda.empty_cache()  # cause: empties_the_cache

    return run


@fault("launch_bound")
def steps_a_small_cell(fixed):
    cell, inputs = nn.GRUCell(256, 256, **GPU), torch.randn(400, 32, 256, **GPU)
    encoder, x = tower(24), activations()

    @torch.no_grad()
    def decode():
        state = inputs[0]
        for token in inputs:
            state = cell(token, state).tanh()  # cause: steps_a_small_cell

    decoder = graphed(decode) if fixed else decode

    @torch.no_grad()
    def run():
        decoder()
        encoder(x)

    return run


@fault("launch_bound")
def averages_weights_one_by_one(fixed):
    model, x = tower(4), activations()
    weights = [torch.randn(512, device="cuda") for _ in range(500)]
    averages = [one.clone() for one in weights]

    @torch.no_grad()
    def run():
        for _ in range(8):
            model(x)
            if fixed:
                torch._foreach_lerp_(averages, weights, 0.01)
                continue
            for mean, new in zip(averages, weights, strict=True):
                mean.mul_(0.99).add_(new, alpha=0.01)  # cause: averages_weights_one_by_one

    return run


@healthy()
def trains_a_transformer():
    model, x = transformer(4, 4096), torch.randn(8, 1024, 4096, **GPU)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5, fused=True)

    def run():
        for _ in range(2):
            F.mse_loss(model(x), x).backward()
            optimizer.step()
            optimizer.zero_grad()

    return run


@healthy()
def reads_the_loss_of_long_steps():
    """It synchronises in every step, which costs next to nothing."""
    model, x = tower(8), activations(16384)

    def run():
        for _ in range(5):
            loss = model(x).mean()
            loss.backward()
            assert loss.item() < 1e6

    return run


@healthy()
def replays_a_graph():
    model, x = transformer(4, 2048), torch.randn(4, 1024, 2048, **GPU)
    replay = graphed(torch.no_grad()(lambda: model(x)))

    def run():
        for _ in range(25):
            replay()

    return run
