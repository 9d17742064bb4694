"""What changed for each kernel, and for all of them together."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.analysis.common import STRING, Rows, cached, totals_by
from rocnb.analysis.compare.interval import Change, Series, change
from rocnb.analysis.compare.launches import Mask, launches, rows_of_each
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

    def __init__(self, side: Side, count: int) -> None:
        table = launches(side.capture)
        self.rows = rows_of_each(side.of_launch, count)
        self.durations = table["duration"].to_numpy(float)
        self.flagged = (table["warm_up"] | table["outlier"]).to_numpy()
        self.preparation = table["preparation"].to_numpy()
        self.likenesses = table[["shape", "alike"]].to_numpy(np.intp)
        self.kernels = table["kernel_id"].to_numpy() + 1
        self.grids = table[["grid_x", "grid_y", "grid_z"]].to_numpy(float, na_value=np.nan).prod(1)

    def series(self, rows: Rows, flagged: Mask) -> Series:
        """A warm-up launch or an outlier counts as the mean of similar ones, so totals compare."""
        durations = self.durations[rows]
        for groups in self.likenesses[rows].T if flagged.any() else ():
            others = (
                pd.Series(durations).mask(flagged).groupby(groups, observed=True).transform("mean")
            )
            durations = np.where(flagged & others.notna(), others, durations)
        return Series(durations, self.kernels[rows])


@cached
def _timed(matching: Matching) -> list[_Timed]:
    return [_Timed(side, len(matching.matches)) for side in matching.sides.values()]


def kernel_changes(matching: Matching, work: Work) -> pd.DataFrame:
    """One row for each match, indexed by its number, with the largest total first."""
    count = len(matching.matches)
    old, new = (_figures(side, count) for side in matching.sides.values())
    timed = _timed(matching)
    by = pd.Series([match.by for match in matching.matches], dtype=STRING)
    single = (old["kernels"] <= 1) & (new["kernels"] <= 1)
    per_launch = single & ~by.isin(["operator", "region"])
    changes, notes = [], []
    for number, match in enumerate(matching.matches):
        found = _change(timed, number, per_launch[number]) if match.by else Change()
        # A run with more iterations has larger totals without being any slower.
        uneven = match.by == "region" and match.label in work.uneven_regions
        comparable = per_launch[number] or not (work.same is False or uneven)
        changes.append(found if comparable else Change(found.percent))
        own = list(_doubts(changes[-1], comparable)) if match.by else []
        if match.by and comparable and not per_launch[number] and work.same is None:
            own.append("equal work is assumed")
        if per_launch[number] and _resized(timed, number):
            own.append("other launch sizes")
        notes.append("; ".join(own) or None)
    verdicts = [
        found.verdict if match.by else "added" if kernels else "removed"
        for match, found, kernels in zip(matching.matches, changes, new["kernels"], strict=True)
    ]
    percents = pd.DataFrame(changes, columns=Change._fields, dtype=float).astype("Float64")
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
    old, new = (
        side.series(np.flatnonzero(~side.preparation), side.flagged[~side.preparation])
        for side in timed
    )
    found, flagged = change(old, new, per_launch=False), any(side.flagged.any() for side in timed)
    return Total(old.durations.sum(), new.durations.sum(), found, flagged)


def _change(timed: list[_Timed], number: int, per_launch: bool) -> Change:
    every = [side.rows[number] for side in timed]
    rows = [own[~side.preparation[own]] for side, own in zip(timed, every, strict=True)]
    flagged = [side.flagged[own] for side, own in zip(timed, rows, strict=True)]
    if len(rows[0]) == len(rows[1]):
        # Problem sizes may differ where grids do not, so both runs lose the same positions.
        flagged = [flagged[0] | flagged[1]] * 2
    if any(mask.all() for mask in flagged):
        rows, flagged = every, [np.zeros(len(own), dtype=bool) for own in every]
    series = []
    for side, own, mask in zip(timed, rows, flagged, strict=True):
        whole = side.series(own, mask)
        series.append(_measured(whole.durations, mask) if per_launch else whole)
    return change(*series, per_launch=per_launch)


def _measured(durations: NDArray[np.float64], flagged: Mask) -> Series:
    """Drops replaced durations, which would narrow the interval, but keeps the mean they gave."""
    kept = durations[~flagged]
    if flagged.any() and kept.any():
        kept = kept * (durations.mean() / kept.mean())
    return Series(kept, np.zeros(len(kept), np.intp))  # a kernel's variants count as one


def _doubts(found: Change, comparable: bool) -> Iterator[str]:
    if not comparable:
        yield UNEVEN
    elif np.isnan(found.percent):
        yield "no times of single launches"
    elif np.isnan(found.low):
        yield "too few launches"


def _resized(timed: list[_Timed], number: int) -> bool:
    grids = [side.grids[side.rows[number]] for side in timed]
    known = all(len(own) and not np.isnan(own).any() for own in grids)
    return known and not np.array_equal(np.unique(grids[0]), np.unique(grids[1]))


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
    names = totals_by(parts.dropna(subset="kernel"), ["match", "kernel"], ["total_ns"])
    main = names.sort_values("total_ns", ascending=False).drop_duplicates("match")
    return (
        sums.assign(mean_ns=(sums["total_ns"] / sums["calls"]).round().astype("Int64"))
        .join(resources.groupby("match", observed=True).agg(_RESOURCES))
        .join(main.set_index("match")["kernel"])
    )
