"""Turn decoded records into columns, with no Python code run for each record."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from rocnb.capture.compat import STR

H = TypeVar("H", bound=Hashable)
Integers = NDArray[np.int64]
_BATCH = 512
_INT64 = pa.int64()

_NO_TEXT = pd.Categorical(pd.Series([], dtype=STR))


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
    return {
        name: nullable(pa.chunked_array(own, _INT64).combine_chunks())
        for name, own in chunks.items()
    }


def nullable(values: Any) -> Any:
    """Arrow's integers as pandas', without a detour through floats."""
    return values.to_pandas(types_mapper={_INT64: pd.Int64Dtype()}.get).array


def encode(values: Iterable[H]) -> tuple[Integers, list[H]]:
    """Returns each value's index among the distinct values, and the distinct values."""
    places: defaultdict[H, int] = defaultdict(itertools.count().__next__)
    return np.fromiter(map(places.__getitem__, values), np.int64), list(places)


def texts(records: Sequence[object], field: str) -> Any:
    codes, distinct = encode(map(attrgetter(field), records))
    return as_text(distinct).take(codes)


def as_text(values: Iterable[str | None]) -> Any:
    """A text column, in which the empty string is missing."""
    given = [value or None for value in values]
    return pd.Categorical(pd.Series(given, dtype=STR)) if given else _NO_TEXT


def rewrite(column: Any, change: Callable[[Any], str | None]) -> Any:
    """A text column from `change`, which sees each distinct value once and no missing one."""
    codes, distinct = pd.factorize(column)
    return as_text(map(change, distinct.tolist())).take(codes, allow_fill=True)


def positions(keys: Any, wanted: Any) -> Integers:
    """For each wanted integer, the index of the first equal key, or -1."""
    keys, wanted = pd.array(keys, dtype="Int64"), pd.array(wanted, dtype="Int64")
    known = np.flatnonzero(~keys.isna())
    distinct, first = np.unique(keys[known].to_numpy(np.int64), return_index=True)
    found = pd.Index(distinct).get_indexer(pd.Index(wanted.to_numpy(np.int64, na_value=0)))
    return np.where(wanted.isna(), -1, np.append(known[first], -1)[found])


def pick(column: Any, rows: NDArray[np.integer[Any]]) -> Any:
    """The values at `rows`, missing where a row is -1. Integers stay integers."""
    values: Any = column.array if isinstance(column, pd.Series) else column
    if values.dtype.kind in "iu":
        values = pd.array(values, dtype="Int64")
    return values.take(rows, allow_fill=True)


def look_up(mapping: dict[int, int], keys: Any) -> Any:
    return pick(np.array(list(mapping.values()), np.int64), positions(list(mapping), keys))


def strings_at(strings: pd.DataFrame, ids: Any) -> Any:
    """A text column, from a database's table of `id` and `string`."""
    return rewrite(pick(strings["string"], positions(strings["id"], ids)), str)


def numbered(ids: Any) -> dict[int, int]:
    """0, 1, 2, ... for the distinct ids, in their order."""
    distinct = pd.array(ids, dtype="Int64").dropna().unique().tolist()
    return {known: number for number, known in enumerate(sorted(distinct))}


def short_ids(ids: Any) -> Any:
    """Ids that fit 32 bits. Some tools give queues and streams by their address."""
    ids = pd.array(ids, dtype="Int64")
    return look_up(numbered(ids), ids) if (abs(ids) >= 1 << 31).any() else ids


def either(preferred: Any, otherwise: Any) -> Any:
    """A text column with `otherwise` wherever `preferred` is missing."""
    first, second = (np.asarray(column, dtype=object) for column in (preferred, otherwise))
    return rewrite(np.where(pd.isna(first), second, first), str)
