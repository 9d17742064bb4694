"""Lanes for the front end: a summary that a notebook stores, and every span in pieces."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.analysis.common import Rows, cached, cells, distinct_rows
from rocnb.views.model import charts, formats, messages
from rocnb.views.model.lanes.layout import (
    Blocks,
    Lane,
    Layout,
    full_value,
    merged,
    shown_name,
    values,
)
from rocnb.views.model.messages import NAMED_KERNELS, PIECE_SPANS, Kind, LanesData, Spans
from rocnb.views.model.parts import Pieces, ReadingTrack, SpanTrack

_SUMMARY_SPANS = 4000
_DESCRIBING = ["name", "category", "detail", "kernel", "offset"]


def summary(layout: Layout, detail: float, narrows: bool) -> LanesData:
    axis, blocks = layout.axis, merged(layout.lanes, int(_SUMMARY_SPANS * detail))
    left_out = f"Left out for lack of rows: {formats.plural(layout.left_out, 'event')}."
    return {
        "kind": "lanes",
        "unit": axis.unit,
        "length": axis.length,
        "lanes": [_lane(layout, *pair) for pair in zip(layout.lanes, blocks, strict=True)],
        "colours": [
            {"label": label, "fill": colour, "ink": charts.ink_on(colour)}
            for label, colour in axis.colours.items()
        ],
        "legend": axis.legend,
        "narrows": narrows,
        "notes": [*layout.notes, left_out] if layout.left_out else layout.notes,
    }


def pieces(layout: Layout) -> Pieces:
    def piece(lane: Lane, first: int) -> Spans:
        at = np.arange(first, min(first + PIECE_SPANS, len(lane.rows)))
        return _spans(layout, lane, at, lane.start[at], lane.end[at])

    return {
        f"{number}/{first // PIECE_SPANS}": functools.partial(piece, lane, first)
        for number, lane in enumerate(layout.lanes)
        for first in range(0, len(lane.rows), PIECE_SPANS)
    }


def _lane(layout: Layout, lane: Lane, blocks: Blocks) -> messages.Lane:
    spans = _spans(layout, lane, blocks.largest, blocks.start, blocks.end)
    title = "" if lane.level else shown_name(lane.track.name)
    made = messages.Lane(title=title, summary=spans, kernels=[])
    if isinstance(lane.track, ReadingTrack):
        made["scale"] = {"full": full_value(lane), "unit": lane.track.unit}
    if len(blocks.first) == len(lane.rows):
        return made
    spans["count"], spans["busy"] = blocks.spans.tolist(), blocks.busy.tolist()
    if "link" in spans:  # only a single span has a partner
        spans["linkLane"] = np.where(blocks.spans > 1, -1, spans["linkLane"]).tolist()
        spans["link"] = _steps(np.cumsum(spans["link"]) * (blocks.spans == 1))
    if isinstance(lane.track, SpanTrack) and "kernel" in lane.track.spans:
        made["kernels"], bits = _kernel_bits(lane, lane.track.spans["kernel"])
        spans["holds"] = np.bitwise_or.reduceat(bits, blocks.first).tolist()
    return made


def _kernel_bits(lane: Lane, kernels: "pd.Series[Any]") -> tuple[list[str], NDArray[Any]]:
    """The lane's largest kernels, and each span's bit: its place among them, or the next."""
    codes, labels = kernels.array.take(lane.rows).factorize(use_na_sentinel=False)
    largest = np.argsort(-np.bincount(codes, lane.end - lane.start), kind="stable")
    bits = 1 << np.minimum(np.argsort(largest), NAMED_KERNELS)
    return [str(labels[code]) for code in largest[:NAMED_KERNELS]], bits[codes]


def _spans(layout: Layout, lane: Lane, at: Rows, start: Any, end: Any) -> Spans:
    """Marks from `start` to `end`, each described by the span at that position in the lane."""
    made = Spans(start=_steps(start), length=(end - start).tolist(), kind=[], kinds=[])
    if isinstance(track := lane.track, ReadingTrack):
        made["value"] = values(lane)[at].tolist()
        made["kinds"] = [Kind(name=shown_name(track.name), colour=-1)]
        return made
    spans, rows = track.spans, lane.rows[at]
    columns = {key: spans[key] for key in _DESCRIBING if key in spans}
    kind, first = distinct_rows(column.array.take(rows) for column in columns.values())
    made["kind"] = kind.tolist()
    colours = {category: number for number, category in enumerate(layout.axis.colours)}
    for described in zip(*(cells(one, rows[first]) for one in columns.values()), strict=True):
        row = dict(zip(columns, described, strict=True))
        colour = colours.get(row.get("category", track.category), -1)
        one = Kind(name=shown_name(row["name"]), colour=colour)
        if (detail := row.get("detail")) is not None:
            one["detail"] = shown_name(detail)
        if (kernel := row.get("kernel")) is not None:
            one["kernel"] = kernel
        if (offset := row.get("offset")) is not None:
            one["offset"] = int(offset)
        made["kinds"].append(one)
    if "call" in spans:
        calls = spans["call"].to_numpy()[rows]
        lanes, places = _partners(layout)[track.category == "call"][:, calls]
        if (lanes >= 0).any():
            made["linkLane"], made["link"] = lanes.tolist(), _steps(places)
    return made


@cached
def _partners(layout: Layout) -> dict[bool, NDArray[Any]]:
    """By call number, the lane and place of the call (False), and of its first work (True)."""

    def numbered() -> Iterator[tuple[int, Lane, Any]]:
        for number, lane in enumerate(layout.lanes):
            if isinstance(lane.track, SpanTrack) and "call" in lane.track.spans:
                yield number, lane, lane.track.spans["call"].to_numpy()[lane.rows]

    linked = list(numbered())
    # One more place at the end stays empty, for the spans whose call is -1.
    size = max(calls.max() for *_, calls in linked) + 2
    found = {of_call: np.full((2, size), -1, np.int32) for of_call in (False, True)}
    earliest = np.full(size, np.iinfo(np.int64).max)
    for number, lane, calls in linked:
        is_work = getattr(lane.track, "category", "") != "call"
        places = np.flatnonzero(calls >= 0)
        if is_work:
            np.minimum.at(earliest, calls, lane.start)
            places = places[lane.start[places] == earliest[calls[places]]]
        found[is_work][0, calls[places]], found[is_work][1, calls[places]] = number, places
    return found


def _steps(numbers: Any) -> list[int]:
    """Each as its difference from the one before, which deflates far better."""
    steps: list[int] = np.diff(numbers, prepend=0).tolist()
    return steps
