"""Write a capture in other tools' formats."""

import importlib
from pathlib import Path

from rocnb.capture import Capture
from rocnb.errors import OptionError
from rocnb.formats.atomic import replacing

__all__ = ["SUFFIXES", "export"]

# How the name of a file in each format ends, the usual way first.
SUFFIXES = {
    "perfetto": (".pftrace", ".perfetto-trace", ".perfetto", ".proto"),
    "rocpd": (".rocpd", "_results.db", ".rocpd.db"),
    "db": (".db",),
    "html": (".html", ".htm"),
    "csv": ("",),
}
_MODULES = {"db": "analysis_db", "csv": "csv_folder"}


def export(capture: Capture, path: Path, format: str | None = None) -> tuple[str, ...]:
    """Returns sentences on what the format cannot hold. With no format, the name decides."""
    path = Path(path)
    format = format or _format_of(path)
    if format not in SUFFIXES:
        raise OptionError(f"There is no export format {format!r}.", f"Use {', '.join(SUFFIXES)}.")
    # Loaded on demand, since the report brings the charts with it.
    writer = importlib.import_module(f"{__name__}.{_MODULES.get(format, format)}")
    with replacing(path, folder=format == "csv") as draft:
        if format == "html":
            draft.write_text(writer.report(capture), encoding="utf-8")
            return ()
        return tuple(writer.write(capture, draft))


def _format_of(path: Path) -> str:
    if not path.suffix or path.is_dir():
        return "csv"
    for format, endings in SUFFIXES.items():
        if format != "csv" and path.name.lower().endswith(endings):
            return format
    usual = ", ".join(f"{format} ({ends[0] or 'a folder'})" for format, ends in SUFFIXES.items())
    raise OptionError(
        f"The name {path.name} does not say which format to write.", f"Name one: {usual}."
    )
