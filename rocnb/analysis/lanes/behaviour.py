"""What each instruction of a function does in one launch, summed from a `Run`."""

import math
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rocnb.analysis.lanes.machine import DATA, FIRST_COMPARISON, Access, Gate
from rocnb.analysis.lanes.patterns import DEPENDENT, Pattern, Patterns
from rocnb.analysis.lanes.run import Run, Trip, Visit
from rocnb.arch.model import Memory
from rocnb.arch.semantics.registers import set_bits
from rocnb.arch.semantics.waves import Lanes, is_known

_OF_ACCESSES = (*Pattern._fields[1:], "accesses", "computed")
_WIDEST = 16  # bytes, of one access
_PARTS, _MOSTLY = 3, 0.7  # accesses that share a struct, and how much of it they use
_ALIKE = 1.1  # times the lanes, in trips that are taken to agree
_COUNTS = ("runs", "lanes", "parted_runs", "parted_lanes", "busiest")
COLUMNS = (*_COUNTS, "pattern", *_OF_ACCESSES, "completed")


class _Counts(NamedTuple):
    """Of the mean wave. The lanes are summed over as many runs as the `weight`."""

    runs: float
    parted_runs: float
    busiest: float
    weight: float
    lanes: float
    parted_lanes: float


class Behaviour:
    """`table` has a row for each instruction. What is unknown is NaN or None.

    `runs` is how often waves run it in the whole launch, `lanes` how many lanes are active then,
    and `busiest` how often the wave that runs it most does so. The `parted_` columns hold if every
    condition on data parts every wave. An access also has its `Pattern`, and a count of `accesses`.
    It is `computed` if no loaded data went into its address, and `completed` if it is strided but
    one or two others use the bytes between, as when each lane takes a whole struct.
    """

    def __init__(self, run: Run, memory: Memory) -> None:
        self._run = run
        machine = run.machine
        self.waves = math.prod(machine.launch.workgroups) * machine.waves_per_group
        self.wave_size = machine.launch.wave_size
        self.launched_lanes = float(machine.everyone.lanes.sum() / machine.waves)
        self._counts: dict[tuple[Gate, int, bool], _Counts] = {}
        self._ends: dict[tuple[int, Gate, bool], tuple[Lanes, Lanes]] = {}
        self.table, self.extents = self._table(Patterns(memory)), self._extents()
        self._ends.clear()
        # Every lane's addresses and registers take tens of megabytes for a large kernel.
        run.accesses.clear()
        machine.forget_values()

    def _counted(self, gate: Gate, trip: Trip) -> _Counts:
        # Trips that stand for as many share one array.
        is_counted = trip.example is None
        if (key := (gate, id(trip.times), is_counted)) not in self._counts:
            # Lanes can be counted even where trips cannot.
            times = gate.lanes[:1] * trip.times
            runs, waves = times.max(axis=2), self._run.machine.waves
            weight, lanes = runs.sum() / waves, times.sum() / waves
            counted, known = (1 if own else np.nan for own in (is_counted, is_known(gate.lanes)))
            self._counts[key] = _Counts(
                weight * counted * known,
                weight * counted,
                runs.max() * counted,
                weight,
                lanes * known,
                lanes,
            )
        return self._counts[key]

    def _table(self, patterns: Patterns) -> pd.DataFrame:
        size, visits = len(self._run.graph.texts), self._run.visits
        each = np.array([self._counted(one.gate, one.trip) for one in visits])
        starts, ends = np.array([one[:2] for one in visits], np.intp).reshape(-1, 2).T
        visit = np.repeat(np.arange(len(visits)), ends - starts)
        rows = np.arange(len(visit)) + (ends - (ends - starts).cumsum())[visit]
        by_count = each.reshape(-1, len(_Counts._fields))[visit].T
        totals = np.array([np.bincount(rows, one, size) for one in by_count], float)
        if self._run.lost_lanes:
            totals[:] = np.nan
        for block in self._run.unfollowed:
            totals[:, slice(*self._run.graph.blocks[block])] = np.nan
        counts: Any = _Counts(*totals)
        for block in self._run.uncounted:  # also those that no example came to
            own = slice(*self._run.graph.blocks[block])
            counts.runs[own] = counts.parted_runs[own] = counts.busiest[own] = np.nan
        if self._run.uncounted:
            counts.lanes[list(self._run.unsteady)] = np.nan
            counts.lanes[self._unsteady(visit, rows, _Counts(*by_count))] = np.nan
        with np.errstate(all="ignore"):
            columns = {
                "runs": counts.runs * self.waves,
                "lanes": counts.lanes / counts.weight,
                "parted_runs": counts.parted_runs * self.waves,
                "parted_lanes": counts.parted_lanes / counts.weight,
                "busiest": counts.busiest,
            }
        columns |= self._accesses(size, patterns)
        columns["accesses"][counts.runs == 0] = 0
        columns["accesses"][np.isnan(counts.parted_runs)] = np.nan
        return pd.DataFrame(columns)

    def _unsteady(self, visit: Lanes, rows: Lanes, counts: Any) -> Lanes:
        """The instructions whose lanes differ between trips that are only examples."""
        numbers: dict[Trip | None, int] = {}
        examples = [numbers.setdefault(one.trip.example, len(numbers)) for one in self._run.visits]
        pairs, pair = np.unique(rows * len(numbers) + np.take(examples, visit), return_inverse=True)
        with np.errstate(all="ignore"):
            lanes = np.bincount(pair, counts.lanes) / np.bincount(pair, counts.weight)
        found, starts = np.unique(pairs // len(numbers), return_index=True)
        most, least = (one.reduceat(lanes, starts) for one in (np.fmax, np.fmin))
        return np.asarray(found[most > _ALIKE * least])

    def _accesses(self, size: int, patterns: Patterns) -> dict[str, Any]:
        operations, by_place = self._run.graph.operations, defaultdict(list)
        for access, trip in self._run.accesses:
            by_place[access.at].append((access, trip))
        names: list[str | None] = [None] * size
        rows = []
        for at, own in by_place.items():
            found, runs, computed = [], 0.0, True
            for access, trip in own:
                counts = self._counted(access.gate, trip)
                if trip.is_exact or (trip.in_step and not own[0][1].is_exact):
                    found.append((patterns.of(access, operations[at]), counts.weight))
                # A predicate may switch it off, and one instruction may make two accesses.
                runs += counts.runs
                computed = computed and (not access.taint & DATA or access.is_known)
            pattern = _combined(found)
            names[at] = pattern.name
            rows.append((*pattern[1:], runs, computed))
        numbers = np.full((size, len(_OF_ACCESSES)), np.nan)
        numbers[list(by_place)] = np.reshape(rows, (-1, len(_OF_ACCESSES)))
        columns = dict(zip(_OF_ACCESSES, numbers.T, strict=True))
        columns["accesses"] *= np.nan if self._run.lost_lanes else self.waves
        columns["completed"] = self._completed(columns["stride"])
        return {"pattern": pd.Series(names, dtype=object), **columns}

    def _completed(self, strides: Lanes) -> Lanes:
        groups: dict[object, dict[int, Access]] = defaultdict(dict)
        found = np.zeros(len(strides))
        for access, trip in self._run.accesses:
            if access.width < abs(strides[access.at]) <= _PARTS * _WIDEST:
                reads = self._run.graph.operations[access.at].reads
                groups[id(access.part), access.gate, trip, reads][access.shift.item(0)] = access
        for group in groups.values():
            for shift, access in group.items():
                stride = abs(strides[access.at])
                near = [one.width for at, one in group.items() if abs(at - shift) < stride]
                found[access.at] = 1 < len(near) <= _PARTS and sum(near) >= _MOSTLY * stride
        return found

    def _extents(self) -> dict[int, tuple[float, float]]:
        """For each global access, the first byte that it touches in the launch, and the end."""
        found: dict[int, tuple[float, float]] = {}
        for access, trip in self._run.accesses:
            is_global = self._run.graph.operations[access.at].category == "global memory"
            if is_global and (touched := self._touched(access)):
                (first, last), (low, high) = touched, found.get(access.at, (math.inf, -math.inf))
                # The counter of a loop with unknown trips may take it anywhere.
                moves = trip.example is not None and access.at in found
                moves = moves and not low <= first <= last < high
                end = math.inf if moves and not access.taint & DATA else last + access.width
                found[access.at] = min(low, float(first)), max(high, float(end))
        return found

    def _touched(self, access: Access) -> tuple[int, int] | None:
        """The least and the greatest address. Many accesses differ only by each wave's shift."""
        if access.shift.shape[2] > 1:
            waves, ends = _ends_of_waves(access.address, access)
        else:
            if (key := (id(access.part), access.gate, access.is_known)) not in self._ends:
                self._ends[key] = _ends_of_waves(access.part, access)
            (waves, ends), shift = self._ends[key], access.shift[0]
            ends = ends + (shift[waves] if len(shift) > 1 else shift)
        every = ends.ravel().tolist()
        return (min(every), max(every)) if every else None

    def split(self) -> tuple[range, float] | None:
        """From a branch whose target is unknown to where its lanes rejoin, and the most together.

        Version 1 files have no targets for NVIDIA's branches.
        """
        if not self._run.first_loss:
            return None
        (at, gate, taken), graph = self._run.first_loss, self._run.graph
        came, went = (one.lanes[0].sum(axis=1) for one in (gate, taken))
        end = graph.isa.rejoins_at(graph.texts, at)
        most = float(np.maximum(went, came - went)[came > 0].mean())
        return None if end is None else (range(at, end), most)

    def parting(self, at: int) -> int | None:
        """The comparison that takes most lanes from an instruction."""
        visits = [visit for visit in self._run.visits if visit.start <= at < visit.end]
        if not visits:
            return None
        visit = max(visits, key=lambda one: self._counted(one.gate, one.trip).weight)
        losses = [*self._losses_to_branches(visit), *self._losses_to_trips(visit)]
        return max(losses)[1] if losses else None

    def _losses_to_branches(self, visit: Visit) -> list[tuple[float, int]]:
        lanes, losses = visit.gate.lanes[0], []
        waves = lanes.any(axis=1)
        for number in set_bits(visit.gate.taint >> FIRST_COMPARISON):
            one = self._run.machine.comparisons[number]
            for holds in (one.holds[0], ~one.holds[0]):
                if waves.any() and not (lanes > holds).any():
                    lost = (one.gate.lanes[0] > holds)[waves].sum() / waves.sum()
                    losses += [(lost, one.at)] if lost else []
        return losses

    def _losses_to_trips(self, visit: Visit) -> list[tuple[float, int]]:
        losses = []
        trip: Trip | None = visit.trip
        while trip:
            if trip.parted_by is not None and trip.stands_for.shape[2] > 1:
                times = visit.gate.lanes[0] * trip.stands_for[0]
                runs = times.max(axis=1)
                lost = (visit.gate.lanes[0].sum(axis=1) @ runs - times.sum()) / runs.sum()
                losses.append((lost, trip.parted_by))
            trip = trip.outer
        return losses

    def parted_by(self, comparison: int) -> tuple[list[int], list[int]]:
        """The instructions that run only where a comparison holds, and only where it does not."""
        sides: tuple[set[int], set[int]] = (set(), set())
        comparisons = self._run.machine.comparisons
        own = [(number, one) for number, one in enumerate(comparisons) if one.at == comparison]
        for visit in self._run.visits:
            for number, one in own[:3]:
                if visit.gate.taint >> FIRST_COMPARISON + number & 1:
                    for side, holds in zip(sides, (one.holds, ~one.holds), strict=True):
                        if not (visit.gate.lanes > holds).any():
                            side.update(range(visit.start, visit.end))
        return sorted(sides[0] - sides[1]), sorted(sides[1] - sides[0])


def _ends_of_waves(address: Lanes, access: Access) -> tuple[Lanes, Lanes]:
    """The waves that make an access, and for each the least and the greatest of `address`."""
    lanes: Any = access.gate.lanes.any(axis=0) if access.is_known else access.gate.lanes[0]
    waves = np.flatnonzero(lanes.any(axis=1))
    own, lanes = np.broadcast_to(address[0], lanes.shape)[waves], lanes[waves]
    most = np.iinfo(np.int64).max
    ends = own.min(axis=1, where=lanes, initial=most), own.max(axis=1, where=lanes, initial=-most)
    return waves, np.column_stack(ends)


def _combined(found: list[tuple[Pattern, float]]) -> Pattern:
    """An access may differ from trip to trip. It is named as on the trips that stand for most."""
    patterns = [pattern for pattern, _ in found] or [Pattern()]
    if len(set(map(id, patterns))) == 1:
        return patterns[0]
    names = {pattern.name for pattern in patterns}
    if DEPENDENT in names or None in names:
        return Pattern(DEPENDENT if DEPENDENT in names else None)
    weights = np.array([weight for _, weight in found]) + 1e-9
    main = patterns[int((weights * [one.units / one.least_units for one in patterns]).argmax())]
    means = np.average([pattern[2:] for pattern in patterns], axis=0, weights=weights)
    return Pattern(main.name, main.stride, *means.tolist())
