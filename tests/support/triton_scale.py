"""A Triton kernel that compiles quickly, and declares its work."""

import os

import triton
import triton.language as tl

os.environ.setdefault("TRITON_DEFAULT_FP_FUSION", "1")  # or Triton 3.9 warns
STORE_LINE = 15


@triton.jit(launch_metadata=lambda grid, metadata, given: {"bytes": 8 * given["n"]})
def scale(x, n, BLOCK: tl.constexpr):
    own = x + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(own, 2 * tl.load(own))
