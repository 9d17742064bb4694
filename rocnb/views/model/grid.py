"""A table's cells as text, made once for every way of drawing it."""

import functools
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rocnb.views.model.formats import MISSING, clip, printable
from rocnb.views.model.messages import Cell, Grid, Heading, Row
from rocnb.views.model.names import KernelNames
from rocnb.views.model.parts import Column, Section, Table

_CELL_LIMITS = {"text": 120, "code": 200, "prose": 600}
_MOST_PRINTED_CELLS = 2500
_NUMBERS = int, float, np.number


def grid(table: Table, names: KernelNames, rows: int) -> Grid:
    frame = table.frame

    @functools.cache
    def top(key: str) -> list[Any]:
        values: Any = frame[key].values[:rows]  # far quicker than cutting the frame
        return list(values.tolist())

    count = min(rows, len(frame))
    kernels: list[Any] = [None] * count
    if "kernel" in frame:
        variants = top("variant") if "variant" in frame else kernels
        kernels = list(map(names.label, top("kernel"), variants))
    keys = ("file", "line") if "kernel" in frame else ("python_file", "python_line")
    places = map(_place, *map(top, keys)) if all(key in frame for key in keys) else [None] * count
    columns = [
        [Cell(text=label) for label in kernels]
        if column.key == "kernel"
        else _cells(column, top(column.key), _full_bar(column, frame), names)
        for column in table.columns
    ]
    for column, cells in zip(table.columns, columns, strict=True):
        for cell, detail in zip(cells, top(column.detail) if column.detail else (), strict=False):
            if not pd.isna(detail):
                cell["detail"] = printable(clip(names.shorten(detail), _CELL_LIMITS["prose"]))
    made = [
        Row(cells=list(cells), kernel=kernel, place=place)
        for kernel, place, *cells in zip(kernels, places, *columns, strict=True)
    ]
    for row, offset in zip(
        made, top("offset") if table.jumps and "offset" in table.frame else (), strict=False
    ):
        if pd.notna(offset):
            row["offset"] = int(offset)
    return Grid(
        caption=printable(table.caption),
        columns=[_heading(column) for column in table.columns],
        rows=made,
        total=len(table.frame),
        shown=table.rows,
        followsKernel=table.follows_kernel,
    )


def _place(file: Any, line: Any) -> Any:
    return None if pd.isna(file) or pd.isna(line) else {"file": file, "line": int(line)}


def _heading(column: Column) -> Heading:
    style = "number" if column.format else "kernel" if column.key == "kernel" else column.style
    made = Heading(key=column.key, label=printable(column.label), style=style, help=column.help)
    if column.narrowed:
        made["narrowed"] = column.narrowed
    return made


def _full_bar(column: Column, frame: pd.DataFrame) -> float:
    if column.bar is not True:
        return float(column.bar)
    sizes = np.abs(frame[column.key].to_numpy(float, na_value=np.nan))
    return float(sizes[sizes < math.inf].max(initial=0))


def _cells(column: Column, values: list[Any], full: float, names: KernelNames) -> list[Cell]:
    missing = MISSING if column.missing is None else column.missing
    limit = _CELL_LIMITS[column.style]

    def cell(value: Any) -> Cell:
        if value is pd.NA or value is None or value != value:
            return {"text": missing}
        text = column.format(value) if column.format else str(value)
        text = names.shorten(text) if column.style == "prose" else text
        made: Cell = {"text": printable(clip(text, limit))}
        if column.format and isinstance(value, _NUMBERS) and math.isfinite(value):
            made["value"] = float(value)
            if full:
                made["bar"] = round(min(abs(made["value"]) / full, 1), 3)
        return made

    return [cell(value) for value in values]


def abridged(sections: Sequence[Section]) -> list[Section]:
    """For forms that a notebook stores: collapsed sections print fewer rows until all fit."""

    def cut(section: Section, most: int) -> Section:
        tables = [replace(table, rows=min(table.rows, most)) for table in section.tables]
        return replace(section, tables=tables) if section.collapsed else section

    shown, most = list(sections), 64
    while most > 1 and sum(_printed_cells(section) for section in shown) > _MOST_PRINTED_CELLS:
        most //= 2
        shown = [cut(section, most) for section in sections]
    return shown


def _printed_cells(section: Section) -> int:
    return sum(min(table.rows, len(table.frame)) * len(table.columns) for table in section.tables)
