"""Data on the move: collectives against compute, and copies."""

from collections.abc import Iterator

import pandas as pd

from rocnb.analysis.kernels.activity import copies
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
    if capture["copies"].empty or (every := copies(capture)).empty:
        return
    every = every.assign(sized_ns=every["duration_ns"].where(every["bytes"].notna()))
    groups = every.groupby(["kind", "pageable"], dropna=False, observed=True)
    frame = groups[["duration_ns", "bytes", "sized_ns"]].sum(min_count=1)
    frame = frame.assign(count=groups.size(), total_ns=frame["duration_ns"]).reset_index()
    of_host = frame["kind"].str.contains("host", na=False)
    frame = frame.assign(
        kind=frame["kind"].str.replace("_", " "),
        memory=frame["pageable"].map({True: "pageable", False: "pinned"}).where(of_host),
        rate=1e9 * frame["bytes"] / frame["sized_ns"].where(frame["sized_ns"] > 0),
    ).sort_values("total_ns", ascending=False)
    details = (
        Column("memory", "Host memory", missing=""),
        Column("bytes", "Size", formats.size, missing=""),
        Column("rate", "Rate", formats.byte_rate, missing=""),
    )
    known = [column for column in details if pd.notna(frame[column.key]).any()]
    yield Section(
        "copies", "Copies", tables=[Table(frame, [Column("kind", "Copy"), _COUNT, _TOTAL, *known])]
    )
