"""The lines of libraries beneath each of the user's lines."""

from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.common import cached, codes, distinct_rows, sorted_table, sums, take
from rocnb.analysis.kernels.tables import launch_durations
from rocnb.analysis.source import locations, source_texts
from rocnb.capture import Capture
from rocnb.capture.compat import categories
from rocnb.capture.frames import is_generated

_PLACES = ["python_file", "python_line", "library_file", "library_line"]


@cached
def library_lines(capture: Capture) -> pd.DataFrame:
    """Kernel time for each of your lines and the innermost line of a library beneath it."""
    raw = capture["dispatches"]
    files = raw["library_file"]
    editable = np.array([*(not is_generated(file) for file in categories(files)), False])
    own = np.flatnonzero(editable[codes(files)] & raw["library_line"].notna().to_numpy())
    of_launch, first = distinct_rows(raw[name].array[own] for name in _PLACES)
    columns: dict[str, Any] = {name: take(raw[name], own[first]) for name in _PLACES}
    inner = {"file": columns["library_file"], "line": columns["library_line"]}
    lengths = launch_durations(capture)
    kernel_ns = sums(of_launch, len(first), lengths[own])
    columns |= {
        "launches": np.bincount(of_launch, minlength=len(first)),
        "kernel_ns": kernel_ns,
        "percent": 100 * kernel_ns / max(lengths.sum(), 1),
        "location": locations(capture, inner),
        "source": source_texts(capture, *inner.values()),
    }
    return sorted_table(columns, ["kernel_ns"])
