"""The parts of an AMDGPU ELF image: functions, code bytes and the metadata note."""

import bisect
import contextlib
import io
import re
import struct
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import msgspec
from elftools.elf.elffile import ELFFile

from rocnb.errors import RocnbError

_SYMBOL = struct.Struct("<IBBHQQ")
_LABEL, _FUNCTION = 0, 2
_METADATA_NOTE = 32


class CodeObjectError(RocnbError):
    """A code object cannot be read or disassembled."""


class Function(NamedTuple):
    """Offsets count from the start of the loaded image, as those of PC samples do."""

    name: str
    start: int
    end: int


@contextlib.contextmanager
def reading() -> Iterator[None]:
    """pyelftools meets damaged input with errors of many types."""
    try:
        yield
    except RocnbError:
        raise
    except Exception as error:
        raise CodeObjectError(f"the code object is damaged ({error!r})") from error


class CodeObject:
    def __init__(self, image: bytes) -> None:
        self.image = image
        with reading():
            self.elf: Any = ELFFile(io.BytesIO(image))
            if self.elf["e_machine"] != "EM_AMDGPU":
                raise CodeObjectError("the image holds no code for an AMD GPU")
            self._segments = list(self.elf.iter_segments("PT_LOAD"))
            # The ELF address of offset 0.
            self.base: int = min(segment["p_vaddr"] for segment in self._segments)
            self.metadata = self._read_metadata()
            self.labels, self.functions = self._read_symbols()

    @cached_property
    def arch(self) -> str:
        """Such as "gfx942"."""
        named = re.search(r"gfx[\w-]+", str(self.metadata.get("amdhsa.target")))
        return named[0] if named else "unknown"

    def function_at(self, offset: int) -> Function | None:
        place = bisect.bisect_right(self.functions, offset, key=lambda f: f.start) - 1
        return self.functions[place] if place >= 0 and offset < self.functions[place].end else None

    def code(self, function: Function) -> bytes:
        address = self.base + function.start
        for segment in self._segments:
            if 0 <= (within := address - segment["p_vaddr"]) < segment["p_filesz"]:
                start = segment["p_offset"] + within
                return self.image[start : start + function.end - function.start]
        raise CodeObjectError(f"the code of {function.name} lies outside the code object")

    def _read_metadata(self) -> dict[str, Any]:
        """A linker that joins several objects keeps the note of each."""
        notes = [
            msgspec.msgpack.decode(note["n_descdata"])
            for segment in self.elf.iter_segments("PT_NOTE")
            for note in segment.iter_notes()
            if note["n_name"] == "AMDGPU" and note["n_type"] == _METADATA_NOTE
        ]
        kernels = [kernel for note in notes for kernel in note.get("amdhsa.kernels", [])]
        return {**(notes[0] if notes else {}), "amdhsa.kernels": kernels}

    def _read_symbols(self) -> tuple[list[tuple[int, str]], list[Function]]:
        """Every name for a place in the code, and the functions among them, in order."""
        table = self.elf.get_section_by_name(".symtab") or self.elf.get_section_by_name(".dynsym")
        strings = table.stringtable.data()
        ends = {
            index: section["sh_addr"] + section["sh_size"] - self.base
            for index, section in enumerate(self.elf.iter_sections())
            if section.name.startswith(".text")
        }
        labels, found = [], {}
        # Unpacked directly: a library has 100,000 symbols, and pyelftools takes seconds over them.
        for name_at, info, _, section, address, size in _SYMBOL.iter_unpack(table.data()):
            if section in ends and info & 15 in (_LABEL, _FUNCTION):
                name = strings[name_at : strings.index(0, name_at)].decode(errors="replace")
                start = address - self.base
                labels.append((start, name))
                if info & 15 == _FUNCTION:
                    found[start] = Function(name, start, start + size if size else ends[section])
        # Kernels written in assembly often declare no size, and so reach to the next function.
        starts = sorted(found)
        return sorted(labels), [
            found[start]._replace(end=min(found[start].end, following))
            for start, following in zip(starts, [*starts[1:], 1 << 63], strict=False)
        ]
