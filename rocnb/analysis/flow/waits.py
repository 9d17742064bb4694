"""What each wait may wait for: by wait counters on AMD, and by registers on NVIDIA."""

import itertools
from collections import defaultdict

from rocnb.analysis.common import cached
from rocnb.analysis.flow.graph import ControlFlowGraph
from rocnb.arch.semantics.registers import set_bits

# For one counter, sets of operations as bits: those that complete in any order, and those that
# complete in order, by how many such operations have followed them.
Pending = tuple[int, tuple[int, ...]]

_NOTHING: Pending = (0, ())
_MOST_OUTSTANDING = 64  # the widest counter has six bits
_REACH = 256  # instructions, in which an earlier one may still be reading its registers


def counted_causes(graph: ControlFlowGraph, wait: int) -> list[int]:
    """The operations that a wait has to see complete, on some path."""
    awaited = ((counted, bits.get(wait, 0)) for counted, bits in _awaited_by_counter(graph))
    return sorted({counted[bit] for counted, bits in awaited for bit in set_bits(bits)})


@cached
def _awaited_by_counter(graph: ControlFlowGraph) -> list[tuple[list[int], dict[int, int]]]:
    """For each wait counter: the operations that it counts, and each wait's set of them."""
    limits: dict[str, dict[int, int]] = defaultdict(dict)
    for at, operation in enumerate(graph.operations):
        if operation.category in ("wait", "branch"):
            for counter, limit in graph.isa.wait_limits(graph.texts[at]).items():
                limits[counter][at] = limit
    found = []
    for counter, own in limits.items():
        if counted := [at for at, op in enumerate(graph.operations) if counter in op.counters]:
            found.append((counted, _awaited(graph, counted, own)))
    return found


def _awaited(graph: ControlFlowGraph, counted: list[int], limits: dict[int, int]) -> dict[int, int]:
    """Finds what a walk back from each wait would, but visits shared paths once."""
    bit_of = {at: bit for bit, at in enumerate(counted)}
    events: list[list[int]] = [[] for _ in graph.blocks]
    for at in sorted([*counted, *limits]):
        events[graph.block_of[at]].append(at)
    awaited: dict[int, int] = {}

    def through(block: int, pending: Pending) -> Pending:
        loose, queue = pending
        for at in events[block]:
            if at in limits:
                awaited[at], (loose, queue) = _wait((loose, queue), limits[at])
            elif graph.operations[at].in_order:
                queue = (1 << bit_of[at], *queue[: _MOST_OUTSTANDING - 1])
            else:
                loose |= 1 << bit_of[at]
        return loose, queue

    graph.propagate(_NOTHING, through, _join)
    return awaited


def _wait(pending: Pending, limit: int) -> tuple[int, Pending]:
    """The operations that a wait is held by, and what may still be outstanding after it."""
    loose, queue = pending
    awaited = 0
    if loose.bit_count() + len(queue) > limit:
        awaited = loose
        for bits in queue[max(limit - loose.bit_count(), 0) :]:
            awaited |= bits
    return awaited, (loose if limit else 0, queue[:limit])


def _join(first: Pending, second: Pending) -> Pending:
    if first is _NOTHING:
        return second
    pairs = itertools.zip_longest(first[1], second[1], fillvalue=0)
    return first[0] | second[0], tuple([a | b for a, b in pairs])


def register_causes(graph: ControlFlowGraph, wait: int, reason: str) -> list[int]:
    """The operations whose registers an instruction that stalls for `reason` may be waiting for."""
    producers, awaited, outstanding = _producers(graph)

    def fitting(bits: int) -> list[int]:
        own = (producers[bit] for bit in set_bits(bits))
        return sorted(at for at in own if reason in graph.operations[at].counters)

    if reason == graph.isa.scoreboards[-1]:  # the wave has ended, and its stores have not
        return [at for at, one in enumerate(graph.operations) if reason in one.counters]
    if found := fitting(awaited.get(wait, 0)):
        return found
    # It may overwrite what an earlier access has yet to read.
    for at in range(wait - 1, max(wait - _REACH, -1), -1):
        if (
            reason in graph.operations[at].counters
            and graph.registers[at][1] & graph.registers[wait][0]
        ):
            return [at]
    # Operations share scoreboards, and a branch may wait for all of them.
    return fitting(outstanding[wait])


@cached
def _producers(graph: ControlFlowGraph) -> tuple[list[int], dict[int, int], list[int]]:
    """The operations with late results; each first use's set of them; and those outstanding."""
    producers = [
        at
        for at, one in enumerate(graph.operations)
        if one.counters and (graph.registers[at][0] or (one.reads and not one.atomic))
    ]
    bit_of = {at: 1 << bit for bit, at in enumerate(producers)}
    by_register: dict[int, int] = defaultdict(int)
    for at, bit in bit_of.items():
        for register in set_bits(graph.registers[at][0]):
            by_register[register] |= bit
    needs = [0] * len(graph.texts)
    for at, (written, read) in enumerate(graph.registers):
        for register in set_bits(written | read):
            needs[at] |= by_register[register]
    awaited: dict[int, int] = {}
    outstanding = [0] * len(graph.texts)

    def through(block: int, pending: int) -> int:
        for at in range(*graph.blocks[block]):
            outstanding[at] = pending
            if pending & needs[at]:
                awaited[at] = pending & needs[at]
            pending = pending & ~needs[at] | bit_of.get(at, 0)
        return pending

    graph.propagate(0, through, int.__or__)
    return producers, awaited, outstanding
