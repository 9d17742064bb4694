"""The kernel table as users see it, and its rows for each size of launch."""

from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.common import STRING, Rows, cached, distinct_rows, medians, sums
from rocnb.analysis.kernels.ids import dispatch_kernel_ids, kernel_columns
from rocnb.analysis.kernels.occupancy import kernels_with_occupancy
from rocnb.analysis.kernels.regions.declared import (
    RATES,
    declaring_launches,
    kernel_rates,
    rates,
    rates_at,
    shared_peaks,
)
from rocnb.analysis.kernels.tables import kernel_totals, launch_durations
from rocnb.analysis.kernels.variants import chosen, settings, spelt
from rocnb.capture import Capture

SHAPE = [f"{of}_{axis}" for of in ("grid", "workgroup") for axis in "xyz"]


@cached
def kernel_summary(capture: Capture) -> pd.DataFrame:
    """One row for each kernel, the largest total first, autotuning aside. `occupancy` is how many
    waves fit on a SIMD, for the launch shape that took most time. A Triton kernel has its
    `configuration`, is `chosen` if its autotuner picked it, and has rates if it declares work."""
    ids, known = kernel_totals(capture)[0], settings(capture)
    columns: dict[Any, Any] = dict(kernels_with_occupancy(capture).items())
    configurations = [spelt(known[one][0]) if one in known else None for one in ids.tolist()]
    if len(capture["launch_work"]):
        columns |= rates_at(kernel_rates(capture), ids)
    else:
        columns |= dict.fromkeys(RATES, pd.array([None] * len(ids), "Float64"))
    columns |= {"configuration": pd.array(configurations, STRING), "chosen": chosen(capture)[ids]}
    columns["variant"] = columns.pop("variant")
    return pd.DataFrame(columns, copy=False)


@cached
def kernel_sizes(capture: Capture) -> pd.DataFrame:
    """One row for each kernel and size of launch, in the order of `kernels` and then smallest
    first. Sizes differ in their grid, which is in work-items, or in the work that they declare."""
    raw, ids, lengths = (
        capture["dispatches"],
        dispatch_kernel_ids(capture),
        launch_durations(capture),
    )
    group, first = launch_sizes(capture)
    calls, total_ns = np.bincount(group, minlength=len(first)), sums(group, len(first), lengths)
    shapes = {name: raw[name].array[first] for name in SHAPE}
    columns: dict[Any, Any] = {
        **kernel_columns(capture, ids[first]),
        **shapes,
        "calls": calls,
        "total_ns": total_ns,
        "mean_ns": (total_ns / calls).round().astype(np.int64),
        "median_ns": medians(group, len(first), lengths).round().astype(np.int64),
        **dict.fromkeys(("flops", "bytes", *RATES), pd.array([None] * len(first), "Float64")),
    }
    items = np.nanprod(
        [shapes[name].to_numpy(float, na_value=np.nan) for name in SHAPE[:3]], axis=0
    )
    keys = [items, pd.Index(kernel_totals(capture)[0]).get_indexer(pd.Index(ids[first]))]
    if len(capture["launch_work"]):
        own = _work(capture).reindex(first)
        flops, moved = (own[of].to_numpy(float, na_value=np.nan) for of in ("flops", "bytes"))
        rated = rates(flops, moved, total_ns / calls, own["dtype"], shared_peaks(capture))
        columns |= {of: own[of].array for of in ("flops", "bytes")}
        columns |= {name: rated[name].array for name in RATES}
        keys[:0] = moved, flops
    order = np.lexsort(keys)
    return pd.DataFrame({name: own.take(order) for name, own in columns.items()}, copy=False)


@cached
def launch_sizes(capture: Capture) -> tuple[Rows, Rows]:
    """Each launch's kernel and size as one number, and the first launch with each number."""
    raw = capture["dispatches"]
    keys = [dispatch_kernel_ids(capture), *(raw[name] for name in SHAPE)]
    if len(capture["launch_work"]):
        work = _work(capture).reindex(range(len(raw)))
        keys += [work["flops"], work["bytes"]]
    return distinct_rows(keys)


def _work(capture: Capture) -> pd.DataFrame:
    work = declaring_launches(capture).drop_duplicates("row").set_index("row")
    return work[["flops", "bytes", "dtype"]]
