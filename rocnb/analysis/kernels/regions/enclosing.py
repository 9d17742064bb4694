"""Which ranges hold each launch. docs/cells.md gives the rules.

No launch lists its ranges, since with many ranges left open that would take quadratic room.
Launches are lined up instead, so that each range holds a few runs of them.
"""

import heapq
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rocnb.analysis.common import Rows, cached, distinct_rows
from rocnb.analysis.intervals import Times, runs
from rocnb.capture import Capture
from rocnb.capture.rows import new_rows

Mask = NDArray[np.bool_]
_NONE = np.zeros(0, np.intp)


class Holding(NamedTuple):
    """Each of `ranges` holds `launches[first:after]`. A range may come several times."""

    launches: Rows  # of the raw dispatches
    ranges: Rows  # of the raw markers
    first: Rows
    after: Rows


class _Claims(NamedTuple):
    """Each range may hold those of an owner's launches from one tick to before another.

    An owner is a process or a thread. A tick is a place among the distinct times of launches.
    """

    ranges: Rows
    owners: Rows
    first: Rows
    after: Rows

    def where(self, chosen: Mask) -> "_Claims":
        return _Claims(*(column[chosen] for column in self))


class _Lanes:
    """Launches by lane, and then by time. Those of one lane are held by the same claims."""

    def __init__(self, lanes: Rows, ticks: Rows) -> None:
        # NumPy sorts the smallest integers in linear time.
        narrow = lanes.astype(np.min_scalar_type(lanes.max()))
        self.order = np.argsort(narrow, kind="stable")
        lined_up = narrow[self.order].astype(np.intp)
        self._step = int(ticks[-1]) + 2  # with lanes laid end to end, one search serves them all
        self._keys = lined_up * self._step + ticks[self.order]
        edges = np.flatnonzero(np.append(new_rows(lined_up), True))
        self.leaders = self.order[edges[:-1]]  # the first launch of each
        self._numbers = lanes[self.leaders]
        self._first, self._last = ticks[self.leaders], ticks[self.order[edges[1:] - 1]]

    def held(self, claims: _Claims, owners: Rows, chosen: Mask) -> tuple[Rows, Rows, Rows]:
        """Ranges and their runs in `order`. The last two arguments describe each launch."""
        lanes = np.flatnonzero(chosen[self.leaders])
        if not len(lanes) or not len(claims.ranges):
            return _NONE, _NONE, _NONE
        own, theirs = owners[self.leaders[lanes]] * self._step, claims.owners * self._step
        opens, begins = own + self._first[lanes], theirs + claims.first
        # The two overlap if the claim begins within the lane, or else the lane within the claim.
        lane, claim = _within(begins, opens, own + self._last[lanes] + 1)
        earlier, later = _within(opens, begins + 1, theirs + claims.after)
        lane, claim = lanes[np.append(lane, later)], np.append(claim, earlier)
        first, after = (
            np.searchsorted(self._keys, self._numbers[lane] * self._step + edge[claim])
            for edge in (claims.first, claims.after)
        )
        some = first < after
        return claims.ranges[claim[some]], first[some], after[some]


def _within(points: Rows, first: Rows, after: Rows) -> tuple[Rows, Rows]:
    """Each pair of a span and a point inside it."""
    order = np.argsort(points, kind="stable")
    spans, places = runs(*(np.searchsorted(points[order], edge) for edge in (first, after)))
    return spans, order[places]


def _ids(column: Any) -> Times:
    return np.asarray(column.to_numpy(np.int64, na_value=-1), np.int64)


