import numpy as np
import pytest

import rocnb

pytestmark = pytest.mark.device(only=("sim", "nullgpu", "amd"))

SOURCE = """
template <int N> __global__ void tile(float* out, int n, float scale) {
  __shared__ float shared[N];
  shared[threadIdx.x] = out[blockIdx.x * blockDim.x + threadIdx.x] * scale;
  __syncthreads();
  out[threadIdx.x] = shared[(threadIdx.x + n) % N];
}
template __global__ void tile<64>(float*, int, float);
"""


def test_arrays_go_to_the_device_and_back(gpu):
    values = np.arange(24, dtype="int16").reshape(4, 6).T
    assert np.array_equal(rocnb.hip.array(values).numpy(), values)


def test_a_launch_has_its_shape_and_its_shared_memory(gpu):
    kernel, out = rocnb.hip.compile(SOURCE)["tile<64>"], rocnb.hip.empty(4096)
    with rocnb.profile() as p:
        kernel[(3, 2), 64, 512](out, 1, 2)
    row = p.dispatches.iloc[0]
    assert row[["grid_x", "grid_y", "workgroup_x", "lds_bytes"]].tolist() == [192, 2, 64, 768]


def test_a_wrong_launch_is_refused_before_it_reaches_the_gpu(gpu):
    module, out = rocnb.hip.compile(SOURCE), rocnb.hip.empty(64)
    kernel = module["tile<64>"]
    wrong = {
        "no kernel tile": lambda: module.tile,
        "takes 3 arguments": lambda: kernel[1, 64](out),
        "Argument 1": lambda: kernel[1, 64](np.zeros(64), 1, 2),
        "Argument 2": lambda: kernel[1, 64](out, 1.5, 2),
        "Argument 2 ": lambda: kernel[1, 64](out, 2**40, 2),
        "no launch size": lambda: kernel[0, 64],
        "at most 1024": lambda: kernel[1, 2048],
        r"\[blocks, threads\]": lambda: kernel(out, 1, 2),
    }
    with rocnb.profile() as p:
        for message, attempt in wrong.items():
            with pytest.raises(rocnb.OptionError, match=message):
                attempt()
    assert p.completeness.launched == 0


@pytest.mark.device(only=("sim",))
def test_the_simulator_takes_rocm_s_compiler_when_the_sim_extra_is_absent(
    gpu, monkeypatch, tmp_path
):
    (tmp_path / "include/hip").mkdir(parents=True)
    (tmp_path / "include/hip/hip_runtime.h").touch()
    (tmp_path / "llvm/bin").mkdir(parents=True)
    (clang := tmp_path / "llvm/bin/clang++").write_text("#!/bin/sh\necho chosen >&2; exit 1\n")
    clang.chmod(0o755)
    monkeypatch.setattr("rocnb.hip.module.rocm_roots", lambda: [tmp_path])
    monkeypatch.setattr("rocnb.hip.module.package_folders", lambda _: [])
    with pytest.raises(rocnb.CompileError, match="chosen"):
        rocnb.hip.compile("__global__ void k() {}")


def test_arrays_start_on_a_fetch_s_boundary(gpu):
    arrays = [rocnb.hip.empty(length) for length in range(1, 9)]
    assert [array.data_ptr() % 256 for array in arrays] == [0] * 8
