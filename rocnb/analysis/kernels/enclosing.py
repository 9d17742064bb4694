"""Which ranges hold each launch. docs/cells.md gives the rules.

No launch lists its ranges, since with many ranges left open that would take quadratic room.
"""

import heapq
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.analysis.common import Rows, cached
from rocnb.analysis.intervals import Times
from rocnb.capture import Capture


class Holding(NamedTuple):
    """Each of these launches is in all of these ranges that are open at its time."""

    launches: Rows  # of the raw dispatches, in order of time
    times: Times
    ranges: Rows  # of the raw markers; a task's range comes once for each stretch that it ran
    starts: Times
    ends: Times  # a range includes its last nanosecond


@cached
def holdings(capture: Capture) -> list[Holding]:
    ranges = capture["markers"].query("kind != 'mark'")
    if ranges.empty:
        return []
    raw = capture["dispatches"]
    launches = raw.loc[raw["launch_ns"].notna(), ["process", "thread", "launch_ns", "task_range"]]
    ranges_of: dict[Any, pd.DataFrame] = dict(list(ranges.groupby("process")))
    threads = launches.sort_values("launch_ns", kind="stable").groupby(
        ["process", "thread"], dropna=False, observed=True
    )
    return [
        holding
        for (process, _), own in threads
        if process in ranges_of
        for holding in _of_thread(own, ranges_of[process])
    ]


def is_held(holding: Holding, chosen: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """For each of its launches, whether any of the `chosen` of its ranges is open."""
    begun = np.searchsorted(np.sort(holding.starts[chosen]), holding.times, "right")
    return np.asarray(begun > np.searchsorted(np.sort(holding.ends[chosen]), holding.times))


def innermost(holding: Holding, depths: Rows) -> Rows:
    """For each of its launches, the open range with the greatest of `depths`, or -1."""
    edges = np.unique(np.concatenate([holding.starts, holding.ends + 1]))
    order = np.argsort(holding.starts)[::-1]
    columns = (holding.starts, -depths[holding.ranges], holding.ends, holding.ranges)
    waiting = list(zip(*(column[order].tolist() for column in columns), strict=True))
    begun: list[tuple[int, int, int]] = []
    found = [-1]
    for edge in edges.tolist():
        while waiting and waiting[-1][0] <= edge:
            heapq.heappush(begun, waiting.pop()[1:])
        while begun and begun[0][1] < edge:
            heapq.heappop(begun)
        found.append(begun[0][2] if begun else -1)
    return np.array(found, np.intp)[np.searchsorted(edges, holding.times, "right")]


def _of_thread(launches: pd.DataFrame, ranges: pd.DataFrame) -> Iterator[Holding]:
    """A thread with no range of its own, such as autograd's, works for those that have one."""
    times = launches["launch_ns"].to_numpy(np.int64)
    tasks = launches["task_range"].to_numpy(np.int64, na_value=-1)
    of_task = ranges["task_range"].notna().to_numpy()
    shared = (ranges["kind"] == "start_stop").to_numpy()
    own = (ranges["thread"] == launches["thread"].iloc[0]).to_numpy(bool, na_value=False)

    # Every range whole, and then each stretch in which this thread launched for a task's range.
    places, first, last = _stretches(ranges, times, tasks)
    starts, ends = ranges["start_ns"].to_numpy(), ranges["end_ns"].to_numpy()
    every = Holding(
        launches.index.to_numpy(),
        times,
        np.append(ranges.index.to_numpy(), ranges.index.to_numpy()[places]),
        np.append(starts, np.maximum(first, starts[places])),
        np.append(ends, np.minimum(last, ends[places])),
    )
    real = (every.starts <= every.ends)[len(ranges) :]
    has_own = is_held(every, np.append(own & (shared | ~of_task), own[places] & real))
    for in_own, in_task in ((False, False), (False, True), (True, False), (True, True)):
        chosen = (has_own == in_own) & ((tasks >= 0) == in_task)
        if chosen.any():
            whole = np.where(of_task, shared & (not in_task), own | shared | (not in_own))
            kept = np.append(whole, real)
            yield Holding(every.launches[chosen], times[chosen], *(one[kept] for one in every[2:]))


def _stretches(ranges: pd.DataFrame, times: Times, tasks: Times) -> tuple[Rows, Times, Times]:
    """The place in `ranges`, first time and last time of each run of launches in a task's range."""
    ids = ranges["task_range"].to_numpy(np.int64, na_value=-1).tolist()
    outer_ids = ranges["outer_range"].to_numpy(np.int64, na_value=-1).tolist()
    place_of = {one: place for place, one in enumerate(ids) if one >= 0}
    since: dict[int, int] = {}  # of the ranges around the last launch, outermost first
    found: list[tuple[int, int, int]] = []
    changes = np.flatnonzero(np.diff(tasks, prepend=-1, append=-1))
    for at, one in zip(changes.tolist(), np.append(tasks, -1)[changes].tolist(), strict=True):
        entered = []
        while one in place_of and one not in since:
            entered.append(one)
            one = min(outer_ids[place_of[one]], one - 1)  # a damaged file must not loop
        while since and next(reversed(since)) != one:
            left, first = since.popitem()
            found.append((place_of[left], first, at - 1))
        since.update(dict.fromkeys(reversed(entered), at))
    places, firsts, lasts = np.array(found, np.intp).reshape(-1, 3).T
    return places, times[firsts], times[lasts]
