"""Cases in Triton, and libraries' kernels that are at a limit of the GPU."""

import triton
import triton.language as tl
from cases import fault, healthy
from cases.kernel._launches import Array, Launches

N = 1 << 26
BIG, HALVES = Array(N), Array(N, "halves")


def launching(kernel, blocks, *arguments, times=30, **constants):
    return Launches(kernel, (blocks,), None, arguments, times, constants=constants)


@triton.jit
def normalise(x, out, row_stride, column_stride, COLUMNS: tl.constexpr):
    row, columns = tl.program_id(0), tl.arange(0, COLUMNS)
    values = tl.load(x + row * row_stride + columns * column_stride)  # cause: column_major_rows
    values = tl.exp(values - tl.max(values, 0))
    tl.store(out + row * COLUMNS + columns, values / tl.sum(values, 0))


@fault("poor_coalescing", block=21)
def column_major_rows(fixed):
    rows, columns = 1 << 15, 2048
    strides = (columns, 1) if fixed else (1, rows)
    return launching(normalise, rows, BIG, BIG, *strides, COLUMNS=columns)


@triton.jit
def fill_channel(x, out, stride, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(x + at, mask=at < n)
    tl.store(out + at * stride, values * 2, mask=at < n)  # cause: interleaved_store


@fault("poor_coalescing", block=21)
def interleaved_store(fixed):
    n = N // 4
    return launching(fill_channel, n // 1024, BIG, Array(6 * n), 1 if fixed else 6, n, BLOCK=1024)


@triton.jit
def iterate(x, out, steps, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    a = tl.load(x + at)
    b = a * 0.5
    for _ in range(steps):  # cause: block_too_large
        a = a * b + 0.25  # cause: block_too_large
        b = b * a + 0.125  # cause: block_too_large
    tl.store(out + at, a + b)


@fault("spills", block=21)
def block_too_large(fixed):
    n, block = 1 << 24, 1024 if fixed else 32768
    return launching(iterate, n // block, BIG, BIG, 32, times=10, BLOCK=block, num_warps=4)


@triton.jit
def add_columns(x, totals, steps, EACH: tl.constexpr, BLOCK: tl.constexpr):
    own = tl.arange(0, BLOCK)
    summed = tl.zeros((BLOCK,), tl.float32)
    for step in range(steps):
        values = tl.load(x + (tl.program_id(0) * steps + step) * BLOCK + own)
        if EACH:
            tl.atomic_add(totals + own % 4, values, sem="relaxed")  # cause: atomic_for_each_value
        else:
            summed += values
    if not EACH:
        columns = tl.sum(tl.reshape(summed, (BLOCK // 4, 4)), 0)
        tl.atomic_add(totals + tl.arange(0, 4), columns, sem="relaxed")


@fault("atomic_contention", block=21)
def atomic_for_each_value(fixed):
    return launching(add_columns, 1024, BIG, Array(4), 8, times=10, EACH=not fixed, BLOCK=512)


@triton.jit
def follow(links, out, steps, stride, CHASE: tl.constexpr, BLOCK: tl.constexpr):
    own = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    at = own
    if CHASE:
        for _ in range(steps):
            at = tl.load(links + at)  # cause: followed_links
    else:
        for step in tl.range(steps, loop_unroll_factor=16):
            at ^= tl.load(links + step * stride + own)
    tl.store(out + own, at)


@fault("dependent_loads", block=21)
def followed_links(fixed):
    stride = 528 * 128
    arguments = (Array(N, "next", stride), Array(stride, "random"), 960, stride)
    return launching(follow, 528, *arguments, CHASE=not fixed, BLOCK=128)


@triton.jit
def sum_rows(x, out, columns, BLOCK: tl.constexpr):
    start = x + tl.program_id(0) * columns + tl.arange(0, BLOCK)
    summed = tl.zeros((BLOCK,), tl.float32)
    for column in tl.range(0, columns, BLOCK, loop_unroll_factor=1):
        summed += tl.load(start + column)  # cause: small_steps
    tl.store(out + tl.program_id(0), tl.sum(summed, 0))


@fault("memory_latency", block=21)
def small_steps(fixed):
    return launching(sum_rows, 512, BIG, Array(512), N // 512, BLOCK=4096 if fixed else 128)


@triton.jit
def add(x, y, out, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = at < n
    tl.store(out + at, tl.load(x + at, mask=inside) + tl.load(y + at, mask=inside), mask=inside)


@healthy(block=21)
def vector_add():
    return launching(add, N // 1024, BIG, BIG, BIG, N, times=60, BLOCK=1024)


@healthy(block=21)
def softmax():
    return launching(normalise, 1 << 15, BIG, BIG, 2048, 1, times=100, COLUMNS=2048)


@triton.jit
def norm(x, weight, bias, out, COLUMNS: tl.constexpr):
    columns = tl.arange(0, COLUMNS)
    at = tl.program_id(0) * COLUMNS + columns
    values = tl.load(x + at).to(tl.float32)
    centred = values - tl.sum(values, 0) / COLUMNS
    scaled = centred * tl.rsqrt(tl.sum(centred * centred, 0) / COLUMNS + 1e-5)
    tl.store(out + at, scaled * tl.load(weight + columns) + tl.load(bias + columns))


@healthy(block=21)
def layer_norm():
    row = Array(4096, "halves")
    return launching(norm, N // 4096, HALVES, row, row, HALVES, times=200, COLUMNS=4096)


@triton.jit
def multiply(a, b, c, n, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr):
    across = n // N
    rows = tl.program_id(0) // across * M + tl.arange(0, M)
    columns = tl.program_id(0) % across * N + tl.arange(0, N)
    inner = tl.arange(0, K)
    total = tl.zeros((M, N), tl.float32)
    for k in range(0, n, K):
        left = tl.load(a + rows[:, None] * n + (k + inner)[None, :])
        right = tl.load(b + (k + inner)[:, None] * n + columns[None, :])
        total = tl.dot(left, right, total)
    tl.store(c + rows[:, None] * n + columns[None, :], total.to(tl.float16))


@healthy(block=21)
def tiled_product():
    tiles = {"M": 128, "N": 256, "K": 64, "num_warps": 8}
    return launching(multiply, 32 * 16, HALVES, HALVES, HALVES, 4096, times=60, **tiles)


@healthy(block=21)
def library_product():
    import torch

    a = torch.randn(8192, 8192, device="cuda", dtype=torch.bfloat16)
    return lambda: [(a @ a).shape for _ in range(12)]


@healthy(block=21)
def library_activation():
    import torch

    x = torch.randn(N, device="cuda")
    return lambda: [torch.relu(x).shape for _ in range(100)]
