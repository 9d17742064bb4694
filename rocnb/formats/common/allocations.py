"""The allocations that AMD's tools record, which are those of the HSA runtime."""

from typing import Any

import pandas as pd

from rocnb.capture.schema import Columns


def memory_events(time_ns: Any, gpu: Any, address: Any, size: Any) -> Columns:
    """A release has no size, and names no GPU. The host's memory is left out."""
    columns = {"time_ns": time_ns, "gpu": gpu, "address": address, "bytes": size}
    events = pd.DataFrame({name: pd.array(own, "Int64") for name, own in columns.items()})
    events = events.dropna(subset=["time_ns", "address"]).sort_values("time_ns", kind="stable")
    taken = (events["bytes"] > 0).fillna(False)
    before = events[["gpu", "bytes"]].where(taken).groupby(events["address"]).shift()
    events = events.assign(
        gpu=events["gpu"].where(taken, before["gpu"]),
        bytes=events["bytes"].where(taken, -before["bytes"]),
        allocator="runtime",
        failed=False,
    )
    return events.dropna(subset=["gpu", "bytes"]).reset_index(drop=True)


def address_of(value: Any) -> int | None:
    """Written as a number, as hexadecimal text, or as an object with one of those."""
    if isinstance(value, dict):
        value = next(iter(value.values()), None)
    number = int(value, 0) if isinstance(value, str) else value
    return number if isinstance(number, int) and 0 < number < 1 << 63 else None
