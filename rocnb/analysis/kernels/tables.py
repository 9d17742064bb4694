"""Launches, and their totals for each kernel."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.analysis.common import Rows, cached, durations, medians, sums, take, text
from rocnb.analysis.kernels.distortion import under_counters
from rocnb.analysis.kernels.ids import (
    dispatch_kernel_ids,
    distinct_kernels,
    kernel_columns,
    kernel_ids,
)
from rocnb.analysis.kernels.regions import launch_regions
from rocnb.analysis.kernels.warm_up import autotuning
from rocnb.capture import Capture

_RESOURCES = ("vgprs", "agprs", "sgprs", "spills")
_PER_LAUNCH = ("lds_bytes", "scratch_bytes")


@cached
def dispatches(capture: Capture) -> pd.DataFrame:
    """One row for each launch, in order of start."""
    raw = capture["dispatches"]
    processes = capture["processes"]
    names = kernel_columns(capture, dispatch_kernel_ids(capture))
    leading = {
        "dispatch_id": raw["dispatch_id"],
        "kernel": names["kernel"],
        **{name: raw[name] for name in ("gpu", "stream", "start_ns", "end_ns")},
        "duration_ns": launch_durations(capture),
        "region": launch_regions(capture),
        "operator": text(raw["operator"]),
        "python_line": raw["python_line"],
        "process": raw["process"],
        "rank": take(processes["rank"], pd.Index(processes["process"]).get_indexer(raw["process"])),
        "variant": names["variant"],
        "python_file": text(raw["python_file"]),
    }
    rest = {
        name: text(raw[name]) if raw[name].dtype == "category" else raw[name]
        for name in raw.columns
        if name not in (*leading, "symbol_id", "operator_call")
    }
    table = pd.DataFrame({**leading, **rest, "distorted": under_counters(capture)}, copy=False)
    if table["start_ns"].is_monotonic_increasing:
        return table
    return table.sort_values("start_ns", kind="stable", ignore_index=True)


@cached
def kernels(capture: Capture) -> pd.DataFrame:
    """One row for each kernel and variant, largest total first, autotuning aside."""
    return pd.DataFrame(kernel_totals(capture)[1], copy=False)


@cached
def kernel_totals(capture: Capture) -> tuple[Rows, dict[str, Any]]:
    """Returns the kernel id of each row of `kernels`, and that table's columns.

    In NumPy, since the user waits for this table, and each step in pandas takes a millisecond.
    """
    known, symbols = distinct_kernels(capture), capture["symbols"]
    times = _times(capture, len(known) + 1)
    names = [*known["kernel"].tolist(), None]
    totals, trials = times["total_ns"].tolist(), autotuning(capture)
    ids, lengths = dispatch_kernel_ids(capture)[trials], launch_durations(capture)[trials]
    lasting = (times["total_ns"] - sums(ids % len(names), len(names), lengths)).tolist()
    launched = sorted(
        np.flatnonzero(times["calls"]).tolist(),
        key=lambda row: (-lasting[row], -totals[row], names[row] is None, names[row], row),
    )
    rows = np.array([row if row < len(known) else -1 for row in launched], np.intp)
    symbol_rows = np.append(known["symbol_row"].to_numpy(), -1)[rows]
    calls, total_ns = times["calls"][rows], times["total_ns"][rows]
    kernel, variant = kernel_columns(capture, rows).values()

    def largest(name: str) -> Any:
        of_symbol = take(symbols[name], symbol_rows).to_numpy(np.int64, na_value=-1)
        size = np.where(times[name][rows] < 0, of_symbol, times[name][rows])
        return pd.arrays.IntegerArray(size.astype(np.int32), size < 0)

    return rows, {
        "kernel": kernel,
        "calls": calls,
        "total_ns": total_ns,
        "mean_ns": (total_ns / calls).round().astype(np.int64),
        "median_ns": pd.array(times["median_ns"][rows].round(), "Int64"),
        **{name: _extremes(times[name][rows]) for name in ("min_ns", "max_ns")},
        "percent": 100 * total_ns / max(total_ns.sum(), 1),
        **{name: take(symbols[name], symbol_rows) for name in _RESOURCES},
        **{name: largest(name) for name in _PER_LAUNCH},
        "variant": variant,
    }


def _extremes(values: NDArray[np.int64]) -> Any:
    """Some files of statistics have none."""
    unknown = (values == np.iinfo(np.int64).min) | (values == np.iinfo(np.int64).max)
    return pd.arrays.IntegerArray(values, unknown) if unknown.any() else values


def _times(capture: Capture, count: int) -> dict[str, NDArray[Any]]:
    """By kernel id, and last for unnamed launches. Totalled launches have no median."""
    raw, overflow = capture["dispatches"], capture["overflow"]
    own, lengths = dispatch_kernel_ids(capture) % count, launch_durations(capture)
    totalled = kernel_ids(capture, overflow) % count if len(overflow) else own[:0]

    def folded(name: str, fold: np.ufunc, start: int, of_launches: Any) -> NDArray[np.int64]:
        unknown = ~start  # the other extreme, which wins
        values = np.full(count, start, np.int64)
        fold.at(values, own, of_launches)
        if name in overflow:
            fold.at(values, totalled, overflow[name].to_numpy(np.int64, na_value=unknown))
        return values

    median_ns = medians(own, count, lengths)
    median_ns[totalled] = np.nan
    limits = np.iinfo(np.int64)
    return {
        "calls": np.bincount(own, minlength=count) + sums(totalled, count, overflow["calls"]),
        "total_ns": sums(own, count, lengths) + sums(totalled, count, overflow["total_ns"]),
        "median_ns": median_ns,
        "min_ns": folded("min_ns", np.minimum, limits.max, lengths),
        "max_ns": folded("max_ns", np.maximum, limits.min, lengths),
        **{
            name: folded(name, np.maximum, -1, raw[name].to_numpy(np.int64, na_value=-1))
            for name in _PER_LAUNCH
        },
    }


@cached
def launch_durations(capture: Capture) -> NDArray[np.int64]:
    return durations(capture["dispatches"])
