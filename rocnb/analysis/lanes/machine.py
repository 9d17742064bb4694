"""The registers of a few waves. It meets `Waves`, on which arch/semantics runs instructions.

Every path runs in turn, each for the lanes that take it, so a register keeps its earlier values
for the lanes that a write left out.
"""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple, Optional

import numpy as np

from rocnb.arch.semantics import waves as w
from rocnb.arch.semantics.waves import Lanes, Launch, constant

# A value's taint says what went into it. Each higher bit stands for one comparison, or for the
# counters of one loop.
DATA, UNKNOWN, MASK = 1, 2, 4
FIRST_COMPARISON = 3

# Stand-ins of several sizes, so that a clamp or a shift does not make them agree.
_STAND_IN_BITS = np.array([w.WORD, 0x3F, 0xFFFFF, w.WORD]).reshape(-1, 1, 1)
TRIALS = len(_STAND_IN_BITS)
_SALTS = np.array([0x1234567, 0x2468ACF, 0x3579BDF, 0x7654321]).reshape(-1, 1, 1)
_MIXER = constant(0x9E3779B97F4A7C15)
_LEAST_WAVES = 32
_GOLDEN = (math.sqrt(5) - 1) / 2
_CONSTANTS, _CONSTANTS_BITS = 0x7A << 40, 16  # addresses that no GPU gives out


class Gate:
    """A set of lanes. Equal sets are one object."""

    def __init__(self, lanes: Lanes, taint: int) -> None:
        self.lanes, self.taint = lanes, taint
        self._inside: dict[Gate, bool] = {self: True}

    @functools.cached_property
    def possible(self) -> bytes:
        """Tells apart the lanes that are in it in any trial."""
        return bytes(self.lanes.any(axis=0).tobytes())

    def is_inside(self, other: "Gate") -> bool:
        if other not in self._inside:
            self._inside[other] = not np.count_nonzero(self.lanes > other.lanes)
        return self._inside[other]


class _Value(NamedTuple):
    lanes: Lanes
    taint: int
    gate: Gate  # the lanes that were given it
    earlier: Optional["_Value"]


class Comparison(NamedTuple):
    at: int
    gate: Gate
    holds: Lanes
    difference: Lanes
    is_ordered: bool = False  # it asks for more than equality
    counters: int = 0  # the taint of the loops' counters that went into it


class Access(NamedTuple):
    at: int
    gate: Gate
    part: Lanes
    shift: Lanes
    width: int
    taint: int

    @property
    def address(self) -> Lanes:
        return self.part + self.shift

    @property
    def is_known(self) -> bool:
        return w.is_known(self.part) and w.is_known(self.shift)


def _hashed(value: Lanes) -> Lanes:
    mixed: Lanes = value + _SALTS
    mixed *= _MIXER
    mixed ^= mixed >> 29
    mixed *= _MIXER
    mixed >>= 32
    mixed &= _STAND_IN_BITS
    return mixed


@functools.lru_cache(maxsize=4096)
def _loaded(address: int, size: int) -> Lanes:
    return w.low(_hashed(constant(address)), 8 * size)


@functools.cache
def _coins(waves: int) -> Lanes:
    """Outcomes for conditions that are unknown. Two of the trials always disagree."""
    coins = np.random.default_rng(0).random((251, TRIALS, waves, 1)) < 0.5
    coins[:, 2] = ~coins[:, 1]
    return coins


