"""Data on the move: collectives against compute, and copies."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rocnb.analysis.common import (
    STRING,
    cells,
    distinct_rows,
    durations,
    integers,
    matching,
    sorted_table,
    sums,
)
from rocnb.analysis.model.communication import communication
from rocnb.analysis.ranks.tables import collectives
from rocnb.capture import Capture
from rocnb.views.model import formats
from rocnb.views.model.parts import Column, Section, Table, ViewSettings

_SPLIT = (
    Column("compute_ns", "Compute", formats.duration, help="While any other kernel ran"),
    Column("overlapped_ns", "Overlapped", formats.duration, help="Collectives beside compute"),
    Column("exposed_ns", "Exposed", formats.duration, bar=True, help="Collectives alone"),
)
_MEMORY = {True: "pageable", False: "pinned", None: None}
_COUNT = Column("count", "Count", formats.count)
_TOTAL = Column("total_ns", "Total", formats.duration, bar=True)


def communication_sections(capture: Capture, settings: ViewSettings) -> Iterator[Section]:
    split = communication(capture)
    if split.empty:
        return
    ranks = capture["processes"].set_index("process")["rank"]
    split = split.assign(rank=split["process"].map(ranks))
    key = "rank" if split["rank"].notna().all() and split["rank"].nunique() > 1 else "process"
    who = [Column(key, key.capitalize(), "{:.0f}".format)] if split[key].nunique() > 1 else []
    every = collectives(capture)
    grouped = every.groupby(["name", "bytes", "group_size"], dropna=False, observed=True).agg(
        count=("duration_ns", "size"),
        total_ns=("duration_ns", "sum"),
        rate=("bus_bytes_per_s", "median"),
    )
    frame = grouped.reset_index().sort_values("total_ns", ascending=False)
    details = (
        Column("bytes", "Size", formats.size, missing=""),
        Column("group_size", "Ranks", formats.count, missing=""),
        Column("rate", "Bus bandwidth", formats.byte_rate, help="The median", missing=""),
    )
    known = [column for column in details if frame[column.key].notna().any()]
    worst_first = split.sort_values("exposed_ns", ascending=False)
    tables = [
        Table(worst_first, [*who, Column("gpu", "GPU", str), *_SPLIT]),
        Table(frame, [Column("name", "Collective"), _COUNT, _TOTAL, *known]),
    ]
    waits = frame["rate"].notna().any() and every["transfer_ns"].isna().all()
    notes = ["Rates include the wait for other ranks. Open all ranks together to take it out."]
    yield Section("communication", "Communication", notes if waits else [], tables)


def copy_sections(capture: Capture, settings: ViewSettings) -> Iterator[Section]:
    raw = capture["copies"]
    if not len(rows := np.flatnonzero(~matching(raw["kind"], "^fill$"))):
        return
    group, first = distinct_rows(raw[key].array[rows] for key in ("kind", "pageable"))
    lengths, sizes = durations(raw)[rows], integers(raw["bytes"])[rows]
    count, total_ns, sized, sized_ns, size = (
        sums(group, len(first), values)
        for values in (1, lengths, sizes >= 0, lengths * (sizes >= 0), sizes.clip(min=0))
    )
    kinds, pageable = (cells(raw[key], rows[first]) for key in ("kind", "pageable"))
    memory = [
        _MEMORY[one] if "host" in (kind or "") else None
        for kind, one in zip(kinds, pageable, strict=True)
    ]
    columns = {
        "kind": pd.array([kind and kind.replace("_", " ") for kind in kinds], STRING),
        "memory": pd.array(memory, STRING),
        "count": count,
        "total_ns": total_ns,
        "bytes": pd.arrays.IntegerArray(size, sized == 0),
        "rate": 1e9 * size / np.where(sized_ns > 0, sized_ns, np.nan),
    }
    frame = sorted_table(columns, ["total_ns"])
    details = (
        Column("memory", "Host memory", missing=""),
        Column("bytes", "Size", formats.size, missing=""),
        Column("rate", "Rate", formats.byte_rate, missing=""),
    )
    known = [column for column in details if pd.notna(frame[column.key]).any()]
    yield Section(
        "copies", "Copies", tables=[Table(frame, [Column("kind", "Copy"), _COUNT, _TOTAL, *known])]
    )
