"""The addresses of AMD's memory instructions."""

import re

from rocnb.arch.amd import classify, registers_in, result_count
from rocnb.arch.semantics import waves as w
from rocnb.arch.semantics.amd_operands import Instruction, read
from rocnb.arch.semantics.waves import WORD, Lanes, NotDescribed, Waves

_PAIRED = re.compile(r"ds_(read|write|load|store)(2|_2addr)(st64|_stride64)?_")
_NO_ADDRESS = re.compile(
    r"permute|swizzle|addtid|append|consume|image_|tensor_|time|cache|prefetch"
)
_SIGN_EXTENDS = re.compile(r"_(sbyte|sshort|i8|i16)$")


def run(waves: Waves, one: Instruction, category: str) -> list[tuple[str, Lanes]]:
    """Notes the access, and returns each register that it loads with its value."""
    width = classify(one.opcode).width
    if width is None or _NO_ADDRESS.search(one.opcode) or category == "scratch memory":
        raise NotDescribed
    results = result_count(one.opcode, " ".join(one.modifiers))
    operands = one.operands[results:]
    if category == "scalar memory":
        address = read(waves, operands[0]) + read(waves, operands[1]) * _scale(one, width)
        address = address + _offset(one)
    elif category == "LDS":
        address = _of_lds(waves, one, read(waves, operands[0]), width)
    elif "buffer" in one.opcode:
        address = _of_buffer(waves, one, width)
    else:
        # A copy to LDS names its place there first.
        address = _of_global(waves, one, operands["_to_lds" in one.opcode :], width)
    if not results:
        return []
    if "d16" in one.opcode or "load" not in one.opcode.replace("read", "load"):
        raise NotDescribed
    names = registers_in(one.operands[0])
    words = [waves.load(address + 4 * at, min(width, 4)) for at in range(len(names))]
    if _SIGN_EXTENDS.search(one.opcode):
        words = [w.signed(words[0], 8 * width)]
    return list(zip(names, words, strict=True))


def _offset(one: Instruction, name: str = "offset") -> int:
    return int(one.modifiers.get(name, "0"), 0)


def _scale(one: Instruction, width: int) -> int:
    return width if "scale_offset" in one.modifiers else 1


def _of_lds(waves: Waves, one: Instruction, base: Lanes, width: int) -> Lanes:
    offsets = [_offset(one)]
    if paired := _PAIRED.match(one.opcode):
        unit = width * (64 if paired[3] else 1)
        offsets = [unit * _offset(one, name) for name in ("offset1", "offset0")]
    for offset in offsets:
        waves.access(address := (base + offset) & WORD, width)
    return address


def _of_global(waves: Waves, one: Instruction, operands: tuple[str, ...], width: int) -> Lanes:
    address = read(waves, operands[0])
    if operands[-1].startswith(("s[", "vcc")):
        index = w.signed(address) * width if "scale_offset" in one.modifiers else address
        address = read(waves, operands[-1]) + index
    waves.access(address := address + _offset(one), width)
    return address


def _of_buffer(waves: Waves, one: Instruction, width: int) -> Lanes:
    *_, index, resource, scalar_offset = one.operands
    if "idxen" in one.modifiers:
        raise NotDescribed
    low, high, size, _ = map(waves.read, registers_in(resource))
    offset = read(waves, index) + _offset(one)
    address = w.joined(low, w.low(high, 16)) + read(waves, scalar_offset) + offset
    # Compilers mask a lane off by giving it an offset past the end.
    waves.access(address, width, offset < size if w.is_known(size) and size.all() else None)
    return address
