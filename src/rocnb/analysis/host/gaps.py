"""Splits each gap in one GPU's work among its causes. docs/host.md gives the rules."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rocnb.analysis.common import Rows
from rocnb.analysis.host.events import COMPILATION, LATE, NEVER, UNKNOWN, Events
from rocnb.analysis.host.spans import Spans, Times, first_come, uncovered
from rocnb.capture import Metadata

# An idle GPU starts a kernel within this long of its launch. A longer wait is not the host's.
_LAUNCH_LATENCY_NS = 20_000


@dataclass(frozen=True)
class GpuGaps:
    gaps: pd.DataFrame  # start_ns, end_ns, between (two pieces of work), cause, place, late_ns
    parts: pd.DataFrame  # cause, place, time_ns, between; they add up to the gaps
    busy_ns: int


def gpu_gaps(
    own: Events, pauses: pd.DataFrame, window: tuple[int, int], metadata: Metadata
) -> GpuGaps:
    """`own` has the work of one GPU, and the host events of its process."""
    work = own.work
    starts, ends = (np.append(work[edge], pauses[edge]) for edge in ("start_ns", "end_ns"))
    gaps, before, after = uncovered(starts, ends, *window)
    after_pause = before >= len(work)
    before, after = (np.where(rows < len(work), rows, -1) for rows in (before, after))

    def of_work(column: str, rows: Rows, otherwise: int) -> Times:
        return np.append(work[column], otherwise)[rows]

    submitted = of_work("submitted_ns", after, NEVER)
    hosts_until = (
        np.maximum(submitted, gaps.starts - _LAUNCH_LATENCY_NS) + _LAUNCH_LATENCY_NS
    ).clip(max=gaps.ends)
    if not metadata.dropped_launches:
        hosts_until[after < 0] = gaps.ends[after < 0]
    if metadata.skipped_launches:  # work that was not recorded may still be running
        hosts_until[after_pause] = gaps.starts[after_pause]
    hosts = Spans(gaps.starts, hosts_until)

    held, rows = first_come(own.holdups["start_ns"].to_numpy(), own.holdups["end_ns"].to_numpy())
    causes, places = (own.holdups[name].to_numpy()[rows] for name in ("cause", "place"))
    gap, holdup, time_ns = hosts.overlaps(held)
    late = hosts_until - gaps.starts
    np.subtract.at(late, gap, time_ns)
    # A call that let the GPU run dry also took away the host's head start: as much as it waited.
    draining = held.holding(gaps.starts)
    drained = np.flatnonzero(
        (draining >= 0) & (np.append(causes, COMPILATION)[draining] != COMPILATION)
    )
    began = held.starts[draining[drained]]
    waited = (
        gaps.starts[drained]
        - began
        - gaps.time_before(gaps.starts[drained])
        + gaps.time_before(began)
    )
    carried = np.minimum(late[drained], waited)
    late[drained] -= carried
    gap, holdup = np.append(gap, drained), np.append(holdup, draining[drained])

    next_place = of_work("place", after, -1)
    between = (gaps.starts > work["start_ns"].min()) & (after >= 0)
    sites = pd.DataFrame(
        {
            "from": _line_keys(own, of_work("place", before, -1)),
            "to": _line_keys(own, next_place),
            "between": between,
        }
    )
    frame = pd.DataFrame(
        {
            "site": sites.groupby(list(sites)).ngroup(),
            "between": between,
            "place": next_place,
            "time_ns": late,
        }
    )
    late_places, late_parts = _late_lines(
        frame, _glances_in(own, hosts, held, of_work("thread", after, -1))
    )

    every = np.arange(len(late))
    others = pd.DataFrame(
        {
            "gap": np.append(gap, every),
            "cause": np.append(causes[holdup], np.full(len(late), UNKNOWN)),
            "place": np.append(places[holdup], next_place),
            "time_ns": np.concatenate([time_ns, carried, gaps.ends - hosts_until]),
        }
    )
    late_of_gaps = pd.DataFrame(
        {"gap": every, "cause": LATE, "place": late_places, "time_ns": late}
    )
    main = _largest(pd.concat([late_of_gaps, others], ignore_index=True))
    parts = pd.concat(
        [
            late_parts.assign(cause=LATE),
            others.assign(between=between[others["gap"]]).drop(columns="gap"),
        ]
    )
    times = {"start_ns": gaps.starts, "end_ns": gaps.ends, "between": between, "late_ns": late}
    free = uncovered(starts[: len(work)], ends[: len(work)], *window)[0]
    return GpuGaps(
        pd.DataFrame(
            {**times, "cause": main["cause"].to_numpy(), "place": main["place"].to_numpy()}
        ),
        parts[parts["time_ns"] > 0],
        window[1] - window[0] - int((free.ends - free.starts).sum()),
    )


def _line_keys(own: Events, places: Rows) -> Times:
    files = own.places["python_file"].cat.codes.to_numpy(np.int64)[places]
    keys: Times = files * 2**32 + own.places["python_line"].array.take(places).to_numpy(
        np.int64, na_value=0
    )
    return keys


def _glances_in(own: Events, hosts: Spans, held: Spans, next_threads: Times) -> pd.DataFrame:
    """Those where the host was late, on the thread that launched next if that is watched."""
    glances = own.glances
    moments, threads = glances["end_ns"].to_numpy(), glances["thread"].to_numpy()
    gap = hosts.holding(moments)
    wanted = np.append(next_threads, -1)[gap]
    kept = (
        (gap >= 0) & (held.holding(moments) < 0) & ((wanted == threads) | ~np.isin(wanted, threads))
    )
    places = glances["place"].to_numpy()[kept]
    weights = (glances["end_ns"] - glances["start_ns"]).to_numpy()[kept]
    return pd.DataFrame(
        {
            "gap": gap[kept],
            "line": _line_keys(own, places),
            "place": places,
            "weight": weights.clip(min=1),
        }
    )


def _late_lines(gaps: pd.DataFrame, glances: pd.DataFrame) -> tuple[Rows, pd.DataFrame]:
    """Each gap's line, and the late time of each line.

    Most gaps are too short to be glanced at, so all between the same two lines pool their glances.
    With none, the line of the next launch stands in.
    """
    sites = gaps["site"].to_numpy()
    glances = glances.assign(site=sites[glances["gap"]])

    def shares(key: str) -> pd.DataFrame:
        lines = glances.groupby([key, "line"], as_index=False).agg(
            place=("place", "first"), weight=("weight", "sum")
        )
        return lines.sort_values([key, "weight"], kind="stable")

    by_site, by_gap = shares("site"), shares("gap")
    of_site = np.full(sites.max(initial=0) + 1, -1)
    # The heaviest line of each comes last, and so is the one that stays.
    of_site[by_site["site"]] = by_site["place"]
    unseen = of_site[sites] < 0
    places = np.where(unseen, gaps["place"], of_site[sites])
    places[by_gap["gap"]] = by_gap["place"]

    totals = gaps.groupby("site").agg(total=("time_ns", "sum"), between=("between", "first"))
    shared = by_site.join(totals, on="site")
    weights = shared.groupby("site")["weight"]
    so_far = (
        (weights.cumsum() / weights.transform("sum") * shared["total"]).round().astype(np.int64)
    )
    shared["time_ns"] = so_far - so_far.groupby(shared["site"]).shift(fill_value=0)
    columns = ["place", "time_ns", "between"]
    return places, pd.concat([gaps.loc[unseen, columns], shared[columns]])


def _largest(parts: pd.DataFrame) -> pd.DataFrame:
    """For each gap in turn, the longest part of its main cause."""
    gap, cause, time_ns = (parts[name].to_numpy() for name in ("gap", "cause", "time_ns"))
    totals = np.zeros((gap.max(initial=-1) + 1, UNKNOWN + 1), np.int64)
    np.add.at(totals, (gap, cause), time_ns)
    rows = np.flatnonzero(cause == totals.argmax(axis=1)[gap])
    rows = rows[np.argsort(time_ns[rows], kind="stable")]
    longest = np.zeros(len(totals), np.intp)
    longest[gap[rows]] = rows
    return parts.iloc[longest]
