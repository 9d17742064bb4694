"""Sampled cells of real libraries in a real kernel, on AMD's SDK, against nullgpu's log."""

import importlib.util
import json

import pytest
from support.backends import ROCM
from support.kernel import start_kernel
from support.truth import assert_matches_log

import rocnb

# Each defines run().
CLIENTS = {
    "cupy": """
import cupy
a = cupy.ones((512, 512), "float32")
def run():
    (a * 2 + 1).sum()
    cupy.cuda.Device().synchronize()
""",
    "jax_rocm7_plugin": """
import jax, jax.numpy as jnp
step, x = jax.jit(lambda x: jnp.tanh(x @ x).sum()), jnp.ones((512, 512))
def run():
    step(x).block_until_ready()
""",
    "triton": """
import triton, triton.language as tl
from support import triton_driver
triton_driver.activate()
@triton.jit
def double(x, BLOCK: tl.constexpr):
    at = x + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(at, tl.load(at) * 2)
tensor = triton_driver.half_tensor(1 << 20)
def run():
    double[(1024,)](tensor, BLOCK=1024)
    rocnb.hip.synchronize()
""",
    "rocblas": """
from ctypes import CDLL, byref, c_float, c_void_p
blas, handle, memory = CDLL("librocblas.so"), c_void_p(), rocnb.hip.empty(1 << 20, "float32")
assert not blas.rocblas_create_handle(byref(handle))
def run():
    one, m = byref(c_float(1)), (c_void_p(memory.__cuda_array_interface__["data"][0]), 1024)
    assert not blas.rocblas_sgemm(handle, 111, 111, 1024, 1024, 1024, one, *m, *m, one, *m)
    rocnb.hip.synchronize()
""",
}
SETTINGS = ("", "--pc-sampling-method host_trap", "--pc-sampling-interval 262144")
INSTALLED = (ROCM / "lib/librocblas.so").exists() and all(
    importlib.util.find_spec(name) for name in CLIENTS if name != "rocblas"
)


@pytest.mark.skipif(not INSTALLED, reason="needs CuPy, JAX, Triton and rocBLAS for ROCm")
@pytest.mark.device(
    only=("nullgpu",),
    log=True,
    nullgpu=(("NULLGPU_KERNELS", "* time=3ms"), ("NULLGPU_SAMPLES_PER_TICK", "32")),
)
@pytest.mark.slow
@pytest.mark.timeout(900)
def test_each_dispatch_and_sample_equals_the_log(backend, tmp_path):
    with start_kernel(backend.environment, tmp_path) as kernel:
        kernel.run("%load_ext rocnb\nimport rocnb, jax")
        for source in CLIENTS.values():
            kernel.run(source + "run()")
            for settings in SETTINGS:
                before = backend.log.stat().st_size
                kernel.run(f"%%rocprof --block 21 {settings}\nrun()\nrun()")
                kernel.run("rocnb.last().save('cell.rocnb')")
                truth = list(map(json.loads, backend.log.read_bytes()[before:].splitlines()))
                assert assert_matches_log(rocnb.open(tmp_path / "cell.rocnb"), truth) > 0
