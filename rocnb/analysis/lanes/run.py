"""Runs a function's branches and addresses on a `Machine`, and keeps what each instruction did.

A loop runs three times. If its counter then moves in even steps, it skips to its last trips, or
to where a condition inside it changes. If the skipped trips may take other ways, its counts are
unknown.
"""

import itertools
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rocnb.analysis.flow.graph import ControlFlowGraph
from rocnb.analysis.flow.nesting import Loop, Region
from rocnb.analysis.lanes.machine import (
    DATA,
    FIRST_COMPARISON,
    MASK,
    UNKNOWN,
    Access,
    Comparison,
    Gate,
    Machine,
)
from rocnb.analysis.lanes.skipping import Place, Skip, Watched, next_skip
from rocnb.arch.semantics import waves as w
from rocnb.arch.semantics.registers import register_names, register_set, set_bits
from rocnb.arch.semantics.waves import Lanes, Launch, Semantics, constant

_ACCESSES = ("global memory", "LDS")
_MOST_TRIPS, _MOST_SKIPS = 28, 5
# Instructions that may be run again. After that each loop runs once, and its trips are unknown.
_SPARE_STEPS = 4000
_DEEPEST_CALL = 4
_ONCE = np.ones((1, 1, 1))


@dataclass(eq=False)
class Trip:
    """One time round a loop, or through the whole function."""

    outer: "Trip | None" = None
    first_visit: int = 0
    stands_for: Lanes = field(default_factory=lambda: _ONCE)  # this many trips, in each lane
    is_example: bool = False  # how many are like it is unknown
    after_a_skip: bool = False  # its registers were then extrapolated
    uneven: bool = False  # its lanes skipped different numbers of trips
    parted_by: int | None = None  # the comparison that gives lanes different numbers of trips

    @cached_property
    def times(self) -> Lanes:
        outer = self.outer.times if self.outer else _ONCE
        if outer is _ONCE or self.stands_for is _ONCE:
            return self.stands_for if outer is _ONCE else outer
        return self.stands_for * outer

    @cached_property
    def example(self) -> "Trip | None":
        """The innermost trip that is one, from this one outwards. With none, `times` is right."""
        return self if self.is_example else self.outer and self.outer.example

    @cached_property
    def in_step(self) -> bool:
        return not self.uneven and (not self.outer or self.outer.in_step)

    @cached_property
    def is_exact(self) -> bool:
        return not self.after_a_skip and (not self.outer or self.outer.is_exact)


class Visit(NamedTuple):
    """Consecutive instructions that the same lanes ran."""

    start: int
    end: int
    gate: Gate  # the active lanes
    waves: Gate  # the lanes of all waves that came here
    trip: Trip


def _is_condition(register: str) -> bool:
    return register.rstrip("0123456789") in ("P", "UP", "scc")


