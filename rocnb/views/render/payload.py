"""A page as the front end's data. labextension/src/result/payload.ts declares the same shape."""

import base64
import zlib
from typing import TYPE_CHECKING, Any

import msgspec

from rocnb.views.model.charts import at_width, specification
from rocnb.views.model.grid import grid
from rocnb.views.model.parts import Section

if TYPE_CHECKING:
    from rocnb.views.page import Page

MIME_TYPE = "application/vnd.rocnb.result+json"
VERSION = 1

_NAME_CHARACTERS = 60_000
_SECTION_BYTES = 160_000  # deflated, for all sections together
_LEAST_DETAIL = 1 / 16


def packed(page: "Page") -> dict[str, Any]:
    """Deflated, since a notebook file would give each number of plain JSON a line of its own."""
    return {"version": VERSION, "deflated": base64.b64encode(_deflated(payload(page))).decode()}


def payload(page: "Page") -> dict[str, Any]:
    sections = _within_budget(page)
    grids = [table for section in sections for table in section["tables"]]
    labels = dict.fromkeys(row["kernel"] for table in grids for row in table["rows"])
    listed = (one for section in sections for one in (section["live"] or {}).get("listings", ()))
    labels |= dict.fromkeys(one["kernel"] for one in listed)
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


def _within_budget(page: "Page") -> list[dict[str, Any]]:
    """Halves the detail of the largest section until all fit. Each says what it leaves out."""
    sections = [_frame(page, section) | _content(page, section, 1) for section in page.sections]
    sizes = [len(_deflated(section)) for section in sections]
    details = dict.fromkeys(range(len(sections)), 1.0)
    while details and sum(sizes) > _SECTION_BYTES:
        largest = max(details, key=sizes.__getitem__)
        details[largest] /= 2
        sections[largest] |= _content(page, page.sections[largest], details[largest])
        sizes[largest] = len(_deflated(sections[largest]))
        if details[largest] <= _LEAST_DETAIL:
            del details[largest]
    return sections


def _frame(page: "Page", section: Section) -> dict[str, Any]:
    chart = None
    if section.chart and not section.live:
        chart = at_width(specification(section.chart()), "container")
    return {
        "name": section.name,
        "title": page.sentences([section.title])[0],
        "notes": page.sentences(section.notes),
        "warnings": page.sentences(section.warnings),
        "collapsed": section.collapsed,
        "chart": chart,
    }


def _content(page: "Page", section: Section, detail: float) -> dict[str, Any]:
    live = section.live
    share = 1 if live else detail  # live data refers to its table's rows
    return {
        "tables": [
            grid(table, page.names, max(int(table.limit * share), min(table.rows, table.limit)))
            for table in section.tables
            if table.limit
        ],
        "live": live and {"kind": live.kind, **live.data(detail)},
    }


def _deflated(data: Any) -> bytes:
    return zlib.compress(msgspec.json.encode(data))
