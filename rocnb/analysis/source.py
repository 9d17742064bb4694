"""The kept text of source files, and how a place in one is named."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from rocnb.analysis.common import STRING, cached
from rocnb.capture import Capture


@cached
def source_lines(capture: Capture) -> dict[str, list[str]]:
    """The kept text of each file. Only a newline ends a line, as for a compiler."""
    sources = capture["sources"].dropna(subset=["file", "text"])
    return {
        file: [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")]
        for file, text in zip(sources["file"], sources["text"], strict=True)
    }


def source_texts(capture: Capture, files: Iterable[Any], lines: Iterable[Any]) -> Any:
    """A column with the text of each line, missing where it was not kept."""
    kept = source_lines(capture)
    found = [
        kept[file][line - 1] if pd.notna(line) and 0 < line <= len(kept.get(file, ())) else None
        for file, line in zip(files, lines, strict=True)
    ]
    return pd.array(found, dtype=STRING)


@cached
def cell_numbers(capture: Capture) -> dict[str, int]:
    """The execution count of each file that is a notebook cell."""
    sources = capture["sources"].dropna(subset=["file", "cell"])
    return dict(zip(sources["file"], sources["cell"].tolist(), strict=True))


def locations(capture: Capture, table: pd.DataFrame) -> Any:
    """A column of each row's `location`."""
    places = zip(table["file"].tolist(), table["line"].tolist(), strict=True)
    return pd.array([location(capture, *place) for place in places], dtype=STRING)


def location(capture: Capture, file: Any, line: Any) -> str:
    """Such as "Cell [3], line 8", ".../vcopy.cpp:42" or "N/A"."""
    if pd.isna(file):
        return "N/A"
    if (cell := cell_numbers(capture).get(file)) is not None:
        return f"Cell [{cell}]" if pd.isna(line) else f"Cell [{cell}], line {line}"
    folder, _, name = str(file).rpartition("/")
    short = name if folder in ("", ".") else f".../{name}"
    return short if pd.isna(line) else f"{short}:{line}"
