"""A folder with one CSV file for each public table."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rocnb.capture import Capture
from rocnb.formats.common.writing.losses import not_held
from rocnb.formats.format import Format, Writer
from rocnb.views.catalog import TABLES

# A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first.
_FORMULA = ("=", "+", "-", "@", "\t", "\r", "\n")
# One that is set to another delimiter ignores the quotes, and starts a new row at a line break.
_AFTER_BREAK = re.compile(r"(?<=[\r\n])(?=[ \t]*[=+\-@])")
_IN_NO_TABLE = {"sources", "listing", "pauses"}


def write(capture: Capture, folder: Path) -> tuple[str, ...]:
    for name, compute in TABLES.items():
        table = compute(capture)
        table = table.assign(
            **{
                str(column): _guarded(values)
                for column, values in table.items()
                if not pd.api.types.is_numeric_dtype(values)
            }
        )
        if capture.metadata.simulated:
            table = table.assign(SIMULATED=True)
        # With this line ending, a carriage return in a name is quoted as well as a newline.
        table.to_csv(folder / f"{name}.csv", index=False, lineterminator="\r\n")
    return not_held(capture, "A folder of tables", capture.tables.keys() - _IN_NO_TABLE)


def _guarded(values: "pd.Series[Any]") -> Any:
    if values.dtype == object:
        return values.map(_as_text, na_action="ignore")
    codes, distinct = values.factorize()
    return np.array([*map(_as_text, distinct), None], object)[codes]


def _as_text(value: Any) -> Any:
    if isinstance(value, dict | list | tuple):
        return json.dumps(value, default=lambda number: number.item())
    if not isinstance(value, str):
        return value
    guard = "'" if value.lstrip(" ").startswith(_FORMULA) else ""
    return guard + _AFTER_BREAK.sub("'", value)


FORMATS = [Format("csv", writer=Writer("csv", write))]
