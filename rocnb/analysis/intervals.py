"""Sets of intervals of time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rocnb.analysis.common import Rows

Times = NDArray[np.int64]


class Intervals(NamedTuple):
    """In order, and with no overlap."""

    starts: Times
    ends: Times

    @property
    def lengths(self) -> Times:
        return self.ends - self.starts

    def time_before(self, moments: Times) -> Times:
        """How much of the intervals has passed at each moment."""
        if not len(self.starts):
            return np.zeros(len(moments), np.int64)
        whole = np.append(0, np.cumsum(self.lengths))
        begun = np.searchsorted(self.starts, moments, side="right")
        last_end = np.append(0, self.ends)[begun]
        passed: Times = whole[begun] - np.maximum(last_end - moments, 0) * (begun > 0)
        return passed

    def holding(self, moments: Times) -> Rows:
        """The interval that began before each moment and has not ended before it, or -1."""
        rows = np.searchsorted(self.starts, moments, side="left") - 1
        return np.where(moments <= np.append(self.ends, 0)[rows], rows, -1)

    def overlaps(self, other: "Intervals") -> tuple[Rows, Rows, Times]:
        """Each pair of rows that overlap, and for how long."""
        if 4 * len(other.starts) < len(self.starts):  # the time goes by those that are looked up
            theirs, own, time_ns = other.overlaps(self)
            return own, theirs, time_ns
        first = np.searchsorted(other.ends, self.starts, side="right")
        own, theirs = runs(first, np.searchsorted(other.starts, self.ends, side="left"))
        ends = np.minimum(self.ends[own], other.ends[theirs])
        return own, theirs, ends - np.maximum(self.starts[own], other.starts[theirs])


def runs(begins: Rows, ends: Rows) -> tuple[Rows, Rows]:
    """The numbers from each beginning up to its end, in a row; and first, whose each is."""
    counts = np.maximum(ends - begins, 0)
    own = np.repeat(np.arange(len(counts)), counts)
    return own, np.arange(len(own)) - np.repeat(np.cumsum(counts) - counts - begins, counts)


def uncovered(starts: Times, ends: Times, first: int, last: int) -> tuple[Intervals, Rows, Rows]:
    """Returns the gaps from `first` to `last`, and the rows before and after each gap, or -1."""
    order = np.argsort(starts, kind="stable")
    reach = np.maximum.accumulate(ends[order])
    reaching = np.maximum.accumulate(np.where(ends[order] == reach, np.arange(len(order)), 0))
    opens = np.append(first, reach).clip(first, last)
    closes = np.append(starts[order], last).clip(first, last)
    free = closes > opens
    before, after = np.append(-1, order[reaching]), np.append(order, -1)
    return Intervals(opens[free], closes[free]), before[free], after[free]


def first_come(starts: Times, ends: Times) -> tuple[Intervals, Rows]:
    """Where two overlap, the earlier one keeps that time. Also gives each interval's row."""
    order = np.argsort(starts, kind="stable")
    opens, closes = starts[order], ends[order]
    np.maximum(opens[1:], np.maximum.accumulate(closes[:-1]), out=opens[1:])
    if (kept := closes > opens).all():
        return Intervals(opens, closes), order
    return Intervals(opens[kept], closes[kept]), order[kept]
