"""Each kernel's instructions once, however many GPUs and processes loaded its code."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.analysis.common import STRING, Rows, cached, cached_for_code, group_numbers, take
from rocnb.analysis.flow.graph import ControlFlowGraph
from rocnb.analysis.kernels.ids import kernel_ids
from rocnb.analysis.sampling.tally import regrouped, tally
from rocnb.arch.lookup import listing_archs
from rocnb.capture import Capture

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
    row_of, counts = _code(capture)[1], tally(capture)
    known = row_of.index.get_indexer(pd.MultiIndex.from_arrays([counts.kernel_id, counts.row]))
    return np.append(row_of, -1)[known]


@cached_for_code
def _code(capture: Capture) -> tuple[pd.DataFrame, "pd.Series[int]"]:
    """Also returns the row of each sampled pair of kernel id and raw listing row."""
    listing, counts = capture["listing"], tally(capture)
    archs = np.array(listing_archs(capture), dtype=object)
    functions, function_of, position_of, owned = _functions(capture, archs)
    placed = counts.row >= 0
    sampled = pd.DataFrame({"kernel_id": counts.kernel_id[placed], "row": counts.row[placed]})
    sampled["function"] = function_of[sampled["row"]]
    whole = sampled["function"].to_numpy() >= 0

    # A kernel shows its own functions, and the device functions in which it was sampled.
    pairs = sampled.loc[whole, ["kernel_id", "function"]]
    shown = pd.concat([owned, pairs]).drop_duplicates().sort_values(["kernel_id", "function"])
    lengths = np.array([len(functions[function]) for function in shown["function"]], dtype=np.intp)
    starts = lengths.cumsum() - lengths
    code_row = np.empty(len(sampled), dtype=np.intp)
    code_row[whole] = (
        starts[pd.MultiIndex.from_frame(shown).get_indexer(pd.MultiIndex.from_frame(pairs))]
        + position_of[sampled["row"][whole]]
    )

    loose = sampled[~whole]
    described = listing[list(_SHOWN)].iloc[loose["row"]].assign(kernel_id=loose["kernel_id"].array)
    group = group_numbers(described, ["kernel_id", *_SHOWN])
    code_row[~whole] = lengths.sum() + group
    distinct = loose.iloc[np.unique(group, return_index=True)[1]]

    rows = np.concatenate(
        [*(functions[function] for function in shown["function"]), distinct["row"]]
    )
    code = pd.DataFrame(
        {
            "kernel_id": np.append(np.repeat(shown["kernel_id"], lengths), distinct["kernel_id"]),
            "function": np.append(np.repeat(np.arange(len(shown)), lengths), distinct["function"]),
            **{name: take(listing[name], rows) for name in _SHOWN},
            "arch": archs[rows],
        }
    )
    operations = [
        arch.instructions.operation(text) if arch.instructions and text is not pd.NA else None
        for arch, text in zip(archs[rows], code["instruction"].tolist(), strict=True)
    ]
    code["operation"] = pd.Series(operations, dtype=object)
    code["category"] = pd.array([one and one.category for one in operations], STRING)
    return code, pd.Series(code_row, pd.MultiIndex.from_frame(sampled[["kernel_id", "row"]]))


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


def _functions(
    capture: Capture, archs: NDArray[np.object_]
) -> tuple[list[Rows], Rows, Rows, pd.DataFrame]:
    """Distinct unbroken runs of code, each raw row's run and place in it, and their kernels."""
    listing = capture["listing"]
    keys = ["process", "symbol_id", "code_object_id"]
    whole = listing.dropna(subset=["symbol_id", "offset"]).sort_values([*keys, "offset"])
    rows, offsets = whole.index.to_numpy(np.intp), whole["offset"].to_numpy(np.int64)
    texts = whole["instruction"].cat.codes.to_numpy()
    symbols = whole[keys].to_numpy(np.int64, na_value=-1)
    breaks = np.diff(symbols, axis=0).any(axis=1) | (np.diff(offsets) > _LONGEST_INSTRUCTION)
    runs = np.split(np.arange(len(rows)), np.flatnonzero(breaks) + 1) if len(rows) else []
    ids = kernel_ids(capture, whole.reset_index(drop=True))
    function_of, position_of = np.full((2, len(listing)), -1, dtype=np.intp)
    functions: list[Rows] = []
    numbers: dict[tuple[int, int, bytes, bytes], int] = {}
    for run in runs:
        rules = id(archs[rows[run[0]]].instructions)
        content = (ids[run[0]], rules, offsets[run].tobytes(), texts[run].tobytes())
        if content not in numbers:
            numbers[content] = len(functions)
            functions.append(rows[run])
        function_of[rows[run]] = numbers[content]
        position_of[rows[run]] = np.arange(len(run))
    owned = [(kernel_id, function) for (kernel_id, *_), function in numbers.items()]
    return (
        functions,
        function_of,
        position_of,
        pd.DataFrame(owned, columns=["kernel_id", "function"], dtype=np.intp),
    )
