"""Measured ceilings, beside the data sheet's."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from rocnb.analysis.common import STRING, table_of
from rocnb.arch.ceilings import CEILINGS
from rocnb.arch.peaks import peaks_of

_COLUMNS: dict[str, Any] = {
    "kind": STRING,
    "of": STRING,
    "rate": float,
    "data_sheet": float,
    "unit": STRING,
}


def beside_the_data_sheet(gpu: str, compute_units: int, rates: Mapping[str, float]) -> pd.DataFrame:
    listed = {}
    if sheet := peaks_of(gpu, compute_units=compute_units):
        listed["memory", "HBM"] = sheet.bytes_per_s
        listed |= {("vector", dtype): rate for dtype, rate in sheet.vector.items()}
        listed |= {("matrix", dtype): rate for dtype, rate in sheet.matrix.items()}
    rows = []
    for name, (kind, of, _) in CEILINGS.items():
        unit = "TB/s" if kind == "memory" else "TOP/s" if of == "int8" else "TFLOP/s"
        if name in rates:
            rows.append(
                (kind, of, rates[name] / 1e3, listed.get((kind, of), math.nan) / 1e12, unit)
            )
    table = table_of(rows, _COLUMNS)
    return table.assign(percent=100 * table["rate"] / table["data_sheet"])
