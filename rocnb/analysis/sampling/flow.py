"""A function's control flow: what each wait may wait for, and where an address comes from."""

import heapq
import itertools
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rocnb.arch.model import InstructionSet

# For one counter, sets of operations as bits: those that complete in any order, and those that
# complete in order, by how many such operations have followed them.
Pending = tuple[int, tuple[int, ...]]

_NOTHING: Pending = (0, ())
_MOST_OUTSTANDING = 64  # the widest counter has six bits
_SEARCH_STEPS = 20_000


class ControlFlowGraph:
    """Consecutive instructions, each known by its position."""

    def __init__(self, offsets: Sequence[int], texts: Sequence[str], isa: InstructionSet) -> None:
        self._texts, self._isa = texts, isa
        self.operations = [isa.operation(text) for text in texts]
        position = {offset: at for at, offset in enumerate(offsets)}
        ends = [at for at, found in enumerate(self.operations) if found.category == "branch"]
        self._targets = {
            at: position[target]
            for at in ends
            if (target := isa.branch_target(offsets, texts, at)) is not None and target in position
        }
        self._edges = sorted({0, len(texts), *self._targets.values(), *(at + 1 for at in ends)})
        self._blocks = list(itertools.pairwise(self._edges))
        block_at = {start: block for block, (start, _) in enumerate(self._blocks)}
        self._successors = [
            [block_at[at] for at in self._following(end - 1)] for _, end in self._blocks
        ]

    def _following(self, at: int) -> Iterator[int]:
        if at + 1 < len(self._texts) and self._isa.falls_through(self._texts[at]):
            yield at + 1
        if at in self._targets:
            yield self._targets[at]

    def causes(self, wait: int) -> list[int]:
        """The operations that a wait has to see complete, on some path."""
        awaited = ((counted, bits.get(wait, 0)) for counted, bits in self._awaited_by_counter)
        return sorted({counted[bit] for counted, bits in awaited for bit in _set_bits(bits)})

    @cached_property
    def _awaited_by_counter(self) -> list[tuple[list[int], dict[int, int]]]:
        """For each wait counter: the operations that it counts, and each wait's set of them."""
        found = []
        for counter in self._isa.wait_counters:
            if counted := [at for at, op in enumerate(self.operations) if counter in op.counters]:
                found.append((counted, self._awaited(counter, counted)))
        return found

    def _awaited(self, counter: str, counted: list[int]) -> dict[int, int]:
        """Propagates the outstanding operations along every edge, to a fixed point.

        That finds what a walk back from each wait would, but visits shared paths once.
        """
        bit_of = {at: bit for bit, at in enumerate(counted)}
        limits = {at: named[counter] for at, named in self._limits.items() if counter in named}
        events: list[list[int]] = [[] for _ in self._blocks]
        for at in sorted([*counted, *limits]):
            events[self._block_of[at]].append(at)
        entering = [_NOTHING] * len(self._blocks)
        awaited: dict[int, int] = {}
        # In sweeps, so that a change in one loop does not restart all the code after it.
        sweep = list(range(len(self._blocks)))
        while sweep:
            queued, again = set(sweep), set()
            while sweep:
                block = heapq.heappop(sweep)
                loose, queue = entering[block]
                for at in events[block]:
                    if at in limits:
                        awaited[at], (loose, queue) = _wait((loose, queue), limits[at])
                    elif self.operations[at].in_order:
                        queue = (1 << bit_of[at], *queue[: _MOST_OUTSTANDING - 1])
                    else:
                        loose |= 1 << bit_of[at]
                for successor in self._successors[block]:
                    joined = _join(entering[successor], (loose, queue))
                    if joined == entering[successor]:
                        continue
                    entering[successor] = joined
                    if successor <= block:
                        again.add(successor)
                    elif successor not in queued:
                        queued.add(successor)
                        heapq.heappush(sweep, successor)
            sweep = sorted(again)
        return awaited

    @cached_property
    def _limits(self) -> dict[int, dict[str, int]]:
        return {
            at: self._isa.wait_limits(self._texts[at])
            for at, operation in enumerate(self.operations)
            if operation.category in ("wait", "branch")
        }

    @cached_property
    def _block_of(self) -> list[int]:
        return np.repeat(np.arange(len(self._blocks)), np.diff(self._edges)).tolist()

    def frequencies(self, issued: NDArray[np.int64]) -> NDArray[np.float64]:
        """How often each instruction runs, in no unit.

        Samples of issuing waves measure that. Where they are few, the depth in loops stands in.
        """
        last_jump = {target: at for at, target in self._targets.items() if target <= at}
        steps = np.zeros(len(self._texts) + 1)
        for head, tail in last_jump.items():
            steps[head] += 1
            steps[tail + 1] -= 1
        expected = 8.0 ** np.minimum(steps.cumsum()[:-1], 4)
        expected *= max(issued.sum(), 1e-9) / expected.sum()
        starts = self._edges[:-1]
        surprise = (np.add.reduceat(issued, starts) + 1) / (np.add.reduceat(expected, starts) + 1)
        return np.asarray(expected * surprise[self._block_of])

    def address_source(self, load: int) -> int | None:
        """The load of data from which this load's address is computed, if there is one."""
        # Loads of the kernel's arguments do not count. No other load feeds their address.
        of_data = (at for at in self._feeding(load) if next(self._feeding(at), None) is not None)
        return next(of_data, None)

    def _feeding(self, load: int) -> Iterator[int]:
        """Loads whose results reach this instruction's operands, nearest first."""
        reached = [(load, name) for name in sorted(self._isa.registers(self._texts[load])[1])]
        seen, given = set(reached), set()
        for after, name in itertools.islice(reached, _SEARCH_STEPS):
            for at in self._predecessors[after]:
                written, read = self._isa.registers(self._texts[at])
                wanted = [name]
                if name in written:
                    found = self.operations[at]
                    wanted = [] if found.counters else sorted(read)
                    if found.category in ("global memory", "scalar memory") and at not in given:
                        given.add(at)
                        yield at
                fresh = [(at, source) for source in wanted if (at, source) not in seen]
                seen.update(fresh)
                reached.extend(fresh)

    @cached_property
    def _predecessors(self) -> list[list[int]]:
        before: list[list[int]] = [[] for _ in self._texts]
        for at in range(len(self._texts)):
            for following in self._following(at):
                before[following].append(at)
        return before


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


def _set_bits(bits: int) -> Iterator[int]:
    while bits:
        highest = bits.bit_length() - 1
        yield highest
        bits ^= 1 << highest
