"""What pandas 2 and pandas 3 do differently, done one way."""

import copy
import warnings
from typing import Any

import pandas as pd

# The dtype of text: "str" in pandas 3, and object in pandas 2.
STR: Any = pd.Index([""]).dtype

_PANDAS_2 = pd.__version__.startswith("2.")

if _PANDAS_2:
    # pandas 2 announces pandas 3's way to concatenate empty tables. rocnb is tested with both.
    warnings.filterwarnings("ignore", "The behavior of .* concatenation", FutureWarning, r"rocnb\.")


def as_str(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """As text, and missing where it was. In pandas 2, `astype(str)` would write "nan"."""
    return column.astype("string").astype(STR).where(column.notna())


def categories(column: Any) -> list[str]:
    """The texts that a text column may hold. pandas 3 is slow to give them one by one."""
    own = column.dtype.categories
    return list(own.to_numpy(object)) if len(own) else []


def user_copy(table: pd.DataFrame) -> pd.DataFrame:
    """A copy whose edits cannot reach `table`, even through `.to_numpy()` or a dict in a cell."""
    copied = table.copy()
    for name in table.columns[table.dtypes == object]:  # noqa: E721
        copied[name] = pd.Series(map(copy.copy, table[name]), table.index, object)
    return copied
