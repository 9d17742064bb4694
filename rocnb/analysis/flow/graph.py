"""A function's control flow: its blocks, its loops, and the registers that are live."""

import functools
import heapq
import itertools
from collections.abc import Callable, Sequence, Set
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from rocnb.analysis.flow.nesting import Loop, Region, nest
from rocnb.arch.model import InstructionSet

State = TypeVar("State")


class ControlFlowGraph:
    """Consecutive instructions, each known by its position. Blocks are known by their number."""

    def __init__(self, offsets: Sequence[int], texts: Sequence[str], isa: InstructionSet) -> None:
        self.texts, self.isa = texts, isa
        self.operations = list(map(isa.operation, texts))
        position = {offset: at for at, offset in enumerate(offsets)}
        ends = [at for at, found in enumerate(self.operations) if found.category == "branch"]
        targets = {
            at: [position[to] for to in isa.branch_targets(offsets, texts, at) if to in position]
            for at in ends
        }
        entered = itertools.chain.from_iterable(targets.values())
        self._edges = sorted({0, len(texts), *entered, *(at + 1 for at in ends)})
        self.blocks = list(itertools.pairwise(self._edges))
        block_at = {start: block for block, (start, _) in enumerate(self.blocks)}
        # For each block: those to which it jumps, or which it calls, and the one that follows it.
        self.targets = [[block_at[at] for at in targets.get(end - 1, ())] for _, end in self.blocks]
        self.following = [
            block_at.get(end)
            if end - 1 not in targets or isa.falls_through(texts[end - 1])
            else None
            for _, end in self.blocks
        ]
        self.successors = [
            own if following is None else [following, *own]
            for own, following in zip(self.targets, self.following, strict=True)
        ]
        self.flows = [self.operations[end - 1].flow for _, end in self.blocks]
        self._regions: dict[int, Region] = {}

    @cached_property
    def block_of(self) -> list[int]:
        return np.repeat(np.arange(len(self.blocks)), np.diff(self._edges)).tolist()

    @cached_property
    def predecessors(self) -> list[list[int]]:
        before: list[list[int]] = [[] for _ in self.blocks]
        for block, successors in enumerate(self.successors):
            for successor in successors:
                before[successor].append(block)
        return before

    @cached_property
    def registers(self) -> list[tuple[int, int]]:
        """The set that each instruction writes, and the set that it reads."""
        return list(map(self.isa.registers, self.texts))

    @cached_property
    def written(self) -> int:
        """The registers that any instruction writes."""
        return functools.reduce(int.__or__, {written for written, _ in self.registers}, 0)

    @cached_property
    def functions(self) -> dict[int, set[int]]:
        """By its first block, the blocks of each called function and of those that it calls."""
        calls = (own for own, flow in zip(self.targets, self.flows, strict=True) if flow == "call")
        return {entry: self._reached(entry) for entry in set(itertools.chain.from_iterable(calls))}

    def _reached(self, entry: int, apart_from: Set[int] = frozenset()) -> set[int]:
        found, fresh = {entry}, {entry}
        while fresh := {to for one in fresh for to in self.successors[one]} - found - apart_from:
            found |= fresh
        return found

    def on_some_ways_out(self, loop: Loop) -> set[int]:
        """The blocks that follow a loop after one of its exits, but not after another."""
        blocks = [block for block in loop.blocks if self.flows[block] != "call"]
        exits = {to for block in blocks for to in self.successors[block]} - loop.blocks
        ends = any(self.flows[block] in ("end", "return") for block in blocks)
        if len(exits) + ends < 2:
            return set()
        ways = [self._reached(one, loop.blocks) for one in exits]
        return set.union(*ways) - (set() if ends else set.intersection(*ways))

    @cached_property
    def returns_to(self) -> dict[int, list[int]]:
        """For each block that returns, those in which its callers may go on."""
        found: dict[int, list[int]] = {}
        for block, following in enumerate(self.following):
            if self.flows[block] == "call" and following is not None:
                for entry in self.targets[block]:
                    for last in self.functions[entry]:
                        if self.flows[last] == "return":
                            found.setdefault(last, []).append(following)
        return found

    def region(self, entry: int = 0) -> Region:
        """The blocks and loops that run from `entry` on, without the functions that they call."""
        if entry not in self._regions:
            local = [
                own[:1] if self.flows[block] == "call" else own
                for block, own in enumerate(self.successors)
            ]
            self._regions[entry] = nest(entry, local)
        return self._regions[entry]

    @cached_property
    def loops(self) -> list[Loop]:
        """Every loop, each before those inside it."""
        found: list[Loop] = []
        bodies = [self.region(entry) for entry in sorted({0, *self.functions})]
        for body in bodies:
            inner = [one for one in body if isinstance(one, Loop)]
            found += inner
            bodies += [loop.body for loop in inner]
        return found

    def loop_around(self, at: int) -> Loop | None:
        """The innermost one."""
        return next((loop for loop in self.loops[::-1] if self.block_of[at] in loop.blocks), None)

    def propagate(
        self,
        start: State,
        through: Callable[[int, State], State],
        join: Callable[[State, State], State],
        back: Sequence[Sequence[int]] | None = None,
    ) -> list[State]:
        """Carries a state through every block and along every edge, to a fixed point.

        Returns the state with which each block begins, or with edges that lead `back` ends.
        """
        edges, sign = (self.successors, 1) if back is None else (back, -1)
        states = [start] * len(self.blocks)
        # In sweeps, so that a change in one loop does not restart all the code after it.
        sweep = sorted(sign * block for block in range(len(self.blocks)))
        while sweep:
            queued, again = set(sweep), set()
            while sweep:
                block = sign * heapq.heappop(sweep)
                state = through(block, states[block])
                for other in edges[block]:
                    joined = join(states[other], state)
                    if joined == states[other]:
                        continue
                    states[other] = joined
                    if sign * other <= sign * block:
                        again.add(sign * other)
                    elif sign * other not in queued:
                        queued.add(sign * other)
                        heapq.heappush(sweep, sign * other)
            sweep = sorted(again)
        return states

    def needed(self, wanted: Sequence[int | None]) -> list[int]:
        """As each instruction starts, the registers on which the sets `wanted` later on depend."""
        registers, mask, isa = self.registers, self.isa.waves_mask, self.isa
        before = [0] * len(self.texts)

        def through(block: int, needed: int) -> int:
            start, end = self.blocks[block]
            if self.flows[block] == "return" and block not in self.returns_to:
                needed |= self.written
            # Lanes that were masked off keep their values, and have them again afterwards.
            kept = 0
            for at in range(end - 1, start - 1, -1):
                written, read = registers[at]
                if written & needed or written & mask:
                    if written & mask:
                        kept |= needed & isa.vector_registers
                    if isa.overwrites(self.texts[at]):
                        needed &= ~written | kept
                    needed |= read
                if own := wanted[at]:
                    needed |= own
                before[at] = needed
            return needed

        back = list(self.predecessors)
        for last, followers in self.returns_to.items():
            for block in followers:
                back[block] = [*back[block], last]
        self.propagate(0, through, int.__or__, back)
        return before

    def live_registers(self) -> list[int]:
        """How many vector registers hold a value that is still to be read, at each instruction."""
        live = self.needed([read for _, read in self.registers])
        return [(registers & self.isa.vector_registers).bit_count() for registers in live]

    def frequencies(self, issued: NDArray[np.int64]) -> NDArray[np.float64]:
        """How often each instruction runs, in no unit.

        Samples of issuing waves measure that. Where they are few, the depth in loops stands in.
        """
        last_jump = {
            self.blocks[target][0]: self.blocks[block][1] - 1
            for block, own in enumerate(self.targets)
            for target in own
            if target <= block
        }
        steps = np.zeros(len(self.texts) + 1)
        for head, tail in last_jump.items():
            steps[head] += 1
            steps[tail + 1] -= 1
        expected = 8.0 ** np.minimum(steps.cumsum()[:-1], 4)
        expected *= max(issued.sum(), 1e-9) / expected.sum()
        starts = self._edges[:-1]
        surprise = (np.add.reduceat(issued, starts) + 1) / (np.add.reduceat(expected, starts) + 1)
        return np.asarray(expected * surprise[self.block_of])
