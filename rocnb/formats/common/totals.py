"""A profiler's statistics: the totals of each kernel, with no launches."""

from typing import Any

import numpy as np
import pandas as pd

from rocnb.capture.names import kernel_name
from rocnb.capture.schema import Columns
from rocnb.formats.common.columns import rewrite
from rocnb.formats.common.sheets import Header, Sheet


def is_totals(header: Header) -> bool:
    return header.has("Name", "Calls", "TotalDurationNs")


def read_totals(sheet: Sheet) -> dict[str, Any]:
    sheet.refuse_empty("Name")
    for name in ("AverageNs", "Percentage"):
        if sheet.has(name):
            sheet.refuse_empty(name)
    totals = {
        "name": rewrite(sheet.text("Name"), kernel_name),
        "calls": sheet.integers("Calls", required=True),
        "total_ns": sheet.integers("TotalDurationNs", required=True),
        "min_ns": sheet.integers("MinNs"),
        "max_ns": sheet.integers("MaxNs"),
    }
    sheet.refuse_total("Name", totals["calls"])
    return totals


def total_tables(totals: Columns) -> dict[str, Columns]:
    rows = pd.DataFrame(totals)
    rows = rows[rows["name"] != "<barrier packet>"]
    rows = rows.assign(symbol_id=np.arange(len(rows)))
    return {"symbols": rows[["symbol_id", "name"]], "overflow": rows.drop(columns="name")}
