"""The collector's tables, read in place."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.capture import SCHEMA
from rocnb.capture.arrays import repeated, text_column
from rocnb.capture.rows import all_equal

Records = NDArray[np.void]
_REPEATED = "repeated_"  # before a table's name: the fields that many of its records share


@functools.lru_cache(maxsize=64)
def _parse_layout(layout: str) -> tuple[str, np.dtype[Any], frozenset[str]]:
    """Reads "table size field:format:offset ...". A table with no fields is plain bytes."""
    table, size, *described = layout.split()
    fields = [field.split(":") for field in described]
    if not fields:
        return table, np.dtype(np.uint8), frozenset()
    dtype = np.dtype(
        {
            "names": [name.rstrip("_") for name, _, _ in fields],
            "formats": ["i4" if kind == "text" else kind for _, kind, _ in fields],
            "offsets": [int(offset) for _, _, offset in fields],
            "itemsize": int(size),
        }
    )
    return table, dtype, frozenset(name.rstrip("_") for name, kind, _ in fields if kind == "text")


class Recording:
    """All that one process recorded. `pieces` are layouts with their bytes, in order."""

    def __init__(self, pieces: Iterable[tuple[str, Any]]) -> None:
        parts: dict[str, list[Records]] = defaultdict(list)
        self._text_fields: dict[str, frozenset[str]] = {}
        for layout, data in pieces:
            table, dtype, self._text_fields[layout.split()[0]] = _parse_layout(layout)
            parts[table].append(np.frombuffer(data, dtype))
        # Never joined or copied, since a library's add up to hundreds of megabytes.
        self.images = [image.data for image in parts.pop("image_bytes", ())]
        self._tables = {
            table: arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
            for table, arrays in parts.items()
        }
        encoded = self.bytes_of("strings").split(b"\0")[:-1]
        self._strings = np.array(
            [text.decode(errors="backslashreplace") for text in encoded], dtype=object
        )

    def __contains__(self, table: str) -> bool:
        return table in self._tables

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def bytes_of(self, table: str) -> bytes:
        return self._tables[table].tobytes() if table in self else b""

    def raw(self, table: str) -> Records:
        return self._tables[table]

    def rows(self, table: str) -> list[dict[str, Any]]:
        """For the small tables. Text that is missing is empty."""
        if table not in self:
            return []
        records, strings = self._tables[table], [*self._strings, ""]
        return [
            {
                name: strings[value] if name in self._text_fields[table] else value
                for name, value in zip(records.dtype.names or (), row, strict=True)
            }
            for row in records.tolist()
        ]

    def field(self, table: str, name: str) -> NDArray[Any]:
        """One field of every record, as the collector wrote it."""
        records = self._tables[table]
        if name in (records.dtype.names or ()):
            return records[name]
        return self._tables[_REPEATED + table][name].take(records["repeated"])

    def columns(self, table: str, like: str | None = None) -> dict[str, Any]:
        """Those of the table's fields that the schema has in `like`, or else in `table`."""
        if table not in self:
            return {}
        records, declared = self._tables[table], SCHEMA[like or table]
        columns = {
            name: self._text(records[name])
            if name in self._text_fields[table]
            else pd.arrays.BooleanArray(records[name] > 0, records[name] < 0)
            if declared[name] == "boolean"
            else nullable(records[name].astype(declared[name].lower(), copy=False))
            if declared[name][0] in "IU"
            else records[name]
            for name in records.dtype.names or ()
            if name in declared
        }
        if _REPEATED + table in self:
            rows = records["repeated"].astype(np.intp)
            for name, few in self.columns(_REPEATED + table, like or table).items():
                columns[name] = repeated(few, len(rows)) if _is_constant(few) else few.take(rows)
        return columns

    def _text(self, ids: NDArray[Any]) -> Any:
        used = np.zeros(len(self._strings) + 1, dtype=bool)  # the last place is for -1
        used[ids] = True
        # Different invalid bytes can decode to the same text.
        codes, categories = pd.factorize(self._strings[used[:-1]])
        code_of_id = np.full(len(used), -1, dtype=np.min_scalar_type(-len(categories) - 1))
        code_of_id[:-1][used[:-1]] = codes
        return text_column(code_of_id[ids], categories.tolist())


def _is_constant(values: Any) -> bool:
    numbers = (
        values.codes if isinstance(values, pd.Categorical) else values.to_numpy(int, na_value=-1)
    )
    return all_equal(numbers)


def nullable(values: NDArray[Any]) -> Any:
    """The collector writes -1 for what it does not know."""
    missing = np.zeros(len(values), bool)  # it takes no memory until it is written to
    if values.dtype.kind == "i":
        missing[values == -1] = True
    return pd.arrays.IntegerArray(values, missing)
