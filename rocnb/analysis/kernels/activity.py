"""Copies and runtime calls."""

import pandas as pd

from rocnb.analysis.common import cached, durations, text
from rocnb.capture import Capture


@cached
def copies(capture: Capture) -> pd.DataFrame:
    """Each copy that the device reported, with its rate. Fills are not copies."""
    table = _in_time_order(capture["copies"].query("kind != 'fill'"))
    seconds = table["duration_ns"].where(table["duration_ns"] > 0).astype("Float64") / 1e9
    return table.assign(bytes_per_s=table["bytes"] / seconds)


@cached
def api_calls(capture: Capture) -> pd.DataFrame:
    """Each call of the GPU's runtime."""
    return _in_time_order(capture["api_calls"].drop(columns=["operators", "loads_code"]))


def _in_time_order(raw: pd.DataFrame) -> pd.DataFrame:
    raw = raw.sort_values("start_ns", kind="stable", ignore_index=True)
    columns = {
        name: text(raw[name]) if raw[name].dtype == "category" else raw[name]
        for name in raw.columns
    }
    leading = {name: columns[name] for name in ("name", "start_ns", "end_ns")}
    return pd.DataFrame({**leading, "duration_ns": durations(raw), **columns})


@cached
def processes(capture: Capture) -> pd.DataFrame:
    """Each process. `process` is its id, unless two processes had the same one."""
    raw = capture["processes"].drop(columns=["start_ns", "end_ns"])
    return raw.assign(host=text(raw["host"])).reset_index(drop=True)
