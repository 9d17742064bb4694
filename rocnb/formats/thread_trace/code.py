"""A trace's instructions with their totals, from `code.json` or from the stats CSV."""

from pathlib import Path

import numpy as np
import pandas as pd
from msgspec import Struct

from rocnb.formats.common import files
from rocnb.formats.common.columns import as_text, integers
from rocnb.formats.common.sheets import Sheet

_NUMBERS = {
    "code_object_id": "CodeObj",
    "offset": "Vaddr",
    "hits": "Hitcount",
    "latency_cycles": "Latency",
    "stall_cycles": "Stall",
    "idle_cycles": "Idle",
}
STATS_COLUMNS = ("Instruction", *_NUMBERS.values())


class _Row(Struct, array_like=True, gc=False):
    instruction: str
    unused: object
    number: int  # by which the waves' files refer to it
    source: str
    code_object_id: int
    offset: int
    hits: int
    latency_cycles: int
    stall_cycles: int
    idle_cycles: int


class _Code(Struct):
    code: list[_Row] | None  # null if no wave was caught


def read_code(path: Path) -> pd.DataFrame:
    with files.reading(path):
        rows = files.decode_json(path, _Code).code or []
    return pd.DataFrame(
        {
            "instruction": as_text(row.instruction.strip() for row in rows),
            "source": as_text(row.source for row in rows),
            **{name: integers(rows, name) for name in ("number", *_NUMBERS)},
        }
    )


def read_stats(path: Path) -> pd.DataFrame:
    sheet = Sheet(path)
    sheet.refuse_empty("Instruction")
    rows = pd.DataFrame(
        {
            "instruction": sheet.text("Instruction"),
            "source": sheet.text("Source"),
            **{
                name: sheet.integers(column, required=True).to_numpy(np.int64)
                for name, column in _NUMBERS.items()
            },
        }
    )
    # People sort this file by its stalls. A label has the address of the instruction after it.
    order = np.lexsort((~is_label(rows), rows["offset"], rows["code_object_id"]))
    return rows.iloc[order].reset_index(drop=True).assign(number=np.arange(len(rows)))


def is_label(rows: pd.DataFrame) -> "np.typing.NDArray[np.bool_]":
    """Such a row names the function that follows it."""
    return rows["instruction"].str.startswith(";", na=False).to_numpy(bool)
