"""How each kernel's stall reasons and counter metrics changed."""

import numpy as np
import pandas as pd

from rocnb.analysis.common import STRING, totals_by
from rocnb.analysis.compare.matching import Matching, Side
from rocnb.analysis.counters.tables import metrics
from rocnb.analysis.sampling.samples import stalls
from rocnb.arch.reasons import explain

_SUFFIXES = ("_before", "_after")
# Not the id, which shifts between architectures.
_KEYS = ["match", "block", "table", "metric", "unit", "repeat"]
# What a programmer changes, with +1 where more of it is slower.
_CAUSES = {
    r"^Coalescing$|Active Threads|Occupancy": -1,
    r"Conflicts?\b|Spill|Unaligned": 1,
}
_TRAFFIC = {r"\bHit\b": -1, r"\bReq|Accesses|Instr|Miss|Atomic": 1}
# A rate or a count of cycles moves because the time did.
_FOLLOWS_TIME = r"(?i)/s\b|cycle|\bns\b"
_FOLLOWS_BY_NAME = r"Utilization|Busy|Stall|IPC|Bandwidth|\bBW\b|OPs|Time|Latency|Active CUs"
_CLEAR = 0.05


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


def explanation(table: pd.DataFrame, slower: "pd.Series[float]") -> "pd.Series[float]":
    """Higher for a cause that moved as the time did, then traffic, then the rest, then rates.

    `slower` is the change in time for each row, of which only the sign counts.
    """
    old, new = (
        table[f"value_{side}"].to_numpy(float, na_value=np.nan) for side in ("before", "after")
    )
    moved = np.nan_to_num((new - old) / (np.abs(old) + np.abs(new)).clip(min=1e-30))
    direction = np.sign(slower.to_numpy(float, na_value=0))

    def has(column: str, pattern: str) -> "np.ndarray[tuple[int], np.dtype[np.bool_]]":
        return table[column].str.contains(pattern, na=False).to_numpy(bool)

    follows = has("unit", _FOLLOWS_TIME) | has("metric", _FOLLOWS_BY_NAME)
    tier = np.where(follows, 1.0, 2.0)
    for rank, names, among in ((3, _TRAFFIC, ~follows), (4, _CAUSES, ~has("unit", "/s"))):
        for pattern, sign in names.items():
            agrees = (sign * moved * direction >= 0) & (np.abs(moved) >= _CLEAR)
            tier[has("metric", pattern) & among & agrees] = rank
    return pd.Series(np.where(moved != 0, 2 * tier + np.abs(moved), 0), table.index)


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
