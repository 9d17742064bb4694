"""Notebook cells with Triton kernels. The lines marked CAUSE load from global memory."""

HELPER = """import triton
import triton.language as tl


@triton.jit
def tile(pointers):
    return tl.load(pointers)  # CAUSE
"""

MATMUL = """@triton.jit
def matmul(a, b, c, size, BLOCK: tl.constexpr):
    rows = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    columns = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    inner = tl.arange(0, 32)
    total = tl.zeros((BLOCK, BLOCK), tl.float32)
    for k in range(0, size, 32):
        left = tl.load(a + rows[:, None] * size + k + inner[None, :])  # CAUSE
        right = tile(b + (k + inner[:, None]) * size + columns[None, :])
        total += tl.dot(left, right)
    tl.store(c + rows[:, None] * size + columns[None, :], total.to(tl.float16))
"""