@cached
def holding(capture: Capture) -> Holding:
    """A thread with no range of its own, such as autograd's, works for those that have one."""
    raw, markers = capture["dispatches"], capture["markers"]
    if markers.empty or not len(rows := np.flatnonzero(raw["launch_ns"].notna())):
        return Holding(_NONE, _NONE, _NONE, _NONE)
    times = _ids(raw["launch_ns"])
    rows = rows[np.argsort(times[rows], kind="stable")]
    times, tasks = times[rows], _ids(raw["task_range"])[rows]
    is_new = np.append(True, times[1:] != times[:-1])
    moments, ticks = times[is_new], np.cumsum(is_new) - 1

    # Processes and threads get small numbers, the same for launches and for ranges.
    ids = [np.append(_ids(raw[key])[rows], _ids(markers[key])) for key in ("process", "thread")]
    (process, in_process), (thread, on_thread) = (
        np.split(distinct_rows(keys)[0], [len(rows)]) for keys in (ids[:1], ids)
    )
    of_process = _Claims(
        np.arange(len(markers)),
        in_process,
        np.searchsorted(moments, markers["start_ns"].to_numpy()),
        np.searchsorted(moments, markers["end_ns"].to_numpy(), "right"),  # its last ns counts
    )
    of_thread = of_process._replace(owners=on_thread)
    is_range, shared = markers["kind"].array != "mark", markers["kind"].array == "start_stop"
    plain, has_thread = is_range & (_ids(markers["task_range"]) < 0), ids[1][len(rows) :] >= 0
    stretches = _stretches(capture, of_process, process, thread, ticks, tasks)

    threads, everyone = _Lanes(thread, ticks), np.ones(len(rows), bool)
    own = [
        threads.held(of_thread.where((plain | shared) & has_thread), thread, everyone),
        threads.held(
            stretches.where(
                stretches.owners == np.where(has_thread, on_thread, -1)[stretches.ranges]
            ),
            thread,
            everyone,
        ),
    ]
    _, first, after = map(np.concatenate, zip(*own, strict=True))
    has_own, in_task = np.zeros(len(rows), bool), tasks >= 0
    has_own[threads.order] = _covered(len(rows), first, after)

    lanes = _Lanes(4 * np.where(has_own | in_task, thread, process) + 2 * has_own + in_task, ticks)
    found = [
        lanes.held(of_process.where(plain & shared), process, everyone),
        lanes.held(of_process.where(plain & ~shared), process, ~has_own),
        lanes.held(of_thread.where(plain & ~shared), thread, has_own),
        lanes.held(of_process.where(shared & ~plain), process, ~in_task),
        lanes.held(stretches, thread, in_task),
    ]
    return Holding(rows[lanes.order], *map(np.concatenate, zip(*found, strict=True)))


def is_held(held: Holding, chosen: Mask) -> Mask:
    """For each of its launches, whether it is in any of the `chosen` raw markers."""
    own = chosen[held.ranges]
    return _covered(len(held.launches), held.first[own], held.after[own])


def _covered(count: int, first: Rows, after: Rows) -> Mask:
    begun, ended = (np.bincount(edge, minlength=count + 1) for edge in (first, after))
    return np.cumsum(begun - ended)[:count] > 0


def innermost(held: Holding, depths: Rows) -> Rows:
    """For each of its launches, its range with the greatest of `depths`, or -1."""
    edges = np.unique(np.append(held.first, held.after))
    order = np.argsort(held.first)[::-1]
    columns = (held.first, -depths[held.ranges], held.after, held.ranges)
    waiting = list(zip(*(column[order].tolist() for column in columns), strict=True))
    begun: list[tuple[int, int, int]] = []
    found = [-1]
    for edge in edges.tolist():
        while waiting and waiting[-1][0] <= edge:
            heapq.heappush(begun, waiting.pop()[1:])
        while begun and begun[0][1] <= edge:
            heapq.heappop(begun)
        found.append(begun[0][2] if begun else -1)
    return np.repeat(np.array(found, np.intp), np.diff(edges, prepend=0, append=len(held.launches)))


def _stretches(
    capture: Capture, ranges: _Claims, process: Rows, thread: Rows, ticks: Rows, tasks: Times
) -> _Claims:
    """A thread's claim for each run of its launches in a task's range."""
    if tasks.max() < 0:
        return _Claims(_NONE, _NONE, _NONE, _NONE)
    ids, outer_ids = (
        _ids(capture["markers"][key]).tolist() for key in ("task_range", "outer_range")
    )
    keys = zip(ranges.owners.tolist(), ids, strict=True)
    row_of = {key: row for row, key in enumerate(keys) if key[1] >= 0}
    order = np.argsort(thread, kind="stable")
    process, thread, ticks, tasks = (one[order] for one in (process, thread, ticks, tasks))
    switches = np.diff(thread, prepend=-1, append=-1) != 0
    changes = np.flatnonzero(switches | (np.diff(tasks, prepend=-1, append=-1) != 0))
    columns = (switches, np.append(process, -1), np.append(tasks, -1))
    since: dict[int, int] = {}  # by the row of each range around the last launch, outermost first
    found: list[tuple[int, int, int]] = []
    for at, switch, owner, one in zip(
        changes.tolist(), *(column[changes].tolist() for column in columns), strict=True
    ):
        entered = []
        while (row := row_of.get((owner, one), -1)) >= 0 and (switch or row not in since):
            entered.append(row)
            one = min(outer_ids[row], one - 1)  # a damaged file must not loop
        while since and next(reversed(since)) != row:
            found.append((*since.popitem(), at - 1))
        since.update(dict.fromkeys(reversed(entered), at))
    rows, firsts, lasts = np.array(found, np.intp).reshape(-1, 3).T
    return _Claims(
        rows,
        thread[firsts],
        np.maximum(ticks[firsts], ranges.first[rows]),
        np.minimum(ticks[lasts] + 1, ranges.after[rows]),
    )
