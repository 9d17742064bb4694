"""One launch in several files: a copy, a converted run, or a merged trace beside its ranks."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rocnb.capture import Capture
from rocnb.capture.columns import cells
from rocnb.capture.merge import concatenate
from rocnb.capture.schema import Role, tables_of

_BESIDE_LAUNCHES = ("api_calls", "markers", "copies")
_NEVER = np.iinfo(np.int64).max
_EDGES = ("start_ns", "end_ns")


def identity(capture: Capture) -> list[list[Any]]:
    """The pids, the ranks and the hosts of its processes."""
    return [cells(capture.arrays["processes"][name]) for name in ("pid", "rank", "host")]


class Held:
    """What one file holds of a process. Only those of one `scope` can repeat each other."""

    def __init__(self, capture: Capture, scope: Hashable = None, merged: bool = False) -> None:
        self.capture, self.scope, self.merged = capture, scope, merged
        self.times = np.column_stack([capture.arrays["dispatches"][edge] for edge in _EDGES])
        self.is_timed = bool(self.times.any())
        pids, ranks, hosts = (set(own) - {None} for own in identity(capture))
        if merged:  # a merger numbers the ranks itself, and names only the first one's host
            ranks, hosts = set() if pids else ranks, set()
        self.span = int(self.times[:, 0].min(initial=_NEVER)), int(self.times[:, 0].max(initial=0))
        self.identity = pids, ranks, hosts, self._contents()

    def _contents(self) -> set[Hashable]:
        """With no times to go by, only an equal capture repeats it. Totals may be any one's."""
        if self.is_timed:
            return {"timed"}
        if not len(self.times) and self.totals[0]:
            return set()
        tables = (self.capture[name] for name in tables_of(Role.ACTIVITY))
        return {tuple((len(one), str(one.iloc[0].tolist())) for one in tables if len(one))}

    @property
    def totals(self) -> tuple[int, int]:
        totalled = self.capture.arrays["overflow"]
        return (
            len(self.times) + int(totalled["calls"].sum()),
            int(np.diff(self.times).sum() + totalled["total_ns"].sum()),
        )

    @property
    def fullness(self) -> tuple[Any, ...]:
        tables = self.capture.arrays
        sampled, known = bool(tables["samples"]), any(cells(tables["gpus"]["name"]))
        is_original = not self.merged and self.capture.metadata.origin != "rocpd"
        filled = sum(bool(tables[name]) for name in tables_of(Role.EVENT, Role.ACTIVITY))
        return len(self.times), sampled, known, is_original, filled

    def may_be(self, other: "Held") -> bool:
        first, last = other.span
        if self.is_timed and self.merged == other.merged and not first <= self.times[0, 0] <= last:
            return False
        pairs = zip(self.identity, other.identity, strict=True)
        return self.scope == other.scope and all(a & b or not a or not b for a, b in pairs)


def without_repeats(every: Sequence[Held]) -> list[Capture | None]:
    """For each, None if a fuller one has its launches. That one gains what it lacked."""
    kept: list[Held] = []
    # Places in `kept` by each part of an identity, so that not every pair of files is compared.
    having: defaultdict[tuple[int, Any], list[int]] = defaultdict(list)
    for held in sorted(every, key=lambda held: held.fullness, reverse=True):
        choices = [
            [having[kind, value] for value in (*own, None)]
            for kind, own in enumerate(held.identity)
            if own
        ]
        fewest = min(choices, key=lambda own: sum(map(len, own)), default=[range(len(kept))])
        for other in filter(held.may_be, (kept[place] for place in sorted(set().union(*fewest)))):
            if (rows := _rows_in(other, held)) is not None:
                other.capture = _completed(other, held, rows)
                break
        else:
            for kind, own in enumerate(held.identity):
                for value in own or [None]:
                    having[kind, value].append(len(kept))
            kept.append(held)
    chosen = set(map(id, kept))
    return [held.capture if id(held) in chosen else None for held in every]


def _rows_in(whole: Held, part: Held) -> Any:
    """Where `whole` has each launch of `part`, or None unless it has them all."""
    ours, theirs = whole.capture, part.capture
    if len(theirs["samples"]) and ours["samples"].empty:
        return None
    if not part.is_timed:
        if not len(part.times) and part.totals[0]:
            return np.zeros(0, np.intp) if part.totals == whole.totals else None
        same = all(table.equals(ours[name]) for name, table in theirs.tables.items())
        return np.arange(len(part.times)) if same else None
    times = part.times
    if whole.merged != part.merged and len(times) == len(whole.times):
        # A merged trace has lost its ranks' base times.
        calls = (each["dispatches"]["correlation_id"] for each in (ours, theirs))
        if pd.Series.equals(*(own.reset_index(drop=True) for own in calls)):
            times = times + (whole.times[0, 0] - times[0, 0])
    if times[0, 0] not in whole.times[:, 0]:
        return None
    if np.array_equal(times, whole.times):
        rows = np.arange(len(times))
    else:
        rows = _numbered(whole.times).get_indexer(_numbered(times))
    if (rows < 0).any():
        return None
    if ours.metadata.origin != theirs.metadata.origin:  # formats spell and number differently
        return rows
    by_gpu = ours.metadata.origin == "kineto" and whole.merged == part.merged
    facts = ["name", "gpu"] if by_gpu else ["name"]
    same = launch_facts(ours)[facts].to_numpy()[rows] == launch_facts(theirs)[facts].to_numpy()
    return rows if same.all() else None


def launch_facts(capture: Capture) -> pd.DataFrame:
    """What tells a launch from any other, with no missing values."""
    launches = capture["dispatches"].merge(
        capture["symbols"][["process", "symbol_id", "name"]], how="left"
    )
    return launches[["start_ns", "end_ns"]].assign(
        name=launches["name"].astype("string").fillna(""), gpu=launches["gpu"].fillna(-1)
    )


def _numbered(times: Any) -> pd.MultiIndex:
    """Two launches of one file may have the same times."""
    table = pd.DataFrame(times)
    return pd.MultiIndex.from_frame(table.assign(n=table.groupby([0, 1], observed=True).cumcount()))


def _completed(whole: Held, part: Held, rows: Any) -> Capture:
    ours, theirs = whole.capture, part.capture
    if len(ours["processes"]) != 1 or whole.merged or part.merged or not len(rows):
        return ours
    process = ours["processes"]["process"].iloc[0]
    added = {name: theirs[name] for name in _BESIDE_LAUNCHES if ours[name].empty}
    counters = theirs["counters"]
    if len(counters := counters[~counters["counter"].isin(ours["counters"]["counter"].unique())]):
        ours_ids = ours["dispatches"]["dispatch_id"].to_numpy()[rows]
        ids = dict(zip(theirs["dispatches"]["dispatch_id"], ours_ids, strict=True))
        counters = counters.assign(dispatch_id=counters["dispatch_id"].map(ids)).dropna()
        added["counters"] = concatenate([ours["counters"], counters])
    return ours.replace(**{name: table.assign(process=process) for name, table in added.items()})
