"""Turn decoded records into columns, with no Python code run for each record."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from rocnb.capture.arrays import text_column
from rocnb.capture.columns import cells
from rocnb.capture.compat import categories
from rocnb.capture.rows import Rows, distinct_rows
from rocnb.capture.schema import Columns

H = TypeVar("H", bound=Hashable)
Integers = NDArray[np.int64]
_BATCH = 512
_INT64 = pa.int64()
_TEXT = (pa.string(), pa.large_string())
_NULLABLE = pd.Int64Dtype()  # pandas is slow to look a type up by its name


def integers(records: Sequence[object], field: str) -> Integers:
    return np.fromiter(map(attrgetter(field), records), np.int64, len(records))


def optional_integers(records: Sequence[object], field: str) -> Any:
    """A nullable column, for a field that may be None."""
    return integer_columns(records, column=field)["column"]


def integer_columns(records: Sequence[object], **fields: str) -> dict[str, Any]:
    """Several nullable columns. A batch of records stays in the CPU's cache for all of them."""
    getters = {name: attrgetter(field) for name, field in fields.items()}
    chunks: dict[str, list[Any]] = {name: [] for name in fields}
    for first in range(0, len(records), _BATCH):
        batch = records[first : first + _BATCH]
        for name, getter in getters.items():
            chunks[name].append(pa.array(list(map(getter, batch)), _INT64))
    return {name: nullable(*own) for name, own in chunks.items()}


def nullable(*chunks: Any) -> Any:
    """Arrow's integers as one column of pandas', without a detour through floats."""
    dtype = chunks[0].type.to_pandas_dtype() if chunks else np.int64
    values, missing = [np.zeros(0, dtype)], [np.zeros(0, bool)]
    for chunk in chunks:
        count, nulls = len(chunk), chunk.null_count
        if 0 < nulls < count:
            values.append(np.asarray(chunk.fill_null(0)))
            missing.append(np.asarray(chunk.is_null()))
        else:
            values.append(np.zeros(count, dtype) if nulls else chunk.to_numpy())
            missing.append(np.full(count, nulls > 0))
    return pd.arrays.IntegerArray(np.concatenate(values), np.concatenate(missing))


def from_arrow(column: Any) -> Any:
    """A chunked array as one of pandas'. Arrow's own way takes 0.1 ms, however short it is."""
    if pa.types.is_integer(column.type):
        return nullable(*column.chunks)
    if pa.types.is_dictionary(column.type) and column.type.value_type in _TEXT:
        whole = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
        whole.validate(full=True)  # a damaged file's codes may lead nowhere
        codes = nullable(whole.indices).to_numpy(np.int32, na_value=-1)
        return text_column(codes, whole.dictionary.to_pylist())
    return column.to_pandas()


def encode(values: Iterable[H]) -> tuple[Integers, list[H]]:
    """Returns each value's index among the distinct values, and the distinct values."""
    places: defaultdict[H, int] = defaultdict(itertools.count().__next__)
    return np.fromiter(map(places.__getitem__, values), np.int64), list(places)


def texts(records: Sequence[object], field: str) -> Any:
    return _coded(*encode(map(attrgetter(field), records)))


def as_text(values: Iterable[str | None]) -> Any:
    """A text column, in which the empty string is missing."""
    return _coded(*encode(values))


def _coded(codes: NDArray[np.integer[Any]], values: Sequence[Any]) -> Any:
    """The text column that has these of `values`, and is missing where a code is -1."""
    given = [value if type(value) is str else _spelt(value) for value in values]
    distinct = sorted(set(given) - {""})
    places = {text: place for place, text in enumerate(distinct)}
    return text_column(np.array([*(places.get(text, -1) for text in given), -1])[codes], distinct)


def _spelt(value: Any) -> str:
    return "" if value is None or pd.isna(value) or not value else str(value)


