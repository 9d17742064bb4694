"""Samples summed by kernel and listed instruction: the one pass that the sample tables share."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.analysis.common import STRING, Rows, cached, distinct_rows, rows_in, sums
from rocnb.analysis.kernels.ids import kernel_ids
from rocnb.analysis.traces.cycles import as_samples, is_traced
from rocnb.capture import Capture
from rocnb.capture.schema import CYCLES

Counts = NDArray[np.int64]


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
        return pd.DataFrame(totals.reshape(len(keys), width)[:, 1:], columns=names)

    state = samples["issued"].astype("Int8").to_numpy(np.int8, na_value=2)
    reason, kind = samples["reason"].cat, samples["instruction_type"].cat
    return Tally(
        kernel_id=keys // span - 1,
        row=keys % span - 1,
        states=spread(state, ["stalled", "issued", "unknown"]),
        reasons=spread(np.where(state == 0, reason.codes, -1), reason.categories),
        types=spread(kind.codes.to_numpy(), kind.categories),
        cycles=pd.DataFrame({n: sums(pair, len(keys), samples[n]) for n in CYCLES if n in samples}),
    )


def sorted_groups(table: pd.DataFrame, keys: list[str], rows: Rows) -> tuple[Rows, Rows]:
    """Each row's group, in the order of `keys` and -1 outside `rows`, and each group's first."""
    columns: list[Any] = [table[key].values[rows] for key in keys]
    group, first = distinct_rows(columns)
    # What is missing is numbered -1, and comes last.
    ranks = [pd.factorize(one[first], sort=True)[0] % (len(first) + 1) for one in columns]
    order, groups = np.lexsort(ranks[::-1]), np.full(len(table), -1)
    groups[rows] = np.argsort(order)[group]
    return groups, rows[first][order]


def regrouped(table: pd.DataFrame, groups: Rows, size: int) -> pd.DataFrame:
    """A frame of the tally, summed into `size` groups. Group -1 is left out."""
    totals = {name: sums(groups + 1, size + 1, table[name])[1:] for name in table}
    return pd.DataFrame(totals, index=pd.RangeIndex(size))


def state_columns(states: pd.DataFrame) -> dict[str, Any]:
    """`count`, `issued` and `stalled`. Host-trap samples alone leave the last two unknown."""
    count = states.to_numpy(np.int64).sum(axis=1)
    known = states["issued"].to_numpy() + states["stalled"].to_numpy() > 0
    # An instruction with no samples has zeros only where others have a state.
    unknown = ~known & ((count > 0) | ~known.any())
    return {"count": count} | {
        name: pd.arrays.IntegerArray(states[name].to_numpy(np.int64), unknown.copy())
        for name in ("issued", "stalled")
    }


def commonest(table: pd.DataFrame) -> Any:
    """For each row, the name of its largest column, or `pd.NA` where all are zero."""
    with_none = np.column_stack([np.zeros(len(table)), table.to_numpy(np.int64)])
    return pd.array([None, *table.columns], dtype=STRING).take(with_none.argmax(axis=1))


def as_dicts(table: pd.DataFrame) -> "pd.Series[Any]":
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
    return pd.Series(found, dtype=object)
