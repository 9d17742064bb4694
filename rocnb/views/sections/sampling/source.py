"""The hot lines and instructions, and the loads behind the waits."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rocnb.analysis.common import distinct_rows, integers, largest_first
from rocnb.analysis.sampling.blame import blame
from rocnb.analysis.sampling.samples import instructions, lines
from rocnb.analysis.sampling.tally import unit
from rocnb.analysis.source import locations
from rocnb.analysis.traces.cycles import is_traced
from rocnb.capture import Capture
from rocnb.views.model import formats
from rocnb.views.model.parts import Column, Section, Table, ViewSettings
from rocnb.views.sections.sampling.listings import listings, whole_listings
from rocnb.views.wording.sampled import SHARES_ARE_ESTIMATES

_STALL = Column("stall_cycles", "Stall", formats.count, help="Cycles in which it could not issue")


def _count(capture: Capture) -> Column:
    return Column("count", f"{unit(capture).title()}s", formats.count, bar=True)


def source_sections(capture: Capture, settings: ViewSettings) -> Iterator[Section]:
    if capture["listing"].empty:
        return
    waits = blame(capture)
    tables = [*_hot_lines(capture), *_waits(capture, waits), *_instructions(capture, settings)]
    yield Section(
        "source",
        "Source",
        tables=tables,
        notes=[SHARES_ARE_ESTIMATES] if waits["estimated"].any() else [],
        collapsed=not tables,
        live=lambda detail: listings(capture, detail),
        pieces=lambda: whole_listings(capture),
        asked=_asks_for_instructions(settings),
    )


def _hot_lines(capture: Capture) -> Iterator[Table]:
    frame = lines(capture)
    if frame["file"].isna().all():
        return
    heat = np.maximum(integers(frame["count"]), integers(frame["caused"]))
    frame = frame.assign(source=frame["source"].str.strip()).take(largest_first(heat))
    waited_for = f"{unit(capture).title()}s spent waiting for this line's memory operations"
    columns = [
        Column("location", "Line"),
        _count(capture),
        *([_STALL] if is_traced(capture) else []),
        Column("caused", "Caused", formats.count, bar=True, help=waited_for),
        Column("source", "Source", style="code"),
    ]
    yield Table(frame, _with_kernel(frame, columns), limit=0, caption="Hot lines")


def _waits(capture: Capture, waits: pd.DataFrame) -> Iterator[Table]:
    frame = waits.take(
        np.flatnonzero(waits["cause_known"].to_numpy() & (integers(waits["count"]) > 0))
    )
    columns = [
        Column("instruction", "Wait", style="code"),
        _count(capture),
        Column("cause_instruction", "Waits for", style="code"),
        Column("cause_location", "At"),
    ]
    if frame["distance_cycles"].notna().any():
        ahead = "Mean cycles from its issue to the start of the wait"
        columns.append(Column("distance_cycles", "Issued before", formats.count, help=ahead))
    if len(frame):
        yield Table(frame, _with_kernel(frame, columns), 5, 0, "Loads behind the waits")


def _instructions(capture: Capture, settings: ViewSettings) -> Iterator[Table]:
    frame = instructions(capture)
    if settings.sorting == "offset":
        frame = frame.sort_values(["process", "code_object_id", "offset"], kind="stable")
    states = [Column(key, key.title(), formats.count) for key in ("issued", "stalled")]
    if is_traced(capture):
        idle = Column("idle_cycles", "Idle", formats.count)
        states = [Column("hits", "Hits", formats.count), _STALL, idle]
    columns = [
        Column("offset", "Offset", formats.offset),
        Column("instruction", "Instruction", style="code"),
        _count(capture),
        *states,
        Column("reason", "Main stall"),
        Column("location", "Line"),
    ]
    for key, label in (("code_object_id", "Code object"), ("process", "Process")):
        columns[:0] = [Column(key, label, str)] if frame[key].nunique() > 1 else []
    if len(frame):
        frame = frame.assign(location=locations(capture, frame))
        rows = settings.rows or len(frame)
        # The front end lists these itself, unless the user asked for another order or length.
        limit = rows if _asks_for_instructions(settings) else 0
        by_stall = is_traced(capture) and settings.sorting == "count"
        caption = f"Instructions, by {'stall' if by_stall else settings.sorting}"
        yield Table(frame, _with_kernel(frame, columns), rows, limit, caption)


def _asks_for_instructions(settings: ViewSettings) -> bool:
    return (settings.sorting, settings.rows) != (ViewSettings.sorting, ViewSettings.rows)


def _with_kernel(frame: pd.DataFrame, columns: list[Column]) -> list[Column]:
    several = len(distinct_rows([frame["kernel"], frame["variant"]])[1]) > 1
    return [*columns, Column("kernel", "Kernel")] if several else columns
