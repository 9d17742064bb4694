"""Whose kernel it is, and what counters add to samples."""

from pathlib import Path

import pytest
from support.captures.compiled import compile_cell, decoded, with_samples
from support.captures.counted import counted, launch

from rocnb.analysis.findings import in_kernels
from rocnb.views.wording.findings import worded
from rocnb.views.wording.verdict import verdict

SOURCE = Path(__file__).with_name("findings.hip").read_text()
CYCLES = 210_000 * 304
CLOCK = {"GRBM_GUI_ACTIVE": 8 * 210_000, "SQ_WAVES": 1000}
NO_TRAFFIC = dict.fromkeys(
    ("TCC_BUBBLE_sum", "TCC_EA0_RDREQ_32B_sum", "TCC_EA0_WRREQ_sum", "TCC_EA0_WRREQ_64B_sum"), 0
)


def sampled(kernel):
    capture = decoded(compile_cell(SOURCE), [kernel])
    return with_samples(capture, (".", 5, None), ("s_waitcnt", 300, "WAITCNT"))


def kinds(capture):
    return [one.kind for one in in_kernels.rule(capture)]


def test_a_library_s_kernel_is_not_told_to_change_its_code():
    capture = sampled("conflicting")
    assert "bank_conflicts" in kinds(capture)
    capture = capture.replace(listing=capture["listing"].assign(file=None, line=None))
    [found] = [one for one in in_kernels.rule(capture) if one.kind == "bank_conflicts"]
    assert "-gline-tables-only" in worded(found)["evidence"]
    assert kinds(capture.replace(symbols=capture["symbols"].assign(name="Cijk_Ailk_Bljk"))) == []


def test_a_load_of_the_arguments_is_no_finding():
    capture = decoded(compile_cell(SOURCE), ["wide_copy"])
    assert kinds(with_samples(capture, ("s_waitcnt lgkmcnt", 500, "WAITCNT"))) == []


@pytest.mark.parametrize("conflicts", [0, 0.3])
def test_counters_confirm_or_overrule(conflicts):
    values = CLOCK | {"SQ_LDS_IDX_ACTIVE": 0.4 * CYCLES, "SQ_LDS_BANK_CONFLICT": conflicts * CYCLES}
    with_counters, capture = counted(launch(ns=100_000, **values)), sampled("conflicting")
    capture = capture.replace(
        gpus=with_counters["gpus"].assign(process=1),
        counters=with_counters["counters"].assign(process=1, dispatch_id=1),
        dispatches=capture["dispatches"].assign(start_ns=0, end_ns=100_000, grid_x=1 << 26),
    ).with_metadata(blocks=with_counters.metadata.blocks)
    found = [one for one in in_kernels.rule(capture) if one.kind == "bank_conflicts"]
    assert [one.line is not None for one in found] == [True] * bool(conflicts)
    assert all("Counters agree" in worded(one)["evidence"] for one in found)


@pytest.mark.parametrize(("ns", "words"), [(5000, "too small"), (500_000, "bound by latency")])
def test_counters_always_say_what_limits_a_kernel(ns, words):
    values = CLOCK | NO_TRAFFIC | {"TCC_EA0_RDREQ_sum": 100, "SQ_ACTIVE_INST_VALU": CYCLES / 10}
    capture = counted(launch(ns=ns, **values))
    shape = {"grid_x": 1 << 22, "workgroup_x": 256}
    shape |= dict.fromkeys(("grid_y", "grid_z", "workgroup_y", "workgroup_z"), 1)
    capture = capture.replace(dispatches=capture["dispatches"].assign(**shape))
    [found] = in_kernels.rule(capture)
    assert words in worded(found)["message"]
    assert verdict(capture).startswith(worded(found)["message"])
