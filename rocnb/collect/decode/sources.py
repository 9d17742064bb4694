"""The text of source files and notebook cells, as it is now."""

import linecache
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

MAX_FILE_BYTES = 2 << 20
MAX_TOTAL_BYTES = 32 << 20
_SUFFIXES = {
    *(".c", ".cc", ".cpp", ".cxx", ".c++", ".cu", ".hip", ".cl", ".s", ".py", ".f", ".f90"),
    *(".h", ".hh", ".hpp", ".hxx", ".cuh", ".inc", ".inl", ".ipp", ".tpp"),
}


def read_sources(files: Iterable[str]) -> dict[str, list[Any]]:
    """Columns for `sources`. A file that is absent, too large or no source has no row."""
    columns: dict[str, list[Any]] = {"file": [], "cell": [], "text": []}
    room = MAX_TOTAL_BYTES
    for file in dict.fromkeys(files):
        text = _cell_text(file) or _file_text(Path(file))
        if text and len(text) <= min(room, MAX_FILE_BYTES):
            room -= len(text)
            columns["file"].append(file)
            columns["cell"].append(_cell_number(file))
            columns["text"].append(text)
    return columns


def _cell_number(file: str) -> int | None:
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    if shell and (named := shell.compile.format_code_name(file)):
        return int(named[1].strip("In []"))
    return None


def _cell_text(file: str) -> str | None:
    """An entry with no modification time was put there by a shell, and is on no disk."""
    match linecache.cache.get(file):
        case (_, None, lines, _):
            return "".join(lines)
    return None


def _file_text(path: Path) -> str | None:
    try:
        path = path.resolve()
        looks_like_source = path.suffix.lower() in _SUFFIXES and path.is_file()
        if looks_like_source and path.stat().st_size <= MAX_FILE_BYTES:
            return path.read_text(encoding="utf-8-sig", errors="replace")
    except (OSError, RuntimeError, ValueError):  # unreadable, a loop of links, or no valid path
        pass
    return None
