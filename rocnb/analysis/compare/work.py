"""Whether two runs did the same amount of work, without which their totals do not compare."""

from typing import NamedTuple

import pandas as pd

from rocnb.analysis.common import named
from rocnb.analysis.compare.matching import Matching
from rocnb.analysis.kernels.regions import regions
from rocnb.analysis.ranks.find_steps import family, is_step_name


class Work(NamedTuple):
    same: bool | None  # None where nothing tells
    steps: str = ""  # how the counts of steps differ, if they do
    uneven_regions: frozenset[str] = frozenset()  # entered more or less often

    @property
    def difference(self) -> str:
        return f"The runs did different amounts of work{self.steps and ': '}{self.steps}."


def amount_of_work(matching: Matching) -> Work:
    """By the count of steps, or else by the launches of the kernels that both runs have."""
    old, new = (regions(side.capture).dropna(subset="name") for side in matching.sides.values())
    counts = old.merge(new, on="name")
    uneven = frozenset(counts["name"][counts["count_x"] != counts["count_y"]])
    same = None
    if steps := _steps(old, new):
        name, before, after = steps
        if before != after:
            return Work(False, f"{before:,} of {named(name)} before, {after:,} after", uneven)
        if before > 1:  # a single range may hold a loop of any length
            return Work(True, "", uneven)
    calls = [
        side.parts.groupby("match", observed=True)["calls"].sum()
        for side in matching.sides.values()
    ]
    by_name = [number for number, match in enumerate(matching.matches) if match.by == "name"]
    if by_name:
        same = bool(2 * (calls[0][by_name] != calls[1][by_name]).sum() <= len(by_name))
    return Work(same, "", uneven)


def _steps(old: pd.DataFrame, new: pd.DataFrame) -> tuple[str, int, int] | None:
    """The range of both runs that is most like a step, and its count in each."""
    shared = _families(old).add_suffix("_old").join(_families(new).add_suffix("_new"), how="inner")
    shared["repeats"] = shared[["count_old", "count_new"]].max(axis=1) > 1
    shared["step"] = [is_step_name(name) for name in shared.index]
    shared["held"] = shared["kernel_ns_old"] + shared["kernel_ns_new"]
    # Ranges inside a single step are its parts, and an optimisation may change their number.
    likely = shared[shared["repeats"] | shared["step"].astype(bool)].sort_values(
        ["step", "repeats", "held", "count_old"], ascending=[False, False, False, True]
    )
    if likely.empty:
        return None
    return likely.index[0], int(likely["count_old"].iloc[0]), int(likely["count_new"].iloc[0])


def _families(table: pd.DataFrame) -> pd.DataFrame:
    """Only those in which kernels ran, or may have."""
    sums = table.groupby(table["name"].map(family).astype(object), observed=True)
    totals = sums[["count", "kernel_ns", "launches"]].sum(min_count=1)
    return totals[totals["launches"].fillna(1) > 0].fillna(0)
