"""The operators that carry some work's meaning, with the category and the formula of each.

To add one, name it in `_TABLE`. A name with no namespace is ATen's, and stands for its in-place
form too. Wrappers such as `aten::linear`, and helpers such as `aten::miopen_convolution`, are
left out on purpose: see calls.py.
"""

import functools
import re
from typing import Any, NamedTuple

from rocnb.pytorch import work
from rocnb.pytorch.work import Formula, Work, attention, elementwise, passes, product, reduction

_SDPA = "_scaled_dot_product_"
_TABLE: dict[str, dict[str, Formula | None]] = {
    "gemm": {
        "mm bmm mv dot vdot": product(0),
        "addmm baddbmm addmv _addmm_activation": product(1),
        "addbmm": product(1, summed=True),
        "_int_mm": product(0, "int32"),
        "_scaled_mm _scaled_mm_v2": work.scaled_product,
        "_grouped_mm _scaled_grouped_mm": work.grouped_product,
        "_weight_int4pack_mm _weight_int8pack_mm": None,
    },
    "convolution": {
        "convolution _convolution": work.convolution,
        "convolution_backward": work.convolution_backward,
    },
    "attention": {
        f"{_SDPA}flash_attention": attention(4, from_end=True),
        f"{_SDPA}flash_attention_for_cpu": attention(4),
        f"{_SDPA}efficient_attention {_SDPA}cudnn_attention": attention(6),
        f"{_SDPA}flash_attention_backward": attention(11, backward=True, from_end=True),
        f"{_SDPA}flash_attention_for_cpu_backward": attention(7, backward=True),
        f"{_SDPA}efficient_attention_backward": attention(11, backward=True),
        f"{_SDPA}cudnn_attention_backward": attention(14, backward=True),
        "_flash_attention_forward": attention(8, heads_first=False, from_end=True),
        "_flash_attention_backward": attention(11, backward=True, heads_first=False, from_end=True),
        "_efficient_attention_forward": attention(9, heads_first=False),
        "_efficient_attention_backward": attention(14, backward=True, heads_first=False),
        "flash_attn::_flash_attn_forward": attention(5, heads_first=False, from_end=True),
        "flash_attn::_flash_attn_backward": attention(
            11, backward=True, heads_first=False, from_end=True
        ),
    },
    "normalization": {
        "batch_norm native_batch_norm cudnn_batch_norm miopen_batch_norm _native_batch_norm_legit "
        "_native_batch_norm_legit_no_training _batch_norm_with_update native_layer_norm "
        "native_group_norm _softmax _log_softmax": passes(5),
        "_fused_rms_norm": passes(4),
        "batch_norm_backward native_batch_norm_backward cudnn_batch_norm_backward "
        "miopen_batch_norm_backward native_layer_norm_backward native_group_norm_backward "
        "_fused_rms_norm_backward": passes(8, reads=2),
        "_softmax_backward_data _log_softmax_backward_data": passes(4, reads=2),
    },
    "elementwise": {
        "abs neg sign sgn exp exp2 expm1 log log2 log10 log1p sqrt rsqrt reciprocal sin cos tan "
        "tanh erf floor ceil round trunc relu threshold leaky_relu hardtanh nan_to_num "
        "bitwise_not tril triu": elementwise(inputs=1),
        "sigmoid silu elu softplus mish hardswish hardsigmoid": elementwise(4, inputs=1),
        "gelu": elementwise(8, inputs=1),
        "add sub rsub mul div floor_divide remainder fmod pow maximum minimum atan2 clamp_min "
        "clamp_max masked_fill bitwise_and bitwise_or bitwise_xor _prelu_kernel "
        "threshold_backward leaky_relu_backward hardtanh_backward native_dropout_backward": (
            elementwise(inputs=2)
        ),
        "eq ne lt le gt ge logical_and logical_or logical_xor": elementwise(1, "bool", 2),
        "logical_not": elementwise(1, "bool", 1),
        "where clamp": elementwise(inputs=3),
        "addcmul addcdiv lerp mse_loss_backward": elementwise(3, inputs=3),
        "sigmoid_backward tanh_backward silu_backward gelu_backward elu_backward mish_backward "
        "softplus_backward hardswish_backward hardsigmoid_backward": elementwise(6, inputs=2),
        "native_dropout": elementwise(2, inputs=1),
        "fill zero normal uniform bernoulli random exponential": work.fill,
        "_foreach_add _foreach_sub _foreach_mul _foreach_div _foreach_sqrt _foreach_neg "
        "_foreach_reciprocal _foreach_pow _foreach_maximum": work.for_each(1),
        "_foreach_addcmul _foreach_addcdiv _foreach_lerp _fused_sgd": work.for_each(3),
        "_fused_adam _fused_adamw": work.for_each(12, written=3),
        "arange _foreach_zero": None,
    },
    "reduction": {
        "sum nansum mean prod amax amin aminmax max min argmax argmin all any": reduction(),
        "linalg_vector_norm norm": reduction(2),
        "var std var_mean std_mean logsumexp": reduction(3),
        "cumsum cumprod": passes(1),
        "mse_loss": passes(3, reads=2, writes=0),
        "_foreach_norm": work.for_each(2, written=0),
        "max_pool2d_with_indices avg_pool2d": work.pooling,
        "_adaptive_avg_pool2d": passes(1, writes=0),
        "max_pool2d_with_indices_backward avg_pool2d_backward _adaptive_avg_pool2d_backward": (
            work.spreading
        ),
        "nll_loss_forward nll_loss_backward": None,
    },
    "copy": {
        "copy": work.copy,
        "cat": work.concatenation,
        "embedding index index_select index_put index_copy gather scatter constant_pad_nd flip "
        "roll repeat _foreach_copy": None,
    },
    "other": {"sort topk nonzero embedding_dense_backward": None},
}  # fmt: skip
_COLLECTIVE = re.compile(r"_?c10d(_functional)?::|record_param_comms$|[nr]ccl:|symm_mem::")
# What the name of a generated kernel or of a library's own operator says of its work.
_HINTS = {
    r"^triton_poi_": "elementwise",
    r"^triton_(red|per)_": "reduction",
    r"all_?reduce|all_?gather|reduce_?scatter|all_?to_?all": "collective",
    r"^(triton_tem_|\w+::).*(attention|attn|mha)": "attention",
    r"^(triton_tem_|\w+::).*conv(olution|\dd)": "convolution",
    r"^triton_tem_|::.*(gemm|matmul|scaled_mm)": "gemm",
    r"::.*(rms|layer|group|batch)_?norm": "normalization",
}


class Rule(NamedTuple):
    category: str
    formula: Formula | None = None


_RULES = {
    spelling: Rule(category, formula)
    for category, rows in _TABLE.items()
    for names, formula in rows.items()
    for name in names.split()
    for spelling in ([name] if "::" in name else [f"aten::{name}", f"aten::{name}_"])
}


def rule(operator: str) -> Rule | None:
    """None for an operator that carries no meaning of its own, or that is not known."""
    return _RULES.get(operator) or (Rule("collective") if _COLLECTIVE.match(operator) else None)


@functools.lru_cache(maxsize=4096)
def category(operator: str) -> str:
    if known := rule(operator):
        return known.category
    hinted = (own for pattern, own in _HINTS.items() if re.search(pattern, operator))
    return "other" if operator.startswith("aten::") else next(hinted, "other")


def work_of(operator: str, arguments: list[Any]) -> Work | None:
    """None without a formula, or for arguments that it does not fit, such as a nested tensor."""
    known = rule(operator)
    try:
        return known.formula(arguments) if known and known.formula else None
    except (AttributeError, LookupError, TypeError, ValueError, ZeroDivisionError):
        return None
