"""A page as plain text, for terminals."""

import textwrap
from collections.abc import Iterator, Sequence

from rocnb.views.model.document import Document
from rocnb.views.model.grid import printed
from rocnb.views.model.messages import Grid
from rocnb.views.model.parts import Section

_PROSE_WIDTH = 60


def as_text(page: Document, sections: Sequence[Section]) -> str:
    blocks = [
        [
            *(["SIMULATED: no figure here was measured on a GPU."] if page.simulated else []),
            *page.sentences(page.headline),
            *filter(None, [" · ".join(page.sentences(page.facts))]),
            *(f"Warning: {warning}" for warning in page.sentences(page.warnings)),
            *page.sentences(page.notes),
        ]
    ]
    for section in sections:
        [title] = page.sentences([section.title])
        lines = [title, "-" * len(title)]
        lines += [f"Warning: {warning}" for warning in page.sentences(section.warnings)]
        for index, table in enumerate(section.tables):
            lines += ([""] if index else []) + list(_table(printed(table, page.names)))
        lines += page.sentences(section.notes)
        if len(lines) > 2:
            blocks.append(lines)
    return "\n\n".join("\n".join(block) for block in blocks)


def _table(table: Grid) -> Iterator[str]:
    styles = [column["style"] for column in table["columns"]]
    rows = [[column["label"] for column in table["columns"]]]
    for row in table["rows"]:
        cells = [
            (textwrap.wrap(cell["text"], _PROSE_WIDTH) if style == "prose" else [cell["text"]])
            + textwrap.wrap(cell.get("detail", ""), _PROSE_WIDTH)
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
