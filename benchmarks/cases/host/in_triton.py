"""Triton kernels that are sound, launched well and badly; and torch.compile.
The saved profiles give each fault by its line number.
"""

import itertools

import torch
import triton
import triton.language as tl
from cases import fault, healthy
from cases._triton import FRESH, add_up, decay
from cases.host._models import GPU, activations, tower


@triton.jit
def swish(source, target, scale, BLOCK: tl.constexpr):
    places = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    x = tl.load(source + places).to(tl.float32)
    tl.store(target + places, x * tl.sigmoid(x) * scale)


@healthy()
def fuses_its_activation():
    layers, x = tower(8), activations(16384)

    @torch.no_grad()
    def run():
        for _ in range(12):
            y = x
            for layer in layers:
                y = layer(y)
                swish[(y.numel() // 2048,)](y, y, 0.5, BLOCK=2048)

    return run


@fault("recompilation")
def passes_the_step_as_a_constant(fixed):
    model, x = tower(24), activations()
    state = torch.ones(1 << 20, device="cuda")

    @torch.no_grad()
    def run():
        for _ in range(4):
            model(x)
            step = 100 if fixed else next(FRESH)
            decay[(1024,)](state, step, BLOCK=1024)  # cause: passes_the_step_as_a_constant

    return run


@fault("recompilation")
def compiles_for_each_length(fixed):
    torch._dynamo.config.recompile_limit = 64
    model, x, lengths = tower(24), activations(), itertools.count(64, 8)
    pool = torch.compile(lambda y: y.softmax(-1).mean(0), backend="aot_eager", dynamic=False)

    @torch.no_grad()
    def run():
        for _ in range(4):
            y = model(x)[: 56 if fixed else next(lengths)]
            pool(y)  # cause: compiles_for_each_length

    return run


@fault("synchronisation")
def waits_after_each_launch(fixed):
    x = torch.randn(1 << 25, **GPU)
    y = torch.empty_like(x)

    def run():
        for _ in range(1000):
            swish[(len(x) // 2048,)](x, y, 0.5, BLOCK=2048)
            if not fixed:
                torch.cuda.synchronize()  # cause: waits_after_each_launch

    return run


@fault("launch_bound")
def launches_row_by_row(fixed):
    model, x = tower(24), activations()
    rows, out = activations(1024, 2048), activations(1024, 2048)
    pairs = list(zip(rows, out, strict=True))

    @torch.no_grad()
    def run():
        for _ in range(3):
            model(x)
            if fixed:
                swish[(1024,)](rows, out, 0.5, BLOCK=2048)
                continue
            for row, target in pairs * 2:
                swish[(1,)](row, target, 0.5, BLOCK=2048)  # cause: launches_row_by_row

    return run


@fault("small_grid")
def adds_up_in_eight_programs(fixed):
    model, x = tower(4), activations()
    values, programs = torch.rand(1 << 26, device="cuda"), 2048 if fixed else 8
    sums, each = torch.empty(programs, device="cuda"), len(values) // programs

    @torch.no_grad()
    def run():
        for _ in range(20):
            model(x)
            add_up[(programs,)](values, sums, each, BLOCK=4096)  # cause: adds_up_in_eight_programs

    return run
