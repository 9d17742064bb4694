"""Profiles that a physical GPU gave for benchmarks/cases/kernel, against what was measured."""

import json
import sys
from pathlib import Path

import pytest
from support.backends import ROOT

import rocnb
from rocnb.analysis.lanes.launches import analysed

sys.path.insert(0, str(ROOT / "benchmarks"))
from diagnosis import RECORDED, score_case

FOLDER = RECORDED / "kernel"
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
