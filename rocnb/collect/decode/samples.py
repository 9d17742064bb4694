"""The `samples` and `listing` tables, from the collector's compact form."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.capture import Capture, conform
from rocnb.capture.merge import concatenate
from rocnb.collect.decode.recording import Recording, nullable


def with_samples(capture: Capture, recording: Recording, process: int) -> Capture:
    if "wave_states" not in recording:
        return capture
    places = recording.columns("instructions", like="listing")
    listing = {**places, "process": process, "instruction_id": range(len(places.get("offset", ())))}
    samples = conform("samples", _expanded(recording, "samples", process))
    if "stray_samples" in recording:
        samples = concatenate([samples, _placed_strays(capture, recording, process)])
    return capture.replace(samples=samples, listing=listing)


def _expanded(recording: Recording, table: str, process: int) -> dict[str, Any]:
    if table not in recording:
        return {}
    states = recording.columns("wave_states", like="samples")
    for pipes in ("pipes_issuing", "pipes_stalled"):
        # No pipe at all is a real state on AMD; without an issue state, it means no snapshot.
        # Every bit at once means a GPU that does not report its pipes.
        bits = states[pipes].to_numpy(np.uint16)
        states[pipes] = pd.arrays.IntegerArray(bits, states["issued"].isna() | (bits == 0xFFFF))
    records = recording.raw(table)
    no_mask = records["has_exec_mask"] == 0
    return {
        **recording.columns(table, like="samples"),
        **{name: values.take(records["state"]) for name, values in states.items()},
        "exec_mask": pd.arrays.IntegerArray(records["exec_mask"], no_mask),
        "wave_count": nullable(np.where(no_mask, np.int8(-1), records["wave_count"])),
        "process": process,
    }


def _placed_strays(capture: Capture, recording: Recording, process: int) -> pd.DataFrame:
    """Give a sample the dispatch that was running its kernel at that very time, if there is one.

    Inline queues tell no launch's slot, and the SDK's sampler forgets the launches of a graph.
    """
    strays = conform("samples", _expanded(recording, "stray_samples", process))
    times = recording.raw("stray_samples")["time_ns"]
    launches = capture["dispatches"]
    row = np.full(len(strays), -1)
    launches_of = launches.groupby("symbol_id").indices
    for symbol, own in strays.groupby("symbol_id").indices.items():
        if symbol in launches_of:
            candidates = np.asarray(launches_of[symbol])
            row[own] = np.append(candidates, -1)[_running_at(launches.iloc[candidates], times[own])]
    placed = strays.assign(
        dispatch_id=nullable(np.append(launches["dispatch_id"], -1)[row]),
        symbol_id=strays["symbol_id"].where(row >= 0),
    )
    if not capture.metadata.skipped_launches:
        return placed
    # Some work was left out, and a sample beside no recorded work must be its.
    recorded = pd.concat([table[["start_ns", "end_ns"]] for table in (launches, capture["copies"])])
    beside_recorded: NDArray[np.bool_] = _running_at(recorded, times) >= 0
    return placed[beside_recorded]


def _running_at(spans: pd.DataFrame, times: Any) -> Any:
    """For each time, the position of a span that holds it, or -1."""
    if spans.empty:
        return np.full(len(times), -1)
    order = np.argsort(spans["start_ns"].to_numpy(), kind="stable")
    starts, ends = spans["start_ns"].to_numpy()[order], spans["end_ns"].to_numpy()[order]
    latest_end = np.maximum.accumulate(ends)
    longest = np.maximum.accumulate(np.where(ends == latest_end, np.arange(len(ends)), 0))
    started = np.searchsorted(starts, times, side="right") - 1
    return np.where((started >= 0) & (latest_end[started] >= times), order[longest[started]], -1)
