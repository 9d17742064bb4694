"""Which rows of some columns are equal. Both readers and analysis need that quickly."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Rows = NDArray[np.intp]
_PLAIN = (np.dtype, type(pd.Series([0]).array.dtype))


def distinct_rows(columns: Iterable[Any]) -> tuple[Rows, Rows]:
    """Each row's group of equal rows, and each group's first row. Quicker than a groupby."""
    groups, rows = None, 0
    for column in columns:
        values, rows = _comparable(column), len(column)
        if isinstance(values, np.ndarray) and values.dtype.kind in "iub" and all_equal(values):
            continue
        numbers, seen = pd.factorize(values, use_na_sentinel=False, size_hint=min(rows, 1024))
        if groups is None:
            groups = numbers
        elif len(seen) > 1:
            groups = pd.factorize(groups * len(seen) + numbers, size_hint=min(rows, 1024))[0]
    if groups is None:
        return np.zeros(rows, np.intp), np.zeros(min(rows, 1), np.intp)
    # Groups are numbered as they appear, so a new one raises the running maximum.
    reached = np.maximum.accumulate(groups)
    return groups, np.flatnonzero(np.append(rows > 0, reached[1:] > reached[:-1]))


def _comparable(column: Any) -> Any:
    """As plain numbers where that costs nothing, since pandas is slower on its own types."""
    values = column.array if isinstance(column, pd.Series | pd.Index) else column
    if isinstance(values, pd.Categorical):
        return values.codes
    if isinstance(values, pd.arrays.IntegerArray):
        missing = values.isna()
        if not missing.any():
            return values.to_numpy(values.dtype.type)
        return missing if missing.all() else values
    if isinstance(values, pd.api.extensions.ExtensionArray | np.ndarray):
        return np.asarray(values) if isinstance(values.dtype, _PLAIN) else values
    return pd.Series(values).array


def all_equal(values: NDArray[Any]) -> bool:
    return not values.strides[0] or bool((values == values[:1]).all())


def new_rows(*columns: NDArray[Any]) -> NDArray[np.bool_]:
    """The rows that differ from the one before, which in a loop are few. Needs a first row."""
    return np.append(True, np.any([one[1:] != one[:-1] for one in columns], axis=0))


def rows_by(values: NDArray[Any]) -> dict[int, Rows]:
    """The rows that hold each number, from the least number up."""
    if len(values) and all_equal(values):
        return {int(values[0]): np.arange(len(values))}
    order = np.argsort(values, kind="stable")
    distinct, first = np.unique(values[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(order, first[1:]), strict=False))
