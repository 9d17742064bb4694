"""Chosen functions of a code object as instructions with their source."""

from collections.abc import Collection
from typing import NamedTuple

from rocnb.arch.isa.disassembler import disassemble
from rocnb.arch.isa.dwarf import Frames, source_frames
from rocnb.arch.isa.elf import CodeObject, CodeObjectError, Function


class Instruction(NamedTuple):
    offset: int
    text: str | None  # missing where there is no disassembler
    frames: Frames


class Decoded(NamedTuple):
    functions: dict[Function, list[Instruction]]
    checksums: dict[str, bytes]  # the MD5 of source files, as they were compiled
    line_problem: str | None  # why the line tables could not be read


def decode(code: CodeObject, functions: Collection[Function]) -> Decoded:
    texts = disassemble(code, list(functions))
    offsets = sorted(texts)
    problem = None
    try:
        frames, checksums = source_frames(code, offsets)
    except CodeObjectError as error:
        frames, checksums, problem = [()] * len(offsets), {}, str(error)
    listed: dict[Function, list[Instruction]] = {function: [] for function in functions}
    for offset, chain in zip(offsets, frames, strict=True):
        if function := code.function_at(offset):
            listed[function].append(Instruction(offset, texts[offset], chain))
    return Decoded(listed, checksums, problem)
