"""When the GPU had nothing to do, and why."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.common import STRING, cached, take
from rocnb.analysis.host.causes import GpuGaps, gpu_gaps
from rocnb.analysis.host.events import CAUSES, Events, events
from rocnb.analysis.ranks.summary import is_reduced
from rocnb.analysis.source import locations
from rocnb.capture import Capture

_CALL_SITE = ["python_file", "python_line", "operator"]
_NO_GAPS = dict.fromkeys(
    ("start_ns", "end_ns", "late_ns", "time_ns", "cause", "call_site"), np.int64
)


def has_gpu_work(capture: Capture) -> bool:
    return bool(len(capture["dispatches"]) or len(capture["copies"]))


def why_no_idle(capture: Capture) -> str:
    """A sentence if there was GPU work but not all of it is here, so that its gaps are unknown."""
    metadata = capture.metadata
    if not has_gpu_work(capture):
        return ""
    if not metadata.has_timeline:
        return "Idle time is unknown, because these times come from several runs."
    if metadata.filtered or not metadata.settings.traces("kernel_dispatch"):
        return "Idle time is unknown, because some launches were left out."
    if is_reduced(capture):
        return "Idle time is unknown, because some processes were reduced on a cluster."
    if len(capture["overflow"]):
        return "Idle time is unknown, because the memory budget was spent."
    return ""


@cached
def gpu_usage(capture: Capture) -> pd.DataFrame:
    """`busy_ns` and `idle_ns` of each GPU, as each process saw it. A pause is not idle time."""
    rows = [
        (process, gpu, own.busy_ns, int(own.parts["time_ns"].sum()))
        for process, gpu, own in _by_gpu(capture)
    ]
    types = {"process": "int32", "gpu": "Int16", "busy_ns": "int64", "idle_ns": "int64"}
    return pd.DataFrame(rows, columns=list(types)).astype(types)


def recorded_span(capture: Capture, process: Any) -> tuple[int | None, int | None]:
    """When one process was recorded. A file does not say."""
    processes = capture["processes"]
    if processes["start_ns"].notna().any():
        own = processes.loc[processes["process"] == process, ["start_ns", "end_ns"]].dropna()
        return (
            (int(own["start_ns"].iloc[0]), int(own["end_ns"].iloc[0])) if len(own) else (None, None)
        )
    # Each machine has a clock of its own, so the span of a run on several means nothing.
    if processes["host"].nunique() > 1:
        return None, None
    return capture.metadata.start_ns, capture.metadata.end_ns


@cached
def may_share_a_gpu(capture: Capture) -> bool:
    """Whether rows of `gpu_usage` may be one GPU, so that they count processes and not GPUs."""
    rows = (
        gpu_usage(capture)
        .merge(capture["processes"][["process", "host"]], how="left")
        .merge(
            capture["gpus"][["process", "gpu", "bus_address"]].drop_duplicates(["process", "gpu"]),
            how="left",
        )
    )
    # Each process numbers the GPUs that it sees.
    key = "bus_address" if rows["bus_address"].notna().all() else "gpu"
    return bool(rows.drop_duplicates(["process", key]).duplicated(["host", key]).any())


@cached
def idle(capture: Capture) -> pd.DataFrame:
    """Each cause's share of the idle time of all GPUs, largest first."""
    times = (
        idle_parts(capture)
        .groupby("cause", observed=True)["time_ns"]
        .sum()
        .sort_values(ascending=False)
    )
    return pd.DataFrame(
        {
            "cause": pd.array(times.index.tolist(), dtype=STRING),
            "time_ns": times.to_numpy(np.int64),
            "percent": (100 * times / max(times.sum(), 1)).to_numpy(float),
        }
    )


@cached
def idle_lines(capture: Capture) -> pd.DataFrame:
    """Idle time for each cause, line and operator, largest first."""
    parts = idle_parts(capture).groupby(
        ["cause", *_CALL_SITE], dropna=False, as_index=False, observed=True
    )
    table = (
        parts[["time_ns"]]
        .sum()
        .sort_values("time_ns", ascending=False, kind="stable", ignore_index=True)
    )
    table["percent"] = 100 * table["time_ns"] / max(table["time_ns"].sum(), 1)
    return table.assign(location=python_locations(capture, table))


