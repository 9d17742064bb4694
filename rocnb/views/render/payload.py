"""A page as the front end's data."""

import base64
import zlib
from typing import Any

import msgspec

from rocnb.views.model.charts import at_width
from rocnb.views.model.document import Document
from rocnb.views.model.grid import grid
from rocnb.views.model.messages import VERSION, Packed, Result, SectionData
from rocnb.views.model.parts import Section

_NAME_CHARACTERS = 60_000
_SECTION_BYTES = 160_000  # deflated, for all sections together
_LEAST_DETAIL = 1 / 16


def packed(page: Document) -> Packed:
    """Deflated, since a notebook file would give each number of plain JSON a line of its own."""
    return {"version": VERSION, "deflated": base64.b64encode(_deflated(payload(page))).decode()}


def payload(page: Document) -> Result:
    sections = _within_budget(page)
    grids = [table for section in sections for table in section["tables"]]
    labels = dict.fromkeys(row["kernel"] for table in grids for row in table["rows"])
    for live in (section["live"] for section in sections):
        if live and live["kind"] == "source":
            labels |= dict.fromkeys(one["kernel"] for one in live["listings"])
    names, room = [], _NAME_CHARACTERS
    for label in filter(None, labels):
        # The first kernels, which are the largest, keep their whole names.
        names.append((label, page.full_name(label, max(room // 8, 100))))
        room -= len(names[-1][1])
    return {
        "headline": page.sentences(page.headline),
        "facts": page.sentences(page.facts),
        "warnings": page.sentences(page.warnings),
        "notes": page.sentences(page.notes),
        "simulated": page.simulated,
        "names": names,
        "sections": sections,
    }


def _within_budget(page: Document) -> list[SectionData]:
    """Halves the detail of the largest section until all fit. Each says what it leaves out."""
    sections = [_section(page, section, 1) for section in page.sections]
    sizes = [len(_deflated(section)) for section in sections]
    details = dict.fromkeys(range(len(sections)), 1.0)
    while details and sum(sizes) > _SECTION_BYTES:
        largest = max(details, key=sizes.__getitem__)
        details[largest] /= 2
        sections[largest] = _section(page, page.sections[largest], details[largest])
        sizes[largest] = len(_deflated(sections[largest]))
        if details[largest] <= _LEAST_DETAIL:
            del details[largest]
    return sections


def _section(page: Document, section: Section, detail: float) -> SectionData:
    live = section.live
    share = 1 if live else detail  # live data refers to its table's rows
    return {
        "name": section.name,
        "title": page.sentences([section.title])[0],
        "notes": page.sentences(section.notes),
        "warnings": page.sentences(section.warnings),
        "collapsed": section.collapsed,
        "chart": at_width(page.specs[section.name], "container")
        if section.chart and not live
        else None,
        "tables": [
            grid(table, page.names, max(int(table.limit * share), min(table.rows, table.limit)))
            for table in section.tables
            if table.limit
        ],
        "live": live(detail) if live else None,
    }


def _deflated(data: Any) -> bytes:
    return zlib.compress(msgspec.json.encode(data))
