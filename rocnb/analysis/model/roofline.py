"""Each operator's modelled place on the roofline, and the ceilings above it."""

import pandas as pd

from rocnb.analysis.common import STRING, cached, cells, table_of
from rocnb.analysis.model.operators import ON_MATRIX_UNITS, operator_details
from rocnb.capture import Capture

_CEILINGS = {"limit": STRING, "peak": float, "memory": bool, "device": STRING, "peak_kind": STRING}


@cached
def points(capture: Capture) -> pd.DataFrame:
    """The rows of `operator_details` that do arithmetic, with `intensity` and `gflops`."""
    table = operator_details(capture)
    table = table[(table["flops_per_s"] > 0).fillna(False)]
    return table.assign(
        intensity=(table["flops_per_s"] / table["bytes_per_s"]).astype(float),
        gflops=(table["flops_per_s"] / 1e9).astype(float),
    )


def ceilings(capture: Capture) -> pd.DataFrame:
    """As the counters' ceilings are: the memory's, and each kind of arithmetic that is in use."""
    names = ("category", "precision", "peak_flops_per_s", "peak_bytes_per_s")
    flats: dict[float, str] = {}
    slopes: dict[float, str] = {}
    for category, precision, flat, slope in zip(
        *(cells(points(capture)[name]) for name in names), strict=True
    ):
        vector = f"{'float64' if precision == 'float64' else 'float32'} vector"
        if flat and (limit := precision if category in ON_MATRIX_UNITS else vector):
            flats.setdefault(flat, limit)
        if slope:
            slopes[slope] = "HBM"
    rows = [
        (limit, peak / 1e9, own is slopes, "", "data sheet")
        for own in (flats, slopes)
        for peak, limit in own.items()
    ]
    return table_of(rows, _CEILINGS)
