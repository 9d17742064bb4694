"""Which ranges hold each launch. docs/cells.md gives the rules.

No launch lists its ranges, since with many ranges left open that would take quadratic room.
"""

import heapq
from collections.abc import Iterator
from typing import NamedTuple, cast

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


class _Ranges(NamedTuple):
    """Those of one process. An id that is missing is -1."""

    rows: Rows
    starts: Times
    ends: Times
    threads: Times
    tasks: Times
    outer: Times
    shared: NDArray[np.bool_]

    @classmethod
    def of(cls, ranges: pd.DataFrame) -> "_Ranges":
        columns = ("start_ns", "end_ns", "thread", "task_range", "outer_range")
        starts, ends, threads, tasks, outer = (_ids(ranges[name]) for name in columns)
        shared = (ranges["kind"] == "start_stop").to_numpy()
        return cls(ranges.index.to_numpy(), starts, ends, threads, tasks, outer, shared)


def _ids(column: "pd.Series[int]") -> Times:
    return np.asarray(column.to_numpy(np.int64, na_value=-1), np.int64)


@cached
def holdings(capture: Capture) -> list[Holding]:
    ranges = capture["markers"].query("kind != 'mark'")
    if ranges.empty:
        return []
    raw = capture["dispatches"]
    launches = raw.loc[raw["launch_ns"].notna(), ["process", "thread", "launch_ns", "task_range"]]
    ranges_of = {process: _Ranges.of(own) for process, own in ranges.groupby("process")}
    launches = launches.sort_values("launch_ns", kind="stable")
    rows, times = launches.index.to_numpy(), launches["launch_ns"].to_numpy(np.int64)
    tasks = _ids(launches["task_range"])
    threads = launches.groupby([launches["process"], _ids(launches["thread"])]).indices
    return [
        holding
        for (process, thread), own in cast(dict[tuple[int, int], Rows], threads).items()
        if process in ranges_of
        for holding in _of_thread(thread, rows[own], times[own], tasks[own], ranges_of[process])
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


def _of_thread(
    thread: int, launches: Rows, times: Times, tasks: Times, ranges: _Ranges
) -> Iterator[Holding]:
    """A thread with no range of its own, such as autograd's, works for those that have one."""
    # A task's range is kept whenever it was open, since it may link an inner to an outer one.
    near = (ranges.starts <= times[-1]) & (ranges.ends >= times[0])
    near |= (ranges.tasks >= 0) & (tasks.max() >= 0)
    ranges = _Ranges(*(column[near] for column in ranges))
    of_task, shared, starts, ends = ranges.tasks >= 0, ranges.shared, ranges.starts, ranges.ends
    own = (ranges.threads == thread) & (thread >= 0)

    # Every range whole, and then each stretch in which this thread launched for a task's range.
    places, first, last = _stretches(ranges, times, tasks)
    every = Holding(
        launches,
        times,
        np.append(ranges.rows, ranges.rows[places]),
        np.append(starts, np.maximum(first, starts[places])),
        np.append(ends, np.minimum(last, ends[places])),
    )
    real = (every.starts <= every.ends)[len(starts) :]
    has_own = is_held(every, np.append(own & (shared | ~of_task), own[places] & real))
    for in_own, in_task in ((False, False), (False, True), (True, False), (True, True)):
        chosen = (has_own == in_own) & ((tasks >= 0) == in_task)
        if chosen.any():
            whole = np.where(of_task, shared & (not in_task), own | shared | (not in_own))
            kept = np.append(whole, real)
            yield Holding(every.launches[chosen], times[chosen], *(one[kept] for one in every[2:]))


def _stretches(ranges: _Ranges, times: Times, tasks: Times) -> tuple[Rows, Times, Times]:
    """The place in `ranges`, first time and last time of each run of launches in a task's range."""
    ids, outer_ids = ranges.tasks.tolist(), ranges.outer.tolist()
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
