"""The parts of an AMDGPU ELF image: functions, code bytes and the metadata note."""

import io
import re
import struct
from typing import Any

import msgspec
import numpy as np
from elftools.elf.elffile import ELFFile

from rocnb.arch.isa.hsaco.descriptor import describe_entry
from rocnb.arch.isa.image import (
    SYMBOL_TABLE,
    Bytes,
    CodeObjectError,
    Excerpt,
    Function,
    Image,
    Section,
    has_line_tables,
    reading,
    sections,
)

_SYMBOL = np.dtype("<u4,u1,u1,<u2,<u8,<u8")
_OBJECT, _FUNCTION, _GLOBAL_LABEL = 1, 2, 0x10  # symbols' types; its binding and type together
_NOTE, _METADATA_NOTE = struct.Struct("<III"), 32
_DYNAMIC_SYMBOLS, _EXECUTABLE = 11, 4
_USUAL_INSTRUCTION_BYTES = 6


class _Note(msgspec.Struct, rename=lambda name: f"amdhsa.{name}"):
    target: str = ""
    kernels: list[msgspec.Raw] = []


class _Named(msgspec.Struct, rename={"symbol": ".symbol"}):
    symbol: str


class _Stream(io.RawIOBase):
    """Reads an image where it is. BytesIO would copy it."""

    def __init__(self, image: Bytes) -> None:
        self._image, self._at = image, 0

    def seek(self, offset: int, whence: int = 0) -> int:
        self._at = offset + (0, self._at, len(self._image))[whence]
        return self._at

    def read(self, size: int = -1) -> bytes:
        data = bytes(self._image[self._at : self._at + size if size >= 0 else None])
        self._at += len(data)
        return data


def _text(strings: bytes, at: int) -> str:
    return strings[at : strings.index(0, at)].decode(errors="replace")


def _padded(size: int) -> int:
    return (size + 3) // 4 * 4


class CodeObject(Image):
    """`metadata` has each kernel's entry in the metadata note, still packed, by mangled name."""

    def __init__(self, image: Bytes) -> None:
        self.image = memoryview(image)
        with reading():
            self.elf: Any = ELFFile(_Stream(image))  # type: ignore[arg-type]
            if self.elf["e_machine"] != "EM_AMDGPU":
                raise CodeObjectError("The image holds no code for an AMD GPU.")
            self._segments = list(self.elf.iter_segments("PT_LOAD"))
            # The ELF address of offset 0.
            self.base: int = min(segment["p_vaddr"] for segment in self._segments)
            self.target, self.metadata = self._read_notes()
            headers = sections(image)
            self.entries, self.functions = self._read_symbols(headers)
            self._has_lines = has_line_tables(image, headers)

    def excerpt(self, function: Function) -> Excerpt:
        address = self.base + function.start
        for segment in self._segments:
            if 0 <= (within := address - segment["p_vaddr"]) < segment["p_filesz"]:
                start = segment["p_offset"] + within
                code = bytes(self.image[start : start + function.end - function.start])
                # The linker pads with zeros, which would read as instructions.
                code = code[: _padded(len(code.rstrip(b"\0"))) or 4]
                # Reading an instruction's lines takes about twice as long as all the rest.
                cost = len(code) // _USUAL_INSTRUCTION_BYTES * (3 if self._has_lines else 1)
                header, image = bytes(self.image[:64]), self if self._has_lines else None
                return Excerpt(function, code, self.target, header, image, self._has_lines, cost)
        raise CodeObjectError(f"The code of {function.name} lies outside its code object.")

    def entry(self, function: Function) -> str | None:
        if function.name not in self.metadata or function.name not in self._descriptors:
            return None
        with reading():
            fields = msgspec.msgpack.decode(self.metadata[function.name])
            return describe_entry(self.image, self._descriptors[function.name], fields)

    def _read_notes(self) -> tuple[str, dict[str, msgspec.Raw]]:
        """A linker that joins several objects keeps the note of each."""
        notes = []
        for segment in self.elf.iter_segments("PT_NOTE"):
            # Unpacked directly, since Tensile has a note for each of thousands of kernels.
            at, end = segment["p_offset"], segment["p_offset"] + segment["p_filesz"]
            while at < end:
                name_size, size, kind = _NOTE.unpack_from(self.image, at)
                start = at + _NOTE.size + _padded(name_size)
                if kind == _METADATA_NOTE:
                    packed = self.image[start : start + size]
                    notes.append(msgspec.msgpack.decode(packed, type=_Note))
                at = start + _padded(size)
        named = re.search(r"gfx[\w:+-]+", " ".join(note.target for note in notes))
        return named[0] if named else "unknown", {
            msgspec.msgpack.decode(kernel, type=_Named).symbol.removesuffix(".kd"): kernel
            for note in notes
            for kernel in note.kernels
        }

    def _read_symbols(self, headers: list[Section]) -> tuple[dict[str, int], list[Function]]:
        """Each function's offset by name, and the functions in order."""
        tables = (
            one for kind in (SYMBOL_TABLE, _DYNAMIC_SYMBOLS) for one in headers if one.type == kind
        )
        table = next(tables)
        strings = bytes(self.image[headers[table.link].offset :][: headers[table.link].size])
        ends = {
            index: section.address + section.size - self.base
            for index, section in enumerate(headers)
            if section.flags & _EXECUTABLE
        }
        # Tensile's code objects have 100,000 local labels, which pyelftools takes seconds over.
        symbols = np.frombuffer(self.image, _SYMBOL, table.size // _SYMBOL.itemsize, table.offset)
        wanted = (symbols["f1"] & 15 == _FUNCTION) | (symbols["f1"] == _GLOBAL_LABEL)
        entries, found = {}, {}
        descriptors = symbols[(symbols["f1"] & 15 == _OBJECT) & (symbols["f3"] < len(headers))]
        self._descriptors = {  # where each is in the file
            _text(strings, name_at).removesuffix(".kd"): address - own.address + own.offset
            for name_at, _, _, section, address, _ in descriptors.tolist()
            for own in [headers[section]]
        }
        for name_at, info, _, section, address, size in symbols[wanted].tolist():
            name = _text(strings, name_at)
            if section in ends and (info != _GLOBAL_LABEL or name in self.metadata):
                start = entries[name] = address - self.base
                found[start] = Function(name, start, start + size if size else ends[section])
        # Kernels written in assembly often declare no size, and so reach to the next function.
        starts = sorted(found)
        return entries, [
            found[start]._replace(end=min(found[start].end, following))
            for start, following in zip(starts, [*starts[1:], 1 << 63], strict=False)
        ]
