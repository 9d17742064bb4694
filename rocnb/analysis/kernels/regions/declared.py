"""Rates of the work that the user declared, for ranges and for Triton's launches."""

from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.common import STRING, cached, durations, rows_in, text
from rocnb.analysis.kernels.ids import dispatch_kernel_ids
from rocnb.analysis.kernels.regions import regions
from rocnb.analysis.kernels.regions.enclosing import holding
from rocnb.analysis.kernels.warm_up import autotuning
from rocnb.arch.peaks import Peaks, gpu_peaks
from rocnb.capture import Capture

RATES = ["flops_per_s", "bytes_per_s", "peak_percent"]
USUAL_DTYPE = "float16"


@cached
def regions_with_rates(capture: Capture) -> pd.DataFrame:
    """One row for each name. `kernel_ns` includes the kernels of nested ranges. The rates are of
    the work that it declared, over the kernel time of the entries that did."""
    table = regions(capture)
    declared = region_rates(capture) if declares_work(capture) else _NONE
    return table.assign(**rates_at(declared, table["name"]))


def declares_work(capture: Capture) -> bool:
    markers = capture["markers"]
    return bool(len(capture["launch_work"]) or markers["flops"].count() or markers["bytes"].count())


def rates_at(declared: pd.DataFrame, keys: Any) -> dict[str, Any]:
    """The public columns of `region_rates` or `kernel_rates`, for these keys."""
    rows = declared.index.astype(object).get_indexer(pd.Index(keys).astype(object))
    return {name: declared[name].array.take(rows, allow_fill=True) for name in RATES}


@cached
def region_rates(capture: Capture) -> pd.DataFrame:
    """By name, for the regions that declared work."""
    return _summed(capture, entries(capture).query("whole"), "name")


@cached
def kernel_rates(capture: Capture) -> pd.DataFrame:
    """By kernel id, for the kernels whose launches declared work."""
    return _summed(capture, declaring_launches(capture), "kernel_id")


@cached
def declaring_launches(capture: Capture) -> pd.DataFrame:
    """Each launch that declared work, with its `row` of the raw dispatches."""
    work = capture["launch_work"]
    rows = rows_in(capture["dispatches"], work, "dispatch_id")
    work, rows = work[rows >= 0], rows[rows >= 0]
    return work.assign(
        row=rows,
        kernel_id=dispatch_kernel_ids(capture)[rows],
        kernel_ns=durations(capture["dispatches"])[rows],
    )


@cached
def entries(capture: Capture) -> pd.DataFrame:
    """Each range that declared work. It is `whole` if its kernel time is that of all its work."""
    markers, raw = capture["markers"], capture["dispatches"]
    declaring = (markers["flops"].notna() | markers["bytes"].notna()).to_numpy()
    kernel_ns, trials = np.zeros((2, len(markers)), np.int64)
    if declaring.any():
        held = holding(capture)
        for total, each in ((kernel_ns, durations(raw)), (trials, autotuning(capture))):
            before = np.append(0, np.cumsum(each[held.launches]))
            np.add.at(total, held.ranges, before[held.after] - before[held.first])
    found = markers.assign(name=text(markers["name"]), kernel_ns=kernel_ns)[declaring]
    whole = (kernel_ns > 0) & (trials == 0)
    return found.assign(whole=whole[declaring] & ~_cut_short(capture, found))


def rates(flops: Any, moved: Any, kernel_ns: Any, dtypes: Any, peaks: Peaks | None) -> pd.DataFrame:
    """`peak_percent` is of the nearer limit, which `peak_of` names: memory, or a data type."""
    seconds = np.where(np.asarray(kernel_ns, float) > 0, kernel_ns, np.nan) / 1e9
    flops_per_s, bytes_per_s = (np.asarray(work, float) / seconds for work in (flops, moved))
    shares: list[tuple[float, str | None]] = []
    for compute, memory, dtype in zip(flops_per_s, bytes_per_s, dtypes, strict=True):
        limits = [(memory / peaks.bytes_per_s, "memory")] if peaks else []
        if peaks and compute >= 0:
            dtype = USUAL_DTYPE if pd.isna(dtype) else dtype
            peak = peaks.flops_per_s(dtype)
            limits = [*limits, (compute / peak, dtype)] if peak else []
        shares.append(max((one for one in limits if one[0] >= 0), default=(np.nan, None)))
    return pd.DataFrame(
        {
            "flops_per_s": pd.array(flops_per_s, "Float64"),
            "bytes_per_s": pd.array(bytes_per_s, "Float64"),
            "peak_percent": pd.array([100 * share for share, _ in shares], "Float64"),
            "peak_of": pd.array([name for _, name in shares], STRING),
        }
    )


@cached
def shared_peaks(capture: Capture) -> Peaks | None:
    """Those of the GPUs that ran kernels, if they are all of one kind."""
    every = [*gpu_peaks(capture), None]
    used = np.unique(rows_in(capture["gpus"], capture["dispatches"], "gpu"))
    peaks = [every[row] for row in used]
    return peaks[0] if peaks and peaks.count(peaks[0]) == len(peaks) else None


def _summed(capture: Capture, work: pd.DataFrame, key: str) -> pd.DataFrame:
    """Each rate is over the time of the rows that declared that kind of work."""
    if work.empty:
        return _NONE
    times = {f"{of}_ns": work["kernel_ns"].where(work[of].notna()) for of in ("flops", "bytes")}
    groups = work.assign(**times, dtype=text(work["dtype"])).groupby(key, observed=True)
    total = groups[["flops", "bytes", *times]].sum(min_count=1).astype(float)
    flops, moved = (total[of] / total[f"{of}_ns"] for of in ("flops", "bytes"))
    dtypes = groups["dtype"].first()
    found = rates(flops, moved, np.ones(len(total)), dtypes, shared_peaks(capture))
    return found.set_axis(total.index).assign(dtype=dtypes)


def _cut_short(capture: Capture, ranges: pd.DataFrame) -> Any:
    """Whether a filter, a pause or the memory budget may have taken some of a range's launches."""
    cut = np.full(len(ranges), capture.metadata.filtered)
    if ranges.empty:
        return cut
    starts, ends = ranges["start_ns"].to_numpy(), ranges["end_ns"].to_numpy()
    for process, pauses in capture["pauses"].groupby("process"):
        # One that begins as a selected region ends is not inside it.
        begins = np.sort(pauses["start_ns"])
        inside = np.searchsorted(begins, ends) > np.searchsorted(begins, starts, "right")
        cut |= inside & (ranges["process"] == process).to_numpy()
    if len(capture["overflow"]) and capture["dispatches"]["launch_ns"].notna().any():
        cut |= ends > capture["dispatches"]["launch_ns"].max()
    return cut


_NONE = rates([], [], [], [], None).assign(dtype=None)
