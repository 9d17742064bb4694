"""NVIDIA's code objects: each function's SASS and source lines.

An offset counts from the start of the cubin's file, since each function is a section of its own.
"""

import os
import re
import shutil
import struct
import sys
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np

from rocnb import _native
from rocnb.arch.isa.image import (
    SYMBOL_TABLE,
    Bytes,
    CodeObjectError,
    Excerpt,
    Frames,
    Function,
    Image,
    Listing,
    Section,
    has_line_tables,
    reading,
    sections,
)
from rocnb.arch.isa.tools import Tick, output_of
from rocnb.capture.frames import is_library

NO_DISASSEMBLER = (
    "Some instructions have no text, because no nvdisasm was found that knows this GPU. Run pip "
    "install nvidia-cuda-nvdisasm, and restart the kernel."
)
_MACHINE = slice(18, 20)
_EM_CUDA = (190).to_bytes(2, "little")
_SYMBOL = struct.Struct("<IBBHQQ")
_FUNCTION = 2
_INSTRUCTION_BYTES = 16
# nvdisasm takes one cubin at a time, and needs a third of a second to start.
_WORKERS = min(len(os.sched_getaffinity(0)), 8)
_START_COST = 20_000
_LINE = re.compile(
    r"""^\s*(?: \.section\s+\.text\.(?P<function>[^,]+),
    | //\#\#\ File\ "(?P<file>.*?)",\ line\ (?P<line>\d+)
    | (?P<label>[.$][^\s:]+):$
    | /\*(?P<offset>[0-9a-f]{4,})\*/\s+(?P<text>.*?)\s*; )""",
    re.VERBOSE | re.MULTILINE,
)
_LABEL = re.compile(r"\.L_x_\d+|(?<=`\()\$[^)]+")

_Row = tuple[int, str | None, Frames]  # an instruction's offset, text and frames
_Rows = list[_Row]


def is_cubin(image: Bytes) -> bool:
    return image[_MACHINE] == _EM_CUDA


class Cubin(Image):
    def __init__(self, image: Bytes) -> None:
        self.image = memoryview(image)
        with reading():
            headers = sections(image)
            self._symbol_index = dict(self._read_functions(headers))
            self._has_lines = has_line_tables(image, headers)
        self.functions = sorted(self._symbol_index, key=lambda function: function.start)
        # From version 8 of the format, the number is in the second byte of the flags.
        number = image[49 if image[8] >= 8 else 48]
        self.target = f"sm_{number}"

    def excerpt(self, function: Function) -> Excerpt:
        code, header = bytes(self.image[function.start : function.end]), bytes(self.image[:64])
        cost = len(code) // _INSTRUCTION_BYTES + _START_COST // _WORKERS
        return Excerpt(function, code, self.target, header, self, self._has_lines, cost)

    def listings(
        self, functions: Sequence[Function], programs: Sequence[str], tick: Tick
    ) -> list[Listing]:
        """With no disassembler that knows this GPU, the instructions have lines but no text."""
        try:
            for program in programs:
                if listed := self._disassemble(program, functions, tick):
                    return [_listing(rows) for rows in listed]
        except OSError as error:
            cause = f"nvdisasm's files could not be written: {error.strerror}."
            failed = CodeObjectError(cause, "Free some space, or point TMPDIR elsewhere.")
            return [Listing.failed(failed)] * len(functions)
        image = bytes(self.image)
        return [_listing(_lines_alone(image, function), NO_DISASSEMBLER) for function in functions]

    def _read_functions(self, headers: list[Section]) -> Iterator[tuple[Function, int]]:
        table = next(section for section in headers if section.type == SYMBOL_TABLE)
        names = bytes(self.image[headers[table.link].offset :][: headers[table.link].size])
        symbols = _SYMBOL.iter_unpack(self.image[table.offset : table.offset + table.size])
        for index, (name_at, info, _, section, value, _) in enumerate(symbols):
            if info & 15 == _FUNCTION and section and not value:
                name = names[name_at : names.index(0, name_at)]
                start, size = headers[section].offset, headers[section].size
                yield Function(name.decode(errors="replace"), start, start + size), index

    def _disassemble(self, program: str, functions: Sequence[Function], tick: Tick) -> list[_Rows]:
        indices = ",".join(str(self._symbol_index[function]) for function in functions)
        with output_of([program, "-c", "-gi", "-ndf", "-fun", indices], self.image, tick) as output:
            text = output.read().decode(errors="replace")
        by_name = _parse(text)
        if not all(by_name.get(function.name) for function in functions):
            return []
        listed = [by_name[function.name] for function in functions]
        if len(functions) > 1 and "//## File" in text:
            # nvdisasm does not repeat a line on which the function before ended.
            for place, rows in enumerate(listed):
                if not rows[0][2]:
                    listed[place], *_ = *self._disassemble(program, [functions[place]], tick), rows
        return listed


