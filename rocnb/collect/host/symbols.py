"""From an address in a program or a library to its function, variable and source line."""

import shutil
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from rocnb.capture.names import kernel_name
from rocnb.collect.decode.installed import local_user_frame

Address = tuple[str, int]  # a file, and an address as that file gives them

_SYMBOL = np.dtype(
    [
        *(("name", "<u4"), ("info", "u1"), ("other", "u1"), ("section", "<u2")),
        *(("start", "<i8"), ("size", "<i8")),
    ]
)
_VARIABLE, _FUNCTION = 1, 2
_LINES_SECONDS = 30


class Location(NamedTuple):
    function: str
    file: str | None = None
    line: int | None = None


class Symbol(NamedTuple):
    name: str  # as the linker has it
    start: int
    size: int


class Binary:
    """One that is gone or unreadable has no symbols."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._symbols, self._names, self._has_lines = np.empty(0, _SYMBOL), b"", False
        try:
            with open(path, "rb") as file:
                elf = ELFFile(file)
                self._has_lines = elf.get_section_by_name(".debug_line") is not None
                if table := elf.get_section_by_name(".symtab") or elf.get_section_by_name(
                    ".dynsym"
                ):
                    self._names = elf.get_section(table["sh_link"]).data()
                    self._symbols = np.frombuffer(table.data(), _SYMBOL)
        except (OSError, ELFError, ValueError):
            return
        symbols = self._symbols
        wanted = np.isin(symbols["info"] & 15, (_VARIABLE, _FUNCTION)) & (symbols["size"] > 0)
        symbols = symbols[wanted & (symbols["section"] > 0)]
        self._symbols = symbols[np.argsort(symbols["start"], kind="stable")]
        self._starts = np.ascontiguousarray(self._symbols["start"])

    def functions(self) -> list[Symbol]:
        rows = np.flatnonzero(self._symbols["info"] & 15 == _FUNCTION)
        return list(map(self._symbol, rows.tolist()))

    def symbol_at(self, address: int) -> Symbol | None:
        end = np.searchsorted(self._starts, address, "right") if len(self._symbols) else 0
        if not end:
            return None
        aliases = map(
            self._symbol, range(np.searchsorted(self._starts, self._starts[end - 1]), end)
        )
        holding = [symbol for symbol in aliases if address < symbol.start + symbol.size]
        return min(holding, key=lambda symbol: (len(symbol.name), symbol.name), default=None)

    def locations(self, addresses: Sequence[int]) -> list[Location]:
        """With no symbol, the binary's name in brackets stands for the function."""
        locations = []
        for address, chain in zip(addresses, self._frames(addresses), strict=True):
            symbol = self.symbol_at(address)
            function = kernel_name(symbol.name) if symbol else f"[{Path(self.path).name}]"
            file, line = local_user_frame(chain)
            locations.append(
                Location(function, file, line) if line else Location(function, self.path)
            )
        return locations

    def _symbol(self, row: int) -> Symbol:
        first, *_, start, size = self._symbols[row].item()
        name = self._names[first : self._names.find(b"\0", first)].decode(errors="replace")
        return Symbol(name.partition("@")[0], start, size)

    def _frames(self, addresses: Sequence[int]) -> list[str]:
        unknown = [""] * len(addresses)
        if not self._has_lines or not (addr2line := shutil.which("addr2line")):
            return unknown
        try:
            printed = subprocess.run(
                [addr2line, "--addresses", "--inlines", "--exe", self.path],
                input="".join(f"{address:#x}\n" for address in addresses),
                capture_output=True,
                errors="replace",
                timeout=_LINES_SECONDS,
            ).stdout
        except (OSError, subprocess.TimeoutExpired):
            return unknown
        chains = [" -> ".join(part.splitlines()[1:]) for part in f"\n{printed}".split("\n0x")[1:]]
        return chains if len(chains) == len(addresses) else unknown


class Symbols:
    """Reads each binary once."""

    def __init__(self) -> None:
        self._binaries: dict[str, Binary] = {}

    def binary(self, path: str) -> Binary:
        if path not in self._binaries:
            self._binaries[path] = Binary(path)
        return self._binaries[path]

    def locations(self, addresses: Iterable[Address]) -> dict[Address, Location]:
        """Leaves out those with no file or a negative address."""
        by_file = defaultdict(list)
        for file, address in dict.fromkeys(addresses):
            if file and address >= 0:
                by_file[file].append(address)
        return {
            (file, address): location
            for file, own in by_file.items()
            for address, location in zip(own, self.binary(file).locations(own), strict=True)
        }

    def variable(self, file: str, address: int) -> str | None:
        symbol = self.binary(file).symbol_at(address) if file else None
        if symbol is None:
            return None
        inside = address - symbol.start
        return kernel_name(symbol.name) + (f"+{inside}" if inside else "")
