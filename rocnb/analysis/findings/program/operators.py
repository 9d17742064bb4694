"""Findings about the products that the GPU is asked to compute: their precision and sizes."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.common import codes
from rocnb.analysis.elapsed.chain import Floats, Mask
from rocnb.analysis.findings.finding import Finding
from rocnb.analysis.findings.program.fixes import quicker_launches
from rocnb.analysis.host.framework import framework
from rocnb.analysis.kernels.ids import dispatch_kernel_ids, distinct_kernels
from rocnb.analysis.kernels.steady import steady_durations
from rocnb.analysis.model.operators import ON_MATRIX_UNITS, launch_operator_rows, operator_details
from rocnb.arch.peaks import gpu_peaks
from rocnb.capture import Capture

# The shares of their peaks that large, sound kernels reach.
_OF_MATRIX_PEAK, _OF_MEMORY_PEAK = 0.45, 0.7
_AT_WORK = 0.05
_SHORTEST_NS = 8_000
_FAR_QUICKER, _CLEARLY_SLOW = 3, 1.5
_BYTES = {"float64": 8, "float32": 4, "tf32": 4, "float16": 2, "bfloat16": 2}
_ALIGNMENT_BYTES, _GOOD_MULTIPLE = 16, 64
_LARGE_GEMM_FLOPS, _LARGE_SIZE = 1e10, 128
# How cuBLAS and Tensile name a GEMM's type. Their TF32 kernels have other names.
_NAMED = {
    "float32": re.compile(r"(?<![a-z])sgemm|gemm_f32f32_f32f32|^Cijk_[^_]+_[^_]+_S_?B_(?!MX)"),
    "float64": re.compile(r"(?<![a-z])dgemm|d884gemm|gemm_f64f64|^Cijk_[^_]+_[^_]+_D_?B_"),
}
_OF_WIDE_PEAK = 0.8
_LARGE_GEMM_NS = 200_000


def rule(capture: Capture) -> Iterator[Finding]:
    if capture["dispatches"].empty:
        return
    if has_shapes(capture):
        table = operator_details(capture)
        if np.isin(_texts(table, "category"), ON_MATRIX_UNITS).any():
            yield from _precision(capture, table)
            yield from _alignment(capture, table)
    elif framework(capture):  # a solver that calls its BLAS itself has chosen its precision
        yield from _precision_by_name(capture)


def has_shapes(capture: Capture) -> bool:
    return bool((codes(capture["operator_calls"]["shapes"]) >= 0).any())


def _texts(table: pd.DataFrame, name: str) -> Any:
    return table[name].to_numpy(object, na_value="")


def _widths(table: pd.DataFrame) -> Floats:
    return np.array([_BYTES.get(name, np.nan) for name in _texts(table, "precision")], float)


def _numbers(table: pd.DataFrame, name: str) -> Floats:
    return table[name].to_numpy(float, na_value=np.nan)


def _precision(capture: Capture, table: pd.DataFrame) -> Iterator[Finding]:
    precision, category = _texts(table, "precision"), _texts(table, "category")
    # A GEMM in TF32 was the user's choice, but convolutions get it by default.
    by_default = (category == "convolution") & (precision == "tf32")
    wide = np.isin(category, ON_MATRIX_UNITS) & np.isin(precision, list(_NAMED))
    peaks = next(filter(None, gpu_peaks(capture)), None) if (wide | by_default).any() else None
    if peaks is None or not (quick := peaks.matrix.get("bfloat16")):
        return
    wide = wide & (_numbers(table, "peak_flops_per_s") * _FAR_QUICKER <= quick) | by_default
    # A small product waits for memory and for its own start, in any precision.
    wide &= _numbers(table, "flops_per_s") >= _AT_WORK * _numbers(table, "peak_flops_per_s")
    narrowing = 2 / _widths(table)
    expected = _attainable_ns(table, quick * _OF_MATRIX_PEAK, narrowing)
    best = _attainable_ns(table, quick, narrowing * _OF_MEMORY_PEAK)
    facts = {"has_tf32": "tf32" in peaks.matrix, "quick_flops_per_s": quick}
    yield from _quicker(capture, "matrix_units_unused", table, wide, expected, best, facts)


def _precision_by_name(capture: Capture) -> Iterator[Finding]:
    """With no shapes, as in JAX and CuPy, a long GEMM is taken to be near its own peak."""
    names, ids = distinct_kernels(capture)["kernel"].tolist(), dispatch_kernel_ids(capture)
    large = steady_durations(capture) >= _LARGE_GEMM_NS
    candidates = np.unique(ids[large & (ids >= 0)]).tolist()
    for precision, pattern in _NAMED.items():
        wide = np.isin(ids, [one for one in candidates if pattern.search(names[one])])
        lengths = steady_durations(capture) * (wide & large)
        if not lengths.any() or not (peaks := next(filter(None, gpu_peaks(capture)), None)):
            continue
        peak, quick = peaks.flops_per_s(precision, True), peaks.matrix.get("bfloat16")
        if peak and quick and peak * _FAR_QUICKER <= quick:
            top = int(np.bincount(ids + 1, lengths).argmax()) - 1
            facts: dict[str, Any] = {"precision": precision, "category": "gemm", "shapes": None}
            facts |= {"longest": names[top], "kernel_ns": lengths[ids == top].sum()}
            facts |= {"peak_flops_per_s": peak, "quick_flops_per_s": quick}
            left = _OF_WIDE_PEAK * peak / quick
            expected, best = (
                lengths.astype(float) * (1 - left / of) for of in (_OF_MATRIX_PEAK, 1)
            )
            facts["has_tf32"] = "tf32" in peaks.matrix
            yield from quicker_launches(capture, "matrix_units_unused", expected, best, facts)


def _alignment(capture: Capture, table: pd.DataFrame) -> Iterator[Finding]:
    """An odd size is a fault only where the GEMM is large, and was slow."""
    sizes = np.column_stack([_numbers(table, name) for name in "nkm"])
    narrow = np.isin(_texts(table, "precision"), ["float16", "bfloat16", "tf32"])
    odd = sizes * _widths(table)[:, None] % _ALIGNMENT_BYTES > 0
    large = narrow & (_texts(table, "category") == "gemm") & (sizes.min(1) >= _LARGE_SIZE)
    large &= _numbers(table, "flops") >= _LARGE_GEMM_FLOPS * _numbers(table, "calls")
    peak = _numbers(table, "peak_flops_per_s")
    reached = np.nan_to_num(_numbers(table, "flops_per_s") / peak)[large & ~odd.any(1)]
    expected = _attainable_ns(table, peak * reached.max(initial=_OF_MATRIX_PEAK), 1)
    chosen = large & odd.any(1) & (_numbers(table, "kernel_ns") >= _CLEARLY_SLOW * expected)
    if chosen.any():
        row = int(chosen.argmax())  # the table starts with the longest
        size = int(sizes[row, odd[row].argmax()])
        facts = {"size": size, "good_size": -(-size // _GOOD_MULTIPLE) * _GOOD_MULTIPLE}
        best = _attainable_ns(table, peak, _OF_MEMORY_PEAK)
        yield from _quicker(capture, "unaligned_shapes", table, chosen, expected, best, facts)


def _attainable_ns(table: pd.DataFrame, flops_per_s: Any, share_of_bytes: Any) -> Floats:
    moving = _numbers(table, "bytes") * share_of_bytes / _numbers(table, "peak_bytes_per_s")
    seconds = np.maximum(_numbers(table, "flops") / flops_per_s, moving / _OF_MEMORY_PEAK)
    found: Floats = np.maximum(seconds * 1e9, _SHORTEST_NS * _numbers(table, "calls"))
    return found


def _quicker(
    capture: Capture,
    kind: str,
    table: pd.DataFrame,
    chosen: Mask,
    expected_ns: Floats,
    best_ns: Floats,
    facts: dict[str, Any],
) -> Iterator[Finding]:
    """The chosen rows of the operator table would take these times."""
    kernel_ns, rows = _numbers(table, "kernel_ns").clip(min=1), launch_operator_rows(capture)
    expected, best = (
        np.nan_to_num(1 - own / kernel_ns).clip(min=0) * chosen for own in (expected_ns, best_ns)
    )
    if expected.any():
        top = table.iloc[[int((expected * kernel_ns).argmax())]].to_dict("records")[0]
        lengths = steady_durations(capture)
        yield from quicker_launches(
            capture, kind, expected[rows] * lengths, best[rows] * lengths, top | facts
        )
