"""The source line of each instruction, and the calls through which it was inlined."""

import bisect
import itertools
import os
from collections.abc import Iterator, Sequence
from typing import Any

from elftools.dwarf.ranges import BaseAddressEntry

from rocnb.arch.isa.elf import CodeObject, reading

Frame = tuple[str, int | None]
Frames = tuple[Frame, ...]  # innermost first

_SCOPES = {"DW_TAG_subprogram", "DW_TAG_inlined_subroutine", "DW_TAG_lexical_block"}


def source_frames(
    code: CodeObject, offsets: Sequence[int]
) -> tuple[list[Frames], dict[str, bytes]]:
    """The frames at each of the sorted offsets, and the MD5 of each file that has one."""
    frames: list[Frames] = [()] * len(offsets)
    checksums: dict[str, bytes] = {}
    with reading():
        if code.elf.get_section_by_name(".debug_line") is None:
            return frames, checksums
        dwarf = code.elf.get_dwarf_info(relocate_dwarf_sections=False)
        addresses = [code.base + offset for offset in offsets]
        for compiled in dwarf.iter_CUs():
            unit = _Unit(dwarf, compiled, addresses)
            if any(unit.covered(unit.top)):
                unit.locate(frames)
                checksums |= unit.checksums
    return frames, checksums


class _Unit:
    """One compilation unit, asked about sorted addresses."""

    def __init__(self, dwarf: Any, unit: Any, addresses: Sequence[int]) -> None:
        self._dwarf, self._unit, self._addresses = dwarf, unit, addresses
        self.top = unit.get_top_DIE()
        self.checksums: dict[str, bytes] = {}
        self._files: dict[int, str] = {}

    def locate(self, frames: list[Frames]) -> None:
        program = self._dwarf.line_program_for_CU(self._unit)
        if program is None:
            return
        self._read_files(program.header)
        callers: dict[int, Frames] = {}
        self._find_callers(self.top, (), callers)
        rows = (entry.state for entry in program.get_entries() if entry.state)
        for row, following in itertools.pairwise(rows):
            if not row.end_sequence:
                own = (self._files[row.file], row.line or None)
                for place in self._between(row.address, following.address):
                    frames[place] = (own, *callers.get(place, ()))

    def covered(self, scope: Any) -> Iterator[range]:
        """The places in `addresses` that a scope covers."""
        if (listed := _value(scope, "ranges")) is not None:
            base = _value(self.top, "low_pc") or 0
            for entry in self._dwarf.range_lists().get_range_list_at_offset(listed, cu=self._unit):
                if isinstance(entry, BaseAddressEntry):
                    base = entry.base_address
                else:
                    shift = 0 if entry.is_absolute else base
                    yield self._between(shift + entry.begin_offset, shift + entry.end_offset)
        elif high := scope.attributes.get("DW_AT_high_pc"):
            low = _value(scope, "low_pc")
            yield self._between(low, high.value + (0 if "addr" in high.form else low))

    def _between(self, start: int, end: int) -> range:
        return range(*(bisect.bisect_left(self._addresses, edge) for edge in (start, end)))

    def _find_callers(self, parent: Any, outer: Frames, callers: dict[int, Frames]) -> None:
        for scope in parent.iter_children():
            if scope.tag == "DW_TAG_namespace":
                self._find_callers(scope, outer, callers)
            elif scope.tag in _SCOPES and any(spans := list(self.covered(scope))):
                chain = outer
                if (file := _value(scope, "call_file")) is not None:
                    chain = ((self._files[file], _value(scope, "call_line") or None), *outer)
                    callers.update(dict.fromkeys(itertools.chain(*spans), chain))
                self._find_callers(scope, chain, callers)

    def _read_files(self, header: Any) -> None:
        compiled_in = _value(self.top, "comp_dir") or b""
        # Before DWARF 5, files count from 1 and directory 0 is implied.
        old = header.version < 5
        folders = [b""] * old + list(header.include_directory)
        for number, entry in enumerate(header.file_entry, start=old):
            path = entry.name
            if not path.startswith(b"<"):  # such as <ipython-input-3-5d1c>, which is in no folder
                path = os.path.normpath(os.path.join(compiled_in, folders[entry.dir_index], path))
            self._files[number] = path.decode(errors="replace")
        for number, entry in enumerate(header.get("file_names") or ()):
            if digest := entry.get("DW_LNCT_MD5"):
                self.checksums[self._files[number]] = bytes(digest)


def _value(scope: Any, name: str) -> Any:
    attribute = scope.attributes.get(f"DW_AT_{name}")
    return attribute.value if attribute else None
