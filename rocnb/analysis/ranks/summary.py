"""What the straggler view needs of each process, which is all that a reduced capture keeps."""

import re
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.common import cached, durations, rows_in, take
from rocnb.analysis.gaps import process_idle_ns
from rocnb.analysis.intervals import uncovered
from rocnb.analysis.kernels.ids import dispatch_kernel_ids, distinct_kernels, kernel_ids
from rocnb.analysis.kernels.regions import launch_regions
from rocnb.analysis.ranks.find_steps import find_steps
from rocnb.capture import Capture, conform
from rocnb.capture.merge import concatenate

TABLES = ("rank_totals", "rank_kernels", "rank_steps", "rank_collectives")

# RCCL, NCCL and MSCCL, and the all-reduce of vLLM and SGLang.
_COLLECTIVE = re.compile(r"^(?:void )?(?:[nr]ccl|msccl)|cross_device_reduce")
_OPERATION = re.compile(r"allreduce|allgather|reducescatter|alltoall|broadcast|sendrecv")
_PYTORCH_RANGE = "nccl:"
_KEPT = ("processes", "gpus", "symbols")
_REDUCED = (
    "Reduced on a cluster to kernel totals, steps and collectives. For a timeline, copies, "
    "samples or counters, open one rank's file without the client."
)


@cached
def summary(capture: Capture) -> dict[str, pd.DataFrame]:
    """The tables named in `TABLES`, for processes that were reduced and those that were not."""
    parts = {name: [capture[name]] for name in TABLES}
    if len(capture["dispatches"]):
        markers, copies = capture["markers"].query("kind != 'mark'"), capture["copies"]
        ranges_of, copies_of = (table.groupby("process").indices for table in (markers, copies))
        for process, own in _launches(capture).groupby("process"):
            ranges = markers.iloc[ranges_of.get(process, [])]
            pauses = capture["pauses"][capture["pauses"]["process"] == process]
            tables = _of_process(own, ranges, copies.iloc[copies_of.get(process, [])], pauses)
            tables[0]["idle_ns"] = _idle_ns(capture, process)
            for name, table in zip(TABLES, tables, strict=True):
                parts[name].append(conform(name, table.assign(process=process)))
    return {name: concatenate(own) if own[1:] else own[0] for name, own in parts.items()}


def reduced(capture: Capture) -> Capture:
    """Each kernel's exact totals and the summary, and nothing that grows with the launches."""
    raw = capture["dispatches"]
    duration = durations(raw)
    keys = ["process", "symbol_id", "gpu"]
    launches = raw[keys].assign(calls=1, total_ns=duration, min_ns=duration, max_ns=duration)
    totals = (
        pd.concat([launches, capture["overflow"]])
        .groupby(keys, dropna=False, as_index=False, observed=True)
        .agg({"calls": "sum", "total_ns": "sum", "min_ns": "min", "max_ns": "max"})
    )
    kept = {name: capture[name] for name in _KEPT}
    symbols = capture["symbols"]
    used = symbols[rows_in(totals, symbols, "symbol_id") >= 0]
    # Some formats give a kernel's memory only with each launch.
    memory = ["lds_bytes", "scratch_bytes"]
    largest = raw[memory].groupby(dispatch_kernel_ids(capture), observed=True).max()
    of_used = largest.reindex(kernel_ids(capture, used)).set_axis(used.index)
    kept["symbols"] = used.assign(**{name: of_used[name].fillna(used[name]) for name in memory})
    built = Capture.build(capture.metadata, overflow=totals, **kept, **summary(capture))
    return built.with_notes(_REDUCED)


def _idle_ns(capture: Capture, process: Any) -> int | None:
    """None if launches are absent, since they would pass for idle time."""
    metadata = capture.metadata
    totalled, paused = (
        capture[name]["process"].eq(process).any() for name in ("overflow", "pauses")
    )
    left_out = metadata.filtered or totalled or (paused and metadata.skipped_launches)
    return process_idle_ns(capture, process) if metadata.has_timeline and not left_out else None


