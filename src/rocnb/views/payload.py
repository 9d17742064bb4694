"""A page as the front end's data. labextension/src/result/payload.ts declares the same shape."""

import base64
import zlib
from typing import TYPE_CHECKING, Any

import msgspec

from rocnb.views.charts import at_width, specification
from rocnb.views.grid import grid
from rocnb.views.sections import Section

if TYPE_CHECKING:
    from rocnb.views.page import Page

MIME_TYPE = "application/vnd.rocnb.result+json"
VERSION = 1

_NAME_CHARACTERS = 100_000


def packed(page: "Page") -> dict[str, Any]:
    """Deflated, since a notebook file would give each number of plain JSON a line of its own."""
    data = zlib.compress(msgspec.json.encode(payload(page)))
    return {"version": VERSION, "deflated": base64.b64encode(data).decode()}


def payload(page: "Page") -> dict[str, Any]:
    sections = [_section(page, section) for section in page.sections]
    grids = [table for section in sections for table in section["tables"]]
    labels = dict.fromkeys(row["kernel"] for table in grids for row in table["rows"])
    listed = (one for section in sections for one in (section["live"] or {}).get("listings", ()))
    labels |= dict.fromkeys(one["kernel"] for one in listed)
    limit = min(_NAME_CHARACTERS // max(len(labels), 1), 8000)
    return {
        "headline": page.sentences(page.headline),
        "facts": page.sentences(page.facts),
        "warnings": page.sentences(page.warnings),
        "notes": page.sentences(page.notes),
        "simulated": page.simulated,
        "names": [(label, page.full_name(label, limit)) for label in labels if label],
        "sections": sections,
    }


def _section(page: "Page", section: Section) -> dict[str, Any]:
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
        "tables": [grid(table, page.names, table.limit) for table in section.tables if table.limit],
        "live": section.live and {"kind": section.live.kind, **section.live.data()},
    }
