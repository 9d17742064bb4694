"""The GPU's memory over time, and what held it at the peak."""

from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.common import cached, text
from rocnb.analysis.host.idle import python_locations
from rocnb.capture import Capture

_GPU = ["process", "gpu"]
_ORIGIN = ["python_file", "python_line", "operator", "module"]
_TEXTS = ("python_file", "operator", "module")


@cached
def memory(capture: Capture) -> pd.DataFrame:
    """The GPU memory in use after each allocation and release. Needs `--memory`."""
    events = _events(capture)
    columns = ["time_ns", "gpu", "allocated_bytes", "reserved_bytes", "runtime_bytes", "process"]
    return events.loc[~events["failed"], columns].reset_index(drop=True)


@cached
def allocations(capture: Capture) -> pd.DataFrame:
    """What was alive at each GPU's peak, or when it ran out of memory. Needs `--memory`.

    The row that is `earlier` holds all that PyTorch had allocated before the profile.
    """
    events, peak = _events(capture), peaks(capture)
    moment = events[_GPU].merge(peak[[*_GPU, "event"]], how="left")["event"].to_numpy()
    before = events[(events.index <= moment) & ~events["failed"]]
    latest = before.drop_duplicates([*_GPU, "allocator", "address"], keep="last")
    alive = latest[latest["bytes"] > 0]
    table = alive.groupby(
        [*_GPU, "allocator", *_ORIGIN], dropna=False, observed=True, as_index=False
    ).agg(bytes=("bytes", "sum"), count=("bytes", "size"))
    seen = table.groupby(_GPU, dropna=False, as_index=False, observed=True)["bytes"].sum()
    rest = peak[[*_GPU, "allocated_bytes"]].merge(seen, how="left")
    rest["bytes"] = rest["allocated_bytes"] - rest["bytes"].fillna(0)
    table = table.assign(**{name: text(table[name]) for name in ("allocator", *_TEXTS)})
    table = pd.concat([table, rest.loc[rest["bytes"] > 0, [*_GPU, "bytes"]]], ignore_index=True)
    total = table.groupby(_GPU, dropna=False, observed=True)["bytes"].transform("sum")
    table = table.assign(
        earlier=table["count"].isna(),
        allocator=table["allocator"].fillna("pytorch"),
        bytes=table["bytes"].astype(np.int64),
        count=table["count"].astype("Int64"),
        percent=(100 * table["bytes"] / total).astype(float),
        location=python_locations(capture, table),
    )
    columns = ["bytes", "percent", "count", "location", *_ORIGIN, "allocator", "earlier", *_GPU]
    return table.sort_values("bytes", ascending=False, kind="stable", ignore_index=True)[columns]


@cached
def peaks(capture: Capture) -> pd.DataFrame:
    """For each GPU the `event` of its last failure, or else the first at which it held most."""
    events = _events(capture)
    ranked = events.assign(
        event=events.index, order=np.where(events["failed"], -events.index, 1)
    ).sort_values(["order", "allocated_bytes"], ascending=[True, False], kind="stable")
    return ranked.drop_duplicates(_GPU).drop(columns="order").reset_index(drop=True)


@cached
def _events(capture: Capture) -> pd.DataFrame:
    """In order, with totals over both allocators. The runtime's share is `runtime_bytes`."""
    raw = capture["memory_events"].sort_values("time_ns", kind="stable", ignore_index=True)
    failed = raw["failed"].fillna(False).astype(bool)
    is_runtime = raw["allocator"].eq("runtime")
    gpu: Any = [raw[name] for name in _GPU]

    def by_gpu(values: "pd.Series[Any]") -> Any:
        return values.groupby(gpu, dropna=False, observed=True)

    change = raw["bytes"].where(~failed, 0).fillna(0)
    runtime = by_gpu(change.where(is_runtime, 0)).cumsum()

    def total(name: str, at_first: "pd.Series[Any]") -> Any:
        known = by_gpu(raw[name]).ffill().fillna(by_gpu(at_first).bfill())
        return (known.fillna(0) + runtime).astype(np.int64)

    return raw.assign(
        failed=failed,
        allocated_bytes=total("allocated_bytes", raw["allocated_bytes"] - change),
        reserved_bytes=total("reserved_bytes", raw["reserved_bytes"]),
        runtime_bytes=runtime.astype(np.int64),
    )
