"""Launches in order on each GPU, with the idle time before each."""

import numpy as np
import pandas as pd

from rocnb.analysis.common import cached
from rocnb.analysis.host.idle import recorded_span, why_no_idle
from rocnb.analysis.intervals import Intervals
from rocnb.analysis.kernels.ids import dispatch_kernel_ids
from rocnb.capture import Capture


@cached
def timeline(capture: Capture) -> pd.DataFrame:
    """The raw dispatches in order on each `device`, with the idle `gap` before each."""
    raw = capture["dispatches"]
    table = pd.DataFrame(
        {
            "device": raw.groupby(["process", "gpu"], dropna=False, observed=True).ngroup(),
            "kernel_id": dispatch_kernel_ids(capture),
            "start": raw["start_ns"],
            "end": raw["end_ns"],
            "duration": raw["end_ns"] - raw["start_ns"],
        }
    )
    table = table.iloc[np.lexsort((table["start"], table["device"]))]
    start, device = table["start"].to_numpy(), table["device"].to_numpy()
    busy_until = np.roll(table.groupby("device", observed=True)["end"].cummax().to_numpy(), 1)
    processes, opened = raw["process"].to_numpy()[table.index], start.copy()
    for process in np.unique(processes):
        if (began := recorded_span(capture, process)[0]) is not None:
            opened[processes == process] = began
    since = np.where(np.diff(device, prepend=-1) != 0, opened, busy_until)
    gap = start - since
    # What ran while nothing was recorded is not known.
    for process, pauses in capture["pauses"].sort_values("start_ns").groupby("process"):
        own = processes == process
        paused = Intervals(pauses["start_ns"].to_numpy(), pauses["end_ns"].to_numpy())
        gap[own] -= paused.time_before(start[own]) - paused.time_before(since[own])
    return table.assign(
        gap=gap.clip(min=0) * (not why_no_idle(capture)),
        first=~table.duplicated(["device", "kernel_id"]),
    )
