"""JAX programs."""

import itertools
import os

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("XLA_FLAGS", "--xla_gpu_autotune_level=0 --xla_gpu_enable_triton_gemm=false")

import jax
import jax.numpy as jnp
import numpy as np
from cases import fault, healthy


def arrays(width=4096):
    x = np.random.default_rng(0).standard_normal((8192, width), np.float32)
    return jnp.asarray(x[:width] / width**0.5, jnp.bfloat16), jnp.asarray(x, jnp.bfloat16)


@jax.jit
def forward(weights, x):
    for _ in range(8):
        x = x @ weights
    return x


@jax.jit
def train(weights, x):
    loss, slope = jax.value_and_grad(lambda w: ((x @ w) @ w).astype(jnp.float32).var())(weights)
    return weights - 1e-3 * slope, loss


@jax.jit
def pool(x):
    return jnp.tanh(x).mean(0)


@fault("recompilation")
def pools_each_length(fixed):
    (weights, x), lengths = arrays(), itertools.count(65)
    tokens = np.ones((512, 64), np.float32)

    def run():
        for _ in range(4):
            y = forward(weights, x)
            pooled = pool(tokens[: 64 if fixed else next(lengths)])  # cause: pools_each_length
        jax.block_until_ready((y, pooled))

    return run


@fault("launch_bound")
def integrates_without_jit(fixed):
    (weights, x), start = arrays(), jnp.ones(1024)

    def integrate(y):
        for _ in range(150):
            y = y + 0.01 * jnp.sin(y)  # cause: integrates_without_jit
        return y

    solve = jax.jit(integrate) if fixed else integrate

    def run():
        for _ in range(3):
            y, z = forward(weights, x), solve(start)
        jax.block_until_ready((y, z))

    return run


@fault("synchronisation")
def prints_each_loss(fixed):
    first, x = arrays(2048)

    def run():
        weights, losses = first, []
        for _ in range(100):
            weights, loss = train(weights, x)
            losses.append(loss if fixed else float(loss))  # cause: prints_each_loss
        jax.block_until_ready(weights)

    return run


@healthy()
def trains_under_jit():
    first, x = arrays()

    def run():
        weights = first
        for _ in range(40):
            weights, _ = train(weights, x)
        jax.block_until_ready(weights)

    return run
