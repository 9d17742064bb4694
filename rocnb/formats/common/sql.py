"""What both database exports share: a new file from a schema, and rows from columns."""

import contextlib
import sqlite3
from collections.abc import Iterator
from importlib import resources
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd

from rocnb.capture.schema import Columns


@contextlib.contextmanager
def new_database(path: Path, package: str) -> Iterator[sqlite3.Connection]:
    """With the tables of that package's schema.sql."""
    with contextlib.closing(sqlite3.connect(path)) as connection:
        # The file is renamed into place only when it is whole, so it needs no journal.
        connection.execute("PRAGMA journal_mode = OFF")
        connection.execute("PRAGMA synchronous = OFF")
        connection.executescript(resources.files(package).joinpath("schema.sql").read_text())
        yield connection
        connection.commit()


def insert(connection: sqlite3.Connection, table: str, columns: Columns) -> None:
    """Columns line up by position, and scalars repeat."""
    rows = pd.DataFrame(
        {n: v.array if isinstance(v, pd.Series) else v for n, v in columns.items()}, copy=False
    )
    names = ", ".join(f'"{name}"' for name in rows)
    connection.executemany(
        f"INSERT INTO {table} ({names}) VALUES ({', '.join('?' * rows.shape[1])})",
        zip(*(cells(column) for _, column in rows.items()), strict=True),
    )


def cells(column: "pd.Series[Any]") -> list[Any]:
    """Python's own values, with None for what is missing."""
    return column.astype(object).where(column.notna(), None).tolist()


def as_json(value: object) -> str:
    return msgspec.json.encode(value, enc_hook=lambda number: number.item()).decode()


def json_objects(table: pd.DataFrame) -> list[str]:
    """Each row as an object of the values that it has."""
    names = list(table.columns)
    return [
        as_json({name: value for name, value in zip(names, row, strict=True) if value is not None})
        for row in zip(*(cells(table[name]) for name in names), strict=True)
    ]
