"""What the host did in each stretch of its own time, and on which line, without the profiler."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from rocnb.analysis.common import Rows, cached
from rocnb.analysis.elapsed.chain import Floats, Mask, rows_where, stacked
from rocnb.analysis.elapsed.graph import Graph
from rocnb.analysis.elapsed.job import job
from rocnb.analysis.host import events as causes
from rocnb.analysis.host.events import events
from rocnb.analysis.host.inputs import loader_ranges, sample_inputs
from rocnb.analysis.intervals import first_come
from rocnb.capture import Capture

# IN_CALL is the host's own time in a call that waits or copies.
LAUNCHING, WORKING, LOADING, COMPILING, ALLOCATING, IN_CALL = range(6)

# A framework needs up to the first for a launch, and one of a large operator up to the second.
_LAUNCH_NS, _LONGEST_LAUNCH_NS = 100_000, 500_000
_COMPILING = r"dynamo_timed|^_compile\b"


class Pieces(NamedTuple):
    """They add up to the graph's stretches."""

    steps: Rows
    activities: Rows
    sites: Rows  # of `Events.call_sites`
    seen: Mask  # false where the site is only that of the next call
    times: Floats

    def where(self, chosen: Mask) -> "Pieces":
        return Pieces(*rows_where(self, chosen))

    def by_step(self, graph: Graph) -> Floats:
        return np.bincount(self.steps, self.times, len(graph.stretches.ends)).astype(float)


@cached
def activities(capture: Capture) -> dict[Graph, Pieces]:
    whole = job(capture)
    replays = whole.unprofiled if whole else {}
    return {graph: _pieces(capture, graph, replay.host) for graph, replay in replays.items()}


def step_sites(capture: Capture, graph: Graph) -> Rows:
    """The call site of each step, and -1 for the end."""
    sites = np.full(len(graph.stretches.ends), -1)
    of_work = events(capture).work["call_site"].to_numpy()
    sites[graph.link_steps] = of_work[graph.work[graph.chain.owners]]
    calls = graph.waits.calls
    sites[graph.wait_steps] = np.where(calls < 0, -1, len(capture["dispatches"]) + calls)
    return sites


def _pieces(capture: Capture, graph: Graph, host: Floats) -> Pieces:
    sites = step_sites(capture, graph)
    timed = _timed(capture, graph)
    timed = timed._replace(
        times=timed.times * (host / timed.by_step(graph).clip(min=1)).clip(max=1)[timed.steps]
    )
    left = (host - timed.by_step(graph)).clip(min=0)
    long = np.flatnonzero(left >= _LAUNCH_NS)
    sampled = timed.where(timed.steps < 0)
    if len(long) and len(capture["host_lines"]):
        sampled = _sampled(capture, graph, long, left, sites)
    left[sampled.steps] = 0
    steps = np.flatnonzero(left)
    # No launch follows the last stretch, so it is never launching.
    works = (left[steps] >= _LONGEST_LAUNCH_NS) | (steps == len(left) - 1)
    rest = Pieces(steps, np.where(works, WORKING, LAUNCHING), sites[steps], ~works, left[steps])
    return Pieces(*stacked(timed, sampled, rest))


def _timed(capture: Capture, graph: Graph) -> Pieces:
    """Calls, and where no stacks were sampled the ranges of a DataLoader or a compiler."""
    every, raw = events(capture), capture["api_calls"]
    cause = every.causes[graph.calls]
    kinds = np.select(
        [cause == causes.ALLOCATION, cause == causes.COMPILATION], [ALLOCATING, COMPILING], IN_CALL
    )
    chosen = (cause >= 0) | every.copies[graph.calls]
    calls = graph.calls[chosen]
    spans = [raw[["start_ns", "end_ns"]].iloc[calls]]
    found, sites = [kinds[chosen]], [len(capture["dispatches"]) + calls]
    if not (capture["host_lines"]["process"] == graph.process).any():
        markers = capture["markers"]
        compiles = markers["name"].str.contains(_COMPILING, na=False).to_numpy(bool)
        for activity, named in ((LOADING, loader_ranges(capture)), (COMPILING, compiles)):
            spans.append(
                markers.loc[named & (markers["process"] == graph.process), spans[0].columns]
            )
            found.append(np.full(len(spans[-1]), activity))
            sites.append(np.full(len(spans[-1]), -1))
    edges = (graph.clock(np.concatenate([own[edge] for own in spans])) for edge in spans[0].columns)
    intervals, rows = first_come(*edges)
    inner, steps, times = intervals.overlaps(graph.stretches)
    kind, site = (np.concatenate(parts)[rows[inner]] for parts in (found, sites))
    return Pieces(steps, kind, site, site >= 0, times.astype(float))


