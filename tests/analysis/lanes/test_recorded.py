"""Profiles that a physical GPU gave for benchmarks/cases/kernel, against what was measured."""

import json
import re
import sys
from pathlib import Path

import pytest
from support.backends import CAPTURES, ROOT

import rocnb
from rocnb.analysis.kernels.ids import distinct_kernels
from rocnb.analysis.lanes.columns import instructions
from rocnb.analysis.lanes.launches import analysed
from rocnb.analysis.sampling.samples import minor_library_kernels
from rocnb.capture import merge
from rocnb.views.wording.findings import findings

sys.path.insert(0, str(ROOT / "benchmarks"))
from diagnosis import RECORDED, score_case

FOLDER, PROFILES = RECORDED / "kernel", CAPTURES.with_name("profiles")
# From Nsight Compute's source page, for each access: its position, `inst_executed`, and then
# `memory_l2_theoretical_sectors_global` or `memory_l1_wavefronts_shared`, and the ideal of that.
NSIGHT = json.loads(Path(__file__).with_name("nsight.json").read_text())


@pytest.mark.parametrize("case", NSIGHT)
def test_each_access_agrees_with_nsight_compute(case):
    table = analysed(rocnb.open(FOLDER / f"{case}.rocnb").capture, 0).table
    for position, runs, units, ideal in NSIGHT[case]:
        own = table.loc[position]
        assert own["runs"] == pytest.approx(runs, rel=0.02)
        assert own["units"] / own["least_units"] == pytest.approx(units / ideal, rel=0.1)


@pytest.mark.parametrize(
    "case",
    [
        *("transposed_write", "unpadded_tile", "indexed_array", "followed_links", "four_ways"),
        *("branch_on_data", "few_bins", "large_buffer", "one_wave_loads", "small_steps"),
    ],
)
def test_the_fault_is_named_with_its_line_and_its_saving(case):
    score = score_case(FOLDER / f"{case}.json")
    assert (score.named, score.estimated) == (True, True), score.details
    assert score.bounded or case == "few_bins", score.details


@pytest.mark.parametrize(
    ("case", "kind"),
    [
        ("wide_copy", "bandwidth_bound"),
        ("layer_norm", "bandwidth_bound"),
        ("library_product", "compute_bound"),
    ],
)
def test_a_healthy_kernel_is_told_its_limit_and_nothing_else(case, kind):
    found = rocnb.open(FOLDER / f"{case}.rocnb").findings.dropna(subset="samples")
    assert found["kind"].tolist() == [kind]
    assert found["estimate_ns"].isna().all()


def test_a_loop_that_times_one_operator_is_healthy():
    score = score_case(FOLDER / "library_activation.json")
    assert score.quiet, score.details


def test_advice_is_in_the_kernel_s_language_and_its_vendor_s_terms():
    triton, cuda = (
        rocnb.open(FOLDER / f"{case}.rocnb").findings.iloc[0]
        for case in ("block_too_large", "too_few_registers")
    )
    words = ("num_warps", "__launch_bounds__")
    assert [word in triton["advice"] for word in words] == [True, False]
    assert [word in cuda["advice"] for word in words] == [False, True]
    assert "local memory" in cuda["message"]


def test_a_kernel_with_no_samples_is_advised_in_the_same_words():
    capture = rocnb.open(FOLDER / "large_buffer.rocnb").capture.replace(samples={})
    found = findings(capture).set_index("kind").loc["low_occupancy"]
    text = " ".join(found[["message", "advice", "evidence"]])
    assert "The limit is its shared memory" in text
    assert not re.search("LDS|SIMD|VGPR|wave|workgroup", text)


def test_a_model_s_minor_library_kernels_say_how_to_get_their_patterns():
    capture = rocnb.open(FOLDER / "library_product.rocnb").capture
    other = rocnb.open(FOLDER / "library_activation.rocnb").capture
    hot = capture["samples"].assign(count=capture["samples"]["count"] * 1000)
    both = merge([capture.replace(samples=hot), other])
    (minor,) = distinct_kernels(both)["kernel"][minor_library_kernels(both)]
    table = instructions(both)
    told = table["access_pattern"][table["kernel"] == minor].dropna()
    assert set(told) == {"not analysed; filter to this kernel"}
    alone = rocnb.Profile(both, rocnb.open(FOLDER / "library_product.rocnb").options)
    patterns = alone.filter(kernel=minor).instructions["access_pattern"].dropna()
    assert patterns.tolist() == ["contiguous"] * len(told)


@pytest.mark.skipif(not PROFILES.exists(), reason="needs profiles that rocnb 0.1.0 saved")
@pytest.mark.parametrize(
    ("name", "kind", "line"),
    [
        ("kernel-strided-load", "poor_coalescing", 12),
        ("kernel-bank-conflicts", "bank_conflicts", 24),
        ("kernel-spills", "spills", 36),
        ("kernel-load-chain", "dependent_loads", 46),
        ("kernel-divergence", "divergence", 60),
        ("kernel-healthy-copy", "bandwidth_bound", 0),
        ("triton-layer-norm", "bandwidth_bound", 0),
    ],
)
def test_files_of_version_1_have_the_same_findings(name, kind, line):
    found = rocnb.open(PROFILES / f"{name}.rocnb").findings.fillna({"line": 0})
    assert found[["kind", "line"]].to_numpy().tolist() == [[kind, line]]
