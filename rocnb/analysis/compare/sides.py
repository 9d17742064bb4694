"""What the tables of stalls, lines and metrics share."""

import pandas as pd

from rocnb.analysis.compare.matching import Side
from rocnb.analysis.kernels.identity import kernel_columns
from rocnb.analysis.sampling.samples import kernel_samples

SUFFIXES = ("_before", "_after")


def samples_by_match(side: Side) -> "pd.Series[int]":
    totals = kernel_samples(side.capture)
    names = kernel_columns(side.capture, totals.index.to_numpy(int))
    table = side.by_kernel(pd.DataFrame({**names, "count": totals.to_numpy()}))
    return table.groupby("match", observed=True)["count"].sum()


def in_order(
    table: pd.DataFrame, kernels: pd.DataFrame, weight: "pd.Series[float]"
) -> pd.DataFrame:
    """Rows in the order of their kernels and then by falling weight, with `match` as a name."""
    place = kernels.index.get_indexer(pd.Index(table["match"]))
    keys = pd.DataFrame({"place": place, "weight": -weight}, table.index)
    table = table.loc[keys.sort_values(["place", "weight"], kind="stable").index]
    names = kernels.loc[table["match"], "kernel"].array
    table = table.drop(columns="match").reset_index(drop=True)
    table.insert(0, "kernel", names)
    return table
