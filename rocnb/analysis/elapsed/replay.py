"""Runs a graph again with something changed, in linear time.

All that the future needs of the past is one number: how long the GPU has idled, less how long the
host has waited. Each step clamps it: a launch from below, since the GPU cannot start work before it
is submitted, and a wait from above. Clamps compose, so NumPy can do them all together.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rocnb.analysis.elapsed.chain import Floats, Mask
from rocnb.analysis.elapsed.graph import Graph


@dataclass(frozen=True)
class Change:
    """What is taken out of a graph. Each field is one value for all, or an array."""

    host: Any = 0.0  # nanoseconds, for each stretch
    work: Any = 0.0  # for each of the graph's work
    gaps: Any = 0.0  # before each link
    released: Any = False  # the waits that no longer block

    def __add__(self, other: "Change") -> "Change":
        added = map(_sum, (self.host, self.work, self.gaps), (other.host, other.work, other.gaps))
        return Change(*added, self.released | other.released)  # type: ignore[call-arg]


def _sum(one: Any, other: Any) -> Any:
    """Most changes leave most fields alone, and a long run's arrays are costly to copy."""
    return other if _is_nothing(one) else one if _is_nothing(other) else one + other


def _is_nothing(field: Any) -> bool:
    return np.isscalar(field) and not field


class Replay:
    def __init__(self, graph: Graph, change: Change) -> None:
        self.graph, chain, waits = graph, graph.chain, graph.waits
        self.host: Floats = graph.stretches.lengths - np.asarray(change.host, float)
        self.host.clip(min=0, out=self.host)
        self.lengths: Floats = chain.lengths
        shorter, self._busy = 0.0, graph.busy_until
        if np.any(change.work):
            shorter = np.minimum(change.work, chain.durations)
            self.lengths = chain.lengths - chain.shortening(shorter)
        if self.lengths is not chain.lengths or np.any(change.gaps):
            self._busy = graph.gaps - np.minimum(change.gaps, graph.gaps)
            self._busy += self.lengths
            self._busy.cumsum(out=self._busy)
        own_time = np.cumsum(self.host)

        # For each link, how long the GPU must have idled by then, were the host never to wait.
        self._least = own_time[graph.link_steps]
        self._least += graph.latencies
        self._least += self.lengths
        self._least -= self._busy
        # A wait leaves the GPU with what was queued behind the link that it waited for.
        last, ends = graph.wait_steps - np.arange(len(graph.wait_steps)) - 1, chain.links.ends
        gone = [graph.busy_until[link] - self._busy[link] for link in (last, waits.links)]
        behind = ends[last] - np.minimum(ends[waits.links], waits.ended) - (gone[0] - gone[1])
        most = behind.clip(min=0) - self._busy[last] + own_time[graph.wait_steps]

        # The launches between two waits act as one, and so does each such run with its wait.
        begins = np.append(0, last + 1)
        self._counts = np.diff(begins, append=len(ends))
        low, filled = np.full(len(begins), -np.inf), self._counts > 0
        low[filled] = np.maximum.reduceat(self._least, begins[filled])
        high = np.append(np.where(change.released, np.inf, most), np.inf)
        clamped = _clamped(np.append(0, low), np.append(0, high))
        self._waited = (np.maximum(clamped[:-1], low) - clamped[1:])[:-1]
        self.last_lead = float(clamped[-1] + self._busy[-1] - own_time[-1])
        total = own_time[-1] + self._waited.sum() + max(self.last_lead, 0)
        if total < (floor := chain.least_ns(shorter)) and chain.least_ns(0) <= graph.total_ns:
            total = floor
        self.total_ns = float(total)

    @property
    def idled(self) -> Floats:
        """For each link, how long the GPU has waited for the host by its start."""
        idled: Floats = np.repeat(np.append(0, np.cumsum(self._waited)), self._counts)
        idled += self._least
        idled[0] = max(idled[0], 0)
        return np.maximum.accumulate(idled, out=idled)

    @property
    def link_ends(self) -> Floats:
        return self.idled + self._busy

    @property
    def moved(self) -> Floats:
        """At each step, how long the GPU idled for it or, if negative, how long the host waited."""
        moved = np.zeros(len(self.host))
        moved[self.graph.link_steps] = np.diff(self.idled, prepend=0)
        moved[self.graph.wait_steps] = -self._waited
        return moved

    @cached_property
    def critical(self) -> Mask:
        """The stretches on the critical path: the GPU next waits for the host, not the reverse."""
        sides = np.sign(self.moved.round())
        sides[-1] = 1 if self.last_lead <= 0 else -1
        places = np.where(sides != 0, np.arange(len(sides)), len(sides))
        found: Mask = sides[np.minimum.accumulate(places[::-1])[::-1]] > 0
        return found


def _clamped(low: Floats, high: Floats) -> Floats:
    """The first value, after each clamp in turn. Two in a row are one, so the work halves."""
    if len(low) == 1:
        return low
    pairs = (np.minimum(np.maximum(edge[:-1:2], low[1::2]), high[1::2]) for edge in (low, high))
    found = np.empty(len(low))
    found[0], found[1::2] = low[0], _clamped(*pairs)
    found[2::2] = np.minimum(np.maximum(found[1:-1:2], low[2::2]), high[2::2])
    return found
