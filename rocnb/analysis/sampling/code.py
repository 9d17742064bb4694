"""Each kernel's instructions once, however many GPUs and processes loaded its code."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.analysis.common import (
    STRING,
    Rows,
    cached,
    cached_for_code,
    codes,
    in_sorted_groups,
    rows_by,
    take,
)
from rocnb.analysis.flow.graph import ControlFlowGraph
from rocnb.analysis.kernels.ids import kernel_ids
from rocnb.analysis.sampling.tally import regrouped, tally
from rocnb.arch.lookup import listing_archs
from rocnb.capture import Capture
from rocnb.capture.frozen import Frozen

_LONGEST_INSTRUCTION = 20  # bytes
_SHOWN = ("offset", "instruction", "file", "line", "frames")


class SampledCode(NamedTuple):
    """Three frames, each with a row for every instruction of every kernel.

    `code` has `kernel_id`, the raw listing's columns, `arch`, `operation`, `category` and
    `function`. That numbers the unbroken runs of code, and is -1 where only samples are listed.
    """

    code: pd.DataFrame
    states: pd.DataFrame
    reasons: pd.DataFrame


@cached
def sampled_code(capture: Capture) -> SampledCode:
    code, counts, rows = _code(capture)[0], tally(capture), tallied_rows(capture)
    return SampledCode(
        code, *(regrouped(t, rows, len(code)) for t in (counts.states, counts.reasons))
    )


@cached
def tallied_rows(capture: Capture) -> Rows:
    """For each entry of the tally, its row of `code`, or -1."""
    (_, pairs, rows), counts = _code(capture), tally(capture)
    asked = _paired(counts.kernel_id, counts.row, len(capture["listing"]))
    return np.append(rows, -1)[pd.Index(pairs).get_indexer(pd.Index(asked))]


def _paired(kernel_ids: Rows, numbers: Rows, count: int) -> Rows:
    """One number for both, in their order. Either may be -1, and the second is under `count`."""
    return (kernel_ids + 1) * (count + 1) + numbers + 1


@cached_for_code
def _code(capture: Capture) -> tuple[pd.DataFrame, Rows, Rows]:
    """Also returns each sampled pair of kernel id and raw listing row, and its row."""
    listing, counts = capture["listing"], tally(capture)
    archs = np.array(listing_archs(capture), dtype=object)
    functions, function_of, position_of, owners = _functions(capture, archs)
    kernel, row = counts.kernel_id[counts.row >= 0], counts.row[counts.row >= 0]
    whole, count = function_of[row] >= 0, len(functions)

    # A kernel shows its own functions, and the device functions in which it was sampled.
    sampled_in = _paired(kernel[whole], function_of[row[whole]], count)
    shown = np.union1d(_paired(owners, np.arange(count), count), sampled_in)
    parts = [functions[number - 1] for number in shown % (count + 1)]
    lengths = np.array([len(part) for part in parts], dtype=np.intp)
    starts, code_row = lengths.cumsum() - lengths, np.empty(len(row), dtype=np.intp)
    code_row[whole] = starts[np.searchsorted(shown, sampled_in)] + position_of[row[whole]]

    if len(loose := np.flatnonzero(~whole)):
        described = (listing[name].values[row[loose]] for name in _SHOWN)
        group, first = in_sorted_groups([kernel[loose], *described])
        code_row[loose] = lengths.sum() + group
        loose = loose[first]

    rows = np.concatenate([*parts, row[loose]])
    columns = {name: take(listing[name], rows) for name in _SHOWN}
    operations = [
        arch.instructions.operation(text) if arch.instructions and text is not pd.NA else None
        for arch, text in zip(archs[rows], columns["instruction"].tolist(), strict=True)
    ]
    code = {
        "kernel_id": np.append(np.repeat(shown // (count + 1) - 1, lengths), kernel[loose]),
        "function": np.append(np.repeat(np.arange(len(shown)), lengths), np.full(len(loose), -1)),
        **columns,
        "arch": archs[rows],
        "operation": np.fromiter(operations, object, len(operations)),
        "category": pd.array([one and one.category for one in operations], STRING),
    }
    return Frozen(code), _paired(kernel, row, len(listing)), code_row


def whole_functions(capture: Capture, rows: Rows) -> list[Rows]:
    """These rows of `code`, for each function that is listed whole and whose rules are known."""
    code = sampled_code(capture).code
    found = (
        rows[own] for one, own in rows_by(code["function"].to_numpy()[rows]).items() if one >= 0
    )
    return [own for own in found if code["arch"].to_numpy()[own[0]].instructions]


def graph_at(capture: Capture, row: int) -> tuple[int, ControlFlowGraph]:
    """Returns the first row of the function around a row of `code`, and that function's graph."""
    code, built = _code(capture)[0], _graphs(capture)
    function = int(code["function"].to_numpy()[row])
    if function not in built:
        rows = np.flatnonzero(code["function"].to_numpy() == function)
        texts = code["instruction"].array[rows].to_numpy(object, na_value="").tolist()
        offsets, isa = code["offset"].array[rows].tolist(), code["arch"].iat[row].instructions
        built[function] = int(rows[0]), ControlFlowGraph(offsets, texts, isa)
    return built[function]


@cached_for_code
def _graphs(capture: Capture) -> dict[int, tuple[int, ControlFlowGraph]]:
    return {}


def _functions(capture: Capture, archs: NDArray[np.object_]) -> tuple[list[Rows], Rows, Rows, Rows]:
    """Distinct unbroken runs of code, each raw row's run and place in it, and their kernels."""
    listing = capture["listing"]
    keys = ["process", "symbol_id", "code_object_id"]
    rows = np.flatnonzero(~listing["symbol_id"].array.isna() & ~listing["offset"].array.isna())
    numbers = [listing[key].to_numpy(np.int64, na_value=-1)[rows] for key in (*keys, "offset")]
    order = np.lexsort(numbers[::-1])
    rows, symbols, offsets = rows[order], np.transpose(numbers[:-1])[order], numbers[-1][order]
    texts = codes(listing["instruction"])[rows]
    breaks = np.diff(symbols, axis=0).any(axis=1) | (np.diff(offsets) > _LONGEST_INSTRUCTION)
    runs = np.split(np.arange(len(rows)), np.flatnonzero(breaks) + 1) if len(rows) else []
    ids = kernel_ids(capture, listing)[rows]
    function_of, position_of = np.full((2, len(listing)), -1, dtype=np.intp)
    functions: list[Rows] = []
    known: dict[tuple[int, int, bytes, bytes], int] = {}
    for run in runs:
        rules = id(archs[rows[run[0]]].instructions)
        content = (ids[run[0]], rules, offsets[run].tobytes(), texts[run].tobytes())
        if content not in known:
            known[content] = len(functions)
            functions.append(rows[run])
        function_of[rows[run]] = known[content]
        position_of[rows[run]] = np.arange(len(run))
    owners = np.array([kernel_id for kernel_id, *_ in known], np.intp)
    return functions, function_of, position_of, owners
