"""`Capture`: the raw tables and the metadata of one run."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
from typing_extensions import Self

from rocnb.capture.arrays import Arrays
from rocnb.capture.columns import used_texts
from rocnb.capture.compat import user_copy
from rocnb.capture.metadata import Metadata
from rocnb.capture.schema import SCHEMA, Columns, columns_meaning


@dataclass(frozen=True, eq=False, repr=False)
class Capture:
    """Raw tables, with the columns of `SCHEMA`. Nothing changes them once they are built."""

    metadata: Metadata
    arrays: dict[str, Arrays]  # quicker than DataFrames, for code that runs for each process
    # Slow work that a first result does not wait for: it adds rows to `listing` and `sources`.
    deferred: "Callable[[Capture], Capture] | None" = None

    @classmethod
    def build(cls, metadata: Metadata, **tables: Columns | Arrays) -> Self:
        return cls(metadata, _EMPTY).replace(**tables)

    @classmethod
    def like(cls, other: "Capture") -> Self:
        """The same run, as this class. One that is so already keeps its cached results."""
        return other if type(other) is cls else cls(other.metadata, other.arrays, other.deferred)

    def __getitem__(self, table: str) -> pd.DataFrame:
        return self.arrays[table].frame()

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: self[name] for name in self.arrays}

    def replace(self, **tables: Columns | Arrays) -> Self:
        changed = {
            name: Arrays.of(name, columns)
            for name, columns in tables.items()
            if not self.arrays[name].is_source_of(columns)
        }
        return dataclasses.replace(self, arrays=self.arrays | changed)

    def assign(self, table: str, /, **columns: Any) -> Self:
        """Replace some columns of one table."""
        return self.replace(**{table: self.arrays[table].assign(**columns)})

    def map_columns(self, meaning: str, change: Callable[[Arrays, str], Any]) -> Self:
        """Replace every column of this meaning by `change(table, column)`."""
        capture = self
        for name, column in columns_meaning(meaning):
            if len(table := capture.arrays[name]):
                capture = capture.assign(name, **{column: change(table, column)})
        return capture

    def files(self) -> list[str]:
        """The paths that any table names."""
        columns = (self.arrays[name][column] for name, column in columns_meaning("file"))
        return list(dict.fromkeys(path for column in columns for path in used_texts(column)))

    def with_metadata(self, **changes: Any) -> Self:
        return dataclasses.replace(self, metadata=dataclasses.replace(self.metadata, **changes))

    def with_notes(self, *notes: str) -> Self:
        return self.with_metadata(notes=tuple(dict.fromkeys((*self.metadata.notes, *notes))))

    def deferring(self, work: "Callable[[Capture], Capture] | None") -> Self:
        return dataclasses.replace(self, deferred=work)

    def whole(self) -> "Capture":
        """Returns the capture with its deferred work done."""
        return self.deferred(self.deferring(None)) if self.deferred else self

    def __reduce__(self) -> tuple[Any, ...]:
        whole = self.whole()
        return type(self), (whole.metadata, whole.arrays)


class UserCapture(Capture):
    """Its DataFrames are plain copies, so that no edit of a user's reaches a profile's results."""

    @cached_property
    def _copies(self) -> dict[str, pd.DataFrame]:
        return {}

    def __getitem__(self, table: str) -> pd.DataFrame:
        if table not in self._copies:
            self._copies[table] = user_copy(super().__getitem__(table))
        return self._copies[table]


_EMPTY = {name: Arrays.of(name, {}) for name in SCHEMA}
