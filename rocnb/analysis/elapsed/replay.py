"""Runs a graph again with something changed, in linear time.

All that the future needs of the past is the host's lead: how long the GPU will stay busy with what
has been submitted. Each step adds to the lead and then clamps it: a launch from below, since an
idle GPU starts at once, and a wait from above. Clamps compose, so NumPy can do them all together.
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
        added = (self.host + other.host, self.work + other.work, self.gaps + other.gaps)
        return Change(*added, self.released | other.released)


class Replay:
    def __init__(self, graph: Graph, change: Change) -> None:
        self.graph, chain, waits = graph, graph.chain, graph.waits
        shorter, saved = np.zeros(len(graph.work)), np.zeros(len(graph.gaps))
        if np.any(change.work):
            saved = chain.shortening(np.minimum(change.work, chain.durations, out=shorter))
        closed = np.minimum(change.gaps, graph.gaps)
        self.host: Floats = np.maximum(graph.stretches.lengths - change.host, 0.0)
        self.lengths: Floats = chain.links.lengths - saved

        shifts = -self.host
        shifts[graph.link_steps] += graph.gaps - closed + self.lengths
        low, high = np.full(len(shifts), -np.inf), np.full(len(shifts), np.inf)
        low[graph.link_steps] = graph.latencies + self.lengths
        # A wait leaves the GPU with what was queued behind the link that it waited for.
        last = graph.wait_steps - np.arange(len(graph.wait_steps)) - 1
        ends, gone = chain.links.ends, np.cumsum(saved + closed)
        behind = ends[last] - np.minimum(ends[waits.links], waits.ended)
        behind = np.maximum(behind - (gone[last] - gone[waits.links]), 0)
        high[graph.wait_steps] = np.where(change.released, np.inf, behind)

        offset = np.cumsum(shifts)
        low -= offset
        high -= offset
        low[0] = high[0] = min(max(0.0, low[0]), high[0])
        clamped = _clamped(low, high)
        # At each step, how long the GPU idled for it or, if negative, how long the host waited.
        self.moved: Floats = np.diff(clamped, prepend=0.0)
        self.leads: Floats = np.add(clamped, offset, out=offset)
        total = self.host.sum() - self.moved.clip(max=0).sum() + max(self.leads[-1], 0)
        if total < (floor := chain.least_ns(shorter)) and chain.least_ns(0) <= graph.total_ns:
            total = floor
        self.total_ns = float(total)

    @cached_property
    def link_ends(self) -> Floats:
        now = np.cumsum(self.host - self.moved.clip(max=0))
        ends: Floats = (now + self.leads)[self.graph.link_steps]
        return ends

    @cached_property
    def critical(self) -> Mask:
        """The stretches on the critical path: the GPU next waits for the host, not the reverse."""
        sides = np.sign(self.moved.round())
        sides[-1] = 1 if self.leads[-1] <= 0 else -1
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
