"""Write under another name, then rename: a failed or interrupted write leaves the old file."""

import contextlib
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from pathlib import Path

from rocnb.errors import FileError


@contextlib.contextmanager
def replacing(path: Path, *, folder: bool = False) -> Iterator[Path]:
    """Yields where to write. A folder's files replace those of their names, and no others."""
    try:
        target = path.expanduser().resolve()
        if target.exists() and not (target.is_dir() if folder else target.is_file()):
            kind = "a folder" if folder else "a plain file"
            raise FileError(
                f"Cannot write {path}: it exists and is not {kind}.", "Choose another name."
            )
        target.parent.mkdir(parents=True, exist_ok=True)
        beside = target if target.is_dir() else target.parent
        with tempfile.TemporaryDirectory(prefix=".rocnb-", dir=beside) as scratch:
            draft = Path(scratch, "draft")
            if folder:
                draft.mkdir()
            yield draft
            moves = (
                {new: target / new.name for new in draft.iterdir()} if folder else {draft: target}
            )
            for new, old in moves.items():
                _settle(new, old)
            for new, old in moves.items() if target.exists() else [(draft, target)]:
                new.replace(old)
    except (OSError, sqlite3.OperationalError) as error:
        cause = getattr(error, "strerror", None) or error
        raise FileError(
            f"Cannot write {path}: {cause}.", "Free some space or choose another place."
        ) from error


def _settle(new: Path, old: Path) -> None:
    with new.open("rb") as file:
        os.fsync(file.fileno())
    if old.is_file():
        shutil.copymode(old, new)
