"""`Capture`: the raw tables and the metadata of one run."""

import dataclasses
from dataclasses import dataclass
from typing import Any

import pandas as pd
from typing_extensions import Self

from rocnb.capture.metadata import Metadata
from rocnb.capture.schema import SCHEMA, Columns, conform


@dataclass(frozen=True, eq=False, repr=False)
class Capture:
    """Raw tables, with the columns of `SCHEMA`. Nothing changes them once they are built."""

    metadata: Metadata
    tables: dict[str, pd.DataFrame]

    @classmethod
    def build(cls, metadata: Metadata, **tables: Columns) -> Self:
        return cls(metadata, {}).replace(**{**dict.fromkeys(SCHEMA, _NO_ROWS), **tables})

    def __getitem__(self, table: str) -> pd.DataFrame:
        return self.tables[table]

    def replace(self, **tables: Columns) -> Self:
        conformed = {
            name: _EMPTY[name] if columns is _NO_ROWS else conform(name, columns)
            for name, columns in tables.items()
        }
        return type(self)(self.metadata, {**self.tables, **conformed})

    def with_metadata(self, **changes: Any) -> Self:
        return type(self)(dataclasses.replace(self.metadata, **changes), self.tables)

    def with_notes(self, *notes: str) -> Self:
        return self.with_metadata(notes=tuple(dict.fromkeys((*self.metadata.notes, *notes))))


_NO_ROWS: Columns = {}
_EMPTY = {name: conform(name, {}) for name in SCHEMA}
