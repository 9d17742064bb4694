"""Splits each gap in one GPU's work among its causes. docs/host.md gives the rules."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from rocnb.analysis.common import Rows
from rocnb.analysis.gaps import GpuGaps
from rocnb.analysis.host.events import CAUSES, COMPILATION, LATE, NEVER, UNKNOWN, Events
from rocnb.analysis.intervals import Intervals, Times, first_come
from rocnb.capture import Metadata

# An idle GPU starts a kernel within this long of its launch. A longer wait is not the host's.
_LAUNCH_LATENCY_NS = 20_000


class GapCauses(NamedTuple):
    gaps: pd.DataFrame  # process, gpu, start_ns, end_ns, between, cause, call_site, late_ns
    parts: pd.DataFrame  # cause, call_site, time_ns, between; they add up to the gaps


class _Parts(NamedTuple):
    gap: Rows
    cause: Rows
    call_site: Rows
    time_ns: Times


class _StackSamples(NamedTuple):
    gap: Rows
    call_site: Rows
    weight: Times


def gap_causes(idle: GpuGaps, events: Events, metadata: Metadata) -> GapCauses:
    gaps, before, after, between = idle.gaps, idle.before, idle.after, idle.between
    calls, samples = (
        table[table["process"] == idle.process]
        for table in (events.blocking_calls, events.stack_samples)
    )

    def of_work(column: str, rows: Rows, otherwise: int = -1) -> Times:
        return np.append(events.work[column], otherwise)[rows]

    # The host is the cause of a gap until it has submitted the next work.
    until = (of_work("submitted_ns", after, NEVER) + _LAUNCH_LATENCY_NS).clip(*gaps)
    if not metadata.dropped_launches:
        until[after < 0] = gaps.ends[after < 0]
    if metadata.skipped_launches:  # work that was not recorded may still be running
        until[idle.after_pause] = gaps.starts[idle.after_pause]
    host_time = Intervals(gaps.starts, until)

    blocked_time, rows = first_come(calls["start_ns"].to_numpy(), calls["end_ns"].to_numpy())
    causes, call_sites = (calls[name].to_numpy()[rows] for name in ("cause", "call_site"))
    blocked, late_ns = _blocked(gaps, host_time, blocked_time, causes, call_sites)

    every, next_sites = np.arange(len(until)), of_work("call_site", after)
    lines = events.line_numbers
    line_pairs = pd.factorize(
        (lines[of_work("call_site", before)] * len(lines) + lines[next_sites]) * 2 + between
    )[0]
    stack_samples = _stack_samples_in(samples, host_time, blocked_time, of_work("thread", after))
    late = _Parts(every, np.full(len(every), LATE), next_sites, late_ns)
    late_of_gaps, late_of_lines = _late_lines(late, line_pairs, stack_samples, lines)

    unknown = _Parts(every, np.full(len(every), UNKNOWN), next_sites, gaps.ends - until)
    main = _largest(_joined(late_of_gaps, blocked, unknown), len(every))
    parts = _joined(late_of_lines, blocked, unknown)
    parts = _rows(parts, np.flatnonzero(parts.time_ns))
    table = pd.DataFrame({"start_ns": gaps.starts, "end_ns": gaps.ends, "late_ns": late_ns})
    table = table.assign(between=between, cause=main.cause, call_site=main.call_site)
    return GapCauses(
        table.assign(process=idle.process, gpu=idle.gpu),
        pd.DataFrame({**parts._asdict(), "between": between[parts.gap]}),
    )


def _blocked(
    gaps: Intervals, host_time: Intervals, blocked_time: Intervals, causes: Rows, call_sites: Rows
) -> tuple[_Parts, Times]:
    """Returns the idle time that blocking calls caused, and the host's other time in each gap."""
    gap, call, time_ns = host_time.overlaps(blocked_time)
    left = host_time.lengths
    np.subtract.at(left, gap, time_ns)
    # A call that waits until the GPU is empty also costs the host its head start, so the next
    # launch is late. The call is charged for that too, up to the time that it waited.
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
    samples: pd.DataFrame, host_time: Intervals, blocked_time: Intervals, next_threads: Times
) -> _StackSamples:
    """The samples taken while the host was late, from the thread that launched next if sampled."""
    since, moments, threads, call_sites = (
        samples[name].to_numpy() for name in ("start_ns", "end_ns", "thread", "call_site")
    )
    gap = host_time.holding(moments)
    wanted = np.append(next_threads, -1)[gap]
    kept = (gap >= 0) & (blocked_time.holding(moments) < 0)
    kept &= (wanted == threads) | ~np.isin(wanted, threads)
    return _StackSamples(gap[kept], call_sites[kept], (moments - since)[kept].clip(min=1))


def _late_lines(
    late: _Parts, line_pairs: Rows, samples: _StackSamples, lines: Rows
) -> tuple[_Parts, _Parts]:
    """Returns two tables of late-launch time: one row for each gap, and one for each Python line.

    Most gaps are too short to hold a stack sample, so gaps between the same two lines pool theirs.
    With none, the line of the next launch stands in.
    """

    def by_line(groups: Rows) -> _StackSamples:
        """In order of group, and lightest first."""
        _, first, same = np.unique(
            groups * len(lines) + lines[samples.call_site],
            return_index=True,
            return_inverse=True,
        )
        weights = np.bincount(same, samples.weight).astype(np.int64)
        order = np.lexsort((weights, groups[first]))
        return _StackSamples(
            samples.gap[first][order], samples.call_site[first][order], weights[order]
        )

    of_pairs, of_gaps = by_line(line_pairs[samples.gap]), by_line(samples.gap)
    pair = line_pairs[of_pairs.gap]
    # Where an index repeats, NumPy keeps the last assignment, which is the heaviest line.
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
