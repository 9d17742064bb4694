"""`Capture`: the raw tables and the metadata of one run."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd
from typing_extensions import Self

from rocnb.capture.metadata import Metadata
from rocnb.capture.rows import new_rows
from rocnb.capture.schema import SCHEMA, Columns, columns_meaning, conform


@dataclass(frozen=True, eq=False, repr=False)
class Capture:
    """Raw tables, with the columns of `SCHEMA`. Nothing changes them once they are built."""

    metadata: Metadata
    tables: dict[str, pd.DataFrame]
    # Slow work that a first result does not wait for: it adds rows to `listing` and `sources`.
    deferred: "Callable[[Capture], Capture] | None" = None

    @classmethod
    def build(cls, metadata: Metadata, **tables: Columns) -> Self:
        return cls(metadata, _EMPTY).replace(**tables)

    def __getitem__(self, table: str) -> pd.DataFrame:
        return self.tables[table]

    def replace(self, **tables: Columns) -> Self:
        conformed = {
            name: conform(name, columns)
            for name, columns in tables.items()
            if columns is not self.tables.get(name)
        }
        return dataclasses.replace(self, tables={**self.tables, **conformed})

    def map_columns(self, meaning: str, change: Callable[[pd.DataFrame, str], Any]) -> Self:
        """Replace every column of this meaning by `change(table, column)`."""
        changed: dict[str, pd.DataFrame] = {}
        for name, column in columns_meaning(meaning):
            if len(table := changed.get(name, self[name])):
                changed[name] = table.assign(**{column: change(table, column)})
        return self.replace(**changed)

    def files(self) -> list[str]:
        """The paths that any table names."""
        found: list[str] = []
        for name, column in columns_meaning("file"):
            if len(self[name]):
                files: Any = self[name][column].array
                used = pd.unique(files.codes[new_rows(files.codes)])
                found += files.categories.take(used[used >= 0]).tolist()
        return list(dict.fromkeys(found))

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
        return type(self), (whole.metadata, whole.tables)


_EMPTY = {name: conform(name, {}) for name in SCHEMA}
