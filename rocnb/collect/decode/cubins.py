"""NVIDIA's code objects: each function's SASS and source lines.

An offset counts from the start of the cubin's file, since each function is a section of its own.
"""

import bisect
import io
import re
import shutil
import struct
import subprocess
import tempfile
from collections.abc import Collection, Iterator

from elftools.elf.elffile import ELFFile

from rocnb import _native
from rocnb.arch.isa import CodeObjectError, Decoded, Function, Instruction
from rocnb.arch.isa.dwarf import Frames
from rocnb.arch.isa.elf import reading
from rocnb.capture.frames import is_library
from rocnb.devices.cuda import cuda_folders

NO_DISASSEMBLER = (
    "Some instructions have no text, because no nvdisasm was found that knows this GPU. Run pip "
    "install nvidia-cuda-nvdisasm, and restart the kernel."
)
_MACHINE = slice(18, 20)
_EM_CUDA = (190).to_bytes(2, "little")
_SECTION, _SYMBOL = struct.Struct("<IIQQQQIIQQ"), struct.Struct("<IBBHQQ")
_SYMBOL_TABLE, _FUNCTION = 2, 2
_INSTRUCTION_BYTES = 16
_LINE = re.compile(
    r"""^\s*(?: \.section\s+\.text\.(?P<function>[^,]+),
    | //\#\#\ File\ "(?P<file>.*?)",\ line\ (?P<line>\d+)
    | /\*(?P<offset>[0-9a-f]{4,})\*/\s+(?P<text>.*?)\s*; )""",
    re.VERBOSE | re.MULTILINE,
)


def is_cubin(image: bytes) -> bool:
    return image[_MACHINE] == _EM_CUDA


class Cubin:
    def __init__(self, image: bytes) -> None:
        self.image = image
        with reading():
            self._symbol_index = dict(self._read_functions())
        self.functions = sorted(self._symbol_index, key=lambda function: function.start)

    def function_at(self, offset: int) -> Function | None:
        place = bisect.bisect_right(self.functions, offset, key=lambda f: f.start) - 1
        return self.functions[place] if place >= 0 and offset < self.functions[place].end else None

    def decode(self, functions: Collection[Function]) -> Decoded:
        """With no disassembler that knows this GPU, the instructions have lines but no text."""
        for program in disassemblers():
            if listed := self._disassemble(program, functions):
                break
        else:
            listed = {function: self._lines_alone(function) for function in functions}
        return Decoded({f: _under_their_kernel(rows) for f, rows in listed.items()}, {}, None)

    def _read_functions(self) -> Iterator[tuple[Function, int]]:
        # Unpacked directly, since pyelftools takes seconds over a library's thousands of sections.
        header = ELFFile(io.BytesIO(self.image)).header
        start, count = header["e_shoff"], header["e_shnum"]
        sections = list(_SECTION.iter_unpack(self.image[start : start + count * _SECTION.size]))
        _, _, _, _, start, size, link, *_ = next(s for s in sections if s[1] == _SYMBOL_TABLE)
        names = sections[link][4]
        symbols = _SYMBOL.iter_unpack(self.image[start : start + size])
        for index, (name_at, info, _, section, value, _) in enumerate(symbols):
            if info & 15 == _FUNCTION and section and not value:
                name = self.image[names + name_at : self.image.index(0, names + name_at)]
                start, size = sections[section][4:6]
                yield Function(name.decode(errors="replace"), start, start + size), index

    def _disassemble(
        self, program: str, functions: Collection[Function]
    ) -> dict[Function, list[Instruction]]:
        indices = ",".join(str(self._symbol_index[function]) for function in functions)
        try:
            with tempfile.NamedTemporaryFile(suffix=".cubin") as file:
                file.write(self.image)
                file.flush()
                command = [program, "-c", "-gi", "-ndf", "-fun", indices, file.name]
                done = subprocess.run(command, capture_output=True, check=False)
        except OSError as error:
            raise CodeObjectError(f"nvdisasm could not be run ({error.strerror})") from error
        by_name = _parse(done.stdout.decode(errors="replace"))
        if done.returncode or any(function.name not in by_name for function in functions):
            return {}
        listed = {
            function: [
                row._replace(offset=function.start + row.offset) for row in by_name[function.name]
            ]
            for function in functions
        }
        # nvdisasm does not repeat a line on which the function before ended.
        unsure = [function for function, rows in listed.items() if rows and not rows[0].frames]
        if len(functions) > 1 and b"//## File" in done.stdout:
            for function in unsure:
                listed |= self._disassemble(program, [function])
        return listed

    def _lines_alone(self, function: Function) -> list[Instruction]:
        def line(offset: int) -> Frames:
            found = _native.cuda_source_line(self.image, function.name, offset - function.start)
            return (found,) if found else ()

        # Each query reads the whole cubin, so one with no line tables is asked only once.
        has_lines = _native.cuda_loaded() and line(function.start)
        offsets = range(function.start, function.end, _INSTRUCTION_BYTES)
        return [Instruction(offset, None, line(offset) if has_lines else ()) for offset in offsets]


def disassemblers() -> list[str]:
    places = (folder / "bin/nvdisasm" for folder in cuda_folders())
    return list(filter(None, map(shutil.which, ["nvdisasm", *map(str, places)])))


def _parse(text: str) -> dict[str, list[Instruction]]:
    """A run of source comments is one chain of inlined frames, and holds until the next run."""
    listed: dict[str, list[Instruction]] = {}
    rows: list[Instruction] = []
    frames: Frames = ()
    in_run = False
    for match in _LINE.finditer(text):
        if match["function"]:
            rows, frames = listed.setdefault(match["function"], []), ()
        elif match["line"]:
            frames = (*(frames if in_run else ()), (match["file"], int(match["line"]) or None))
        else:
            rows.append(Instruction(int(match["offset"], 16), match["text"], frames))
        in_run = bool(match["line"])
    return listed


def _under_their_kernel(rows: list[Instruction]) -> list[Instruction]:
    """Older Triton does not say where a function was inlined, but it was in the kernel's file."""
    own = next((row.frames[-1][0] for row in rows if row.frames), "")
    return [
        row._replace(frames=(*row.frames, (own, None)))
        if row.frames and row.frames[-1][0] != own and not is_library(row.frames[-1][0])
        else row
        for row in rows
    ]
