"""Fixes for a host that waits: synchronisations, and blocking and pageable copies."""

from typing import NamedTuple

import numpy as np

from rocnb.analysis.common import cached, durations, integers, matching
from rocnb.analysis.elapsed.activity import IN_CALL, Pieces, activities, wait_sites
from rocnb.analysis.elapsed.chain import Floats, Mask, rows_where
from rocnb.analysis.elapsed.graph import Graph, wait_causes
from rocnb.analysis.elapsed.job import Job
from rocnb.analysis.elapsed.replay import Change, Replay
from rocnb.analysis.findings.program.fixes import Fix, tuning_steps, whole_lines
from rocnb.analysis.host import events as causes
from rocnb.analysis.host.events import events
from rocnb.analysis.host.framework import framework
from rocnb.capture import Capture

_LARGE_BYTES = 1 << 18
# In bytes for each nanosecond. PCIe 4 gives pinned memory about 25, and PCIe 5 about 55.
_PINNED_RATE, _PAGEABLE_RATE = 45.0, 15.0


class _Copies(NamedTuple):
    """For each row of `Events.work`."""

    down: Mask
    bytes: Floats  # 0 for a kernel
    pageable: Mask  # and large
    inferred: Mask  # only its rate or its call says so


class WaitFixes(NamedTuple):
    synchronisation: Fix
    blocking_copy: Fix
    pageable_copies: Fix


def wait_fixes(capture: Capture, whole: Job) -> WaitFixes:
    fixes = WaitFixes(*map(Fix, WaitFixes._fields))
    is_jax = framework(capture) == "jax"
    for graph, replay in whole.unprofiled.items():
        if capture["copies"].empty and not (graph.wait_steps < graph.link_steps[-1]).any():
            continue
        copies = _copies(capture)
        waits, pieces = graph.waits, activities(capture)[graph]
        pieces = pieces.where(pieces.activities == IN_CALL)
        cause, awaited = wait_causes(capture, graph), graph.link_work[waits.links]
        copying = cause == causes.COPY
        # Reading a few values costs what it does by the wait, and not by the copy.
        reads = copying & copies.down[awaited] & (copies.bytes[awaited] < _LARGE_BYTES)
        pageable = copying & copies.pageable[awaited]
        # A program must wait for its last results.
        followed = graph.wait_steps < graph.link_steps[-1]
        followed &= ~tuning_steps(capture, graph)[graph.wait_steps]
        for fix, chosen in (
            (fixes.synchronisation, (cause == causes.SYNCHRONISATION) | reads),
            (fixes.blocking_copy, copying & ~reads & ~pageable),
        ):
            if (chosen := chosen & followed).any():
                fix.expected[graph] = _without_waits(capture, graph, pieces, chosen)
                sites = wait_sites(capture, graph)[chosen]
                # The operators that work out what is waited for may go with the wait.
                fix.best[graph] = fix.expected[graph] + whole_lines(capture, graph, sites)
                fix.blame.append((sites, _costs(replay, chosen)))
                # JAX waits twice for a value: before its copy, and after.
                once = chosen & copies.down[awaited] if is_jax else chosen
                fix.count("waits", len(np.unique(waits.links[once if once.any() else chosen])))
                reading = (copies.down[awaited] & chosen).sum()
                fix.count("downloads", reading * (4 if is_jax else 2) > chosen.sum())
        if copies.pageable[graph.work].any():
            _pin(capture, whole, graph, pieces, pageable, fixes.pageable_copies)
    return fixes


def _near(graph: Graph, pieces: Pieces, chosen: Mask) -> Floats:
    """The host's time in the chosen waits' calls, and in those that submitted their copies."""
    steps, near = graph.wait_steps[chosen], np.zeros(len(graph.stretches.ends), bool)
    near[np.concatenate([steps, steps + 1, graph.link_steps[graph.waits.links[chosen]]])] = True
    return pieces.by_step(graph) * near


