"""Lanes as a Vega-Lite chart, for static pictures and for Altair."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from rocnb.analysis.common import cells
from rocnb.views.model import charts, formats
from rocnb.views.model.charts import Drawing, Spec, field, layer
from rocnb.views.model.lanes.layout import (
    Axis,
    Blocks,
    Lane,
    Layout,
    full_value,
    merged,
    merging_note,
    shown_name,
    values,
)
from rocnb.views.model.parts import ReadingTrack

MOST_LANES = 60
_ROW_PIXELS = 20
_PLOT_PIXELS = 640  # about what the rows' titles leave
_LABEL_PIXELS = 36


def picture(
    layout: Layout,
    most_spans: int,
    window: tuple[int, int] | None = None,
    most_lanes: int = MOST_LANES,
) -> Drawing:
    """At most `most_spans` marks, over the whole axis or a `window` of it."""
    axis = layout.axis
    start, end = window or (0, axis.length)
    within = [part for lane in layout.lanes if len((part := _within(lane, start, end)).rows)]
    # The deepest lanes give way first, so that every track keeps its top.
    kept = set(sorted(within, key=lambda lane: lane.level)[:most_lanes])
    lanes = [lane for lane in within if lane in kept]
    blocks = merged(lanes, most_spans)
    notes = [*layout.notes, *merging_note(blocks)]
    if left_out := layout.left_out + sum(len(lane.rows) for lane in within if lane not in kept):
        notes.append(f"Left out of this picture: {formats.plural(left_out, 'event')}.")
    pixel = max(end - start, 1) / _PLOT_PIXELS
    marks: list[dict[str, Any]] = [
        mark | _edges(mark, start, end, pixel)
        for row, (lane, own) in enumerate(zip(lanes, blocks, strict=True))
        for mark in _marks(lane, own, row)
    ]
    titles = [
        "" if row and lane.track is lanes[row - 1].track else shown_name(lane.track.name)
        for row, lane in enumerate(lanes)
    ]
    spec = {
        "layer": _layers(axis, _x(axis, start, end), _y(titles), end - start),
        "height": max(len(lanes), 1) * _ROW_PIXELS,
    }
    if notes:
        caption = {"orient": "bottom", "anchor": "start", "fontSize": 11, "fontWeight": "normal"}
        spec["title"] = {"text": notes, **caption}
    labels = [
        {key: mark[key] for key in ("name", "left", "right", "row")}
        | {"ink": charts.ink_on(axis.colours.get(mark["category"], charts.SKY))}
        for mark in marks
        if mark["count"] == 1 and not mark["value"]
        if mark["right"] - mark["left"] > _LABEL_PIXELS * pixel
    ]
    return Drawing(spec | {"params": charts.PARAMETERS}, {"spans": marks, "labels": labels})


def _within(lane: Lane, start: int, end: int) -> Lane:
    part = slice(np.searchsorted(lane.end, start), np.searchsorted(lane.start, end, "right"))
    return replace(lane, rows=lane.rows[part], start=lane.start[part], end=lane.end[part])


def _marks(lane: Lane, blocks: Blocks, row: int) -> Iterator[dict[str, Any]]:
    if isinstance(track := lane.track, ReadingTrack):
        full = full_value(lane)
        described = [
            (track.name, "", value / full, f"{formats.number(value)} {track.unit}".strip())
            for value in values(lane)[blocks.largest]
        ]
    else:
        spans, rows = track.spans, lane.rows[blocks.largest]
        categories = (
            cells(spans["category"], rows) if "category" in spans else [track.category] * len(rows)
        )
        described = [
            (*pair, 1, "") for pair in zip(cells(spans["name"], rows), categories, strict=True)
        ]
    numbers = np.column_stack([blocks.start, blocks.end, blocks.busy, blocks.spans]).tolist()
    for (name, category, height, value), own in zip(described, numbers, strict=True):
        yield dict(zip(("start", "end", "busy", "count"), own, strict=True)) | {
            "row": row,
            "name": formats.clip(shown_name(name), 80),
            "category": category,
            "height": round(min(max(height, 0), 1), 3),
            "value": value,
        }


def _edges(mark: dict[str, Any], start: int, end: int, pixel: float) -> dict[str, float]:
    """A gap parts neighbours that have room for one, and nothing is thinner than a pixel."""
    left = max(mark["start"], start)
    gap = pixel / 2 if mark["count"] == 1 and not mark["value"] else 0
    return {"left": left, "right": max(min(mark["end"], end) - gap, left + pixel)}


def _x(axis: Axis, start: int, end: int) -> Spec:
    scale, unit = formats.time_unit(end)
    guide: Spec = {"labelExpr": f"format(datum.value / {scale}, '.9~f') + ' {unit}'"}
    if axis.unit == "cycles":
        guide = {"format": ",d", "title": "Cycles"}
    elif axis.unit == "share":
        ticks = [axis.length * fifth / 5 for fifth in range(6)]
        guide = {"labelExpr": f"format(datum.value / {max(axis.length, 1)}, '.0%')"}
        guide |= {"values": ticks, "grid": False}
    return {
        "title": None,
        "axis": guide | {"tickCount": 6, "labelOverlap": True},
        "scale": {"domain": [start, end], "nice": False, "zero": False},
    }


def _y(titles: list[str]) -> Spec:
    """The titles are an axis, because an interactive chart clips its marks."""
    rows = [row for row, title in enumerate(titles) if title]
    guide = {
        "values": rows,
        "labelExpr": f"{json.dumps(titles)}[datum.value]",
        "labelOffset": _ROW_PIXELS / 2,
        "labelLimit": {"expr": "title_pixels"},
        "labelPadding": 8,
        "ticks": False,
        "domain": False,
    }
    scale = {"domain": [len(titles), 0], "nice": False}
    return {"title": None, "axis": guide if rows else None, "scale": scale}


def _layers(axis: Axis, x: Spec, y: Spec, length: int) -> list[Spec]:
    colours = dict(axis.colours)
    colour = charts.colour_of("category", colours | {"": charts.SKY})
    if axis.legend:
        scale = charts.colour_scale(colours)
        colour = field("category:N", title=None, scale=scale, legend={"orient": "top"})
    cover = "datum.count > 1 ? clamp(datum.busy / max(datum.end - datum.start, 1), 0, 1) : 1"
    bars = layer(
        "spans",
        {"type": "rect", "clip": True, "aria": False},
        *charts.calculate(top="datum.row + 0.92 - 0.84 * datum.height", bottom="datum.row + 0.92"),
        x=field("left:Q", **x),
        x2={"field": "right"},
        y=field("top:Q", **y),
        y2={"field": "bottom"},
        color=colour,
        opacity={"value": {"expr": f"0.3 + 0.7 * ({cover})"}},
        tooltip=[
            field("name:N"),
            field("count:Q", title="events"),
            field("busy:Q", title="cycles" if axis.unit == "cycles" else "time (ns)", format=","),
        ],
    )
    # Beside another chart, `width` is 0.
    room = f"(datum.right - datum.left) / {max(length, 1)} * (width || {_PLOT_PIXELS}) - 8"
    text = {"type": "text", "align": "left", "dx": 4, "fontSize": 11, "aria": False, "clip": True}
    labels = layer(
        "labels",
        text | {"limit": {"expr": room}, "color": {"expr": "datum.ink"}},
        *charts.calculate(middle="datum.row + 0.5"),
        {"filter": f"{room} > 16"},
        x=field("left:Q", **x),
        y=field("middle:Q", **y),
        text=field("name:N"),
    )
    return [bars, labels]
