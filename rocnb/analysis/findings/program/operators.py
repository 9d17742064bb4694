"""Findings about what the GPU is asked to compute: precision, sizes and fusion."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.elapsed.chain import Floats, Mask
from rocnb.analysis.elapsed.saving import launch_saving
from rocnb.analysis.elapsed.summary import run_ns
from rocnb.analysis.findings.finding import Finding
from rocnb.analysis.findings.program.fixes import KEPT, main_site
from rocnb.analysis.kernels.steady import steady_durations
from rocnb.analysis.model.operators import launch_calls, launch_operator_rows, operator_details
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
_LARGE_BYTES, _CHAIN = 8 << 20, 3


def rule(capture: Capture) -> Iterator[Finding]:
    if capture["operator_calls"].empty or capture["dispatches"].empty:
        return
    table = operator_details(capture)
    for check in (_precision, _alignment, _chains):
        yield from check(capture, table)


def _numbers(table: pd.DataFrame, name: str) -> Floats:
    return table[name].to_numpy(float, na_value=np.nan)


def _precision(capture: Capture, table: pd.DataFrame) -> Iterator[Finding]:
    peaks = next(filter(None, gpu_peaks(capture)), None)
    if peaks is None or not (quick := peaks.matrix.get("bfloat16")):
        return
    precision = table["precision"].fillna("")
    far = _numbers(table, "peak_flops_per_s") * _FAR_QUICKER <= quick
    wide = table["category"].isin(["gemm", "convolution", "attention"]) & far
    wide &= precision.isin(["float32", "float64"])
    # A GEMM in TF32 was the user's choice, but convolutions get it by default.
    wide |= (table["category"] == "convolution") & (precision == "tf32")
    # A small product waits for memory and for its own start, in any precision.
    wide &= _numbers(table, "flops_per_s") >= _AT_WORK * _numbers(table, "peak_flops_per_s")
    narrowing = 2 / precision.map(_BYTES).to_numpy(float, na_value=np.nan)
    expected = _attainable_ns(table, quick * _OF_MATRIX_PEAK, narrowing)
    best = _attainable_ns(table, quick, narrowing * _OF_MEMORY_PEAK)
    facts = {"has_tf32": "tf32" in peaks.matrix, "quick_flops_per_s": quick}
    yield from _quicker(
        capture, "matrix_units_unused", table, wide.to_numpy(bool), expected, best, facts
    )


def _alignment(capture: Capture, table: pd.DataFrame) -> Iterator[Finding]:
    """An odd size is a fault only where the GEMM is large, and was slow."""
    sizes = np.column_stack([_numbers(table, name) for name in "nkm"])
    narrow = table["precision"].isin(["float16", "bfloat16", "tf32"]).to_numpy(bool)
    width = table["precision"].fillna("").map(_BYTES).to_numpy(float, na_value=np.nan)
    odd = sizes * width[:, None] % _ALIGNMENT_BYTES > 0
    large = narrow & (table["category"] == "gemm").to_numpy(bool) & (sizes.min(1) >= _LARGE_SIZE)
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
        yield from _finding(
            capture, kind, expected[rows] * lengths, best[rows] * lengths, top | facts
        )


def _finding(
    capture: Capture, kind: str, expected: Floats, best: Floats, facts: dict[Any, Any]
) -> Iterator[Finding]:
    """A backward kernel has the line of `backward()`, but its fix belongs in the forward pass."""
    if best.sum() < KEPT * run_ns(capture):
        return
    phases = capture["dispatches"]["phase"]
    forward = expected * (phases != "backward").to_numpy(bool)
    weights = forward if forward.sum() >= expected.sum() / 5 else expected
    rows = np.flatnonzero(weights)
    site = main_site(capture, rows, weights[rows])
    in_optimizer = expected[(phases == "optimizer").to_numpy(bool)].sum() > expected.sum() / 2
    facts = site | facts | {"in_optimizer": in_optimizer}
    estimate_ns = launch_saving(capture, expected)
    if (gain_ns := max(launch_saving(capture, best), estimate_ns)) >= KEPT * run_ns(capture):
        file, line = site["file"], site["line"]
        yield Finding(kind, gain_ns, facts, file=file, line=line, estimate_ns=estimate_ns)


def _chains(capture: Capture, table: pd.DataFrame) -> Iterator[Finding]:
    """One fused kernel would take about as long as a chain's median operator does."""
    raw, rows = capture["dispatches"], launch_operator_rows(capture)
    by_category = table["category"].isin(["elementwise", "reduction", "copy"])
    simple = (by_category | table["operator"].str.contains("softmax", na=False)).to_numpy(bool)
    each = _numbers(table, "bytes") / _numbers(table, "calls")
    large = simple & (each >= _LARGE_BYTES)
    if not large.any():
        return
    # Small operators between the large ones, as on a row's statistics, are fused along.
    order = np.lexsort(
        (raw["start_ns"], raw["stream"].fillna(0), raw["gpu"].fillna(0), raw["process"])
    )
    order = order[(large | ~simple | np.isnan(each))[rows[order]]]
    own, sizes = large[rows[order]], each[rows[order]]
    # An operator that takes the last one's result moves about as many bytes.
    follows = own[1:] & own[:-1] & (np.abs(np.log2(sizes[1:] / sizes[:-1])) <= 2.6)
    launches = pd.DataFrame(
        {
            "chain": np.cumsum(np.append(True, ~follows)),
            "call": launch_calls(capture)[order],
            "ns": steady_durations(capture)[order],
        },
        order,
    )[own]
    # One operator over and over is a loop that times it.
    unlike = pd.Series(rows[launches.index], launches.index).groupby(launches["chain"])
    launches = launches[unlike.transform("nunique") > 1]
    calls = launches.groupby(["chain", "call"])["ns"].sum().groupby("chain")
    chains = calls.agg(["size", "sum", "median", "min"]).query("size >= @_CHAIN and sum > 0")
    if chains.empty:
        return
    expected, best = np.zeros((2, len(raw)))
    for shorter, left in ((expected, "median"), (best, "min")):
        share = launches["chain"].map(1 - chains[left] / chains["sum"]).fillna(0)
        shorter[launches.index] = share * launches["ns"]
    longest = launches[launches["chain"] == chains["sum"].idxmax()].drop_duplicates("call").index
    facts = {
        "operators": table["operator"].iloc[rows[longest]].tolist(),
        "bytes": float(each[rows[longest]].sum()),
        "chains": len(chains),
        "kernel_ns": int(chains["sum"].sum()),
    }
    yield from _finding(capture, "unfused_chain", expected, best, facts)
