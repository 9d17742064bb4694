"""The graphs of all processes as one job, whose time is that of the slowest between collectives."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from rocnb.analysis.common import Rows, cached, rows_by, rows_in
from rocnb.analysis.elapsed.chain import Floats
from rocnb.analysis.elapsed.cost import extreme_cost, profiler_cost
from rocnb.analysis.elapsed.graph import Graph, graphs
from rocnb.analysis.elapsed.replay import Change, Replay
from rocnb.analysis.gaps import on_several_hosts
from rocnb.analysis.host.events import events
from rocnb.analysis.kernels.distortion import under_counters
from rocnb.analysis.ranks.summary import collective_launches
from rocnb.analysis.ranks.waiting import split
from rocnb.capture import Capture

Changes = Callable[[Graph], Change]


class _Meetings(NamedTuple):
    waiting: Floats  # for each work: the part of a collective that waits for other ranks, if any
    ends: dict[int, Rows]  # by process, when each collective of all the ranks ended


class Job:
    """Holds no capture, so that it can be cached for one."""

    def __init__(self, capture: Capture) -> None:
        self.graphs = graphs(capture)
        self._meetings = _meetings(capture, self.graphs)
        waiting = self._meetings.waiting
        self._waiting = {
            graph: Change(work=waiting[graph.work] if len(waiting) else 0.0)
            for graph in self.graphs
        }
        self._turns = _turns(capture, self.graphs)
        self.profiler = {graph: profiler_cost(capture, graph) for graph in self.graphs}
        self._is_live = capture.metadata.is_live

    @property
    def waits_in_collectives(self) -> bool:
        return bool(self._meetings.ends)

    def replay(self, graph: Graph, change: Change) -> Replay:
        """Ranks do not wait for each other here. `_time` makes them."""
        return Replay(graph, change + self._waiting[graph])

    def time_ns(self, changes: Changes) -> float:
        return self._time(self.replay(graph, changes(graph)) for graph in self.graphs)

    @cached_property
    def unprofiled(self) -> dict[Graph, Replay]:
        return {graph: self.replay(graph, self.profiler[graph]) for graph in self.graphs}

    @cached_property
    def unprofiled_ns(self) -> float:
        return self._time(self.unprofiled.values())

    @cached_property
    def recorded_ns(self) -> int:
        return sum(max(self.graphs[one].total_ns for one in turn) for turn in self._turns)

    def saving(self, changes: Changes) -> int:
        """The elapsed time that a run with no profiler would save."""
        changed_ns = self.time_ns(lambda graph: self.profiler[graph] + changes(graph))
        return round(min(max(self.unprofiled_ns - changed_ns, 0), self.recorded_ns))

    def bound(self, changes: Changes) -> int:
        """The saving at whichever end of the range of the profiler's cost favours it."""

        def changed_ns(end: int) -> float:
            return self.time_ns(lambda graph: self._at_end(graph, changes(graph), end))

        savings = [time_ns - changed_ns(end) for end, time_ns in enumerate(self._ends_ns)]
        return round(min(max(*savings, 0), self.recorded_ns))

    @cached_property
    def _ends_ns(self) -> list[float]:
        return [self.time_ns(lambda graph, end=end: self._cost(graph, end)) for end in (0, 1)]  # type: ignore[misc]

    def _cost(self, graph: Graph, end: int) -> Change:
        return extreme_cost(graph, self.profiler[graph], self._is_live, end)

    def _at_end(self, graph: Graph, change: Change, end: int) -> Change:
        """A fix takes the same share of each stretch, however much of that is the program's."""
        cost = self._cost(graph, end)
        if np.any(change.host):
            left = (graph.stretches.lengths - cost.host).clip(min=0)
            host = change.host * left / self.unprofiled[graph].host.clip(min=1)
            change = replace(change, host=host)
        return cost + change

    def _time(self, replays: Iterable[Replay]) -> float:
        """It takes them one at a time, since all of a large job's would fill the memory."""
        if not self._meetings.ends:
            totals = [replay.total_ns for replay in replays]
            return sum(max(totals[one] for one in turn) for turn in self._turns)
        marks = [self._marks(replay) for replay in replays]
        return float(np.diff(marks, prepend=0.0).max(axis=0).sum())

    def _marks(self, replay: Replay) -> Floats:
        """When the rank left each collective, and when it ended."""
        links, ends = replay.graph.chain.links, self._meetings.ends[replay.graph.process]
        link = (np.searchsorted(links.starts, ends) - 1).clip(min=0)
        left = replay.link_ends[link] - (links.ends[link] - ends).clip(0, replay.lengths[link])
        return np.maximum.accumulate(np.append(left, replay.total_ns))


@cached
def job(capture: Capture) -> Job | None:
    """None where the capture's timeline is not whole, or is not the program's own."""
    return None if under_counters(capture).any() or not graphs(capture) else Job(capture)


def _meetings(capture: Capture, every: list[Graph]) -> _Meetings:
    if len(every) < 2:
        return _Meetings(np.zeros(0), {})
    waiting, raw = np.zeros(len(events(capture).work.call)), capture["dispatches"]
    described = rows_in(capture["collectives"], raw, "dispatch_id") >= 0
    own = raw.reset_index(drop=True)[collective_launches(capture) | described]
    if own.empty or (matched := split(capture)).empty:
        return _Meetings(waiting, {})
    # In this order they are the rows of the ranks' summary.
    own = own.assign(launch_ns=own["launch_ns"].fillna(own["start_ns"]))
    own = own.sort_values(["process", "launch_ns", "start_ns"], kind="stable").iloc[matched.index]
    waiting[own.index] = matched["waiting_ns"]
    ends = pd.DataFrame({"process": own["process"], "end_ns": own["end_ns"]})
    ends = ends.assign(slot=matched["slot"].to_numpy())
    ends = ends[ends.groupby("slot")["process"].transform("size") == len(every)]
    if ends.empty:
        return _Meetings(waiting, {})
    rows, moments = rows_by(ends["process"].to_numpy()), ends["end_ns"].to_numpy()
    return _Meetings(
        waiting,
        {one.process: np.sort(one.clock(moments[rows.get(one.process, [])])) for one in every},
    )


def _turns(capture: Capture, every: list[Graph]) -> list[list[int]]:
    """Processes that ran together. Only on one machine, and with no ranks, can others follow."""
    if len(every) == 1 or on_several_hosts(capture) or capture["processes"]["rank"].notna().any():
        return [list(range(len(every)))]
    turns: list[list[int]] = []
    reach = -np.inf
    for number in sorted(range(len(every)), key=lambda one: every[one].clock.start_ns):
        start_ns = every[number].clock.start_ns
        if start_ns >= reach:
            turns.append([])
        turns[-1].append(number)
        reach = max(reach, start_ns + every[number].total_ns)
    return turns
