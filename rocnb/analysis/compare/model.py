"""How each operator and each module changed. These match even where every kernel is another."""

import json
from typing import Any

import pandas as pd

from rocnb.analysis.common import STRING
from rocnb.analysis.model.modules import modules
from rocnb.analysis.model.operators import operator_details
from rocnb.capture import Capture

_TIMES = ["launches", "kernel_ns", "host_ns"]
_INPUTS = {"aten::mm": 2, "aten::bmm": 2, "aten::addmm": 5, "aten::baddbmm": 5}


def operator_changes(before: Capture, after: Capture) -> pd.DataFrame:
    """By operator and shapes, so that a change of precision keeps its row."""
    keys = ["operator", "shapes"]

    def totals(capture: Capture) -> pd.DataFrame:
        table = operator_details(capture)
        shapes = map(_without_output, table["operator"].fillna(""), table["shapes"])
        groups = table.assign(shapes=pd.array(list(shapes), STRING)).groupby(
            keys, dropna=False, observed=True, sort=False
        )
        table = groups[["calls", *_TIMES]].sum().join(groups["dtypes"].first()).reset_index()
        return (
            table
            if table["host_ns"].any()
            else table.assign(host_ns=pd.array([None] * len(table), "Int64"))
        )

    return _joined(totals(before), totals(after), keys)


def _without_output(operator: str, shapes: Any) -> Any:
    """Compiled code passes a product its output too, as a last argument."""
    count = _INPUTS.get(operator)
    return json.dumps(json.loads(shapes)[:count]) if count and pd.notna(shapes) else shapes


def module_changes(before: Capture, after: Capture) -> pd.DataFrame:
    """By folded path, so that a module which was replaced by another class keeps its row."""

    def totals(capture: Capture) -> pd.DataFrame:
        groups = modules(capture).groupby("module", observed=True, sort=False)
        return (
            groups[[*_TIMES, "self_ns"]]
            .sum(min_count=1)
            .join(groups["class"].first())
            .reset_index()
        )

    table = _joined(totals(before), totals(after), ["module"])
    # Those that one run lacks come last: a compiled model shows none of its inner modules.
    unmatched = table[["launches_before", "launches_after"]].isna().any(axis=1)
    return table.iloc[unmatched.to_numpy().argsort(kind="stable")].reset_index(drop=True)


def _joined(old: pd.DataFrame, new: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """The largest change first. That is of kernel time or, with no kernels, of time on the CPU."""
    time = "kernel_ns" if old["launches"].any() or new["launches"].any() else "host_ns"
    old, new = (
        one.astype(dict.fromkeys(one.select_dtypes("number"), "Int64")) for one in (old, new)
    )
    table = old.merge(new, how="outer", on=keys, suffixes=("_before", "_after"))
    was, now = table[f"{time}_before"], table[f"{time}_after"]
    table["change_ns"] = now.fillna(0) - was.fillna(0)
    table["change_percent"] = 100 * (now - was) / was.mask(was == 0)
    return table.sort_values(
        "change_ns", key=abs, ascending=False, kind="stable", ignore_index=True
    )
