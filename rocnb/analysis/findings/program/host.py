"""Fixes for a host that is busy: loading data, compiling, allocating, launching or other work."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rocnb.analysis.common import Rows, cached, integers
from rocnb.analysis.elapsed import activity
from rocnb.analysis.elapsed.activity import Pieces, activities
from rocnb.analysis.elapsed.chain import Mask
from rocnb.analysis.elapsed.graph import Graph, wait_causes
from rocnb.analysis.elapsed.job import Job
from rocnb.analysis.elapsed.replay import Change, Replay
from rocnb.analysis.findings.program.fixes import Fix, tuning_steps, whole_lines
from rocnb.analysis.host import events as causes
from rocnb.analysis.host.events import events
from rocnb.analysis.kernels.ids import dispatch_kernel_ids, distinct_kernels
from rocnb.analysis.kernels.warm_up import autotuning
from rocnb.capture import Capture

TINY_NS = 10_000
_WORTH_A_GRAPH = 16  # launches between two waits
_STARTING_NS = 5_000_000  # starting and ending a profile may take this long
_COMPILER_NS = 2_000_000
_NEARBY = 50  # steps on each side of a slow launch
_WELL_AHEAD = 2  # the GPU's time in those steps, over the host's
_RARE = 0.1  # slow launches among them, over the others


class HostFixes(NamedTuple):
    data_loading: Fix
    recompilation: Fix
    compilation: Fix
    allocation: Fix
    host_work: Fix
    setting_up: Fix  # host work on lines that run only before the first launch
    finishing: Fix  # or only after the last
    first_calls: Fix  # host work that lies inside the runtime
    launch_bound: Fix


def host_fixes(capture: Capture, whole: Job, waits_are_costly: bool) -> HostFixes:
    fixes = HostFixes(*map(Fix, HostFixes._fields))
    for fix in (fixes.setting_up, fixes.finishing, fixes.first_calls):
        fix.kind = fixes.host_work.kind
    for graph, replay in whole.unprofiled.items():
        if not graph.sees_host:
            continue
        pieces = activities(capture)[graph]
        kinds, again = pieces.activities, _recurs(capture, graph, pieces)
        edge = (pieces.steps == 0) | (pieces.steps == len(replay.host) - 1)
        brief = edge & (replay.host[pieces.steps] < _STARTING_NS)
        tuning = tuning_steps(capture, graph)[pieces.steps] & (kinds != activity.COMPILING)
        working = (kinds == activity.WORKING) & ~brief
        before, after = _outside_the_loop(capture, graph, pieces, working)
        batched = _could_be_batched(graph, pieces, waits_are_costly)
        for fix, chosen in (
            (fixes.data_loading, kinds == activity.LOADING),
            (fixes.recompilation, again),
            (fixes.compilation, (kinds == activity.COMPILING) & ~again),
            (fixes.allocation, kinds == activity.ALLOCATING),
            (fixes.host_work, working & ~before & ~after),
            (fixes.setting_up, before),
            (fixes.finishing, after),
            (fixes.first_calls, kinds == activity.FIRST_CALL),
            (fixes.launch_bound, batched & ~_held_up(replay, pieces)),
        ):
            if (chosen := chosen & ~tuning).any():
                _take_out(fix, replay, pieces.where(chosen))
        _add_effects(capture, replay, fixes)
    return fixes


def _outside_the_loop(
    capture: Capture, graph: Graph, pieces: Pieces, working: Mask
) -> tuple[Mask, Mask]:
    """Work before the first launch, and after the last, on lines that do none in between."""
    before, after = pieces.steps <= graph.link_steps[0], pieces.steps > graph.link_steps[-1]
    rows = np.flatnonzero(working & pieces.seen)
    lines, apart = events(capture).sites.lines[pieces.sites[rows]], np.zeros_like(working)
    apart[rows] = ~np.isin(lines, lines[~(before | after)[rows]])
    # The lines of the loop must not be blamed for work outside it that no sample saw.
    apart |= working & ~pieces.seen & bool(len(rows))
    return before & apart, after & apart


def _take_out(fix: Fix, replay: Replay, pieces: Pieces) -> None:
    graph, weights = replay.graph, pieces.times * (replay.critical[pieces.steps] + 1e-3)
    fix.expected[graph] = Change(pieces.by_step(graph))
    # Time with no sample has only the next call to go by, which counts where nothing else is known.
    fix.blame.append((pieces.sites, weights * (pieces.seen | ~pieces.seen.any())))
    fix.count("seen", pieces.seen.any())
    fix.count("host_ns", pieces.times.sum())
    fix.count("stretches", np.count_nonzero(fix.expected[graph].host))
    fix.count("first_ns", pieces.times[pieces.steps <= graph.link_steps[0]].sum())
    fix.count("last_ns", pieces.times[pieces.steps > graph.link_steps[-1]].sum())


def _add_effects(capture: Capture, replay: Replay, fixes: HostFixes) -> None:
    graph = replay.graph
    if change := fixes.allocation.expected.get(graph):
        cause = wait_causes(capture, graph)
        fixes.allocation.expected[graph] = change + Change(released=cause == causes.ALLOCATION)
        # A framework's allocator also works round its calls, on the same lines.
        around = whole_lines(capture, graph, fixes.allocation.blame[-1][0]).host
        fixes.allocation.best[graph] = fixes.allocation.expected[graph] + Change(around)
    if change := fixes.launch_bound.expected.get(graph):
        # A graph keeps the tiny kernels, and batching does away with them.
        lengths, tiny = graph.chain.durations, np.zeros(len(graph.work))
        late = graph.chain.owners[((change.host > 0) & replay.critical)[graph.link_steps]]
        tiny[late] = lengths[late] * (lengths[late] < TINY_NS)
        gaps = (tiny[graph.chain.owners] > 0) * graph.gaps.clip(max=TINY_NS)
        fixes.launch_bound.expected[graph] = change + Change(work=tiny / 2, gaps=gaps / 2)
        fixes.launch_bound.best[graph] = change + Change(work=tiny, gaps=gaps)
        rows = graph.work[late][graph.work[late] < len(capture["dispatches"])]
        fixes.launch_bound.count("launches", len(rows))
        fixes.launch_bound.count("graphed", in_graphs(capture)[rows].sum())


@cached
def in_graphs(capture: Capture) -> Mask:
    """The raw dispatches that a replayed graph launched."""
    return integers(capture["dispatches"]["graph"], 0) > 0


def _could_be_batched(graph: Graph, pieces: Pieces, waits_are_costly: bool) -> Mask:
    """A few launches between two costly waits make no graph or batch: the waits go first."""
    waits = np.zeros(len(graph.stretches.ends), bool)
    waits[graph.wait_steps[~graph.waits.full_queue]] = waits_are_costly
    run = np.cumsum(waits) - waits
    is_late = np.zeros(len(waits), bool)
    is_late[pieces.steps[pieces.activities == activity.LAUNCHING]] = True
    launches = np.bincount(run, is_late & ~waits)
    chosen: Mask = (pieces.activities == activity.LAUNCHING) & (
        launches[run[pieces.steps]] >= _WORTH_A_GRAPH
    )
    return chosen & bool(launches[launches >= _WORTH_A_GRAPH].sum() >= activity.MANY_LAUNCHES)


def _held_up(replay: Replay, pieces: Pieces) -> Mask:
    """The rare slow launches among others that stay well ahead of the GPU. The machine was busy."""
    launching = pieces.activities == activity.LAUNCHING
    slow: Mask = launching & (pieces.times >= activity.LONGEST_LAUNCH_NS)
    if not slow.any():
        return slow
    graph, steps = replay.graph, pieces.steps[slow]

    def nearby(rows: Rows, values: Any) -> Any:
        before = np.append(0, np.bincount(rows, values, len(replay.host)).cumsum())
        edges = (steps[:, None] + [-_NEARBY, _NEARBY + 1]).clip(0, len(replay.host))
        return np.diff(before[edges])[:, 0]

    usual = pieces.where(launching & ~slow)
    is_ahead = _WELL_AHEAD * nearby(usual.steps, usual.times) < nearby(
        graph.link_steps, replay.lengths
    )
    slow[slow] = is_ahead & (nearby(steps, None) < _RARE * nearby(usual.steps, None))
    return slow


def _recurs(capture: Capture, graph: Graph, pieces: Pieces) -> Mask:
    """The pieces of each line that keeps compiling.

    A first call may compile many kernels, so a line compiles again only if it builds a kernel of
    the same name, or if the program has launched from another line and come back.
    """
    compiling: Mask = pieces.activities == activity.COMPILING
    if pieces.times[compiling].sum() < 2 * _COMPILER_NS:
        return np.zeros_like(compiling)
    every = events(capture)
    lines = every.sites.lines[pieces.sites]
    table = pd.DataFrame({"step": pieces.steps, "line": lines, "ns": pieces.times})[compiling]
    table["link"] = np.searchsorted(graph.link_steps, table["step"])
    episodes = table.groupby(["line", "link"], as_index=False)["ns"].sum()
    episodes = episodes[
        (episodes["ns"] >= _COMPILER_NS) & (episodes["link"] < len(graph.link_steps))
    ]
    work = graph.link_work
    names = pd.factorize(distinct_kernels(capture)["kernel"])[0]
    copies = np.full(len(capture["copies"]), -1)
    of_link = np.append(np.append(names, -1)[dispatch_kernel_ids(capture)], copies)[work]
    tuning = np.append(autotuning(capture), copies > 0)[work]
    launched_from = every.sites.lines[every.work.site[work]]
    recurring = [
        line
        for line, links in episodes[~tuning[episodes["link"]]].groupby("line")["link"]
        if sum(_repeats(links.tolist(), of_link, launched_from != line)) >= max(2, len(links) / 2)
    ]
    return compiling & np.isin(lines, recurring)


def _repeats(links: list[int], names: Any, elsewhere: Mask) -> Iterator[bool]:
    built: set[int] = set()
    for number, link in enumerate(links):
        name = next((own for own in names[link : link + 4].tolist() if own >= 0), -1)
        yield number > 0 and (name in built or bool(elsewhere[links[number - 1] : link].any()))
        built.add(name)
