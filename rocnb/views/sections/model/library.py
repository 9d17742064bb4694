"""The library's lines beneath a line of the user's that holds most of the work."""

from collections.abc import Iterator

from rocnb.analysis.common import cells, distinct_rows, rows_by
from rocnb.analysis.model.library_lines import library_lines
from rocnb.analysis.source import location
from rocnb.capture import Capture
from rocnb.views.model import formats
from rocnb.views.model.parts import Column, Section, Table, ViewSettings

_LEAST_PERCENT = 25
_LINE = ["python_file", "python_line"]
_COLUMNS = (
    Column("location", "Line"),
    Column("percent", "Share", formats.percent, bar=True, help="Of all kernel time"),
    Column("kernel_ns", "Kernels", formats.duration),
    Column("launches", "Launches", formats.count),
    Column("source", "Source", style="code", missing=""),
)


def library_sections(capture: Capture, settings: ViewSettings) -> Iterator[Section]:
    if not capture["dispatches"]["library_line"].count():
        return
    tables = []
    lines = library_lines(capture)
    for rows in rows_by(distinct_rows(lines[key] for key in _LINE)[0]).values():
        file, line = (cells(lines[key], rows[:1])[0] for key in _LINE)
        if (
            file
            and line
            and len(rows) > 1
            and lines["percent"].to_numpy()[rows].sum() >= _LEAST_PERCENT
        ):
            frame = lines.assign(source=lines["source"].str.strip()).take(rows)
            tables.append(
                Table(frame, _COLUMNS, caption=f"Beneath {location(capture, file, line)}")
            )
    if tables:
        yield Section("library_lines", "Lines inside libraries", tables=tables)
