"""Cubins from nvcc, through nvdisasm."""

import shutil
import subprocess

import pytest
from support.captures.compiled import listed

from rocnb.arch.isa import CodeObjectError
from rocnb.arch.isa.cubins import Cubin, disassemblers, is_cubin
from rocnb.devices.cuda import cuda_folders

pytestmark = pytest.mark.skipif(
    not shutil.which("nvcc") or not disassemblers(cuda_folders()), reason="needs nvcc and nvdisasm"
)

SOURCE = """__device__ float near(float* p) { return p[threadIdx.x]; }
#define KERNEL(name) extern "C" __global__ void name(float* p) { *p = 1; }
KERNEL(first) KERNEL(second)
extern "C" __global__ void caller(float* p) {
  *p = near(p);
}
"""


def compiled(folder, *flags):
    (folder / "k.cu").write_text(SOURCE)
    subprocess.run(["nvcc", "-arch=sm_90", "-cubin", *flags, "k.cu"], cwd=folder, check=True)
    image = (folder / "k.cubin").read_bytes()
    assert is_cubin(image)
    return Cubin(image)


def by_name(cubin):
    return listed(cubin.image, list(cuda_folders()))


def test_each_function_has_its_own_text_and_frames(tmp_path):
    cubin, file = compiled(tmp_path, "-lineinfo"), str(tmp_path / "k.cu")
    found = by_name(cubin)
    for name in ("first", "second"):  # on one line, which nvdisasm names only once
        assert {row.frames for row in found[name]} == {((file, 3),)}
    (load,) = (row for row in found["caller"] if row.text.startswith("LDG"))
    assert load.frames == ((file, 1), (file, 5))
    for name, rows in found.items():
        assert {cubin.function_at(row.offset).name for row in rows} == {name}
    assert (cubin.function_at(0), cubin.target) == (None, "sm_90")


def test_code_with_no_line_tables_keeps_its_text(tmp_path):
    rows = by_name(compiled(tmp_path))["caller"]
    assert any(row.text.startswith("LDG") for row in rows)
    assert {row.frames for row in rows} == {()}


def test_a_damaged_cubin_is_named(tmp_path):
    with pytest.raises(CodeObjectError, match="damaged"):
        Cubin(compiled(tmp_path).image[:500])
