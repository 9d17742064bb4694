"""Splits each gap in a GPU's work among its causes, by the graph as it was recorded.

docs/host.md gives the rules.
"""

from typing import NamedTuple

import numpy as np

from rocnb.analysis.common import Rows, sums
from rocnb.analysis.elapsed.activity import COMPILING, HostTime, host_times, wait_sites
from rocnb.analysis.elapsed.chain import Floats, rows_where, stacked
from rocnb.analysis.elapsed.graph import wait_causes
from rocnb.analysis.elapsed.replay import Change, Replay
from rocnb.analysis.gaps import GpuGaps, known_gaps
from rocnb.analysis.host.events import COMPILATION, LATE, NEVER, UNKNOWN, events
from rocnb.analysis.intervals import Intervals, Times, runs
from rocnb.capture import Capture

# An idle GPU starts a kernel within this long of its launch. A longer wait is not the host's.
_LAUNCH_LATENCY_NS = 20_000


class Parts(NamedTuple):
    """They add up to the gaps."""

    gaps: Rows
    causes: Rows
    sites: Rows
    times: Times


def gap_parts(capture: Capture) -> list[Parts]:
    """For each of the `known_gaps`."""
    hosts = {host.graph.process: host for host in host_times(capture).values()}
    leads = {process: _lost_leads(capture, host) for process, host in hosts.items()}
    found = []
    for idle in known_gaps(capture):
        gaps, every = idle.gaps, np.arange(len(idle.after))
        until = _submitted(capture, idle)
        sites = np.where(idle.after < 0, -1, events(capture).work.site[idle.after])
        parts = [Parts(every, np.full(len(every), UNKNOWN), sites, gaps.ends - until)]
        late = Parts(every, np.full(len(every), LATE), sites, until - gaps.starts)
        if host := hosts.get(idle.process):
            spans = Intervals(host.graph.clock(gaps.starts), host.graph.clock(gaps.ends))
            parts += _of_host(host, spans, late, leads[idle.process])
        else:
            parts.append(late)
        found.append(Parts(*stacked(*(rows_where(one, one.times > 0) for one in parts))))
    return found


def _submitted(capture: Capture, idle: GpuGaps) -> Times:
    """The host is the cause of a gap until it has submitted the next work."""
    gaps = idle.gaps
    submitted = np.where(idle.after < 0, NEVER, events(capture).work.submitted_ns[idle.after])
    until: Times = (submitted + _LAUNCH_LATENCY_NS).clip(*gaps)
    if not capture.metadata.dropped_launches:
        until[idle.after < 0] = gaps.ends[idle.after < 0]
    if capture.metadata.skipped_launches:  # work that was not recorded may still be running
        until[idle.after_pause] = gaps.starts[idle.after_pause]
    return until


def _lost_leads(capture: Capture, host: HostTime) -> Parts:
    """The idle time that a replay without the waits lacks, with each link's start as its `gaps`.

    A wait costs the host its head start, so the launches after it are late.
    """
    graph, causes = host.graph, wait_causes(capture, host.graph)
    released = (causes >= 0) & (graph.wait_steps < graph.link_steps[-1])
    waited = np.flatnonzero(released & (graph.waits.ended > graph.waits.began))
    if not len(waited):
        return Parts(waited, waited, waited, waited)
    recorded, free = (
        np.diff(Replay(graph, change).idled, prepend=0)
        for change in (Change(), Change(released=released))
    )
    last = np.searchsorted(graph.wait_steps[waited], graph.link_steps) - 1
    lost = (recorded - free).round().astype(np.int64)
    links = np.flatnonzero((last >= 0) & (lost > 0))
    waits = waited[last[links]]
    sites = wait_sites(capture, graph)[waits]
    return Parts(graph.chain.links.starts[links], causes[waits], sites, lost[links])


def _of_host(host: HostTime, gaps: Intervals, late: Parts, leads: Parts) -> list[Parts]:
    """Calls get the time that they ran for, waits the lead that they lost, and lines the rest."""
    spans, timed = Intervals(gaps.starts, gaps.starts + late.times), host.timed
    gap, call, time_ns = spans.overlaps(timed.spans)
    in_calls = Parts(gap, timed.causes[call], timed.sites[call], time_ns)
    left = late.times - sums(gap, len(late.times), time_ns)

    holding = gaps.holding(leads.gaps)
    leads = Parts(*rows_where(leads._replace(gaps=holding), holding >= 0))
    carried = np.minimum(sums(leads.gaps, len(left), leads.times), left)
    leads = leads._replace(times=_shared(carried, leads.gaps, leads.times.astype(float)))
    return [in_calls, leads, *_of_lines(host, spans, late._replace(times=left - carried))]


def _of_lines(host: HostTime, spans: Intervals, late: Parts) -> list[Parts]:
    """The rest goes to the stretches in a gap, and in each to the lines that were sampled there.

    With no sample, the line of the next launch stands in.
    """
    stretches, sampled, calls = host.graph.stretches, host.sampled, host.timed.spans
    with_samples = Intervals(*rows_where(stretches, np.unique(sampled.steps)))
    own = np.unique(spans.overlaps(with_samples)[0])
    spans, totals = Intervals(*rows_where(spans, own)), late.times[own]
    gap, step, time_ns = spans.overlaps(stretches)
    opens = np.maximum(spans.starts[gap], stretches.starts[step])
    time_ns -= calls.time_before(opens + time_ns) - calls.time_before(opens)
    pair, row = runs(*(np.searchsorted(sampled.steps, step, side) for side in ("left", "right")))
    causes = np.where(sampled.activities[row] == COMPILING, COMPILATION, LATE)
    seen = gap[pair], causes, sampled.sites[row], time_ns[pair] * sampled.idle_shares[row]
    seen_ns = np.bincount(seen[0], seen[3], len(own))
    unseen_ns = np.where(seen_ns > 0, (np.bincount(gap, time_ns, len(own)) - seen_ns).round(), 1)
    unseen = np.arange(len(own)), late.causes[own], late.sites[own], unseen_ns
    shared = Parts(*stacked(seen, unseen))
    late.times[own] = 0
    times = _shared(totals, shared.gaps, shared.times)
    return [shared._replace(gaps=own[shared.gaps], times=times), late]


def _shared(totals: Times, groups: Rows, weights: "Floats | Times") -> Times:
    """Each total split among the rows of its group, in whole nanoseconds."""
    used, groups = np.unique(groups, return_inverse=True)
    totals, shares = totals[used], weights / np.bincount(groups, weights)[groups]
    times: Times = (totals[groups] * shares * (1 - 1e-12)).astype(np.int64)
    order = np.argsort(shares, kind="stable")
    # Where an index repeats, NumPy keeps the last assignment, which is the largest share.
    largest = np.zeros(len(totals), np.intp)
    largest[groups[order]] = order
    times[largest] += totals - sums(groups, len(totals), times)
    return times