class Run:
    def __init__(self, graph: ControlFlowGraph, semantics: Semantics, launch: Launch) -> None:
        self.graph, self._semantics = graph, semantics
        self.machine = machine = Machine(launch)
        self.visits: list[Visit] = []
        self.accesses: list[tuple[Access, Trip]] = []
        # Whether lanes were lost to a branch whose target is unknown.
        self.lost_lanes = False
        # The first such branch, with the lanes that came to it and those that took it.
        self.first_loss: tuple[int, Gate, Gate] | None = None
        self.unfollowed: set[int] = set()  # the blocks of functions that some calls passed over
        self.uncounted: set[int] = set()  # the blocks whose runs the trips that ran do not show
        self.unsteady: set[int] = set()  # instructions whose lanes those examples do not show
        self._mask = next(iter(register_names(graph.isa.waves_mask)), None)
        wanted = self._wanted()
        self._needed = graph.needed(wanted)
        self._with_results: set[int] = set()
        self._steps = [self._slice(block, wanted) for block in range(len(graph.blocks))]
        self._spare = _SPARE_STEPS + sum(map(len, self._steps))
        self._arriving: dict[int, Gate] = {0: machine.everyone}
        self._causes: dict[int, int] = defaultdict(int)  # the taint of each block's last branch
        self._trip, self._calls = Trip(), 0
        self._known_effects: dict[int, tuple[int, int, bool]] = {}
        self._choosing = 0  # the taint of all that has chosen this trip's way, so far
        with np.errstate(all="ignore"):
            semantics.enter(machine)
            self._run(graph.region())

    def _wanted(self) -> list[int | None]:
        """What each branch or access is run for. The data that is stored does not matter."""
        graph = self.graph
        wanted: list[int | None] = [None] * len(graph.texts)
        for at, operation in enumerate(graph.operations):
            if operation.category in _ACCESSES and not operation.exchange:
                wanted[at] = graph.isa.address_registers(graph.texts[at])
            elif operation.flow:
                wanted[at] = graph.registers[at][1]
        return wanted

    def _slice(self, block: int, wanted: list[int | None]) -> list[int]:
        """The instructions on which an address or a branch depends."""
        graph, needed, registers = self.graph, self._needed, self.graph.registers
        start, end = graph.blocks[block]
        after = 0
        for successor in graph.returns_to.get(block, graph.successors[block]):
            after |= needed[graph.blocks[successor][0]]
        mask, later = graph.isa.waves_mask, [*needed[start + 1 : end], after]
        steps = []
        for at, own in enumerate(later, start):
            if registers[at][0] & (own | mask):
                self._with_results.add(at)
            elif wanted[at] is None:
                continue
            steps.append(at)
        return steps

    def _run(self, region: Region) -> None:
        for part in region:
            if isinstance(part, Loop):
                if part.head in self._arriving:
                    self._run_loop(part)
            elif gate := self._arriving.pop(part, None):
                self._run_block(part, gate)

    def _run_block(self, block: int, gate: Gate) -> None:
        graph, machine = self.graph, self.machine
        start, end = graph.blocks[block]
        machine.block, taken = gate, None
        active, mask = self._active(), graph.isa.waves_mask
        self._spare -= len(self._steps[block]) * len(gate.lanes)  # trials cost time too
        for at in self._steps[block]:
            taken = self._step(at)
            if graph.registers[at][0] & mask:
                self._visit(start, at + 1, active)
                start, active = at + 1, self._active()
        self._visit(start, end, active)
        flow, targets = graph.flows[block], graph.targets[block]
        self._causes[block] = taint = machine.taint
        if flow is None or taken is None:
            return self._send(graph.following[block], gate)
        if flow == "call":
            self._call(block, taken)
            return self._send(graph.following[block], gate)
        if flow == "jump" and not targets:
            if not self.lost_lanes and w.is_known(taken.lanes):
                self.first_loss = end - 1, gate, taken
            self.lost_lanes = True
            return self._send(graph.following[block], gate)
        if len(targets) > 1:  # a table of targets, whose contents are not known
            choice = machine.unknown(
                *map(machine.read, register_names(graph.registers[end - 1][1]))
            )
            for number, target in enumerate(targets):
                self._send(target, machine.narrowed(taken, choice % len(targets) == number, taint))
        elif targets:
            self._send(targets[0], taken)
        if taken is not gate:
            self._send(graph.following[block], machine.without(gate, taken, taint))
        return None

    def _active(self) -> Gate | None:
        return self.machine.guarded(self._mask, True) if self._mask else self.machine.block

    def _visit(self, start: int, end: int, active: Gate | None) -> None:
        if active and start < end:
            self.visits.append(Visit(start, end, active, self.machine.block, self._trip))

    def _send(self, block: int | None, gate: Gate | None) -> None:
        if block is not None and gate:
            self._arriving[block] = self.machine.united(self._arriving.get(block), gate)

    def _call(self, block: int, gate: Gate) -> None:
        targets = self.graph.targets[block]
        # A call that data decides is mostly the slow way of a division or a root.
        is_rare = not w.is_known(gate.lanes) and not any(self._effects(one)[2] for one in targets)
        if len(targets) == 1 and self._calls < _DEEPEST_CALL and self._spare > 0 and not is_rare:
            waiting, self._arriving = self._arriving, {targets[0]: gate}
            self._calls += 1
            self._run(self.graph.region(targets[0]))
            self._arriving, self._calls = waiting, self._calls - 1
        elif targets:
            self._pass_over(block, gate)

    def _effects(self, entry: int) -> tuple[int, int, bool]:
        """The registers that a function writes and reads, and whether it has accesses or loops."""
        if entry not in self._known_effects:
            graph, written, read = self.graph, 0, 0
            own = [at for block in graph.functions[entry] for at in range(*graph.blocks[block])]
            for at in own:
                written, read = written | graph.registers[at][0], read | graph.registers[at][1]
            busy = any(graph.operations[at].category in _ACCESSES for at in own)
            busy = busy or any(isinstance(part, Loop) for part in graph.region(entry))
            self._known_effects[entry] = written, read, busy
        return self._known_effects[entry]

    def _pass_over(self, block: int, gate: Gate) -> None:
        """Whatever the function writes becomes unknown."""
        graph, machine = self.graph, self.machine
        machine.gate, machine.taint, following = gate, 0, graph.following[block]
        alive = 0 if following is None else self._needed[graph.blocks[following][0]]
        for entry in graph.targets[block]:
            self.unfollowed |= graph.functions[entry]
            written, read, _ = self._effects(entry)
            if results := register_names(written & alive):
                given = register_names(read & self._needed[graph.blocks[entry][0]])[:8]
                value = machine.unknown(machine.lane, *map(machine.read, given))
                for number, name in enumerate(results):
                    machine.write(name, value & 1 if _is_condition(name) else value ^ number)

    def _step(self, at: int) -> Gate | None:
        """Runs one instruction. Returns the lanes that did so or, for a branch, that take it."""
        graph, machine, text = self.graph, self.machine, self.graph.texts[at]
        machine.at, machine.taint, machine.taken = at, 0, None
        machine.needs_results = at in self._with_results
        guard, operation = self._semantics.guard(text), graph.operations[at]
        gate = machine.guarded(*guard) if guard else machine.block
        predicate = machine.taint if guard and not self._mask else 0
        if gate is None:
            if graph.registers[at][0] & ~graph.isa.vector_registers and graph.isa.waves_mask:
                self._run_for_no_lane(text)
            self._note_choice(at, predicate)
            return None
        machine.gate, first = gate, len(machine.accesses)
        machine.taint = machine.taint if operation.flow else 0
        if operation.category == "scratch memory" or not self._semantics.execute(machine, text):
            self._forget(at)
        self._note_choice(at, predicate)
        for access in machine.accesses[first:]:
            self.accesses.append((access, self._trip))
        if machine.taken is None:
            return gate
        return machine.narrowed(gate, machine.taken, machine.taint)

    def _note_choice(self, at: int, predicate: int) -> None:
        graph, machine = self.graph, self.machine
        operation, written = graph.operations[at], graph.registers[at][0]
        if operation.flow or written & graph.isa.waves_mask:
            self._choosing |= machine.taint
        elif operation.category == "global memory":
            self._choosing |= predicate | machine.masking
        elif operation.category == "LDS":
            self._choosing |= predicate
        elif predicate:  # a register depends on it also where it was left as it was
            for name in register_names(written):
                machine.mark(name, predicate >> FIRST_COMPARISON << FIRST_COMPARISON)
        machine.masking = 0

    def _run_for_no_lane(self, text: str) -> None:
        """A comparison still writes its mask, which is then empty."""
        machine = self.machine
        machine.gate = Gate(np.zeros_like(machine.everyone.lanes), 0)
        self._semantics.execute(machine, text)

    def _forget(self, at: int) -> None:
        """The results are unknown, and the same across a wave only if all that went in was."""
        machine, category = self.machine, self.graph.operations[at].category
        written, read = self.graph.registers[at]
        if not machine.needs_results:
            return
        if self.graph.operations[at].flow == "call":  # the function runs for the active lanes
            machine.gate = self._active() or machine.gate
        inputs = [machine.read(name) for name in register_names(read)[:8]]
        if category in _ACCESSES and not self.graph.operations[at].exchange:
            machine.taint |= DATA
        vector = written & self.graph.isa.vector_registers
        is_pure = category.endswith("arithmetic") and "dpp" not in self.graph.texts[at]
        if vector and not is_pure:
            inputs.append(machine.lane)
        value = machine.unknown(*inputs)
        for number, name in enumerate(register_names(written)):
            if _is_condition(name):
                machine.write(name, machine.compare("ne", value, constant(0)).astype(np.int64))
            elif vector or not self.graph.isa.waves_mask:
                machine.write(name, value ^ number)
            else:
                machine.write(name, value[..., :1] ^ number, guarded=False)

    def _outline(self, loop: Loop) -> tuple[list[tuple[int, int]], set[int], int]:
        """Its exits, the blocks that may leave it, and the registers that a trip hands on."""
        graph, written = self.graph, 0
        for block in loop.blocks:
            for at in filter(self._with_results.__contains__, self._steps[block]):
                written |= graph.registers[at][0]
        exits = [
            (block, successor)
            for block in sorted(loop.blocks)
            for successor in graph.successors[block]
            if successor not in loop.blocks and graph.flows[block] != "call"
        ]
        deciding = {block for block, _ in exits}
        deciding |= {block for block in loop.blocks if graph.flows[block] in ("end", "return")}
        alive = self._needed[graph.blocks[loop.head][0]]
        for _, successor in exits:
            alive |= self._needed[graph.blocks[successor][0]]
        return exits, deciding, written & alive & ~graph.isa.waves_mask

    def _run_loop(self, loop: Loop) -> None:
        graph, machine, outer = self.graph, self.machine, self._trip
        exits, deciding, carried = self._outline(loop)
        history: list[dict[str, Lanes]] = []
        watched: list[Watched] = []
        trips: list[Trip] = []
        heads: list[Gate] = []  # the lanes that began each trip
        skips: list[tuple[Skip, list[Watched]]] = []  # each with the trips that follow it
        entered, counters, uneven, is_counted = self._arriving[loop.head], 0, False, True
        since = [len(machine.comparisons)] * 2  # the first comparison of each trip
        while gate := self._arriving.get(loop.head):
            history.append(self._snapshot(gate, carried))
            tests = watched[-1].tests if watched else []
            unknown = not all(w.is_known(one.difference) for one in tests)
            if trips and (
                self._spare < 0
                or len(trips) >= _MOST_TRIPS
                or (unknown and (trips[1:] or not carried))
            ):
                is_counted = False
                self._advance(history, machine.unknown() if carried else _ONCE)
                last = [
                    successor for block, successor in exits if loop.head in graph.targets[block]
                ]
                target = next(iter(last), exits[-1][1] if exits else None)
                self._send(target, self._arriving.pop(loop.head))
                break
            if skip := next_skip(watched, machine.active, _MOST_SKIPS - len(skips), counters):
                # Lanes that left in the last trip have no part in those that it stands for.
                left = heads[-1].lanes > machine.active
                more = np.where(left.all(axis=0), 0, skip.trips) if left.any() else skip.trips
                trips[-1].stands_for, trips[-1].parted_by = 1.0 + more, skip.ended_by
                self._advance(history, skip.trips)
                history, watched = [self._snapshot(gate, carried)], []
                skips.append((skip, watched))
                uneven = uneven or skip.trips.shape[2] > 1
            elif len(history) > 2:
                counters = counters or machine.new_counters()
                self._mark_changed(history[-2], history[-1], counters)
            self._trip = Trip(outer, len(self.visits), after_a_skip=bool(skips), uneven=uneven)
            trips.append(self._trip)
            heads.append(machine.gate)
            watched.append(self._run_trip(loop, deciding, counters, since[-2]))
            since.append(len(machine.comparisons))
        self._trip = outer
        if is_counted and all(skip.is_borne_out(later) for skip, later in skips):
            return
        self._keep_as_examples(loop, trips, watched[-1].parts_lanes(counters))
        if all(w.is_known(one.difference) for one in watched[-1].tests):  # else the trials differ
            self.uncounted |= graph.on_some_ways_out(loop)
        if is_counted:  # what the skipped trips did to the registers is unknown too
            machine.block, machine.gate = entered, heads[0]
            self._advance([history[-1]], machine.unknown())

    def _keep_as_examples(self, loop: Loop, trips: list[Trip], parts_lanes: bool) -> None:
        self.uncounted |= loop.blocks
        for trip in trips:
            trip.is_example = True
        if parts_lanes:
            edges = [*(trip.first_visit for trip in trips), len(self.visits)]
            seen = [
                {at for one in self.visits[start:end] for at in range(one.start, one.end)}
                for start, end in itertools.pairwise(edges)
            ]
            self.unsteady |= set.union(*seen) - set.intersection(*seen)

    def _mark_changed(self, before: dict[str, Lanes], now: dict[str, Lanes], taint: int) -> None:
        for name in before.keys() & now.keys():
            if before[name] is not now[name] and np.count_nonzero(before[name] != now[name]):
                self.machine.mark(name, taint)

    def _run_trip(self, loop: Loop, deciding: set[int], counters: int, since: int) -> Watched:
        """The branches that end the blocks `deciding` may leave the loop.

        Comparisons from number `since` on may choose its way, as those of the trip before can.
        """
        every, taint, before = self.machine.comparisons, 0, self._choosing
        first, self._choosing = len(every), 0
        self._run(loop.body)
        choosing, self._choosing = self._choosing, self._choosing | before
        for block in deciding:
            taint |= self._causes.pop(block, 0)
        if not counters and loop.head not in self._arriving:  # it ended with nothing to skip
            return Watched([], {}, False)
        numbers = sorted(set_bits(taint >> FIRST_COMPARISON + first))
        places = {every[since + one].at for one in set_bits(choosing >> FIRST_COMPARISON + since)}
        choices: dict[Place, Comparison] = {}
        seen: Counter[int] = Counter()
        for one in every[first:]:
            if one.at in places:
                choices[one.at, seen[one.at]] = one
                seen[one.at] += 1
        tests = [every[first + number] for number in numbers]
        return Watched(tests, choices, bool(choosing & counters))

    def _snapshot(self, gate: Gate, registers: int) -> dict[str, Lanes]:
        """Also leaves the machine at the loop's head."""
        machine, found = self.machine, {}
        machine.block = gate
        active = self._active() or gate
        for name in register_names(registers):
            machine.gate, machine.taint = active if self._is_vector(name) else gate, 0
            value = machine.read(name)
            if not machine.taint & MASK:  # masks must still add up to the lanes that came in
                found[name] = value
        machine.gate = active
        return found

    def _is_vector(self, name: str) -> bool:
        return bool(register_set([name]) & self.graph.isa.vector_registers)

    def _advance(self, history: list[dict[str, Lanes]], trips: Lanes) -> None:
        """Moves each register on by so many trips. One that takes uneven steps becomes unknown."""
        machine, active = self.machine, self.machine.gate
        for name, last in history[-1].items():
            is_vector = self._is_vector(name)
            machine.gate, machine.taint = active if is_vector else machine.block, 0
            machine.read(name)
            machine.taint |= 0 if w.is_known(trips) or machine.taint & DATA else UNKNOWN
            earlier = [own[name] for own in history[-3:-1] if name in own]
            if len(earlier) == 2:
                step = w.signed(last - earlier[1])
                if not ((step != w.signed(earlier[1] - earlier[0])) & machine.active).any():
                    machine.write(name, w.settled((last + step * trips) & w.WORD))
                    continue
            machine.write(name, machine.unknown(last))
        machine.gate = active
