"""The public tables `counters` and `metrics`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.common import STRING, Rows, cached, text
from rocnb.analysis.counters.compute import ROOFLINE, compute
from rocnb.analysis.counters.corrections import caution, corrected
from rocnb.analysis.counters.definitions import (
    architectures,
    check_ids,
    definitions,
    id_order,
    within,
)
from rocnb.analysis.counters.machine import Machine, machines
from rocnb.analysis.counters.readings import Readings
from rocnb.analysis.kernels.distortion import counter_rows
from rocnb.analysis.kernels.ids import (
    dispatch_kernel_ids,
    kernel_columns,
    kernel_ids,
    kernel_ids_by_name,
)
from rocnb.analysis.kernels.tables import kernels
from rocnb.capture import Capture

_COLUMNS: dict[str, Any] = {
    "kernel": STRING,
    "block": "Int64",
    **dict.fromkeys(("metric_id", "metric"), STRING),
    "value": "Float64",
    "unit": STRING,
    **dict.fromkeys(("peak", "percent"), "Float64"),
    "reason": STRING,
    **dict.fromkeys(("launches", "covered"), "Int64"),
    **dict.fromkeys(("combined", "distorted"), "boolean"),
    **dict.fromkeys(("min", "max"), "Float64"),
    **dict.fromkeys(("peak_kind", "table", "device"), STRING),
    "variant": "Int32",
    "caution": STRING,
}
_WITH_NO_VALUE = {"launches": 0, "covered": 0, "combined": False, "distorted": False} | (
    dict.fromkeys(("value", "min", "max"), np.nan)
)
_RATE_OR_TIME = r"(?i)/s$|bps$|^ns$"


@cached
def counters(capture: Capture) -> pd.DataFrame:
    """One row for each launch and each counter read during it."""
    raw = capture["counters"]
    names = kernel_columns(
        capture, np.append(dispatch_kernel_ids(capture), -1)[counter_rows(capture)]
    )
    return pd.DataFrame(
        {
            "dispatch_id": raw["dispatch_id"],
            "kernel": names["kernel"],
            "counter": text(raw["counter"]),
            "value": raw["value"],
            "process": raw["process"],
            "variant": names["variant"],
        },
        copy=False,
    )


@cached
def metrics(capture: Capture) -> pd.DataFrame:
    """One row for each kernel and metric of the chosen blocks, the largest kernel first."""
    table, blocks = every_metric(capture), capture.metadata.blocks
    if not blocks:
        return table
    ids = table["metric_id"].dropna().unique()
    wanted = table["metric_id"].isin([each for each in ids if within(each, blocks)])
    return table[wanted].reset_index(drop=True)


def asks_for_counters(capture: Capture) -> bool:
    return any(not within(block, ("0", "1", "21")) for block in capture.metadata.blocks)


def check_blocks(capture: Capture) -> None:
    """Refuse a dotted id that names nothing for this capture's GPUs."""
    archs = {machine.arch.name for machine, _ in machines(capture) if machine.arch.counters}
    ids = [metric.id for arch in archs or architectures() for metric in definitions(str(arch))]
    stored = capture["stored_metrics"]["metric_id"].dropna().unique().tolist()
    dotted = [block for block in capture.metadata.blocks if "." in block]
    check_ids(dotted, stored or ids, " in this profile")


@cached
def every_metric(capture: Capture) -> pd.DataFrame:
    """Whatever the blocks, since one block's counters also give some metrics of others."""
    parts = [*_stored(capture)]
    if len(capture["counters"]) or (asks_for_counters(capture) and not parts):
        told = np.unique(kernel_ids(capture, capture["stored_metrics"]))
        for machine, rows in machines(capture):
            untold = rows[~np.isin(dispatch_kernel_ids(capture)[rows], told)]
            if machine.arch.counters and len(untold):
                parts.append(_computed(capture, machine, untold))
    if not parts:
        return pd.DataFrame({name: pd.array([], dtype=kind) for name, kind in _COLUMNS.items()})
    table = pd.concat(parts, ignore_index=True)
    ranked = pd.Index(kernel_ids_by_name(capture, kernels(capture)))
    rank = ranked.get_indexer(pd.Index(table["kernel_id"]))
    table = table.iloc[np.argsort(np.where(rank < 0, len(ranked), rank), kind="stable")]
    names: dict[str, Any] = kernel_columns(capture, table["kernel_id"].to_numpy(np.intp))
    table = table.assign(**names).reindex(columns=list(_COLUMNS))
    table["caution"] = table["caution"].where(table["value"].fillna(0) != 0)
    return table.astype(_COLUMNS).reset_index(drop=True)


