"""Kernel time for each operator and its inputs, beside its modelled work and the GPU's peaks."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.analysis.common import STRING, Rows, cached, codes, distinct_rows, rows_in, sums
from rocnb.analysis.kernels.ids import dispatch_kernel_ids, distinct_kernels
from rocnb.analysis.kernels.tables import launch_durations
from rocnb.arch.peaks import Peaks, gpu_peaks
from rocnb.capture import Capture
from rocnb.pytorch import arguments
from rocnb.pytorch.operators import category, work_of
from rocnb.pytorch.work import Work

COLUMNS = [
    *("operator", "category", "shapes", "dtypes", "calls", "launches", "kernel_ns", "percent"),
    *("flops", "bytes", "flops_per_s", "bytes_per_s", "bound", "peak_percent"),
]
_KEYS = ["operator", "shapes", "dtypes"]
ON_MATRIX_UNITS = ("gemm", "convolution", "attention")
_TF32 = re.compile(r"tf32|xf32|tensorop_s1688|_SS?_MX_|^nvjet\w*?_sss_", re.IGNORECASE)

Floats = NDArray[np.float64]


class Signatures(NamedTuple):
    """The distinct ways in which operators were called."""

    of_call: Rows  # for each raw operator call
    keys: pd.DataFrame  # operator, shapes and dtypes
    work: list[Work | None]

    def of_calls(self, field: str) -> Floats:
        """The `flops` or `bytes` of each raw call, and NaN where no model gives them."""
        return np.array([own and getattr(own, field) for own in self.work], float)[self.of_call]


@cached
def operators(capture: Capture) -> pd.DataFrame:
    """One row for each operator, input shapes and types. FLOPs and bytes are modelled."""
    return operator_details(capture)[COLUMNS]


def operator_details(capture: Capture) -> pd.DataFrame:
    """The rows of `operators`, with their peaks, `least_ns`, `host_ns` and a GEMM's sizes."""
    return _table(capture)[0]


def launch_operator_rows(capture: Capture) -> Rows:
    """For each raw dispatch, its row of `operators`."""
    return _table(capture)[1]


def launch_inputs(capture: Capture) -> dict[str, Any]:
    """For each raw dispatch, its row's operator as `call`, with its shapes and types."""
    table, rows = _table(capture)
    names = {"call": "operator", "shapes": "shapes", "dtypes": "dtypes"}
    return {name: table[column].array.take(rows) for name, column in names.items()}


@cached
def launch_calls(capture: Capture) -> Rows:
    """For each raw dispatch, its row of the raw operator calls, or -1."""
    return rows_in(capture["operator_calls"], capture["dispatches"], "operator_call")


@cached
def counted_calls(capture: Capture) -> NDArray[np.bool_]:
    """Which raw operator calls still have a launch, or ran on the CPU in an unfiltered profile."""
    calls = capture["operator_calls"]
    counted = np.append(calls["host_ns"].notna().to_numpy() & (not capture.metadata.filtered), True)
    counted[launch_calls(capture)] = True
    return counted[:-1]


@cached
def signatures(capture: Capture) -> Signatures:
    columns = [capture.arrays["operator_calls"][n] for n in ("operator", "shapes", "arguments")]
    of_call, first = distinct_rows(columns)
    rows, work = [], []
    for operator, shapes, given in zip(*(own[first].tolist() for own in columns), strict=True):
        parsed = None if pd.isna(shapes) or pd.isna(given) else arguments.parse(shapes, given)
        rows.append((operator, shapes, arguments.dtypes(parsed or []) or None))
        work.append(work_of(operator, parsed) if parsed else None)
    return Signatures(of_call, pd.DataFrame(rows, columns=_KEYS, dtype=STRING), work)


