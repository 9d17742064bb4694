"""A live run has the compiler's register counts, with no block and whatever the SDK reports."""

import io
import logging
import re
from unittest import mock

import pytest
from support.backends import SIMULATED

import rocnb

KERNEL = """
extern "C" __global__ __launch_bounds__(256) void k{0}() {{
  __shared__ char tile[{3}];
  asm volatile("" ::"v"((__attribute__((address_space(3))) char*)tile) : {1}{2});
}}"""
# VGPRs, AGPRs and bytes of LDS.
SIZES = [
    *((vgprs, 0, 4) for vgprs in (3, 61, 128, 129, 144, 256)),
    *((vgprs, agprs, 4) for vgprs, agprs in ((16, 128), (60, 4), (64, 48), (144, 64), (256, 256))),
    *((4, 0, lds) for lds in (12288, 20480, 40960)),
]
SOURCE = "".join(
    KERNEL.format(number, f'"v{vgprs - 1}"', f', "a{agprs - 1}"' if agprs else "", lds)
    for number, (vgprs, agprs, lds) in enumerate(SIZES)
)


@pytest.mark.device(only=(*SIMULATED, "amd"))
def test_registers_and_occupancy_equal_clang_s(gpu):
    remarks = io.StringIO()
    with mock.patch.object(
        logging.getLogger("rocnb"), "handlers", [logging.StreamHandler(remarks)]
    ):
        module = rocnb.hip.compile(SOURCE, flags=["-Rpass-analysis=kernel-resource-usage"])
    facts = {
        "vgprs": " VGPRs",
        "agprs": " AGPRs",
        "sgprs": "SGPRs",
        "spills": "VGPRs Spill",
        "occupancy": r"Occupancy \[waves/SIMD\]",
    }
    names = [f"k{number}" for number in range(len(SIZES))]
    with rocnb.profile() as p:
        for name in names:
            getattr(module, name)[1, 256]()
    kernels = p.kernels.set_index("kernel").loc[names]
    for column, fact in facts.items():
        clang = [int(count) for count in re.findall(rf"{fact}: (\d+)", remarks.getvalue())]
        assert kernels[column].tolist() == clang, column
    assert kernels[["vgprs", "agprs"]].to_numpy().tolist() == [[v, a] for v, a, _ in SIZES]
    assert kernels["occupancy_limit"].tolist()[-3:] == ["LDS"] * 3
