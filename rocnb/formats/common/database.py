"""SQLite files, opened so that nothing is written beside them and none of their SQL runs."""

import contextlib
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from rocnb.formats.common import files
from rocnb.formats.common.columns import nullable

MAGIC = b"SQLite format 3\0"
_BATCH = 512
_SMALLEST_PAGE = 512
_JOURNAL_MODE = slice(18, 20)
_WRITE_AHEAD = b"\2\2"


class Database:
    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path = path
        self._connection = connection
        connection.text_factory = files.text_of
        connection.execute("PRAGMA trusted_schema = OFF")
        # Views and virtual tables are programs, and have no page of their own.
        self.tables: list[str] = [
            name
            for (name,) in connection.execute(
                "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0"
            )
        ]

    def table(self, name: str) -> str:
        """A stored table's name, quoted for a query."""
        if name not in self.tables:
            raise files.unreadable(self.path, f"its table {name} is missing.", files.CUT)
        return '"' + name.replace('"', '""') + '"'

    def columns(self, name: str) -> set[str]:
        return {row[0] for row in self.rows("SELECT name FROM pragma_table_info(?)", name)}

    def rows(self, query: str, *values: Any) -> list[Any]:
        return self._connection.execute(query, values).fetchall()

    def arrays(self, query: str, *values: Any) -> dict[str, Any]:
        cursor = self._connection.execute(query, values)
        names = [column[0] for column in cursor.description]
        columns: list[list[Any]] = [[] for _ in names]
        while rows := cursor.fetchmany(_BATCH):  # a batch stays in the CPU's cache as it is turned
            for column, cells in zip(columns, zip(*rows, strict=True), strict=True):
                column += cells
        return dict(zip(names, map(_array, columns), strict=True))

    def frame(self, query: str, *values: Any) -> pd.DataFrame:
        return pd.DataFrame(self.arrays(query, *values), copy=False)


def _array(cells: list[Any]) -> Any:
    """Any cell of SQLite's may have any type."""
    if set(map(type, cells)) <= {int, type(None)}:
        return nullable(pa.array(cells, pa.int64()))
    return pd.array(cells)


@contextlib.contextmanager
def open_database(path: Path) -> Iterator[Database]:
    with contextlib.ExitStack() as stack:
        source, log = path, Path(f"{path.resolve()}-wal")
        logged = log.is_file() and log.stat().st_size > 0
        if logged or files.is_gzipped(path):
            # SQLite reads a write-ahead log only by writing an index beside it.
            source = Path(stack.enter_context(tempfile.TemporaryDirectory()), "copy")
            source.write_bytes(files.contents(path))
            if logged:
                shutil.copyfile(log, f"{source}-wal")
        if source.stat().st_size % _SMALLEST_PAGE:  # SQLite would fill the last page with zeros
            raise files.unreadable(path, "it is cut short.", files.CUT)
        frozen = source == path and files.head(path, 20)[_JOURNAL_MODE] == _WRITE_AHEAD
        address = f"{source.resolve().as_uri()}?{'immutable=1' if frozen else 'mode=ro'}"
        connection = sqlite3.connect(address, uri=True, timeout=0.5)
        stack.callback(connection.close)
        yield Database(path, connection)
