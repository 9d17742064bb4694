"""Each finding from counters, with a kernel that earns it and one that does not."""

from types import SimpleNamespace

import pytest
from support.captures.counted import counted, launch

from rocnb.analysis.findings import counters as counter_findings
from rocnb.views.wording.findings import worded

NS = 100_000
CU_CYCLES = 210_000 * 304
CLOCK = {"GRBM_GUI_ACTIVE": 8 * 210_000, "SQ_WAVES": 1000}


def rule(capture):
    return [SimpleNamespace(**vars(one), **worded(one)) for one in counter_findings.rule(capture)]


def found(**counters):
    return rule(counted(launch(ns=NS, **CLOCK, **counters)))


def lds(busy, conflicting):
    return {
        "SQ_LDS_IDX_ACTIVE": busy * CU_CYCLES,
        "SQ_LDS_BANK_CONFLICT": conflicting * CU_CYCLES,
    }


def l1(requests, lookups, busy=0.9):
    """For each memory instruction."""
    return {
        "TA_TOTAL_WAVEFRONTS_sum": 5000,
        "TCP_TOTAL_ACCESSES_sum": 5000 * requests,
        "TCP_TOTAL_CACHE_ACCESSES_sum": 5000 * lookups,
        "TCP_GATE_EN1_sum": 1000,
        "TCP_GATE_EN2_sum": 1000 * busy,
    }


def hbm(gigabytes_a_second):
    reads = gigabytes_a_second * NS / 128
    rest = ("TCC_EA0_RDREQ_32B_sum", "TCC_EA0_WRREQ_sum", "TCC_EA0_WRREQ_64B_sum")
    return {"TCC_BUBBLE_sum": reads, "TCC_EA0_RDREQ_sum": reads, **dict.fromkeys(rest, 0)}


def bf16(teraflops):
    return {"SQ_INSTS_VALU_MFMA_MOPS_BF16": teraflops * 1000 * NS / 512}


@pytest.mark.parametrize(
    ("counters", "kind", "words", "gain"),
    [
        (lds(0.4, 0.3), "bank_conflicts", "4 times as long", 0.3),
        (l1(64, 64), "poor_coalescing", "64 L1 lookups", 60 / 64),
        (hbm(0.8 * 5324.8), "bandwidth_bound", "HBM bandwidth, at 80%", 0.2),
        (lds(0.9, 0), "bandwidth_bound", "LDS bandwidth, at 90%", 0.1),
        (bf16(0.75 * 1307.44) | hbm(3500), "compute_bound", "matrix cores are at 75%", 0.25),
        ({"SQ_ACTIVE_INST_VALU": 0.9 * CU_CYCLES}, "compute_bound", "vector ALUs are at 90%", 0.1),
    ],
)
def test_a_finding_names_its_kernel_its_figure_and_its_gain(counters, kind, words, gain):
    [finding] = found(**counters)
    assert (finding.kind, finding.kernel) == (kind, "k")
    assert words in finding.message
    assert finding.gain_ns == pytest.approx(gain * NS, rel=0.001)


@pytest.mark.parametrize(
    "counters",
    [
        pytest.param(lds(0.4, 0.02), id="few conflicts"),
        pytest.param(lds(0.01, 0.009), id="conflicts in an LDS that is hardly used"),
        pytest.param(lds(0, 0) | l1(0, 0), id="no memory instructions"),
        pytest.param(l1(16, 4), id="contiguous floats"),
        pytest.param(l1(64, 16), id="contiguous doubles"),
        pytest.param(l1(64, 64, busy=0.02), id="a few scattered accesses"),
        pytest.param(hbm(2000) | bf16(400), id="far from every ceiling"),
        pytest.param({}, id="no counters that matter"),
    ],
)
def test_no_finding(counters):
    assert found(**counters) == []


def test_a_minor_kernel_gets_no_finding():
    minor = launch("minor", ns=NS, **CLOCK, **lds(0.4, 0.3))
    assert list(rule(counted(minor, launch("major", ns=200 * NS)))) == []


def test_conflicts_have_no_gain_where_the_use_of_the_lds_is_unknown():
    [finding] = rule(counted(launch(**lds(0.4, 0.3)), blocks=("12.1.3",)))
    assert (finding.kind, finding.gain_ns) == ("bank_conflicts", None)


def test_a_bound_is_judged_by_the_measured_ceiling_and_says_so():
    [finding] = rule(counted(launch(ns=NS, **hbm(3000)), peaks={"HBMBw": 4000.0}))
    assert "at 75%" in finding.message
    assert "measured ceiling of 4,000" in finding.evidence
