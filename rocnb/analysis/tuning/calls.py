"""What the GPU did for each timed call of a sweep. `calls` has their `start_ns` and `end_ns`."""

from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.common import Rows, subset, sums
from rocnb.analysis.kernels.occupancy import kernels_with_occupancy
from rocnb.analysis.kernels.regions.declared import declaring_launches, entries
from rocnb.analysis.kernels.tables import launch_durations
from rocnb.capture import Capture

RESOURCES = ("vgprs", "agprs", "lds_bytes", "scratch_bytes", "spills", "occupancy")


def with_kernel_times(capture: Capture, calls: pd.DataFrame) -> pd.DataFrame:
    own = _call_at(calls, capture["dispatches"]["launch_ns"]) + 1
    return calls.assign(
        kernel_ns=sums(own, len(calls) + 1, launch_durations(capture))[1:],
        launches=np.bincount(own, minlength=len(calls) + 1)[1:],
    )


def declared_work(capture: Capture, calls: pd.DataFrame) -> pd.DataFrame:
    """For each `row`, a call's work, and the `share` of its kernel time that declared it.

    The outermost ranges that declare work speak for a call, and without any its launches do.
    """
    ranges = entries(capture).query("whole").sort_values("start_ns", kind="stable")
    ranges = ranges[ranges["end_ns"] > ranges["end_ns"].cummax().shift(fill_value=0)]
    ranges = ranges.assign(call=_call_at(calls, ranges["start_ns"]))
    launches = declaring_launches(capture)
    times = capture["dispatches"]["launch_ns"].iloc[launches["row"]]
    launches = launches.assign(call=_call_at(calls, times))
    columns = ["call", "flops", "bytes", "kernel_ns", "dtype"]
    parts = (ranges, launches[~launches["call"].isin(ranges["call"])])
    work = pd.concat([part[columns].astype({"dtype": object}) for part in parts])
    of_call = work[work["call"] >= 0].groupby("call")
    each = of_call[["flops", "bytes", "kernel_ns"]].sum(min_count=1).astype(float)
    own = calls.iloc[each.index]
    each = each.assign(share=each["kernel_ns"].to_numpy() / own["kernel_ns"].to_numpy())
    rows = own["row"].to_numpy()
    found = each.groupby(rows)[["flops", "bytes", "share"]].median()
    return found.assign(dtype=of_call["dtype"].first().groupby(rows).first())


def main_kernel(capture: Capture, calls: pd.DataFrame) -> dict[str, Any]:
    """The name and resources of the kernel that took most of these calls' time."""
    launches = capture["dispatches"]
    own = launches[_call_at(calls, launches["launch_ns"]) >= 0]
    top = kernels_with_occupancy(subset(capture, own, capture["samples"])).head(1)
    found = {name: next(iter(top[name]), None) for name in ("kernel", *RESOURCES)}
    return {"main_kernel": found.pop("kernel"), **found}


def only(capture: Capture, calls: pd.DataFrame) -> Capture:
    """The records of these calls. Others ran between them, so it has no timeline."""
    launches, copies = capture["dispatches"], capture["copies"]
    launches = launches[_call_at(calls, launches["launch_ns"]) >= 0]
    api_calls, markers = (
        capture[name][_call_at(calls, capture[name]["start_ns"]) >= 0]
        for name in ("api_calls", "markers")
    )
    symbols, configurations, work = (
        capture[name][capture[name][key].isin(launches[key])]
        for name, key in (
            ("symbols", "symbol_id"),
            ("configurations", "symbol_id"),
            ("launch_work", "dispatch_id"),
        )
    )
    kept = capture.replace(
        dispatches=launches,
        api_calls=api_calls,
        markers=markers,
        copies=copies[copies["correlation_id"].isin(api_calls["correlation_id"])],
        symbols=symbols,
        configurations=configurations,
        launch_work=work,
        **{name: {} for name in ("overflow", "trials", "memory_events", "gpu_metrics")},
    )
    return kept.with_metadata(has_timeline=False, name=None).with_notes(
        "These calls took turns with others in a sweep, so idle time is unknown. Give the sweep "
        "`profile={}` to record each configuration by itself."
    )


def _call_at(calls: pd.DataFrame, times: "pd.Series[Any]") -> Rows:
    """For each time, the position of the call that it is in, or -1."""
    at = times.to_numpy(np.int64, na_value=-1)
    last = np.searchsorted(calls["start_ns"].to_numpy(), at, "right") - 1
    return np.where(at <= np.append(calls["end_ns"].to_numpy(), -2)[last], last, -1)
