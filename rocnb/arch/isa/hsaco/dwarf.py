"""The source line of each instruction, and the calls through which it was inlined."""

import bisect
import copy
import itertools
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from elftools.dwarf.ranges import BaseAddressEntry

from rocnb.arch.isa.hsaco.elf import CodeObject
from rocnb.arch.isa.image import Frames, reading

_SCOPES = {"DW_TAG_inlined_subroutine", "DW_TAG_lexical_block"}
# The end of one sequence of a line program, and the first address of the next.
_NEXT_SEQUENCE = re.compile(rb"(?:^|\0\x01\x01)((?:(?!\0\x01\x01).){0,16}?)\0\x09\x02(.{8})", re.S)
# The bytes of an attribute's value, for each form that does not state its own length.
_FORMS = {
    f"DW_FORM_{form}": pattern
    for pattern, forms in {
        b"": "flag_present implicit_const",
        b".": "data1 flag ref1 strx1",
        b"..": "data2 ref2 strx2",
        b"...": "strx3",
        b".{4}": "data4 ref4 ref_addr sec_offset strp strx4",
        b".{8}": "addr data8",
        rb"[\x80-\xff]*.": "addrx loclistx rnglistx sdata strx udata",
    }.items()
    for form in forms.split()
}


class Lines(NamedTuple):
    frames: list[Frames]
    checksums: dict[str, bytes]


def source_lines(code: CodeObject, offsets: Sequence[int]) -> Lines:
    """Returns the frames at each of the sorted offsets, and what is known of their files."""
    lines = Lines([()] * len(offsets), {})
    with reading():
        dwarf = code.elf.get_dwarf_info(relocate_dwarf_sections=False)
        addresses = [code.base + offset for offset in offsets]
        for compiled in dwarf.iter_CUs():
            unit = _Unit(dwarf, compiled, addresses)
            if any(unit.covered(unit.top)):
                unit.locate(lines)
    return lines


class _Unit:
    """One compilation unit, asked about sorted addresses."""

    def __init__(self, dwarf: Any, unit: Any, addresses: Sequence[int]) -> None:
        self._dwarf, self._unit, self._addresses = dwarf, unit, addresses
        self.top = unit.get_top_DIE()
        self._files: dict[int, str] = {}

    def locate(self, lines: Lines) -> None:
        program = self._dwarf.line_program_for_CU(self._unit)
        if program is None:
            return
        self._read_files(program.header, lines)
        callers: dict[int, Frames] = {}
        for function in self._functions():
            if any(self.covered(function)):
                self._find_callers(function, (), callers)
        chains: dict[Frames, Frames] = {}
        for row, following in itertools.pairwise(self._rows(program)):
            if not row.end_sequence:
                own = (self._files[row.file], row.line or None)
                for place in self._between(row.address, following.address):
                    chain = (own, *callers.get(place, ()))
                    lines.frames[place] = chains.setdefault(chain, chain)

    def _rows(self, program: Any) -> Iterator[Any]:
        """Runs only the sequences that hold a wanted address. Each template has its own."""
        first, last = program.program_start_offset, program.program_end_offset
        program.stream.seek(first)
        found = list(_NEXT_SEQUENCE.finditer(program.stream.read(last - first)))
        edges = [first, *(first + match.start(1) for match in found[1:]), last]
        addresses = [0, *(int.from_bytes(match[2], "little") for match in found[1:])]
        if found and found[0].start(1) == 0:
            addresses[0] = int.from_bytes(found[0][2], "little")
        else:  # another compiler's layout
            edges, addresses = [first, last], [0]
        ends = dict(itertools.pairwise([*sorted(set(addresses)), 1 << 64]))
        for address, (start, end) in zip(addresses, itertools.pairwise(edges), strict=True):
            if self._between(address, ends[address]):
                part = copy.copy(program)
                part.program_start_offset, part.program_end_offset = start, end
                yield from (entry.state for entry in part.get_entries() if entry.state)

    def _functions(self) -> Iterator[Any]:
        """The functions that have code and inner scopes.

        Every other entry is skipped by a pattern, which is 50 times faster than parsing it.
        """
        unit, stream = self._unit, self._dwarf.debug_info_sec.stream
        stream.seek(unit.cu_offset)
        data, at = stream.read(unit.size), unit.cu_die_offset - unit.cu_offset
        known: dict[int, tuple[re.Pattern[bytes] | None, bool]] = {0: (re.compile(b"\0"), False)}
        while at < len(data):
            number = data[at] if data[at] < 0x80 else data[at] & 0x7F | data[at + 1] << 7
            if number not in known:
                known[number] = _skipper(unit.get_abbrev_table().get_abbrev(number))
            pattern, is_function = known[number]
            if pattern and not is_function and (skipped := pattern.match(data, at)):
                at = skipped.end()
                continue
            entry = unit.get_DIE_from_refaddr(unit.cu_offset + at)
            at += entry.size
            if is_function:
                yield entry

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
            if scope.tag in _SCOPES and any(spans := list(self.covered(scope))):
                chain = outer
                if (file := _value(scope, "call_file")) is not None:
                    chain = ((self._files[file], _value(scope, "call_line") or None), *outer)
                    callers.update(dict.fromkeys(itertools.chain(*spans), chain))
                self._find_callers(scope, chain, callers)

    def _read_files(self, header: Any, lines: Lines) -> None:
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
                lines.checksums[self._files[number]] = bytes(digest)


def _skipper(abbreviation: Any) -> tuple[re.Pattern[bytes] | None, bool]:
    """Returns a pattern for such an entry, if there is one, and whether it is a wanted function."""
    forms = dict(abbreviation.iter_attr_specs())
    has_code = "DW_AT_low_pc" in forms or "DW_AT_ranges" in forms
    is_function = abbreviation["tag"] == "DW_TAG_subprogram" and abbreviation.has_children()
    pattern = None
    if all(form in _FORMS for form in forms.values()):
        parts = (_FORMS[form] for form in ("DW_FORM_udata", *forms.values()))
        pattern = re.compile(b"".join(parts), re.S)
    return pattern, is_function and has_code


def _value(scope: Any, name: str) -> Any:
    attribute = scope.attributes.get(f"DW_AT_{name}")
    return attribute.value if attribute else None
