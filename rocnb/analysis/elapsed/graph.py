"""The dependencies of one process: its host's steps in order, and its GPU's chain.

A step either submits a link of the chain or waits for one. Before each step, and after the last,
lies a stretch of the host's own time. A link starts once it is submitted and the link before has
ended. Threads are taken as one, as Python runs them. Times count from the start, without pauses.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from rocnb.analysis.common import Rows, cached, distinct_rows, matching, rows_by
from rocnb.analysis.elapsed.chain import Chain, Floats, Mask, chain_of, rows_where, stacked
from rocnb.analysis.gaps import known_gaps, pauses_of, recorded_span
from rocnb.analysis.host.events import NEVER, SYNCHRONISATION, events
from rocnb.analysis.host.framework import framework
from rocnb.analysis.host.inputs import loader_ranges
from rocnb.analysis.intervals import Intervals, Times, first_come, uncovered
from rocnb.analysis.ranks.summary import collective_launches
from rocnb.capture import Capture

_USUAL_GAP_NS, _USUAL_LATENCY_NS = 1_000, 3_000
_SKEW_NS = 2_000  # between the host's clock and the GPU's
_FULL_QUEUE, _BLOCKED_LAUNCH_NS = 64, 100_000
_UNSEEN_WAIT_NS, _WAKING_NS = 200_000, 300_000
_HELD_BY_QUEUE = 0.01  # of the run
_PREPARING_NS = 1_000_000
_OF_HOST = "api_calls", "host_lines"


class Clock(NamedTuple):
    start_ns: int
    paused: Intervals

    def __call__(self, times: "Times | pd.Series[int]") -> Times:
        moments = np.asarray(times, np.int64)
        if len(self.paused.starts):
            moments = moments - self.paused.time_before(moments)
        return moments - self.start_ns


class Waits(NamedTuple):
    calls: Rows  # the raw call, or -1 where only the timing shows a wait
    began: Times
    ended: Times  # when the host could go on; the rest of the call is its own time
    links: Rows  # what it waited for
    full_queue: Mask


@dataclass(frozen=True, eq=False)
class Graph:
    process: int
    clock: Clock
    total_ns: int
    work: Rows  # of `Events.work`. The chain counts these from 0
    calls: Rows  # the raw calls of the threads that launch
    samples: Rows  # its raw host lines
    chain: Chain
    gaps: Floats  # for each link, the least time since the one before
    latencies: Floats  # and since it was submitted; -inf where that is unknown
    link_steps: Rows
    waits: Waits
    wait_steps: Rows
    stretches: Intervals  # one more than there are steps

    @cached_property
    def link_work(self) -> Rows:
        """The row of `Events.work` that each link is a part of."""
        return self.work[self.chain.owners]

    @cached_property
    def busy_until(self) -> Floats:
        """When each link would end, if the GPU never had to wait for the host."""
        return np.cumsum(self.gaps + self.chain.lengths)

    @cached_property
    def sees_host(self) -> bool:
        return bool(np.isfinite(self.latencies).any())


@cached
def graphs(capture: Capture) -> list[Graph]:
    """One for each process with GPU work. Empty where some of that work is not in the capture."""
    if not known_gaps(capture):
        return []
    calls, samples = (rows_by(capture[name]["process"].to_numpy()) for name in _OF_HOST)
    found = (
        _graph(capture, process, rows, *(own.get(process, rows[:0]) for own in (calls, samples)))
        for process, rows in rows_by(events(capture).work.process).items()
    )
    return [graph for graph in found if graph]


@cached
def shows_waits(capture: Capture) -> bool:
    """XLA waits outside the runtime, and some traces leave the runtime's waits out."""
    names = capture["api_calls"]["name"]
    traced = len(names) and (capture.metadata.is_live or matching(names, "Synchronize").any())
    return bool(traced) and framework(capture) != "jax"


def wait_causes(capture: Capture, graph: Graph) -> Rows:
    """Of CAUSES, or -1. Timing alone is too little to blame a wait on, but JAX's never show."""
    unseen = SYNCHRONISATION if framework(capture) == "jax" else -1
    calls, causes = graph.waits.calls, np.full(len(graph.waits.calls), unseen)
    causes[calls >= 0] = events(capture).causes[calls[calls >= 0]]
    return np.where(graph.waits.full_queue, -1, causes)


