"""Match each collective across ranks, and split its time into transfer and waiting.

A collective's kernel starts when its rank arrives, and ends about when everyone's does. So the
shortest is the transfer, its rank came last, and the rest of the others' time is waiting.
"""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.analysis.common import cached
from rocnb.analysis.ranks.members import members, world_size
from rocnb.analysis.ranks.summary import summary
from rocnb.capture import Capture

# Their senders need not wait for anyone, so the shortest says nothing about who came last.
_ONE_SIDED = re.compile(r"send|recv|broadcast|coalesced$|^_?(reduce|gather|scatter)(_oop)?$")
_EVERYONE = re.compile(r"all_?(reduce|gather|to_?all)|reduce_?scatter")
_BY_ORDER = (
    "The capture has no process groups, so collectives were matched by their order, as if every "
    "rank took part in each."
)


class Matched(NamedTuple):
    """`rows` has `process`, `slot` and `duration_ns`, indexed as the summary's collectives."""

    rows: pd.DataFrame
    obstacle: str | None  # why none can be matched
    notes: list[str]


@cached
def matched(capture: Capture) -> Matched:
    every = summary(capture)["rank_collectives"]
    nothing = every[["process", "duration_ns"]].head(0).assign(slot=0)
    if obstacle := why_incomparable(capture) or _why_unmatchable(every):
        return Matched(nothing, obstacle, [])
    one_sided = [name for name in every["name"].cat.categories if _is_one_sided(name.lower())]
    two_sided = ~every["name"].isin(one_sided)
    # With most ranks absent, those present may well belong to different groups.
    most_present = 2 * len(members(capture)) > world_size(capture)
    usable = every[two_sided & (every["group"].notna() | most_present)]
    if usable.empty:
        return Matched(nothing, _why_none_usable(capture, every, two_sided), [])
    slots, odd = _slots(usable)
    rows = usable[["process", "duration_ns"]].assign(slot=slots)[slots >= 0]
    notes = [_BY_ORDER] if usable["group"].isna().any() else []
    if left := sorted(every["name"][~two_sided].unique()):
        notes.append(f"Not split, since a sender need not wait: {', '.join(left)}.")
    if unmatched := int(two_sided.sum()) - len(rows):
        labels = members(capture)["label"].reindex(odd).dropna().tolist()
        others = " and others" if labels[4:] else ""
        whose = f", on {', '.join(labels[:4])}{others}" if labels else ""
        notes.append(f"{unmatched:,} collective kernels match no other rank's{whose}.")
    if rows.empty:
        return Matched(rows, "no two ranks ran the same collectives", notes)
    return Matched(rows, None, notes)


def why_incomparable(capture: Capture) -> str | None:
    table = members(capture)
    if len(table) < 2:
        return "only one process launched kernels"
    if (twice := table["rank"].dropna().duplicated()).any():
        rank = table["rank"].dropna()[twice].iloc[0]
        return f"several processes are rank {rank}, as when two jobs are opened together"
    if not capture.metadata.has_timeline:
        return "the kernels were replayed for counters, which changes who waits"
    recorded = summary(capture)["rank_steps"]["launches"].sum()
    if recorded < len(capture["dispatches"]) + capture["overflow"]["calls"].sum():
        return "some launches were past the memory budget, and have no times of their own"
    return None


def _why_unmatchable(every: pd.DataFrame) -> str | None:
    if (every.groupby("process")["gpu"].nunique() > 1).any():
        return "a process runs collectives on several GPUs, so it is more than one rank"
    return None


def _why_none_usable(capture: Capture, every: pd.DataFrame, two_sided: Any) -> str | None:
    if every.empty:
        return None
    if not two_sided.any():
        return "the only collectives are sends and broadcasts, in which a sender need not wait"
    return (
        f"only {len(members(capture)):,} of {world_size(capture):,} ranks are here, and the "
        "capture does not say which groups their collectives belong to"
    )


def _is_one_sided(name: str) -> bool:
    return bool(_ONE_SIDED.search(name)) and not _EVERYONE.search(name)


def _slots(usable: pd.DataFrame) -> tuple[NDArray[np.int64], list[int]]:
    """The n-th of a kind in a step is the same on each rank that has the usual number of them.

    Gives a number for each such collective, in order of time, or -1; and the unusual processes.
    """
    processes = usable["process"].to_numpy()
    keys = ["group", "name"]
    if 2 * usable.groupby("step", observed=True)["process"].nunique().max() > len(
        np.unique(processes)
    ):
        keys.append("step")
    series = usable.groupby(keys, dropna=False, sort=False, observed=True).ngroup().to_numpy()
    own = pd.Series(series).groupby([series, processes], observed=True)
    counts = own.size().rename_axis(["series", "process"]).reset_index(name="count")
    votes = counts.groupby(["series", "count"], observed=True).size().reset_index(name="ranks")
    usual = votes.sort_values(["ranks", "count"]).drop_duplicates("series", keep="last")
    usual = usual.set_index("series").sort_index()
    lengths = np.where(usual["ranks"] > 1, usual["count"], 0)
    agrees = own.transform("size").to_numpy() == lengths[series]
    places = (lengths.cumsum() - lengths)[series] + own.cumcount().to_numpy()
    slots = np.full(len(usable), -1)
    slots[agrees] = pd.factorize(places[agrees])[0]
    return slots, np.unique(processes[~agrees]).tolist()


@cached
def split(capture: Capture) -> pd.DataFrame:
    """The matched rows, with `transfer_ns`, `waiting_ns`, `last` and `late_ns`.

    `late_ns` is how long after the median rank this one arrived. The first collective counts for
    none of it, since ranks start recording at different moments.
    """
    rows = matched(capture).rows
    durations, slots = rows["duration_ns"].to_numpy(), rows["slot"].to_numpy()
    order = np.lexsort((durations, slots))
    sizes = np.bincount(slots)
    first = sizes.cumsum() - sizes
    transfer, median = (durations[order[place]][slots] for place in (first, first + sizes // 2))
    last = np.zeros(len(rows), dtype=bool)
    last[order[first]] = True
    opening = ~rows["process"].duplicated() & rows["process"].duplicated(keep=False)
    return rows.assign(
        transfer_ns=transfer,
        waiting_ns=durations - transfer,
        last=last,
        late_ns=np.maximum(median - durations, 0) * ~opening.to_numpy(),
    )
