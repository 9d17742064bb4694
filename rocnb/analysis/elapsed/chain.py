"""One process's GPU work as a chain of links that do not overlap.

The stream with the most compute is in the chain whole. Work on other streams and GPUs is in it only
where that stream is idle, so work that is hidden behind other work gains nothing.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocnb.analysis.common import Rows
from rocnb.analysis.intervals import Intervals, Times, first_come, uncovered

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

_BACK_TO_BACK_NS = 5_000  # a stream needs up to this long between two kernels anyway


def rows_where(columns: Iterable[Any], chosen: Any) -> list[Any]:
    """The chosen rows of a table that is a tuple of arrays."""
    return [column[chosen] for column in columns]


def stacked(*tables: Iterable[Any]) -> list[Any]:
    return [np.concatenate(parts) for parts in zip(*tables, strict=True)]


@dataclass(frozen=True)
class Chain:
    links: Intervals
    owners: Rows  # the work that each link is a part of
    on_main: Mask  # for each link
    durations: Times  # for each work, as are `lanes`
    lanes: NDArray[np.int32]  # a number for each stream, and 0 for the main one
    # Where other work runs beside a link and ends after it: the link, that work, and how long.
    rivals: tuple[Rows, Rows, Times]

    @cached_property
    def lengths(self) -> Floats:
        return self.links.lengths.astype(float)

    def shortening(self, shorter_ns: Floats) -> Floats:
        """How much each link loses, if each work loses this much."""
        lengths, works, (link, rival, both_ns) = self.lengths, len(self.durations), self.rivals
        if not self.lanes.any():  # with one stream, no work has two links
            return np.asarray(shorter_ns[self.owners].clip(0, lengths))
        shares = shorter_ns / self.durations.clip(min=1)
        # Time that two share shrinks only as far as both do.
        together = both_ns * np.minimum(shares[self.owners[link]], shares[rival])
        left = shorter_ns - np.bincount(self.owners[link], together, works)
        left -= np.bincount(rival, together, works)
        alone = lengths - np.bincount(link, both_ns, len(lengths))
        share = (left / np.bincount(self.owners, alone, works).clip(min=1)).clip(0, 1)
        saved: Floats = alone * share[self.owners] + np.bincount(link, together, len(lengths))
        return saved

    def least_ns(self, shorter_ns: "Floats | float") -> float:
        """The time of the busiest other stream, which no change to the main one can beat."""
        if not self.lanes.any():
            return 0
        return float(np.bincount(self.lanes, self.durations - shorter_ns)[1:].max(initial=0))


def chain_of(starts: Times, ends: Times, streams: Rows, computes: Mask) -> Chain:
    """`streams` are small numbers. `computes` is false for copies and collectives."""
    durations = ends - starts
    main_stream = np.bincount(streams, durations * (computes + 1e-6)).argmax()
    lanes = np.where(streams == main_stream, 0, streams + 1).astype(np.int32)
    main, main_rows = _in_turn(starts, ends, lanes == 0)
    side, side_rows = _in_turn(starts, ends, lanes > 0)
    nothing = np.zeros(0, np.intp)
    if not len(side_rows):
        every = np.ones(len(main_rows), bool)
        return Chain(main, main_rows, every, durations, lanes, (nothing, nothing, nothing))
    window = int(starts.min()) - _BACK_TO_BACK_NS, int(ends.max()) + _BACK_TO_BACK_NS
    free = uncovered(*main, *window)[0]
    free = Intervals(*(edge[free.lengths >= _BACK_TO_BACK_NS] for edge in free))
    own, gap, time_ns = side.overlaps(free)
    opens = np.maximum(side.starts[own], free.starts[gap])
    outlasts = own[opens + time_ns == side.ends[own]]
    link, rival, both_ns = main.overlaps(Intervals(side.starts[outlasts], side.ends[outlasts]))
    every_start = np.append(main.starts, opens)
    order = np.argsort(every_start, kind="stable")
    place = np.empty_like(order)
    place[order] = np.arange(len(order))
    return Chain(
        Intervals(every_start[order], np.append(main.ends, opens + time_ns)[order]),
        np.append(main_rows, side_rows[own])[order],
        order < len(main_rows),
        durations,
        lanes,
        (place[link], side_rows[outlasts][rival], both_ns),
    )


def _in_turn(starts: Times, ends: Times, chosen: Mask) -> tuple[Intervals, Rows]:
    rows = np.flatnonzero(chosen)
    intervals, kept = first_come(starts[rows], ends[rows])
    return intervals, rows[kept]
