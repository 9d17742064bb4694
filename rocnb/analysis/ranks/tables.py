"""The public tables of ranks, steps and collectives."""

import numpy as np
import pandas as pd

from rocnb.analysis.common import cached, take, text
from rocnb.analysis.kernels.ids import distinct_kernels, kernel_ids
from rocnb.analysis.model.communication import bus_rates
from rocnb.analysis.ranks.members import members
from rocnb.analysis.ranks.summary import is_collective, summary
from rocnb.analysis.ranks.waiting import split
from rocnb.capture import Capture

_TIMES = ["launches", "kernel_ns", "collective_ns"]


@cached
def ranks(capture: Capture) -> pd.DataFrame:
    """One row for each process that launched kernels. `kernel_ns` leaves out the collectives."""
    tables, table = summary(capture), members(capture)
    totals = tables["rank_totals"].set_index("process").astype("Int64")
    times = pd.concat([tables["rank_steps"][["process", *_TIMES]], _past_the_budget(capture)])
    waits = (
        split(capture)
        .groupby("process")
        .agg(
            transfer_ns=("transfer_ns", "sum"),
            waiting_ns=("waiting_ns", "sum"),
            late_ns=("late_ns", "sum"),
            matched=("last", "size"),
            shortest=("last", "sum"),
        )
    )
    joined = (
        table[["rank", "host"]].join(times.groupby("process").sum()).join(waits.astype("Int64"))
    )
    joined = joined.join(totals)
    return joined.assign(process=joined.index).reset_index(drop=True)


def _past_the_budget(capture: Capture) -> pd.DataFrame:
    """A reduced process's totals are in its summary already."""
    overflow = capture["overflow"]
    overflow = overflow[~overflow["process"].isin(capture["rank_totals"]["process"])]
    of_kernel = np.array([*map(is_collective, distinct_kernels(capture)["kernel"]), False])
    collective = of_kernel[kernel_ids(capture, overflow)]
    return overflow[["process"]].assign(
        launches=overflow["calls"],
        kernel_ns=overflow["total_ns"] * ~collective,
        collective_ns=overflow["total_ns"] * collective,
    )


@cached
def steps(capture: Capture) -> pd.DataFrame:
    """One row for each rank and step or region. `step` is missing for launches outside any."""
    tables, known = summary(capture), members(capture)
    raw, rows = tables["rank_steps"], split(capture)
    step = tables["rank_collectives"]["step"][rows.index]
    waits = (
        rows.groupby([rows["process"], step], dropna=False, observed=True)["waiting_ns"]
        .sum()
        .reset_index()
    )
    table = raw.assign(step=text(raw["step"])).merge(
        waits.assign(step=text(waits["step"])).astype({"waiting_ns": "Int64"}), how="left"
    )
    place = known.index.get_indexer(pd.Index(table["process"]))
    table["rank"] = take(known["rank"], place)
    columns = ["rank", "step", *_TIMES, "waiting_ns", "host_ns", "process"]
    return table.iloc[np.argsort(place, kind="stable")][columns].reset_index(drop=True)


@cached
def collectives(capture: Capture) -> pd.DataFrame:
    """One row for each rank's part in a collective. Equal `collective` numbers are one operation.

    That number, and the split into transfer and waiting, are missing where none was matched.
    """
    raw, known = summary(capture)["rank_collectives"], members(capture)
    parts = split(capture)[["slot", "transfer_ns", "waiting_ns"]].astype("Int64").reindex(raw.index)
    return pd.DataFrame(
        {
            "collective": parts["slot"],
            "rank": take(known["rank"], known.index.get_indexer(pd.Index(raw["process"]))),
            **{name: text(raw[name]) for name in ("name", "step", "group")},
            **{name: raw[name] for name in ("group_size", "bytes", "duration_ns")},
            **{name: parts[name] for name in ("transfer_ns", "waiting_ns")},
            "process": raw["process"],
            "bus_bytes_per_s": bus_rates(raw, parts["transfer_ns"]),
        }
    )
