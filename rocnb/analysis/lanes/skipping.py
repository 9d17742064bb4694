"""How many trips of a loop may be skipped, judged by the last three that ran.

A trip stands for the skipped ones only if they all take its way through the loop. So whatever
chooses that way must stay as it is, or move in even steps and not reach the point where it turns.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rocnb.analysis.lanes.machine import Comparison
from rocnb.arch.semantics.waves import Lanes, is_known, signed

_NEVER = 1 << 40  # trips
_MOST_APART = 8  # trips, between the first lane of a wave that turns and the last

Place = tuple[int, int]  # an instruction, and how often the trip had run it before


class Watched(NamedTuple):
    """One trip."""

    tests: list[Comparison]  # those that may end the loop
    choices: dict[Place, Comparison]  # all that choose its way, the tests too
    is_blind: bool  # a counter chose its way with no comparison, as by a carry

    def parts_lanes(self, counters: int) -> bool:
        """Whether a choice that follows the counters may differ from lane to lane."""
        moving = (one for one in self.choices.values() if one.counters & counters)
        return any(one.difference.shape[2] > 1 for one in moving)


class Skip(NamedTuple):
    trips: Lanes  # for each lane
    ended_by: int  # the position of the comparison that ends the loop first
    # Each choice that moves, and its step. None if the skipped trips may take other ways.
    courses: dict[Place, tuple[Comparison, Lanes]] | None

    def is_borne_out(self, later: Sequence[Watched]) -> bool:
        """Whether the trips after it found each choice where its steps lead. A remainder is not."""
        if self.courses is None:
            return False
        for number, trip in enumerate(later[:2], 1):
            for place in self.courses.keys() & trip.choices.keys():
                (before, step), now = self.courses[place], trip.choices[place]
                error = now.difference - before.difference - step * (self.trips + number)
                # An unsigned number that wraps round turns an order, but not an equality.
                error = error if now.is_ordered else signed(error)
                if ((error != 0) & now.gate.lanes & before.gate.lanes).any():
                    return False
        return True


def next_skip(
    watched: Sequence[Watched], active: Lanes, skips_left: int, counters: int
) -> Skip | None:
    """`counters` is the taint of the registers that change from trip to trip."""
    if len(watched := watched[-3:]) < 3 or not skips_left:
        return None
    least, ended_by = None, 0
    for at, left in _ends(watched, active):
        if least is None or ((left < least) & active).any():
            least, ended_by = left if least is None else np.minimum(least, left), at
    if least is None or ((least == _NEVER) & active).any():
        return None
    lanes = active.any(axis=0, keepdims=True)
    trips = np.where(lanes, np.maximum(least - 1, 0), -1)
    # A scalar register follows the wave, also in the lanes that have left.
    trips = np.where(trips < 0, trips.max(axis=2, keepdims=True).clip(0), trips)
    if (trips == trips[..., :1]).all():
        trips = trips[..., :1]
    courses = _courses(watched, active, counters)
    tests = {one.at for one in watched[-1].tests}
    inside = [course for (at, _), course in (courses or {}).items() if at not in tests]
    if inside:  # a counter that wraps round shows that only in the second trip after a skip
        trips = np.maximum(trips - 1, 0)
    shortened = trips
    for one, step in inside:
        left = _until_zero(one.difference, step)
        if (turns := lanes & one.gate.lanes.any(axis=0) & (left <= trips)).any():
            first = np.where(turns, left, _NEVER).min(axis=2, keepdims=True)
            if skips_left == 1 or (turns & (left - first > _MOST_APART)).any():
                return Skip(trips, ended_by, None) if trips.any() else None
            shortened = np.minimum(shortened, np.maximum(first - 1, 0))
    return Skip(shortened, ended_by, courses) if shortened.any() else None


def _ends(watched: Sequence[Watched], active: Lanes) -> Iterator[tuple[int, Lanes]]:
    """Each test that moves in even steps, and the trips until it can change."""
    by_place = [{one.at: one for one in trip.tests} for trip in watched]
    for at in by_place[0].keys() & by_place[1].keys() & by_place[2].keys():
        own = [tests[at] for tests in by_place]
        if (step := _even_step(own, active)) is not None:
            yield at, _until_zero(own[-1].difference, step)


def _courses(
    watched: Sequence[Watched], active: Lanes, counters: int
) -> dict[Place, tuple[Comparison, Lanes]] | None:
    if watched[-1].is_blind:
        return None
    found = {}
    for place, last in watched[-1].choices.items():
        # Where data chooses, the trials have made the count unknown already.
        if last.counters & counters and is_known(last.difference):
            own = [trip.choices[place] for trip in watched if place in trip.choices]
            if not (lanes := active & last.gate.lanes).any():
                continue
            if len(own) < 3 or (step := _even_step(own, lanes)) is None:
                return None
            found[place] = last, step
    return found


def _even_step(comparisons: Sequence[Comparison], lanes: Lanes) -> Lanes | None:
    first, second, last = (one.difference for one in comparisons)
    if not (is_known(last) and is_known(second)):
        return None
    step = signed(last - second)
    return step if step.any() and not ((step != signed(second - first)) & lanes).any() else None


def _until_zero(difference: Lanes, step: Lanes) -> Lanes:
    left = np.where(step != 0, -signed(difference) // np.where(step, step, 1), -1)
    return np.where(left >= 0, left, _NEVER)
