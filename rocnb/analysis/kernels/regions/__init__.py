"""Marks and ranges, and the ranges in which each kernel was launched."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.analysis.common import (
    Rows,
    cached,
    distinct_rows,
    durations,
    sorted_table,
    sums,
    take,
    text,
)
from rocnb.analysis.host.threads import thread_names
from rocnb.analysis.intervals import first_come
from rocnb.analysis.kernels.regions.enclosing import holding, innermost, is_held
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
    ranges, raw = capture["markers"], capture["dispatches"]
    group, first = distinct_rows([ranges["name"]])
    names, total_ns = take(ranges["name"], first), sums(group, len(first), durations(ranges))
    # Without launch times no kernel can be placed, and a zero would say that none ran there.
    unknown = np.full(len(first), len(raw) > 0 and not raw["launch_ns"].count())
    columns = {"name": names, "count": sums(group, len(first), 1), "total_ns": total_ns}
    for name, own in _launch_sums(capture, group, len(first)).items():
        columns[name] = pd.arrays.IntegerArray(own, unknown)
    by_name = names.argsort()
    return sorted_table({name: own.take(by_name) for name, own in columns.items()}, ["total_ns"])


@cached
def launch_regions(capture: Capture) -> Any:
    """For each raw dispatch, the name of the innermost range around its launch."""
    return take(capture["markers"]["name"], launch_ranges(capture))


@cached
def launch_ranges(capture: Capture) -> Rows:
    """For each raw dispatch, the raw marker of the innermost range around its launch, or -1."""
    raw = capture["markers"]
    # The range that began last, and of two that began together the shorter.
    depths = np.argsort(np.lexsort((-raw["end_ns"].to_numpy(), raw["start_ns"].to_numpy())))
    rows = np.full(len(capture["dispatches"]), -1, np.intp)
    rows[holding(capture).launches] = innermost(holding(capture), depths)
    return rows


def launched_in(capture: Capture, chosen: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """For each raw dispatch, whether any range around it is among the `chosen` raw markers."""
    found = np.zeros(len(capture["dispatches"]), bool)
    found[holding(capture).launches] = is_held(holding(capture), np.asarray(chosen))
    return found


def _launch_sums(capture: Capture, codes: Rows, count: int) -> dict[str, Any]:
    """For each name's code, the launches in its ranges. One in several of them counts once."""
    held = holding(capture)
    # With the names laid end to end, one pass removes the overlaps within each.
    shift = codes[held.ranges] * (len(held.launches) + 1)
    runs, rows = first_come(held.first + shift, held.after + shift)
    first, after, own = runs.starts - shift[rows], runs.ends - shift[rows], codes[held.ranges[rows]]
    before = np.append(0, np.cumsum(durations(capture["dispatches"])[held.launches]))
    totals = {"kernel_ns": before[after] - before[first], "launches": after - first}
    return {name: sums(own, count, each) for name, each in totals.items()}
