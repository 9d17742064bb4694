"""Splits each gap in one GPU's work among its causes. docs/host.md gives the rules."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from rocnb.analysis.common import Rows
from rocnb.analysis.host.events import CAUSES, COMPILATION, LATE, NEVER, UNKNOWN, Events
from rocnb.analysis.host.spans import Spans, Times, first_come, uncovered
from rocnb.capture import Metadata

# An idle GPU starts a kernel within this long of its launch. A longer wait is not the host's.
_LAUNCH_LATENCY_NS = 20_000


@dataclass(frozen=True)
class GpuGaps:
    gaps: pd.DataFrame  # start_ns, end_ns, between (two pieces of work), cause, place, late_ns
    parts: pd.DataFrame  # cause, place, time_ns, between; they add up to the gaps
    busy_ns: int


class _Parts(NamedTuple):
    gap: Rows
    cause: Rows
    place: Rows
    time_ns: Times


class _Glances(NamedTuple):
    gap: Rows
    place: Rows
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
    hosts = Spans(gaps.starts, until)

    held, rows = first_come(own.holdups["start_ns"].to_numpy(), own.holdups["end_ns"].to_numpy())
    causes, places = (own.holdups[name].to_numpy()[rows] for name in ("cause", "place"))
    blocked, late_ns = _blocked(gaps, hosts, held, causes, places)

    every, next_places = np.arange(len(until)), of_work("place", after)
    between = (gaps.starts > starts[: len(work)].min()) & (after >= 0)
    lines = own.line_numbers
    sites = pd.factorize(
        (lines[of_work("place", before)] * len(lines) + lines[next_places]) * 2 + between
    )[0]
    glances = _glances_in(own, hosts, held, of_work("thread", after))
    late = _Parts(every, np.full(len(every), LATE), next_places, late_ns)
    late_of_gaps, late_of_lines = _late_lines(late, sites, glances, lines)

    unknown = _Parts(every, np.full(len(every), UNKNOWN), next_places, gaps.ends - until)
    main = _largest(_joined(late_of_gaps, blocked, unknown), len(every))
    parts = _joined(late_of_lines, blocked, unknown)
    parts = _rows(parts, np.flatnonzero(parts.time_ns))
    free = uncovered(starts[: len(work)], ends[: len(work)], *window)[0]
    times = {"start_ns": gaps.starts, "end_ns": gaps.ends, "late_ns": late_ns}
    return GpuGaps(
        pd.DataFrame({**times, "between": between, "cause": main.cause, "place": main.place}),
        pd.DataFrame({**parts._asdict(), "between": between[parts.gap]}),
        window[1] - window[0] - int((free.ends - free.starts).sum()),
    )


def _blocked(
    gaps: Spans, hosts: Spans, held: Spans, causes: Rows, places: Rows
) -> tuple[_Parts, Times]:
    """What the holdups answer for, and how much of the host's part of each gap that leaves."""
    gap, holdup, time_ns = hosts.overlaps(held)
    left = hosts.ends - hosts.starts
    np.subtract.at(left, gap, time_ns)
    # A call that let the GPU run dry also took away the host's head start: as much as it waited.
    draining = held.holding(gaps.starts)
    drained = np.flatnonzero(np.append(causes, COMPILATION)[draining] != COMPILATION)
    began, dry = held.starts[draining[drained]], gaps.starts[drained]
    waited = dry - began - (gaps.time_before(dry) - gaps.time_before(began))
    carried = np.minimum(left[drained], waited)
    left[drained] -= carried
    holdup = np.append(holdup, draining[drained])
    return _Parts(
        np.append(gap, drained), causes[holdup], places[holdup], np.append(time_ns, carried)
    ), left


def _glances_in(own: Events, hosts: Spans, held: Spans, next_threads: Times) -> _Glances:
    """Those where the host was late, on the thread that launched next if that is watched."""
    since, moments, threads, places = (
        own.glances[name].to_numpy() for name in ("start_ns", "end_ns", "thread", "place")
    )
    gap = hosts.holding(moments)
    wanted = np.append(next_threads, -1)[gap]
    kept = (gap >= 0) & (held.holding(moments) < 0)
    kept &= (wanted == threads) | ~np.isin(wanted, threads)
    return _Glances(gap[kept], places[kept], (moments - since)[kept].clip(min=1))


def _late_lines(late: _Parts, sites: Rows, glances: _Glances, lines: Rows) -> tuple[_Parts, _Parts]:
    """Late time with one line for each gap, and again shared out among lines.

    Most gaps are too short to be glanced at, so all between the same two lines pool their glances.
    With none, the line of the next launch stands in.
    """

    def by_line(groups: Rows) -> _Glances:
        """In order of group, and lightest first."""
        _, first, same = np.unique(
            groups * len(lines) + lines[glances.place], return_index=True, return_inverse=True
        )
        weights = np.bincount(same, glances.weight).astype(np.int64)
        order = np.lexsort((weights, groups[first]))
        return _Glances(glances.gap[first][order], glances.place[first][order], weights[order])

    of_sites, of_gaps = by_line(sites[glances.gap]), by_line(glances.gap)
    site = sites[of_sites.gap]
    # Of repeated assignments the last stays, which is the heaviest.
    heaviest = np.full(len(sites), -1)
    heaviest[site] = of_sites.place
    unseen = heaviest[sites] < 0
    places = np.where(unseen, late.place, heaviest[sites])
    places[of_gaps.gap] = of_gaps.place

    totals = np.zeros(len(sites), np.int64)
    np.add.at(totals, sites, late.time_ns)
    shares = (totals[site] * (of_sites.weight / np.bincount(site, of_sites.weight)[site])).astype(
        np.int64
    )
    np.subtract.at(totals, site, shares)
    is_heaviest = heaviest[site] == of_sites.place
    shares[is_heaviest] += totals[site[is_heaviest]]  # what rounding left
    shared = _Parts(of_sites.gap, np.full(len(site), LATE), of_sites.place, shares)
    return late._replace(place=places), _joined(_rows(late, np.flatnonzero(unseen)), shared)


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
