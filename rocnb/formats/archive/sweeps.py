"""A saved sweep: a zip of its two tables, and of a `.rocnb` file for each row."""

import functools
import io
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path

import msgspec
import pandas as pd

from rocnb.analysis.common import STRING
from rocnb.analysis.tuning.results import About, Results
from rocnb.capture import Capture
from rocnb.formats import archive
from rocnb.formats.common import files
from rocnb.formats.common.writing.atomic import replacing

VERSION = 1


class _Manifest(msgspec.Struct):
    version: int
    about: About


def is_sweep(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return archive.SWEEP.encode() in (start := file.read(64)) and start[:2] == b"PK"
    except (OSError, ValueError):  # the readers of profiles say why
        return False


def save(results: Results, captures: Iterable[Capture | None], path: Path) -> None:
    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as saved:
        saved.writestr(archive.SWEEP, msgspec.json.encode(_Manifest(VERSION, results.about)))
        saved.writestr("axes.parquet", results.axes.to_parquet(index=False))
        saved.writestr("figures.parquet", results.figures.to_parquet(index=False))
        for row, capture in enumerate(captures):
            if capture:
                saved.writestr(f"rows/{row}.rocnb", archive.to_bytes(capture.whole()))


def read(path: Path) -> tuple[Results, list[Callable[[], Capture | None]]]:
    """Each profile is unpacked when it is asked for."""
    with files.reading(path), zipfile.ZipFile(path) as saved:
        members = saved.infolist()
        files.check_size(
            path, sum(m.file_size for m in members), sum(m.compress_size for m in members)
        )
        parts = {name: saved.read(name) for name in saved.namelist()}
        manifest = msgspec.json.decode(parts[archive.SWEEP], type=_Manifest)
        if manifest.version > VERSION:
            raise files.unreadable(path, "a newer rocnb saved this sweep.", archive.UPGRADE)
        axes, figures = _frame(parts["axes.parquet"]), _frame(parts["figures.parquet"])

    def capture(row: int) -> Capture | None:
        data = parts.get(f"rows/{row}.rocnb")
        return archive.from_bytes(data, f"row {row} of {path}") if data else None

    results = Results(axes.reindex(figures.index), figures, manifest.about)
    return results, [functools.partial(capture, row) for row in range(len(figures))]


def _frame(data: bytes) -> pd.DataFrame:
    frame = pd.read_parquet(io.BytesIO(data))
    return frame.astype({name: STRING for name, own in frame.items() if own.dtype.kind == "O"})