def _computed(capture: Capture, machine: Machine, rows: Rows) -> pd.DataFrame:
    readings = Readings(capture, rows)
    count = len(readings.kernel_ids)
    results = [
        _WITH_NO_VALUE
        | {"block": metric.block, "metric_id": metric.id, "metric": metric.name}
        | {"unit": metric.unit, "table": metric.table, "kernel_id": readings.kernel_ids}
        | {"caution": caution(machine, metric.block, metric.name)}
        | compute(metric, machine, readings)
        for metric in definitions(str(machine.arch.name))
    ]

    def column(name: str) -> Any:
        kind = object if _COLUMNS.get(name) == STRING else None
        parts = [np.broadcast_to(np.asarray(each[name], kind), count) for each in results]
        return pd.Series(np.concatenate(parts), dtype=kind)

    table = pd.DataFrame({name: column(name) for name in results[0]})
    return table.assign(
        percent=100 * table["value"] / table["peak"],
        distorted=table["distorted"] & table["value"].notna() & bool(len(capture["counters"])),
        device=machine.name,
    )


def _stored(capture: Capture) -> Iterator[pd.DataFrame]:
    """An analysis database has no counters. Its metrics keep its own ids, names and units."""
    raw = capture["stored_metrics"]
    if raw.empty:
        return
    table = pd.DataFrame(
        {
            **{name: text(raw[name]) for name in ("metric_id", "metric", "unit", "table")},
            **{name: raw[name] for name in ("value", "peak")},
            "percent": raw["percent"].fillna(100 * raw["value"] / raw["peak"].replace(0, None)),
            "kernel_id": kernel_ids(capture, raw),
            "device": capture.metadata.device,
        }
    )
    if raw["process"].nunique() > 1:
        table = _over_processes(table, _launches_of(capture, raw))
    block = pd.to_numeric(table["metric_id"].str.extract(r"^(\d{1,4})\b")[0]).astype("Int64")
    kind = np.where(block.fillna(-1) == ROOFLINE, "measured", "theoretical")
    table = table.assign(
        block=block,
        peak_kind=pd.Series(kind).where(table["peak"].notna()),
        reason=table["value"].isna().map({True: "The database gives no average for it."}),
        distorted=table["unit"].str.contains(_RATE_OR_TIME, na=False) & table["value"].notna(),
    )
    if len(kinds := machines(capture)) == 1:
        table = corrected(table, kinds[0][0])
    ids = table["metric_id"].fillna("")
    order = pd.Index(sorted(ids.unique(), key=id_order)).get_indexer(pd.Index(ids))
    yield table.iloc[np.argsort(order, kind="stable")]


def _launches_of(capture: Capture, rows: pd.DataFrame) -> Any:
    keys = ["process", "symbol_id"]
    counts = (
        capture["dispatches"].groupby(keys, observed=True).size().rename("launches").reset_index()
    )
    return rows[keys].merge(counts, how="left")["launches"].fillna(1).to_numpy(float)


def _over_processes(table: pd.DataFrame, launches: Any) -> pd.DataFrame:
    """One row for a kernel that several workloads ran, each weighing by its launches."""
    numbers = ["value", "peak", "percent"]
    keys = [table[name] for name in table if name not in numbers]
    totals, weights = (
        part.mul(launches, axis=0)
        .groupby(keys, dropna=False, sort=False, observed=True)
        .sum(min_count=1)
        for part in (table[numbers], table[numbers] * 0 + 1)
    )
    return (totals / weights).reset_index()
