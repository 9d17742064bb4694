"""The cases of this folder's kernels.hip, and more in Triton."""

from pathlib import Path

import triton
import triton.language as tl
from cases import fault, healthy
from cases.kernel._launches import Array, Launches

N = 1 << 26
BIG, SMALL, RANDOM = Array(N), Array(1 << 22), Array(N, "random")


def cpp(name, fixed, blocks, threads, *arguments, times=20, lds_bytes=0):
    blocks, threads = ((one,) if isinstance(one, int) else one for one in (blocks, threads))
    source = Path(__file__).with_name("kernels.hip")
    kernel = f"{name}_fixed" if fixed else name
    return Launches(kernel, blocks, threads, arguments, times, lds_bytes, source=source)


@fault("poor_coalescing", block=21)
def stencil(fixed):
    return cpp("stencil", fixed, (256, 1024), (32, 8), BIG, BIG, 8192)


@fault("poor_coalescing", block=21)
def chunks(fixed):
    return cpp("chunks", fixed, 1024, 256, BIG, BIG, BIG, N // 2)


@fault("bank_conflicts", block=21)
def tiled_gemm(fixed):
    return cpp("tiled_gemm", fixed, (64, 64), (32, 32), SMALL, SMALL, SMALL, 2048, times=4)


@fault("bank_conflicts", block=21)
def paired_doubles(fixed):
    return cpp("paired_doubles", fixed, 4224, 256, SMALL, SMALL, 512)


@fault("spills", block=21)
def own_histogram(fixed):
    return cpp("own_histogram", fixed, 2048, 256, RANDOM, SMALL, 128)


@fault("dependent_loads", block=21)
def two_hops(fixed):
    links = Array(N, "next", 4096)
    return cpp("two_hops", fixed, 528, 128, links, links, BIG, SMALL, 480)


@fault("divergence", block=21)
def odd_and_even(fixed):
    return cpp("odd_and_even", fixed, 4224, 256, SMALL, SMALL, 1000)


@fault("divergence", block=21)
def triangle(fixed):
    return cpp("triangle", fixed, 4224, 256, SMALL, SMALL, 128)


@fault("atomic_contention", block=21)
def running_maximum(fixed):
    return cpp("running_maximum", fixed, 528, 256, RANDOM, Array(512, "random"), N // 8, times=5)


@fault("barriers", block=21)
def serial_scan(fixed):
    return cpp("serial_scan", fixed, 1056, 256, BIG, BIG, 120, times=10)


@fault("low_occupancy", block=21)
def small_blocks(fixed):
    lds_bytes = 1024 if fixed else 40_000
    return cpp("small_blocks", False, 8448, 64, BIG, BIG, N // 4, times=40, lds_bytes=lds_bytes)


@fault("memory_latency", block=21)
def dot_rows(fixed):
    return cpp("dot_rows", fixed, 512, 256, BIG, SMALL, SMALL, N // 512, times=50)


@healthy(block=21)
def straight_stencil():
    return cpp("stencil", True, (256, 1024), (32, 8), BIG, BIG, 8192, times=50)


@healthy(block=21)
def sparse_rows():
    return cpp("sparse_rows", False, 16000, 256, RANDOM, BIG, SMALL, times=100)


@healthy(block=21)
def complex_product():
    return cpp("complex_product", False, N // 512, 256, BIG, BIG, BIG, times=50)


@triton.jit
def column_sums(x, out, rows, columns, ACROSS: tl.constexpr, DOWN: tl.constexpr):
    own = tl.program_id(0) * ACROSS + tl.arange(0, ACROSS)
    total = tl.zeros((DOWN, ACROSS), tl.float32)
    for first in range(tl.program_id(1) * 1024, (tl.program_id(1) + 1) * 1024, DOWN):
        down = first + tl.arange(0, DOWN)
        at = x + down[:, None] * columns + own[None, :]
        total += tl.load(at, mask=down[:, None] < rows, other=0)  # cause: one_column_each
    tl.store(out + tl.program_id(1) * columns + own, tl.sum(total, 0))


@fault("poor_coalescing", block=21)
def one_column_each(fixed):
    across, down = (64, 32) if fixed else (1, 1024)
    shape = {"ACROSS": across, "DOWN": down}
    return Launches(
        column_sums, (8192 // across, 8), None, (BIG, SMALL, 8192, 8192), constants=shape
    )


@triton.jit
def scatter(x, groups, out, BINS: tl.constexpr, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    where = tl.load(groups + at) % 8 + tl.program_id(0) % (BINS // 8) * 8
    tl.atomic_add(out + where, tl.load(x + at), sem="relaxed")  # cause: few_groups


@fault("atomic_contention", block=21)
def few_groups(fixed):
    shape = {"BINS": 1 << 15 if fixed else 8, "BLOCK": 512}
    return Launches(scatter, (8192,), None, (BIG, RANDOM, SMALL), 5, constants=shape)


@triton.jit
def product(a, b, c, n, M: tl.constexpr, K: tl.constexpr):
    rows = tl.program_id(0) * M + tl.arange(0, M)
    columns, inner = tl.program_id(1) * M + tl.arange(0, M), tl.arange(0, K)
    total = tl.zeros((M, M), tl.float32)
    for k in range(0, n, K):  # cause: one_warp_for_a_tile
        left = tl.load(a + rows[:, None] * n + k + inner[None, :])  # cause: one_warp_for_a_tile
        right = tl.load(b + (k + inner[:, None]) * n + columns)  # cause: one_warp_for_a_tile
        total = tl.dot(left, right, total)  # cause: one_warp_for_a_tile
    tl.store(c + rows[:, None] * n + columns[None, :], total.to(tl.float16))


@fault("spills", block=21)
def one_warp_for_a_tile(fixed):
    halves, shape = Array(1 << 24, "halves"), {"M": 128, "K": 32, "num_warps": 4 if fixed else 1}
    return Launches(product, (32, 32), None, (halves, halves, halves, 4096), 5, constants=shape)


@triton.jit
def gated(x, out, columns, BLOCK: tl.constexpr):
    row, own = tl.program_id(0).to(tl.int64), tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    gate = tl.load(x + row * 2 * columns + own, mask=own < columns).to(tl.float32)
    up = tl.load(x + (row * 2 + 1) * columns + own, mask=own < columns)
    tl.store(out + row * columns + own, gate * tl.sigmoid(gate) * up, mask=own < columns)


@healthy(block=21)
def swiglu():
    halves = Array(N * 2, "halves")
    return Launches(
        gated, (4096, 11), None, (halves, halves, 11008), 100, constants={"BLOCK": 1024}
    )


@healthy(block=21)
def library_attention():
    import torch

    q = torch.randn(4, 32, 4096, 128, device="cuda", dtype=torch.bfloat16)
    attend = torch.nn.functional.scaled_dot_product_attention
    return lambda: [attend(q, q, q).shape for _ in range(8)]