def is_collective(name: Any) -> bool:
    return isinstance(name, str) and _COLLECTIVE.search(name) is not None


def _launches(capture: Capture) -> pd.DataFrame:
    raw, described = capture["dispatches"], capture["collectives"]
    kernel_id, about = dispatch_kernel_ids(capture), rows_in(described, raw, "dispatch_id")
    names = distinct_kernels(capture)["kernel"]
    by_name = np.array([*map(is_collective, names), False])[kernel_id]
    grid = raw[["grid_x", "grid_y", "grid_z"]].to_numpy(float, na_value=np.nan)
    return raw[["process", "gpu", "start_ns", "end_ns"]].assign(
        launch_ns=raw["launch_ns"].fillna(raw["start_ns"]).astype("int64"),
        duration_ns=durations(raw),
        kernel=take(names, kernel_id),
        region=launch_regions(capture),
        work_items=grid.prod(axis=1),
        collective=by_name | (about >= 0),
        **{name: take(described[name], about) for name in ("name", "group", "group_size", "bytes")},
    )


def _of_process(
    own: pd.DataFrame, ranges: pd.DataFrame, copies: pd.DataFrame, pauses: pd.DataFrame
) -> list[Any]:
    steps = find_steps(ranges, own["launch_ns"].to_numpy(), own["region"].array)
    collective = own["collective"]
    own = own.assign(
        step=steps.of_launch,
        kernel_ns=own["duration_ns"] * ~collective,
        collective_ns=own["duration_ns"] * collective,
    )
    by_step = own.groupby("step", dropna=False, observed=True).agg(
        launches=("kernel_ns", "size"),
        kernel_ns=("kernel_ns", "sum"),
        collective_ns=("collective_ns", "sum"),
        first_ns=("launch_ns", "min"),
    )
    by_step = by_step.sort_values("first_ns").drop(columns="first_ns").reset_index()
    by_step["host_ns"] = steps.host_ns.reindex(by_step["step"].astype(object)).astype("Int64").array
    by_kernel = own[~collective].groupby("kernel", dropna=False, observed=True)
    kernels = by_kernel.agg(calls=("kernel_ns", "size"), total_ns=("kernel_ns", "sum"))
    work_items = by_kernel["work_items"]
    kernels["work_items"] = work_items.sum().where(work_items.count() == work_items.size())
    issued = own[collective].sort_values(["launch_ns", "start_ns"], kind="stable")
    operations = map(_operation, issued["name"], issued["region"], issued["kernel"])
    columns = ["gpu", "step", "group", "group_size", "bytes", "duration_ns"]
    return [
        _totals(own, copies, pauses),
        kernels.rename_axis("name").reset_index(),
        by_step,
        issued[columns].assign(name=list(operations)),
    ]


def _operation(described: Any, region: Any, kernel: Any) -> str:
    """One kernel serves several operations, so its own name is the last resort."""
    if isinstance(described, str):
        return described
    if isinstance(region, str) and region.startswith(_PYTORCH_RANGE):
        return region.removeprefix(_PYTORCH_RANGE)
    match = _OPERATION.search(str(kernel).replace("_", "").lower())
    return match[0] if match else "collective"


def _totals(launches: pd.DataFrame, copies: pd.DataFrame, pauses: pd.DataFrame) -> pd.DataFrame:
    work = pd.concat([table[["start_ns", "end_ns"]] for table in (launches, copies)])
    starts, ends = (pauses[edge].to_numpy() for edge in ("start_ns", "end_ns"))
    recorded = uncovered(starts, ends, work["start_ns"].min(), work["end_ns"].max())[0]
    span_ns = recorded.lengths.sum()
    return pd.DataFrame({"span_ns": [span_ns], "copy_ns": durations(copies).sum()})
