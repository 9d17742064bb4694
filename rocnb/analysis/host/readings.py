"""amd-smi's readings."""

import pandas as pd

from rocnb.analysis.common import cached, text
from rocnb.capture import Capture


@cached
def gpu_metrics(capture: Capture) -> pd.DataFrame:
    """Each reading from amd-smi: how busy, full and hot a GPU was, and its power."""
    raw = capture["gpu_metrics"]
    table = raw.assign(metric=text(raw["metric"]))[["gpu", "time_ns", "metric", "value", "process"]]
    return table.sort_values("time_ns", kind="stable", ignore_index=True)
