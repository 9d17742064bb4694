"""What all tables share: caching, text columns and joins on ids."""

import functools
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary, ref

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.capture import Capture

K = TypeVar("K")
T = TypeVar("T")
Rows = NDArray[np.intp]

# Python storage shares one object among equal values, so long names cost 8 bytes a row.
STRING = pd.StringDtype("python")


def cached(function: Callable[[K], T]) -> Callable[[K], T]:
    """Compute once for each capture, or other argument. Callers must not change the result."""
    results: WeakKeyDictionary[K, T] = WeakKeyDictionary()

    @functools.wraps(function)
    def lookup(capture: K) -> T:
        if capture not in results:
            results[capture] = function(capture)
        return results[capture]

    return lookup


_wholes: WeakKeyDictionary[Capture, ref[Capture]] = WeakKeyDictionary()


def subset(capture: Capture, dispatches: pd.DataFrame, samples: pd.DataFrame) -> Capture:
    """The capture with fewer launches and samples. The two share the analysis of their code."""
    part = capture.replace(dispatches=dispatches, samples=samples)
    _wholes[part] = ref(capture)
    return part


def whole_of(capture: Capture) -> Capture:
    """The capture that a `subset` came from, and any other capture itself."""
    return (capture in _wholes and _wholes[capture]()) or capture


def cached_for_code(function: Callable[[Capture], T]) -> Callable[[Capture], T]:
    """As `cached`, for a result that a `subset` takes from the whole capture."""
    lookup = cached(function)
    return lambda capture: lookup(whole_of(capture))


def codes(column: "pd.Series[Any]") -> Any:
    """A text column's number for each of its values, and -1 for what is missing."""
    return cast("pd.Categorical[str]", column.array).codes


def text(column: "pd.Series[Any]") -> Any:
    """A column as strings, with `pd.NA` for what is missing."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        names = pd.array(column.dtype.categories.to_numpy(object), STRING)
        return names.take(codes(column), allow_fill=True)
    return column.astype(STRING).array


def take(column: "pd.Series[Any]", rows: Rows) -> Any:
    """The column's values at `rows`, and `pd.NA` where a row is -1."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        values = text(column)
    elif column.dtype.kind == "f":
        values = column.astype("Float64").array
    elif isinstance(column.array, pd.arrays.IntegerArray):
        values = column.array
    else:
        values = column.convert_dtypes().array
    return values.take(rows, allow_fill=True)


def distinct_rows(columns: Iterable[Any]) -> tuple[Rows, Rows]:
    """Each row's group of equal rows, and each group's first row. Quicker than a groupby."""
    groups = None
    for column in columns:
        numbers, values = pd.Series(column, copy=False).factorize(use_na_sentinel=False)
        if groups is None:
            groups = numbers
        elif len(values) > 1:
            groups = pd.factorize(groups * len(values) + numbers)[0]
    assert groups is not None
    # Groups are numbered as they appear, so a new one raises the running maximum.
    return groups, np.flatnonzero(np.diff(np.maximum.accumulate(groups), prepend=-1))


def sums(groups: Rows, count: int, values: Any) -> NDArray[np.int64]:
    """The sum of `values` in each of `count` groups. np.bincount would round them to floats."""
    totals = np.zeros(count, np.int64)
    np.add.at(totals, groups, np.asarray(values, np.int64))
    return totals


def totals_by(table: pd.DataFrame, keys: list[str], columns: list[str]) -> pd.DataFrame:
    """The sums of `columns`, with a row for each distinct value of `keys`, missing ones too."""
    return table.groupby(keys, dropna=False, as_index=False, observed=True)[columns].sum()


def group_numbers(table: pd.DataFrame, keys: list[str]) -> Rows:
    """For each row, the number of its group of equal `keys`, in their sorted order."""
    return np.asarray(table.groupby(keys, dropna=False, observed=True).ngroup(), np.intp)


def durations(table: pd.DataFrame) -> NDArray[np.int64]:
    return np.subtract(table["end_ns"].to_numpy(), table["start_ns"].to_numpy(), dtype=np.int64)


def named(kernel: str | None) -> str:
    """A kernel's name for use in a sentence. Views shorten the names that are in backticks."""
    return "an unnamed kernel" if kernel is None else f"`{kernel}`"


def _by_process(table: pd.DataFrame) -> dict[Any, Any]:
    processes = table["process"].to_numpy()
    if len(processes) and (processes == processes[0]).all():
        return {processes[0]: slice(None)}
    return dict(table.groupby("process").indices)


def rows_in(table: pd.DataFrame, referring: pd.DataFrame, key: str) -> Rows:
    """For each referring row, the first row of `table` with its process and `key`, or -1."""
    found = np.full(len(referring), -1, dtype=np.intp)
    known = table[key].notna().to_numpy()
    ids = table[key].to_numpy(np.int64, na_value=-1)
    wanted = referring[key].to_numpy(np.int64, na_value=-1)
    own_rows, every_row = _by_process(table), np.arange(len(table))
    for process, asking in _by_process(referring).items():
        rows = every_row[own_rows.get(process, slice(0))]
        rows = rows[known[rows]]
        unique, first = np.unique(ids[rows], return_index=True)
        # The appended -1 is what get_indexer's own -1 selects.
        found[asking] = np.append(rows[first], -1)[pd.Index(unique).get_indexer(wanted[asking])]
    found[referring[key].isna().to_numpy()] = -1
    return found
