"""What changed for each kernel, and for all of them together."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.analysis.common import STRING, Rows, cached, distinct_rows, largest_first
from rocnb.analysis.compare.interval import Change, Series, changes
from rocnb.analysis.compare.launches import Mask, launches
from rocnb.analysis.compare.matching import Matching, Side
from rocnb.analysis.compare.work import Work
from rocnb.analysis.kernels.occupancy import kernels_with_occupancy

# Of several kernels or variants in one row, the worst stands for all.
_RESOURCES = {
    **dict.fromkeys(("vgprs", "agprs", "sgprs", "spills", "lds_bytes", "scratch_bytes"), "max"),
    "occupancy": "min",
}
UNEVEN = "the runs did different amounts of work"
_FIGURES = ("calls", "total_ns", "mean_ns", *_RESOURCES, "warm_up", "outliers", "flagged_ns")


class Total(NamedTuple):
    before_ns: float
    after_ns: float
    change: Change
    flagged: bool  # whether any launch was left out or replaced, as warm-up or an outlier


class _Timed:
    """One side's launches, by match."""

    def __init__(self, side: Side) -> None:
        table = launches(side.capture)
        self.matches = side.of_launch
        self.durations = table["duration"].to_numpy(float)
        self.flagged = (table["warm_up"] | table["outlier"]).to_numpy()
        self.preparation = table["preparation"].to_numpy()
        self.likenesses = table[["shape", "alike"]].to_numpy(np.intp)
        self.kernels = table["kernel_id"].to_numpy() + 1
        self.grids = table[["grid_x", "grid_y", "grid_z"]].to_numpy(float, na_value=np.nan).prod(1)

    def series(self, rows: Rows, flagged: Mask, groups: Rows) -> Series:
        """A warm-up launch or an outlier counts as the mean of similar ones, so totals compare."""
        durations = self.durations[rows]
        for likeness in self.likenesses[rows].T if flagged.any() else ():
            others = _means(durations, ~flagged, distinct_rows([groups, likeness])[0])
            durations = np.where(flagged & ~np.isnan(others), others, durations)
        return Series(durations, self.kernels[rows], groups)


