"""What the host did in each stretch of its own time, and on which line."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from rocnb.analysis.common import Rows, cached, codes, matching, rows_by
from rocnb.analysis.elapsed.chain import Floats, Mask, rows_where, stacked
from rocnb.analysis.elapsed.graph import Graph, graphs
from rocnb.analysis.elapsed.job import job
from rocnb.analysis.host import events as causes
from rocnb.analysis.host.events import events
from rocnb.analysis.host.framework import framework
from rocnb.analysis.host.inputs import loader_ranges, sample_inputs
from rocnb.analysis.intervals import Intervals, first_come, runs
from rocnb.analysis.kernels.ids import dispatch_kernel_ids
from rocnb.capture import Capture

# IN_CALL is the host's own time in a call that waits or copies.
LAUNCHING, WORKING, LOADING, COMPILING, ALLOCATING, IN_CALL, FIRST_CALL = _ACTIVITIES = range(7)

# A framework needs up to the first for a launch, and one of a large operator up to the second.
_LAUNCH_NS, LONGEST_LAUNCH_NS = 100_000, 500_000
_HELD_UP_NS = 20_000_000  # a busy machine may keep a thread from running for this long
_COMPILING = r"dynamo_timed|^_compile\b"
_SLOW_FIRST_NS, _SLOW_FIRST_FACTOR = 1_000_000, 10
_POOLED_LINES = 8
MANY_LAUNCHES = 50


class Timed(NamedTuple):
    """Calls, and where no stacks were sampled the ranges of a DataLoader or a compiler."""

    spans: Intervals
    activities: Rows
    causes: Rows  # of any idle time in it
    sites: Rows


class Sampled(NamedTuple):
    """How stack samples share out the rest of each long stretch, in the order of the steps."""

    steps: Rows
    activities: Rows
    sites: Rows
    shares: Floats
    idle_shares: Floats  # by the samples that found the GPU idle, if any did


class HostTime(NamedTuple):
    """As it was recorded."""

    graph: Graph
    timed: Timed
    sampled: Sampled


class Pieces(NamedTuple):
    """With no profiler. They add up to the stretches of that replay."""

    steps: Rows
    activities: Rows
    sites: Rows  # of `Events.sites`
    seen: Mask  # false where the site is only that of the next call
    times: Floats

    def where(self, chosen: Mask) -> "Pieces":
        return Pieces(*rows_where(self, chosen))

    def by_step(self, graph: Graph) -> Floats:
        return np.bincount(self.steps, self.times, len(graph.stretches.ends)).astype(float)


@cached
def host_times(capture: Capture) -> dict[Graph, HostTime]:
    timed = {graph: _timed(capture, graph) for graph in graphs(capture)}
    return {
        graph: HostTime(graph, own, _sampled(capture, graph, own)) for graph, own in timed.items()
    }


@cached
def activities(capture: Capture) -> dict[Graph, Pieces]:
    whole = job(capture)
    return {
        graph: _pieces(capture, host_times(capture)[graph], replay.host)
        for graph, replay in (whole.unprofiled.items() if whole else ())
    }


@cached
def markers_of(capture: Capture) -> dict[int, Rows]:
    """The raw markers of each process."""
    return rows_by(capture["markers"]["process"].to_numpy())


def step_sites(capture: Capture, graph: Graph) -> Rows:
    """The site of each step, and -1 for the end."""
    sites = np.full(len(graph.stretches.ends), -1)
    sites[graph.link_steps] = events(capture).work.site[graph.link_work]
    calls = graph.waits.calls
    sites[graph.wait_steps] = np.where(calls < 0, -1, len(capture["dispatches"]) + calls)
    return sites


def wait_sites(capture: Capture, graph: Graph) -> Rows:
    """A wait with no call has the line of a stack sample inside it, or else of the next step."""
    sites, waits, raw = step_sites(capture, graph), graph.waits, capture["host_lines"]
    found = np.where(waits.calls < 0, sites[graph.wait_steps + 1], sites[graph.wait_steps])
    rows = graph.samples[~raw["compiling"].to_numpy()[graph.samples]]
    moments = graph.clock(raw["end_ns"].to_numpy()[rows])
    wait = np.searchsorted(waits.ended, moments).clip(max=len(found) - 1)
    inside = (
        (waits.calls[wait] < 0) & (waits.began[wait] <= moments) & (moments <= waits.ended[wait])
    )
    if inside.any():
        found[waits.calls < 0] = -1
        found[wait[inside]] = first_sample_site(capture) + rows[inside]
    return found


def first_sample_site(capture: Capture) -> int:
    return len(capture["dispatches"]) + len(capture["api_calls"])


def _pieces(capture: Capture, recorded: HostTime, host: Floats) -> Pieces:
    graph, spans = recorded.graph, recorded.timed
    row, steps, lengths = spans.spans.overlaps(graph.stretches)
    times = lengths * (host / np.bincount(steps, lengths, len(host)).clip(min=1)).clip(max=1)[steps]
    timed = Pieces(steps, spans.activities[row], spans.sites[row], spans.sites[row] >= 0, times)
    left = (host - timed.by_step(graph)).clip(min=0)

    steps, activity, site, shares, _ = rows_where(
        recorded.sampled, left[recorded.sampled.steps] >= _LAUNCH_NS
    )
    every = events(capture)
    launching = np.zeros(len(every.sites.places), bool)
    launching[every.sites.lines[every.work.site[graph.work]]] = True
    own = np.flatnonzero(launching[every.sites.lines[site]] & (activity == WORKING))
    activity[own[_only_launch(capture, graph, left, steps[own])]] = LAUNCHING
    sampled = Pieces(steps, activity, site, site >= 0, shares * left[steps])
    left[steps] = 0

    steps, sites = np.flatnonzero(left), step_sites(capture, graph)
    # No launch follows the last stretch, so it is never launching.
    works = (left[steps] >= LONGEST_LAUNCH_NS) | (steps == len(left) - 1)
    rest = Pieces(steps, np.where(works, WORKING, LAUNCHING), sites[steps], ~works, left[steps])
    every_piece = Pieces(*stacked(timed, sampled, rest))
    if framework(capture) == "jax":
        every_piece.activities[_in_unseen_waits(capture, graph, every_piece)] = IN_CALL
    return every_piece._replace(activities=every_piece.activities.astype(np.int8))


def _only_launch(capture: Capture, graph: Graph, left: Floats, steps: Rows) -> Mask:
    """Whether each stretch is brief, or lies between two kernels that mostly follow at once."""
    brief: Mask = left[steps] < LONGEST_LAUNCH_NS
    if brief.all():
        return brief
    kernels = np.full(len(left), -1)
    of_work = np.append(dispatch_kernel_ids(capture), np.full(len(capture["copies"]), -1))
    kernels[graph.link_steps] = of_work[graph.link_work]
    before = np.append(-1, kernels[:-1])
    pairs = pd.factorize((before << 32) + kernels)[0]
    quick = np.bincount(pairs, (left < LONGEST_LAUNCH_NS) & (before >= 0) & (kernels >= 0))
    usually = (quick >= MANY_LAUNCHES) & (2 * quick > np.bincount(pairs))
    held_up: Mask = usually[pairs[steps]] & (left[steps] < _HELD_UP_NS)
    return brief | held_up


def _in_unseen_waits(capture: Capture, graph: Graph, pieces: Pieces) -> Mask:
    """What looks like work after a wait with no call is its own delay, unless a sample has moved
    on to another line. With no sample, that holds only until the value is copied."""
    every, unseen = events(capture), graph.waits.calls < 0
    if not unseen.any():
        return np.zeros(len(pieces.steps), bool)
    reads = np.zeros(len(graph.stretches.ends), bool)
    reads[graph.link_steps] = every.downloads[graph.link_work]
    sites = np.append(wait_sites(capture, graph)[unseen], step_sites(capture, graph)[reads])
    on_its_line = np.isin(every.sites.lines[pieces.sites], every.sites.lines[sites])
    after = np.isin(pieces.steps - 1, graph.wait_steps[unseen]) & (pieces.activities == WORKING)
    found: Mask = after & np.where(pieces.seen, on_its_line, reads[pieces.steps])
    return found


def _timed(capture: Capture, graph: Graph) -> Timed:
    every, raw, markers = events(capture), capture["api_calls"], capture["markers"]
    cause, first = every.causes[graph.calls], _slow_first_calls(capture, graph)
    edges = [raw[edge].to_numpy()[graph.calls] for edge in ("start_ns", "end_ns")]
    # Among many launches, one that the runtime is slow to take is no work of the user's line.
    slow = every.launches[graph.calls] & ~every.copies[graph.calls]
    slow &= (edges[1] - edges[0] >= _LAUNCH_NS) & (len(graph.work) >= MANY_LAUNCHES)
    kinds = np.select(
        [cause == causes.COMPILATION, first, cause == causes.ALLOCATION, slow],
        [COMPILING, FIRST_CALL, ALLOCATING, LAUNCHING],
        IN_CALL,
    )
    chosen = (cause >= 0) | every.copies[graph.calls] | first | slow
    edges, sites = rows_where(edges, chosen), len(capture["dispatches"]) + graph.calls[chosen]
    parts = [(*edges, kinds[chosen], cause[chosen].clip(min=causes.LATE), sites)]
    if len(markers) and not len(graph.samples):
        own = markers_of(capture).get(graph.process, graph.samples)
        for named, *facts in (
            (loader_ranges(capture), LOADING, causes.LATE, -1),
            (_compiler_ranges(capture), COMPILING, causes.COMPILATION, -1),
        ):
            edges = [markers[edge].to_numpy()[own[named[own]]] for edge in ("start_ns", "end_ns")]
            parts.append((*edges, *(np.full(len(edges[0]), one) for one in facts)))
    starts, ends, *columns = stacked(*parts)
    spans, rows = first_come(graph.clock(starts), graph.clock(ends))
    return Timed(spans, *rows_where(columns, rows))


@cached
def _compiler_ranges(capture: Capture) -> Mask:
    return matching(capture["markers"]["name"], _COMPILING)


def _slow_first_calls(capture: Capture, graph: Graph) -> Mask:
    """For each of the graph's calls, whether it is the first of its kind, and far the slowest.

    A process starts its runtime in whichever calls come first, and loads a kernel as it first
    launches it. Only rocnb's own collector sees such a load, and a cell's runtime may be up.
    """
    raw, calls, found = capture["api_calls"], graph.calls, np.zeros(len(graph.calls), bool)
    starts = raw["start_ns"].to_numpy()[calls]
    lengths = raw["end_ns"].to_numpy()[calls] - starts
    if capture.metadata.origin == "cell" or not (lengths >= _SLOW_FIRST_NS).any():
        return found
    work, launches = events(capture).work, graph.work[graph.work < len(capture["dispatches"])]
    kinds, pins = (own[calls] for own in _kinds_of_calls(capture))
    order = np.argsort(starts, kind="stable")
    kind, first, same, count = np.unique(kinds[order], True, True, True)
    first = order[first]
    others = (np.bincount(same, lengths[order]) - lengths[first]) / (count - 1).clip(min=1)
    early = starts[first] < work.start_ns[launches if len(launches) else graph.work].min()
    slow = lengths[first] >= np.maximum(_SLOW_FIRST_NS, _SLOW_FIRST_FACTOR * others)
    found[first[slow & (early | (kind % 2 == 1))]] = True
    found[pins] = False
    return found


@cached
def _kinds_of_calls(capture: Capture) -> tuple[Rows, Mask]:
    """An odd number for each kernel that calls launch, and an even one for any other name.

    Also which calls pin memory, which takes its time by the byte whenever it is done.
    """
    names, every = capture["api_calls"]["name"], events(capture)
    kinds = np.append(codes(names).astype(np.intp) * 2, 0)
    if not capture.metadata.is_live:
        calls = every.work.call[: len(capture["dispatches"])]
        own = np.append(every.launches, False)[calls]
        kinds[calls[own]] = dispatch_kernel_ids(capture)[own] * 2 + 1
    return kinds[:-1], matching(names, "Host")


def _sampled(capture: Capture, graph: Graph, timed: Timed) -> Sampled:
    """Shares each long stretch among its stack samples, or else among those of its like."""
    edges, sites = graph.stretches, events(capture).sites
    left = edges.lengths - np.subtract(*map(timed.spans.time_before, edges[::-1]))
    step, activity, site, idle = _samples(capture, graph, timed, left >= _LAUNCH_NS)
    if not len(step):
        return Sampled(step, activity, site, np.zeros(0), np.zeros(0))
    long, lines = np.flatnonzero(left >= _LAUNCH_NS), len(sites.places)
    # Stretches are alike if they lie between the same two lines, and are about as long.
    around = sites.lines[np.append(-1, step_sites(capture, graph))].astype(np.int64)
    size = np.log2(left[long]).astype(np.int64) // 2
    like = np.zeros(len(left), np.int64)
    like[long] = np.unique((around[long] * lines + around[long + 1]) * 32 + size, False, True)[1]

    def tallied(groups: Rows, chosen: "Mask | slice") -> list[Rows]:
        """In order of group, the first sample of each activity and line, and its two counts."""
        keys = (groups * len(_ACTIVITIES) + activity) * lines + sites.lines[site]
        _, first, same, counts = np.unique(keys[chosen], True, True, True)
        first = np.arange(len(keys))[chosen][first]
        return [groups[first], first, counts, np.bincount(same, idle[chosen], len(first))]

    own = tallied(step, slice(None))
    pool = tallied(like[step], activity != COMPILING)
    pool = rows_where(pool, np.lexsort((-pool[2], pool[0])))
    bare = long[~np.isin(long, step)]
    begins, ends = (np.searchsorted(pool[0], like[bare], side) for side in ("left", "right"))
    # A pool's rare lines are dropped, so that the table stays linear in the stretches.
    taker, row = runs(begins, np.minimum(ends, begins + _POOLED_LINES))
    table = stacked(own, [bare[taker], *rows_where(pool[1:], row)])
    steps, first, counts, idle_counts = rows_where(table, np.argsort(table[0], kind="stable"))
    idle_counts = np.where(np.bincount(steps, idle_counts)[steps] > 0, idle_counts, counts)
    shares = (one / np.bincount(steps, one)[steps] for one in (counts, idle_counts))
    return Sampled(steps, activity[first], site[first], *shares)


def _samples(capture: Capture, graph: Graph, timed: Timed, long: Mask) -> list[Rows]:
    """The step, activity and site of each sample in a long stretch, and whether the GPU idled.

    They are from the thread that made the next step, if that was sampled.
    """
    raw, rows = capture["host_lines"], graph.samples
    if not len(rows):
        return [rows] * 4
    moments, threads = graph.clock(raw["end_ns"].to_numpy()[rows]), raw["thread"].to_numpy()[rows]
    step = graph.stretches.holding(moments)
    wanted = np.full(len(long), -1)
    wanted[graph.link_steps] = events(capture).work.thread[graph.link_work]
    kept = (step >= 0) & long[step] & (timed.spans.holding(moments) < 0)
    kept &= (wanted[step] == threads) | ~np.isin(wanted[step], threads)
    flags = [raw["compiling"].to_numpy()[rows], sample_inputs(capture).fetching[rows]]
    activity, site = np.select(flags, [COMPILING, LOADING], WORKING), first_sample_site(capture)
    return rows_where((step, activity, site + rows, graph.chain.links.holding(moments) < 0), kept)
