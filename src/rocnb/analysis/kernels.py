"""Launches, and their totals for each kernel."""

import numpy as np
import pandas as pd

from rocnb.analysis.common import cached, take, text
from rocnb.analysis.distortion import under_counters
from rocnb.analysis.identity import dispatch_identities, identities, identity_rows, kernel_columns
from rocnb.analysis.regions import launch_regions
from rocnb.capture import Capture

_RESOURCES = ("vgprs", "agprs", "sgprs", "spills")
_PER_LAUNCH = ("lds_bytes", "scratch_bytes")


@cached
def dispatches(capture: Capture) -> pd.DataFrame:
    """One row for each launch, in order of start."""
    raw = capture["dispatches"]
    processes = capture["processes"]
    names = kernel_columns(capture, dispatch_identities(capture))
    leading = {
        "dispatch_id": raw["dispatch_id"],
        "kernel": names["kernel"],
        **{name: raw[name] for name in ("gpu", "stream", "start_ns", "end_ns")},
        "duration_ns": raw["end_ns"] - raw["start_ns"],
        "region": launch_regions(capture),
        "operator": text(raw["operator"]),
        "python_line": raw["python_line"],
        "process": raw["process"],
        "rank": take(processes["rank"], pd.Index(processes["process"]).get_indexer(raw["process"])),
        "variant": names["variant"],
        "python_file": text(raw["python_file"]),
    }
    rest = {name: raw[name] for name in raw.columns if name not in leading and name != "symbol_id"}
    table = pd.DataFrame({**leading, **rest, "distorted": under_counters(capture)}, copy=False)
    if table["start_ns"].is_monotonic_increasing:
        return table
    return table.sort_values("start_ns", kind="stable", ignore_index=True)


@cached
def kernels(capture: Capture) -> pd.DataFrame:
    """One row for each kernel and variant, largest total first."""
    times = _times(capture)
    rows = times.index.to_numpy(np.intp)
    symbol_rows = np.append(identities(capture)["symbol_row"].to_numpy(), -1)[rows]
    symbols = capture["symbols"]
    names = kernel_columns(capture, rows)
    table = pd.DataFrame(
        {
            "kernel": names["kernel"],
            "calls": times["calls"].to_numpy(np.int64),
            "total_ns": times["total_ns"].to_numpy(np.int64),
            "mean_ns": (times["total_ns"] / times["calls"]).round().to_numpy(np.int64),
            "median_ns": times["median_ns"].round().astype("Int64").array,
            "min_ns": times["min_ns"].to_numpy(np.int64),
            "max_ns": times["max_ns"].to_numpy(np.int64),
            "percent": (100 * times["total_ns"] / max(times["total_ns"].sum(), 1)).to_numpy(float),
            **{name: take(symbols[name], symbol_rows) for name in _RESOURCES},
            **{
                name: times[name].astype("Int32").array.fillna(take(symbols[name], symbol_rows))
                for name in _PER_LAUNCH
            },
            "variant": names["variant"],
        }
    )
    return table.sort_values(
        ["total_ns", "kernel", "variant"], ascending=[False, True, True], ignore_index=True
    )


def _times(capture: Capture) -> pd.DataFrame:
    """Statistics by row of `identities`. A median is missing once launches are only totalled."""
    raw, overflow = capture["dispatches"], capture["overflow"]
    launches = raw[list(_PER_LAUNCH)].assign(duration=raw["end_ns"] - raw["start_ns"])
    times = launches.groupby(dispatch_identities(capture)).agg(
        calls=("duration", "size"),
        total_ns=("duration", "sum"),
        median_ns=("duration", "median"),
        min_ns=("duration", "min"),
        max_ns=("duration", "max"),
        **{name: (name, "max") for name in _PER_LAUNCH},
    )
    if overflow.empty:
        return times
    totalled = overflow.set_axis(identity_rows(capture, overflow))
    combined = (
        pd.concat([times, totalled])
        .groupby(level=0)
        .agg(
            {"calls": "sum", "total_ns": "sum", "median_ns": "first", "min_ns": "min"}
            | dict.fromkeys(("max_ns", *_PER_LAUNCH), "max")
        )
    )
    return combined.assign(
        median_ns=combined["median_ns"].mask(combined.index.isin(totalled.index))
    )
