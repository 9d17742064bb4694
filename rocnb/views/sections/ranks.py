"""Ranks side by side: who waits for whom, and a heat map of rank by step."""

import functools
import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.findings.ranking import ranked
from rocnb.analysis.ranks.members import members, missing_ranks, numbers, spans, world_size
from rocnb.analysis.ranks.straggler import straggler
from rocnb.analysis.ranks.tables import ranks, steps
from rocnb.analysis.ranks.waiting import matched
from rocnb.capture import Capture
from rocnb.errors import OptionError, RocnbError
from rocnb.views.model import formats
from rocnb.views.model.charts import VERMILION, Drawing, by_place, field, layer, records
from rocnb.views.model.parts import Column, Section, Table, ViewSettings
from rocnb.views.wording.findings import worded

# It fades into the page, so that the most stands out on a dark theme too.
_HEAT = {"range": ["#e0500014", "#e05000"], "interpolate": "rgb", "zero": True}
_MOST_ROWS, _MOST_COLUMNS = 64, 48  # of the heat map; more are averaged with their neighbours
_OUTSIDE = "(no region)"
_WHY_UNKNOWN = {
    "waiting_ns": "no collective could be matched across the ranks",
    "host_ns": "the ranks have no ranges that mark their steps",
}

_LOAD = (
    Column("launches", "Launches", formats.count),
    Column("kernel_ns", "Kernels", formats.duration, bar=True, help="Without the collectives"),
    Column("idle_ns", "Idle", formats.duration, help="Between its first GPU work and its last"),
)
_WAITS = (
    Column("transfer_ns", "Transfer", formats.duration, help="The shortest rank's time in each"),
    Column("waiting_ns", "Waiting", formats.duration, bar=True, help="In collectives, for others"),
    Column("shortest", "Came last", formats.count, help="Collectives in which it was shortest"),
)
_COLLECTIVES = Column("collective_ns", "Collectives", formats.duration)


def rank_sections(capture: Capture, settings: ViewSettings) -> Iterator[Section]:
    if len(capture["processes"]) < 2 or len(members(capture)) < 2:
        # One rank's file, opened alone, is no job with ranks missing.
        gathered = len(capture["processes"]) > 1 or capture.metadata.settings.cluster
        if gathered and (warnings := list(_absences(capture))):
            yield Section("ranks", "Ranks", warnings=warnings)
        return
    frame = ranks(capture).assign(label=members(capture)["label"].array)
    has_waits = frame["waiting_ns"].notna().any()
    columns = [
        Column("label", "Rank"),
        *([Column("host", "Host")] if frame["host"].nunique() > 1 else []),
        *_LOAD,
        *([_COLLECTIVES] if frame["collective_ns"].any() else []),
        *(_WAITS if has_waits else ()),
    ]
    late = _stragglers(capture)
    if late or len(frame) > Table.rows:
        frame = frame.assign(named=frame["process"].isin(late)).sort_values(
            ["named", "late_ns" if has_waits else "kernel_ns"], ascending=False
        )
    found = [
        "{message} {evidence}".format(**worded(one))
        for one in ranked(capture)
        if one.kind == "straggler"
    ]
    yield Section(
        "ranks",
        "Ranks",
        notes=[
            *(found or [f"No straggler is named: {straggler(capture)}."]),
            *matched(capture).notes,
        ],
        tables=[Table(frame, columns)],
        chart=functools.partial(heat_map, capture) if len(steps(capture)) else None,
        warnings=(warnings := list(_absences(capture))),
        collapsed=not (late or warnings),
    )


def _stragglers(capture: Capture) -> list[int]:
    found = straggler(capture)
    return [] if isinstance(found, str) else [found.process, *found.others]


def _absences(capture: Capture) -> Iterator[str]:
    if absent := missing_ranks(capture):
        yield f"Missing from this job of {world_size(capture):,}: {spans('rank', absent)}."
    idle = {*capture["processes"]["rank"].dropna()} - {*members(capture)["rank"].dropna()}
    if idle and len(members(capture)):
        yield f"No kernel was recorded on {numbers('rank', idle)}."


