"""Ranks configurations that took turns, in random order within each round.

Whatever drifts slowly, such as the clock, is the same for the calls of one round. So each
configuration is held against the best one round by round, and the drift cancels.
"""

import functools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Times = NDArray[np.float64]

_TRIM = 0.2  # of the calls at each end, which leaves out interruptions
# The chance of calling any equal configuration slower, at one look. A sweep looks a few times.
_RISK = 0.002
_FEWEST = 3  # rounds, for an interval
_BATCHES = 8
_LEAST_GAP = 0.002  # two loads of the same code can differ by less, to no one's profit
_TIGHT = 0.005


class Rank(NamedTuple):
    """Changes are in percent of the best's time. `shortfall` is over 1 while they are too vague."""

    time_ns: float = math.nan
    low_ns: float = math.nan
    high_ns: float = math.nan
    change_percent: float = math.nan
    change_low_percent: float = math.nan
    change_high_percent: float = math.nan
    verdict: str | None = None
    shortfall: float = math.inf


def ranked(times: Times) -> list[Rank]:
    """`times` has a row for each round and a column for each configuration. NaN is no call."""
    logs = np.log(np.where(times > 0, times, np.nan))
    counts = np.isfinite(logs).sum(axis=0)
    if not counts.any():
        return [Rank()] * len(counts)
    # One that left early saw only the early clock, so all are levelled by those that stayed.
    stayed = logs[:, counts >= 0.9 * counts.max()]
    whole = np.isfinite(stayed).all(axis=1)
    clock = stayed.mean(axis=1) if whole.sum() >= _FEWEST else np.zeros(len(logs))
    levels = [_middle(own - clock)[0] + _middle(clock)[0] for own in logs.T]
    levels = [
        _middle(own)[0] if math.isnan(at) else at for at, own in zip(levels, logs.T, strict=True)
    ]
    best = int(np.nanargmin(levels))
    risk = _RISK / max(int(np.count_nonzero(counts)) - 1, 1)
    found = []
    for column, own in enumerate(logs.T):
        # The best may be another's equal, and then the two ways to level them can disagree.
        gap, margin = _middle(own - logs[:, best], risk)
        gap = max(levels[column] - levels[best] if math.isnan(gap) else gap, 0)
        spread = _spread(own)
        if not counts[column]:
            found.append(Rank())
            continue
        if column == best:
            verdict, margin = "best", 0.0
            shortfall = spread / (2 * _TIGHT) if np.count_nonzero(counts) == 1 else 0
        else:
            verdict = "slower" if gap > max(margin, _LEAST_GAP) else "same"
            shortfall = margin / max(_TIGHT, gap / 4)
        time_ns, low_ns, high_ns = np.exp(levels[best] + gap + np.array([0, -spread, spread]))
        change, low, high = 100 * np.expm1(gap + np.array([0, -margin, margin]))
        said = None if math.isnan(margin) else verdict
        shortfall = math.inf if math.isnan(shortfall) else shortfall
        found.append(Rank(time_ns, low_ns, high_ns, change, low, high, said, shortfall))
    return found


def _middle(values: Times, risk: float = 0.05) -> tuple[float, float]:
    """The trimmed mean of independent values, and the half-width of Yuen's interval for it."""
    ordered = np.sort(values[np.isfinite(values)])
    count, cut = len(ordered), int(_TRIM * len(ordered))
    if count < _FEWEST:
        return (float(ordered.mean()) if count else math.nan), math.nan
    kept = ordered[cut : count - cut]
    variance = ordered.clip(kept[0], kept[-1]).var() * count / (len(kept) * (len(kept) - 1))
    return float(kept.mean()), min(_student(min(len(kept) - 1, 200), risk) * math.sqrt(variance), 9)


def _spread(logs: Times) -> float:
    """Half of a 95% interval. Neighbouring calls share a clock, so it is from long batches."""
    known = logs[np.isfinite(logs)]
    if len(known) < _FEWEST:
        return math.nan
    means = [_middle(batch)[0] for batch in np.array_split(known, min(_BATCHES, len(known)))]
    return _student(len(means) - 1, 0.05) * float(np.std(means, ddof=1)) / math.sqrt(len(means))


@functools.cache
def _student(freedom: int, risk: float) -> float:
    """The t that is exceeded, on either side, with this chance. Its angle has a simple density."""
    edges = np.linspace(0, math.pi / 2, 4001)
    mass = np.append(0, np.cumsum(np.cos((edges[1:] + edges[:-1]) / 2) ** (freedom - 1)))
    return math.sqrt(freedom) * math.tan(np.interp(1 - risk, mass / mass[-1], edges))
