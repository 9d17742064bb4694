"""The dependencies of one process: its host's steps in order, and its GPU's chain.

A step either submits a link of the chain or waits for one. Before each step, and after the last,
lies a stretch of the host's own time. A link starts once it is submitted and the link before has
ended. Threads are taken as one, as Python runs them. Times count from the start, without pauses.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rocnb.analysis.common import Rows, cached, distinct_rows
from rocnb.analysis.elapsed.chain import Chain, Floats, Mask, chain_of, rows_where, stacked
from rocnb.analysis.gaps import known_gaps, recorded_span
from rocnb.analysis.host.events import NEVER, events
from rocnb.analysis.host.framework import framework
from rocnb.analysis.intervals import Intervals, Times, first_come, uncovered
from rocnb.analysis.kernels.distortion import under_counters
from rocnb.analysis.kernels.ids import dispatch_kernel_ids, distinct_kernels
from rocnb.analysis.ranks.summary import is_collective
from rocnb.capture import Capture

_USUAL_GAP_NS, _USUAL_LATENCY_NS = 1_000, 3_000
_SKEW_NS = 2_000  # between the host's clock and the GPU's
_FULL_QUEUE, _BLOCKED_LAUNCH_NS = 64, 100_000
_UNSEEN_WAIT_NS, _WAKING_NS = 200_000, 300_000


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
    chain: Chain
    gaps: Floats  # for each link, the least time since the one before
    latencies: Floats  # and since it was submitted; -inf where that is unknown
    link_steps: Rows
    waits: Waits
    wait_steps: Rows
    stretches: Intervals  # one more than there are steps

    @property
    def sees_host(self) -> bool:
        return bool(np.isfinite(self.latencies).any())


@cached
def graphs(capture: Capture) -> list[Graph]:
    """One for each process with GPU work. Empty where the timeline is not the program's own."""
    if not known_gaps(capture) or under_counters(capture).any():
        return []
    work, calls = events(capture).work, capture["api_calls"]
    work_of: Any = work.groupby("process").indices
    calls_of: Any = calls.groupby("process").indices
    found = (
        _graph(capture, int(process), rows, calls_of.get(process, rows[:0]))
        for process, rows in work_of.items()
    )
    return [graph for graph in found if graph]


@cached
def shows_waits(capture: Capture) -> bool:
    """XLA waits outside the runtime, and some traces leave the runtime's waits out."""
    names = capture["api_calls"]["name"].cat.categories
    traced = len(names) and (capture.metadata.is_live or names.str.contains("Synchronize").any())
    return bool(traced) and framework(capture) != "jax"


@cached
def collective_launches(capture: Capture) -> Mask:
    by_kernel = np.array([*map(is_collective, distinct_kernels(capture)["kernel"]), False])
    found: Mask = by_kernel[dispatch_kernel_ids(capture)]
    return found


def _graph(capture: Capture, process: int, rows: Rows, calls: Rows) -> Graph | None:
    every = events(capture)
    work = every.work if len(rows) == len(every.work) else every.work.iloc[rows]
    clock, total_ns = _clock(capture, process, work)
    starts, ends = (clock(work[edge]).clip(0, total_ns) for edge in ("start_ns", "end_ns"))
    computes = np.append(~collective_launches(capture), np.zeros(len(capture["copies"]), bool))
    chain = chain_of(starts, ends, distinct_rows([work["gpu"], work["stream"]])[0], computes[rows])
    if not len(chain.owners):
        return None
    links, raw = chain.links, capture["api_calls"]
    calls = calls[every.on_launching_thread[calls]]
    began, ended = (
        clock(raw[edge].to_numpy()[calls]).clip(0, total_ns) for edge in ("start_ns", "end_ns")
    )

    submitted, own_call = (work[name].to_numpy()[chain.owners] for name in ("submitted_ns", "call"))
    # A call that waits for its own copy has submitted it at its start.
    early = np.append(every.waits, False)[own_call]
    submitted[early] = raw["start_ns"].to_numpy()[own_call[early]]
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
        *(process, clock, total_ns, rows, calls, chain),
        np.where(late, gaps.clip(max=_USUAL_GAP_NS), gaps).astype(float),
        np.where(known, latencies, -np.inf),
        *(link_steps, waits, wait_steps, Intervals(since, moments)),
    )


def _clock(capture: Capture, process: int, work: pd.DataFrame) -> tuple[Clock, int]:
    starts, ends = work["start_ns"].to_numpy(), work["end_ns"].to_numpy()
    span = recorded_span(capture, process)
    first = int(starts.min()) if span[0] is None else span[0]
    last = int(ends.max()) if span[1] is None else span[1]
    pauses = capture["pauses"][capture["pauses"]["process"] == process]
    paused = first_come(pauses["start_ns"].to_numpy(), pauses["end_ns"].to_numpy())[0]
    if len(pauses):  # work that was launched before a pause still counts
        idle = uncovered(starts, ends, first, last)[0]
        own, gap, time_ns = paused.overlaps(idle)
        opens = np.maximum(paused.starts[own], idle.starts[gap])
        paused = Intervals(opens, opens + time_ns)
    return Clock(first, paused), last - first - int(paused.lengths.sum())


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
    full = ~blocks & waited & (queued - link >= _FULL_QUEUE)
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
    following = np.append(submits[1:], total_ns)
    last_wait = np.append(np.sort(seen.ended), 0)[
        np.searchsorted(np.sort(seen.ended), following, side="right") - 1
    ]
    since = np.maximum(submits, last_wait)
    silence, waking = links.ends - since, following - links.ends
    likely = (silence > _UNSEEN_WAIT_NS * bool(len(capture["api_calls"]))) & (waking >= 0)
    likely &= waking <= np.minimum(silence / 2, np.maximum(_WAKING_NS, silence / 20))
    if shows_waits(capture):
        likely[:-1] = False
    elif framework(capture) == "jax":  # it copies a result only once that is ready
        down = (capture["copies"]["kind"] == "device_to_host").to_numpy(bool)
        reads = np.append(np.zeros(len(capture["dispatches"]), bool), down)[work]
        likely = (reads | np.append(reads[1:], False) | likely) & (waking >= 0)
    likely[-1] |= silence[-1] > 0 and (waking[-1] == 0 or not known.any())
    link = np.flatnonzero(likely)
    return Waits(
        np.full(len(link), -1), since[link], np.maximum(links.ends, since)[link], link, link < 0
    )
