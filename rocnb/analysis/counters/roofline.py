"""Each kernel's place on the roofline, and the ceilings above it."""

import pandas as pd

from rocnb.analysis.common import cached
from rocnb.analysis.counters.metrics.compute import ROOFLINE
from rocnb.analysis.counters.tables import every_metric
from rocnb.capture import Capture

KEYS = ["kernel", "variant", "device"]
LEVELS = {
    "HBM Bandwidth": "HBM",
    "L2 Cache Bandwidth": "L2",
    "L1 Cache Bandwidth": "L1",
    "LDS Bandwidth": "LDS",
}
_PLOTTED = ("HBM", "L2", "L1")
_PERFORMANCE = "Performance (GFLOPs)"


@cached
def rates(capture: Capture) -> pd.DataFrame:
    """The rows of table 4.1. `limit` names a memory level or a kind of arithmetic."""
    table = every_metric(capture)
    table = table[table["metric_id"].str.startswith(f"{ROOFLINE}.1.", na=False)]
    arithmetic = table["metric"].str.replace(r" (?:FLOPs|IOPs) \((.*)\)", r" \1", regex=True)
    return table.assign(limit=arithmetic.replace(LEVELS), memory=table["metric"].isin(LEVELS))


@cached
def points(capture: Capture) -> pd.DataFrame:
    """One row for each kernel and memory level: its `intensity` and `gflops`, where both exist."""
    table, found = every_metric(capture), []
    for keys, own in table[table["block"] == ROOFLINE].groupby(
        KEYS, dropna=False, sort=False, observed=True
    ):
        value = dict(zip(own["metric"], own["value"].astype(float), strict=True))
        # An analysis database may have only the rates, whose ratios then stand in.
        summed = sum(rate for name, rate in value.items() if " FLOPs" in name)
        gflops = value.get(_PERFORMANCE, summed)
        for name, level in LEVELS.items():
            moved = value.get(name, 0)
            intensity = value.get(f"AI {level}", gflops / moved if moved else 0)
            if level in _PLOTTED and gflops > 0 and intensity > 0:
                found.append((*keys, level, intensity, gflops))
    columns = [*KEYS, "level", "intensity", "gflops"]
    return pd.DataFrame(found, columns=columns).astype(table.dtypes[KEYS].to_dict())


@cached
def ceilings(capture: Capture) -> pd.DataFrame:
    """For each device, `limit`, `memory`, `peak` and `peak_kind`.

    Of the kinds of arithmetic, only those that the kernels use, or else 32-bit floats.
    """
    table = rates(capture).dropna(subset="peak")
    floats = table["metric"].str.contains(" FLOPs")
    used = floats & (table["value"].fillna(0) > 0)
    shown = table["limit"].isin(_PLOTTED) | (
        used if used.any() else floats & table["limit"].str.endswith("F32")
    )
    columns = ["device", "limit", "memory", "peak", "peak_kind"]
    return table.loc[shown, columns].drop_duplicates(ignore_index=True)
