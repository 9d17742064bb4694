"""Launches in order on each GPU, with the idle time before each."""

import numpy as np
import pandas as pd

from rocnb.analysis.common import cached, durations, group_numbers
from rocnb.analysis.gaps import known_gaps, recorded_span
from rocnb.analysis.kernels.ids import dispatch_kernel_ids
from rocnb.capture import Capture


@cached
def timeline(capture: Capture) -> pd.DataFrame:
    """The raw dispatches in order on each `device`, with the idle time since the last as `gap`."""
    raw = capture["dispatches"]
    table = pd.DataFrame(
        {
            "device": group_numbers(raw, ["process", "gpu"]),
            "kernel_id": dispatch_kernel_ids(capture),
            "start": raw["start_ns"],
            "duration": durations(raw),
        }
    )
    table = table.iloc[np.lexsort((table["start"], table["device"]))]
    start, gap = table["start"].to_numpy(), np.zeros(len(table), np.int64)
    process = raw["process"].to_numpy()[table.index]
    gpu = raw["gpu"].to_numpy(np.int64, na_value=-1)[table.index]
    for own in known_gaps(capture):
        rows = (process == own.process) & (gpu == (-1 if own.gpu is None else own.gpu))
        idle = own.gaps.time_before(start[rows])
        # A file does not say when recording began, so its first launch follows no known gap.
        began = recorded_span(capture, own.process)[0] is not None
        gap[rows] = np.diff(idle, prepend=0 if began else idle[:1])
    return table.assign(gap=gap, first=~table.duplicated(["device", "kernel_id"]))
