"""PC samples by instruction, by stall reason and by source line."""

import numpy as np
import pandas as pd

from rocnb.analysis.common import cached, in_sorted_groups, sorted_table, sums, take, text
from rocnb.analysis.kernels.authors import is_library_kernel
from rocnb.analysis.kernels.ids import kernel_columns
from rocnb.analysis.kernels.variants import only_tried
from rocnb.analysis.sampling.charges import blamed, caused
from rocnb.analysis.sampling.code import sampled_code
from rocnb.analysis.sampling.tally import (
    as_dicts,
    commonest,
    regrouped,
    sorted_groups,
    state_columns,
    tally,
)
from rocnb.analysis.source import locations, source_texts
from rocnb.analysis.traces.cycles import cycle_columns
from rocnb.analysis.traces.places import code_cycles
from rocnb.capture import Capture
from rocnb.capture.names import NOTABLE_LIBRARY_SHARE

_DESCRIBING = ["process", "code_object_id", "offset", "instruction", "file", "line", "frames"]


@cached
def instructions(capture: Capture) -> pd.DataFrame:
    """One row for each sampled instruction of a kernel in a code object, hottest first."""
    counts, listing = tally(capture), capture["listing"]
    placed = np.flatnonzero(counts.row >= 0)
    described = (listing[name].values[counts.row[placed]] for name in _DESCRIBING)
    groups = np.full(len(counts.row), -1)
    groups[placed], first = in_sorted_groups([counts.kernel_id[placed], *described])
    first = placed[first]
    states, reasons, types, cycles = (
        regrouped(part, groups, len(first))
        for part in (counts.states, counts.reasons, counts.types, counts.cycles)
    )
    names = kernel_columns(capture, counts.kernel_id[first])
    rows = counts.row[first]
    return sorted_table(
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
        },
        ["stall_cycles", "count"],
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
    ids, kernel = np.unique(counts.kernel_id, return_inverse=True)
    totals = sums(kernel, len(ids), counts.states.to_numpy().sum(axis=1))
    order = np.lexsort((-totals, np.isin(ids, only_tried(capture))))
    return pd.Series(totals[order], ids[order])


def minor_library_kernels(capture: Capture, share: float = NOTABLE_LIBRARY_SHARE) -> list[int]:
    """Those with under a `share` of the samples. A model has dozens, which no user can edit."""
    ids, totals = kernel_samples(capture).index, kernel_samples(capture).to_numpy()
    minor = ids.to_numpy()[1:][totals[1:] < share * totals.sum()]
    return [one for one in minor.tolist() if is_library_kernel(capture, one)]


@cached
def lines(capture: Capture) -> pd.DataFrame:
    """One row for each line that was sampled or caused a wait, hottest first.

    Instructions with no source make one row for each kernel, with no file.
    """
    code, states, _ = sampled_code(capture)
    counted = (
        dict(states.items()) | dict(code_cycles(capture).items()) | {"caused": caused(capture)}
    )
    busy = np.flatnonzero(np.any(list(counted.values()), axis=0))
    group, first = sorted_groups(code, ["kernel_id", "file", "line"], busy)
    totals = regrouped(counted | {"blamed": blamed(capture)}, group, len(first))
    places = {name: take(code[name], first) for name in ("file", "line")}
    names = kernel_columns(capture, code["kernel_id"].to_numpy()[first])
    return sorted_table(
        {
            "kernel": names["kernel"],
            **places,
            "source": source_texts(capture, places["file"], places["line"]),
            **state_columns(totals),
            "caused": pd.arrays.IntegerArray(
                totals["caused"].to_numpy(), totals["blamed"].to_numpy() == 0
            ),
            "location": locations(capture, places),
            "variant": names["variant"],
            **cycle_columns(totals),
        },
        ["stall_cycles", "count", "caused"],
    )
