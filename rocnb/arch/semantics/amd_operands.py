"""Reads and writes the operands of AMD's instructions."""

import functools
import re
from typing import NamedTuple

import numpy as np

from rocnb.arch.amd import MASK, registers_in
from rocnb.arch.semantics import waves as w
from rocnb.arch.semantics.waves import Lanes, NotDescribed, Waves, constant

_SIGN = 1 << 31
_OPERAND = re.compile(r"(?:hwreg\(.*?\)|[^,\s])+")
_NUMBER = re.compile(r"-?(0x[0-9a-f]+|\d+)")
_FLOAT = re.compile(r"-?\d+\.\d+")


class Instruction(NamedTuple):
    opcode: str
    operands: tuple[str, ...]
    modifiers: dict[str, str]  # such as {"offset": "16", "offen": ""}


@functools.lru_cache(maxsize=4096)
def parse(text: str) -> Instruction:
    opcode, _, rest = text.partition(" ")
    if "hwreg" in rest:
        return Instruction(opcode, tuple(_OPERAND.findall(rest)), {})
    *operands, last = rest.split(", ")
    last, *modifiers = last.split(" ")
    named = dict([one.partition(":")[::2] for one in modifiers]) if modifiers else {}
    if "op_sel" in named and named["op_sel"].count("1") == rest.count(".h"):
        del named["op_sel"]  # the operands name their halves too
    return Instruction(opcode, (*operands, last), named)


def read(waves: Waves, operand: str) -> Lanes:
    """A pair of registers gives 64 bits, and a negative number keeps its sign."""
    names = registers_in(operand)
    if not names:
        return _literal(operand)
    if len(names) > 1:
        return waves.read_pair(*names[:2])
    value = waves.read(names[0])
    if operand[-1] in "lh" and "." in operand:
        return w.settled(value >> 16 if operand[-1] == "h" else w.low(value, 16))
    if "|" in operand:
        value = value & (_SIGN - 1)
    return value ^ _SIGN if operand[0] == "-" else value


@functools.lru_cache(maxsize=4096)
def _literal(operand: str) -> Lanes:
    if operand.startswith("lit"):  # as in lit64(0x10), which says how it was encoded
        return _literal(operand.partition("(")[2][:-1])
    if _NUMBER.fullmatch(operand):
        return constant(int(operand, 0))
    if _FLOAT.fullmatch(operand):
        return w.float_bits(np.full((1, 1, 1), float(operand)))
    if operand in ("off", "null"):
        return constant(0)
    raise NotDescribed


def write(waves: Waves, operand: str, value: Lanes) -> None:
    names = registers_in(operand)
    if "." in operand:
        old, half = waves.read(names[0]), w.low(value, 16)
        value = old & 0xFFFF | half << 16 if operand[-1] == "h" else old & 0xFFFF0000 | half
    for number, name in enumerate(names[:2]):
        word = w.word(value, number)
        if name[0] in "va" and name[1] != "c":
            # One half of a pair may be known, though the other is not.
            waves.write(name, w.settled(word) if names[1:] else word)
        else:
            waves.write(name, w.settled(word) if name[0] == "e" else word, guarded=False)
    if operand.startswith("exec"):
        mask = read(waves, "exec" if waves.launch.wave_size == 64 else "exec_lo")
        waves.write(MASK, lane_bits(waves, mask), guarded=False)


def lane_bits(waves: Waves, mask: Lanes) -> Lanes:
    return mask >> waves.lane & 1
