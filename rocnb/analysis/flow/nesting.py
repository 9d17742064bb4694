"""Finds a function's loops, and orders its blocks so that each follows those that lead to it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass(eq=False)
class Loop:
    head: int
    body: "Region" = field(default_factory=list)  # it begins with the head
    blocks: set[int] = field(default_factory=set)  # with those of the loops inside it


Region = list[int | Loop]


def nest(entry: int, successors: Sequence[Sequence[int]]) -> Region:
    order = _postorder(entry, successors)[::-1]
    rank = {block: at for at, block in enumerate(order)}
    before: dict[int, list[int]] = defaultdict(list)
    for block in order:
        for successor in successors[block]:
            before[successor].append(block)
    loops: dict[int, Loop] = {}
    parent: dict[int, Loop] = {}  # of a block, or of the loop that it is the head of
    for head in reversed(order):
        reached = [block for block in before[head] if rank[block] >= rank[head]]
        if not reached:
            continue
        loop = loops[head] = Loop(head, [head], {head})
        while reached:
            block = reached.pop()
            while block in parent and parent[block] is not loop:
                block = parent[block].head
            if block not in loop.blocks and rank[block] > rank[head]:
                parent[block] = loop
                loop.blocks |= loops[block].blocks if block in loops else {block}
                reached += before[block]
    outermost: Region = []
    for block in order:
        (parent[block].body if block in parent else outermost).append(loops.get(block, block))
    return outermost


def _postorder(entry: int, successors: Sequence[Sequence[int]]) -> list[int]:
    order, seen = [], {entry}
    # The farthest first, so that the reverse keeps to the order of the code where it can.
    path = [(entry, sorted(successors[entry]))]
    while path:
        block, left = path[-1]
        if not left:
            order.append(block)
            path.pop()
        elif (following := left.pop()) not in seen:
            seen.add(following)
            path.append((following, sorted(successors[following])))
    return order
