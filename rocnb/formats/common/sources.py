"""Source text for an opened capture. It comes only from a folder that the user names."""

from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from rocnb.capture import Capture
from rocnb.capture.schema import Columns
from rocnb.capture.sources import Source, with_more_sources
from rocnb.errors import FileError

_LARGEST_SOURCE_BYTES = 8 << 20


def with_sources(capture: Capture, root: Path) -> Capture:
    """Add the files that the capture names and lacks. They were built elsewhere, so the longest
    tail of each path that exists under `root` counts."""
    if not root.is_dir():
        raise FileError(f"source_root {root} is not a folder.", "Give the folder with your source.")
    lacking = sorted(set(capture.files()) - set(capture["sources"]["file"]))
    texts = {file: _find(file, root.resolve()) for file in lacking}
    found = {file: Source(text) for file, text in texts.items() if text is not None}
    if lacking and not found:
        example = PurePosixPath(lacking[0]).name
        return capture.with_notes(
            f"None of the source files, such as {example}, is in source_root."
        )
    return with_more_sources(capture, found)


def source_table(texts: Mapping[str, str | None]) -> Columns:
    found = {file: text for file, text in texts.items() if text is not None}
    return {"file": list(found), "text": list(found.values())}


def read_source(path: Path) -> str | None:
    try:
        if path.is_file() and path.stat().st_size <= _LARGEST_SOURCE_BYTES:
            return path.read_text(encoding="utf-8-sig", errors="replace")
    except (OSError, ValueError):
        pass
    return None


def _find(file: str, root: Path) -> str | None:
    parts = PurePosixPath(file.replace("\0", "")).parts
    for first in range(len(parts)):
        try:
            path = root.joinpath(*parts[first:]).resolve()
        except (OSError, RuntimeError):
            continue
        # A capture may name any path, so neither links, ".." nor hidden files lead to secrets.
        if not path.is_relative_to(root):
            continue
        hidden = any(part.startswith(".") for part in path.relative_to(root).parts)
        if not hidden and (text := read_source(path)) is not None:
            return text
    return None