def _ids(numbers: Lanes, sizes: Sequence[int]) -> list[Lanes]:
    x, y, z = sizes
    ids = (numbers % x, numbers // x % y, numbers // (x * y) % z)
    return [own if size > 1 else constant(0) for own, size in zip(ids, sizes, strict=True)]


class Machine:
    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        threads, groups = math.prod(launch.workgroup), math.prod(launch.workgroups)
        self.waves_per_group = per_group = -(-threads // launch.wave_size)
        self.waves = count = per_group * -(-_LEAST_WAVES // per_group)
        self.lane: Lanes = np.arange(launch.wave_size).reshape(1, 1, -1)
        self._wave = wave = np.arange(count).reshape(1, -1, 1)
        # Each is from its own part of the grid, and the first and the last are at its ends.
        within = np.where(wave == count - 1, 1 - 1e-9, wave * _GOLDEN % 1)
        group = ((wave + within) * (groups / count)).astype(np.int64)
        self.wave_id: Lanes = wave % per_group
        thread = self.wave_id * launch.wave_size + self.lane
        self.thread_ids: Sequence[Lanes] = _ids(thread, launch.workgroup)
        self.workgroup_ids: Sequence[Lanes] = _ids(group, launch.workgroups)

        self._gates: dict[bytes, Gate] = {}
        self._narrowed: dict[tuple[Gate, bool, str], tuple[_Value | None, Gate | None, int]] = {}
        self._rests: dict[tuple[Gate, Gate], Gate | None] = {}
        self._unions: dict[tuple[Gate, Gate], Gate] = {}
        self._values: dict[str, _Value] = {}
        self._pairs: dict[str, tuple[Lanes, Lanes, Lanes]] = {}
        self._constants: list[Lanes] = []
        self._coins = _coins(count)
        self._drawn = 0
        self.everyone = self.block = self.gate = self._gate(thread < threads, 0)
        self.at = self.taint = 0
        self.masking = 0  # the taint of what last left lanes out of an access
        self._counters = 0
        self.needs_results = True
        self.taken: Lanes | None = None
        self.accesses: list[Access] = []
        self.comparisons: list[Comparison] = []

    def _gate(self, lanes: Lanes, taint: int) -> Gate:
        lanes = w.settled(lanes)
        if (key := lanes.tobytes()) not in self._gates:
            self._gates[key] = Gate(lanes, taint & ~MASK)
        return self._gates[key]

    def narrowed(self, gate: Gate, holds: Lanes, taint: int) -> Gate | None:
        """The lanes of `gate` in which something holds, if there are any."""
        if (count := np.count_nonzero(holds)) in (0, holds.size):
            return gate if count else None
        lanes = gate.lanes & holds
        return self._gate(lanes, gate.taint | taint) if np.count_nonzero(lanes) else None

    def without(self, gate: Gate, gone: Gate, taint: int) -> Gate | None:
        if (key := (gate, gone)) not in self._rests:
            self._rests[key] = self.narrowed(gate, ~gone.lanes, taint)
        return self._rests[key]

    def united(self, first: Gate | None, second: Gate) -> Gate:
        if first is None or first is second:
            return second
        if (key := (first, second)) not in self._unions:
            self._unions[key] = self._gate(first.lanes | second.lanes, first.taint | second.taint)
        return self._unions[key]

    def guarded(self, register: str, value: bool) -> Gate | None:
        """The block's lanes in which a register has this truth value."""
        key = (self.block, value, register)
        known = self._narrowed.get(key)
        if not known or known[0] is not self._values.get(register):
            self.gate, self.taint = self.block, 0
            holds = (self.read(register) != 0) == value
            found = self.narrowed(self.block, holds, self.taint)
            known = self._narrowed[key] = self._values[register], found, self.taint
        self.taint = known[2]
        return known[1]

    @property
    def active(self) -> Lanes:
        return self.gate.lanes

    def read(self, register: str) -> Lanes:
        value = self._values.get(register)
        if value is None:
            value = self._values[register] = _Value(self.unknown(), UNKNOWN, self.everyone, None)
        elif not self.gate.is_inside(value.gate):
            value = self._values[register] = self._merged(value)
        self.taint |= value.taint
        return value.lanes

    def read_pair(self, low: str, high: str) -> Lanes:
        """The same array while the registers stand, so that its pattern is worked out once."""
        words, known = (self.read(low), self.read(high)), self._pairs.get(low)
        if not known or known[0] is not words[0] or known[1] is not words[1]:
            known = self._pairs[low] = *words, w.joined(*words)
        return known[2]

    def _merged(self, newest: _Value) -> _Value:
        left, lanes, taint, chooser = self.gate.lanes, None, 0, 0
        value: _Value | None = newest
        while value and np.count_nonzero(left):
            if np.count_nonzero(own := left & value.gate.lanes):
                lanes = value.lanes if lanes is None else np.where(own, value.lanes, lanes)
                left, taint, chooser = left ^ own, taint | value.taint | chooser, value.gate.taint
            value = value.earlier
        if lanes is None:
            return _Value(self.unknown(), UNKNOWN, self.gate, newest)
        return _Value(w.settled(lanes), taint, self.gate, newest)

    def write(self, register: str, value: Lanes, guarded: bool = True) -> None:
        gate, taint = (self.gate, self.taint & ~MASK) if guarded else (self.block, self.taint)
        earlier = None if gate is self.everyone else self._values.get(register)
        while earlier and earlier.gate.is_inside(gate):
            earlier = earlier.earlier
        taint &= ~(DATA | UNKNOWN) if len(value) == 1 else -1
        self._values[register] = _Value(value, taint, gate, earlier)

    def new_counters(self) -> int:
        """A taint for one loop's counters. A comparison of them hands on its own in its place."""
        taint = 1 << FIRST_COMPARISON + len(self.comparisons)
        self.comparisons.append(Comparison(-1, self.everyone, constant(1) > 0, constant(0)))
        self._counters |= taint
        return taint

    def mark(self, register: str, taint: int) -> None:
        if value := self._values.get(register):
            self._values[register] = value._replace(taint=value.taint | taint)

    def forget_reads(self) -> None:
        self.taint = 0

    def forget_values(self) -> None:
        """For when the run has ended."""
        for held in (self._values, self._pairs, self._narrowed, self._constants, self.accesses):
            held.clear()

    def ballot(self, holds: Lanes) -> Lanes:
        self.taint |= MASK
        return np.asarray(((holds & self.active) << self.lane).sum(axis=2, keepdims=True))

    def compare(self, relation: str, left: Lanes, right: Lanes) -> Lanes:
        difference = w.settled(left - right)
        if w.is_known(difference):
            holds = w.RELATIONS[relation](left[:1], right[:1])
        else:
            # In the first trial lanes with unlike operands may part. In the others no wave does.
            self._drawn += 1
            coins = self._coins[self._drawn % len(self._coins)]
            holds = coins.repeat(max(left.shape[2], right.shape[2]), axis=2)
            first = w.RELATIONS[relation](left[0], right[0])
            is_mixed = 0 < np.count_nonzero(first) < first.size
            holds[0] = first if is_mixed else _hashed(difference[:1] + self._drawn)[0] & 1
        counters, is_ordered = self.taint & self._counters, relation not in ("eq", "ne")
        self.taint ^= counters | 1 << FIRST_COMPARISON + len(self.comparisons)
        self.comparisons.append(
            Comparison(self.at, self.gate, holds, difference, is_ordered, counters)
        )
        return holds

    def unknown(self, *inputs: Lanes) -> Lanes:
        self._drawn += 1
        self.taint |= 0 if self.taint & DATA else UNKNOWN
        total = functools.reduce(lambda a, b: a * 31 + b, inputs or (self._wave,))
        return _hashed(total + (self._drawn << 36))

    def constants(self, contents: Sequence[tuple[int, bytes]]) -> Lanes:
        table = np.full(max(at + len(own) for at, own in contents) + 1, -1)
        for at, own in contents:
            table[at : at + len(own)] = np.frombuffer(own, np.uint8)
        self._constants.append(table)
        return constant(_CONSTANTS + (len(self._constants) - 1 << _CONSTANTS_BITS))

    def load(self, address: Lanes, size: int = 4) -> Lanes:
        number, start = divmod(address.item(0) - _CONSTANTS, 1 << _CONSTANTS_BITS)
        if not 0 <= number < len(self._constants):
            self.taint |= DATA
        elif address.size == 1:
            own = self._constants[number][start : start + size].tolist()
            if len(own) == size and min(own) >= 0:
                return constant(int.from_bytes(own, "little"))
            self.taint |= UNKNOWN
        else:
            places = w.low(address, _CONSTANTS_BITS)[..., None] + np.arange(size)
            own = self._constants[number].take(places, mode="clip")
            if own.min() >= 0:
                return np.asarray((own << 8 * np.arange(size)).sum(axis=-1))
            self.taint |= UNKNOWN
        if address.size == 1:
            return _loaded(address.item(), size)
        return _hashed(address) if size == 4 else w.low(_hashed(address), 8 * size)

    def access(self, part: Lanes, shift: Lanes, width: int, only: Lanes | None = None) -> None:
        self.masking = 0 if only is None else self.taint & ~self._counters
        gate = self.gate if only is None else self.narrowed(self.gate, only, self.masking)
        if gate and not 0 <= part.item(0) + shift.item(0) - _CONSTANTS < 1 << 2 * _CONSTANTS_BITS:
            self.accesses.append(Access(self.at, gate, part, shift, width, self.taint))

    def branch(self, taken: Lanes) -> None:
        self.taken = taken
