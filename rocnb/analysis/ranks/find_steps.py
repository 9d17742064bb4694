"""The step of each launch: a range that repeats, or failing that its region."""

import re
from collections import Counter, defaultdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rocnb.analysis.common import Rows
from rocnb.analysis.intervals import Times

_COUNTER = re.compile(r"[\s#_:=-]*\d+$")
_STEP = re.compile(r"step|iter|batch", re.IGNORECASE)


class Steps(NamedTuple):
    of_launch: NDArray[Any]  # a label for each launch, None outside any step
    host_ns: dict[str, int]  # by label


class Ranges(NamedTuple):
    """The named ranges of one process, in order of start."""

    names: list[str]
    starts: Times
    ends: Times


def family(name: str) -> str:
    """A range's name without its number."""
    return _COUNTER.sub("", name)


def is_step_name(name: str) -> bool:
    return bool(_STEP.search(name))


def find_steps(ranges: Ranges, launch_ns: Times, regions: NDArray[Any]) -> Steps:
    """For one process. `regions` names the innermost range around each launch."""
    rows = _repeating(ranges, np.sort(launch_ns))
    if rows is None:
        lengths: Counter[str] = Counter()
        for name, length in zip(ranges.names, (ranges.ends - ranges.starts).tolist(), strict=True):
            lengths[name] += length
        return Steps(regions, lengths)
    labels = [ranges.names[row] for row in rows]
    if len(set(labels)) < len(labels):
        labels = [f"{family(name)} {n}" for n, name in enumerate(labels, start=1)]
    starts, ends = ranges.starts[rows], ranges.ends[rows]
    place = np.searchsorted(starts, launch_ns, side="right") - 1
    place[launch_ns > ends[place]] = -1
    host_ns = dict(zip(labels, (ends - starts).tolist(), strict=True))
    return Steps(np.array([*labels, None], object)[place], host_ns)


def _repeating(ranges: Ranges, times: Times) -> Rows | None:
    """Ranges named alike but for a number, one after another, that hold half of the launches."""
    families = {name: family(name) for name in set(ranges.names)}
    members = defaultdict(list)
    for row, name in enumerate(ranges.names):
        members[families[name]].append(row)
    counts = np.searchsorted(times, ranges.ends, "right") - np.searchsorted(times, ranges.starts)
    candidates = []
    for shared_name, rows in members.items():
        named = is_step_name(shared_name)
        if not named and len(rows) == 1:
            continue
        held, starts, ends = counts[rows].sum(), ranges.starts[rows], ranges.ends[rows]
        if 2 * held >= len(times) and (starts[1:] >= ends[:-1]).all():
            candidates.append(((len(rows) > 1, named, held, -len(rows)), rows))
    return np.array(max(candidates, key=lambda one: one[0])[1]) if candidates else None
