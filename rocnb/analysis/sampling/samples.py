"""PC samples by instruction, by stall reason and by source line."""

import numpy as np
import pandas as pd

from rocnb.analysis.common import cached, group_numbers, take, text
from rocnb.analysis.kernels.authors import is_library_kernel
from rocnb.analysis.kernels.ids import kernel_columns
from rocnb.analysis.kernels.variants import only_tried
from rocnb.analysis.sampling.charges import blamed, caused
from rocnb.analysis.sampling.code import sampled_code
from rocnb.analysis.sampling.tally import as_dicts, commonest, regrouped, state_columns, tally
from rocnb.analysis.source import locations, source_texts
from rocnb.analysis.traces.cycles import cycle_columns
from rocnb.analysis.traces.places import code_cycles
from rocnb.capture import Capture

_DESCRIBING = ["process", "code_object_id", "offset", "instruction", "file", "line", "frames"]


@cached
def instructions(capture: Capture) -> pd.DataFrame:
    """One row for each sampled instruction of a kernel in a code object, hottest first."""
    counts, listing = tally(capture), capture["listing"]
    placed = np.flatnonzero(counts.row >= 0)
    described = listing[_DESCRIBING].iloc[counts.row[placed]]
    groups = np.full(len(counts.row), -1)
    keys = ["kernel_id", *_DESCRIBING]
    groups[placed] = group_numbers(described.assign(kernel_id=counts.kernel_id[placed]), keys)
    first = placed[np.unique(groups[placed], return_index=True)[1]]
    states, reasons, types, cycles = (
        regrouped(part, groups, len(first))
        for part in (counts.states, counts.reasons, counts.types, counts.cycles)
    )
    names = kernel_columns(capture, counts.kernel_id[first])
    rows = counts.row[first]
    table = pd.DataFrame(
        {
            "kernel": names["kernel"],
            **{name: take(listing[name], rows) for name in _DESCRIBING[1:-1]},
            **state_columns(states),
            "reason": commonest(reasons),
            "stall_reasons": as_dicts(reasons),
            "instruction_types": as_dicts(types),
            "frames": take(listing["frames"], rows),
            "process": listing["process"].to_numpy()[rows],
            "variant": names["variant"],
            **cycle_columns(cycles),
        }
    )
    return table.sort_values(
        ["stall_cycles", "count"], ascending=False, kind="stable", ignore_index=True
    )


@cached
def stalls(capture: Capture) -> pd.DataFrame:
    """One row for each kernel and reason, the most sampled kernel first.

    `percent` is of the kernel's samples that have a reason, `percent_of_samples` of all of them.
    """
    counts = tally(capture)
    totals = kernel_samples(capture)
    by_kernel = counts.reasons.groupby(counts.kernel_id, observed=True).sum().reindex(totals.index)
    values = by_kernel.to_numpy(np.int64)
    kernel, reason = values.nonzero()
    order = np.lexsort((-values[kernel, reason], kernel))
    kernel, reason = kernel[order], reason[order]
    count = values[kernel, reason]
    names = kernel_columns(capture, totals.index.to_numpy(np.intp)[kernel])
    return pd.DataFrame(
        {
            "kernel": names["kernel"],
            "reason": text(by_kernel.columns.to_series()).take(reason),
            "count": count,
            "percent": 100 * count / values.sum(axis=1)[kernel],
            "percent_of_samples": 100 * count / totals.to_numpy()[kernel],
            "variant": names["variant"],
        }
    )


@cached
def kernel_samples(capture: Capture) -> "pd.Series[int]":
    """Samples by row of `distinct_kernels` (-1 for no kernel), most first.

    Kernels that only an autotuner ran come last.
    """
    counts = tally(capture)
    totals = counts.states.sum(axis=1).groupby(counts.kernel_id, observed=True).sum()
    totals = totals.sort_values(ascending=False, kind="stable")
    return totals.iloc[np.argsort(totals.index.isin(only_tried(capture)), kind="stable")]


def minor_library_kernels(capture: Capture, share: float = 0.05) -> list[int]:
    """Those with under a `share` of the samples. A model has dozens, which no user can edit."""
    totals = kernel_samples(capture)
    minor = totals.iloc[1:][totals.iloc[1:] < share * totals.sum()]
    return [one for one in minor.index.tolist() if is_library_kernel(capture, one)]


@cached
def lines(capture: Capture) -> pd.DataFrame:
    """One row for each line that was sampled or caused a wait, hottest first.

    Instructions with no source make one row for each kernel, with no file.
    """
    code, states, _ = sampled_code(capture)
    keys = ["kernel_id", "file", "line"]
    counted = states.assign(caused=caused(capture)).join(code_cycles(capture))
    busy = pd.concat([code[keys], counted], axis=1).assign(blamed=blamed(capture))
    sums = (
        busy[counted.any(axis=1)].groupby(keys, dropna=False, as_index=False, observed=True).sum()
    )
    names = kernel_columns(capture, sums["kernel_id"].to_numpy(np.intp))
    table = pd.DataFrame(
        {
            "kernel": names["kernel"],
            "file": text(sums["file"]),
            "line": sums["line"],
            "source": source_texts(capture, sums["file"], sums["line"]),
            **state_columns(sums[states.columns]),
            "caused": sums["caused"].astype("Int64").where(sums["blamed"] > 0),
            "location": locations(capture, sums),
            "variant": names["variant"],
            **cycle_columns(sums),
        }
    )
    hottest = ["stall_cycles", "count", "caused"]
    return table.sort_values(hottest, ascending=False, kind="stable", ignore_index=True)
