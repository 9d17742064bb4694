"""How much of the time in collectives is hidden behind compute, and how fast they move data."""

from typing import Any

import pandas as pd

from rocnb.analysis.common import cached, table_of
from rocnb.analysis.intervals import first_come
from rocnb.analysis.ranks.summary import collective_launches
from rocnb.capture import Capture

# How often each byte crosses a rank's link, in units of (n - 1) / n, as in nccl-tests.
_CROSSINGS = {"allreduce": 2, "allgather": 1, "reducescatter": 1, "alltoall": 1}
_ONCE = "broadcast|reduce|send|recv"


@cached
def communication(capture: Capture) -> pd.DataFrame:
    """For each GPU that ran collectives: its compute, and their overlapped and exposed time."""
    raw, rows = capture["dispatches"], []
    collective = collective_launches(capture)
    if collective.any() and capture.metadata.has_timeline:
        starts, ends = raw["start_ns"].to_numpy(), raw["end_ns"].to_numpy()
        groups: Any = raw.groupby(["process", "gpu"], dropna=False, observed=True).indices
        for (process, gpu), own in groups.items():
            if not collective[own].any():
                continue
            talk, work = (
                first_come(starts[part], ends[part])[0]
                for part in (own[collective[own]], own[~collective[own]])
            )
            both = int(talk.overlaps(work)[2].sum())
            rows.append((process, gpu, work.lengths.sum(), both, talk.lengths.sum() - both))
    types = {"process": "int32", "gpu": "Int16"}
    types |= dict.fromkeys(("compute_ns", "overlapped_ns", "exposed_ns"), "int64")
    return table_of(rows, types)


def bus_rates(collectives: pd.DataFrame, transfer_ns: "pd.Series[Any]") -> "pd.Series[Any]":
    """Bus bandwidth in bytes a second. Where no transfer was told from waiting, both count."""
    ranks = collectives["group_size"].astype("Float64")
    codes, distinct = collectives["name"].factorize(use_na_sentinel=False)
    names = pd.Series(distinct, dtype="string").str.lower().str.replace("_", "")
    crossings = names.str.extract(f"({'|'.join(_CROSSINGS)})")[0].map(_CROSSINGS).astype("Float64")
    once = crossings.isna() & names.str.contains(_ONCE, na=False)
    crossings = crossings.iloc[codes].set_axis(ranks.index)
    once = once.iloc[codes].set_axis(ranks.index)
    factor = (crossings * (ranks - 1) / ranks).mask(once, 1).mask((ranks < 2).fillna(False))
    seconds = transfer_ns.fillna(collectives["duration_ns"]).astype("Float64") / 1e9
    rates: pd.Series[Any] = collectives["bytes"] * factor / seconds.where(seconds > 0)
    return rates
