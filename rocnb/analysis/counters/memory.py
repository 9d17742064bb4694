"""What the memory chart shows: the bytes between levels, and the load on each level."""

from typing import Any

import pandas as pd

from rocnb.analysis.common import cached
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
    found = []
    for keys, own in table.groupby(KEYS, dropna=False, sort=False, observed=True):
        values = {part: _by_name(own[own["table"] == title]) for title, part in _PARTS.items()}
        ns = own.loc[own["metric_id"] == _DURATION, "value"].sum()
        values["rate"] = {name: size / ns for name, size in values["bytes"].items() if ns}
        if values["bytes"]:
            found.append((dict(zip(KEYS, keys, strict=True)), values))
    return found


def busiest(load: dict[str, float]) -> str | None:
    return max(load, key=load.__getitem__) if any(load.values()) else None


def _by_name(rows: pd.DataFrame) -> dict[str, float]:
    return dict(zip(rows["metric"], rows["value"].tolist(), strict=True))