def _sampled(capture: Capture, graph: Graph, long: Rows, left: Floats, sites: Rows) -> Pieces:
    """Shares each long stretch among its stack samples, or else among those of its like."""
    every, lines = events(capture), events(capture).line_numbers
    samples = _samples(capture, graph)
    samples = samples[np.isin(samples["step"], long)]
    # Stretches are alike if they lie between the same two lines, and are about as long.
    size = np.log2(left[long]).astype(np.int64) // 2
    likeness = (lines[np.append(-1, sites)[long]] * len(lines) + lines[sites[long]]) * 32 + size
    stretches = pd.DataFrame({"step": long, "like": likeness})
    keys = ["activity", "line"]
    own = samples.groupby(["step", *keys]).agg(site=("site", "first"), count=("site", "size"))
    own = own.reset_index()
    pooled = own[own["activity"] != COMPILING].merge(stretches).groupby(["like", *keys])
    pool = pooled.agg(site=("site", "first"), count=("count", "sum")).reset_index()
    # A pool's rare lines are dropped, so that the table stays linear in the stretches.
    pool = pool.sort_values("count", ascending=False, kind="stable").groupby("like").head(8)
    table = pd.concat([own, stretches[~np.isin(long, own["step"])].merge(pool)])
    steps, activity, line, site, count = (
        table[name].to_numpy(np.intp, copy=True) for name in ("step", *keys, "site", "count")
    )
    launching = np.zeros(len(lines), bool)
    launching[lines[every.work["call_site"].to_numpy()[graph.work]]] = True
    activity[(activity == WORKING) & launching[line] & (left[steps] < _LONGEST_LAUNCH_NS)] = (
        LAUNCHING
    )
    shares = count / np.bincount(steps, count, len(left))[steps]
    return Pieces(steps, activity, site, site >= 0, shares * left[steps])


def _samples(capture: Capture, graph: Graph) -> pd.DataFrame:
    """Those taken in a stretch, from the thread that made the next step if that was sampled."""
    every, raw, calls = events(capture), capture["host_lines"], capture["api_calls"]
    rows = np.flatnonzero(raw["process"] == graph.process)
    moments, threads = graph.clock(raw["end_ns"].to_numpy()[rows]), raw["thread"].to_numpy()[rows]
    step = graph.stretches.holding(moments)
    wanted = np.full(len(graph.stretches.ends), -1)
    wanted[graph.link_steps] = every.work["thread"].to_numpy()[graph.work[graph.chain.owners]]
    kept = (step >= 0) & ((wanted[step] == threads) | ~np.isin(wanted[step], threads))
    timed = graph.calls[every.causes[graph.calls] >= 0]
    edges = (graph.clock(calls[edge].to_numpy()[timed]) for edge in ("start_ns", "end_ns"))
    kept &= first_come(*edges)[0].holding(moments) < 0
    rows = rows[kept]
    site = len(capture["dispatches"]) + len(calls) + rows
    flags = [
        raw["compiling"].to_numpy()[rows],
        sample_inputs(capture)["input"].notna().to_numpy()[rows],
    ]
    activity = np.select(flags, [COMPILING, LOADING], WORKING)
    return pd.DataFrame(
        {"step": step[kept], "activity": activity, "site": site, "line": every.line_numbers[site]}
    )
