"""What every digest shares: its head, and tables as JSON's own types."""

import math
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd

from rocnb.errors import OptionError
from rocnb.views.model.formats import clip
from rocnb.views.model.names import KernelNames

# Raised when a key is removed or changes its meaning. A new key leaves it as it is.
VERSION = 1
ROWS = 5

Digest = dict[str, Any]

_LONGEST_CELL = 160
_SENTENCES = ("message", "evidence", "advice", "error", "note")


class Digester:
    def __init__(self, names: KernelNames, rows: int, verbatim: Collection[str] = ()) -> None:
        """The columns in `verbatim` hold the user's own values, and are not cut or rounded."""
        if isinstance(rows, bool) or not isinstance(rows, int | np.integer) or rows < 0:
            raise OptionError(f"rows={rows!r} is no count.", "Give a whole number, such as 10.")
        self._names, self._rows, self._verbatim = names, int(rows), verbatim

    def head(self, kind: str, verdict: str, simulated: bool, warnings: Iterable[str]) -> Digest:
        return {
            "schema": f"rocnb.{kind}",
            "version": VERSION,
            "simulated": bool(simulated),
            "verdict": self._names.shorten(verdict),
            "warnings": self.sentences(warnings),
        }

    def sentences(self, texts: Iterable[str]) -> list[str]:
        return [self._names.shorten(text) for text in texts]

    def body(self, findings: pd.DataFrame | None, tables: dict[str, pd.DataFrame]) -> Digest:
        """`left_out` counts the rows past the first few, so that no cut goes unseen."""
        tables = {name: table for name, table in tables.items() if len(table)}
        listed = {} if findings is None else {"findings": findings}
        left_out = {name: len(table) - self._rows for name, table in (listed | tables).items()}
        return {
            **{name: self.records(table.head(self._rows)) for name, table in listed.items()},
            "tables": {name: self.records(one.head(self._rows)) for name, one in tables.items()},
            "left_out": {name: count for name, count in left_out.items() if count > 0},
        }

    def records(self, table: pd.DataFrame) -> list[Digest]:
        """A kernel has the label that it has in the result, since a full name may run to pages."""
        if "kernel" in table and "kernel" not in self._verbatim:
            named = zip(self._names.labels(table), table["kernel"].notna(), strict=True)
            labels: list[Any] = [label if known else None for label, known in named]
            table = table.assign(kernel=labels)
            table = table.drop(columns="variant", errors="ignore")
        return [
            {str(name): self._cell(str(name), value) for name, value in row.items()}
            for row in table.to_dict("records")
        ]

    def _cell(self, column: str, value: Any) -> Any:
        if column in self._verbatim and (isinstance(value, str) or _is_finite(value)):
            return value
        if not isinstance(value, str):
            return plain(value)
        if column in _SENTENCES:
            return self._names.shorten(value)
        return value if column.endswith("file") else clip(value, _LONGEST_CELL)


def some(table: pd.DataFrame, columns: str) -> pd.DataFrame:
    """These columns, and `variant` where it is needed for a kernel's label."""
    return table[[name for name in (*columns.split(), "variant") if name in table]]


def _is_finite(value: Any) -> bool:
    return isinstance(value, float) and math.isfinite(value)


def plain(value: Any) -> Any:
    """What is missing or infinite is None, and a fraction has six significant digits."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, list | tuple):
        return [plain(one) for one in value]
    if value is None or value is pd.NA:
        return None
    if isinstance(value, float):
        if not _is_finite(value):
            return None
        return round(value) if abs(value) >= 1e5 else float(f"{value:.6g}")
    return value if isinstance(value, int | str) else str(value)
