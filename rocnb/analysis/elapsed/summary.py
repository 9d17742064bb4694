"""How long the run took, with the profiler and without, and where that time went."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rocnb.analysis.common import cached, durations, integers, sums, whole_of
from rocnb.analysis.elapsed.cost import FOREIGN_NS, foreign_cost, timed_cost_ns
from rocnb.analysis.elapsed.job import Job, job
from rocnb.analysis.elapsed.replay import Change
from rocnb.analysis.gaps import has_gpu_work, on_several_hosts
from rocnb.analysis.intervals import first_come
from rocnb.analysis.ranks.summary import collective_launches
from rocnb.capture import Capture

PARTS = ("kernels", "copies", "communication", "idle", "host")


@dataclass(frozen=True)
class Elapsed:
    """In nanoseconds, without pauses. What the capture cannot tell is None."""

    recorded_ns: int | None = None
    unprofiled_ns: int | None = None  # an estimate of the time with no profiler
    # Another tool's overhead is unknown, so for its trace the estimate has a range.
    low_ns: int | None = None
    high_ns: int | None = None


@cached
def elapsed(capture: Capture) -> Elapsed:
    whole, span_ns = job(capture), _span_ns(capture)
    overhead = capture["overhead"]
    measured = overhead["added_ns"].to_numpy()[~overhead["estimated"].to_numpy()]
    if span_ns is not None and len(measured):
        return Elapsed(span_ns, max(span_ns - max(int(measured[0]), 0), 0))
    if whole is None:
        if span_ns is None or has_gpu_work(capture) or len(capture["overflow"]):
            return Elapsed(span_ns)
        edges = capture.metadata.starting_ns, capture.metadata.stopping_ns
        edges_ns = sum(filter(None, edges)) * capture["pauses"].empty
        return Elapsed(span_ns, max(span_ns - edges_ns - timed_cost_ns(capture), span_ns // 10))
    recorded_ns = span_ns or whole.recorded_ns
    # Ranks meet only at some collectives, so their replay is near the record but not equal to it.
    replayed_ns = whole.time_ns(lambda _: Change()) if whole.graphs[1:] else whole.recorded_ns

    def without(time_ns: float) -> int:
        return round(min(max(recorded_ns - (replayed_ns - time_ns), 0), recorded_ns))

    if capture.metadata.is_live:
        return Elapsed(recorded_ns, without(whole.unprofiled_ns))
    least, _, most = FOREIGN_NS
    low_ns, high_ns = (_less_foreign(whole, each_ns) for each_ns in (most, least))
    return Elapsed(recorded_ns, without(whole.unprofiled_ns), without(low_ns), without(high_ns))


def _less_foreign(whole: Job, each_ns: int) -> float:
    return whole.time_ns(lambda graph: foreign_cost(graph, each_ns))


def _span_ns(capture: Capture) -> int | None:
    metadata, pauses = capture.metadata, capture["pauses"]
    if metadata.start_ns is None or metadata.end_ns is None or not metadata.has_timeline:
        return None
    if on_several_hosts(capture) or (len(pauses) and job(capture)):
        return None
    paused = first_come(pauses["start_ns"].to_numpy(), pauses["end_ns"].to_numpy())[0]
    return metadata.end_ns - metadata.start_ns - int(paused.lengths.sum())


def run_ns(capture: Capture) -> int:
    """What a saving is a share of: the unprofiled time, or else the busiest GPU's kernel time."""
    capture = whole_of(capture)
    known = elapsed(capture).unprofiled_ns
    return kernel_ns(capture) if known is None else known


@cached
def kernel_ns(capture: Capture) -> int:
    """The kernel time of the busiest GPU."""
    raw, overflow = capture["dispatches"], capture["overflow"]
    keys = [(integers(own["process"]) << 32) + integers(own["gpu"]) for own in (raw, overflow)]
    gpus, distinct = pd.factorize(np.concatenate(keys))
    times = np.append(durations(raw), integers(overflow["total_ns"], 0))
    return int(sums(gpus, len(distinct), times).max(initial=0))


@cached
def time_split(capture: Capture) -> dict[str, int] | None:
    """The unprofiled time in `PARTS`, which add up to it. Of several processes, their mean.

    `host` is time in which the GPU waited for the host, and `idle` any other gap in its work.
    """
    total_ns, whole = elapsed(capture).unprofiled_ns, job(capture)
    if total_ns is None or (whole is None and has_gpu_work(capture)):
        return None
    times = np.zeros(len(PARTS))
    kinds = np.append(collective_launches(capture) * 2, np.ones(len(capture["copies"]), np.intp))
    for graph, replay in whole.unprofiled.items() if whole else ():
        times[:3] += np.bincount(kinds[graph.link_work], replay.lengths, 3)
        waited = replay.idled[-1] - min(replay.last_lead, 0) * graph.sees_host
        times[3] += max(replay.total_ns - replay.lengths.sum() - waited, 0)
        times[4] += waited
    times /= len(whole.graphs) if whole and whole.waits_in_collectives else 1
    if whole and whole.graphs[1:] and not whole.waits_in_collectives:
        times *= whole.unprofiled_ns / max(times.sum(), 1)
    # What is left is waiting for other ranks, or else a program's time outside its GPU processes.
    rest = PARTS.index("communication" if whole and whole.waits_in_collectives else "host")
    times *= min(total_ns / max(times.sum(), 1), 1)
    parts = times.astype(np.int64)
    parts[rest] += total_ns - parts.sum()
    return dict(zip(PARTS, parts.tolist(), strict=True))
