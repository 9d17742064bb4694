"""Operators of real MI300X traces, against the answers of AMD's TraceLens."""

import functools
import json

import pandas as pd
import pytest
from support.backends import CAPTURES

import rocnb

FOLDER = CAPTURES.parent / "operators"
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not FOLDER.is_dir(), reason="needs the traces in ../operators"),
]


@functools.cache
def opened(name):
    answers = json.loads((FOLDER / name / "answers.json").read_text())
    return rocnb.open(FOLDER / name / answers.pop("open")), answers


@pytest.mark.parametrize(
    "name", ["mi300x-bert", "mi300x-qwen", "mi300x-resnet-training", "vllm-decode-graph"]
)
def test_calls_flops_and_time_are_tracelens_s(name):
    p, answers = opened(name)
    assert p.operators["kernel_ns"].sum() == p.kernels["total_ns"].sum()
    table = p.operators[p.operators["operator"].str.startswith("aten::", na=False)]
    for category, expected in answers.items():
        own = table[table["category"] == category]
        # TraceLens counts a gradient for the images too, which the first convolution's
        # `output_mask` does not ask for.
        unasked = 3 * 2_360_279_040 if category == "convolution" else 0
        assert own["calls"].sum() == expected["calls"]
        assert own["flops"].sum() == expected["flops"] - unasked
        assert own["kernel_ns"].sum() == pytest.approx(expected["kernel_ns"], rel=1e-4)
        forward = [one for one in expected["shapes"] if "backward" not in one["operator"]]
        least = sum(one["calls"] * one["bytes_each"] for one in forward)
        assert own.loc[~own["operator"].str.contains("backward"), "bytes"].sum() == least
        assert own["peak_percent"].between(0, 100).all()


def test_backward_kernels_have_their_forward_s_module():
    p, _ = opened("mi300x-resnet-training")
    convolutions = p.dispatches.query("operator == 'aten::convolution_backward'")
    assert set(convolutions["phase"]) == {"backward"}
    assert convolutions["module"].str.contains("Conv2d", na=False).all()
    assert convolutions["module"].nunique() == 20
    assert "optimizer" in set(p.dispatches["phase"].dropna())


def test_a_replay_is_explained_by_the_trace_of_its_capture():
    p, _ = opened("vllm-decode-graph")
    replayed = p.dispatches[p.dispatches["graph"]]
    assert (len(p.dispatches), len(replayed)) == (425, 421)
    assert replayed[["operator", "module"]].notna().all(axis=None)
    assert "Tensile GEMM 32x32x256 TN" in p.view.text()


def test_the_peak_is_the_allocator_s_own_and_its_parts_add_up():
    p, _ = opened("mi300x-bert")
    assert p.memory["allocated_bytes"].max() == p.allocations["bytes"].sum() == 146_394_112
    assert p.allocations["operator"][0] == "aten::addmm"


def test_rocprofv3_s_allocations_are_the_gpu_s_alone():
    folder = CAPTURES / "rocprofv3-csv/gfx1035-matmul-sys-trace"
    sheet = pd.read_csv(folder / "output_memory_allocation_trace.csv")
    on_gpu = sheet.query("Agent_Id == 1 and Operation == 'MEMORY_ALLOCATION_ALLOCATE'")
    changes = rocnb.open(folder).capture["memory_events"]["bytes"]
    assert changes[changes > 0].tolist() == on_gpu["Allocation_Size"].tolist()
    assert (changes < 0).any()
    assert (changes.cumsum() >= 0).all()
