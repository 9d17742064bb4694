"""`Capture` and its metadata."""

import dataclasses
from dataclasses import dataclass, field
from typing import Annotated, Any

import msgspec
import pandas as pd
from typing_extensions import Self

from rocnb.capture.schema import SCHEMA, Columns, conform

# Checked as a manifest is read, since these meet the tables' columns.
Int64 = Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]


@dataclass(frozen=True)
class Metadata:
    """What is known about a run as a whole. Plain data, and never the user's environment."""

    origin: str  # "cell", "launch", "attach" or a file format
    name: str | None = None
    device: str | None = None
    vendor: str | None = None  # "amd" or "nvidia"
    simulated: bool = False
    # The profiled span. A file's is unknown, so its GPU activity stands in.
    start_ns: Int64 | None = None
    end_ns: Int64 | None = None
    # False where timestamps come from several passes, so that only durations mean anything.
    has_timeline: bool = True
    blocks: tuple[str, ...] = ()
    sampling_method: str | None = None
    sampling_interval: Int64 | None = None
    # Options that change what was measured, for comparisons to state.
    settings: dict[str, str] = field(default_factory=dict)
    # Hardware facts that metrics need, by rocprof-compute's names in sysinfo.csv.
    machine: dict[str, float | str] = field(default_factory=dict)
    # Measured roofline ceilings in GB/s and GFLOP/s, by the names in roofline.csv.
    peaks: dict[str, float] = field(default_factory=dict)
    filtered: bool = False  # launches were removed by name or number, so idle time is unknown
    dropped_launches: Int64 = 0  # seen, but no completion arrived
    skipped_launches: Int64 = 0  # left out by regions, pause or a filter
    dropped_records: Int64 = 0  # samples, calls, copies and markers known to be lost
    invalid_samples: Int64 = 0
    # Sentences for the user about fallbacks, losses and empty tables.
    notes: tuple[str, ...] = ()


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
