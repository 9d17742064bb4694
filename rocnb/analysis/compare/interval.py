"""The ratio of two runs' times, and how far to trust it.

Neighbouring launches share a clock speed, a temperature and a cache, so they are not independent.
The error is therefore taken from a few long batches of consecutive launches. Batches are paired
by position, which cancels any pattern that the program repeats in both runs.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rocnb.analysis.common import Rows, distinct_rows

Floats = NDArray[np.float64]

_BATCHES = 6
# Student's t for a two-sided 95% interval, by the number of batches.
_T = np.array([np.nan, np.nan, 12.706, 4.303, 3.182, 2.776, 2.571])
# No run shows how the next would differ as a whole. Each is assumed to be off by 1%.
_WHOLE_RUN_ERROR = 0.01
# A short run sees one state of a wandering clock, which its batches cannot show either.
_MOST_WANDER, _WANDER_LAUNCHES = 0.02, 200
_LEAST_CHANGE = 1.5  # percent that the whole interval must clear
_SAME_WITHIN = 5


class Series(NamedTuple):
    """Launches by group, and then in order. Each group is compared with its like in another run."""

    durations: Floats
    kernels: Rows
    groups: Rows


class Change(NamedTuple):
    """In percent of the time before. The bounds are those of a 95% interval, or NaN."""

    percent: float = math.nan
    low: float = math.nan
    high: float = math.nan

    @property
    def verdict(self) -> str:
        if self.low > _LEAST_CHANGE:
            return "slower"
        if self.high < -_LEAST_CHANGE:
            return "faster"
        return "same" if self.low > -_SAME_WITHIN and self.high < _SAME_WITHIN else "inconclusive"


def changes(before: Series, after: Series, per_launch: NDArray[np.bool_]) -> list[Change]:
    """For each group: of its mean launch where `per_launch`, or else of its total."""
    old, new = (_Groups(series, len(per_launch)) for series in (before, after))
    batches = np.minimum(_BATCHES, np.minimum(old.repeats(), new.repeats()))
    with np.errstate(divide="ignore", invalid="ignore"):  # where there are too few launches
        ratio = new.totals / old.totals * np.where(per_launch, old.counts / new.counts, 1)
        ratio[(old.totals == 0) | (new.totals == 0)] = np.nan
        differences = new.batch_errors(batches) - old.batch_errors(batches)
        differences -= (differences.sum(axis=1) / batches)[:, None]
        squares = np.square(differences).sum(axis=1, where=np.arange(_BATCHES) < batches[:, None])
        within = _T[batches] * np.sqrt(squares / (batches - 1) / batches)
        margin = np.exp(np.hypot(within, 1.96 * np.hypot(old.run_errors(), new.run_errors())))
    margin[batches < 2] = np.nan
    bounds = np.column_stack([ratio, ratio / margin, ratio * margin])
    return [Change(*row) for row in (100 * (bounds - 1)).tolist()]


class _Groups:
    """Figures of one run, with a value for each group."""

    def __init__(self, series: Series, count: int) -> None:
        self._durations, kernels, self._groups = series
        self.counts = np.bincount(self._groups, minlength=count)
        self.totals = self._sums(self._durations)
        self._starts = np.cumsum(self.counts) - self.counts
        kernels = distinct_rows([self._groups, kernels])[0]
        self._calls = np.bincount(kernels)[kernels]
        means = np.bincount(kernels, self._durations)[kernels] / self._calls
        self._excess = self._durations - means

    def repeats(self) -> Rows:
        """Half of the time is in kernels that were launched at least this often."""
        found = np.zeros(len(self.counts), np.intp)
        for calls in range(1, _BATCHES + 1):  # more make no difference
            found += self._sums(self._durations * (self._calls < calls)) < self.totals / 2
        return found

    def run_errors(self) -> Floats:
        """Launches that are all alike show a steady clock, and a long run averages its wander."""
        deviation = np.sqrt(self._sums(np.square(self._excess)) / (self.counts - 1))
        scatter = deviation / (self.totals / self.counts)
        wander = np.minimum(2 * scatter, _MOST_WANDER) * np.exp(-self.counts / _WANDER_LAUNCHES)
        return np.asarray(np.hypot(_WHOLE_RUN_ERROR, wander))

    def batch_errors(self, batches: Rows) -> Floats:
        """By how much each batch is slower than its kernels' means, as a share of a mean batch."""
        groups = self._groups
        size, longer = (one[groups] for one in np.divmod(self.counts, np.maximum(batches, 1)))
        place = np.arange(len(groups)) - self._starts[groups]
        # The first batches are longer by one launch, until none is left over.
        batch = np.maximum(place // (size + 1), (place - longer) // size)
        sums = np.bincount(groups * _BATCHES + batch, self._excess, len(batches) * _BATCHES)
        return np.asarray(sums.reshape(-1, _BATCHES) / (self.totals / batches)[:, None])

    def _sums(self, values: Floats) -> Floats:
        return np.bincount(self._groups, values, len(self.counts)).astype(float)
