"""A page as plain text, for terminals."""

import functools
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rocnb.views.model.document import Document
from rocnb.views.model.messages import Grid
from rocnb.views.model.parts import Section

_PROSE_WIDTH = 60
_SCREEN_LINES, _SCREEN_COLUMNS = 60, 160
# The most rows in a table and tables in a section, from the mildest cut to the hardest.
_CUTS = ((None, None), (5, None), (3, None), (5, 2), (3, 2), (5, 1), (3, 1))


def as_text(page: Document, sections: Sequence[Section]) -> str:
    return _joined([_head(page), *(_section(page, section) for section in sections)])


def one_screen(page: Document, sections: Sequence[Section]) -> str:
    """The open sections, cut until they fit, and then the folded ones that there is room for."""
    head = _head(page)
    opened = [one for one in sections if one.asked or not one.collapsed]
    for rows, tables in _CUTS:
        blocks = {one.name: _section(page, _cut(one, rows, tables)) for one in opened}
        counted = [head, *(blocks[one.name] for one in opened if not one.asked)]
        if (room := _SCREEN_LINES - sum(map(_height, counted))) >= 0:
            break
    more = [
        one.name
        for one in opened
        if len(_cut(one, rows, tables).tables) < len(one.tables)  # a cut table says so itself
    ]
    for section in (one for one in sections if one.name not in blocks):
        block = _section(page, _cut(section, 5, None))
        if _height(block) <= room:
            blocks[section.name], room = block, room - _height(block)
        else:
            more.append(section.name)
            if section.warnings:
                blocks[section.name] = _section(page, replace(section, tables=(), notes=()))
    names = ", ".join(section.name for section in sections if section.name in more)
    last = [f"More, with `--show NAME` or `--show all`: {names}."] if more else []
    return _joined([head, *(blocks.get(section.name, []) for section in sections), last])


def _cut(section: Section, rows: int | None, tables: int | None) -> Section:
    if section.asked:
        return section
    cut = [
        replace(one, rows=min(one.rows, rows)) if rows and one.ranked else one
        for one in section.tables
    ]
    return replace(section, tables=cut[:tables])


def _height(block: list[str]) -> int:
    """On a terminal, which wraps long lines, and with the blank line after it."""
    return sum(len(line) // _SCREEN_COLUMNS + 1 for line in block) + bool(block)


def _joined(blocks: list[list[str]]) -> str:
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _head(page: Document) -> list[str]:
    return [
        *(["SIMULATED: no figure here was measured on a GPU."] if page.simulated else []),
        *page.sentences(page.headline),
        *filter(None, [" · ".join(page.sentences(page.facts))]),
        *(f"Warning: {warning}" for warning in page.sentences(page.warnings)),
        *page.sentences(page.notes),
    ]


def _section(page: Document, section: Section) -> list[str]:
    [title] = page.sentences([section.title])
    lines = [f"Warning: {warning}" for warning in page.sentences(section.warnings)]
    for index, table in enumerate(section.tables):
        lines += ([""] if index else []) + list(_table(page.printed(table)))
    lines += page.sentences(section.notes)
    return [title, "-" * len(title), *lines] if lines else []


def _table(table: Grid) -> Iterator[str]:
    styles = [column["style"] for column in table["columns"]]
    rows = [[column["label"] for column in table["columns"]]]
    for row in table["rows"]:
        cells = [
            (_wrapped(cell["text"]) if style == "prose" else [cell["text"]])
            + _wrapped(cell.get("detail", ""))
            for cell, style in zip(row["cells"], styles, strict=True)
        ]
        for line in range(max(map(len, cells))):
            rows.append([cell[line] if line < len(cell) else "" for cell in cells])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    if table["caption"]:
        yield table["caption"]
    for texts in rows:
        yield "  ".join(
            text.rjust(width) if style == "number" else text.ljust(width)
            for text, width, style in zip(texts, widths, styles, strict=True)
        ).rstrip()
    if len(table["rows"]) < table["total"]:
        yield f"({len(table['rows']):,} of {table['total']:,} rows)"


@functools.lru_cache(maxsize=256)
def _wrapped(prose: str) -> list[str]:
    return textwrap.wrap(prose, _PROSE_WIDTH)