@cached
def idle_parts(capture: Capture) -> pd.DataFrame:
    """`between` is false before a GPU's first work and after its last."""
    parts = _stacked([own.parts for _, _, own in _by_gpu(capture)])
    call_sites = events(capture).call_sites
    keys = {name: call_sites[name].array.take(parts["call_site"].to_numpy()) for name in _CALL_SITE}
    named = pd.DataFrame(
        {**keys, **{name: parts[name] for name in ("cause", "between", "time_ns")}}
    )
    totals = named.groupby(
        [*_CALL_SITE, "cause", "between"], dropna=False, observed=True, as_index=False
    ).sum()
    return totals.assign(cause=_named(totals["cause"])).astype(
        dict.fromkeys(("python_file", "operator"), STRING)
    )


@cached
def raw_gaps(capture: Capture) -> pd.DataFrame:
    stacked = _stacked(
        [own.gaps.assign(process=process, gpu=gpu) for process, gpu, own in _by_gpu(capture)]
    )
    return stacked.reindex(columns=[*stacked.columns.union(["process", "gpu"])])


@cached
def gaps(capture: Capture) -> pd.DataFrame:
    """Each stretch of idle time, longest first, with its main cause and where that was."""
    raw, call_sites = raw_gaps(capture), events(capture).call_sites
    table = pd.DataFrame(
        {
            "gpu": raw["gpu"].astype("Int16"),
            "start_ns": raw["start_ns"],
            "end_ns": raw["end_ns"],
            "duration_ns": raw["end_ns"] - raw["start_ns"],
            "cause": _named(raw["cause"]),
            **{name: take(call_sites[name], raw["call_site"].to_numpy()) for name in _CALL_SITE},
            "process": raw["process"].astype("int32"),
        }
    )
    return table.sort_values("duration_ns", ascending=False, kind="stable", ignore_index=True)


def python_locations(capture: Capture, table: pd.DataFrame) -> "pd.Series[str]":
    """Missing where the line is."""
    lines = pd.DataFrame({"file": table["python_file"], "line": table["python_line"]})
    return pd.Series(locations(capture, lines), table.index).where(lines["file"].notna())


def _named(causes: "pd.Series[int]") -> pd.api.extensions.ExtensionArray:
    return pd.array(list(CAUSES), dtype=STRING).take(causes.to_numpy())


def _stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    empty = pd.DataFrame(columns=[*_NO_GAPS, "between"]).astype({**_NO_GAPS, "between": bool})
    return pd.concat(tables, ignore_index=True) if tables else empty


@cached
def _by_gpu(capture: Capture) -> list[tuple[int, int | None, GpuGaps]]:
    if not has_gpu_work(capture) or why_no_idle(capture):
        return []
    return list(_each_gpu(capture, events(capture)))


def _each_gpu(capture: Capture, every: Events) -> Iterator[tuple[int, int | None, GpuGaps]]:
    metadata = capture.metadata
    for process, work in every.work.groupby("process"):
        blocking_calls, stack_samples, pauses = (
            table[table["process"] == process]
            for table in (every.blocking_calls, every.stack_samples, capture["pauses"])
        )
        span = recorded_span(capture, process)
        window = span[0] or int(work["start_ns"].min()), span[1] or int(work["end_ns"].max())
        # Work on an unknown GPU may have been on any.
        for gpu in work["gpu"].dropna().unique().tolist() or [None]:
            on_gpu = work[work["gpu"].isna() | work["gpu"].isin([gpu])]
            own = dataclasses.replace(
                every, work=on_gpu, blocking_calls=blocking_calls, stack_samples=stack_samples
            )
            yield int(work["process"].iloc[0]), gpu, gpu_gaps(own, pauses, window, metadata)
