"""The loops of a kernel's code."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from rocnb.analysis.flow import nesting
from rocnb.analysis.flow.graph import ControlFlowGraph
from rocnb.analysis.sampling.code import graph_at, whole_functions
from rocnb.capture import Capture


class Loop(NamedTuple):
    """`first` is the row that its `last` jumps back to. An outermost loop has depth 0."""

    first: int
    last: int
    depth: int


def loops(capture: Capture, rows: "pd.Series[int]") -> list[Loop]:
    """The loops among some rows of the listing, such as one kernel's, each before those in it."""
    found: list[Loop] = []
    for function in whole_functions(capture, np.asarray(rows, np.intp)):
        start, graph = graph_at(capture, int(function[0]))
        tails = {
            graph.blocks[min(loop.blocks)][0]: graph.blocks[_last(graph, loop)][1] - 1
            for loop in graph.loops[::-1]
        }
        around: list[int] = []
        for head, tail in sorted(tails.items()):
            around = [end for end in around if end >= head]
            found.append(Loop(start + head, start + tail, len(around)))
            around.append(tail)
    return found


def _last(graph: ControlFlowGraph, loop: nesting.Loop) -> int:
    """A loop's cold blocks may lie at the function's end. Only the unbroken part is shown."""
    block = min(loop.blocks)
    while block + 1 in loop.blocks:
        block += 1
    return max([block, *(one for one in graph.predecessors[loop.head] if one in loop.blocks)])
