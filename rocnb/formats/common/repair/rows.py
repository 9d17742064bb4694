"""One launch in several rows of a file: rows that repeat, and the passes of a replayed kernel."""

from typing import Any

import numpy as np
import pandas as pd

from rocnb.capture import SCHEMA, Capture
from rocnb.capture.schema import columns_meaning

_SAME = ["symbol_id", "gpu", "stream", "thread", "correlation_id"]
_OF_EVENT = ["name", "correlation_id", "start_ns", "end_ns"]


def without_launches(capture: Capture, gone: Any) -> Capture:
    """Also without the rows that mean nothing apart from those launches."""
    kept = capture["dispatches"][~gone]
    dependent = {
        name: capture[name][capture[name][column].isin(kept["dispatch_id"])]
        for name, column in columns_meaning("dispatches")
        if SCHEMA[name][column].islower()
    }
    return capture.replace(dispatches=kept, **dependent)


def each_launch_once(capture: Capture) -> Capture:
    """Needs the dispatches in time order."""
    return _with_passes_folded(_without_repeats(capture))


def repeats_a_reading(dispatch_ids: Any, counters: Any) -> bool:
    """Whether some launch may have one counter twice. This is far quicker than grouping them."""
    keys = np.sort(dispatch_ids * (len(counters.categories) + 1) + counters.codes)
    return bool((keys[1:] == keys[:-1]).any())


def _without_repeats(capture: Capture) -> Capture:
    start = capture.arrays["dispatches"]["start_ns"]
    if not ((start[1:] == start[:-1]) & (start[1:] > 0)).any():
        return capture
    dispatches = capture["dispatches"]
    same = [*_SAME, "start_ns", "end_ns"]
    repeats = dispatches.duplicated([*same, "dispatch_id"])
    if capture["counters"].empty:  # a trace may have no dispatch ids but those that it was given
        repeats |= dispatches.duplicated(same) & dispatches["correlation_id"].notna()
    if not repeats.any():
        return capture
    capture = without_launches(capture, repeats)
    return capture.replace(
        api_calls=capture["api_calls"].drop_duplicates([*_OF_EVENT, "thread"]),
        copies=capture["copies"].drop_duplicates([*_OF_EVENT, "gpu", "stream"]),
        markers=capture["markers"].drop_duplicates(["name", "thread", "start_ns", "end_ns"]),
    ).with_notes("Rows that repeat a launch were counted once.")


def _with_passes_folded(capture: Capture) -> Capture:
    """A replayed launch gets its mean duration, and the mean of a counter that passes share."""
    counters, ids = capture.arrays["counters"], capture.arrays["dispatches"]["dispatch_id"]
    if repeats_a_reading(counters["dispatch_id"], counters["counter"]):
        same = ["process", "dispatch_id", "counter"]
        means = counters.frame().groupby(same, as_index=False, sort=False, observed=True).mean()
        capture = capture.replace(counters=means)
    if (ids[1:] > ids[:-1]).all() or pd.Index(ids, copy=False).is_unique:
        return capture
    dispatches = capture["dispatches"]
    groups = dispatches.groupby(["dispatch_id", *_SAME], dropna=False, observed=True).ngroup()
    # Some writers have no ids, and leave them 0.
    launch = pd.Series(np.where(dispatches["dispatch_id"] != 0, groups, ~np.arange(len(groups))))
    if launch.is_unique:
        return capture
    lengths: pd.Series[int] = dispatches["end_ns"] - dispatches["start_ns"]
    mean = lengths.groupby(launch, observed=True).transform("mean").round().astype(np.int64)
    folded = dispatches.assign(end_ns=dispatches["start_ns"] + mean)[~launch.duplicated()]
    capture = capture.replace(dispatches=folded).with_metadata(has_timeline=False)
    return capture.with_notes("Kernels were replayed. Each launch has the mean of its passes.")
