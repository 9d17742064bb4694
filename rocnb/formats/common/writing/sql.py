"""What both database exports share: a new file from a schema, and rows from columns."""

import contextlib
import sqlite3
from collections.abc import Iterator
from importlib import resources
from pathlib import Path

import msgspec
import pandas as pd
from pandas.api.types import is_scalar

from rocnb.capture.columns import cells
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
    given = dict(columns.items())
    rows = max((len(column) for column in given.values() if not is_scalar(column)), default=0)
    # Binding None is slow in Python, so a column that has no values is not bound.
    slots, values = [], []
    for column in given.values():
        own = cells([column]) * rows if is_scalar(column) else cells(column)
        if is_filled := own.count(None) < rows:
            values.append(own)
        slots.append("?" if is_filled else "NULL")
    names = ", ".join(f'"{name}"' for name in given)
    connection.executemany(
        f"INSERT INTO {table} ({names}) VALUES ({', '.join(slots)})",
        zip(*values, strict=True) if values else [()] * rows,
    )


def as_json(value: object) -> str:
    return msgspec.json.encode(value, enc_hook=lambda number: number.item()).decode()


def json_objects(table: pd.DataFrame) -> list[str]:
    """Each row as an object of the values that it has."""
    filled = {name: column for name, column in table.items() if column.notna().any()}
    if not filled:
        return ["{}"] * len(table)
    names = list(filled)
    return [
        as_json({name: value for name, value in zip(names, row, strict=True) if value is not None})
        for row in zip(*map(cells, filled.values()), strict=True)
    ]
