"""How each kernel's counter metrics changed."""

import pandas as pd

from rocnb.analysis.compare.matching import Matching, Side
from rocnb.analysis.compare.sides import SUFFIXES, in_order
from rocnb.analysis.counters import metrics

# Not the id, which shifts between architectures.
_KEYS = ["match", "block", "table", "metric", "unit", "repeat"]


def metric_changes(matching: Matching, kernels: pd.DataFrame) -> pd.DataFrame:
    """One row for each metric that either run has, of kernels with metrics in both.

    Rates do not add up, so a row of several kernels is given those of its largest.
    """
    old, new = (_known(side) for side in matching.sides.values())
    table = old.merge(new, how="outer", on=_KEYS, suffixes=SUFFIXES)
    table = table[table["match"].isin(set(old["match"]) & set(new["match"]))]
    before, after = table["value_before"], table["value_after"]
    table = table.assign(
        metric_id=table["metric_id_after"].fillna(table["metric_id_before"]),
        change=after - before,
        change_percent=100 * (after - before) / before.abs().mask(before == 0),
    )
    columns = ["match", "block", "metric_id", "metric", "value_before", "value_after", "unit"]
    columns += ["change", "change_percent", "percent_before", "percent_after"]
    return in_order(table[columns], kernels, -table["place_after"].fillna(table["place_before"]))


def _known(side: Side) -> pd.DataFrame:
    table = side.by_kernel(metrics(side.capture))
    source = ["match", "kernel", "variant", "device"]
    table = table.merge(table.drop_duplicates("match")[source], on=source)  # largest first
    repeat = table.groupby(_KEYS[:-1], dropna=False, observed=True).cumcount()
    table = table.assign(repeat=repeat, place=table.index).dropna(subset="value")
    return table[[*_KEYS, "metric_id", "value", "percent", "place"]]
