"""How each kernel's stall reasons changed."""

import pandas as pd

from rocnb.analysis.common import STRING
from rocnb.analysis.compare.matching import Matching, Side
from rocnb.analysis.compare.sides import SUFFIXES, in_order, samples_by_match
from rocnb.analysis.sampling.samples import stalls
from rocnb.arch.reasons import explain


def stall_changes(matching: Matching, kernels: pd.DataFrame) -> pd.DataFrame:
    """One row for each reason, or across vendors each group, of kernels with reasons in both runs.

    Percentages are of the kernel's samples. Since shares must add up, one can grow while nothing
    got slower, so `time_ns` gives the same share of the kernel's time.
    """
    old, new = (_counts(side, matching.across_vendors) for side in matching.sides.values())
    table = old.merge(new, how="outer", on=["match", "reason", "group"], suffixes=SUFFIXES)
    table = table[table["match"].isin(set(old["match"]) & set(new["match"]))]
    about = kernels.loc[table["match"]].set_axis(table.index)
    for name, side in matching.sides.items():
        count = table[f"count_{name}"] = table[f"count_{name}"].fillna(0).astype("int64")
        share = count / table["match"].map(samples_by_match(side))
        time_ns = about[f"mean_ns_{name}"].where(
            about["per"] == "launch", about[f"total_ns_{name}"]
        )
        table[f"percent_{name}"] = 100.0 * share
        table[f"time_ns_{name}"] = (share * time_ns).round().astype("Int64")
    table["change_points"] = table["percent_after"] - table["percent_before"]
    return in_order(table, kernels, table[["percent_before", "percent_after"]].max(axis=1))


def _counts(side: Side, by_group: bool) -> pd.DataFrame:
    table = side.by_kernel(stalls(side.capture))
    table["group"] = pd.array([explain(reason).group for reason in table["reason"]], dtype=STRING)
    if by_group:
        table["reason"] = table["group"]
    return table.groupby(["match", "reason", "group"], as_index=False, observed=True)[
        ["count"]
    ].sum()
