"""The allocations that AMD's tools record, which are those of the HSA runtime."""

from typing import Any

import numpy as np
import pandas as pd

from rocnb.capture.schema import Columns
from rocnb.formats.common.columns import pick, rows_of


def memory_events(time_ns: Any, gpu: Any, address: Any, size: Any) -> Columns:
    """A release has no size, and names no GPU. The host's memory is left out."""
    columns = {"time_ns": time_ns, "gpu": gpu, "address": address, "bytes": size}
    events: dict[str, Any] = {name: pd.array(own, "Int64") for name, own in columns.items()}
    known = np.flatnonzero(~(events["time_ns"].isna() | events["address"].isna()))
    events = rows_of(events, known[events["time_ns"][known].argsort(kind="stable")])
    taken = (events["bytes"] > 0).to_numpy(bool, na_value=False)
    # A release undoes the last event at its address, if that was an allocation.
    order = events["address"].argsort(kind="stable")
    own, before = order[1:], order[:-1]
    undoes = (events["address"][own] == events["address"][before]).to_numpy(bool)
    undoes = undoes & taken[before] & ~taken[own]
    source = np.where(taken, np.arange(len(taken)), -1)
    source[own[undoes]] = before[undoes]
    events["gpu"] = pick(events["gpu"], source)
    events["bytes"] = pick(events["bytes"], source) * np.where(taken, 1, -1)
    return rows_of(events, ~events["gpu"].isna()) | {"allocator": "runtime", "failed": False}


def address_of(value: Any) -> int | None:
    """Written as a number, as hexadecimal text, or as an object with one of those."""
    if isinstance(value, dict):
        value = next(iter(value.values()), None)
    number = int(value, 0) if isinstance(value, str) else value
    return number if isinstance(number, int) and 0 < number < 1 << 63 else None
