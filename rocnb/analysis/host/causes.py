"""Splits each gap in one GPU's work among its causes. docs/host.md gives the rules."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from rocnb.analysis.common import Rows
from rocnb.analysis.host.events import CAUSES, COMPILATION, LATE, NEVER, UNKNOWN, Events
from rocnb.analysis.intervals import Intervals, Times, first_come, uncovered
from rocnb.capture import Metadata

# An idle GPU starts a kernel within this long of its launch. A longer wait is not the host's.
_LAUNCH_LATENCY_NS = 20_000


@dataclass(frozen=True)
class GpuGaps:
    gaps: pd.DataFrame  # start_ns, end_ns, between (two pieces of work), cause, call_site, late_ns
    parts: pd.DataFrame  # cause, call_site, time_ns, between; they add up to the gaps
    busy_ns: int


class _Parts(NamedTuple):
    gap: Rows
    cause: Rows
    call_site: Rows
    time_ns: Times


class _StackSamples(NamedTuple):
    gap: Rows
    call_site: Rows
    weight: Times


def gpu_gaps(
    own: Events, pauses: pd.DataFrame, window: tuple[int, int], metadata: Metadata
) -> GpuGaps:
    """`own` has the work of one GPU, and the host events of its process."""
    work = own.work
    starts, ends = (np.append(work[edge], pauses[edge]) for edge in ("start_ns", "end_ns"))
    gaps, before, after = uncovered(starts, ends, *window)
    after_pause = before >= len(work)
    before, after = (np.where(rows < len(work), rows, -1) for rows in (before, after))

    def of_work(column: str, rows: Rows, otherwise: int = -1) -> Times:
        return np.append(work[column], otherwise)[rows]

    # The part of each gap that the host answers for.
    until = (of_work("submitted_ns", after, NEVER) + _LAUNCH_LATENCY_NS).clip(*gaps)
    if not metadata.dropped_launches:
        until[after < 0] = gaps.ends[after < 0]
    if metadata.skipped_launches:  # work that was not recorded may still be running
        until[after_pause] = gaps.starts[after_pause]
    host_time = Intervals(gaps.starts, until)

    blocked_time, rows = first_come(
        own.blocking_calls["start_ns"].to_numpy(), own.blocking_calls["end_ns"].to_numpy()
    )
    causes, call_sites = (
        own.blocking_calls[name].to_numpy()[rows] for name in ("cause", "call_site")
    )
    blocked, late_ns = _blocked(gaps, host_time, blocked_time, causes, call_sites)

    every, next_sites = np.arange(len(until)), of_work("call_site", after)
    between = (gaps.starts > starts[: len(work)].min()) & (after >= 0)
    lines = own.line_numbers
    line_pairs = pd.factorize(
        (lines[of_work("call_site", before)] * len(lines) + lines[next_sites]) * 2 + between
    )[0]
    stack_samples = _stack_samples_in(own, host_time, blocked_time, of_work("thread", after))
    late = _Parts(every, np.full(len(every), LATE), next_sites, late_ns)
    late_of_gaps, late_of_lines = _late_lines(late, line_pairs, stack_samples, lines)

    unknown = _Parts(every, np.full(len(every), UNKNOWN), next_sites, gaps.ends - until)
    main = _largest(_joined(late_of_gaps, blocked, unknown), len(every))
    parts = _joined(late_of_lines, blocked, unknown)
    parts = _rows(parts, np.flatnonzero(parts.time_ns))
    free = uncovered(starts[: len(work)], ends[: len(work)], *window)[0]
    times = {"start_ns": gaps.starts, "end_ns": gaps.ends, "late_ns": late_ns}
    return GpuGaps(
        pd.DataFrame(
            {**times, "between": between, "cause": main.cause, "call_site": main.call_site}
        ),
        pd.DataFrame({**parts._asdict(), "between": between[parts.gap]}),
        window[1] - window[0] - int((free.ends - free.starts).sum()),
    )


def _blocked(
    gaps: Intervals, host_time: Intervals, blocked_time: Intervals, causes: Rows, call_sites: Rows
) -> tuple[_Parts, Times]:
    """Returns the idle time that blocking calls caused, and the host's other time in each gap."""
    gap, call, time_ns = host_time.overlaps(blocked_time)
    left = host_time.ends - host_time.starts
    np.subtract.at(left, gap, time_ns)
    # A call that let the GPU run dry also took away the host's head start: as much as it waited.
    draining = blocked_time.holding(gaps.starts)
    drained = np.flatnonzero(np.append(causes, COMPILATION)[draining] != COMPILATION)
    began, dry = blocked_time.starts[draining[drained]], gaps.starts[drained]
    waited = dry - began - (gaps.time_before(dry) - gaps.time_before(began))
    carried = np.minimum(left[drained], waited)
    left[drained] -= carried
    call = np.append(call, draining[drained])
    return _Parts(
        np.append(gap, drained), causes[call], call_sites[call], np.append(time_ns, carried)
    ), left


