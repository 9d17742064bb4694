import importlib.util
import os
from pathlib import Path

import pytest
from support.captures.compiled import listed

from rocnb.arch import isa
from rocnb.arch.isa import tools
from rocnb.errors import CompileError
from rocnb.hip.compiler import compile_source, rocm_compiler

ROCM = os.environ.get("ROCM_PATH")
SOURCE = """#include <hip/hip_runtime.h>
extern "C" __global__ __launch_bounds__(128) void k(const float4* in, int n, double* out) {
  __shared__ float tile[128];
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x + gridDim.y;
  float4 v = in[min(i, unsigned(n))] + make_float4(1, 2, 3, 4);
  tile[threadIdx.x] = sqrtf(v.x) + expf(v.y) * tanhf(v.z) + powf(v.w, fmaxf(v.x, sinf(v.y)));
  __syncthreads();
  atomicAdd(out, double(__shfl_down(tile[threadIdx.x ^ 1], warpSize / 2)));
}"""


@pytest.fixture(params=["ziglang", "ROCm"])
def build(request):
    if request.param == "ROCm" and not ROCM:
        pytest.skip("ROCM_PATH is not set")
    rocm = Path(ROCM) if request.param == "ROCm" else None
    return lambda source, filename="<cell>", arch="gfx942", **more: compile_source(
        source, filename=filename, arch=arch, rocm=rocm, **more
    )


def test_a_kernel_has_its_arguments_resources_and_the_cell_s_lines(build, caplog):
    name = '/nowhere/é "quoted"/123.py'
    image = build(SOURCE, name, first_line=11)
    [kernel] = isa.kernels(image)
    assert [(one.offset, one.size, one.kind) for one in kernel.arguments if not one.hidden] == [
        (0, 8, "global_buffer"),
        (8, 4, "by_value"),
        (16, 8, "global_buffer"),
    ]
    assert (kernel.name, kernel.lds_bytes, kernel.max_workgroup_size) == ("k", 512, 128)
    [barrier] = [row for row in listed(image)["k"] if row.text == "s_barrier"]
    assert len(barrier.frames) > 1
    assert barrier.frames[-1] == (name, 17)
    assert not caplog.text


def test_equal_source_gives_an_equal_image(build):
    assert build("__global__ void k() {}") == build("__global__ void k() {}")


def test_an_error_names_the_cell_s_line(build):
    with pytest.raises(CompileError, match=r"<cell>:6:\d+: error: .*'missing'"):
        build("\n__global__ void k(int* x) { *x = missing; }", first_line=5)


def test_an_undefined_function_or_gpu_is_an_error(build):
    with pytest.raises(CompileError, match="elsewhere"):
        build("__device__ void elsewhere();\n__global__ void k() { elsewhere(); }")
    with pytest.raises(CompileError, match="gfx1"):
        build("", arch="gfx1")


def test_flags_apply_and_headers_are_found_beside_the_file(build, tmp_path):
    (tmp_path / "name.h").write_text("#define NAME PREFIX\n")
    source = '#include "name.h"\nextern "C" __global__ void NAME() {}'
    image = build(source, str(tmp_path / "k.hip"), flags=["-DPREFIX=chosen"])
    assert [kernel.name for kernel in isa.kernels(image)] == ["chosen"]


def test_with_no_compiler_the_message_says_how_to_get_one(monkeypatch, tmp_path):
    monkeypatch.setattr(importlib.util, "find_spec", lambda _: None)
    with pytest.raises(CompileError, match=r"rocnb\[sim\]"):
        compile_source("", filename="k", arch="gfx942", rocm=tmp_path)


def test_the_loaded_runtime_s_installation_comes_first(monkeypatch):
    monkeypatch.setenv("ROCM_PATH", "/opt/rocm-7.0")
    loaded = {"libamdhip64.so": ["/site/_rocm_sdk_core/lib/libamdhip64.so.7"]}
    monkeypatch.setattr(tools._native, "loaded_libraries", lambda name: loaded.get(name, []))
    assert tools.rocm_roots()[:2] == [Path("/site/_rocm_sdk_core"), Path("/opt/rocm-7.0")]


def test_therock_s_layout_compiles_a_call_into_the_device_libraries(tmp_path):
    if not ROCM or not rocm_compiler(Path(ROCM)):
        pytest.skip("no compiler in ROCM_PATH")
    rocm, llvm = Path(ROCM), tmp_path / "lib/llvm"
    (llvm / "amdgcn").mkdir(parents=True)
    (llvm / "bin").symlink_to(tools.llvm_tool(rocm, "clang++").parent)
    (llvm / "amdgcn/bitcode").symlink_to(rocm / "amdgcn/bitcode")
    for folder in ("bin", "include", "share"):
        (tmp_path / folder).symlink_to(rocm / folder)
    image = compile_source(SOURCE, filename="<cell>", arch="gfx942", rocm=tmp_path)
    assert f"--rocm-device-lib-path={llvm}/amdgcn/bitcode" in rocm_compiler(tmp_path)
    assert any(row.text.startswith("v_exp_f32") for row in listed(image)["k"])
