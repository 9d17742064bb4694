"""Kernels before any launch, for targets that this machine lacks."""

import pytest
from support.viewers.payloads import piece

import rocnb

SOURCE = """__global__ void tiled(float* x) {
  __shared__ float tile[6144];
  tile[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  x[threadIdx.x] = tile[6143 - threadIdx.x];
}
__global__ __launch_bounds__(64) void wide(float* x) {
  float kept[100];
#pragma unroll
  for (int i = 0; i < 100; ++i) asm volatile("v_mov_b32 %0, 1" : "=v"(kept[i]));
#pragma unroll
  for (int i = 0; i < 100; ++i) asm volatile("; %0" : : "v"(kept[i]));
}
"""


@pytest.mark.parametrize(("target", "waves", "room"), [("gfx942", 2, 21504), ("gfx950", 6, 23040)])
def test_a_module_shows_its_occupancy_and_the_next_step(target, waves, room):
    module = rocnb.hip.compile(SOURCE, flags=[f"--offload-arch={target}"])
    tiled, wide = rocnb.inspect(module).kernels.to_dict("records")
    assert (tiled["lds_bytes"], tiled["occupancy"], tiled["occupancy_limit"]) == (
        24576,
        waves,
        "LDS",
    )
    assert (tiled["next_occupancy"], tiled["next_lds_bytes"]) == (waves + 1, room)
    assert (wide["workgroup_size"], wide["occupancy"], wide["next_vgprs"]) == (64, 4, 96)
    text = module.wide._repr_mimebundle_()["text/plain"]
    assert text.startswith(f"`wide` fits 4 of 8 waves on each SIMD of {target}. 5 waves need")
    assert "asm volatile" in text


def test_live_registers_are_on_each_line_and_too_much_lds_is_said():
    module = rocnb.hip.compile(
        SOURCE.replace("; %0", "v_cmp_eq_u32 vcc, 0, %0"), flags=["--offload-arch=gfx942"]
    )
    one = rocnb.inspect(module.wide)
    assert one.instructions["live_registers"].max() == 100
    shown = piece(one.view, "source/kernel/wide")
    (live,) = (column for column in shown["annotations"] if column["label"] == "Live")
    assert {shown["lines"][at]["line"]: text for at, text in live["lines"]}[12] == "100"
    assert "cannot launch" in repr(rocnb.inspect(module.tiled, lds_bytes=50_000))


@pytest.mark.slow
@pytest.mark.parametrize(("target", "threads"), [("gfx950", 128), ("sm_90", 64)])
def test_a_triton_kernel_is_compiled_for_any_target(target, threads):
    triton = pytest.importorskip("triton")
    from support.triton_scale import STORE_LINE, scale

    tuned = triton.autotune(
        [triton.Config({"BLOCK": block}, num_warps=2) for block in (256, 4096)], key=["n"]
    )(scale)
    found = rocnb.inspect(tuned, "*fp32", 4096, arch=target)
    small, large = found.kernels.to_dict("records")
    assert (small["workgroup_size"], 0 < small["vgprs"] < large["vgprs"]) == (threads, True)
    assert STORE_LINE in set(found.instructions["line"].dropna())
    assert "scale (BLOCK=4096)" in repr(found)
    assert len(piece(found.view, "source/kernel/scale (BLOCK=256)")["others"]) == 2


@pytest.mark.parametrize("given", ["kernel", [], len])
def test_anything_else_is_refused(given):
    with pytest.raises(rocnb.OptionError, match="cannot be inspected"):
        rocnb.inspect(given)
