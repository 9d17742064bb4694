"""How each kernel's stall reasons and counter metrics changed."""

import pandas as pd

from rocnb.analysis.common import STRING, totals_by
from rocnb.analysis.compare.explains import explanation
from rocnb.analysis.compare.matching import Matching, Side
from rocnb.analysis.counters.tables import metrics
from rocnb.analysis.sampling.samples import stalls
from rocnb.arch.reasons import explain

_SUFFIXES = ("_before", "_after")
# Not the id, which shifts between architectures.
_KEYS = ["match", "block", "table", "metric", "unit", "repeat"]


def stall_changes(matching: Matching, kernels: pd.DataFrame) -> pd.DataFrame:
    """One row for each reason, or across vendors each group, of kernels with reasons in both runs.

    Percentages are of the kernel's samples. Since shares must add up, one can grow while nothing
    got slower, so `time_ns` gives the same share of the kernel's time.
    """
    old, new = (_counts(side, matching.across_vendors) for side in matching.sides.values())
    table = old.merge(new, how="outer", on=["match", "reason", "group"], suffixes=_SUFFIXES)
    table = table[table["match"].isin(set(old["match"]) & set(new["match"]))]
    about = kernels.loc[table["match"]].set_axis(table.index)
    for name, side in matching.sides.items():
        count = table[f"count_{name}"] = table[f"count_{name}"].fillna(0).astype("int64")
        share = count / table["match"].map(side.samples)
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
    return totals_by(table, ["match", "reason", "group"], ["count"])


def metric_changes(matching: Matching, kernels: pd.DataFrame) -> pd.DataFrame:
    """One row for each metric that either run has, of kernels with metrics in both.

    What best explains the change in time comes first.
    Rates do not add up, so a row of several kernels is given those of its largest.
    """
    old, new = (_known(side) for side in matching.sides.values())
    table = old.merge(new, how="outer", on=_KEYS, suffixes=_SUFFIXES)
    table = table[table["match"].isin(set(old["match"]) & set(new["match"]))]
    before, after = table["value_before"], table["value_after"]
    table = table.assign(
        metric_id=table["metric_id_after"].fillna(table["metric_id_before"]),
        change=after - before,
        change_percent=100 * (after - before) / before.abs().mask(before == 0),
    )
    columns = ["match", "block", "metric_id", "metric", "value_before", "value_after", "unit"]
    columns += ["change", "change_percent", "percent_before", "percent_after"]
    table = table.iloc[table["place_after"].fillna(table["place_before"]).argsort().to_numpy()]
    slower = table["match"].map(kernels["change_percent"])
    return in_order(table[columns], kernels, explanation(table, slower))


def _known(side: Side) -> pd.DataFrame:
    table = side.by_kernel(metrics(side.capture))
    source = ["match", "kernel", "variant", "device"]
    table = table.merge(table.drop_duplicates("match")[source], on=source)  # largest first
    repeat = table.groupby(_KEYS[:-1], dropna=False, observed=True).cumcount()
    table = table.assign(repeat=repeat, place=table.index).dropna(subset="value")
    return table[[*_KEYS, "metric_id", "value", "percent", "place"]]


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
