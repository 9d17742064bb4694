"""The public tables `counters` and `metrics`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.common import STRING, cached, text
from rocnb.analysis.counters.machine import Machine, machines
from rocnb.analysis.counters.metrics.compute import ROOFLINE, compute
from rocnb.analysis.counters.metrics.corrections import as_in_workload, caution, corrected
from rocnb.analysis.counters.metrics.definitions import (
    CHANNELS,
    OWN,
    Metric,
    architectures,
    check_ids,
    definitions,
    id_order,
    within,
)
from rocnb.analysis.counters.metrics.own import own_metrics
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
    table, blocks = every_metric(capture), shown_blocks(capture)
    if not blocks or any(within(block, [CHANNELS]) for block in blocks):
        channels = [
            _by_channel(capture, *found) for found in _readings(capture) if found[0].arch.counters
        ]
        table = _in_order(capture, channels, table)
    if not blocks:
        return table
    ids = table["metric_id"].dropna().unique()
    wanted = table["metric_id"].isin([each for each in ids if within(each, [*blocks, OWN])])
    return table[wanted].reset_index(drop=True)


@cached
def counted_metrics(capture: Capture) -> pd.DataFrame:
    """The built-in metrics that have a value, but for those that need no counter."""
    table = every_metric(capture).dropna(subset=["block", "value"])
    archs = {str(machine.arch.name) for machine, _ in _readings(capture) if machine.arch.counters}
    plain = {metric.id for arch in archs for metric in definitions(arch) if not metric.counters}
    return table[~table["metric_id"].isin(plain)]


def shown_blocks(capture: Capture) -> tuple[str, ...]:
    """Empty for all. Counters that were picked by name give whatever metrics they allow."""
    picked = capture.metadata.settings.pmc and not asks_for_counters(capture)
    return () if picked else capture.metadata.blocks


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
    for machine, readings in _readings(capture):
        built_in = definitions(str(machine.arch.name)) if machine.arch.counters else ()
        own = own_metrics(capture.metadata.formulas, machine.arch)
        accumulator = capture.metadata.merged_accumulator
        whole = (as_in_workload(one, accumulator) for one in built_in if not one.by_channel)
        if wanted := [*own, *whole]:
            parts.append(_computed(capture, machine, readings, wanted))
    nothing = pd.DataFrame({name: pd.array([], dtype=kind) for name, kind in _COLUMNS.items()})
    return _in_order(capture, parts, nothing)


@cached
def _readings(capture: Capture) -> list[tuple[Machine, Readings]]:
    """For each kind of GPU, those of the kernels that have no stored metrics."""
    stored = capture["stored_metrics"]
    wanted = (asks_for_counters(capture) or capture.metadata.formulas) and stored.empty
    if capture["counters"].empty and not wanted:
        return []
    untold = ~np.isin(dispatch_kernel_ids(capture), kernel_ids(capture, stored))
    return [
        (machine, Readings(capture, rows[untold[rows]], _fixed_wave_size(machine)))
        for machine, rows in machines(capture)
        if untold[rows].any()
    ]


def _fixed_wave_size(machine: Machine) -> float | None:
    """On the architectures that have no metrics, each kernel chooses its own."""
    return machine.constants.get("wave_size") if machine.arch.counters else None


def _in_order(capture: Capture, parts: list[pd.DataFrame], earlier: pd.DataFrame) -> pd.DataFrame:
    """Adds `parts` to a finished table, with the largest kernel first."""
    if not parts:
        return earlier
    table = pd.concat(parts, ignore_index=True)
    names: dict[str, Any] = kernel_columns(capture, table["kernel_id"].to_numpy(np.intp))
    table = table.assign(**names).reindex(columns=list(_COLUMNS))
    table["caution"] = table["caution"].where(table["value"].fillna(0) != 0)
    table = table.astype(_COLUMNS)
    table = pd.concat([earlier, table], ignore_index=True) if len(earlier) else table
    ranked = pd.Index(kernel_ids_by_name(capture, kernels(capture)))
    rank = ranked.get_indexer(pd.Index(kernel_ids_by_name(capture, table)))
    order = np.argsort(np.where(rank < 0, len(ranked), rank), kind="stable")
    return table.iloc[order].reset_index(drop=True)


def _by_channel(capture: Capture, machine: Machine, readings: Readings) -> pd.DataFrame:
    """Where only the channels' sums were read, each metric has one row, which says so."""
    wanted = [metric for metric in definitions(str(machine.arch.name)) if metric.by_channel]
    split, channels = readings.by_channel({name for one in wanted for name in one.counters})
    if not channels:
        unread = [replace(metric, formula=None) for metric in wanted]
        table = _computed(capture, machine, readings, unread)
        return table.assign(reason="Not collected: the counters of each L2 channel.")
    table = _computed(capture, machine, split, wanted)
    channel = np.tile(np.arange(channels).repeat(len(readings.calls)), len(wanted))
    return table.assign(metric_id=table["metric_id"] + "." + channel.astype(str).astype(object))


def _computed(
    capture: Capture, machine: Machine, readings: Readings, wanted: Sequence[Metric]
) -> pd.DataFrame:
    count = len(readings.kernel_ids)
    results = [
        _WITH_NO_VALUE
        | {"block": metric.block, "metric_id": metric.id, "metric": metric.name}
        | {"unit": metric.unit, "table": metric.table, "kernel_id": readings.kernel_ids}
        | {"caution": metric.caution or caution(machine, metric.block, metric.name)}
        | compute(metric, machine, readings)
        for metric in wanted
    ]

    def column(name: str) -> Any:
        kind = object if _COLUMNS.get(name) == STRING or name == "block" else None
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