@cached
def _computes(capture: Capture) -> Mask:
    return np.append(~collective_launches(capture), np.zeros(len(capture["copies"]), bool))


def _graph(capture: Capture, process: int, rows: Rows, calls: Rows, samples: Rows) -> Graph | None:
    every, raw = events(capture), capture["api_calls"]
    work, calls = every.work, calls[every.on_launching_thread[calls]]
    of_work = work.start_ns[rows], work.end_ns[rows]
    of_calls = raw["start_ns"].to_numpy()[calls], raw["end_ns"].to_numpy()[calls]
    clock, total_ns = _clock(capture, process, rows, of_calls)
    starts, ends, began, ended = (clock(one).clip(0, total_ns) for one in (*of_work, *of_calls))
    streams = distinct_rows([work.gpu[rows], work.stream[rows]])[0]
    chain = chain_of(starts, ends, streams, _computes(capture)[rows])
    if not len(chain.owners):
        return None
    links = chain.links

    submitted, own_call = (one[rows[chain.owners]] for one in (work.submitted_ns, work.call))
    # A call that waits for its own copy has submitted it at its start, unless the GPU then stood
    # idle for long: the call was still preparing.
    early = own_call >= 0
    early[early] = every.waits[own_call[early]]
    submitted[early] = raw["start_ns"].to_numpy()[own_call[early]]
    free = np.maximum(np.append(0, links.ends[:-1])[early], clock(submitted[early]))
    prepared = np.flatnonzero(early)[links.starts[early] - free >= _PREPARING_NS]
    submitted[prepared] = work.start_ns[rows[chain.owners[prepared]]]
    known = submitted != NEVER
    submits = _in_order(np.where(known, clock(submitted).clip(0, links.starts), 0), chain.on_main)

    seen = _seen_waits(capture, chain, submits, calls, began, ended)
    unseen = _unseen_waits(capture, rows[chain.owners], links, submits, known, seen, total_ns)
    waits = Waits(*stacked(seen, unseen))
    waits = Waits(*rows_where(waits, np.argsort(waits.ended, kind="stable")))
    link_steps = np.arange(len(submits)) + np.searchsorted(waits.ended, submits, side="left")
    wait_steps = np.arange(len(waits.ended)) + np.searchsorted(submits, waits.ended, side="right")
    moments = np.full(len(link_steps) + len(wait_steps) + 1, total_ns)
    moments[link_steps], moments[wait_steps] = submits, waits.ended
    since = np.append(0, moments[:-1])
    moments[wait_steps] = np.maximum(waits.began, since[wait_steps])

    # Of a link's two predecessors, the later one explains its start.
    gaps, latencies = links.starts - np.append(0, links.ends[:-1]), links.starts - submits
    late = known & (latencies - _USUAL_LATENCY_NS < gaps - _USUAL_GAP_NS)
    latencies = np.where(late, latencies, latencies.clip(max=_USUAL_LATENCY_NS))
    return Graph(
        *(process, clock, total_ns, rows, calls, samples, chain),
        np.where(late, gaps.clip(max=_USUAL_GAP_NS), gaps).astype(float),
        np.where(known, latencies, -np.inf),
        *(link_steps, waits, wait_steps, Intervals(since, moments)),
    )


def _clock(
    capture: Capture, process: int, rows: Rows, calls: tuple[Times, Times]
) -> tuple[Clock, int]:
    """A file does not say when it began and ended, so its runtime calls and fetches show that."""
    work, (first, last) = events(capture).work, recorded_span(capture, process)
    starts, ends = work.start_ns[rows], work.end_ns[rows]
    if first is None or last is None:
        first, last, opening = int(starts.min()), int(ends.max()), rows[starts.argmin()]
        markers, own = capture["markers"], _fetches(capture).get(process, rows[:0])
        fetches = markers["start_ns"].to_numpy()[own], markers["end_ns"].to_numpy()[own]
        opens, closes = stacked(calls, fetches)
        if work.call[opening] >= 0:
            last = int(closes.max(initial=last))
            # Work that had to queue shows a GPU that was busy with what the file does not hold.
            if first - work.submitted_ns[opening] < _PREPARING_NS:
                first = int(opens.min(initial=first))
    paused = first_come(*pauses_of(capture, process))[0]
    if len(paused.starts):  # work that was launched before a pause still counts
        idle = uncovered(starts, ends, first, last)[0]
        own, gap, time_ns = paused.overlaps(idle)
        opens = np.maximum(paused.starts[own], idle.starts[gap])
        paused = Intervals(opens, opens + time_ns)
    return Clock(first, paused), last - first - int(paused.lengths.sum())


