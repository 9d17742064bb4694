"""Formulas, generated code and names, against values that are worked out by hand."""

import pytest

from rocnb.arch.peaks import peaks_of
from rocnb.capture import Capture, Metadata
from rocnb.capture.frames import is_library
from rocnb.capture.scopes import with_named_scopes
from rocnb.pytorch.arguments import Tensor
from rocnb.pytorch.generated import definitions, node_lines, operators_in_name
from rocnb.pytorch.operators import work_of
from rocnb.views.model.names import short_names


def half(*shape):
    return Tensor(shape, "float16", Tensor(shape, "", 0).elements)


@pytest.mark.parametrize(
    ("operator", "queries", "keys", "causal", "pairs"),
    [
        ("flash", 8, 8, False, 64),
        ("flash", 8, 8, True, 32),
        ("flash", 2, 8, True, 14),  # the last queries, which see nearly all keys
        ("flash", 1, 8, True, 8),
        ("efficient", 2, 8, True, 2),  # the first, which see few
    ],
)
def test_attention_counts_the_pairs_that_its_mask_leaves(operator, queries, keys, causal, pairs):
    q, k = half(3, 4, queries, 16), half(3, 2, keys, 16)
    rest = [None, causal] if operator == "flash" else [None, False, None, causal]
    work = work_of(f"aten::_scaled_dot_product_{operator}_attention", [q, k, k, *rest])
    assert work.flops == 3 * 4 * pairs * 4 * 16
    assert work.bytes == 2 * q.bytes + 2 * k.bytes


def test_a_grouped_convolution_and_only_the_gradients_that_are_asked_for():
    x, weight, y = half(2, 8, 10, 10), half(16, 2, 3, 3), half(2, 16, 4, 4)
    layout = [[2], [0], [1], False, [0], 4]
    each = 2 * y.elements * 2 * 9
    assert work_of("aten::convolution", [x, weight, None, *layout]).flops == each
    for mask, passes in (([True, True, False], 2), ([False, True, False], 1)):
        work = work_of("aten::convolution_backward", [y, x, weight, None, *layout, mask])
        assert work.flops == passes * each


def test_peaks_by_name_by_target_and_for_a_partition():
    assert peaks_of("AMD Instinct MI300X VF").flops_per_s("float8_e4m3fnuz") == 2614.9e12
    assert peaks_of("AMD Radeon Graphics", "gfx942:xnack-", 228).model == "MI300A"
    assert peaks_of("AMD Instinct MI300X", None, 38).flops_per_s("float16") == 1307.4e12 / 8
    assert peaks_of("NVIDIA H100 80GB HBM3").flops_per_s("float32") == pytest.approx(66.9e12)
    assert peaks_of("AMD Instinct MI308X", "gfx942", 80) is None


CODE = """
# Topologically Sorted Source Nodes: [y], Original ATen: [aten.sin, aten.mul]
# Graph fragment:
#   %sin : [num_users=1] = call_function[target=torch.ops.aten.sin.default](args = (%x,))
triton_poi_fused_mul_sin_0 = async_compile.triton('triton_poi_fused_mul_sin_0', '''
import triton
@triton.jit
def triton_poi_fused_mul_sin_0(x):
    pass
''', device_str='cuda')
"""
GRAPH = """
         # File: /home/me/net.py:12 in forward, code: y = x.sin() * 2
        sin: "f32[4]" = torch.ops.aten.sin.default(x)
        # No stacktrace found for following nodes
        copy: "f32[4]" = torch.ops.aten.copy.default(sin)
"""


def test_a_generated_kernel_s_operators_lines_and_source():
    (kernel,) = definitions(CODE).values()
    assert kernel.operators == "aten::sin, aten::mul"
    assert kernel.source.startswith("@triton.jit\n")
    assert [node_lines(GRAPH).get(node) for node in (*kernel.nodes, "copy")] == [
        ("/home/me/net.py", 12),
        None,
    ]
    name = "triton_per_fused__to_copy_add_native_layer_norm_12"
    assert operators_in_name(name) == "_to_copy, add, native_layer_norm"
    assert is_library(f"/scratch/cache/ab/c{'a2' * 25}b.py")


def test_jax_s_scopes_become_modules():
    name = "Thunk:#name=jit(f)/transpose(jvp(encoder))/dense/dot_general,hlo_op=custom-call.0#"
    times = {"process": 1, "thread": 1, "start_ns": [10, 30], "end_ns": [20, 40]}
    capture = Capture.build(
        Metadata("cell"),
        markers={**times, "name": [name, "other"]},
        dispatches={**times, "dispatch_id": [1, 2], "launch_ns": [15, 35]},
    )
    table = with_named_scopes(capture)["dispatches"][["module", "operator", "phase"]]
    assert table.iloc[0].tolist() == ["encoder/dense", "dot_general", "backward"]
    assert table.iloc[1].isna().all()


def test_libraries_kernels_are_named_by_what_tells_them_apart():
    names = {
        "Cijk_Ailk_Bjlk_SB_Bias_UserArgs_MT64x16x16_MI16x16x1_SN": "Tensile GEMM 64x16x16 NT SB",
        "igemm_fwd_gtcx3_nhwc_bf16_bx0_ex1_bt128x128x32_wt32x32x8": (
            "MIOpen igemm fwd 128x128x32 nhwc bf16"
        ),
        "__main__::make::_3clocals_3e::scale[abi:v1][abi:cw51cXTL_3d](Array<float, 1, C>)": "scale",
    }
    assert short_names(names) == names
