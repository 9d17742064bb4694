"""CuPy programs, and plain calls of the runtime."""

import itertools
import json
import time
import zlib

import cupy
import cupyx
import numpy as np
from cases import fault, healthy

# Never the same twice, or CuPy's cache on disk would answer.
FRESH = itertools.count(time.time_ns())
SOURCE = """extern "C" __global__ void layer(float* x, int rounds) {
  float own = x[blockIdx.x * 256 + threadIdx.x];
  for (int round = 0; round < rounds; ++round) own = sinf(own) + %s;
  x[blockIdx.x * 256 + threadIdx.x] = own;
}"""
LAYER, X = cupy.RawKernel(SOURCE % 1, "layer"), cupy.empty(1 << 22, "float32")
wait = cupy.cuda.runtime.deviceSynchronize


def model(kernel=LAYER):
    kernel((len(X) // 256,), (256,), (X, np.int32(1000)))


@fault("synchronisation")
def reads_each_loss(fixed):
    loss = X[:1]

    def run():
        for _ in range(20):
            model()
            if not fixed:
                loss.get()  # cause: reads_each_loss
            sum(range(200_000))
        wait()

    return run


@fault("data_loading")
def decompresses_in_a_generator(fixed):
    raw = np.random.default_rng(0).integers(0, 50, 1 << 21, dtype=np.uint8).tobytes()
    shard = zlib.compress(raw, 1)

    def batches():
        for _ in range(10):
            yield raw if fixed else zlib.decompress(shard)  # cause: decompresses_in_a_generator

    def run():
        for _ in batches():  # cause: decompresses_in_a_generator
            model()
        wait()

    return run


@fault("host_work")
def sorts_before_the_first_launch(fixed):
    keys = np.random.default_rng(0).random(1 if fixed else 1 << 20)

    def run():
        np.argsort(keys, kind="stable")  # cause: sorts_before_the_first_launch
        for _ in range(10):
            model()
        wait()

    return run


@fault("host_work")
def writes_json_after_the_last_launch(fixed):
    values = np.random.default_rng(0).random(1 if fixed else 100_000).tolist()

    def run():
        for _ in range(10):
            model()
        wait()
        json.dumps(values)  # cause: writes_json_after_the_last_launch

    return run


@fault("pageable_copies")
def uploads_pageable_batches(fixed):
    batch = (cupyx.empty_pinned if fixed else np.empty)(1 << 24, "float32")
    batch[:], target = 1, cupy.empty(len(batch), "float32")

    def run():
        for _ in range(6):
            target.set(batch)  # cause: uploads_pageable_batches
            model()
        wait()

    return run


@fault("allocation")
def empties_the_pool(fixed):
    pool = cupy.get_default_memory_pool()

    def run():
        for _ in range(20):
            scratch = cupy.empty(1 << 26, "uint8")  # cause: empties_the_pool
            model()
            del scratch
            if not fixed:
                pool.free_all_blocks()  # cause: empties_the_pool
            sum(range(200_000))
        wait()

    return run


@fault("recompilation")
def builds_a_kernel_each_step(fixed):
    def run():
        for _ in range(4):
            kernel = LAYER if fixed else cupy.RawKernel(SOURCE % next(FRESH), "layer")
            kernel.compile()  # cause: builds_a_kernel_each_step
            model(kernel)
        wait()

    return run


@fault("unfused_chain")
def blends_by_hand(fixed):
    x, y = cupy.empty((2, 1 << 24), "float32")

    def blend(x, y):
        return cupy.tanh(x * y + x) * y - x  # cause: blends_by_hand

    step = cupy.fuse(blend) if fixed else blend

    def run():
        for _ in range(8):
            model()
            step(x, y)
        wait()

    return run


@fault("matrix_units_unused")
def multiplies_in_float32(fixed):
    x = cupy.empty((4096, 4096), "float16" if fixed else "float32")

    def run():
        for _ in range(8):
            x @ x  # cause: multiplies_in_float32
        wait()

    return run


@healthy()
def keeps_the_gpu_busy():
    def run():
        for _ in range(40):
            model()
        wait()

    return run
