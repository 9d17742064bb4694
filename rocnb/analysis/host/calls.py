"""Counted calls, and the locks that threads waited for."""

import numpy as np
import pandas as pd

from rocnb.analysis.common import STRING, Rows, cached, rows_in, text
from rocnb.analysis.host.stacks import inclusive
from rocnb.analysis.host.threads import thread_names
from rocnb.analysis.source import locations
from rocnb.capture import Capture

_FUNCTION = ["function", "file", "line"]


@cached
def _parents(capture: Capture) -> Rows:
    raw = capture["calls"]
    parents = rows_in(raw, raw[["process"]].assign(call_id=raw["parent_id"]), "call_id")
    return np.where(parents < np.arange(len(raw)), parents, -1)


def _self_times(capture: Capture) -> "pd.Series[int]":
    times, parents = capture["calls"]["total_ns"], _parents(capture)
    return (
        times
        - times.groupby(parents, observed=True)
        .sum()
        .reindex(range(len(times)), fill_value=0)
        .to_numpy()
    )


@cached
def calls(capture: Capture) -> pd.DataFrame:
    """Each thread's tree from the top: a call is followed by those under it, longest first."""
    raw, parents = capture["calls"], _parents(capture)
    children: dict[int, list[int]] = {}
    for row in raw.sort_values(
        ["process", "thread", "total_ns"], ascending=[False, False, True]
    ).index:
        children.setdefault(int(parents[row]), []).append(row)
    order, depths, waiting = [], [], [(row, 0) for row in children.get(-1, [])]
    while waiting:
        row, depth = waiting.pop()
        order.append(row)
        depths.append(depth)
        waiting += [(child, depth + 1) for child in children.get(row, [])]
    table = pd.DataFrame(
        {
            "thread": raw["thread"],
            "function": text(raw["function"]),
            "count": raw["count"],
            "total_ns": raw["total_ns"],
            "self_ns": _self_times(capture).clip(lower=0),
            "file": text(raw["file"]),
            "line": raw["line"],
            "thread_name": thread_names(capture, raw),
            "process": raw["process"],
        }
    ).iloc[order]
    table.insert(2, "depth", np.array(depths, np.int32))
    return table.reset_index(drop=True)


@cached
def functions(capture: Capture) -> pd.DataFrame:
    """The flat view: all threads and depths together. Recursion counts once in `total_ns`."""
    raw = capture["calls"]
    own = _self_times(capture)
    named = raw.assign(
        function=text(raw["function"]),
        file=text(raw["file"]),
        self_ns=own.clip(lower=0),
        thread=raw.groupby(["process", "thread"], observed=True).ngroup(),
    )
    groups = named.groupby(_FUNCTION, dropna=False, observed=True)
    table = groups.agg(
        count=("count", "sum"), self_ns=("self_ns", "sum"), threads=("thread", "nunique")
    ).reset_index()
    totals = inclusive(
        _parents(capture), groups.ngroup().to_numpy(np.intp), np.arange(len(raw)), own
    )
    table["total_ns"] = totals.to_numpy(np.int64)
    table = table[["function", "count", "total_ns", "self_ns", "threads", "file", "line"]]
    return table.sort_values("total_ns", ascending=False, kind="stable", ignore_index=True)


@cached
def locks(capture: Capture) -> pd.DataFrame:
    """For each lock and caller, how often the lock was taken already and how long that cost."""
    raw = capture["lock_waits"]
    addresses = pd.array(
        [None if pd.isna(one) else f"{one:#x}" for one in raw["address"]], dtype=STRING
    )
    texts = {name: text(raw[name]) for name in ("function", "caller", "file")}
    named = raw.assign(**texts, lock=pd.Series(text(raw["lock"])).fillna(pd.Series(addresses)))
    keys = ["lock", "function", "caller", "file", "line", "process", "address"]
    table = named.groupby(keys, dropna=False, as_index=False, observed=True).agg(
        count=("count", "sum"),
        wait_ns=("wait_ns", "sum"),
        max_ns=("max_ns", "max"),
        threads=("thread", "nunique"),
    )
    table["location"] = locations(capture, table)
    leading = ["lock", "function", "caller", "count", "wait_ns", "max_ns", "threads", "location"]
    return table[[*leading, *keys[3:]]].sort_values(
        "wait_ns", ascending=False, kind="stable", ignore_index=True
    )
