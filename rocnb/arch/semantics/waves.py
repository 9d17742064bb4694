"""`Waves`: the state on which an instruction set's semantics work, and arithmetic that they share.

A value is an int64 array with three axes: trial, wave and lane. An axis along which it does not
vary has length 1. What is unknown gets a different stand-in in each trial, so a value with one
trial is known. A register holds 32 bits, unsigned.
"""

import functools
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Lanes = NDArray[Any]

WORD = 0xFFFF_FFFF
RELATIONS: dict[str, Callable[[Lanes, Lanes], Lanes]] = {
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}


class Launch(NamedTuple):
    workgroups: tuple[int, ...]  # along each of three axes
    workgroup: tuple[int, ...]
    wave_size: int
    arguments: bytes = b""  # empty where they were not recorded
    entry: str = ""  # as in the raw table `symbols`


def stated_wave_size(entry: object) -> int | None:
    stated = re.search(r"wave_size=(\d+)", entry) if isinstance(entry, str) else None
    return int(stated[1]) if stated else None


class Waves(Protocol):
    """A few waves of one launch, at one instruction. Only its active lanes matter."""

    launch: Launch
    needs_results: bool  # false if only the instruction's address or branch matters
    lane: Lanes
    wave_id: Lanes  # within its workgroup
    thread_ids: Sequence[Lanes]
    workgroup_ids: Sequence[Lanes]

    @property
    def active(self) -> Lanes: ...

    def read(self, register: str) -> Lanes: ...

    def read_pair(self, low: str, high: str) -> Lanes: ...

    def write(self, register: str, value: Lanes, guarded: bool = True) -> None:
        """Unless `guarded`, the lanes that the instruction's guard leaves out get it too."""

    def forget_reads(self) -> None:
        """What the instruction has read so far has no part in its results."""

    def ballot(self, holds: Lanes) -> Lanes:
        """A bit for each active lane in which something holds."""

    def compare(self, relation: str, left: Lanes, right: Lanes) -> Lanes:
        """Where an operand is unknown, the trials try both outcomes."""

    def unknown(self, *inputs: Lanes) -> Lanes:
        """A stand-in for a function of `inputs`. With none, it is the same across a wave."""

    def constants(self, contents: Sequence[tuple[int, bytes]]) -> Lanes:
        """The address of new memory, which holds these bytes at these offsets."""

    def load(self, address: Lanes, size: int = 4) -> Lanes:
        """At most four bytes. They are unknown data, unless they are among the `constants`."""

    def access(self, part: Lanes, shift: Lanes, width: int, only: Lanes | None = None) -> None:
        """Notes that the active lanes, or `only` some of them, touch `width` bytes each.

        The address is the sum of a register's `part`, and a `shift` that many accesses differ by.
        """

    def branch(self, taken: Lanes) -> None:
        """Of the lanes that the guard lets through, only these jump."""


class Semantics(Protocol):
    def enter(self, waves: Waves) -> None:
        """Sets the registers with which a kernel starts."""

    def can_follow(self, texts: Sequence[str]) -> bool:
        """Whether the listing shows which registers each instruction changes."""

    def guard(self, text: str) -> tuple[str, bool] | None:
        """The register that says which lanes run an instruction, and the value that they have."""

    def execute(self, waves: Waves, text: str) -> bool:
        """False for an instruction that is not described, whose results are then unknown."""


class NotDescribed(Exception):
    """An instruction has an operand or a modifier whose meaning is not known."""


@functools.lru_cache(maxsize=4096)
def constant(value: int) -> Lanes:
    return np.full((1, 1, 1), (value + 2**63) % 2**64 - 2**63, np.int64)


def is_known(value: Lanes) -> bool:
    return len(value) == 1


def settled(value: Lanes) -> Lanes:
    """A value on which all trials agree is known after all."""
    if len(value) == 1 or value.item(0) != value.item(1, 0, 0):
        return value
    return value if np.count_nonzero(value != value[:1]) else value[:1]


def signed(value: Lanes, bits: Any = 32) -> Lanes:
    if value.size == 1 and isinstance(bits, int):
        return constant((value.item() + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1))
    return np.asarray((value << (64 - bits)) >> (64 - bits))


def low(value: Lanes, bits: Any = 32) -> Lanes:
    return np.asarray(value & ((1 << bits) - 1))


def word(value: Lanes, number: int) -> Lanes:
    """The low 32 bits for 0, and the high ones for 1."""
    if value.size == 1:
        return constant(int(value.item()) >> 32 * number & WORD)
    value = value.astype(np.int64, copy=False)
    return (value >> 32 if number else value) & WORD


def joined(low_word: Lanes, high_word: Lanes) -> Lanes:
    return np.asarray(low_word | (high_word << 32))


def shifted_right(value: Lanes, bits: Lanes) -> Lanes:
    """Without its sign, also where the value has 64 bits."""
    return (value.view(np.uint64) >> bits.astype(np.uint64)).view(np.int64)


def bit_count(value: Lanes) -> Lanes:
    bits = np.unpackbits(np.ascontiguousarray(value)[..., None].view(np.uint8), axis=-1)
    return np.asarray(bits.sum(axis=-1, dtype=np.int64))


def highest_bit(value: Lanes) -> Lanes:
    """Its place among the low 32, or -1."""
    return np.asarray(np.frexp(value & WORD)[1] - 1, np.int64)


def reversed_bits(value: Lanes) -> Lanes:
    return np.asarray(sum((value >> bit & 1) << (31 - bit) for bit in range(32)))


def by_truth_table(table: int, a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    """Bit 4a + 2b + c of `table` is the result for the bits a, b and c."""
    if table in _COMMON_TABLES:
        return _COMMON_TABLES[table](a, b, c)
    result = constant(0)
    for row in range(8):
        if table >> row & 1:
            result = result | (a if row & 4 else ~a) & (b if row & 2 else ~b) & (
                c if row & 1 else ~c
            )
    return result


_COMMON_TABLES: dict[int, Callable[[Lanes, Lanes, Lanes], Lanes]] = {
    0xC0: lambda a, b, _: a & b,
    0xFC: lambda a, b, _: a | b,
    0x3C: lambda a, b, _: a ^ b,
}


def in_floats(waves: Waves, function: Callable[..., Lanes], *bits: Lanes) -> Lanes:
    """Division and remainder go through floats. A stand-in would overflow them, and so is kept out.

    `function` takes float64s. Its result is returned as a float32's bits, unless it is whole.
    """
    if not all(map(is_known, bits)):
        return waves.unknown(*bits)
    result = function(*map(as_float, bits))
    return result if result.dtype.kind != "f" else float_bits(result)


def as_float(bits: Lanes) -> Lanes:
    return bits.astype(np.uint32).view(np.float32).astype(np.float64)


def float_bits(number: Lanes) -> Lanes:
    return number.astype(np.float32).view(np.uint32).astype(np.int64)


def truncated(number: Lanes, is_signed: bool) -> Lanes:
    least, most = (-(2**31), 2**31 - 1) if is_signed else (0, WORD)
    return np.asarray(np.clip(np.nan_to_num(number), least, most).astype(np.int64))


def of_lane(value: Lanes, lane: Lanes) -> Lanes:
    """What each lane reads from another one."""
    if value.shape[2] == 1:
        return value
    value, lane = np.broadcast_arrays(value, lane % value.shape[2])
    return settled(np.take_along_axis(value, lane, axis=2))
