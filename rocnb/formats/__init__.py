"""Reading and writing files. Each format has a package, which registry.py lists."""

from collections.abc import Callable, Sequence
from pathlib import Path

from rocnb.capture import Capture

__all__ = ["read"]


def read(
    paths: Sequence[Path],
    *,
    source_root: Path | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> Capture:
    """Open files and folders as one capture. Source text comes only from under `source_root`."""
    # These load every format, which a profile that only saves or shows itself has no use for.
    from rocnb.formats.combine import combine
    from rocnb.formats.common.sources import with_sources
    from rocnb.formats.search import search

    capture = combine(search(paths), progress)
    if source_root is None:
        return capture
    return with_sources(capture, Path(source_root).expanduser())
