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
from rocnb.arch.semantics.waves import is_known

_NUMBERS = Pattern._fields[1:]
_COUNTS = ("runs", "lanes", "parted_runs", "parted_lanes", "busiest")
COLUMNS = (*_COUNTS, "pattern", *_NUMBERS, "accesses", "computed")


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
    It is `computed` if no loaded data went into its address.
    """

    def __init__(self, run: Run, memory: Memory) -> None:
        self._run = run
        machine = run.machine
        self.waves = math.prod(machine.launch.workgroups) * machine.waves_per_group
        self.wave_size = machine.launch.wave_size
        self.launched_lanes = float(machine.everyone.lanes.sum() / machine.waves)
        self._counts: dict[tuple[Gate, Trip], _Counts] = {}
        self.table, self.extents = self._table(Patterns(memory)), self._extents()
        # Every lane's addresses and registers take tens of megabytes for a large kernel.
        run.accesses.clear()
        machine.forget_values()

    def _counted(self, gate: Gate, trip: Trip) -> _Counts:
        if (gate, trip) not in self._counts:
            # Lanes can be counted even where trips cannot.
            is_counted = not np.isnan(trip.times).any()
            times = gate.lanes[:1] * (trip.times if is_counted else 1)
            runs, waves = times.max(axis=2), self._run.machine.waves
            weight, lanes = runs.sum() / waves, times.sum() / waves
            counted, known = (1 if own else np.nan for own in (is_counted, is_known(gate.lanes)))
            self._counts[gate, trip] = _Counts(
                weight * counted * known,
                weight * counted,
                runs.max() * counted,
                weight,
                lanes * known,
                lanes,
            )
        return self._counts[gate, trip]

    def _table(self, patterns: Patterns) -> pd.DataFrame:
        size = len(self._run.graph.texts)
        totals = np.zeros((size, len(_Counts._fields)))
        for visit in self._run.visits:
            totals[visit.start : visit.end] += self._counted(visit.gate, visit.trip)
        if self._run.lost_lanes:
            totals[:] = np.nan
        counts: Any = _Counts(*totals.T)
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
        return pd.DataFrame(columns)

    def _accesses(self, size: int, patterns: Patterns) -> dict[str, Any]:
        operations, by_place = self._run.graph.operations, defaultdict(list)
        for access, trip in self._run.accesses:
            by_place[access.at].append((access, trip))
        names: list[str | None] = [None] * size
        numbers = np.full((size, len(_NUMBERS) + 1), np.nan)
        for at, own in by_place.items():
            found = [
                (patterns.of(access, operations[at]), self._counted(access.gate, trip).weight)
                for access, trip in own
                if trip.in_step
            ]
            if found:
                names[at], *numbers[at, :-1] = _combined(found)
            # A predicate may switch it off, and one instruction may make two accesses.
            numbers[at, -1] = sum(self._counted(access.gate, trip).runs for access, trip in own)
        numbers[:, -1] *= np.nan if self._run.lost_lanes else self.waves
        computed = np.full(size, np.nan)
        for at, own in by_place.items():
            computed[at] = all(one.is_known or not one.taint & DATA for one, _ in own)
        columns = dict(zip((*_NUMBERS, "accesses"), numbers.T, strict=True))
        return {"pattern": pd.Series(names, dtype=object), **columns, "computed": computed}

    def _extents(self) -> dict[int, tuple[float, float]]:
        """For each global access, the first byte that it touches in the launch, and the end."""
        found: dict[int, tuple[float, float]] = {}
        for access, trip in self._run.accesses:
            is_global = self._run.graph.operations[access.at].category == "global memory"
            if is_global and (touched := _touched(access)).size:
                low, high = found.get(access.at, (math.inf, -math.inf))
                # The counter of a loop with unknown trips may take it anywhere.
                moves = np.isnan(trip.times).any() and access.at in found
                moves = moves and not low <= touched.min() <= touched.max() < high
                end = (
                    math.inf if moves and not access.taint & DATA else touched.max() + access.width
                )
                found[access.at] = min(low, float(touched.min())), max(high, float(end))
        return found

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


def _touched(access: Access) -> Any:
    address, lanes = np.broadcast_arrays(access.address[0], access.gate.lanes.any(axis=0))
    return address[lanes if access.is_known else lanes & access.gate.lanes[0]]


def _combined(found: list[tuple[Pattern, float]]) -> Pattern:
    """An access may differ from trip to trip. It is named as on the trips that stand for most."""
    patterns = [pattern for pattern, _ in found]
    if len(set(map(id, patterns))) == 1:
        return patterns[0]
    names = {pattern.name for pattern in patterns}
    if DEPENDENT in names or None in names:
        return Pattern(DEPENDENT if DEPENDENT in names else None)
    weights = np.array([weight for _, weight in found]) + 1e-9
    main = patterns[int((weights * [one.units / one.least_units for one in patterns]).argmax())]
    means = np.average([pattern[2:] for pattern in patterns], axis=0, weights=weights)
    return Pattern(main.name, main.stride, *means.tolist())
