"""amd-smi's readings, and the profiler's own cost."""

import pandas as pd

from rocnb.analysis.common import cached, text
from rocnb.capture import Capture


@cached
def gpu_metrics(capture: Capture) -> pd.DataFrame:
    """Each reading from amd-smi: how busy, full and hot a GPU was, and its power."""
    raw = capture["gpu_metrics"]
    table = raw.assign(metric=text(raw["metric"]))[["gpu", "time_ns", "metric", "value", "process"]]
    return table.sort_values("time_ns", kind="stable", ignore_index=True)


@cached
def overhead(capture: Capture) -> pd.DataFrame:
    """What the profiler added. `percent` is of the time that the code takes without it."""
    raw = capture["overhead"]
    plain_ns = raw["profiled_ns"] - raw["added_ns"].sum()
    percent = (100 * raw["added_ns"] / plain_ns.where(plain_ns > 0)).astype("Float64")
    table = raw.assign(event=text(raw["event"]), percent=percent)
    return table[["event", "count", "added_ns", "percent", "profiled_ns", "estimated"]]