@cached
def _table(capture: Capture) -> tuple[pd.DataFrame, Rows]:
    raw, calls, overflow = capture["dispatches"], capture["operator_calls"], capture["overflow"]
    known, call = signatures(capture), launch_calls(capture)
    # A launch with no call may still name an operator, as in a file that keeps no more than that.
    bare = [*raw["operator"].cat.categories.tolist(), None]
    more = {"operator": bare} | dict.fromkeys(_KEYS[1:], [None] * len(bare))
    keys = {name: pd.array([*known.keys[name].tolist(), *more[name]], STRING) for name in _KEYS}
    of_key, first = distinct_rows(keys.values())
    of_call, count = of_key[known.of_call], len(first)
    of_bare = of_key[len(known.keys) :][codes(raw["operator"])]
    of_launch = np.where(call >= 0, np.append(of_call, 0)[call], of_bare)
    past_budget = np.full(len(overflow), of_key[-1])
    lengths, counted = launch_durations(capture), counted_calls(capture)

    def total(values: Any, chosen: Any = counted) -> Any:
        return np.bincount(of_call[chosen], np.asarray(values, float)[chosen], count)

    unlisted = sums(past_budget, count, overflow["calls"])
    table: dict[str, Any] = {name: column.take(first) for name, column in keys.items()}
    table["category"] = pd.array([category(name) for name in table["operator"].fillna("")], STRING)
    table["calls"] = unlisted + np.bincount(
        np.append(of_call[counted], of_launch[call < 0]), minlength=count
    )
    table["launches"] = np.bincount(of_launch, minlength=count) + unlisted
    kernel_ns = sums(of_launch, count, lengths) + sums(past_budget, count, overflow["total_ns"])
    table["kernel_ns"] = kernel_ns
    table["percent"] = 100 * kernel_ns / max(kernel_ns.sum(), 1)
    table["host_ns"] = total(calls["host_ns"].fillna(0)).astype(np.int64)

    # A rate needs all of a call's kernels, and a filter may have left only some.
    whole = np.bincount(call + 1, minlength=len(calls) + 1)[1:] == calls["launches"].to_numpy()
    whole &= calls["launches"].to_numpy() > 0
    seconds = total(sums(call + 1, len(calls) + 1, lengths)[1:], whole) / 1e9
    seconds[seconds == 0] = np.nan
    amounts = {}
    for name in ("flops", "bytes"):
        each = known.of_calls(name)
        summed = np.where(np.bincount(of_call[counted], minlength=count), total(each), np.nan)
        amounts[name], amounts[f"{name}_per_s"] = summed, total(each, whole) / seconds
        table[name] = _amounts(summed)
        table[f"{name}_per_s"] = pd.array(amounts[f"{name}_per_s"], "Float64")
    work = [known.work[row] if row < len(known.work) else None for row in first.tolist()]
    table |= _limits(capture, table | amounts, work, of_launch)

    order = np.lexsort((-table["host_ns"], -kernel_ns))
    order = order[table["calls"][order] > 0]
    place = np.zeros(count, np.intp)
    place[order] = np.arange(len(order))
    columns = {name: column[order] for name, column in table.items()}
    return pd.DataFrame(columns, copy=False), place[of_launch]


def _amounts(values: Floats) -> Any:
    """As integers, unless one is too large for that, as the FLOPs of a few hours are."""
    return pd.Series(values, dtype="Float64" if (values >= 2.0**63).any() else "Int64").array


def _limits(
    capture: Capture, table: dict[str, Any], work: list[Work | None], of_launch: Rows
) -> dict[str, Any]:
    tf32_rows = _tf32_rows(capture, work, of_launch)
    rates = table["flops_per_s"]
    rows = []
    for row, (own, kind, peaks) in enumerate(
        zip(work, table["category"], _row_peaks(capture, of_launch, len(work)), strict=True)
    ):
        precision, matrix = own.dtype if own else "", kind in ON_MATRIX_UNITS
        if precision == "float32" and matrix and peaks and "tf32" in peaks.matrix:
            too_quick = rates[row] > (peaks.flops_per_s("float32") or 0)
            precision = "tf32" if row in tf32_rows or too_quick else precision
        limits = (peaks.flops_per_s(precision, matrix), peaks.bytes_per_s) if own and peaks else ()
        rows.append(
            (precision or None, *(limits or [None] * 2), *((own and own.sizes) or [None] * 3))
        )
    precisions, *numbers = zip(*rows, strict=True)
    peak_flops, peak_bytes, *sizes = np.array(numbers, float)
    compute = np.where(np.isnan(table["flops"]), 0, rates / peak_flops)
    memory = table["bytes_per_s"] / peak_bytes
    share = np.where(np.isnan(compute), np.nan, np.where(compute > memory, compute, memory))
    bound = np.where(np.isnan(compute + memory), -1, compute > memory)
    return {
        "precision": pd.array(list(precisions), STRING),
        "peak_flops_per_s": pd.array(peak_flops, "Float64"),
        "peak_bytes_per_s": pd.array(peak_bytes, "Float64"),
        **{name: pd.array(size, "Int64") for name, size in zip("mnk", sizes, strict=True)},
        "bound": pd.array(["memory", "compute"], STRING).take(bound, allow_fill=True),
        "peak_percent": pd.array(100 * share, "Float64"),
        "least_ns": pd.array(share * table["kernel_ns"], "Float64"),
    }


def _tf32_rows(capture: Capture, work: list[Work | None], of_launch: Rows) -> set[int]:
    """The rows in float32 with a kernel whose name says that it computes in TF32."""
    in_float32 = np.array([own is not None and own.dtype == "float32" for own in work])[of_launch]
    names = [*distinct_kernels(capture)["kernel"].tolist(), ""]
    ids = dispatch_kernel_ids(capture)[in_float32]
    in_tf32 = [one for one in np.unique(ids).tolist() if _TF32.search(names[one])]
    return set(of_launch[in_float32][np.isin(ids, in_tf32)].tolist())


def _row_peaks(capture: Capture, of_launch: Rows, count: int) -> list[Peaks | None]:
    """A row that ran on GPUs of several kinds has no one peak."""
    peaks = [*gpu_peaks(capture), None]
    kinds = np.array([peaks.index(own) for own in peaks])
    kind = kinds[rows_in(capture["gpus"], capture["dispatches"], "gpu")]
    lowest, highest = np.full(count, len(peaks)), np.full(count, -1)
    np.minimum.at(lowest, of_launch, kind)
    np.maximum.at(highest, of_launch, kind)
    return [peaks[low] if low == high else None for low, high in zip(lowest, highest, strict=True)]
