"""Marks and ranges, and the ranges in which each kernel was launched."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.analysis.common import cached, durations, take, text
from rocnb.analysis.host.threads import thread_names
from rocnb.analysis.intervals import first_come
from rocnb.analysis.kernels.enclosing import holdings, innermost, is_held
from rocnb.capture import Capture


@cached
def markers(capture: Capture) -> pd.DataFrame:
    """Each mark or range, with its own thread and depth."""
    raw = capture["markers"]
    table = pd.DataFrame(
        {
            "name": text(raw["name"]),
            "kind": text(raw["kind"]),
            **{name: raw[name] for name in ("thread", "depth", "start_ns", "end_ns")},
            "duration_ns": durations(raw),
            "thread_name": thread_names(capture, raw),
            "process": raw["process"],
        }
    )
    return table.sort_values(["start_ns", "depth"], kind="stable", ignore_index=True)


@cached
def regions(capture: Capture) -> pd.DataFrame:
    """One row for each name. `kernel_ns` includes the kernels of nested ranges."""
    table = (
        markers(capture)
        .groupby("name", dropna=False, as_index=False, observed=True)
        .agg(count=("duration_ns", "size"), total_ns=("duration_ns", "sum"))
    )
    raw = capture["dispatches"]
    sums = _launch_sums(capture).reindex(table["name"], fill_value=0)
    # Without launch times no kernel can be placed, and a zero would say that none ran there.
    unknown = len(raw) > 0 and raw["launch_ns"].isna().all()
    for column in sums:
        values = [None] * len(table) if unknown else sums[column].tolist()
        table[column] = pd.array(values, dtype="Int64")
    return table.sort_values(["total_ns", "name"], ascending=[False, True], ignore_index=True)


@cached
def launch_regions(capture: Capture) -> Any:
    """For each raw dispatch, the name of the innermost range around its launch."""
    raw = capture["markers"]
    # The range that began last, and of two that began together the shorter.
    depths = np.argsort(np.lexsort((-raw["end_ns"].to_numpy(), raw["start_ns"].to_numpy())))
    rows = np.full(len(capture["dispatches"]), -1, np.intp)
    for holding in holdings(capture):
        rows[holding.launches] = innermost(holding, depths)
    return take(raw["name"], rows)


def launched_in(capture: Capture, chosen: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """For each raw dispatch, whether any range around it is among the `chosen` raw markers."""
    found = np.zeros(len(capture["dispatches"]), bool)
    for holding in holdings(capture):
        found[holding.launches] = is_held(holding, np.asarray(chosen)[holding.ranges])
    return found


def _launch_sums(capture: Capture) -> pd.DataFrame:
    """For each name, the launches in its ranges. One in several of them counts once."""
    codes, names = pd.factorize(text(capture["markers"]["name"]), use_na_sentinel=False)
    kernel_ns, launches = np.zeros((2, len(names)), np.int64)
    times = durations(capture["dispatches"])
    for holding in holdings(capture):
        first = np.searchsorted(holding.times, holding.starts)
        after = np.searchsorted(holding.times, holding.ends, "right")
        # With the names laid end to end, one pass removes the overlaps within each.
        shift = codes[holding.ranges] * (len(holding.times) + 1)
        runs, rows = first_come(first + shift, after + shift)
        first, after = runs.starts - shift[rows], runs.ends - shift[rows]
        before = np.append(0, np.cumsum(times[holding.launches]))
        np.add.at(kernel_ns, codes[holding.ranges[rows]], before[after] - before[first])
        np.add.at(launches, codes[holding.ranges[rows]], after - first)
    return pd.DataFrame({"kernel_ns": kernel_ns, "launches": launches}, names)
