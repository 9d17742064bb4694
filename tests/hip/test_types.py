"""Kernels with narrow floats and templates, and what a wrong type is told."""

import numpy as np
import pytest

import rocnb
from rocnb.arch.isa import Argument
from rocnb.hip.arguments import Parameter
from rocnb.hip.dtypes import to_bfloat16

SOURCE = """#include <hip/hip_fp16.h>
#include <hip/hip_bf16.h>
#include <cstdint>
template <class T, unsigned N, bool WIDE>
__global__ void scale(T* x, const std::int64_t* __restrict__ at, T by) {
  x[at[threadIdx.x * N]] = __hmul(x[0], by);
}
template __global__ void scale<__half, 4, true>(__half*, const int64_t*, __half);
template __global__ void scale<__hip_bfloat16, 8, false>(
    __hip_bfloat16*, const int64_t*, __hip_bfloat16);
extern "C" __global__ void pairs(__half2* x, __hip_bfloat162* y, uint8_t n) {
  const float2 wide = __half22float2(__hfma2(x[0], x[1], __float2half2_rn(n)));
  y[0] = __float22bfloat162_rn(wide);
  y[1].x = __float2bfloat16(__bfloat162float(y[2].y) + __half2float(hexp(x[2].x)));
}
"""


@pytest.mark.device(only=("sim", "nullgpu", "amd"))
def test_narrow_types_and_templates_launch(gpu):
    hip, module = rocnb.hip, rocnb.hip.compile(SOURCE)
    at, half, brain = (
        hip.array([0] * 512),
        hip.empty(4, "float16"),
        hip.array([1, 3.14], "bfloat16"),
    )
    with rocnb.profile() as p:
        module["scale< __half,4 , true >"][1, 64](half, at, 0.5)
        module["scale<__hip_bfloat16, 8u,false>"][1, 64](brain, at, 2)
        module.pairs[1, 1](half, brain, 255)
    assert len(p.kernels) == 3
    if gpu.name == "sim":
        assert brain.numpy().tolist() == [1, 3.140625]
    kernel = module["scale<half, 4, true>"]
    wrong = {
        "holds bfloat16": lambda: kernel[1, 1](brain, at, 1),
        "points to int64": lambda: kernel[1, 1](half, hip.empty(1, "int32"), 1),
        "cannot take a str": lambda: kernel[1, 1](half, at, "1"),
        "cannot hold 1000000": lambda: kernel[1, 1](half, at, 10**6),
        "cannot hold 256": lambda: module.pairs[1, 1](half, brain, 256),
        "no size of LDS": lambda: kernel[1, 1, 1.5],
        "no stream": lambda: kernel[1, 1, 0, "default"],
        "no keywords": lambda: kernel[1, 1](x=half),
        "no kernel 3": lambda: module[3],
        "type 'float8'": lambda: hip.empty(4, "float8"),
        "shape 2.5": lambda: hip.empty(2.5),
        "make no array": lambda: hip.array([[1], [1, 2]]),
        "type dtype": lambda: hip.array(["a"]),
        "list of words": lambda: hip.compile(SOURCE, flags="-O2"),
        "compiled for gfx90a": lambda: hip.compile(
            "__global__ void k() {}", flags=["--offload-arch=gfx90a"]
        ).k[1, 1](),
    }
    for message, attempt in wrong.items():
        with pytest.raises(rocnb.RocnbError, match=message):
            attempt()


def test_bfloat16_rounds_as_pytorch_does():
    torch = pytest.importorskip("torch")
    values = np.append(np.arange(0x3F7F0000, 0x3F840000, 64, np.uint32).view(np.float32), np.inf)
    theirs = torch.tensor(values).bfloat16().view(torch.int16).numpy()
    assert (to_bfloat16(values) == theirs).all()
    by_value = Parameter(Argument(0, 2, "by_value", None), "const __hip_bfloat16 by", "It")
    assert by_value.encode(2) == b"\x00\x40"
