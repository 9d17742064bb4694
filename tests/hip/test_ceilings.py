"""The kernels that measure ceilings, and what becomes of their results."""

import re
from collections import Counter

import pytest
from support.captures.compiled import listed
from support.captures.counted import MI250X, counted, launch

import rocnb
from rocnb.analysis.counters.roofline import ceilings
from rocnb.arch.ceilings import SOURCE
from rocnb.arch.peaks import gpu_peaks
from rocnb.formats.ceilings import Measured, remember, with_remembered
from rocnb.hip.compiler import compile_source

# The instruction of each kernel's loop, and how often one round holds it.
CDNA = {
    **dict.fromkeys(("HBMBw", "L2Bw", "L1Bw"), ("global_load_dwordx4", 8)),
    "LDSBw": ("ds_read_b128", 4),
    "FP64Flops": ("v_fmac_f64_e32", 512),
    "FP32Flops": ("v_pk_fma_f32", 512),
    "FP16Flops": ("v_pk_fma_f16", 512),
}
RDNA = CDNA | {
    **dict.fromkeys(("HBMBw", "L2Bw", "L1Bw"), ("global_load_b128", 8)),
    "LDSBw": ("ds_load_b128", 4),
    "FP64Flops": ("v_fma_f64", 512),
    "FP32Flops": ("v_dual_fmac_f32", 512),
}
MATRICES = {
    "gfx90a": "F64 16x16x4f64, F32 32x32x2f32, F16 32x32x8f16, BF16 32x32x8bf16_1k, I8 32x32x8i8",
    "gfx942": "F64 16x16x4_f64, F32 32x32x2_f32, TF32 32x32x4_xf32, F16 32x32x8_f16, "
    "BF16 32x32x8_bf16, F8 32x32x16_fp8_fp8, I8 32x32x16_i8",
    "gfx950": "F64 16x16x4_f64, F32 32x32x2_f32, F16 32x32x16_f16, BF16 32x32x16_bf16, "
    "F8 32x32x64_f8f6f4, F4 32x32x64_f8f6f4, I8 32x32x32_i8",
    "gfx1100": "F16 16x16x16_f16, BF16 16x16x16_bf16, I8 16x16x16_iu8",
    "gfx1201": "F16 16x16x16_f16, BF16 16x16x16_bf16, F8 16x16x16_fp8_fp8, I8 16x16x16_iu8",
}


def loops(code):
    """The opcodes between each backward branch and its target."""
    for offset, text, _ in code:
        if jump := re.fullmatch(r"s_cbranch\w+ (\d{5})", text):
            head = offset + 4 + 4 * (int(jump[1]) - 65536)
            yield Counter(one[1].split()[0] for one in code if head <= one[0] <= offset)


@pytest.mark.slow
@pytest.mark.parametrize("arch", MATRICES)
def test_each_kernel_s_loop_is_the_intended_instruction(arch):
    intended = dict(CDNA if arch.startswith("gfx9") else RDNA)
    for dtype, shape in map(str.split, MATRICES[arch].split(", ")):
        name = f"MFMA{dtype}{'Ops' if dtype == 'I8' else 'Flops'}"
        intended[name] = (rf"v_(mfma|wmma)_\w+_{shape}", 32)
    kernels = listed(compile_source(SOURCE.read_text(), filename="ceilings.hip", arch=arch))
    assert kernels.keys() == intended.keys()
    for name, (opcode, count) in intended.items():
        found = [
            (sum(n for own, n in loop.items() if re.fullmatch(opcode, own)), loop.total())
            for loop in loops(kernels[name])
        ]
        # A Radeon's compiler leaves a few operations unpaired.
        [whole] = [total for n, total in found if 0.98 * count <= n <= count]
        assert name.endswith("Bw") or whole <= 1.05 * count + 16, name
        assert not any(text.startswith("scratch_") for _, text, _ in kernels[name])


def test_a_matrix_kernel_counts_the_operations_that_its_instruction_names():
    declared = re.findall(
        r"^MATRIX\(\w+, (\d+), (\d+), .*_(\d+)x(\d+)x(\d+)", SOURCE.read_text(), re.M
    )
    assert len(declared) == 20
    assert all([size, size, depth] == named for size, depth, *named in declared)


def test_a_simulated_gpu_is_refused(gpu, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with rocnb.profile() as p:
        gpu.launch("A")
    if not p.simulated:
        pytest.skip("this GPU is physical")
    with pytest.raises(rocnb.DeviceError, match="simulated GPU"):
        rocnb.measure_ceilings()
    assert not any(tmp_path.iterdir())


def test_remembered_ceilings_serve_that_kind_of_gpu_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    remember(Measured("AMD Instinct MI300X", 304, {"HBMBw": 4200.0, "MFMABF16Flops": 1e6}))
    capture = with_remembered(counted(launch(SQ_WAVES=1)))
    hbm = ceilings(capture).set_index("limit").loc["HBM"]
    assert (hbm["peak"], hbm["peak_kind"]) == (4200, "measured")
    [peaks] = gpu_peaks(capture)
    rates = peaks.bytes_per_s, peaks.flops_per_s("bfloat16"), peaks.flops_per_s("float16")
    assert rates == pytest.approx((4.2e12, 1e15, 1307.4e12))
    for other in (counted(gpus=[MI250X]), counted(simulated=True), counted(peaks={"HBMBw": 1.0})):
        assert with_remembered(other) is other

    [file] = tmp_path.rglob("*.json")
    file.write_text("{")
    assert "cannot be read" in with_remembered(counted()).metadata.notes[0]
