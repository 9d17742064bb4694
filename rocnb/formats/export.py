"""Write a capture in another tool's format."""

from pathlib import Path

from rocnb.analysis.completeness import why_partial
from rocnb.capture import Capture
from rocnb.errors import OptionError
from rocnb.formats.common.writing.atomic import replacing
from rocnb.formats.format import Writer
from rocnb.formats.registry import WRITERS


def export(capture: Capture, path: Path, format: str | None = None) -> tuple[str, ...]:
    """Returns sentences on what the format cannot hold. With no format, the name decides."""
    path = Path(path)
    writer = writer_named(format) if format else _writer_of(path)
    with replacing(path, folder=not writer.suffixes) as draft:
        return (*writer.write(capture, draft), *filter(None, [why_partial(capture)]))


def writer_named(name: str) -> Writer:
    if name not in WRITERS:
        raise OptionError(f"There is no export format {name!r}.", f"Use {', '.join(WRITERS)}.")
    return WRITERS[name]


def _writer_of(path: Path) -> Writer:
    is_folder = not path.suffix or path.is_dir()
    for writer in WRITERS.values():
        if not writer.suffixes if is_folder else path.name.lower().endswith(writer.suffixes):
            return writer
    usual = (f"{one.name} ({next(iter(one.suffixes), 'a folder')})" for one in WRITERS.values())
    raise OptionError(
        f"The name {path.name} does not say which format to write.",
        f"Name one: {', '.join(usual)}. For a .rocnb file, use save().",
    )
