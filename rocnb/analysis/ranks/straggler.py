"""Which rank holds the others up, and why."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from rocnb.analysis.common import cached
from rocnb.analysis.ranks.members import members
from rocnb.analysis.ranks.summary import summary
from rocnb.analysis.ranks.tables import ranks
from rocnb.analysis.ranks.waiting import matched
from rocnb.capture import Capture

Cause = Literal["slower_kernels", "more_work", "late_host"]

_APART = 3  # times as late as the median rank
_NOTABLE = 0.02  # of the time from a rank's first kernel to its last
# Without collectives nothing makes ranks equal, so it takes a wide margin over the median.
_MORE_KERNEL_TIME = 1.2
_MORE_STEP_TIME = 1.5


@dataclass(frozen=True)
class Straggler:
    process: int
    others: list[int]  # processes that are about as late, such as the rest of a slow host
    late_ns: int  # against the median rank
    by_collectives: bool
    cause: Cause | None  # None where launches were left out, since any of them may be the cause
    # Its extra time, against the median of the ranks that are on time.
    slower_ns: int
    more_work_ns: int
    idle_ns: int | None
    kernel: str | None  # the one that accounts for most of the extra time


@cached
def straggler(capture: Capture) -> Straggler | str:
    """The straggler, or the reason that none is named."""
    if obstacle := matched(capture).obstacle:
        return obstacle
    table = ranks(capture).set_index("process")
    by_collectives = len(matched(capture).rows) > 0
    if not by_collectives and not _one_job(capture):
        return (
            "these processes have no ranks or collectives, and are not known to have run together"
        )
    late = _late_by_collectives(table) if by_collectives else _late_by_load(capture, table)
    behind = late[(late > 0) & (late >= late.max() / 2)].sort_values(ascending=False, kind="stable")
    if behind.empty or 2 * len(behind) > len(late):
        return "no rank stands out from the others"
    process, *others = behind.index.tolist()
    peers = table.drop(behind.index)
    times = table[["idle_ns", "copy_ns"]].astype(float)
    beyond = times.loc[process] - times.loc[peers.index].median(skipna=False)
    known = pd.notna(beyond["idle_ns"])
    excess = _kernel_excess(summary(capture)["rank_kernels"], process, peers.index)
    slower, more = excess["slower"].sum(), excess["more"].sum() + max(beyond["copy_ns"], 0)
    # One lag shows in every collective until the ranks meet, so it need not add up to `late`.
    on_gpu = slower + more >= max(
        min(behind.iloc[0] / 4, beyond["idle_ns"]), peers["kernel_ns"].median() / 100, 1
    )
    column = "slower" if slower > more else "more"
    adds = excess[column][excess[column] > max(slower, more) / 4]
    name = adds.idxmax() if known and on_gpu and len(adds) else None
    cause: Cause = "late_host" if not on_gpu else "slower_kernels" if slower > more else "more_work"
    return Straggler(
        process=process,
        others=others,
        late_ns=int(behind.iloc[0]),
        by_collectives=by_collectives,
        cause=cause if known else None,
        slower_ns=round(slower),
        more_work_ns=round(more),
        idle_ns=round(beyond["idle_ns"]) if known else None,
        kernel=name if isinstance(name, str) else None,
    )


def _one_job(capture: Capture) -> bool:
    """Without ranks, all must have worked at some one moment, which takes one machine's clock."""
    table = members(capture)
    if table["rank"].notna().all():
        return True
    edges = {"start_ns": "min", "end_ns": "max"}
    recorded = capture["processes"].set_index("process")[list(edges)]
    worked = capture["dispatches"].groupby("process").agg(edges).astype("Int64")
    spans = worked.reindex(table.index).fillna(recorded)
    if table["host"].nunique() > 1 or spans.isna().any(axis=None):
        return False
    return bool(spans["start_ns"].max() < spans["end_ns"].min())


def _late_by_collectives(table: pd.DataFrame) -> "pd.Series[float]":
    late = table["late_ns"].dropna().astype(float)
    usual = late.quantile(0.5, interpolation="lower")
    return late.where((late >= _APART * usual) & (late >= _NOTABLE * table["span_ns"].median()), 0)


def _late_by_load(capture: Capture, table: pd.DataFrame) -> "pd.Series[float]":
    """Kernel time beyond the median rank's; failing that, time in the steps that all ranks have."""
    steps = summary(capture)["rank_steps"].dropna(subset="host_ns")
    shared = steps[
        steps.groupby("step", observed=True)["process"].transform("size") == len(members(capture))
    ]
    step_ns = shared.groupby("process")["host_ns"].sum()
    for load, factor in ((table["kernel_ns"], _MORE_KERNEL_TIME), (step_ns, _MORE_STEP_TIME)):
        usual = float(load.astype(float).quantile(0.5, interpolation="lower"))
        late = (load - usual).where(load > factor * usual, 0).astype(float)
        if late.any():
            break
    return late


def _kernel_excess(kernels: pd.DataFrame, process: int, peers: "pd.Index[int]") -> pd.DataFrame:
    """By kernel, the extra time that comes from `more` launches or work-items, and the rest."""
    columns = ["calls", "total_ns", "work_items"]
    own = (
        kernels[kernels["process"] == process]
        .groupby("name", dropna=False, observed=True)[columns]
        .median()
    )
    of_peers = kernels[kernels["process"].isin(peers)].groupby("name", dropna=False, observed=True)[
        columns
    ]
    usual = of_peers.median()[2 * of_peers.size() >= len(peers)]
    own, usual = own.astype(float).align(usual.astype(float))
    extra = own["total_ns"].fillna(0) - usual["total_ns"].fillna(0)
    work = (own["work_items"] / usual["work_items"]).fillna(own["calls"] / usual["calls"])
    explained = np.clip((work - 1) * usual["total_ns"], extra.clip(upper=0), extra.clip(lower=0))
    more = explained.fillna(extra)  # all of a kernel that only one side runs
    return pd.DataFrame({"more": more, "slower": extra - more})
