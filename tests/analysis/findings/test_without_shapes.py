"""Findings about operators where only kernels' names are known, as in JAX and CuPy."""

import sys

import pytest
from support.backends import ROOT
from support.captures import made_up
from support.captures.scripted import MS, Script

import rocnb
from rocnb.views.wording.findings import findings

sys.path.insert(0, str(ROOT / "benchmarks"))
from diagnosis import RECORDED


def repeated(*names, ms=1, **columns):
    script = Script()
    for _ in range(60):
        for name in names:
            script.launch(ms, name, line=9, **columns)
    return script


@pytest.mark.parametrize(
    ("names", "advice"),
    [
        (("wrapped_sine", "loop_multiply_fusion", "wrapped_add"), "jax.jit"),
        (("cupy_add__float32_float32", "cupy_tanh__float32", "cupy_add__float32_float32"), "fuse"),
    ],
)
def test_operators_that_ran_one_by_one_are_a_chain(names, advice):
    first = findings(repeated(*names, "gemm").capture()).iloc[0]
    assert (first["kind"], first["line"]) == ("unfused_chain", 9)
    assert first["estimate_ns"] == pytest.approx(120 * MS, rel=0.01)
    assert advice in first["advice"]


def test_what_xla_has_fused_is_no_chain():
    names = "loop_add_fusion", "loop_multiply_fusion", "loop_convert_fusion", "wrapped_transpose"
    assert findings(repeated(*names).capture()).empty


@pytest.mark.parametrize(
    ("name", "line", "saved_ms"),
    [("host/projects_in_float32", 19, 46.8), ("host/compares_in_float64", 35, 22.2)],
)
def test_a_gemm_s_name_gives_its_precision(name, line, saved_ms):
    capture = rocnb.open(RECORDED / f"{name}.rocnb").capture.replace(operator_calls={})
    first = findings(capture).iloc[0]
    assert (first["kind"], first["line"]) == ("matrix_units_unused", line)
    assert saved_ms / 1.5 < first["estimate_ns"] / MS < saved_ms * 1.5


@pytest.mark.parametrize(
    ("name", "graph", "advice"),
    [
        ("void at::native::vectorized_elementwise_kernel<4>()", False, "torch.compile"),
        ("void at::native::vectorized_elementwise_kernel<4>()", True, "in a graph already"),
        ("void ck_tile::kentry<1, ck_tile::Rmsnorm2dFwd>()", False, "their library"),
        ("triton_poi_fused_add_0", False, "more work"),
        ("batched_transpose_16x32_half", False, "channels_last"),
    ],
)
def test_only_what_a_compiler_can_fuse_is_sent_to_it(name, graph, advice):
    tiny = made_up.launches(name, [4000] * 200, graph=graph, operator="aten::add")
    [said] = findings(made_up.capture(tiny)).query("kind == 'tiny_kernels'")["advice"]
    assert advice in said
    assert ("torch.compile" in said) == (advice == "torch.compile")
