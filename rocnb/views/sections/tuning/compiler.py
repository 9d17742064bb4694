"""What the compiler made of each line, for the source view: live registers, and Triton's IR."""

import functools
from collections.abc import Iterator
from typing import Any

import pandas as pd

from rocnb.analysis.common import cells
from rocnb.analysis.kernels.ids import kernel_ids, kernel_ids_by_name
from rocnb.analysis.sampling.pressure import live_registers
from rocnb.capture import Capture
from rocnb.views.sections.sampling.extras import Annotation, OtherListing

LIVE_HELP = (
    "Vector registers that hold a value that is still to be read. A line shows the most at any of "
    "its instructions."
)


def live_annotations(capture: Capture, code: pd.DataFrame) -> Iterator[Annotation]:
    if not any((live := live_registers(capture, code["row"])).values()):
        return
    lines: dict[Any, int] = {}
    for row, *place in zip(*(cells(code[key]) for key in ("row", "file", "line")), strict=True):
        if row in live and None not in place:
            lines[tuple(place)] = max(lines.get(tuple(place), 0), live[row])
    texts = ({key: str(count) for key, count in sorted(own.items())} for own in (live, lines))
    yield Annotation("Live", LIVE_HELP, *texts, column=True)  # type: ignore[arg-type,misc]


def triton_listings(capture: Capture, code: pd.DataFrame) -> Iterator[OtherListing]:
    if (raw := capture["ir"]).empty:
        return
    own = raw[kernel_ids(capture, raw) == kernel_ids_by_name(capture, code.head(1))[0]]
    # Each process and each load of the same code has a copy.
    first = own[["process", "symbol_id"]]
    own = own[(first.to_numpy() == first.head(1).to_numpy()).all(axis=1)] if len(own) else own
    for form, rows in own.groupby("form", observed=True, sort=False):
        yield OtherListing(str(form), functools.partial(_rows, rows))


def _rows(rows: pd.DataFrame) -> list[Any]:
    cells = rows[["text", "file", "line"]].astype(object)
    return list(cells.where(cells.notna(), None).itertuples(index=False, name=None))
