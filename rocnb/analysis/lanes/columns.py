"""What each instruction does across a wave, as the columns that users see."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.analysis.common import STRING, cached, rows_in
from rocnb.analysis.kernels.ids import kernel_ids_by_name
from rocnb.analysis.lanes.launches import analysed
from rocnb.analysis.sampling import samples
from rocnb.analysis.sampling.code import sampled_code, tallied_rows
from rocnb.analysis.sampling.tally import observations, sample_kernel_ids, tally
from rocnb.arch.semantics.waves import bit_count
from rocnb.capture import Capture

_SLIGHT = 0.01  # of all samples
_LEFT_OUT = "not analysed; filter to this kernel"
_TYPES: dict[str, Any] = {
    "access_pattern": STRING,
    "stride_bytes": "Int64",
    "used_percent": "Float64",
    "bank_conflict": "Float64",
    "active_lanes": "Float64",
}


@cached
def instructions(capture: Capture) -> pd.DataFrame:
    """One row for each sampled instruction of a kernel in a code object, hottest first.

    `access_pattern` says how a memory access's address varies from lane to lane: "uniform",
    "contiguous", "strided" by `stride_bytes`, or "data-dependent". `used_percent` is the share of
    the fetched bytes that it uses. `bank_conflict` is how many times as long an LDS access takes as
    it would with no conflict. `active_lanes` is the mean number of lanes that run the instruction.
    The accesses of a library's kernel with under 1% of the samples say "not analysed", and get
    their patterns after `.filter(kernel=…)`.
    """
    table, code = samples.instructions(capture), sampled_code(capture).code
    ids = kernel_ids_by_name(capture, table)
    keys = ["kernel_id", "offset", "instruction", "line"]
    left_out = samples.minor_library_kernels(capture, _SLIGHT)
    known = pd.concat([code[keys], lane_columns(capture, code.index.to_numpy(), left_out)], axis=1)
    own = table[keys[1:]].assign(kernel_id=ids).merge(known.drop_duplicates(keys), how="left")
    return table.assign(**{name: own[name].array for name in _TYPES})


def lane_columns(
    capture: Capture, rows: NDArray[np.intp], left_out: Sequence[int] = ()
) -> pd.DataFrame:
    """For some rows of `code`, by row. Their kernels are analysed, but for those `left_out`."""
    code = sampled_code(capture).code
    kernels = np.unique(code["kernel_id"].to_numpy()[rows]).tolist()
    names = ("stride", "used", "fetched", "units", "least_units", "lanes")
    patterns, numbers = np.full(len(rows), None), np.full((len(names), len(rows)), np.nan)
    for kernel_id in set(kernels) - set(left_out):
        if launch := analysed(capture, kernel_id):
            table, at = launch.behaviour.table, rows - launch.first
            own = np.flatnonzero((at >= 0) & (at < len(table)))
            patterns[own] = table["pattern"].to_numpy()[at[own]]
            numbers[:, own] = [table[name].to_numpy()[at[own]] for name in names]
    stride, used, fetched, units, least_units, lanes = numbers
    category = code["category"].array[rows].to_numpy(object, na_value="")
    in_lds, is_left_out = category == "LDS", np.isin(code["kernel_id"].to_numpy()[rows], left_out)
    patterns[is_left_out & (in_lds | (category == "global memory"))] = _LEFT_OUT
    measured = measured_lanes(capture)[rows]
    columns = {
        "access_pattern": patterns,
        "stride_bytes": stride,
        "used_percent": np.where(in_lds, np.nan, 100 * used / fetched),
        "bank_conflict": np.where(in_lds, units / least_units, np.nan),
        "active_lanes": np.where(np.isnan(measured), lanes, measured),
    }
    return pd.DataFrame({name: pd.array(columns[name], _TYPES[name]) for name in _TYPES}, rows)


@cached
def measured_lanes(capture: Capture) -> NDArray[np.float64]:
    """For each row of `code`, the mean number of active lanes in its samples' masks, or NaN."""
    seen, size = observations(capture), len(sampled_code(capture).code)
    # The simulator runs no instruction, so its masks say nothing of branches.
    if "exec_mask" not in seen or capture.metadata.simulated or seen["exec_mask"].isna().all():
        return np.full(size, np.nan)
    which, masks = pd.factorize(seen["exec_mask"])
    lanes = bit_count(masks.to_numpy(np.uint64).view(np.int64))[which]
    counts, span = tally(capture), len(capture["listing"]) + 1
    pairs = (sample_kernel_ids(capture) + 1) * span + rows_in(
        capture["listing"], seen, "instruction_id"
    )
    rows = tallied_rows(capture)[np.searchsorted((counts.kernel_id + 1) * span + counts.row, pairs)]
    # A mask may be empty for a moment, between the two sides of a branch.
    weights = seen["count"].to_numpy() * (which >= 0) * (lanes > 0)
    totals, sampled = (np.bincount(rows + 1, weights * by, size + 1)[1:] for by in (lanes, 1))
    return np.asarray(totals / np.where(sampled > 0, sampled, np.nan), np.float64)
