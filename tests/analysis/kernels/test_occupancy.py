import logging
import re

import pytest
from support.captures.compiled import compile_cell, decoded, launched

from rocnb.analysis.kernels.occupancy import kernels_with_occupancy, occupancy
from rocnb.arch.lookup import arch_named

# Threads, the highest VGPR, AGPR and SGPR in use, and bytes of LDS.
SHAPES = [
    *((256, vgpr, 0, 9, 4) for vgpr in (7, 63, 64, 71, 72, 79, 80, 95, 96, 127, 128, 168, 255)),
    *((256, vgpr, agpr, 9, 4) for vgpr, agpr in ((60, 3), (61, 66), (127, 127), (255, 255))),
    *((256, 7, 0, sgpr, 4) for sgpr in (80, 93, 95, 99)),
    *((threads, 7, 0, 9, 4) for threads in (64, 128, 192, 320, 576, 704, 1024)),
    *((threads, 7, 0, 9, kb << 10) for threads in (64, 256, 1024) for kb in (5, 10, 20, 40, 60)),
]
KERNEL = """
extern "C" __global__ __attribute__((amdgpu_flat_work_group_size({1}, {1}))) void k{0}(char* out) {{
  __shared__ char tile[{5}];
  asm volatile("" ::"v"((__attribute__((address_space(3))) char*)tile) : "v{2}", "a{3}", "s{4}");
}}"""


@pytest.mark.parametrize(
    "target",
    [
        "gfx90a",
        "gfx942",
        "gfx950",
        "gfx1100",
        "gfx1102",
        "gfx1201",
        "gfx1250",
        "gfx1201 -mwavefrontsize64",
    ],
)
def test_occupancy_equals_clang_s(target, caplog):
    arch, *flags = target.split()
    kernel = KERNEL if arch.startswith("gfx9") else KERNEL.replace('"a{3}", ', "")
    source = "".join(kernel.format(number, *shape) for number, shape in enumerate(SHAPES))
    with caplog.at_level(logging.WARNING, "rocnb"):
        image = compile_cell(source, arch, ("-Rpass-analysis=kernel-resource-usage", *flags))
    clang = [int(waves) for waves in re.findall(r"Occupancy \[waves/SIMD\]: (\d+)", caplog.text)]
    capture = decoded(image, arch=arch)
    sizes = [threads for threads, *_ in SHAPES]
    capture = capture.replace(dispatches=capture["dispatches"].assign(workgroup_x=sizes))
    ours = kernels_with_occupancy(capture).set_index("kernel")["occupancy"]
    assert {shape: ours[f"k{number}"] for number, shape in enumerate(SHAPES)} == dict(
        zip(SHAPES, clang, strict=True)
    )
    assert len(set(clang)) >= 7


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, (8, "none")),
        ({"vgprs": 130}, (3, "VGPRs")),
        ({"sgprs": 106}, (7, "SGPRs")),
        ({"lds_bytes": 32768}, (2, "LDS")),
        ({"threads": 704}, (6, "workgroup size")),
        # Registers allow five waves, but a second workgroup of sixteen does not fit.
        ({"vgprs": 96, "threads": 1024}, (4, "VGPRs")),
    ],
)
def test_what_limits_occupancy(changes, expected):
    modest = {"vgprs": 32, "sgprs": 32, "lds_bytes": 0, "threads": 256}
    assert occupancy(arch_named("gfx942").limits, **(modest | changes))[:2] == expected


@pytest.mark.parametrize(
    ("needs", "expected"),
    [
        ({"vgprs": 40, "threads": 256}, (12, "VGPRs")),
        ({"threads": 32}, (8, "workgroup size")),
        ({"lds_bytes": 48000, "threads": 64}, (2, "LDS")),
        # The system's kilobyte for each block keeps a fourth out.
        ({"lds_bytes": 57 << 10, "threads": 128}, (3, "LDS")),
    ],
)
def test_occupancy_on_nvidia(needs, expected):
    modest = {"vgprs": 16, "sgprs": 0, "lds_bytes": 0}
    assert occupancy(arch_named("sm_90").limits, **(modest | needs))[:2] == expected


def test_dynamic_lds_counts_and_an_unknown_gpu_has_no_figure():
    image = compile_cell('extern "C" __global__ void k() {}')
    capture = launched(image)
    dynamic = capture.replace(dispatches=capture["dispatches"].assign(lds_bytes=65536))
    table = kernels_with_occupancy(dynamic)
    assert table[["occupancy", "occupancy_limit"]].to_numpy().tolist() == [[1, "LDS"]]
    assert kernels_with_occupancy(launched(image, arch="gfx999"))["occupancy"].isna().all()