def _without_waits(capture: Capture, graph: Graph, pieces: Pieces, chosen: Mask) -> Change:
    work, own = np.zeros(len(graph.work)), graph.chain.owners[graph.waits.links[chosen]]
    sizes = _copies(capture).bytes[graph.work[own]]
    small = own[(sizes > 0) & (sizes < _LARGE_BYTES)]
    work[small] = graph.chain.durations[small]
    return Change(_near(graph, pieces, chosen), work, released=_released(graph, chosen))


def _released(graph: Graph, chosen: Mask) -> Mask:
    """The next wait for the same link goes too, since one operator may make both."""
    links = graph.waits.links
    found: Mask = np.isin(links, links[chosen]) & (graph.wait_steps < graph.link_steps[-1])
    return found | chosen


def _costs(replay: Replay, chosen: Mask) -> Floats:
    """How long the GPU idled from each wait until the next."""
    steps, idle = replay.graph.wait_steps[chosen], np.cumsum(replay.moved.clip(min=0))
    costs: Floats = np.diff(idle[steps], append=idle[-1]) + 1
    return costs


def _pin(capture: Capture, whole: Job, graph: Graph, pieces: Pieces, waits: Mask, fix: Fix) -> None:
    """The copies get quicker. The host need not wait for an upload, but it wants a download."""
    copies, lengths = _Copies(*rows_where(_copies(capture), graph.work)), graph.chain.durations
    quicker = (lengths - whole.profiler[graph].work - copies.bytes / _pinned_rate(capture)).clip(
        min=0
    ) * copies.pageable
    host = _near(graph, pieces, waits)
    uploads = waits & ~copies.down[graph.chain.owners[graph.waits.links]]
    fix.expected[graph] = Change(host, quicker, released=uploads)
    fix.best[graph] = Change(host, lengths * copies.pageable, released=waits)
    sites = events(capture).work.site[graph.work]
    fix.blame.append((sites[copies.pageable], lengths[copies.pageable].astype(float)))
    fix.count("copies", copies.pageable.sum())
    fix.count("inferred", (copies.pageable & copies.inferred).sum())
    fix.count("bytes", copies.bytes[copies.pageable].sum())
    fix.count("down_bytes", copies.bytes[copies.pageable & copies.down].sum())
    fix.count("copy_ns", lengths[copies.pageable].sum() + host.sum())


@cached
def _copies(capture: Capture) -> _Copies:
    raw, every, launches = capture["copies"], events(capture), len(capture["dispatches"])
    down, up = (matching(raw["kind"], kind) for kind in ("device_to_host", "host_to_device"))
    sizes = raw["bytes"].to_numpy(float, na_value=0)
    said = raw["pageable"].to_numpy(float, na_value=np.nan)
    calls = every.work.call[launches:]
    asynchronous = matching(capture["api_calls"]["name"], "Async")
    # Only pageable memory makes an asynchronous call wait, or a large copy this slow.
    held = np.append(every.waits & asynchronous, False)[calls]
    returned = np.append(capture["api_calls"]["end_ns"].to_numpy(), 0)[calls]
    lengths = np.maximum(durations(raw), returned - raw["start_ns"].to_numpy())  # with its staging
    slow = (sizes >= 16 * _LARGE_BYTES) & (sizes < _PAGEABLE_RATE * lengths)
    waited = np.append(every.waits, True)[calls]
    pageable = (said == 1) | np.isnan(said) & (held | slow & waited)
    columns = sizes, pageable & (up | down) & (sizes >= _LARGE_BYTES), np.isnan(said)
    return _Copies(
        every.downloads, *(np.append(np.zeros(launches, one.dtype), one) for one in columns)
    )


@cached
def _pinned_rate(capture: Capture) -> float:
    """That of this run's own large pinned copies, if it has any."""
    raw = capture["copies"]
    sizes = integers(raw["bytes"], 0)
    own = matching(raw["kind"], "device_to_host|host_to_device") & (integers(raw["pageable"]) == 0)
    own &= sizes >= 16 * _LARGE_BYTES
    return (
        float(sizes[own].sum() / max(durations(raw)[own].sum(), 1)) if own.any() else _PINNED_RATE
    )