def heat_map(capture: Capture, value: str | None = None) -> Drawing:
    """Rank by step or region. `value` is a time column of `steps`.

    By default a cell is stronger the later that rank came to the step's collectives.
    """
    table, labels = steps(capture), members(capture)["label"]
    titles = {
        "waiting_ns": "Waiting",
        "kernel_ns": "Kernel time",
        "collective_ns": "Collective time",
        "host_ns": "Host time",
    }
    by_lateness = value is None and table["waiting_ns"].notna().any()
    value = value or ("waiting_ns" if by_lateness else "kernel_ns")
    if value not in titles:
        raise OptionError(
            f"The heat map cannot show {value!r}.", f"Choose from {', '.join(titles)}."
        )
    known = [key for key in titles if table[key].notna().any()]
    if value not in known:
        raise RocnbError(
            f"No step has a {value}: {_WHY_UNKNOWN.get(value, 'nothing was recorded in one')}.",
            f"The heat map can show {', '.join(known)}.",
        )
    table = table.dropna(subset=value)
    cells = pd.DataFrame(
        {
            "rank": _binned(labels.reindex(table["process"]), _MOST_ROWS),
            "step": _binned(table["step"].fillna(_OUTSIDE), _MOST_COLUMNS),
            "time": table[value].to_numpy(float),
        }
    )
    # Among merged ranks the straggler must stay visible: it waits least, and works most.
    by_rank = cells.groupby(["rank", "step", table["process"].to_numpy()], observed=True)[
        "time"
    ].mean()
    extreme = "min" if value in ("waiting_ns", "collective_ns") else "max"
    data = by_rank.groupby(["rank", "step"], observed=True).agg(extreme).reset_index()
    scale, unit = formats.time_unit(max(data["time"], default=0))
    rows, columns = data["rank"].cat, data["step"].cat
    data = data.assign(time=data["time"] / scale, row=rows.codes, column=columns.codes)
    # Who waits least came last. By waiting alone, the straggler would be the palest row.
    longest = data.groupby("step", observed=True)["time"].transform("max")
    late = cells["rank"][table["process"].isin(_stragglers(capture)).to_numpy()].unique().tolist()
    data = data.assign(late=longest - data["time"], straggler=data["rank"].isin(late))
    shade, title = ("late", "Late by") if by_lateness else ("time", titles[value])
    is_late = f"indexof({json.dumps(late)}, datum.value) >= 0"
    names = {
        "labelOverlap": not late,
        "labelExpr": f"datum.value + ({is_late} ? ', straggler' : '')",
        "labelFontWeight": {"expr": f"{is_late} ? 'bold' : 'normal'"},
    }
    angle = 0 if len(columns.categories) <= 6 else -40
    boxes = layer(
        "cells",
        {"type": "rect"},
        x=field(
            "step:N",
            title=None,
            sort=by_place("column"),
            axis={"labelAngle": angle, "labelOverlap": True},
        ),
        y=field("rank:N", title=None, sort=by_place("row"), axis=names),
        color=field(f"{shade}:Q", title=f"{title} ({unit})", scale=_HEAT),
        stroke={"condition": {"test": "datum.straggler", "value": VERMILION}, "value": None},
        tooltip=[
            field("rank:N"),
            field("step:N"),
            field("time:Q", title=f"{titles[value]} ({unit})", format=".3~f"),
        ],
    )
    return Drawing(
        boxes | {"height": max(min(22 * len(rows.categories), 12 * _MOST_ROWS), 66)},
        {"cells": records(data)},
    )


def _binned(labels: "pd.Series[str]", most: int) -> "pd.Categorical[Any]":
    """At most `most` labels, in order of appearance; each may stand for several neighbours."""
    codes, distinct = pd.factorize(labels)
    width = max(-(-len(distinct) // most), 1)
    names = [formats.printable(str(label)) for label in distinct]
    groups = [names[start : start + width] for start in range(0, len(names), width)]
    merged = [f"{group[0]} to {group[-1]}" if group[1:] else group[0] for group in groups]
    return pd.Categorical(
        np.array(merged, dtype=object)[codes // width], pd.unique(pd.Series(merged))
    )
