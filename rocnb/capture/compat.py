"""What pandas 2 and pandas 3 do differently, done one way."""

from typing import Any

import pandas as pd

# The dtype of text: "str" in pandas 3, and object in pandas 2.
STR = pd.Index([""]).dtype

_COPY_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3


def as_str(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """As text, and missing where it was. In pandas 2, `astype(str)` would write "nan"."""
    return column.astype("string").astype(STR).where(column.notna())


def user_copy(table: pd.DataFrame) -> pd.DataFrame:
    """A copy whose edits cannot reach `table`. It is lazy where pandas copies on write."""
    return table.copy(deep=not _COPY_ON_WRITE)