def _stack_samples_in(
    own: Events, host_time: Intervals, blocked_time: Intervals, next_threads: Times
) -> _StackSamples:
    """Those where the host was late, on the thread that launched next if that is watched."""
    since, moments, threads, call_sites = (
        own.stack_samples[name].to_numpy() for name in ("start_ns", "end_ns", "thread", "call_site")
    )
    gap = host_time.holding(moments)
    wanted = np.append(next_threads, -1)[gap]
    kept = (gap >= 0) & (blocked_time.holding(moments) < 0)
    kept &= (wanted == threads) | ~np.isin(wanted, threads)
    return _StackSamples(gap[kept], call_sites[kept], (moments - since)[kept].clip(min=1))


def _late_lines(
    late: _Parts, line_pairs: Rows, stack_samples: _StackSamples, lines: Rows
) -> tuple[_Parts, _Parts]:
    """Returns two tables of late-launch time: one row for each gap, and one for each Python line.

    Most gaps are too short to hold a stack sample, so gaps between the same two lines pool theirs.
    With none, the line of the next launch stands in.
    """

    def by_line(groups: Rows) -> _StackSamples:
        """In order of group, and lightest first."""
        _, first, same = np.unique(
            groups * len(lines) + lines[stack_samples.call_site],
            return_index=True,
            return_inverse=True,
        )
        weights = np.bincount(same, stack_samples.weight).astype(np.int64)
        order = np.lexsort((weights, groups[first]))
        return _StackSamples(
            stack_samples.gap[first][order], stack_samples.call_site[first][order], weights[order]
        )

    of_pairs, of_gaps = by_line(line_pairs[stack_samples.gap]), by_line(stack_samples.gap)
    pair = line_pairs[of_pairs.gap]
    # Of repeated assignments the last stays, which is the heaviest.
    heaviest = np.full(len(line_pairs), -1)
    heaviest[pair] = of_pairs.call_site
    unseen = heaviest[line_pairs] < 0
    call_sites = np.where(unseen, late.call_site, heaviest[line_pairs])
    call_sites[of_gaps.gap] = of_gaps.call_site

    totals = np.zeros(len(line_pairs), np.int64)
    np.add.at(totals, line_pairs, late.time_ns)
    shares = (totals[pair] * (of_pairs.weight / np.bincount(pair, of_pairs.weight)[pair])).astype(
        np.int64
    )
    np.subtract.at(totals, pair, shares)
    is_heaviest = heaviest[pair] == of_pairs.call_site
    shares[is_heaviest] += totals[pair[is_heaviest]]  # what rounding left
    shared = _Parts(of_pairs.gap, np.full(len(pair), LATE), of_pairs.call_site, shares)
    return late._replace(call_site=call_sites), _joined(_rows(late, np.flatnonzero(unseen)), shared)


def _largest(parts: _Parts, gaps: int) -> _Parts:
    """For each gap in turn, the longest part of its main cause."""
    totals = np.zeros((gaps, len(CAUSES)), np.int64)
    np.add.at(totals, (parts.gap, parts.cause), parts.time_ns)
    rows = np.flatnonzero(parts.cause == totals.argmax(axis=1)[parts.gap])
    rows = rows[np.argsort(parts.time_ns[rows])]
    longest = np.zeros(gaps, np.intp)
    longest[parts.gap[rows]] = rows
    return _rows(parts, longest)


def _joined(*parts: _Parts) -> _Parts:
    return _Parts(*map(np.concatenate, zip(*parts, strict=True)))


def _rows(parts: _Parts, rows: Rows) -> _Parts:
    return _Parts(*(column[rows] for column in parts))
