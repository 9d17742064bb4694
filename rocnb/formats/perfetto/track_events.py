"""Perfetto's track events. Field numbers are those of perfetto_trace.proto."""

from collections.abc import Iterator, Mapping
from typing import IO, Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.analysis.common import Rows
from rocnb.formats.common.columns import Integers
from rocnb.formats.perfetto.protobuf import (
    Encoded,
    as_bytes,
    fixed,
    integer,
    joined,
    message,
    taken,
    text,
    where,
)

_BEGIN, _END, _INSTANT, _COUNTER = 1, 2, 3, 4
_CLEARS_STATE, _NEEDS_STATE = 1, 2
_CATEGORY, _NAME, _ARGUMENT_NAME, _ARGUMENT_TEXT = 1, 2, 3, 29  # tables of InternedData
_BATCH = 1 << 15


class Flows(NamedTuple):
    """The arrows that begin or end at some slices."""

    slices: Rows
    ids: Integers


class Slices(NamedTuple):
    """Columns. Any two slices of a track are apart or nested."""

    start: Integers
    end: Integers
    instant: NDArray[np.bool_]
    name: Any
    arguments: Mapping[str, Any]
    flows: Flows


class _Track(NamedTuple):
    kind: str
    name: str
    parent: int = 0
    pid: int = 0
    tid: int = 0


class TraceWriter:
    """One sequence of packets. A name is written once, however many slices have it."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._tracks: list[_Track] = []
        self._described = 0
        self._interned: dict[tuple[int, str], int] = {}
        self._packets(state=_CLEARS_STATE)

    def process(self, pid: int, name: str) -> int:
        return self._add(_Track("process", name, pid=pid))

    def thread(self, pid: int, tid: int, name: str) -> int:
        return self._add(_Track("thread", name, pid=pid, tid=tid))

    def track(self, parent: int, name: str, *, counter: bool = False) -> int:
        return self._add(_Track("counter" if counter else "plain", name, parent))

    def describe_tracks(self) -> None:
        """Those that were added since the last call."""
        if not (new := self._tracks[self._described :]):
            return
        kinds, names, parents, pids, tids = zip(*new, strict=True)
        kind, pid = np.array(kinds), integer(1, pids)
        uuids = np.arange(len(new)) + self._described + 1
        description = (
            where(kind == "process", message(3, pid, text(6, names))),
            where(kind == "thread", message(4, pid, integer(2, tids), text(5, names))),
            where(np.array(parents) > 0, joined(integer(5, parents), text(2, names))),
            where(kind == "counter", message(8)),
        )
        self._packets(message(60, integer(1, uuids), *description))
        self._described = len(self._tracks)

    def slices(self, category: str, slices: Slices, rows: Rows, tracks: Integers) -> None:
        """Draws these rows on these tracks. Those of a track are in order of start, outer first."""
        self.describe_tracks()
        in_category = integer(3, self._intern(_CATEGORY, [category])[0])
        codes, names = pd.factorize(slices.name, use_na_sentinel=False)
        names = ["(unknown)" if pd.isna(name) or not name else name for name in names.tolist()]
        columns = [(integer(10, self._intern(_NAME, names)), codes)]
        columns += [self._argument(*pair) for pair in slices.arguments.items()]
        counts = np.bincount(slices.flows.slices, minlength=len(slices.start))
        ids = slices.flows.ids[np.argsort(slices.flows.slices, kind="stable")]
        columns.append((fixed(47, ids, counts), np.arange(len(counts))))
        for places, kinds, times in _events(slices, rows, tracks):
            begins = kinds != _END
            own = rows[places[begins]]
            details = joined(in_category, *(taken(one, codes[own]) for one, codes in columns))
            self._events(
                times,
                integer(9, kinds),
                integer(11, tracks[places]),
                taken(details, np.where(begins, np.cumsum(begins) - 1, -1)),
            )

    def readings(self, tracks: Integers, times: Integers, values: NDArray[np.float64]) -> None:
        self.describe_tracks()
        for first in range(0, len(times), _BATCH):
            own = slice(first, first + _BATCH)
            on_track = integer(9, _COUNTER), integer(11, tracks[own])
            self._events(times[own], *on_track, fixed(44, values[own]))

    def _add(self, track: _Track) -> int:
        self._tracks.append(track)
        return len(self._tracks)

    def _events(self, times: Integers, *fields: Encoded) -> None:
        self._packets(integer(8, times), message(11, *fields))

    def _packets(self, *fields: Encoded, state: int = _NEEDS_STATE) -> None:
        self._file.write(as_bytes(message(1, *fields, integer(10, 1), integer(13, state))))

    def _intern(self, table: int, texts: list[str]) -> list[int]:
        known = self._interned
        if new := [one for one in dict.fromkeys(texts) if (table, one) not in known]:
            ids = [known.setdefault((table, one), len(known) + 1) for one in new]
            self._packets(message(12, message(table, integer(1, ids), text(2, new))))
        return [known[table, one] for one in texts]

    def _argument(self, name: str, column: Any) -> tuple[Encoded, Rows]:
        """Each distinct value, and which of them each slice has."""
        codes, values = pd.factorize(column)
        if values.dtype.kind in "iub":
            held = integer(4, values.to_numpy(np.int64))
        else:
            held = integer(17, self._intern(_ARGUMENT_TEXT, values.tolist()))
        return message(4, integer(1, self._intern(_ARGUMENT_NAME, [name])[0]), held), codes


def _events(slices: Slices, rows: Rows, tracks: Integers) -> Iterator[tuple[Integers, ...]]:
    """Batches of each beginning and end: its place in `rows`, its kind and its time."""
    start, end, instant = slices.start[rows], slices.end[rows], slices.instant[rows]
    every, ending = np.arange(len(rows)), np.flatnonzero(~instant)
    places = np.append(every, ending)
    kinds = np.append(np.where(instant, _INSTANT, _BEGIN), np.full(len(ending), _END))
    times = np.append(start, end[ending])
    # At one moment, what began earlier ends first. A slice of no length ends as soon as it begins.
    turns = np.append(2 * every, np.where(end > start, -1, 2 * every + 1)[ending])
    order = np.lexsort((turns, times, tracks[places]))
    for first in range(0, len(order), _BATCH):
        own = order[first : first + _BATCH]
        yield places[own], kinds[own], times[own]
