"""The values of a column, which may be a Series or a bare array, and joins on ids."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.capture.arrays import Arrays
from rocnb.capture.compat import categories
from rocnb.capture.rows import Rows, all_equal, new_rows, rows_by


def _bare(column: Any) -> Any:
    return column.values if isinstance(column, pd.Series | pd.Index) else column


def codes(column: Any) -> Any:
    """A text column's number for each of its values, and -1 for what is missing."""
    return _bare(column).codes


def integers(column: Any, missing: int = -1) -> NDArray[np.int64]:
    """A column's values, which the caller must not change."""
    values = _bare(column)
    if isinstance(values, np.ndarray) and values.dtype.kind in "iub":  # none can be missing
        return np.asarray(values, np.int64)
    given = column.array if isinstance(column, pd.Series) else column
    return given.to_numpy(np.int64, na_value=missing)


def cells(column: Any, rows: Rows | None = None) -> list[Any]:
    """Python's own values, with None for what is missing. Rows of a frame cost far more."""
    values = _bare(column) if rows is None else _bare(column)[rows]
    if isinstance(values, pd.Categorical):
        return list(np.array([*categories(values), None], object)[values.codes].tolist())
    if isinstance(values, pd.api.extensions.ExtensionArray):
        return list(values.to_numpy(object, na_value=None).tolist())  # type: ignore[arg-type]
    if isinstance(values, np.ndarray):
        missing = pd.isna(values)
        return list(
            (np.where(missing, np.array(None), values) if missing.any() else values).tolist()
        )
    plain = (value.item() if isinstance(value, np.generic) else value for value in values)
    return [None if value is pd.NA or value != value else value for value in plain]


def used_texts(column: Any) -> list[str]:
    """The texts that a text column's rows have, in the order of their first rows."""
    if not len(numbers := codes(column)):
        return []
    used = pd.unique(numbers[new_rows(numbers)])
    return list(column.dtype.categories.take(used[used >= 0]).tolist())


def records_of(table: pd.DataFrame | Arrays) -> list[dict[Any, Any]]:
    """Each row as a dict of `cells`. Several times quicker than `to_dict`."""
    columns = {name: cells(column) for name, column in table.items()}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def matching(column: Any, pattern: str) -> NDArray[np.bool_]:
    """The rows of a raw text column that hold a pattern. Quicker than `str.contains`."""
    search = re.compile(pattern).search
    found = [*(search(text) is not None for text in categories(column)), False]
    return np.array(found, bool).take(codes(column)) if any(found) else np.zeros(len(column), bool)


def sums(groups: Rows, count: int, values: Any) -> NDArray[np.int64]:
    """The sum of `values` in each of `count` groups. np.bincount would round them to floats."""
    totals = np.zeros(count, np.int64)
    np.add.at(totals, groups, np.asarray(_bare(values), np.int64))
    return totals


def _by_process(table: pd.DataFrame | Arrays) -> dict[int, Any]:
    """With a slice for the only process, since that copies nothing."""
    processes = _bare(table["process"])
    return {processes[0]: slice(None)} if all_equal(processes) else rows_by(processes)


def rows_in(table: pd.DataFrame | Arrays, referring: pd.DataFrame | Arrays, key: str) -> Rows:
    """For each referring row, the first row of `table` with its process and `key`, or -1."""
    found = np.full(len(referring), -1, dtype=np.intp)
    if not (len(table) and len(referring)):
        return found
    ids, asked = integers(table[key]), integers(referring[key])
    known, unasked = ~pd.isna(_bare(table[key])), pd.isna(_bare(referring[key]))
    own_rows, every_row = _by_process(table), np.arange(len(table))
    for process, asking in _by_process(referring).items():
        rows = every_row[own_rows.get(process, slice(0))]
        if len(rows := rows[known[rows]]):
            found[asking] = _first_of(rows, ids[rows], asked[asking])
    found[unasked] = -1
    return found


def _first_of(rows: Rows, ids: NDArray[np.int64], wanted: NDArray[np.int64]) -> Rows:
    low, high = int(ids.min()), int(ids.max())
    if high - low > 4 * len(ids) + 1000 or max(-low, high) > 1 << 62:
        unique, first = np.unique(ids, return_index=True)
        # The appended -1 is what get_indexer's own -1 selects.
        return np.append(rows[first], -1)[pd.Index(unique).get_indexer(pd.Index(wanted))]
    # Ids that are counted up can index an array. Its two ends are for those outside the range.
    by_id = np.full(high - low + 3, -1, np.intp)
    by_id[ids[::-1] - (low - 1)] = rows[::-1]
    return by_id.take(wanted - (low - 1), mode="clip")
