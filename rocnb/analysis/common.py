"""What all tables share: caching, and making their columns. It passes on capture's helpers too."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary, ref

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.capture import Capture
from rocnb.capture.columns import cells as cells
from rocnb.capture.columns import codes as codes
from rocnb.capture.columns import integers as integers
from rocnb.capture.columns import matching as matching
from rocnb.capture.columns import rows_in as rows_in
from rocnb.capture.columns import sums as sums
from rocnb.capture.compat import categories
from rocnb.capture.frozen import Frozen
from rocnb.capture.rows import Rows as Rows
from rocnb.capture.rows import distinct_rows as distinct_rows
from rocnb.capture.rows import rows_by as rows_by

K = TypeVar("K")
T = TypeVar("T")

# Python storage shares one object among equal values, so long names cost 8 bytes a row.
STRING = pd.StringDtype("python")


def cached(function: Callable[[K], T]) -> Callable[[K], T]:
    """Compute once for each capture, or other argument. Callers must not change the result."""
    results: WeakKeyDictionary[K, T] = WeakKeyDictionary()

    @functools.wraps(function)
    def lookup(capture: K) -> T:
        if capture not in results:
            result: Any = function(capture)
            results[capture] = cast(T, Frozen(result) if type(result) is pd.DataFrame else result)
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


def text(column: "pd.Series[Any]") -> Any:
    """A column as strings, with `pd.NA` for what is missing."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return _texts(column, codes(column))
    return column.astype(STRING).array


def _texts(column: "pd.Series[Any]", numbers: Any) -> Any:
    return pd.array([*categories(column), None], STRING).take(numbers)


def take(column: "pd.Series[Any]", rows: Rows) -> Any:
    """The column's values at `rows`, and `pd.NA` where a row is -1."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return _texts(column, np.append(codes(column), -1)[rows])
    if column.dtype.kind == "f":
        values = column.astype("Float64").array
    elif isinstance(column.array, pd.arrays.IntegerArray):
        values = column.array
    else:
        values = column.convert_dtypes().array
    return values.take(rows, allow_fill=True)


def medians(groups: Rows, count: int, values: Any) -> NDArray[np.float64]:
    """The median of `values` in each of `count` groups, and NaN for an empty one."""
    sizes = np.bincount(groups, minlength=count)
    # NumPy sorts the smallest integers in linear time.
    order = np.argsort(groups.astype(np.min_scalar_type(count)), kind="stable")
    grouped, found = np.asarray(values)[order], np.full(count, np.nan)
    ends = np.cumsum(sizes)
    for start, end in zip(
        (ends - sizes)[sizes > 2].tolist(), ends[sizes > 2].tolist(), strict=True
    ):
        grouped[start:end].sort()
    sizes, ends, filled = sizes[sizes > 0], ends[sizes > 0], sizes > 0
    found[filled] = grouped[ends - 1 - sizes // 2] / 2 + grouped[ends - (sizes + 1) // 2] / 2
    return found


def table_of(rows: Sequence[Sequence[Any]], types: Mapping[str, Any]) -> pd.DataFrame:
    """A table with these columns and types. `astype` takes a millisecond even with no rows."""
    columns = zip(*rows, strict=True) if rows else [()] * len(types)
    typed = zip(types.items(), columns, strict=True)
    return pd.DataFrame({name: pd.array(own, dtype) for (name, dtype), own in typed}, copy=False)


def sorted_table(columns: Mapping[str, Any], largest: Sequence[str]) -> pd.DataFrame:
    """A table of these arrays, in falling order of some of them. What is missing comes last."""
    keys = (
        pd.Series(columns[name], copy=False).to_numpy(float, na_value=np.nan) for name in largest
    )
    order = np.lexsort([-key for key in keys][::-1])
    return pd.DataFrame({name: own.take(order) for name, own in columns.items()}, copy=False)


def largest_first(values: NDArray[Any], most: int | None = None) -> Rows:
    """The rows of the `most` largest values, or of all. Equal ones stay in order."""
    rows = np.arange(len(values))
    if most and most < len(values):
        rows = rows[values >= np.partition(values, -most)[-most]]
    return rows[np.argsort(-values[rows], kind="stable")][:most]


def totals_by(table: pd.DataFrame, keys: list[str], columns: list[str]) -> pd.DataFrame:
    """The sums of `columns`, with a row for each distinct value of `keys`, missing ones too."""
    return table.groupby(keys, dropna=False, as_index=False, observed=True)[columns].sum()


def in_sorted_groups(columns: list[Any]) -> tuple[Rows, Rows]:
    """As `distinct_rows`, with the groups in the order of the columns' values."""
    group, first = distinct_rows(columns)
    # What is missing is numbered -1, and comes last.
    ranks = [pd.factorize(one[first], sort=True)[0] % (len(first) + 1) for one in columns]
    order = np.lexsort(ranks[::-1])
    return np.argsort(order)[group], first[order]


def durations(table: pd.DataFrame) -> NDArray[np.int64]:
    return np.subtract(table["end_ns"].to_numpy(), table["start_ns"].to_numpy(), dtype=np.int64)


def named(kernel: str | None) -> str:
    """A kernel's name for use in a sentence. Views shorten the names that are in backticks."""
    return "an unnamed kernel" if kernel is None else f"`{kernel}`"