def _lines_alone(image: bytes, function: Function) -> _Rows:
    def line(offset: int) -> Frames:
        found = _native.cuda_source_line(image, function.name, offset)
        return (found,) if found else ()

    # Each query reads the whole cubin, so one with no line tables is asked only once.
    has_lines = _native.cuda_loaded() and line(0)
    offsets = range(0, function.end - function.start, _INSTRUCTION_BYTES)
    return [(offset, None, line(offset) if has_lines else ()) for offset in offsets]


def disassemblers(cuda_folders: Sequence[Path]) -> list[str]:
    places = (str(folder / "bin/nvdisasm") for folder in cuda_folders)
    return list(filter(None, map(shutil.which, ["nvdisasm", *places])))


def decode(
    excerpts: Sequence[Excerpt], tick: Tick, cuda_folders: Sequence[Path]
) -> dict[Excerpt, Listing]:
    """Runs nvdisasm on several cubins at once."""
    by_cubin: dict[Cubin, list[Excerpt]] = defaultdict(list)
    for excerpt in excerpts:
        assert isinstance(excerpt.image, Cubin)
        by_cubin[excerpt.image].append(excerpt)
    stopped = threading.Event()

    def check() -> None:
        if stopped.is_set():
            raise KeyboardInterrupt

    def run(cubin: Cubin) -> dict[Excerpt, Listing]:
        check()
        functions = [excerpt.function for excerpt in by_cubin[cubin]]
        listings = cubin.listings(functions, disassemblers(cuda_folders), check)
        return dict(zip(by_cubin[cubin], listings, strict=True))

    with ThreadPoolExecutor(_WORKERS) as pool:
        try:
            jobs = [pool.submit(run, cubin) for cubin in by_cubin]
            while wait(jobs, 0.05).not_done:
                tick()
        finally:
            stopped.set()
    return {excerpt: listing for job in jobs for excerpt, listing in job.result().items()}


def _parse(text: str) -> dict[str, _Rows]:
    """A run of source comments is one chain of inlined frames, and holds until the next run."""
    listed: dict[str, _Rows] = {}
    rows: _Rows = []
    frames: Frames = ()
    in_run = False
    labels: dict[str, int] = {}
    for match in _LINE.finditer(text):
        if match["label"]:
            labels[match["label"]] = len(rows) * _INSTRUCTION_BYTES
            continue
        if match["function"]:
            rows, frames = listed.setdefault(match["function"], []), ()
        elif match["line"]:
            frames = (*(frames if in_run else ()), (match["file"], int(match["line"]) or None))
        else:
            rows.append((int(match["offset"], 16), sys.intern(match["text"]), frames))
        in_run = bool(match["line"])
    return {name: [_with_distances(row, labels) for row in rows] for name, rows in listed.items()}


def _with_distances(row: _Row, labels: dict[str, int]) -> _Row:
    """A listing keeps no labels, so each becomes its distance from the instruction: `.+0x40`."""
    offset, text, frames = row

    def distance(label: re.Match[str]) -> str:
        if label[0] not in labels:
            return label[0]
        function = f" {label[0]}" if label[0].startswith("$") else ""
        return f".{labels[label[0]] - offset:+#x}{function}"

    return (offset, _LABEL.sub(distance, text), frames) if text and "(" in text else row


def _listing(rows: _Rows, problem: str | None = None) -> Listing:
    """Older Triton does not say where a function was inlined, but it was in the kernel's file."""
    offsets, texts, chains = zip(*rows, strict=True)
    own = next((chain[-1][0] for chain in chains if chain), "")
    frames = [
        (*chain, (own, None))
        if chain and chain[-1][0] != own and not is_library(chain[-1][0])
        else chain
        for chain in chains
    ]
    return Listing(np.array(offsets, np.int32), texts, frames if own else (), problem=problem)
