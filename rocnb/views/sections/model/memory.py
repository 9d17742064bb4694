"""The GPU's memory: what held it at the peak, and its course on the timeline."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from rocnb.analysis.model.memory import allocations, memory, peaks
from rocnb.analysis.model.modules import folded_paths
from rocnb.analysis.source import location
from rocnb.capture import Capture
from rocnb.views.model import formats
from rocnb.views.model.parts import Column, ReadingTrack, Section, Table, ViewSettings

_MOST_GPUS = 8
_GPU = ["process", "gpu"]
_ORIGIN = ["location", "python_file", "python_line", "operator", "module"]
_SIZES = (
    Column("bytes", "Size", formats.size, bar=True),
    Column("percent", "Share", formats.percent),
    Column("count", "Blocks", formats.count, missing=""),
)


def memory_sections(capture: Capture, settings: ViewSettings) -> Iterator[Section]:
    asked = capture.metadata.settings.memory
    if capture["memory_events"].empty:
        if asked:
            yield Section("memory", "Memory", ["Nothing was allocated or released on a GPU."])
        return
    every = peaks(capture).sort_values(["failed", "allocated_bytes"], ascending=False)
    worst: Any = every.iloc[0]
    own = allocations(capture).merge(every[_GPU].head(1))
    own = own.assign(
        location=own["location"].mask(own["earlier"], "(before the profile)"),
        module=own["module"].map(folded_paths(capture)),
    )
    frame = own.groupby(_ORIGIN, dropna=False, as_index=False, observed=True)[
        ["bytes", "percent", "count"]
    ].sum(min_count=1)
    frame = frame.sort_values("bytes", ascending=False, kind="stable")
    where = [
        Column(key, label, missing="")
        for key, label in (("location", "Line"), ("operator", "Operator"), ("module", "Module"))
        if frame[key].notna().any()
    ]
    moment = "when memory ran out" if worst["failed"] else "at the peak"
    caption = f"Alive {moment}: {formats.size(worst['allocated_bytes'])}"
    if worst["reserved_bytes"] > worst["allocated_bytes"]:
        caption += f" allocated, of {formats.size(worst['reserved_bytes'])} reserved"
    notes = [f"This is the fullest of {len(every):,} GPUs."] if len(every) > 1 else []
    warnings = [_failure(capture, worst)] if worst["failed"] else []
    table = Table(frame, (*_SIZES, *where), caption=caption)
    yield Section(
        "memory",
        "Memory",
        notes,
        [table],
        warnings=warnings,
        collapsed=not asked and not warnings,
        asked=asked,
    )


def _failure(capture: Capture, event: Any) -> str:
    sentence = f"The GPU ran out of memory, on a request for {formats.size(event['bytes'])}"
    if pd.notna(event["python_file"]):
        sentence += f" at {location(capture, event['python_file'], event['python_line'])}"
    unused = event["reserved_bytes"] - event["allocated_bytes"]
    if unused < event["bytes"]:
        return sentence + "."
    return (
        f"{sentence}. PyTorch held {formats.size(unused)} that was free, but in smaller pieces: "
        "try its allocator's setting `expandable_segments:True`."
    )


def memory_tracks(capture: Capture) -> Iterator[ReadingTrack]:
    if capture["memory_events"].empty:
        return
    table = memory(capture)
    for (process, gpu), own in list(table.groupby(_GPU, dropna=False, observed=True))[:_MOST_GPUS]:
        whose = f", process {process!s}" if table["process"].nunique() > 1 else ""
        most = own["reserved_bytes"].max()
        scale, unit = (2**30, "GiB") if most >= 2**30 else (2**20, "MiB")
        caches = not own["reserved_bytes"].equals(own["allocated_bytes"])
        for name in ("allocated", "reserved")[: 1 + caches]:
            values = own[["time_ns"]].assign(value=own[f"{name}_bytes"] / scale)
            yield ReadingTrack(f"GPU {gpu!s} {name}{whose}", values, unit, most / scale or None)
