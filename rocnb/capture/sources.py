"""Source text may hold secrets, so a capture keeps only the functions that its tables name.

A line that is left out is empty, so the others keep their numbers.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rocnb.capture.columns import integers, used_texts
from rocnb.capture.frames import is_library, is_python, parse_frames
from rocnb.capture.model import Capture
from rocnb.capture.rows import new_rows
from rocnb.capture.schema import SCHEMA, columns_meaning
from rocnb.capture.spans import Span, smallest, spans_around

Lines = dict[str, set[int]]  # by file


class Source(NamedTuple):
    """A row of `sources`."""

    text: str
    cell: int | None = None
    spans: frozenset[Span] | None = None  # None where the text is whole
    profiled: bool = False  # the cell that was profiled, which stays whole


def sources_of(capture: Capture) -> dict[str, Source]:
    if not (table := capture.arrays["sources"]):
        return {}
    columns = (table[name].tolist() for name in ("file", *Source._fields))
    return {
        file: Source(text, None if pd.isna(cell) else cell, _parsed(spans, text), profiled is True)
        for file, text, cell, spans, profiled in zip(*columns, strict=True)
        if pd.notna(file) and pd.notna(text)
    }


def with_sources(capture: Capture, sources: dict[str, Source]) -> Capture:
    """Puts these in place of the capture's own."""
    rows = sources.values()
    spans = [
        None if row.spans is None else " ".join(f"{a}-{b}" for a, b in sorted(row.spans))
        for row in rows
    ]
    columns = {name: [getattr(row, name) for row in rows] for name in Source._fields}
    return capture.replace(sources={**columns, "file": list(sources), "spans": spans})


def with_more_sources(
    capture: Capture, whole: dict[str, Source], named: Lines | None = None
) -> Capture:
    """Adds those parts of these files that the capture names."""
    if not whole:
        return capture
    sources = sources_of(capture)
    for file, new in _cut(capture, whole, named or named_lines(capture)).items():
        old = sources.setdefault(file, new)
        sources[file] = joined(old, new) or old
    return with_sources(capture, sources)


def without_unnamed_source(capture: Capture) -> Capture:
    if not capture.arrays["sources"]:
        return capture
    return with_sources(capture, _cut(capture, sources_of(capture), named_lines(capture)))


def joined(first: Source, second: Source) -> Source | None:
    """Two excerpts of one file as one. None if they differ on a line that both have."""
    if first == second:
        return first
    texts = [_numbered_lines(source) for source in (first, second)]
    if any(texts[1].get(number, line) != line for number, line in texts[0].items()):
        return None
    profiled = first.profiled or second.profiled
    if first.spans is None or second.spans is None:
        whole, other = (0, 1) if first.spans is None else (1, 0)
        fits = texts[other].keys() <= texts[whole].keys()
        same = first.spans is not None or second.spans is not None or first.text == second.text
        return (first, second)[whole]._replace(profiled=profiled) if fits and same else None
    return first._replace(text=_text(texts[0] | texts[1]), spans=first.spans | second.spans)


def named_lines(capture: Capture) -> Lines:
    """The lines of each file that a result can show."""
    named: Lines = defaultdict(set)
    for name, file in columns_meaning("file"):
        line, table = file.replace("file", "line"), capture.arrays[name]
        if line not in SCHEMA[name] or not len(table):
            continue
        if name == "api_calls" and capture.metadata.filtered:
            # With no idle time to explain, only the calls that launched something have a line.
            work = pd.concat([capture[of]["correlation_id"] for of in ("dispatches", "copies")])
            table = table.take(np.isin(integers(table["correlation_id"]), work.dropna()))
        files: Any = table[file]
        paths, numbers = files.categories.tolist(), table[line].to_numpy(np.int32, na_value=0)
        rows = new_rows(files.codes, numbers)[: len(table)]
        codes, numbers = files.codes[rows].astype(np.int64), numbers[rows]
        for place in pd.unique((codes << 32 | numbers)[(codes >= 0) & (numbers > 0)]).tolist():
            named[paths[place >> 32]].add(place & 0xFFFFFFFF)
    for name, column in columns_meaning("frames"):
        chains = used_texts(capture.arrays[name][column])
        for path, number in itertools.chain.from_iterable(map(parse_frames, chains)):
            if number and path in named:
                named[path].add(number)
    return dict(named)


def _cut(capture: Capture, sources: dict[str, Source], named: Lines) -> dict[str, Source]:
    kept = {}
    for file, source in sources.items():
        if source.profiled:
            kept[file] = source
        elif spans := _spans(capture, file, source, named.get(file, set())):
            lines = _numbered_lines(source._replace(spans=spans))
            is_whole = len(lines) == source.text.removesuffix("\n").count("\n") + 1
            text = source.text if is_whole else _text(lines)
            kept[file] = source._replace(text=text, spans=spans)
    return kept


def _spans(capture: Capture, file: str, source: Source, lines: set[int]) -> frozenset[Span]:
    count = source.text.removesuffix("\n").count("\n") + 1
    lines = {line for line in lines if 0 < line <= count}
    if source.spans is not None:
        return frozenset(smallest(list(source.spans), lines).values())
    # A stack has too many of a library's files to parse.
    if not lines or (is_library(file, capture.metadata.installed) and is_python(file)):
        return frozenset((line, line) for line in lines)
    return frozenset(spans_around(source.text, lines, is_python(file) or source.cell is not None))


def _numbered_lines(source: Source) -> dict[int, str]:
    lines = source.text.removesuffix("\n").split("\n")
    spans: Iterable[Span] = [(1, len(lines))] if source.spans is None else source.spans
    return {n: lines[n - 1] for first, last in spans for n in range(first, last + 1)}


def _text(lines: dict[int, str]) -> str:
    return "".join(lines.get(number + 1, "") + "\n" for number in range(max(lines, default=0)))


def _parsed(kept: Any, text: str) -> frozenset[Span] | None:
    """A saved file may have been damaged, so a span that is not in the text is left out."""
    if pd.isna(kept):
        return None
    count = text.removesuffix("\n").count("\n") + 1
    pairs = (word.partition("-")[::2] for word in kept.split())
    spans = ((int(a), int(b)) for a, b in pairs if a.isdecimal() and b.isdecimal())
    return frozenset((first, last) for first, last in spans if 0 < first <= last <= count)
