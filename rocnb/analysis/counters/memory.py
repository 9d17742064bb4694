"""What the memory chart shows: the bytes between levels, and the load on each level."""

from typing import Any

import numpy as np

from rocnb.analysis.common import cached, distinct_rows
from rocnb.analysis.counters.roofline import KEYS
from rocnb.analysis.counters.tables import every_metric
from rocnb.capture import Capture

MEMORY_CHART = 3
_PARTS = {"Memory Chart": "fact", "Traffic": "bytes", "Load on Each Level": "load"}
_DURATION = "7.2.0"


@cached
def memory_levels(capture: Capture) -> list[tuple[dict[str, Any], dict[str, dict[str, float]]]]:
    """For each kernel with any traffic, largest first: its keys, and its known values by name.

    Those are in `fact`, `bytes` (of one launch), `rate` (in GB/s) and `load` (percent of peak).
    """
    table = every_metric(capture).dropna(subset="value")
    table = table[(table["block"] == MEMORY_CHART) | (table["metric_id"] == _DURATION)]
    group, first = distinct_rows(table[key] for key in KEYS)
    every: list[dict[str, dict[str, float]]] = [
        {part: {} for part in _PARTS.values()} for _ in first
    ]
    is_time = (table["metric_id"] == _DURATION).to_numpy(bool)
    times = np.bincount(group[is_time], table["value"].to_numpy(float)[is_time], len(first))
    columns = (table[name].tolist() for name in ("table", "metric", "value"))
    for kernel, title, name, value in zip(group.tolist(), *columns, strict=True):
        if title in _PARTS:
            every[kernel][_PARTS[title]][name] = value
    for values, ns in zip(every, times, strict=True):
        values["rate"] = {name: size / ns for name, size in values["bytes"].items() if ns}
    keys = zip(*(table[key].iloc[first].tolist() for key in KEYS), strict=True)
    return [
        (dict(zip(KEYS, own, strict=True)), values)
        for own, values in zip(keys, every, strict=True)
        if values["bytes"]
    ]


def busiest(load: dict[str, float]) -> str | None:
    return max(load, key=load.__getitem__) if any(load.values()) else None
