"""The `.rocnb` file: a zip of a JSON manifest and one Parquet file for each raw table."""

import dataclasses
import io
import zipfile
from pathlib import Path
from typing import IO, Any

import msgspec
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from rocnb.capture import SCHEMA, Capture
from rocnb.capture.arrays import Arrays, without_unused
from rocnb.formats.archive import migrate
from rocnb.formats.common import files
from rocnb.formats.common.columns import from_arrow
from rocnb.formats.common.writing.atomic import replacing
from rocnb.formats.format import Claim, Clues, Format, Reader

VERSION = 2
MANIFEST, SWEEP = "manifest.json", "sweep.json"
_SIMULATED = "SIMULATED: no GPU ran this, and its figures say nothing about one."
UPGRADE = "Upgrade with `pip install --upgrade rocnb`."
_ROWS_FOR_THREADS = 50_000


class _Version(msgspec.Struct):
    format: str
    version: int


class _Manifest(_Version):
    metadata: migrate.Fields
    tables: list[str]


def save(capture: Capture, path: Path) -> None:
    with replacing(Path(path)) as draft, draft.open("wb") as file:
        _write(capture, file)


def to_bytes(capture: Capture) -> bytes:
    file = io.BytesIO()
    _write(capture, file)
    return file.getvalue()


def from_bytes(data: bytes, label: str = "the profile that was sent") -> Capture:
    return _read(io.BytesIO(data), label)


def read(path: Path) -> Capture:
    with io.BytesIO(files.contents(path)) if files.is_gzipped(path) else path.open("rb") as file:
        return _read(file, path)


def _write(capture: Capture, file: IO[bytes]) -> None:
    tables = {name: table for name, table in capture.arrays.items() if table}
    manifest: dict[str, Any] = {"format": "rocnb", "version": VERSION}
    if capture.metadata.simulated:
        manifest["warning"] = _SIMULATED
    manifest |= {"metadata": dataclasses.asdict(capture.metadata), "tables": list(tables)}
    with zipfile.ZipFile(file, "w") as archive:
        # NumPy's scalars find their way into metadata.
        text = msgspec.json.encode(manifest, enc_hook=lambda number: number.item())
        archive.writestr(zipfile.ZipInfo(MANIFEST), msgspec.json.format(text))
        for name, table in tables.items():
            with archive.open(_member(name), "w", force_zip64=True) as member:
                pq.write_table(_to_arrow(table), member, compression="zstd")


def _member(table: str) -> str:
    return f"tables/{table}.parquet"


def _to_arrow(table: Arrays) -> Any:
    # A category that no row uses may be a name that the user filtered out.
    columns = {
        name: without_unused(column) if isinstance(column, pd.Categorical) else column
        for name, column in table.items()
    }
    return pa.table(
        {name: pa.array(c, from_pandas=c.dtype != "float64") for name, c in columns.items()}
    )


def _read(file: IO[bytes], label: Path | str) -> Capture:
    with files.reading(label), zipfile.ZipFile(file) as archive:
        members = archive.infolist()
        if SWEEP in archive.namelist():
            raise files.unreadable(
                label,
                "it holds a sweep, and not one profile.",
                "In Python, rocnb.open(path) gives the sweep, and its .profile(row) each profile.",
            )
        if MANIFEST not in archive.namelist() or any(m.flag_bits & 1 for m in members):
            raise files.unreadable(label, "it is a zip file, but not rocnb's.", "Unpack it first.")
        files.check_size(
            label, sum(m.file_size for m in members), sum(m.compress_size for m in members)
        )
        text = archive.read(MANIFEST)
        version = msgspec.json.decode(text, type=_Version).version
        if version > VERSION:
            raise files.unreadable(
                label,
                f"a newer rocnb wrote it, in format version {version}; this one reads up to "
                f"{VERSION}.",
                UPGRADE,
            )
        manifest = msgspec.json.decode(text, type=_Manifest)
        stored = {
            name: pq.ParquetFile(pa.BufferReader(archive.read(_member(name))))
            for name in manifest.tables
            if name in SCHEMA
        }
        unpacked = sum(map(_unpacked_bytes, stored.values()))
        files.check_size(label, unpacked, unpacked)
        tables = {name: _from_arrow(table) for name, table in stored.items()}
        capture = migrate.migrated(version, manifest.metadata, tables)
        unknown = [name for name in manifest.tables if name not in SCHEMA] + [
            f"{name}.{column}"
            for name, columns in tables.items()
            for column in columns
            if column not in SCHEMA[name]
        ]
    if not unknown:
        return capture
    return capture.with_notes(f"A newer rocnb also saved {', '.join(unknown)}. {UPGRADE}")


def _unpacked_bytes(table: Any) -> int:
    about = table.metadata
    groups = (about.row_group(number) for number in range(about.num_row_groups))
    return sum(max(g.total_byte_size, 4 * g.num_rows * g.num_columns) for g in groups)


def _from_arrow(stored: Any) -> dict[str, Any]:
    table = stored.read(use_threads=stored.metadata.num_rows >= _ROWS_FOR_THREADS)
    return dict(zip(table.column_names, map(from_arrow, table.columns), strict=True))


def _claim(clues: Clues) -> Claim | None:
    is_ours = MANIFEST.encode() in clues.start or clues.path.suffix == ".rocnb"
    return Claim(remoteness=1) if clues.start.startswith(files.ZIP) and is_ours else None


FORMATS = [
    Format("rocnb", Reader("rocnb", _claim, lambda part: [read(part.path)], names=r".*\.rocnb"))
]
