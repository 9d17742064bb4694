"""Marks and ranges, and the ranges in which each kernel was launched."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.analysis.common import Rows, cached, durations, take, text
from rocnb.analysis.host.threads import thread_names
from rocnb.capture import Capture

Nesting = tuple[int, ...]  # rows of the raw markers, outermost first


class _Enclosing(NamedTuple):
    nestings: list[Nesting]
    of_launch: Rows  # for each raw dispatch, its place in `nestings`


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
    enclosing = _enclosing(capture)
    by_nesting = (
        pd.Series(durations(raw)).groupby(enclosing.of_launch, observed=True).agg(["sum", "size"])
    )
    names = text(capture["markers"]["name"]).tolist()
    kernel_ns: Counter[str] = Counter()
    launches: Counter[str] = Counter()
    for nesting, total, count in by_nesting.itertuples():
        for name in {names[row] for row in enclosing.nestings[nesting]}:
            kernel_ns[name] += total
            launches[name] += count
    # Without launch times no kernel can be placed, and a zero would say that none ran there.
    unknown = len(raw) > 0 and raw["launch_ns"].isna().all()
    for column, sums in (("kernel_ns", kernel_ns), ("launches", launches)):
        table[column] = pd.array(
            [None if unknown else sums[name] for name in table["name"]], dtype="Int64"
        )
    return table.sort_values(["total_ns", "name"], ascending=[False, True], ignore_index=True)


@cached
def launch_regions(capture: Capture) -> Any:
    """For each raw dispatch, the name of the innermost range around its launch."""
    nestings, of_launch = _enclosing(capture)
    innermost = np.array([nesting[-1] if nesting else -1 for nesting in nestings], dtype=np.intp)
    return take(capture["markers"]["name"], innermost[of_launch])


def launched_in(capture: Capture, chosen: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """For each raw dispatch, whether any range around it is among the `chosen` raw markers."""
    nestings, of_launch = _enclosing(capture)
    rows = set(np.flatnonzero(chosen).tolist())
    return np.array([not rows.isdisjoint(nesting) for nesting in nestings])[of_launch]


@cached
def _enclosing(capture: Capture) -> _Enclosing:
    """A launch lies in the open start/stop ranges and in its own thread's push/pop ranges.

    A thread with no range of its own, such as autograd's, works for whichever threads have one.
    """
    raw = capture["dispatches"]
    ranges = capture["markers"].query("kind != 'mark'")
    enclosing = _Enclosing([()], np.zeros(len(raw), dtype=np.intp))
    if ranges.empty:
        return enclosing
    starts = capture["markers"]["start_ns"].tolist()
    launches = raw.loc[raw["launch_ns"].notna(), ["process", "thread", "launch_ns"]]
    ranges_of: dict[Any, pd.DataFrame] = dict(list(ranges.groupby("process")))
    for (process, thread), group in launches.groupby(
        ["process", "thread"], dropna=False, observed=True
    ):
        if process not in ranges_of:
            continue
        candidates = ranges_of[process]
        own = candidates["thread"].isin([thread]) & candidates["thread"].notna()
        times = group["launch_ns"].to_numpy(np.int64)
        own_nestings, own_at = _open_at(candidates[own], times)
        other_nestings, other_at = _open_at(candidates[~own], times)
        shared = set(candidates.index[candidates["kind"] == "start_stop"])
        pairs, pair_of_launch = np.unique(
            own_at * len(other_nestings) + other_at, return_inverse=True
        )
        enclosing.of_launch[group.index] = len(enclosing.nestings) + pair_of_launch
        for pair in pairs.tolist():
            mine = own_nestings[pair // len(other_nestings)]
            others = other_nestings[pair % len(other_nestings)]
            joined = [row for row in others if not mine or row in shared] + list(mine)
            enclosing.nestings.append(tuple(sorted(joined, key=starts.__getitem__)))
    return enclosing


def _open_at(ranges: pd.DataFrame, times: NDArray[np.int64]) -> tuple[list[Nesting], Rows]:
    """The successive sets of open ranges, and which one holds at each time."""
    outer_first = ranges.sort_values(["start_ns", "end_ns"], ascending=[True, False])
    rows = np.tile(outer_first.index.to_numpy(), 2)
    # A range includes its last nanosecond.
    edges = np.concatenate([outer_first["start_ns"], outer_first["end_ns"] + 1])
    order = np.argsort(edges, kind="stable")
    open_rows: dict[int, None] = {}
    nestings: list[Nesting] = [()]
    for row in rows[order].tolist():
        if row in open_rows:
            del open_rows[row]
        else:
            open_rows[row] = None
        nestings.append(tuple(open_rows))
    return nestings, np.searchsorted(edges[order], times, side="right")
