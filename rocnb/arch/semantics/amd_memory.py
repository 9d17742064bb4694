"""The addresses of AMD's memory instructions."""

import functools
import re

from rocnb.arch.amd import classify, registers_in, result_count
from rocnb.arch.semantics import waves as w
from rocnb.arch.semantics.amd_operands import Instruction, read
from rocnb.arch.semantics.waves import Lanes, NotDescribed, Waves, constant

_PAIRED = re.compile(r"ds_(read|write|load|store)(2|_2addr)(st64|_stride64)?_")
_NO_ADDRESS = re.compile(
    r"permute|swizzle|addtid|append|consume|image_|tensor_|time|cache|prefetch"
)
_SIGN_EXTENDS = re.compile(r"_(sbyte|sshort|i8|i16)$")


def run(waves: Waves, one: Instruction, category: str) -> list[tuple[str, Lanes]]:
    """Notes the access, and returns each register that it loads with its value."""
    if one.opcode == "ds_bpermute_b32":
        target, place, value = one.operands
        lane = read(waves, place) + _offset(one) >> 2
        return [(target, w.of_lane(read(waves, value), lane))] if waves.needs_results else []
    if (width := _width(one.opcode)) is None:
        raise NotDescribed
    results = result_count(one.opcode, " ".join([*one.modifiers, *one.modifiers.values()]))
    operands, only = one.operands[results:], None
    if category == "scalar memory":
        part, shift = read(waves, operands[0]), read(waves, operands[1]) * _scale(one, width)
        shifts = [shift + _offset(one)]
    elif category == "LDS":
        part, shifts = read(waves, operands[0]), _lds_offsets(one, width)
    elif "buffer" in one.opcode:
        part, shifts, only = _of_buffer(waves, one)
    else:
        # A copy to LDS names its place there first.
        part, shifts = _of_global(waves, one, operands["_to_lds" in one.opcode :], width)
    for shift in shifts if category != "scalar memory" else ():
        waves.access(part, shift, width, only)
    if not (results and waves.needs_results):
        return []
    address = part + shifts[0]
    if "d16" in one.opcode or "load" not in one.opcode.replace("read", "load"):
        raise NotDescribed
    names = registers_in(one.operands[0])
    words = [waves.load(address + 4 * at, min(width, 4)) for at in range(len(names))]
    if _SIGN_EXTENDS.search(one.opcode):
        words = [w.signed(words[0], 8 * width)]
    return list(zip(names, words, strict=True))


@functools.lru_cache(maxsize=1024)
def _width(opcode: str) -> int | None:
    """None if its addresses are not described."""
    found = classify(opcode)
    return None if _NO_ADDRESS.search(opcode) or found.category == "scratch memory" else found.width


def _offset(one: Instruction, name: str = "offset") -> int:
    return int(one.modifiers.get(name, "0"), 0)


def _scale(one: Instruction, width: int) -> int:
    return width if "scale_offset" in one.modifiers else 1


def _lds_offsets(one: Instruction, width: int) -> list[Lanes]:
    if paired := _PAIRED.match(one.opcode):
        unit = width * (64 if paired[3] else 1)
        return [constant(unit * _offset(one, name)) for name in ("offset0", "offset1")]
    return [constant(_offset(one))]


def _of_global(
    waves: Waves, one: Instruction, operands: tuple[str, ...], width: int
) -> tuple[Lanes, list[Lanes]]:
    part, shift = read(waves, operands[0]), constant(_offset(one))
    if operands[-1].startswith(("s[", "vcc")):
        part = w.signed(part) * width if "scale_offset" in one.modifiers else part
        shift = read(waves, operands[-1]) + shift
    return part, [shift]


def _of_buffer(waves: Waves, one: Instruction) -> tuple[Lanes, list[Lanes], Lanes | None]:
    *_, index, resource, scalar_offset = one.operands
    if "idxen" in one.modifiers:
        raise NotDescribed
    low, high, size, _ = map(waves.read, registers_in(resource))
    part = read(waves, index)
    shift = w.joined(low, w.low(high, 16)) + read(waves, scalar_offset) + _offset(one)
    # Compilers mask a lane off by giving it an offset past the end.
    return part, [shift], part + _offset(one) < size if w.is_known(size) and size.all() else None
