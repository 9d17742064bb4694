"""Kernels that no rule was written for, with samples placed by fixed weights."""

import re
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.captures.compiled import code_hash, compile_cell, decoded, launched

from rocnb.analysis.findings import sampled
from rocnb.analysis.sampling.code import graph_at, sampled_code
from rocnb.arch import isa
from rocnb.collect.decode.code import with_code

SOURCE = Path(__file__).with_name("variety.hip").read_text()
IN_THE_CODE = "poor_coalescing|bank_conflicts|spills|dependent_loads|divergence|atomic_contention"
ARGUMENTS = struct.pack("<2Qi", 1 << 40, 2 << 40, 64).hex()
FAULTS, SQUARE = {}, []
for number, text in enumerate(SOURCE.split("\n"), 1):
    if defined := re.match(r"KERNEL (\w+)", text):
        kernel = defined[1]
        SQUARE += [kernel] * text.endswith("16x16")
    if mark := re.search(rf"// ({IN_THE_CODE})(?:: (\w+))?$", text):
        FAULTS[mark[2] or kernel] = (mark[1], number)


def as_launched(capture):
    square = capture["symbols"]["name"].isin(SQUARE).to_numpy()
    shapes = {"workgroup_x": (16, 256), "workgroup_y": (16, 1)}
    shapes |= {"grid_x": (1024, 1 << 20), "grid_y": (1024, 1)}
    launches = capture["dispatches"].assign(
        **{name: np.where(square, *sizes) for name, sizes in shapes.items()}
    )
    given = launches[["process", "dispatch_id"]].assign(hex=ARGUMENTS)
    return capture.replace(dispatches=launches, kernel_arguments=given)


def with_weights(capture):
    """Loops are hotter, and so are waits for memory. Each kernel gets about as many samples."""
    rows = capture["listing"].dropna(subset=["symbol_id", "instruction"])
    rows = rows.sort_values(["symbol_id", "offset"])
    samples = rows[["process", "instruction_id", "symbol_id"]].assign(count=1)
    samples["dispatch_id"] = samples["symbol_id"] + 1
    once = capture.replace(samples=samples)
    starts = sampled_code(once).code.drop_duplicates("function")
    graphs = [graph_at(once, row)[1] for row in starts.index]
    heat = {tuple(one.texts): one.frequencies(np.zeros(len(one.texts), int)) for one in graphs}
    parts = []
    for _, own in samples.groupby("symbol_id"):
        texts = rows["instruction"][own.index].astype(str)
        waits = texts.str.match(r"s_waitcnt |s_wait_(load|ds|store)").to_numpy()
        weights = heat[tuple(texts)] * np.where(waits, 12, 1) * ~texts.str.match("s_code_end")
        counts = (20_000 * weights / weights.sum()).round().astype(int)
        parts.append(
            own.assign(count=counts, issued=~waits, reason=np.where(waits, "WAITCNT", None))
        )
    return capture.replace(samples=pd.concat(parts)).with_metadata(sampling_method="stochastic")


def faults_of(capture):
    """Each kernel's largest fault of those that the code shows."""
    found = sorted(sampled.rule(capture), key=lambda one: one.samples)
    return {one.kernel: (one.kind, one.line) for one in found if one.kind in IN_THE_CODE}


@pytest.mark.slow
@pytest.mark.parametrize("arch", ["gfx90a", "gfx1250"])
def test_each_fault_is_named_and_no_healthy_kernel_has_one(arch):
    capture = with_weights(as_launched(decoded(compile_cell(SOURCE, arch), arch=arch)))
    found = faults_of(capture)
    found.pop("called_paths", None)  # its time goes to functions that have no samples here
    assert found == {name: fault for name, fault in FAULTS.items() if name != "called_paths"}


@pytest.mark.parametrize("mask", [None, 0x1111_1111_1111_1111])
def test_a_called_function_s_lanes_are_charged_to_the_branch_before_its_call(mask):
    image = compile_cell(SOURCE, "gfx90a")
    called = [one.start for one in isa.read_image(image).functions if "4path" in one.name]
    capture = launched(image, ["called_paths"], arch="gfx90a", sampled_at=called)
    capture = with_code(capture, {code_hash(image): image}, lambda _: None)
    listing = capture["listing"]
    work = listing[listing["instruction"].astype(str).str.match("v_fma")]
    samples = work[["process", "instruction_id"]].assign(
        symbol_id=0, dispatch_id=1, count=500, issued=True, exec_mask=mask
    )
    (found,) = sampled.rule(as_launched(capture).replace(samples=samples))
    assert (found.kind, found.line) == FAULTS["called_paths"]
    assert found.facts["lanes"] == pytest.approx(16)
