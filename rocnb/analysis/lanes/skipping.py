"""How many trips of a loop may be skipped, judged by the last three that ran."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rocnb.analysis.lanes.machine import Comparison
from rocnb.arch.semantics.waves import Lanes, is_known, signed

_NEVER = 1 << 40  # trips
_NEAR_THE_END = 0.9  # of the trips; a condition that changes later only guards the last few


class Watched(NamedTuple):
    """One trip."""

    tests: list[Comparison]  # those that may end the loop
    comparisons: list[Comparison]
    inner_trips: float  # of the loops inside it


def trips_to_skip(
    watched: Sequence[Watched], active: Lanes, skips_left: int
) -> tuple[Lanes, int] | None:
    """The trips for each lane, and the position of the comparison that ends the loop first."""
    if len(watched := watched[-3:]) < 3 or not skips_left:
        return None
    least, chosen = None, 0
    for at, left in _changes((one.tests for one in watched), active):
        if least is None or ((left < least) & active).any():
            least, chosen = left if least is None else np.minimum(least, left), at
    if least is None or ((least == _NEVER) & active).any():
        return None
    lanes = active.any(axis=0, keepdims=True)
    skipped = np.where(lanes, np.maximum(least - 1, 0), -1)
    # A scalar register follows the wave, also in the lanes that have left.
    skipped = np.where(skipped < 0, skipped.max(axis=2, keepdims=True).clip(0), skipped)
    if (skipped == skipped[..., :1]).all():
        skipped = skipped[..., :1]
    if skips_left > 1 and skipped.any():
        # Inner loops that grow or shrink are looked at in several places.
        if len({one.inner_trips for one in watched}) > 1:
            skipped = skipped // skips_left
        for _, left in _changes((one.comparisons for one in watched), active):
            # A wave skips only to where its lanes, on average, take another way inside the loop.
            if (soon := lanes & (left < _NEAR_THE_END * skipped)).any():
                count, total = (one.sum(axis=2, keepdims=True) for one in (soon, soon * left))
                mean = np.maximum(total // count.clip(1) - 1, 0)
                skipped = np.minimum(skipped, np.where(count, mean, _NEVER))
    return (skipped, chosen) if skipped.any() else None


def _changes(trips: Iterable[list[Comparison]], active: Lanes) -> Iterator[tuple[int, Lanes]]:
    """Each comparison that moves in even steps, and the trips until it can change."""
    by_place = [{one.at: one.difference for one in own} for own in trips]
    for at in by_place[0].keys() & by_place[1].keys() & by_place[2].keys():
        first, second, last = (own[at] for own in by_place)
        if not (is_known(last) and is_known(second)):
            continue
        step = signed(last - second)
        if step.any() and not ((step != signed(second - first)) & active).any():
            left = np.where(step != 0, -signed(last) // np.where(step, step, 1), -1)
            yield at, np.where(left >= 0, left, _NEVER)
