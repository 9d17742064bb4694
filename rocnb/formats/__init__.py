"""One reader for each file format, and rocnb's own file both ways."""

from collections.abc import Callable, Sequence
from pathlib import Path

from rocnb.capture import Capture
from rocnb.errors import FileError
from rocnb.formats.combine import combine
from rocnb.formats.search import search
from rocnb.formats.sources import with_sources

__all__ = ["read"]


def read(
    paths: Sequence[Path],
    *,
    source_root: Path | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> Capture:
    """Open files and folders as one capture. Source text comes only from under `source_root`."""
    if not paths:
        raise FileError(
            "There is nothing to open: the list of paths is empty.", "Check its pattern."
        )
    capture = combine(search(paths), progress)
    if source_root is None:
        return capture
    return with_sources(capture, Path(source_root).expanduser())
