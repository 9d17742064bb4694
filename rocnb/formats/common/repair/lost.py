"""Launch calls whose kernels are not in the file."""

from typing import Any

import numpy as np
import pandas as pd

from rocnb.capture import Capture
from rocnb.capture.arrays import Arrays
from rocnb.capture.columns import matching
from rocnb.formats.common.columns import positions

_LAUNCH = r"(hip|cuda|cu)(Ext|Hcc|Drv)?(Module)?Launch(Cooperative)?Kernel\w*|hipLaunchByPtr"
_GRAPH = r"(hip|cuda|cu)GraphLaunch\w*"
_CAPTURE = r"(hip|cuda|cu)Stream{}Capture\w*"
_NEVER = np.iinfo(np.int64).max
_LOST = (
    "Some launch calls have no kernel in this capture, and count as dropped. A tracer loses "
    "kernels when its buffer fills, and when it stops before the GPU has finished."
)
_LOST_GRAPHS = "A graph launch with no kernels counts as one dropped launch, whatever it ran."
_UNTRACED = "This capture has launch calls and no kernels. Add --kernel-trace to get them."


def with_lost_launches(capture: Capture) -> Capture:
    """Count them as dropped. The time in which they may have run is unknown, and not idle."""
    tables, metadata = capture.arrays, capture.metadata
    calls, done = tables["api_calls"], tables["dispatches"]["correlation_id"]
    # Under counters, and in a filtered export, launches are left out on purpose.
    if not calls or tables["counters"] or metadata.filtered or tables["overflow"]:
        return capture
    is_graph = _named(calls, _GRAPH)
    is_launch = (_named(calls, _LAUNCH) | is_graph) & ~_capturing(calls)
    if not len(done) and metadata.origin.startswith(("rocprof", "rocpd")):
        return capture.with_notes(_UNTRACED) if is_launch.any() else capture
    lost, ids = np.flatnonzero(is_launch), calls["correlation_id"]
    for answers in (done, tables["copies"]["correlation_id"]):
        lost = lost[positions(answers, ids[lost]) < 0]
    if not len(lost):
        return capture
    # A runtime call and the driver's call inside it share an id.
    lost = lost[ids[lost].isna() | ~ids[lost].duplicated()]
    # A kernel that names no call may be any call's, unless it was launched before all of them.
    earlier = ((done > 0) & (done < ids.min())).to_numpy(bool, na_value=False)
    unclaimed = int(((positions(ids, done) < 0) & ~earlier).sum())
    if (count := len(lost) - unclaimed) <= 0:
        return capture
    notes = [_LOST, _LOST_GRAPHS] if is_graph[lost].any() else [_LOST]
    capture = capture.replace(pauses=_holes(capture["dispatches"], calls["start_ns"][lost]))
    total = metadata.dropped_launches + count
    return capture.with_metadata(dropped_launches=total).with_notes(*notes)


def _named(calls: Arrays, pattern: str) -> Any:
    return matching(calls["name"], rf"\A(?:{pattern})\Z")


def _capturing(calls: Arrays) -> Any:
    """Whether a graph was being captured, which any thread may launch into."""
    begins, ends = (_named(calls, _CAPTURE.format(edge)) for edge in ("Begin", "End"))
    order = np.argsort(calls["start_ns"], kind="stable")
    depth = np.empty(len(calls), np.int64)
    depth[order] = np.cumsum((begins.astype(np.int64) - ends)[order])
    # A capture may have begun before the trace.
    return depth > min(depth.min(), 0)


def _holes(dispatches: pd.DataFrame, called: Any) -> pd.DataFrame:
    """For each lost launch, from the end of those launched before it to the start of the next."""
    known = dispatches[dispatches["launch_ns"].notna() & (dispatches["end_ns"] > 0)]
    known = known[known["start_ns"] < known["end_ns"]].sort_values("launch_ns", kind="stable")
    place = np.searchsorted(known["launch_ns"].to_numpy(np.int64), called)
    ended = np.append(0, np.maximum.accumulate(known["end_ns"].to_numpy()))[place]
    starts = np.minimum.accumulate(known["start_ns"].to_numpy()[::-1])[::-1]
    holes = pd.DataFrame(
        {"start_ns": np.maximum(ended, called), "end_ns": np.append(starts, _NEVER)[place]}
    )
    holes = holes[(holes["start_ns"] < holes["end_ns"]) & (holes["end_ns"] < _NEVER)]
    holes = holes.groupby("end_ns", as_index=False, observed=True).min()
    return holes.assign(process=next(iter(dispatches["process"]), 0))