@cached
def _fetches(capture: Capture) -> dict[int, Rows]:
    """By process, its raw markers round a DataLoader."""
    rows = np.flatnonzero(loader_ranges(capture))
    processes = capture["markers"]["process"].to_numpy()[rows]
    return {process: rows[own] for process, own in rows_by(processes).items()}


def _in_order(submits: Times, on_main: Mask) -> Times:
    """Work that overtook the main stream's counts as submitted no later than that was."""
    next_on_main = np.where(on_main, submits, np.iinfo(np.int64).max)
    next_on_main[on_main] = np.maximum.accumulate(submits[on_main])
    limit = np.minimum.accumulate(next_on_main[::-1])[::-1]
    return np.maximum.accumulate(np.minimum(submits, limit))


def _seen_waits(
    capture: Capture, chain: Chain, submits: Times, calls: Rows, began: Times, ended: Times
) -> Waits:
    """A call that found the GPU idle is a wait too, since it would block a quicker host."""
    every, ends = events(capture), chain.links.ends
    blocks = every.waits[calls]
    long = np.flatnonzero(blocks | every.launches[calls] & (ended - began >= _BLOCKED_LAUNCH_NS))
    calls, began, ended, blocks = calls[long], began[long], ended[long], blocks[long]
    queued = np.searchsorted(submits, ended, side="right") - 1
    done = np.minimum(np.searchsorted(ends, ended + _SKEW_NS, side="right") - 1, queued)
    # A pageable copy returns once its last bytes are staged, a little before it ends.
    copying = np.minimum(done + 1, queued)
    link = np.where((copying >= 0) & (chain.links.starts[copying] < ended), copying, done)
    link = np.where(every.copies[calls] & blocks, link, done)
    waited = ends[link] > began
    # HIP makes a graph wait for its own last launch, however few kernels that has.
    earlier = np.searchsorted(submits, began, side="left") - 1
    replays = every.replays[calls] & (ends[np.minimum(link, earlier)] > began) & (earlier >= 0)
    link = np.where(replays, np.minimum(link, earlier), link)
    full = ~blocks & waited & (replays | (queued - link >= _FULL_QUEUE))
    # A few slow launches are the host's own hiccups. A queue that is full holds it for long.
    full &= (ended - began)[full].sum() >= _HELD_BY_QUEUE * ends[-1]
    kept = (link >= 0) & (full | blocks & (waited | ~every.waits_for_event[calls]))
    until = np.clip(ends[link], began, ended)
    return Waits(calls[kept], began[kept], until[kept], link[kept], full[kept])


def _unseen_waits(
    capture: Capture,
    work: Rows,
    links: Intervals,
    submits: Times,
    known: Mask,
    seen: Waits,
    total_ns: int,
) -> Waits:
    """A host that is long silent, and goes on just as the GPU runs dry, has waited for it.

    That is how JAX waits, and any program whose calls were not traced.
    """
    following, since = np.append(submits[1:], total_ns), submits.copy()
    np.maximum.at(since, np.searchsorted(following, seen.ended), seen.ended)
    silence, waking = links.ends - since, following - links.ends
    least_ns = _UNSEEN_WAIT_NS * bool(len(capture["api_calls"]))
    likely = (silence > least_ns) & (waking >= 0)
    likely[:-1] &= not shows_waits(capture)
    own = np.flatnonzero(likely)
    # A kernel that was only slow to start gave the host nothing to wait for.
    busy = links.time_before(links.ends[own]) - links.time_before(since[own])
    longest = np.minimum(silence[own] / 2, np.maximum(_WAKING_NS, silence[own] / 20))
    likely[own] = (waking[own] <= longest) & (2 * busy > least_ns)
    if framework(capture) == "jax":  # it copies a result only once that is ready
        reads = events(capture).downloads[work]
        likely = (reads | np.append(reads[1:], False) | likely) & (waking >= 0)
    likely[-1] |= silence[-1] > 0 and (waking[-1] == 0 or not known.any())
    link = np.flatnonzero(likely)
    return Waits(
        np.full(len(link), -1), since[link], np.maximum(links.ends, since)[link], link, link < 0
    )
