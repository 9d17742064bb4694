"""Tracks laid out in lanes, and a lane's spans merged into a bounded number of blocks."""

import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.analysis.common import Rows
from rocnb.analysis.elapsed.chain import rows_where
from rocnb.views.model import formats
from rocnb.views.model.messages import PIECE_SPANS, Unit
from rocnb.views.model.parts import ReadingTrack, SpanTrack, Track

_MOST_LANES = 1000
_MOST_OVERLAPS = 64
_LONGEST_NAME = 200
Times = NDArray[np.int64]


class Axis(NamedTuple):
    origin: int  # lanes count from here, since a full timestamp does not fit a double
    length: int
    unit: Unit
    colours: Mapping[str, str]
    legend: bool


@dataclass(frozen=True, eq=False)
class Lane:
    """One row. Starts and ends both rise along it, so no span hides another."""

    track: Track
    level: int  # 0 in a track's first lane
    rows: Rows  # of the track's frame
    start: Times
    end: Times


class Blocks(NamedTuple):
    """Runs of a lane's spans. `first` and `largest` are positions in the lane."""

    first: Rows
    largest: Rows
    start: Times
    end: Times
    busy: Times
    spans: Rows


class Layout:
    def __init__(self, tracks: Iterable[Track], axis: Axis) -> None:
        self.axis = axis
        self.lanes: list[Lane] = []
        self.left_out = 0
        self.notes: list[str] = []
        for track in tracks:
            if isinstance(track, ReadingTrack):
                lanes, count = list(_steps(track, axis)), track.readings["value"].count()
            else:
                lanes, count = list(_lanes(track, axis.origin)), len(track.spans)
                self.notes += [track.note] if track.note not in ("", *self.notes) else []
            lanes = lanes[: _MOST_LANES - len(self.lanes)]
            self.lanes += lanes
            self.left_out += int(count) - sum(len(lane.rows) for lane in lanes)


def _lanes(track: SpanTrack, origin: int) -> Iterator[Lane]:
    """A lane for each depth, and further ones for spans that lie wholly within another."""
    spans, level = track.spans, 0
    start, end = (spans[key].to_numpy(np.int64) - origin for key in ("start_ns", "end_ns"))
    depths: Iterable[Any] = [np.arange(len(spans))]
    if "depth" in spans:
        depths = spans.groupby(spans["depth"].to_numpy(np.int64, na_value=0)).indices.values()
    for rows in depths:
        opens, closes = (start, end) if len(rows) == len(spans) else (start[rows], end[rows])
        if (opens[1:] <= opens[:-1]).any():
            rows, opens, closes = rows_where((rows, opens, closes), np.lexsort((-closes, opens)))
        for _ in range(_MOST_OVERLAPS):
            if not len(rows):
                break
            own, reach = (rows, opens, closes), np.maximum.accumulate(closes[:-1])
            seen = np.append(True, (closes[1:] > reach) | (opens[1:] >= reach))
            yield Lane(track, level, *(own if seen.all() else rows_where(own, seen)))
            rows, opens, closes = rows_where(own, np.flatnonzero(~seen))
            level += 1


def _steps(track: ReadingTrack, axis: Axis) -> Iterator[Lane]:
    """Each reading holds until the next."""
    known = track.readings["value"].notna().to_numpy().nonzero()[0]
    times = track.readings["time_ns"].to_numpy(np.int64) - axis.origin
    if len(known):
        rows = known[np.argsort(times[known], kind="stable")]
        start = times[rows]
        yield Lane(track, 0, rows, start, np.append(start[1:], max(axis.length, start[-1])))


def values(lane: Lane) -> NDArray[np.float64]:
    assert isinstance(lane.track, ReadingTrack)
    return lane.track.readings["value"].to_numpy(float, na_value=np.nan)[lane.rows]


def full_value(lane: Lane) -> float:
    assert isinstance(lane.track, ReadingTrack)
    return float(lane.track.maximum or values(lane).max() or 1)


def merged(lanes: Sequence[Lane], most: int) -> list[Blocks]:
    """About `most` blocks in all. Sparse lanes pass the room that they leave to crowded ones."""
    found: dict[int, Blocks] = {}
    for index in sorted(range(len(lanes)), key=lambda index: len(lanes[index].rows)):
        found[index] = _blocks(lanes[index], max(most // (len(lanes) - len(found)), 3))
        most -= len(found[index].first)
    return [found[index] for index in range(len(lanes))]


def _blocks(lane: Lane, room: int) -> Blocks:
    """The longest spans stay apart. No block crosses from one piece into the next."""
    start, end = lane.start, lane.end
    busy = end - start
    opens = np.ones(len(start), dtype=bool)
    if len(start) > room:
        # Steps of equal length in time, and for bursts, steps of an equal number of events.
        step = (start[-1] - start[0]) // (room // 3) + 1
        opens[1:] = np.diff((start - start[0]) // step) > 0
        long = np.flatnonzero(busy > step)
        long = long[np.argsort(-busy[long])[: room // 6]]
        opens[long] = opens[np.minimum(long + 1, len(start) - 1)] = opens[::PIECE_SPANS] = True
        opens[:: len(start) // max(room - int(opens.sum()), 1) + 1] = True
    first = np.flatnonzero(opens)
    spans = np.diff(first, append=len(start))
    size = values(lane) if isinstance(lane.track, ReadingTrack) else busy
    tops = np.flatnonzero(size == np.repeat(np.maximum.reduceat(size, first), spans))
    largest = tops[np.searchsorted(tops, first)]
    return Blocks(
        first, largest, start[first], end[first + spans - 1], np.add.reduceat(busy, first), spans
    )


def merging_note(blocks: Sequence[Blocks]) -> list[str]:
    counts = np.concatenate([[0], *(one.spans[one.spans > 1] for one in blocks)])
    return [
        f"{counts.sum():,} short events are merged into {len(counts) - 1:,} blocks, "
        "paler where less of the time is covered."
    ] * (len(counts) > 1)


@functools.lru_cache(maxsize=4096)
def shown_name(name: Any) -> str:
    if pd.isna(name):
        return formats.MISSING
    return formats.printable(formats.clip(str(name), _LONGEST_NAME))
