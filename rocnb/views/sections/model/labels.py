"""Operators and their inputs, short enough for a table."""

import functools
import json
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.common import Rows, distinct_rows, sums
from rocnb.analysis.kernels.tables import launch_durations
from rocnb.analysis.model.operators import launch_operator_rows, operator_details
from rocnb.capture import Capture
from rocnb.pytorch.generated import NAME
from rocnb.views.model.formats import clip

_SHORT_TYPES = {"bfloat": "bf", "float": "f", "uint": "u", "int": "i"}
_MOST_TENSORS, _LONGEST = 3, 52


def operator_label(operator: Any) -> str:
    """A generated kernel's name lists all that it fuses, and ends with its number."""
    if pd.isna(operator):
        return "(no operator)"
    return operator if len(operator) <= _LONGEST else f"{operator[: _LONGEST - 5]}…{operator[-4:]}"


@functools.lru_cache(maxsize=1024)
def inputs(shapes: Any, dtypes: Any = None) -> str:
    """Such as "141×512, 512×512 bf16". Arguments with no axes are left out."""
    if pd.isna(shapes):
        return ""
    given = [shape for shape in json.loads(shapes) if shape]
    few = (shape if isinstance(shape[0], list) and len(shape) < 3 else [shape] for shape in given)
    sized = [shape for each in few for shape in each if shape]
    parts = [
        f"{len(shape)} tensors" if isinstance(shape[0], list) else "×".join(map(str, shape))
        for shape in sized[:_MOST_TENSORS]
    ]
    kinds = [] if pd.isna(dtypes) else list(dict.fromkeys(dtypes.split(", ")))[:2]
    for long, short in _SHORT_TYPES.items():
        kinds = [short + own[len(long) :] if own.startswith(long) else own for own in kinds]
    return f"{', '.join(parts + ['…'] * (len(sized) > _MOST_TENSORS))} {'/'.join(kinds)}".strip()


def main_operators(capture: Capture, of_launch: Rows, count: int, most: int = 200) -> list[Any]:
    """For each of the first rows of a table of launches, the operator with most of its time."""
    of_operator, table = launch_operator_rows(capture), operator_details(capture)
    pair, kept = distinct_rows([of_launch, of_operator])
    row, operator = of_launch[kept], of_operator[kept]
    order = np.lexsort((operator, -sums(pair, len(kept), launch_durations(capture))))
    order = order[table["operator"].notna().to_numpy()[operator[order]]]
    row, operator = row[order], operator[order]
    names, shapes = table["operator"].tolist(), table["shapes"].tolist()
    others = np.bincount(row + 1, minlength=count + 1)[1:] - 1
    labels: list[Any] = [None] * count
    for own, first in zip(*np.unique(row, return_index=True), strict=True):
        place = operator[first]
        if 0 <= own < most:
            name = "compiled" if NAME.fullmatch(names[place]) else names[place]
            label = clip(f"{name.removeprefix('aten::')} {inputs(shapes[place])}", 44)
            labels[own] = label.strip() + (f" +{others[own]}" if others[own] else "")
    return labels