def _means(values: NDArray[np.float64], counted: Mask, groups: Rows) -> NDArray[np.float64]:
    """For each row, the mean of its group's `counted` values, or NaN."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.bincount(groups, values * counted) / np.bincount(groups, counted))[
            groups
        ]


@cached
def _timed(matching: Matching) -> list[_Timed]:
    return [_Timed(side) for side in matching.sides.values()]


def kernel_changes(matching: Matching, work: Work) -> pd.DataFrame:
    """One row for each match, indexed by its number, with the largest total first."""
    count = len(matching.matches)
    old, new = (_figures(side, count) for side in matching.sides.values())
    timed = _timed(matching)
    by = pd.Series([match.by for match in matching.matches], dtype=STRING)
    single = (old["kernels"] <= 1) & (new["kernels"] <= 1)
    per_launch = (single & ~by.isin(["operator", "region"])).to_numpy(bool)
    measured, resized = _changes(timed, per_launch), _resized(timed, count)
    judged, notes = [], []
    for number, (match, found) in enumerate(zip(matching.matches, measured, strict=True)):
        # A run with more iterations has larger totals without being any slower.
        uneven = match.by == "region" and match.label in work.uneven_regions
        comparable = per_launch[number] or not (work.same is False or uneven)
        judged.append(found if comparable else Change(found.percent))
        own = list(_doubts(judged[-1], comparable)) if match.by else []
        if match.by and comparable and not per_launch[number] and work.same is None:
            own.append("equal work is assumed")
        if per_launch[number] and resized[number]:
            own.append("other launch sizes")
        notes.append("; ".join(own) or None)
    verdicts = [
        found.verdict if match.by else "added" if kernels else "removed"
        for match, found, kernels in zip(matching.matches, judged, new["kernels"], strict=True)
    ]
    percents = pd.DataFrame(judged, columns=Change._fields, dtype=float).astype("Float64")
    table = pd.DataFrame(
        {
            "kernel": matching.labels(range(count)),
            "verdict": pd.array(verdicts, dtype=STRING),
            "change_percent": percents["percent"],
            "low_percent": percents["low"],
            "high_percent": percents["high"],
            "per": pd.array(np.where(per_launch, "launch", "run"), dtype=STRING),
            "lost_ns": _lost(old, new, percents["percent"], by.notna()),
            **{
                f"{name}_{side}": figures[name]
                for name in (*_FIGURES, "kernel")
                for side, figures in (("before", old), ("after", new))
            },
            "matched_by": by,
            "note": pd.array(notes, dtype=STRING),
        }
    )
    largest = np.maximum(old["total_ns"].to_numpy(), new["total_ns"].to_numpy())
    return table.iloc[np.argsort(-largest, kind="stable")]


def total_change(matching: Matching) -> Total:
    """Of all kernel time, added and removed kernels included."""
    sides = matching.sides.values()
    if any(len(side.capture["overflow"]) for side in sides):
        old_ns, new_ns = (side.parts["total_ns"].sum() for side in sides)
        found = Change(100 * (new_ns / old_ns - 1)) if old_ns and new_ns else Change()
        return Total(old_ns, new_ns, found, flagged=False)
    timed = _timed(matching)
    kept = [np.flatnonzero(~side.preparation) for side in timed]
    old, new = (
        side.series(rows, side.flagged[rows], np.zeros_like(rows))
        for side, rows in zip(timed, kept, strict=True)
    )
    [found] = changes(old, new, np.array([False]))
    flagged = any(side.flagged.any() for side in timed)
    return Total(old.durations.sum(), new.durations.sum(), found, flagged)


def _changes(timed: list[_Timed], per_launch: Mask) -> list[Change]:
    """One for each match."""

    def counts(side: _Timed, chosen: Mask) -> Rows:
        return np.bincount(side.matches[chosen], minlength=len(per_launch))

    orders = [np.argsort(side.matches, kind="stable") for side in timed]
    flags = [side.flagged.copy() for side in timed]
    # Problem sizes may differ where grids do not, so both runs lose the same positions.
    even = np.equal(*(counts(side, ~side.preparation) for side in timed))
    old, new = (
        order[(even[side.matches] & ~side.preparation)[order]]
        for side, order in zip(timed, orders, strict=True)
    )
    flags[0][old] = flags[1][new] = flags[0][old] | flags[1][new]
    # Where that would leave a run with none, every launch counts as it is.
    left = (counts(side, ~side.preparation & ~own) for side, own in zip(timed, flags, strict=True))
    whole = np.minimum(*left) == 0
    series = []
    for side, order, flagged in zip(timed, orders, flags, strict=True):
        rows = order[(whole[side.matches] | ~side.preparation)[order]]
        groups = side.matches[rows]
        flagged = flagged[rows] & ~whole[groups]
        series.append(_measured(side.series(rows, flagged, groups), flagged, per_launch[groups]))
    return changes(series[0], series[1], per_launch)


def _measured(series: Series, flagged: Mask, per_launch: Mask) -> Series:
    """Drops replaced durations, which would narrow the interval, but keeps the mean they gave."""
    durations, kernels, groups = series
    kept = ~(flagged & per_launch)
    if not kept.all():
        given, left = (_means(durations, own, groups) for own in (np.ones_like(kept), kept))
        durations = durations * np.divide(given, left, out=np.ones(len(left)), where=left > 0)
    # A kernel's variants count as one.
    return Series(durations[kept], np.where(per_launch, 0, kernels)[kept], groups[kept])


def _doubts(found: Change, comparable: bool) -> Iterator[str]:
    if not comparable:
        yield UNEVEN
    elif np.isnan(found.percent):
        yield "no times of single launches"
    elif np.isnan(found.low):
        yield "too few launches"


def _resized(timed: list[_Timed], count: int) -> Mask:
    """For each match, whether all sizes are known, and one run has one that the other lacks."""
    matches = np.concatenate([side.matches for side in timed])
    grids = np.concatenate([side.grids for side in timed])
    sizes, first = distinct_rows([matches, grids])
    resized, known = np.zeros(count, bool), np.ones(count, bool)
    for side, own in zip(timed, np.split(sizes, [len(timed[0].grids)]), strict=True):
        resized[matches[first[np.bincount(own, minlength=len(first)) == 0]]] = True
        known &= np.bincount(side.matches, minlength=count) > 0
    known[matches[np.isnan(grids)]] = False
    return resized & known


def _lost(old: pd.DataFrame, new: pd.DataFrame, percent: Any, matched: Any) -> Any:
    """The time that the run after would save if this row ran as it did before."""
    old_ns, new_ns = (side["total_ns"] - side["flagged_ns"] for side in (old, new))
    lost = (new_ns * percent / (100 + percent)).where(matched, new_ns - old_ns)
    return lost.round().astype("Int64")


def _figures(side: Side, count: int) -> pd.DataFrame:
    """Counts are 0, and the rest is missing, for a match that this side lacks."""
    parts, own = side.parts, launches(side.capture)
    flags = pd.DataFrame(
        {
            "warm_up": own["warm_up"],
            "outliers": own["outlier"],
            "flagged_ns": own["duration"] * (own["warm_up"] | own["outlier"]),
        }
    )
    by_match = parts.groupby("match", observed=True)
    sums = (
        by_match[["calls", "total_ns"]]
        .sum()
        .join(flags.groupby(side.of_launch, observed=True).sum())
    )
    sums["kernels"] = by_match["kernel"].nunique(dropna=False)
    sums = sums.reindex(range(count)).fillna(0).astype("int64")
    # Variants that ran only while autotuning say nothing about the kernel that was chosen.
    chosen = parts[(parts["steady_ns"] > 0) | (by_match["steady_ns"].transform("sum") == 0)]
    resources = chosen[["match", "kernel", "variant"]].merge(
        kernels_with_occupancy(side.capture), on=["kernel", "variant"]
    )
    named = parts.dropna(subset="kernel")
    same, first = distinct_rows([named["match"], named["kernel"]])
    order = largest_first(np.bincount(same, named["total_ns"]))
    main = named.take(first[order]).drop_duplicates("match")
    return (
        sums.assign(mean_ns=(sums["total_ns"] / sums["calls"]).round().astype("Int64"))
        .join(resources.groupby("match", observed=True).agg(_RESOURCES))
        .join(main.set_index("match")["kernel"])
    )
