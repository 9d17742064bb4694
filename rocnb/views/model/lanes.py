"""Tracks laid out in rows, and cut down to a bounded number of marks."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from rocnb.views.model import formats
from rocnb.views.model.parts import ReadingTrack, SpanTrack, Track

_MOST_ROWS = 60
_MOST_DEPTHS = 8
_SPANS_A_READING = 16  # a track of readings has this many times fewer marks
READING_ROWS = 2


@dataclass
class Lanes:
    """Times count from the start of the run: a full timestamp does not fit a double."""

    rows: int = 0
    titles: list[dict[str, Any]] = field(default_factory=list)
    spans: list[dict[str, Any]] = field(default_factory=list)
    readings: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def lay_out(tracks: Sequence[Track], origin: int, most_spans: int) -> Lanes:
    lanes = Lanes()
    placed: list[tuple[int, str, pd.DataFrame]] = []
    too_deep = 0
    for index, track in enumerate(tracks):
        if lanes.rows >= _MOST_ROWS:
            lanes.notes.append(f"Left out: {formats.plural(len(tracks) - index, 'more track')}.")
            break
        lanes.titles.append({"row": lanes.rows, "title": _name(track.name)})
        if isinstance(track, ReadingTrack):
            lanes.readings += _readings(track, lanes.rows, origin, most_spans // _SPANS_A_READING)
            lanes.rows += READING_ROWS
            continue
        depths = _by_depth(track)
        too_deep += sum(map(len, depths[_MOST_DEPTHS:]))
        for spans in depths[:_MOST_DEPTHS]:
            placed.append((lanes.rows, track.category, spans))
            lanes.rows += 1
    # Sparse rows go first, so that the room they leave passes to the crowded ones.
    placed.sort(key=lambda lane: len(lane[2]))
    for index, (row, category, spans) in enumerate(placed):
        room = (most_spans - len(lanes.spans)) // (len(placed) - index)
        lanes.spans += _marks(_merged(spans, origin, room), row, category)
    if merged := [span["count"] for span in lanes.spans if span["count"] > 1]:
        lanes.notes.append(
            f"{sum(merged):,} short events are merged into {len(merged):,} blocks, "
            "paler where less of the time is covered."
        )
    if too_deep:
        events = formats.plural(too_deep, "event")
        lanes.notes.append(f"Left out: {events} nested more than {_MOST_DEPTHS} deep.")
    return lanes


def _by_depth(track: SpanTrack) -> list[pd.DataFrame]:
    if "depth" not in track.spans:
        return [track.spans]
    return [
        spans for _, spans in track.spans.groupby(track.spans["depth"].fillna(0), observed=True)
    ]


def _merged(spans: pd.DataFrame, origin: int, room: int) -> pd.DataFrame:
    """At most `room` blocks. The longest spans stay apart; a block takes its longest one's name."""
    start, end = (spans[key].to_numpy(np.int64) - origin for key in ("start_ns", "end_ns"))
    order = np.argsort(start, kind="stable")
    start, end = start[order], end[order]
    busy = end - start
    opens = np.ones(len(start), dtype=bool)
    if len(start) > room:
        # Steps of equal length in time, and for bursts, steps of an equal number of events.
        steps = max(room // 3, 1)
        step = (start[-1] - start[0]) // steps + 1
        opens[1:] = np.diff((start - start[0]) // step) > 0
        long = np.flatnonzero(busy > step)
        long = long[np.argsort(-busy[long])[: room // 6]]
        opens[long] = opens[np.minimum(long + 1, len(start) - 1)] = True
        opens[:: len(start) // max(room - int(opens.sum()), 1) + 1] = True
    first = np.flatnonzero(opens)
    longest = pd.Series(busy).groupby(np.cumsum(opens), observed=True).idxmax().to_numpy()
    return pd.DataFrame(
        {
            "start": start[first],
            "end": np.maximum.reduceat(end, first),
            "busy": np.add.reduceat(busy, first),
            "count": np.diff(first, append=len(start)),
            "name": spans["name"].take(order[longest]).to_numpy(object),
        }
    )


def _marks(blocks: pd.DataFrame, row: int, category: str) -> list[dict[str, Any]]:
    return [
        {
            "row": row,
            "category": category,
            "name": name if category == "kernel" else _name(name),
            "start": start,
            "end": end,
            "busy": busy,
            "count": count,
        }
        for start, end, busy, count, name in blocks.itertuples(index=False)
    ]


def _readings(track: ReadingTrack, row: int, origin: int, most: int) -> list[dict[str, Any]]:
    readings = track.readings.dropna(subset="value").sort_values("time_ns")
    group = np.arange(len(readings)) * most // max(len(readings), 1)
    points = pd.DataFrame({"time": readings["time_ns"] - origin, "value": readings["value"]})
    full = track.maximum or max(readings["value"], default=0) or 1
    return [
        {
            "row": row,
            "name": _name(track.name),
            "time": round(time),
            "level": round(min(max(value / full, 0), 1), 3),
            "value": f"{formats.number(value)} {track.unit}".strip(),
        }
        for time, value in points.groupby(group, observed=True).mean().itertuples(index=False)
    ]


def _name(name: Any) -> str:
    return formats.MISSING if pd.isna(name) else formats.printable(formats.clip(str(name), 60))
