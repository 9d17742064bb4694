"""The Triton kernels that the sets `host` and `plain` share."""

import itertools
import time

import triton
import triton.language as tl

# Never the same twice, or Triton's cache on disk would answer.
FRESH = itertools.count(time.time_ns() // 1000 % 10**9)


@triton.jit
def decay(source, step: tl.constexpr, BLOCK: tl.constexpr):
    places = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(source + places, tl.load(source + places) * (1 - 1 / step))


@triton.jit
def add_up(source, sums, each, BLOCK: tl.constexpr):
    total = tl.zeros((BLOCK,), tl.float32)
    for start in range(0, each, BLOCK):
        total += tl.load(source + tl.program_id(0) * each + start + tl.arange(0, BLOCK))
    tl.store(sums + tl.program_id(0), tl.sum(total))
