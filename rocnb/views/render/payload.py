"""A page as the front end's data: a bounded summary, and pieces that hold the rest."""

import base64
import functools
import zlib
from collections.abc import Callable
from typing import Any

import msgspec

from rocnb.views.model.charts import at_width
from rocnb.views.model.document import Document
from rocnb.views.model.messages import VERSION, Grid, Packed, Result, SectionData
from rocnb.views.model.parts import Pieces, Section, Table

_NAME_BYTES = 40_000  # deflated
_LONGEST_NAME = 100_000
_SECTION_BYTES = 160_000  # deflated, for all sections together
_LEAST_DETAIL = 1 / 16
_MOST_ROWS = 5000  # of a whole table


def packed(page: Document) -> Packed:
    """Deflated, since a notebook file would give each number of plain JSON a line of its own."""
    sections = [_section(page, section, 1) for section in page.sections]
    deflated = _deflated(_result(page, sections))
    if len(deflated) > _SECTION_BYTES and _cut_to_budget(page, sections):
        deflated = _deflated(_result(page, sections))
    return {"version": VERSION, "deflated": base64.b64encode(deflated).decode()}


def packed_piece(make: Callable[[], Any]) -> str:
    """Someone waits for a piece, so it is deflated quickly and not tightly."""
    return base64.b64encode(_deflated(make(), level=1)).decode()


def _result(page: Document, sections: list[SectionData]) -> Result:
    grids = [table for section in sections for table in section["tables"]]
    labels = dict.fromkeys(row["kernel"] for table in grids for row in table["rows"])
    for live in (section["live"] for section in sections):
        if live and live["kind"] == "source":
            labels |= dict.fromkeys(one["kernel"] for one in live["listings"])
    names = _names(page, list(filter(None, labels)))
    # The first kernels, which are the largest, keep their names. The rest are in a piece.
    while len(_deflated(names)) > _NAME_BYTES:
        names = names[: len(names) // 2]
    return {
        "headline": page.sentences(page.headline),
        "facts": page.sentences(page.facts),
        "warnings": page.sentences(page.warnings),
        "notes": page.sentences(page.notes),
        "simulated": page.simulated,
        "names": names,
        "kernels": len(page.names.keys),
        "breakdown": page.breakdown.data() if page.breakdown else None,
        "sections": sections,
    }


def pieces(page: Document) -> Pieces:
    found: dict[str, Callable[[], Any]] = {"names": lambda: _names(page, list(page.names.keys))}
    if page.breakdown:
        found |= {f"launches/{name}": make for name, make in page.breakdown.pieces().items()}
    for section in page.sections:
        own = section.pieces() if section.pieces else {}
        found |= {f"{section.name}/{name}": make for name, make in own.items()}
        for number, table in enumerate(table for table in section.tables if table.limit):
            if len(table.frame) > table.rows:
                whole = functools.partial(_grid, page, table, max(_MOST_ROWS, table.limit))
                found[f"{section.name}/table/{number}"] = whole
    return found


def _names(page: Document, labels: list[str]) -> list[tuple[str, str]]:
    return [(label, page.full_name(label, _LONGEST_NAME)) for label in labels]


def _cut_to_budget(page: Document, sections: list[SectionData]) -> bool:
    """Halves the detail of the largest section until all fit. False if they did already."""
    sizes = [len(_deflated(section)) for section in sections]
    if sum(sizes) <= _SECTION_BYTES:
        return False
    details = dict.fromkeys(range(len(sections)), 1.0)
    while details and sum(sizes) > _SECTION_BYTES:
        largest = max(details, key=sizes.__getitem__)
        details[largest] /= 2
        sections[largest] = _section(page, page.sections[largest], details[largest])
        sizes[largest] = len(_deflated(sections[largest]))
        if details[largest] <= _LEAST_DETAIL:
            del details[largest]
    return True


def _section(page: Document, section: Section, detail: float) -> SectionData:
    live = section.live
    return {
        "name": section.name,
        "title": page.sentences([section.title])[0],
        "notes": page.sentences(section.notes),
        "warnings": page.sentences(section.warnings),
        "collapsed": section.collapsed,
        "chart": at_width(page.spec(section), "container") if section.chart and not live else None,
        "tables": [
            _grid(page, table, max(int(table.limit * detail), min(table.rows, table.limit)))
            for table in section.tables
            if table.limit
        ],
        "live": live(detail) if live else None,
    }


def _grid(page: Document, table: Table, rows: int) -> Grid:
    made = page.grid(table, rows)
    for row, section in zip(made["rows"], page.jumps(table), strict=False):
        if section:
            row["jump"] = section
    if table.launches and page.breakdown:
        made["linked"] = page.breakdown.linked[page.linked_tables.index(table)]
    return made


def _deflated(data: Any, level: int = 5) -> bytes:
    return zlib.compress(msgspec.json.encode(data), level)
