"""The ratio of two runs' times, and how far to trust it.

Neighbouring launches share a clock speed, a temperature and a cache, so they are not independent.
The error is therefore taken from a few long batches of consecutive launches. Batches are paired
by position, which cancels any pattern that the program repeats in both runs.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_BATCHES = 6
# Student's t for a two-sided 95% interval, by the number of batches.
_T = {2: 12.706, 3: 4.303, 4: 3.182, 5: 2.776, 6: 2.571}
# No run shows how the next would differ as a whole. Each is assumed to be off by 1%.
_WHOLE_RUN_ERROR = 0.01
# A short run sees one state of a wandering clock, which its batches cannot show either.
_MOST_WANDER, _WANDER_LAUNCHES = 0.02, 200
_LEAST_CHANGE = 1.5  # percent that the whole interval must clear
_SAME_WITHIN = 5


class Series(NamedTuple):
    """Launches in order. `kernels` numbers the kernel of each."""

    durations: NDArray[np.float64]
    kernels: NDArray[np.intp]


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


def change(before: Series, after: Series, *, per_launch: bool) -> Change:
    """Of the mean launch, or else of the total."""
    old, new = before.durations.sum(), after.durations.sum()
    if not old or not new:
        return Change()
    ratio = new / old * (len(before.durations) / len(after.durations) if per_launch else 1)
    batches = min(_BATCHES, _repeats(before), _repeats(after))
    if batches < 2:
        return Change(100 * (ratio - 1))
    differences = _batch_errors(after, batches) - _batch_errors(before, batches)
    within = _T[batches] * differences.std(ddof=1) / math.sqrt(batches)
    between = 1.96 * math.hypot(_run_error(before), _run_error(after))
    margin = math.exp(math.hypot(within, between))
    return Change(*(100 * (bound - 1) for bound in (ratio, ratio / margin, ratio * margin)))


def _repeats(series: Series) -> int:
    """Half of the time is in kernels that were launched at least this often."""
    calls = np.bincount(series.kernels)[series.kernels]
    order = np.argsort(calls)
    time = np.cumsum(series.durations[order])
    return int(calls[order[np.searchsorted(time, time[-1] / 2)]])


def _run_error(series: Series) -> float:
    """Launches that are all alike show a steady clock, and a long run averages its wandering."""
    count = len(series.durations)
    scatter = math.sqrt(np.square(_excess(series)).sum() / (count - 1)) / series.durations.mean()
    wander = min(2 * scatter, _MOST_WANDER) * math.exp(-count / _WANDER_LAUNCHES)
    return math.hypot(_WHOLE_RUN_ERROR, wander)


def _batch_errors(series: Series, batches: int) -> NDArray[np.float64]:
    """By how much each batch is slower than its kernels' means, as a share of a mean batch."""
    sums = np.array([batch.sum() for batch in np.array_split(_excess(series), batches)])
    return np.asarray(sums / (series.durations.sum() / batches))


def _excess(series: Series) -> NDArray[np.float64]:
    durations, kernels = series
    means = np.bincount(kernels, durations)[kernels] / np.bincount(kernels)[kernels]
    return np.asarray(durations - means)
