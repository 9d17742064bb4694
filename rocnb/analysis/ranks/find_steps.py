"""The step of each launch: a range that repeats, or failing that its region."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_COUNTER = re.compile(r"[\s#_:=-]*\d+$")
_STEP = re.compile(r"step|iter|batch", re.IGNORECASE)


class Steps(NamedTuple):
    of_launch: Any  # a label for each launch, missing outside any step
    host_ns: "pd.Series[int]"  # by label, in order of time


def family(name: str) -> str:
    """A range's name without its number."""
    return _COUNTER.sub("", name)


def is_step_name(name: str) -> bool:
    return bool(_STEP.search(name))


def find_steps(ranges: pd.DataFrame, launch_ns: NDArray[np.int64], regions: Any) -> Steps:
    """For one process. `regions` names the innermost range around each launch."""
    ranges = ranges.dropna(subset="name").sort_values("start_ns", kind="stable")
    names = ranges["name"].astype(object)
    own = _repeating(ranges, names, np.sort(launch_ns))
    if own is None:
        lengths = (
            (ranges["end_ns"] - ranges["start_ns"]).groupby(names, sort=False, observed=True).sum()
        )
        return Steps(regions, lengths[lengths.index.isin(pd.Series(regions).dropna().unique())])
    labels = names[own.index].tolist()
    if len(set(labels)) < len(labels):
        labels = [f"{family(name)} {n}" for n, name in enumerate(labels, start=1)]
    starts, ends = own["start_ns"].to_numpy(), own["end_ns"].to_numpy()
    place = np.searchsorted(starts, launch_ns, side="right") - 1
    place[launch_ns > ends[place]] = -1
    return Steps(
        pd.Categorical.from_codes(place, pd.Index(labels)), pd.Series(ends - starts, labels)
    )


def _repeating(ranges: pd.DataFrame, names: Any, times: NDArray[np.int64]) -> pd.DataFrame | None:
    """Ranges named alike but for a number, one after another, that hold half of the launches."""
    families = names.map({name: family(name) for name in names.unique()})
    all_starts, all_ends = ranges["start_ns"].to_numpy(), ranges["end_ns"].to_numpy()
    candidates = []
    for shared_name, rows in ranges.groupby(families, sort=False, observed=True).indices.items():
        starts, ends = all_starts[rows], all_ends[rows]
        held = (np.searchsorted(times, ends, side="right") - np.searchsorted(times, starts)).sum()
        named = is_step_name(str(shared_name))
        if (named or len(rows) > 1) and 2 * held >= len(times) and (starts[1:] >= ends[:-1]).all():
            candidates.append(((len(rows) > 1, named, held, -len(rows)), rows))
    return ranges.iloc[max(candidates, key=lambda one: one[0])[1]] if candidates else None
