"""The Triton programs of the `host` set, on rocnb's own arrays, so that they need no PyTorch."""

import time

import triton
import triton.language as tl
from cases import fault, healthy
from cases._triton import FRESH, add_up, decay

import rocnb.hip as hip

hip.use_triton()
SIZE = 1 << 22


@triton.jit
def layer(source, rounds, BLOCK: tl.constexpr):
    places = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    x = tl.load(source + places)
    for _ in range(rounds):
        x = tl.sigmoid(x)
    tl.store(source + places, x)


@triton.jit
def swish(source, BLOCK: tl.constexpr):
    places = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    x = tl.load(source + places)
    tl.store(source + places, x * tl.sigmoid(x))


def model(x, programs=2048):
    layer[(programs,)](x, 1000, BLOCK=SIZE // 2048)


@fault("recompilation")
def passes_the_step_as_a_constant(fixed):
    x = hip.empty(SIZE, "float32")

    def run():
        for _ in range(4):
            model(x)
            step = 100 if fixed else next(FRESH)
            decay[(1024,)](x, step, BLOCK=1024)  # cause: passes_the_step_as_a_constant
        hip.synchronize()

    return run


@fault("synchronisation")
def waits_after_each_launch(fixed):
    x = hip.empty(SIZE, "float32")

    def run():
        for _ in range(20):
            model(x)
            if not fixed:
                hip.synchronize()  # cause: waits_after_each_launch
            time.sleep(0.003)
        hip.synchronize()

    return run


@fault("launch_bound")
def launches_row_by_row(fixed):
    x = hip.empty(SIZE, "float32")

    def run():
        for _ in range(1 if fixed else 1024):
            swish[(1024 if fixed else 1,)](x, BLOCK=2048)  # cause: launches_row_by_row
        model(x)
        hip.synchronize()

    return run


@fault("small_grid")
def adds_up_in_eight_programs(fixed):
    x, sums, programs = hip.empty(SIZE, "float32"), hip.empty(1024, "float32"), 1024 if fixed else 8
    each = SIZE // programs

    def run():
        for _ in range(10):
            model(x)
            add_up[(programs,)](x, sums, each, BLOCK=4096)  # cause: adds_up_in_eight_programs
        hip.synchronize()

    return run


@healthy()
def hides_its_host_work():
    x = hip.empty(SIZE, "float32")

    def run():
        for _ in range(40):
            model(x)
            time.sleep(0.001)
        hip.synchronize()

    return run
