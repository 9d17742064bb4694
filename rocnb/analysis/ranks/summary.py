"""What the straggler view needs of each process, which is all that a reduced capture keeps."""

import math
import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.analysis.common import cached, codes, distinct_rows, durations, rows_by, rows_in, take
from rocnb.analysis.gaps import process_idle_ns
from rocnb.analysis.intervals import uncovered
from rocnb.analysis.kernels.ids import dispatch_kernel_ids, distinct_kernels, kernel_ids
from rocnb.analysis.kernels.regions import launch_ranges
from rocnb.analysis.ranks.find_steps import Ranges, find_steps
from rocnb.capture import Capture, conform
from rocnb.capture.arrays import without_unused
from rocnb.capture.compat import categories
from rocnb.capture.merge import concatenate

TABLES = ("rank_totals", "rank_kernels", "rank_steps", "rank_collectives")

# RCCL, NCCL and MSCCL, and the all-reduce of vLLM and SGLang.
_COLLECTIVE = re.compile(r"(?:void )?(?:[nr]ccl|msccl)")
_CUSTOM_REDUCE = "cross_device_reduce"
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
    if capture["dispatches"].empty:
        return {name: capture[name] for name in TABLES}
    launches, host_ns = _with_steps(capture, _launches(capture))
    tables = (
        _totals(capture, launches),
        _kernels(launches),
        _steps(launches, host_ns),
        _collectives(launches, capture["collectives"]),
    )
    return {
        name: concatenate([capture[name], conform(name, table)])
        for name, table in zip(TABLES, tables, strict=True)
    }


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
    return isinstance(name, str) and bool(_COLLECTIVE.match(name) or _CUSTOM_REDUCE in name)


@cached
def collective_launches(capture: Capture) -> NDArray[np.bool_]:
    by_kernel = np.array([*map(is_collective, distinct_kernels(capture)["kernel"].tolist()), False])
    found: NDArray[np.bool_] = by_kernel[dispatch_kernel_ids(capture)]
    return found


def _launches(capture: Capture) -> pd.DataFrame:
    raw, described = capture["dispatches"], capture["collectives"]
    kernel_id, about = dispatch_kernel_ids(capture), rows_in(described, raw, "dispatch_id")
    names = distinct_kernels(capture)["kernel"]
    sizes = (raw[f"grid_{axis}"].to_numpy(float, na_value=np.nan) for axis in "xyz")
    launches = {
        **{name: raw[name] for name in ("process", "gpu", "start_ns", "end_ns")},
        "launch_ns": raw["launch_ns"].fillna(raw["start_ns"]).to_numpy(np.int64),
        "duration_ns": durations(raw),
        # Text stays in codes, by which pandas groups ten times as fast.
        "kernel": pd.Categorical(names).take(kernel_id, allow_fill=True),
        "region": capture.arrays["markers"]["name"].take(launch_ranges(capture), allow_fill=True),
        "work_items": math.prod(sizes),
        "collective": collective_launches(capture) | (about >= 0),
        "about": about,
    }
    return pd.DataFrame(launches, copy=False)


def _with_steps(capture: Capture, launches: pd.DataFrame) -> tuple[pd.DataFrame, dict[Any, int]]:
    """Also gives the host's time in each step, by process and step."""
    markers = capture["markers"]
    markers = markers[markers["kind"].ne("mark") & markers["name"].notna()]
    markers = markers.sort_values("start_ns", kind="stable")
    names = markers["name"].to_numpy(object)
    starts, ends = markers["start_ns"].to_numpy(), markers["end_ns"].to_numpy()
    ranges_of = markers.groupby("process").indices
    labels = np.full(len(launches), None, object)
    host_ns: dict[Any, int] = {}
    times = launches["launch_ns"].to_numpy()
    regions = np.array([*categories(launches["region"]), None], object)[codes(launches["region"])]
    for process, own in rows_by(launches["process"].to_numpy()).items():
        if (rows := ranges_of.get(process)) is not None:
            ranges = Ranges(names[rows].tolist(), starts[rows], ends[rows])
            labels[own], lengths = find_steps(ranges, times[own], regions[own])
            host_ns |= {(process, step): length for step, length in lengths.items()}
    collective, duration = launches["collective"], launches["duration_ns"]
    times_of = {"kernel_ns": duration * ~collective, "collective_ns": duration * collective}
    return launches.assign(step=pd.Categorical(labels), **times_of), host_ns


