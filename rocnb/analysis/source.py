"""The kept text of source files, and how a place in one is named."""

from collections.abc import Collection, Iterable
from typing import Any

import pandas as pd

from rocnb.analysis.common import STRING, cached, cells, distinct_rows
from rocnb.capture import Capture
from rocnb.capture.frames import is_generated
from rocnb.capture.sources import sources_of


@cached
def source_lines(capture: Capture) -> dict[str, list[str]]:
    """The text of each file, with empty lines where it was not kept.

    Only a newline ends a line, as for a compiler.
    """
    files, texts = (capture["sources"][name].tolist() for name in ("file", "text"))
    return {
        file: [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")]
        for file, text in zip(files, texts, strict=True)
        if isinstance(file, str) and isinstance(text, str)
    }


def source_line(capture: Capture, file: str | None, line: int | None) -> str:
    """Empty where it was not kept."""
    return "".join(source_lines(capture).get(file, [])[line - 1 : line]) if file and line else ""


@cached
def kept_lines(capture: Capture) -> dict[str, Collection[int]]:
    """The numbers of the lines of each file whose text was kept."""
    return {
        file: range(1, len(source_lines(capture)[file]) + 1)
        if source.spans is None
        else {line for first, last in source.spans for line in range(first, last + 1)}
        for file, source in sources_of(capture).items()
    }


def source_texts(capture: Capture, files: Iterable[Any], lines: Iterable[Any]) -> Any:
    """A column with the text of each line, missing where it was not kept."""
    texts, kept = source_lines(capture), kept_lines(capture)
    found = [
        texts[file][line - 1] if pd.notna(line) and int(line) in kept.get(file, ()) else None
        for file, line in zip(files, lines, strict=True)
    ]
    return pd.array(found, dtype=STRING)


@cached
def cell_numbers(capture: Capture) -> dict[str, int]:
    """The execution count of each file that is a notebook cell."""
    rows = zip(*(capture["sources"][name].tolist() for name in ("file", "cell")), strict=True)
    return {file: cell for file, cell in rows if isinstance(file, str) and cell is not pd.NA}


def locations(capture: Capture, table: Any) -> Any:
    """A column of each row's `location`, for a table or a dict with `file` and `line`."""
    group, first = distinct_rows([table["file"], table["line"]])
    places = zip(*(cells(table[name], first) for name in ("file", "line")), strict=True)
    return pd.array([location(capture, *place) for place in places], dtype=STRING).take(group)


def location(capture: Capture, file: Any, line: Any) -> str:
    """Such as "Cell [3], line 8", ".../vcopy.cpp:42" or "N/A"."""
    if pd.isna(file):
        return "N/A"
    if (cell := cell_numbers(capture).get(file)) is not None:
        return f"Cell [{cell}]" if pd.isna(line) else f"Cell [{cell}], line {line}"
    if is_generated(str(file)):  # its name is a hash, and no one can edit it
        return "generated code" if pd.isna(line) else f"generated code, line {line}"
    folder, _, name = str(file).rpartition("/")
    short = name if folder in ("", ".") else f".../{name}"
    return short if pd.isna(line) else f"{short}:{line}"
