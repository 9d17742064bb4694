"""Samples summed by kernel and listed instruction: the one pass that the sample tables share."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.analysis.common import STRING, Rows, cached, in_sorted_groups, integers, rows_in, sums
from rocnb.analysis.kernels.ids import kernel_ids
from rocnb.analysis.traces.cycles import as_samples, is_traced
from rocnb.capture import Capture
from rocnb.capture.frozen import Frozen
from rocnb.capture.schema import CYCLES

Counts = NDArray[np.int64]
_STATES = ["stalled", "issued", "unknown"]


class Tally(NamedTuple):
    """Each array and frame has one entry for each sampled pair of kernel and instruction."""

    kernel_id: Rows  # or -1 for no kernel
    row: Rows  # in the raw listing, or -1
    states: pd.DataFrame  # issued, stalled, and unknown for host-trap samples
    reasons: pd.DataFrame  # a column for each stall reason
    types: pd.DataFrame  # a column for each instruction type
    cycles: pd.DataFrame  # a thread trace's own totals; no columns for samples


def observations(capture: Capture) -> pd.DataFrame:
    """The PC samples, or a thread trace in their form. `count` is in `unit(capture)`."""
    return as_samples(capture) if is_traced(capture) else capture["samples"]


def unit(capture: Capture) -> str:
    return "cycle" if is_traced(capture) else "sample"


@cached
def sample_kernel_ids(capture: Capture) -> Rows:
    return kernel_ids(capture, observations(capture))


@cached
def tally(capture: Capture) -> Tally:
    samples = observations(capture)
    span = len(capture["listing"]) + 1
    rows = rows_in(capture["listing"], samples, "instruction_id")
    pair, keys = pd.factorize((sample_kernel_ids(capture) + 1) * span + rows + 1, sort=True)
    counts = samples["count"].to_numpy(np.int64)

    def spread(codes: NDArray[Any], names: Any) -> pd.DataFrame:
        width = len(names) + 1  # the first column takes what has no name
        totals = sums(pair * width + codes + 1, len(keys) * width, counts)
        return Frozen(totals.reshape(len(keys), width)[:, 1:], columns=names)

    state = samples["issued"].astype("Int8").to_numpy(np.int8, na_value=2)
    reason, kind = samples["reason"].cat, samples["instruction_type"].cat
    return Tally(
        kernel_id=keys // span - 1,
        row=keys % span - 1,
        states=spread(state, _STATES),
        reasons=spread(np.where(state == 0, reason.codes, -1), reason.categories),
        types=spread(kind.codes.to_numpy(), kind.categories),
        cycles=pd.DataFrame({n: sums(pair, len(keys), samples[n]) for n in CYCLES if n in samples}),
    )


def sorted_groups(table: pd.DataFrame, keys: list[str], rows: Rows) -> tuple[Rows, Rows]:
    """Each row's group, in the order of `keys` and -1 outside `rows`, and each group's first."""
    groups = np.full(len(table), -1)
    groups[rows], first = in_sorted_groups([table[key].values[rows] for key in keys])
    return groups, rows[first]


def regrouped(table: "pd.DataFrame | Mapping[Any, Any]", groups: Rows, size: int) -> pd.DataFrame:
    """Columns of the tally, summed into `size` groups. Group -1 is left out."""
    totals = [sums(groups + 1, size + 1, table[name])[1:] for name in table]
    values = np.array(totals, np.int64).reshape(len(totals), size).T
    return Frozen(values, columns=np.array(list(table), object), copy=False)


def state_columns(states: pd.DataFrame) -> dict[str, Any]:
    """`count`, `issued` and `stalled`. Host-trap samples alone leave the last two unknown."""
    stalled, issued, of_host_trap = (integers(states[name]) for name in _STATES)
    count, known = stalled + issued + of_host_trap, stalled + issued > 0
    # An instruction with no samples has zeros only where others have a state.
    unknown = ~known & ((count > 0) | ~known.any())
    return {"count": count} | {
        name: pd.arrays.IntegerArray(own, unknown.copy())
        for name, own in (("issued", issued), ("stalled", stalled))
    }


def commonest(table: pd.DataFrame) -> Any:
    """For each row, the name of its largest column, or `pd.NA` where all are zero."""
    with_none = np.column_stack([np.zeros(len(table)), table.to_numpy(np.int64)])
    return pd.array([None, *table.columns], dtype=STRING).take(with_none.argmax(axis=1))


def as_dicts(table: pd.DataFrame) -> NDArray[np.object_]:
    """For each row, its columns that are not zero, largest first."""
    values, names = table.to_numpy(np.int64), table.columns.tolist()
    rows, columns = values.nonzero()
    counts = values[rows, columns]
    found: list[dict[str, int]] = [{} for _ in range(len(table))]
    order = np.argsort(-counts, kind="stable")
    for row, column, count in zip(
        *(one[order].tolist() for one in (rows, columns, counts)), strict=True
    ):
        found[row][names[column]] = count
    return np.fromiter(found, object, len(found))