def _steps(launches: pd.DataFrame, host_ns: dict[Any, int]) -> pd.DataFrame:
    steps = launches.groupby(["process", "step"], dropna=False, observed=True).agg(
        launches=("kernel_ns", "size"),
        kernel_ns=("kernel_ns", "sum"),
        collective_ns=("collective_ns", "sum"),
        first_ns=("launch_ns", "min"),
    )
    steps = steps.sort_values(["process", "first_ns"]).drop(columns="first_ns")
    return steps.assign(host_ns=pd.array([*map(host_ns.get, steps.index)], "Int64")).reset_index()


def _kernels(launches: pd.DataFrame) -> pd.DataFrame:
    own = launches.loc[~launches["collective"], ["process", "kernel", "kernel_ns", "work_items"]]
    by_kernel = own.groupby(["process", "kernel"], dropna=False, observed=True)
    kernels = by_kernel.agg(calls=("kernel_ns", "size"), total_ns=("kernel_ns", "sum"))
    work_items = by_kernel["work_items"]
    kernels["work_items"] = work_items.sum().where(work_items.count() == work_items.size())
    kernels = kernels.rename_axis(["process", "name"]).reset_index()
    return kernels.assign(name=without_unused(kernels["name"].array))


def _collectives(launches: pd.DataFrame, described: pd.DataFrame) -> pd.DataFrame:
    own = launches[launches["collective"]]
    issued = own.sort_values(["process", "launch_ns", "start_ns"], kind="stable")
    about, details = issued["about"].to_numpy(), ("name", "group", "group_size", "bytes")
    issued = issued.assign(**{name: take(described[name], about) for name in details})
    keys = [issued[name] for name in ("name", "region", "kernel")]
    group, first = distinct_rows(keys)
    operations = np.array([*map(_operation, *(key.iloc[first] for key in keys))], object)
    columns = ["process", "gpu", "step", "group", "group_size", "bytes", "duration_ns"]
    return issued[columns].assign(name=operations[group])


def _operation(described: Any, region: Any, kernel: Any) -> str:
    """One kernel serves several operations, so its own name is the last resort."""
    if isinstance(described, str):
        return described
    if isinstance(region, str) and region.startswith(_PYTORCH_RANGE):
        return region.removeprefix(_PYTORCH_RANGE)
    match = _OPERATION.search(str(kernel).replace("_", "").lower())
    return match[0] if match else "collective"


def _totals(capture: Capture, launches: pd.DataFrame) -> pd.DataFrame:
    copies, pauses = capture["copies"], capture["pauses"]
    work = pd.concat([table[["process", "start_ns", "end_ns"]] for table in (launches, copies)])
    spans = work.groupby("process").agg({"start_ns": "min", "end_ns": "max"})
    spans = spans[spans.index.isin(launches["process"].unique())]
    owners, starts, ends = (pauses[name].to_numpy() for name in ("process", "start_ns", "end_ns"))
    recorded = (
        uncovered(starts[owners == process], ends[owners == process], first, last)[0]
        for process, first, last in spans.itertuples()
    )
    copy_ns = pd.Series(durations(copies)).groupby(copies["process"].to_numpy()).sum()
    return pd.DataFrame(
        {
            "process": spans.index,
            "span_ns": [own.lengths.sum() for own in recorded],
            "copy_ns": copy_ns.reindex(spans.index, fill_value=0).to_numpy(),
            "idle_ns": pd.array([_idle_ns(capture, process) for process in spans.index], "Int64"),
        }
    )
