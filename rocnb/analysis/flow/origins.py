"""Follows values through registers: back to the load of an address, and on to a branch."""

import itertools
from collections import defaultdict
from collections.abc import Iterator

from rocnb.analysis.flow.graph import ControlFlowGraph

_SEARCH_STEPS = 20_000


def address_source(graph: ControlFlowGraph, load: int) -> int | None:
    """The nearest load of data from which this load's address is computed, if there is one."""
    return next((at for at in _feeding(graph, load) if not loads_arguments(graph, at)), None)


def loads_arguments(graph: ControlFlowGraph, load: int) -> bool:
    category = graph.operations[load].category
    if not graph.isa.loads_arguments or category == "LDS":
        return category == "scalar memory"
    return next(_feeding(graph, load), None) is None  # no other load feeds their address


def branch_on(graph: ControlFlowGraph, comparison: int) -> int | None:
    """The first instruction that parts lanes by the outcome of a comparison."""
    holding = graph.registers[comparison][0]
    for at in range(comparison, min(comparison + _SEARCH_STEPS, len(graph.texts))):
        written, read = graph.registers[at]
        if at > comparison and not read & holding:
            holding &= ~written
        elif graph.operations[at].flow or written & graph.isa.waves_mask:
            return at
        else:
            holding |= written & ~graph.isa.vector_registers
    return None


def _feeding(graph: ControlFlowGraph, load: int) -> Iterator[int]:
    """Loads whose results reach this instruction's operands, nearest first."""
    isa, registers = graph.isa, graph.registers
    # The search would walk all the code for a register that nothing writes.
    reached = [(graph.block_of[load], load, registers[load][1] & graph.written)]
    asked: dict[int, int] = defaultdict(int)
    steps = itertools.count()
    for block, end, wanted in reached:
        for at in range(end - 1, graph.blocks[block][0] - 1, -1):
            written = registers[at][0]
            if not wanted:
                break
            if next(steps) > _SEARCH_STEPS:
                return
            if not (results := written & wanted):
                continue
            found = graph.operations[at]
            wanted &= ~written if isa.overwrites(graph.texts[at]) else -1
            if found.exchange or not (found.category.endswith(("memory", "LDS")) and found.width):
                wanted |= isa.sources_of(graph.texts[at], results) & graph.written
            elif found.category != "scratch memory":
                yield at
        for before in graph.predecessors[block]:
            if fresh := wanted & ~asked[before]:
                asked[before] |= fresh
                reached.append((before, graph.blocks[before][1], fresh))
