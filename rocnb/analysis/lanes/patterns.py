"""How the addresses of one access lie across a wave."""

from typing import NamedTuple

import numpy as np

from rocnb.analysis.lanes.machine import DATA, Access
from rocnb.arch.model import Memory, Operation, Phases
from rocnb.arch.semantics.waves import Lanes, constant, is_known, low, signed

UNIFORM, CONTIGUOUS, STRIDED, DEPENDENT = "uniform", "contiguous", "strided", "data-dependent"
_LINE = 128  # bytes that a first-level cache looks up at once
_DENSE = 0.75  # of fetched bytes; a misaligned run of words still uses this much
_ALIGNMENT = 255
_BIG = 1 << 62


class Pattern(NamedTuple):
    """The numbers are means over waves, and NaN where they are unknown."""

    name: str | None = None
    stride: float = np.nan  # in bytes, from one lane to the next
    used: float = np.nan  # bytes
    fetched: float = np.nan  # bytes
    units: float = np.nan  # fetches from global memory, or cycles of LDS
    least_units: float = np.nan  # that as many bytes would need at best
    lines: float = np.nan
    sharing: float = np.nan  # lanes for each distinct address
    colliding: float = np.nan  # the share of its LDS words that wait for another in their bank


class Patterns:
    """Remembers its answers, since an unrolled loop asks the same many times."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._known: dict[tuple[object, ...], Pattern] = {}

    def of(self, access: Access, operation: Operation) -> Pattern:
        kind = (access.gate.possible, operation.category, operation.reads, access.width)
        shift = access.shift
        # An unknown shift that a whole wave shares changes nothing that can be told.
        # In LDS, one by whole elements only turns the banks round.
        period = _element(access.width) if operation.category == "LDS" else _LINE
        told = shift & period - 1 if is_known(shift) or shift.shape[2] > 1 else constant(0)
        place = told.tobytes() if shift.shape[2] == 1 else id(shift)
        key: tuple[object, ...] = (kind, id(access.part), place, access.taint & DATA)
        if not is_known(access.part):
            key += (access.gate,)
        elif key not in self._known:  # other registers may hold the same offsets
            relative = access.part + told if shift.shape[2] == 1 else access.address
            relative = relative - (relative[..., :1] & ~_ALIGNMENT)
            if (same := (kind, relative.shape, relative.tobytes())) not in self._known:
                self._known[same] = self._worked_out(access, operation)
            self._known[key] = self._known[same]
        if key not in self._known:
            self._known[key] = self._worked_out(access, operation)
        return self._known[key]

    def _worked_out(self, access: Access, operation: Operation) -> Pattern:
        in_lds, width = operation.category == "LDS", access.width
        agreed = _agreed(access, in_lds)
        if agreed is None:
            return Pattern(DEPENDENT if access.taint & DATA else None)
        address, active = agreed
        gaps = np.diff(np.sort(address, axis=1), axis=1)
        distinct = (gaps > 0).sum(axis=1) + 1
        used = np.minimum(gaps, width).sum(axis=1) + width
        if in_lds:
            phases = self._memory.phases(width, operation.reads, address.shape[1])
            units, least, colliding = _bank_cycles(address, active, width, phases)
        else:
            unit, colliding = self._memory.fetch_bytes, np.zeros(1)
            units, least = _touched(address, width, unit), -(-used // unit)
        stride = _stride(address, active, width)
        # The rows of a 2-D workgroup are runs of their own, which may each straddle two fetches.
        runs = np.count_nonzero(gaps > width) + len(gaps)
        is_dense = least.sum() >= _DENSE * units.sum()
        is_dense = is_dense or used.sum() >= _DENSE * runs * self._memory.fetch_bytes
        if distinct.max() == 1:
            name, stride = UNIFORM, 0
        elif gaps.max() <= width or (abs(stride) <= width and (in_lds or is_dense)):
            name, stride = CONTIGUOUS, width
        else:
            name = STRIDED
            stride = stride if abs(stride) > width else _commonest(gaps[gaps > width])
        sharing = active.sum(axis=1) / distinct
        fetched = used if in_lds else units * self._memory.fetch_bytes
        numbers = (
            np.minimum(used, fetched),
            fetched,
            units,
            least,
            _touched(address, width, _LINE),
            sharing,
            colliding,
        )
        return Pattern(name, stride, *(float(one.mean()) for one in numbers))


def _agreed(access: Access, in_lds: bool) -> tuple[Lanes, Lanes] | None:
    """The addresses and active lanes of each wave that runs it, if no stand-in changes their shape.

    A lane that is not active is given the address of one that is.
    """
    address = access.address
    address, active = np.broadcast_arrays(low(address) if in_lds else address, access.gate.lanes)
    # In the first trial, a condition on data leaves out lanes at random.
    trials = active[1:] if active[1:].any() else active
    waves = np.flatnonzero(trials.any(axis=(0, 2)))
    fullest = active.sum(axis=2).argmax(axis=0)[waves]
    own, lanes = address[fullest, waves], active[fullest, waves]
    first = own[np.arange(len(waves)), lanes.argmax(axis=1)][:, None]
    own = np.where(lanes, own, first)
    if access.is_known:
        return own, lanes
    shared = active[:, waves] & lanes
    shifts = address[:, waves] - own
    shifts = signed(shifts) if in_lds else shifts
    most, least = np.where(shared, shifts, -_BIG).max(2), np.where(shared, shifts, _BIG).min(2)
    if (most > least).any():
        return None
    # An unknown base is taken to be aligned, as allocations are.
    is_aligned = not np.where(shared, shifts & _ALIGNMENT, 0).any()
    return (own if is_aligned else own - own.min(axis=1, keepdims=True)), lanes


def _touched(address: Lanes, width: int, unit: int) -> Lanes:
    ends = np.concatenate([address, address + width - 1], axis=1) if width > 4 else address
    return np.asarray((np.diff(np.sort(ends // unit, axis=1), axis=1) > 0).sum(axis=1) + 1)


def _stride(address: Lanes, active: Lanes, width: int) -> int:
    """The commonest step from one active lane to the next."""
    steps = np.diff(address[active])[np.diff(active.nonzero()[0]) == 0]
    return _commonest(steps[steps != 0]) if steps.any() else width


def _commonest(values: Lanes) -> int:
    distinct, counts = np.unique(values, return_counts=True)
    return int(distinct[counts.argmax()])


def _element(width: int) -> int:
    """The bytes of LDS that a lane's access takes up."""
    return max(1 << (width - 1).bit_length(), 4)


def _bank_cycles(address: Lanes, active: Lanes, width: int, phases: Phases) -> tuple[Lanes, ...]:
    """For each wave: its cycles, those with no conflict, and the share of words that collide."""
    size = _element(width)
    slots = 4 * phases.banks // size
    lanes = np.array(phases.lanes)
    words = np.sort(np.where(active, address // size, -1)[:, lanes], axis=2)
    # Lanes that share a word are served together.
    counted = (np.diff(words, axis=2, prepend=-1) > 0).ravel()
    phase = np.arange(words.size) // lanes.shape[1]
    keys = (phase * slots + words.ravel() % slots)[counted]
    loads = np.bincount(keys, minlength=words.size // lanes.shape[1] * slots)
    loads = loads.reshape(len(address), len(lanes), slots)
    cycles, banks = loads.max(axis=2), np.count_nonzero(loads, axis=(1, 2))
    return cycles.sum(axis=1), (cycles > 0).sum(axis=1), 1 - banks / loads.sum(axis=(1, 2))