def rewrite(column: Any, change: Callable[[Any], str | None]) -> Any:
    """A text column from `change`, which sees each distinct value once and no missing one."""
    values = column.array if isinstance(column, pd.Series) else column
    if not len(values):
        return as_text(())
    if isinstance(values, pd.Categorical):
        used = np.bincount(values.codes.astype(np.intp) + 1, minlength=len(values.categories) + 1)
        pairs = zip(categories(values), used[1:], strict=True)
        return _coded(values.codes, [change(text) if count else None for text, count in pairs])
    codes, distinct = pd.factorize(column)
    return _coded(codes, list(map(change, distinct.tolist())))


def positions(keys: Any, wanted: Any) -> Integers:
    """For each wanted integer, the index of the first equal key, or -1."""
    if not len(keys) or not len(wanted):
        return np.full(len(wanted), -1)
    (keys, absent), (wanted, unwanted) = _plain(keys), _plain(wanted)
    known = np.flatnonzero(~absent)
    if not len(rows := known[np.argsort(keys[known], kind="stable")]):
        return np.full(len(wanted), -1)
    found = rows.take(np.searchsorted(keys[rows], wanted), mode="clip")
    return np.where(unwanted | (keys[found] != wanted), -1, found)


def _plain(ids: Any) -> tuple[Integers, NDArray[np.bool_]]:
    """Any column of integers as NumPy's, and which of them are missing."""
    if not isinstance(ids, pd.arrays.IntegerArray):
        ids = pd.array(ids, dtype=_NULLABLE, copy=False)
    return ids.to_numpy(np.int64, na_value=0), ids.isna()


def pick(column: Any, rows: NDArray[np.integer[Any]]) -> Any:
    """The values at `rows`, missing where a row is -1. Integers stay integers."""
    values: Any = column.array if isinstance(column, pd.Series) else column
    if values.dtype.kind in "iu":
        values = pd.array(values, dtype=_NULLABLE, copy=False)
    return values.take(rows, allow_fill=True)


def rows_of(table: Mapping[str, Any], chosen: Any, *names: str) -> dict[str, Any]:
    """Some rows of the named arrays, or of all."""
    return {name: table[name][chosen] for name in names or table}


def look_up(mapping: dict[int, int], keys: Any) -> Any:
    return pick(np.array(list(mapping.values()), np.int64), positions(list(mapping), keys))


def strings_at(strings: Columns, ids: Any) -> Any:
    """A text column, from a database's table of `id` and `string`."""
    return rewrite(pick(strings["string"], positions(strings["id"], ids)), str)


def numbered(ids: Any) -> dict[int, int]:
    """0, 1, 2, ... for the distinct ids, in their order."""
    distinct = pd.unique(_known(ids)).tolist() if len(ids) else []
    return {known: number for number, known in enumerate(sorted(distinct))}


def short_ids(ids: Any) -> Any:
    """Ids that fit 32 bits. Some tools give queues and streams by their address."""
    return look_up(numbered(ids), ids) if (abs(_known(ids)) >= 1 << 31).any() else ids


def _known(ids: Any) -> Integers:
    values, missing = _plain(ids)
    return values[~missing]


def either(preferred: Any, otherwise: Any) -> Any:
    """A text column with `otherwise` wherever `preferred` is missing."""
    first, second = (np.asarray(column, dtype=object) for column in (preferred, otherwise))
    return rewrite(np.where(pd.isna(first), second, first), str)


def groups(*keys: Any) -> Iterator[tuple[tuple[Any, ...], Rows]]:
    """Each distinct value of these columns, in order and with None last, and its rows."""
    if not len(keys[0]):
        return
    arrays = [getattr(key, "array", key) for key in keys]
    number, first = distinct_rows(arrays)
    values = zip(*(cells(array.take(first)) for array in arrays), strict=True)
    rows = np.split(np.argsort(number, kind="stable"), np.cumsum(np.bincount(number))[:-1])
    pairs = zip(values, rows, strict=True)
    yield from sorted(pairs, key=lambda pair: [(one is None, one) for one in pair[0]])
