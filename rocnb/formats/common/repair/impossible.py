"""Records that cannot be true. Each is repaired or set aside, and counted."""

import re
from typing import Any

import numpy as np
import pandas as pd

from rocnb.capture import Capture
from rocnb.capture.compat import categories
from rocnb.capture.merge import concatenate
from rocnb.capture.schema import Role, tables_of
from rocnb.formats.common.columns import pick, positions, rewrite
from rocnb.formats.common.repair.rows import without_launches

_DIRECTIONS = {
    "hosttodevice": "host_to_device",
    "devicetohost": "device_to_host",
    "devicetodevice": "device_to_device",
    "hosttohost": "host_to_host",
}
_SIDES = {"H": "host", "D": "device", "P": "device", "A": "device"}  # peer and array
# What tracers call a transfer. The runtime's own copying kernels really are kernels.
_TRANSFER = re.compile(
    r"MEMORY_COPY_[A-Z_]+|Copy(Host|Device)To(Host|Device)(2D)?|FillBuffer"
    r"|Memcpy [HDPA]to[HDPA]\b.*|Memset \(.*\)"
)
_LONG_BEFORE_NS = 10**9
_CLOCK_SLACK_NS = 10_000  # real kernels of one stream overlap by up to a microsecond
_FAR_LONGER = 10


def copy_kind(operation: str) -> str | None:
    """From such names as MEMORY_COPY_HOST_TO_DEVICE, CopyHostToDevice and Memcpy HtoD."""
    if sides := re.search(r"\b([HDPA])to([HDPA])\b", operation):
        return f"{_SIDES[sides[1]]}_to_{_SIDES[sides[2]]}"
    words = operation.replace("_", "").lower()
    if "fill" in words or "memset" in words:
        return "fill"
    return next((kind for spelling, kind in _DIRECTIONS.items() if spelling in words), None)


def with_copies_refiled(capture: Capture, sizes: Any = None) -> Capture:
    """Move the transfers that were filed as kernels. `sizes` has each dispatch's bytes."""
    names = list(filter(_TRANSFER.fullmatch, categories(capture.arrays["symbols"]["name"])))
    if not names:
        return capture
    symbols, dispatches = capture["symbols"], capture["dispatches"]
    name = pick(symbols["name"], positions(symbols["symbol_id"], dispatches["symbol_id"]))
    moved = name.isin(names)
    rows = dispatches[["process", "gpu", "stream", "correlation_id", "start_ns", "end_ns"]]
    rows = rows.assign(name=name, kind=rewrite(name, copy_kind), bytes=sizes)[moved]
    return _repaired(
        capture.replace(
            symbols=symbols[~symbols["name"].isin(names)],
            dispatches=dispatches[~moved],
            copies=concatenate([capture["copies"], capture.replace(copies=rows)["copies"]]),
        ),
        len(rows),
        "Copies that were filed as kernels count as copies",
    )


def without_false_times(capture: Capture, zero_ns: int) -> Capture:
    """Set aside the records that lack a start or an end, which tracers write as 0."""
    times = {
        name: (table["start_ns"], table["end_ns"])
        for name in tables_of(Role.EVENT)
        if (table := capture.arrays[name])
    }
    dated = [(start[start > zero_ns], end[start > zero_ns]) for start, end in times.values()]
    first = min((start.min() for start, _ in dated if len(start)), default=None)
    last = max((end.max() for _, end in dated if len(end)), default=0)
    # A trace that was shifted to begin at 0 has true records there.
    is_false = first is not None and first - zero_ns > max(_LONG_BEFORE_NS, last - first)
    for name, (start, end) in times.items():
        empty = (end == start) & (name in ("dispatches", "copies")) & (start > zero_ns).any()
        undated = (start <= zero_ns) & (is_false | empty)
        if name == "dispatches" and not start.any() and not end.any():
            continue  # counters without timestamps
        capture = _set_aside(capture, name, undated, "Records with no start time")
        unfinished = (end < start)[~undated]
        capture = _set_aside(capture, name, unfinished, "Records that end before they start")
    return capture


def without_overruns(capture: Capture) -> Capture:
    """A stream runs one kernel at a time, so none can outlast a later one. Needs time order."""
    start, end = (capture.arrays["dispatches"][edge] for edge in ("start_ns", "end_ns"))
    if not capture.metadata.has_timeline or not (end[:-1] > end[1:] + _CLOCK_SLACK_NS).any():
        return capture
    dispatches = capture["dispatches"]
    # The branches of a graph run side by side, under one stream and one correlation id.
    calls = dispatches["correlation_id"].to_numpy(np.int64, na_value=0)
    clipped = end.copy()
    lanes = dispatches.groupby(["gpu", "stream", "queue"], dropna=False, observed=True).ngroup()
    for rows in map(np.asarray, lanes.groupby(lanes, observed=True).indices.values()):
        own, later = rows[:-1], rows[1:]
        overruns = (end[own] > end[later] + _CLOCK_SLACK_NS) & (start[own] < start[later])
        overruns &= (calls[own] != calls[later]) | (calls[own] == 0)
        if overruns.sum() <= max(3, len(rows) / 5):  # or else this stream keeps no order
            clipped[own[overruns]] = start[later[overruns]]
    kernel = dispatches["symbol_id"].fillna(-1).to_numpy(np.int64)
    sound = pd.Series(end - start, dtype=float).where(clipped == end)
    longest = sound.groupby(kernel, observed=True).transform("max").to_numpy()
    # Streams may share a queue, so there only a length that is far out of line tells.
    evident = dispatches["queue"].notna() & (end - start > _FAR_LONGER * longest)
    wrong = (clipped < end) & (dispatches["stream"].notna() | evident).to_numpy()
    # With idle time after it, the next kernel's start says nothing of this one's end.
    hopeless = wrong & (clipped - start > _FAR_LONGER * longest)
    capture = _repaired(
        capture.replace(dispatches=dispatches.assign(end_ns=np.where(wrong, clipped, end))),
        int((wrong & ~hopeless).sum()),
        "Kernels that outlast later ones of their own stream end where the next starts",
    )
    what = "Kernels that outlast later ones of their own stream"
    return _set_aside(capture, "dispatches", hopeless, what)


def _repaired(capture: Capture, count: int, what: str) -> Capture:
    if not count:
        return capture
    total = capture.metadata.repaired_records + count
    return capture.with_metadata(repaired_records=total).with_notes(f"{what}.")


def _set_aside(capture: Capture, table: str, wrong: Any, what: str) -> Capture:
    if not wrong.any():
        return capture
    counter = "dropped_launches" if table == "dispatches" else "dropped_records"
    total = getattr(capture.metadata, counter) + int(wrong.sum())
    if table == "dispatches":
        capture = without_launches(capture, wrong)
    else:
        capture = capture.replace(**{table: capture[table][~wrong]})
    capture = capture.with_metadata(**{counter: total})
    return capture.with_notes(f"{what} were left out.")
