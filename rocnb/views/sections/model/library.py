"""The library's lines beneath a line of the user's that holds most of the work."""

from collections.abc import Iterator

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
    groups = library_lines(capture).groupby(_LINE, sort=False, observed=True)
    for (file, line), own in groups:
        if own["percent"].sum() >= _LEAST_PERCENT and len(own) > 1:
            frame = own.assign(source=own["source"].str.strip())
            tables.append(
                Table(frame, _COLUMNS, caption=f"Beneath {location(capture, file, line)}")
            )
    if tables:
        yield Section("library_lines", "Lines inside libraries", tables=tables)
