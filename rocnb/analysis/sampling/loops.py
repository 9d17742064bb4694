"""The loops of a kernel's code."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from rocnb.analysis.sampling.code import sampled_code
from rocnb.arch.model import InstructionSet
from rocnb.capture import Capture


class Loop(NamedTuple):
    """`first` is the row that its `last` jumps back to. An outermost loop has depth 0."""

    first: int
    last: int
    depth: int


def loops(capture: Capture, rows: "pd.Series[int]") -> list[Loop]:
    """The loops among some rows of the listing, such as one kernel's, each before those in it."""
    code = sampled_code(capture).code.iloc[rows.to_numpy()]
    found: list[Loop] = []
    for _, function in code[code["function"] >= 0].groupby("function", observed=True):
        if not (isa := function["arch"].iloc[0].instructions):
            continue
        branches = (function["category"] == "branch").to_numpy(bool, na_value=False).nonzero()[0]
        texts = function["instruction"].fillna("").tolist()
        tails = dict(_back_edges(function["offset"].tolist(), texts, branches.tolist(), isa))
        start, around = int(function.index[0]), []
        for head, tail in sorted(tails.items()):
            around = [end for end in around if end >= head]
            found.append(Loop(start + head, start + tail, len(around)))
            around.append(tail)
    return found


def _back_edges(
    offsets: Sequence[int], texts: Sequence[str], branches: list[int], isa: InstructionSet
) -> Iterator[tuple[int, int]]:
    """Jumps back to code that leads to them. The return from a cold block at the end is none."""
    position = {offset: at for at, offset in enumerate(offsets)}
    targets = {
        at: position[target]
        for at in branches
        if (target := isa.branch_target(offsets, texts, at)) in position and target is not None
    }
    heads = {target for at, target in targets.items() if target <= at}
    bits = {head: 1 << bit for bit, head in enumerate(heads)}
    reaching, jumped_to = 0, dict.fromkeys(targets.values(), 0)  # sets of heads, as bits
    for at in sorted({*branches, *jumped_to}):
        reaching |= jumped_to.get(at, 0) | bits.get(at, 0)
        if (target := targets.get(at)) is not None:
            if target > at:
                jumped_to[target] |= reaching
            elif reaching & bits[target]:
                yield target, at
        if not isa.falls_through(texts[at]):
            reaching = 0
