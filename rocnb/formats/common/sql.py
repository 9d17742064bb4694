"""What both database exports share: a new file from a schema, and rows from columns."""

import contextlib
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from importlib import resources
from pathlib import Path
from typing import Any, cast

import msgspec
import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray
from pandas.api.types import is_scalar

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
    given = [column for _, column in columns.items()]
    rows = max((len(column) for column in given if not is_scalar(column)), default=0)
    values = [[_plain(column)] * rows if is_scalar(column) else cells(column) for column in given]
    names = ", ".join(f'"{name}"' for name in columns)
    connection.executemany(
        f"INSERT INTO {table} ({names}) VALUES ({', '.join('?' * len(values))})",
        zip(*values, strict=True),
    )


def cells(column: Any) -> list[Any]:
    """Python's own values, with None for what is missing."""
    if not len(column):
        return []
    if isinstance(column, pd.Series | pd.Index | ExtensionArray):
        return list(cast(Any, column).to_numpy(object, na_value=None).tolist())
    if isinstance(column, np.ndarray):
        return cells(pd.Series(column, copy=False))
    return [_plain(value) for value in column]


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    return None if value is pd.NA or value != value else value


def by_process(tables: Mapping[str, pd.DataFrame]) -> Callable[[Any], dict[str, pd.DataFrame]]:
    """A function from a process to its rows of each table."""
    places = {name: rows.groupby("process").indices for name, rows in tables.items()}
    none = {name: rows.iloc[:0] for name, rows in tables.items()}
    return lambda process: {
        name: rows.take(np.asarray(places[name][process]))
        if process in places[name]
        else none[name]
        for name, rows in tables.items()
    }


def as_json(value: object) -> str:
    return msgspec.json.encode(value, enc_hook=lambda number: number.item()).decode()


def json_objects(table: pd.DataFrame) -> list[str]:
    """Each row as an object of the values that it has."""
    names = list(table.columns)
    return [
        as_json({name: value for name, value in zip(names, row, strict=True) if value is not None})
        for row in zip(*(cells(table[name]) for name in names), strict=True)
    ]
