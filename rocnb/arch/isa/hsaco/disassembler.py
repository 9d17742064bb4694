"""AMD's instructions as text, from one run of LLVM for the functions of all code objects."""

import dataclasses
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
_REFUSED_LONG_FORM = tuple(f".long 0x{top}" for top in ("d4", "d5", "d6", "d7", "cc"))
_CONSTANT_ZERO, _MOST_RETRIES = 128, 4
_MOST_FUNCTIONS = 60_000  # an ELF header counts its sections in 16 bits


def disassemble(excerpts: Sequence[Excerpt], tick: Tick) -> list[Code]:
    """Takes functions for one GPU."""
    found, current = _disassemble(excerpts, tick), list(excerpts)
    for _ in range(_MOST_RETRIES):
        mended = {at: _in_older_encoding(current[at], found[at]) for at in range(len(found))}
        again = {at: excerpt for at, excerpt in mended.items() if excerpt}
        if not again:
            break
        for at, code in zip(again, _disassemble(list(again.values()), tick), strict=True):
            current[at], found[at] = again[at], code
    return found


def _in_older_encoding(excerpt: Excerpt, code: Code) -> Excerpt | None:
    """Newer compilers, such as Triton's, fill an RDNA instruction's unused operands with the
    constant 0. Older disassemblers refuse that, and want those bits cleared."""
    refused = [at for at, text in zip(*code, strict=True) if text.startswith(_REFUSED_LONG_FORM)]
    if not refused:
        return None
    words = np.frombuffer(excerpt.code, "<u4", len(excerpt.code) // 4).copy()
    for at in (offset // 4 + 1 for offset in refused if offset + 8 <= 4 * len(words)):
        for shift in (18, 9):  # the third operand, and on the next try the second
            if (operand := int(words[at]) >> shift & 511) == _CONSTANT_ZERO:
                words[at] ^= _CONSTANT_ZERO << shift
            if operand:
                break
    mended = words.tobytes()
    return None if excerpt.code.startswith(mended) else dataclasses.replace(excerpt, code=mended)


def _disassemble(excerpts: Sequence[Excerpt], tick: Tick) -> list[Code]:
    """Tries each disassembler, as an old one aborts on a newer GPU."""
    if len(excerpts) > _MOST_FUNCTIONS:
        first, rest = excerpts[:_MOST_FUNCTIONS], excerpts[_MOST_FUNCTIONS:]
        return _disassemble(first, tick) + _disassemble(rest, tick)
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


def _features(excerpts: Sequence[Excerpt]) -> str:
    """Without this, LLVM refuses instructions that name the upper half of a register."""
    return "+real-true16" if re.fullmatch(r"gfx1(1..|20.)", excerpts[0].arch) else ""


def with_objdump(objdump: Path, excerpts: Sequence[Excerpt], tick: Tick) -> list[Code]:
    found = []
    command = [str(objdump), "-d", "-z", f"--mattr={_features(excerpts)}"]
    with output_of(command, _as_one_object(excerpts), tick) as output:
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
    with output_of([*command, _features(excerpts)], request, tick) as output:
        while size := int.from_bytes(output.read(8), "little"):
            offsets, texts = marshal.loads(output.read(size))
            found.append((np.array(offsets, np.int32), texts))
    return found
