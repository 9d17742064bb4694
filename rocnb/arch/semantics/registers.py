"""Sets of registers, as the bits of a number. Any instruction set's names may be used."""

import itertools
from collections.abc import Iterable, Iterator

_BITS: dict[str, int] = {}
_NAMES: dict[int, str] = {}
_numbers = itertools.count()


def register_set(names: Iterable[str]) -> int:
    found = 0
    for name in names:
        if name not in _BITS:
            _NAMES[number := next(_numbers)] = name
            _BITS.setdefault(name, 1 << number)
        found |= _BITS[name]
    return found


def register_names(registers: int) -> list[str]:
    return [_NAMES[number] for number in set_bits(registers)]


def set_bits(bits: int) -> Iterator[int]:
    while bits:
        highest = bits.bit_length() - 1
        yield highest
        bits ^= 1 << highest
