"""Splits each gap in a GPU's work among its causes, by the graph as it was recorded.

docs/host.md gives the rules.
"""

from typing import NamedTuple

import numpy as np

from rocnb.analysis.common import Rows, cached, sums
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


@cached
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
        whole = Parts(*stacked(*parts))
        found.append(Parts(*rows_where(whole, whole.times > 0)))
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
        Replay(graph, change).moved[graph.link_steps].clip(min=0)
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

    # What is left goes to the stretches in the gap, and in each to the lines that ran there.
    stretches, sampled = host.graph.stretches, host.sampled
    gap, step, time_ns = spans.overlaps(stretches)
    opens = np.maximum(spans.starts[gap], stretches.starts[step])
    time_ns -= timed.spans.time_before(opens + time_ns) - timed.spans.time_before(opens)
    pair, row = runs(*(np.searchsorted(sampled.steps, step, side) for side in ("left", "right")))
    causes = np.where(sampled.activities[row] == COMPILING, COMPILATION, LATE)
    seen = gap[pair], causes, sampled.sites[row], time_ns[pair] * sampled.idle_shares[row]
    # With no sample, the line of the next launch stands in.
    unseen = np.bincount(gap, time_ns, len(left)) - np.bincount(seen[0], seen[3], len(left))
    unseen = np.where(np.bincount(seen[0], seen[3], len(left)) > 0, unseen.round(), 1)
    rest = Parts(*stacked(seen, late._replace(times=unseen)))
    rest = Parts(*rows_where(rest, np.argsort(rest.gaps, kind="stable")))
    return [in_calls, leads, rest._replace(times=_shared(left - carried, rest.gaps, rest.times))]


def _shared(totals: Times, groups: Rows, weights: "Floats | Times") -> Times:
    """Each total split among the rows of its group, in whole nanoseconds."""
    shares = weights / np.bincount(groups, weights, len(totals))[groups]
    times: Times = (totals[groups] * shares * (1 - 1e-12)).astype(np.int64)
    order = np.argsort(shares)
    # Where an index repeats, NumPy keeps the last assignment, which is the largest share.
    largest = np.full(len(totals), -1)
    largest[groups[order]] = order
    times[largest[largest >= 0]] += (totals - sums(groups, len(totals), times))[largest >= 0]
    return times
