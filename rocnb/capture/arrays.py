"""A raw table as one array for each column, in the types of the schema.

pandas takes a millisecond to make a DataFrame and to give its columns back. A job has a file for
each of hundreds of processes, so their tables stay arrays until someone asks for a DataFrame.
"""

import functools
from collections.abc import ItemsView, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_scalar

from rocnb.capture.compat import STR
from rocnb.capture.frozen import Frozen
from rocnb.capture.schema import SCHEMA, TEXT, Columns

_SHARED_CHARACTERS = 50_000
_FEW = 16  # the GPUs of a node, which every process lists
_dtype = functools.cache(pd.api.types.pandas_dtype)  # pandas tries each of its types on a name


class Arrays:
    """A required column is a NumPy array, and any other is one of pandas'. `len` counts rows."""

    def __init__(self, table: str, columns: dict[str, Any]) -> None:
        if len(lengths := set(map(len, columns.values()))) > 1:
            raise ValueError(f"the columns of {table} differ in length")
        self._table, self._columns, self._rows = table, columns, lengths.pop()
        self._frame: pd.DataFrame | None = None

    @classmethod
    def of(cls, table: str, columns: "Columns | Arrays") -> "Arrays":
        """Give `columns` the table's types and order. Scalars repeat; absent ones are missing."""
        if isinstance(columns, Arrays):
            return columns
        declared = SCHEMA[table]
        given = {str(name): values for name, values in columns.items()}
        if unknown := given.keys() - declared.keys():
            raise KeyError(f"{table} has no column {sorted(unknown)}")
        rows = max((len(values) for values in given.values() if not is_scalar(values)), default=0)
        if not rows:
            return _no_rows(table)
        return cls(table, {n: _column(given.get(n), dtype, rows) for n, dtype in declared.items()})

    def __len__(self) -> int:
        return self._rows

    def __getitem__(self, column: str) -> Any:
        return self._columns[column]

    def __reduce__(self) -> tuple[Any, ...]:
        return Arrays, (self._table, self._columns)

    def items(self) -> ItemsView[str, Any]:
        return self._columns.items()

    def assign(self, **columns: Any) -> "Arrays":
        declared = SCHEMA[self._table]
        new = {name: _column(own, declared[name], self._rows) for name, own in columns.items()}
        return Arrays(self._table, self._columns | new)

    def take(self, rows: Any) -> "Arrays":
        return Arrays(self._table, {name: column[rows] for name, column in self.items()})

    def frame(self) -> pd.DataFrame:
        """Always the same one, which shares these arrays."""
        if self._frame is None:
            self._frame = Frozen(self._columns, copy=False)
        return self._frame

    def is_source_of(self, frame: object) -> bool:
        return frame is self._frame


def conform(table: str, columns: Columns) -> pd.DataFrame:
    """As `Arrays.of`, for those who go on with pandas."""
    return Arrays.of(table, columns).frame()


@functools.cache
def _no_rows(table: str) -> Arrays:
    """Shared, since most tables of most processes are empty."""
    return Arrays(table, {name: _column(None, dtype, 0) for name, dtype in SCHEMA[table].items()})


def repeated(column: Any, rows: int) -> Any:
    """A column's first value, `rows` times. Numbers take no memory, and cannot be written to."""
    if isinstance(column, np.ndarray):
        return np.broadcast_to(column[0], rows)
    if not isinstance(column, pd.arrays.IntegerArray):
        return column[:1].repeat(rows)
    # Zeros take none until they are written to.
    if (first := column[0]) is pd.NA:
        return pd.arrays.IntegerArray(np.zeros(rows, column.dtype.type), np.ones(rows, bool))
    return pd.arrays.IntegerArray(np.broadcast_to(first, rows), np.zeros(rows, bool))


def without_unused(column: Any) -> Any:
    """A text column that holds no text but that of its rows. pandas would sort them to find it."""
    used = np.zeros(len(column.categories) + 1, bool)
    used[column.codes] = True
    if used[:-1].all():
        return column
    codes = np.append(np.cumsum(used[:-1]) - 1, -1)[column.codes]
    return text_column(codes, column.categories[used[:-1]].tolist())


def text_column(codes: Any, distinct: Sequence[str]) -> Any:
    """The column that has these of the texts, and is missing where a code is -1."""
    # The files of one job have the same few names, and pandas is slow to make and to join types.
    # Source text is not kept around.
    is_small = sum(map(len, distinct)) <= _SHARED_CHARACTERS and "\n" not in "".join(distinct)
    dtype = (_shared_type if is_small else _text_type)(tuple(distinct))
    return pd.Categorical.from_codes(codes, dtype=dtype, validate=False)


def _text_type(distinct: tuple[str, ...]) -> Any:
    return pd.CategoricalDtype(pd.Index(distinct, dtype=STR))


_shared_type = functools.lru_cache(maxsize=64)(_text_type)


@functools.lru_cache(maxsize=256, typed=True)
def _few_rows(dtype: str, *values: Any) -> Any:
    return _column(values, dtype, len(values))


def _column(values: Any, dtype: str, rows: int) -> Any:
    if is_scalar(values):
        return repeated(_few_rows(dtype, values), rows) if rows else _few_rows(dtype)
    if isinstance(values, pd.Series | pd.Index):
        values = values.array
    if dtype == TEXT:
        return _text(values)
    if dtype.islower() and dtype != "boolean":
        return np.asarray(values, dtype=dtype)
    if type(getattr(values, "dtype", None)) is type(wanted := _dtype(dtype)):
        return values
    if isinstance(values, list) and len(values) <= _FEW:
        return _few_rows(dtype, *values).copy()
    if isinstance(values, pd.arrays.IntegerArray) and wanted.kind in "iu":
        # pandas 2 would let a number wrap around, and pandas 3 is slow to check.
        given: Any = values.to_numpy(values.dtype.type, na_value=0)
        if (wrong := (numbers := given.astype(wanted.type)) != given).any():
            raise OverflowError(f"{given[wrong][0]} does not fit {dtype}")
        return pd.arrays.IntegerArray(numbers, values.isna())
    return pd.array(values, dtype=wanted, copy=False)


def _text(values: Any) -> Any:
    found: Any
    if isinstance(values, pd.Categorical):
        codes, found = values.codes, values.categories
        if found.dtype == STR and found.inferred_type in ("string", "empty"):
            return values
    else:
        is_arrow = isinstance(values, pd.arrays.ArrowStringArray)
        cells = values if is_arrow else np.asarray(values, object)
        codes, found = pd.factorize(cells, sort=True)
    distinct = found.tolist()
    if not all(isinstance(text, str) for text in distinct):
        distinct = pd.Index(found).astype("str").tolist()
    return text_column(codes, distinct)
