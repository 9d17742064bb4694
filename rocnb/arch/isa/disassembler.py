"""AMD's instructions as text, from one run of LLVM for the functions of all code objects."""

import functools
import marshal
import re
import shutil
import struct
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rocnb.arch.isa.image import SECTION, CodeObjectError, Excerpt
from rocnb.arch.isa.tools import Tick, llvm_tool, output_of, package_folders, rocm_roots

Code = tuple[NDArray[np.int32], list[str]]  # a function's offsets, and the text at each
Disassembler = Callable[[Sequence[Excerpt], Tick], list[Code]]

_NEXT_SECTION = b"Disassembly of section"
_LINE = re.compile(r"^\t([^/\n]*(?:/\*[^/\n]*/[^/\n]*)*)// ([0-9A-F]+):", re.MULTILINE)
_MOST_FUNCTIONS = 60_000  # an ELF header counts its sections in 16 bits


def disassemble(excerpts: Sequence[Excerpt], tick: Tick) -> list[Code]:
    """Takes functions for one GPU. Tries each disassembler, as an old one aborts on a newer GPU."""
    if len(excerpts) > _MOST_FUNCTIONS:
        first, rest = excerpts[:_MOST_FUNCTIONS], excerpts[_MOST_FUNCTIONS:]
        return disassemble(first, tick) + disassemble(rest, tick)
    cause = "No disassembler was found."
    for disassembler in _disassemblers():
        try:
            found = disassembler(excerpts, tick)
        except OSError as error:
            raise CodeObjectError(
                f"The disassembler's files could not be written: {error.strerror}.",
                "Free some space, or point TMPDIR elsewhere.",
            ) from error
        if len(found) == len(excerpts):
            return found
        cause = f"The disassembler could not decode this {excerpts[0].arch} code."
    raise CodeObjectError(
        cause,
        "Set ROCM_PATH to a recent ROCm, put a recent LLVM's llvm-objdump on PATH, or on Python "
        "3.14 or older run: pip install 'rocnb[sim]'",
    )


def _disassemblers() -> Iterator[Disassembler]:
    for root in rocm_roots():
        if objdump := llvm_tool(root, "llvm-objdump"):
            yield functools.partial(with_objdump, objdump)
    if library := llvm_library():
        yield functools.partial(with_library, library)
    if installed := shutil.which("llvm-objdump"):
        yield functools.partial(with_objdump, Path(installed))


def llvm_library() -> Path | None:
    """The LLVM of rocm-llvm-python, found without loading it."""
    places = (folder / "llvm/librocmllvm.so" for folder in package_folders("rocm"))
    return next((place for place in places if place.exists()), None)


def with_objdump(objdump: Path, excerpts: Sequence[Excerpt], tick: Tick) -> list[Code]:
    found = []
    with output_of([objdump, "-d", "-z"], _as_one_object(excerpts), tick) as output:
        for section in _sections(iter(functools.partial(output.read, 1 << 20), b"")):
            tick()
            rows = _LINE.findall(section.decode(errors="replace"))
            offsets = np.array([int(address, 16) for _, address in rows], np.int32)
            found.append((offsets, [sys.intern(text.rstrip()) for text, _ in rows]))
    return found


def _sections(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Splits objdump's output as it is read, since the whole can be hundreds of megabytes."""
    unfinished = next(blocks, b"").partition(_NEXT_SECTION)[2]
    while unfinished:
        block = next(blocks, b"")
        *finished, unfinished = (unfinished + block).split(_NEXT_SECTION)
        yield from finished
        if not block:
            yield unfinished
            return


def _as_one_object(excerpts: Sequence[Excerpt]) -> bytes:
    """An ELF file with a section for each function, and no symbols.

    objdump then reads no other code, and gives each branch's distance in place of a label.
    """
    names = b"\0.text\0\0"
    sections = [bytes(SECTION.size), SECTION.pack(0, 3, 0, 0, 64, len(names), 0, 0, 1, 0)]
    at = 64 + len(names)
    for excerpt in excerpts:
        sections.append(SECTION.pack(1, 1, 6, 0, at, len(excerpt.code), 0, 0, 4, 0))
        at += len(excerpt.code)
    padding = bytes(-at % 8)
    header = bytearray(excerpts[0].header)
    struct.pack_into("<H", header, 16, 1)  # relocatable
    struct.pack_into("<QQQ", header, 24, 0, 0, at + len(padding))
    struct.pack_into("<HHHH", header, 56, 0, SECTION.size, len(sections), 1)
    return b"".join([header, names, *(excerpt.code for excerpt in excerpts), padding, *sections])


def with_library(library: Path, excerpts: Sequence[Excerpt], tick: Tick) -> list[Code]:
    worker = Path(__file__).with_name("llvm_worker.py")
    request = marshal.dumps([excerpt.code for excerpt in excerpts])
    found = []
    command = [sys.executable, "-I", "-S", str(worker), str(library), excerpts[0].arch]
    with output_of(command, request, tick) as output:
        while size := int.from_bytes(output.read(8), "little"):
            offsets, texts = marshal.loads(output.read(size))
            found.append((np.array(offsets, np.int32), texts))
    return found
