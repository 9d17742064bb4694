"""Operators and their inputs, short enough for a table."""

import json
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.common import Rows
from rocnb.analysis.kernels.tables import launch_durations
from rocnb.analysis.model.operators import launch_operator_rows, operators
from rocnb.capture import Capture
from rocnb.views.model.formats import clip

_SHORT_TYPES = {"bfloat": "bf", "float": "f", "uint": "u", "int": "i"}
_MOST_TENSORS = 3


def inputs(shapes: Any, dtypes: Any = None) -> str:
    """Such as "141×512, 512×512 bf16". Arguments with no axes are left out."""
    if pd.isna(shapes):
        return ""
    sized = [shape for shape in json.loads(shapes) if shape]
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
    times = pd.Series(launch_durations(capture), copy=False)
    pairs = times.groupby([of_launch, launch_operator_rows(capture)], observed=True).sum()
    ranked = pairs.sort_values(ascending=False, kind="stable").index.to_frame(index=False)
    row, operator = ranked.to_numpy(np.intp).T
    others = np.bincount(row + 1, minlength=count + 1)[1:] - 1
    table = operators(capture)
    names, shapes = table["operator"].tolist(), table["shapes"].tolist()
    labels: list[Any] = [None] * count
    for own, first in zip(*np.unique(row, return_index=True), strict=True):
        place = operator[first]
        if 0 <= own < most and pd.notna(names[place]):
            label = clip(f"{names[place].removeprefix('aten::')} {inputs(shapes[place])}", 48)
            labels[own] = label.strip() + (f" +{others[own]}" if others[own] else "")
    return labels
