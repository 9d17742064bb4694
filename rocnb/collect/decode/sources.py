"""The text of source files and notebook cells, for a run that has just ended."""

import sys
from collections.abc import Iterable
from pathlib import Path

from rocnb.capture import Capture
from rocnb.capture.frames import is_python
from rocnb.capture.sources import Source, named_lines, sources_of, with_more_sources, with_sources
from rocnb.collect.decode.edits import Ran, cell_text
from rocnb.collect.decode.installed import with_installed

MAX_FILE_BYTES = 2 << 20
MAX_TOTAL_BYTES = 32 << 20
_SUFFIXES = {
    *(".c", ".cc", ".cpp", ".cxx", ".c++", ".cu", ".hip", ".cl", ".s", ".py", ".f", ".f90"),
    *(".h", ".hh", ".hpp", ".hxx", ".cuh", ".inc", ".inl", ".ipp", ".tpp"),
}


def with_source(capture: Capture, files: Iterable[str], ran: Ran) -> Capture:
    """Adds the functions that the capture names in these files, if that is the text that ran."""
    capture = with_installed(capture, capture.files())
    whole, named = read_sources(files), named_lines(capture)
    edited = [
        file
        for file, source in whole.items()
        if is_python(file) and not ran(file, source.text, named.get(file, ()))
    ]
    kept = {file: source for file, source in whole.items() if file not in edited}
    return with_more_sources(capture, kept, named).with_notes(
        *(
            f"{file} has changed since the program started or imported it, so its text is not "
            "shown. Reload it, or run the program again."
            for file in edited
        )
    )


def with_profiled_cell(capture: Capture, file: str) -> Capture:
    cell = {name: one._replace(profiled=True) for name, one in read_sources([file]).items()}
    return with_sources(capture, sources_of(capture) | cell)


def read_sources(files: Iterable[str]) -> dict[str, Source]:
    """Whole files. One that is absent, too large or no source is left out."""
    found = {}
    room = MAX_TOTAL_BYTES
    for file in dict.fromkeys(files):
        text = cell_text(file) or _file_text(Path(file))
        if text and len(text) <= min(room, MAX_FILE_BYTES):
            room -= len(text)
            found[file] = Source(text, _cell_number(file))
    return found


def _cell_number(file: str) -> int | None:
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    if shell and (named := shell.compile.format_code_name(file)):
        return int(named[1].strip("In []"))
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
