"""A sweep's result, as plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rocnb.analysis.common import STRING
from rocnb.analysis.kernels.regions.declared import rates, shared_peaks
from rocnb.analysis.tuning.calls import RESOURCES, declared_work, main_kernel
from rocnb.analysis.tuning.ranking import Rank, ranked
from rocnb.capture import Capture

WARM_UP = -1  # the round of the calls that are timed before configurations take turns
NO_KERNEL = "It launched no kernel."
_CHANGES = ["change_percent", "change_low_percent", "change_high_percent"]


@dataclass(frozen=True)
class About:
    """A field that is added later needs a default, so that older files still open."""

    sizes: tuple[str, ...] = ()
    device: str | None = None
    simulated: bool = False
    ranked_by: str = "kernel_ns"  # or, where no call launched a kernel, elapsed_ns
    flushed: bool = False
    checked: bool = False
    seconds: float = 0
    interrupted: bool = False
    vague: int = 0  # rows whose intervals were not yet tight
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Results:
    """The two frames have the same rows: size by size, the quickest first."""

    axes: pd.DataFrame
    figures: pd.DataFrame
    about: About


def measure_of(calls: pd.DataFrame) -> str:
    return "kernel_ns" if calls["launches"].any() else "elapsed_ns"


def ranks_of(calls: pd.DataFrame, groups: Sequence[Sequence[int]]) -> dict[int, Rank]:
    """`calls` has each call's `row`, `round` and times. Each group is the rows of one size."""
    found: dict[int, Rank] = {}
    measure = measure_of(calls)
    for group in filter(None, groups):
        own = calls[calls["row"].isin(group)]
        # Warm-up stands in only for a size that an interrupt left with nothing else.
        in_turn = own[own["round"] != WARM_UP]
        own = in_turn if in_turn["row"].nunique() == own["row"].nunique() else own
        rounds = np.unique(own["round"], return_inverse=True)[1]
        times = np.full((rounds.max(initial=0) + 1, len(group)), np.nan)
        times[rounds, pd.Index(group).get_indexer(pd.Index(own["row"]))] = own[measure]
        found.update(zip(group, ranked(times), strict=True))
    return found


def figures(
    calls: pd.DataFrame, ranks: Mapping[int, Rank], first: Capture, errors: Sequence[str | None]
) -> pd.DataFrame:
    """One row for each configuration, in the given order. `first` is the capture of stage 0."""
    rows = pd.RangeIndex(len(errors))
    rank = pd.DataFrame([ranks.get(row, Rank()) for row in rows], columns=Rank._fields)
    calls = calls[calls["row"].isin(rows[rank["time_ns"].notna()])]
    early, of_row = calls[calls["stage"] == 0], calls.groupby("row")
    medians = of_row[["elapsed_ns", "launches"]].median().reindex(rows)
    times = rank[["time_ns", "low_ns", "high_ns"]].set_axis(
        ["kernel_ns", "kernel_low_ns", "kernel_high_ns"], axis=1
    )
    if measure_of(calls) == "kernel_ns":
        times = times.assign(elapsed_ns=medians["elapsed_ns"])
    else:
        times = (times * np.nan).assign(elapsed_ns=rank["time_ns"])
    work = declared_work(first, early).reindex(rows)
    kernel_ns = times["kernel_ns"] * work["share"]
    kernels = pd.DataFrame(
        [main_kernel(first, own) for _, own in early.groupby("row")],
        np.unique(early["row"]),
        ["main_kernel", *RESOURCES],
        dtype=object,
    ).reindex(rows)
    parts = [
        rank[["verdict"]].astype(STRING),
        times.round().astype("Int64"),
        rank[_CHANGES].astype("Float64"),
        rates(work["flops"], work["bytes"], kernel_ns, work["dtype"], shared_peaks(first)),
        kernels.astype({"main_kernel": STRING, **dict.fromkeys(RESOURCES, "Int32")}),
    ]
    return pd.concat(parts, axis=1).assign(
        launches=medians["launches"].round().astype("Int64"),
        calls=of_row.size().reindex(rows, fill_value=0),
        error=pd.array(errors, STRING),
    )
