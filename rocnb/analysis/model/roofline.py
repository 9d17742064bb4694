"""Each operator's modelled place on the roofline, and the ceilings above it."""

import pandas as pd

from rocnb.analysis.common import cached
from rocnb.analysis.model.operators import ON_MATRIX_UNITS, operator_details
from rocnb.capture import Capture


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
    table = points(capture)
    matrix = table["category"].isin(ON_MATRIX_UNITS)
    vector = table["precision"].where(table["precision"] == "float64", "float32") + " vector"
    flats = pd.DataFrame(
        {"limit": table["precision"].where(matrix, vector), "peak": table["peak_flops_per_s"]}
    )
    slopes = pd.DataFrame({"limit": "HBM", "peak": table["peak_bytes_per_s"]})
    roofs = pd.concat([flats.assign(memory=False), slopes.assign(memory=True)]).dropna()
    roofs = roofs.drop_duplicates(["memory", "peak"], ignore_index=True)
    return roofs.assign(peak=roofs["peak"].astype(float) / 1e9, device="", peak_kind="data sheet")
