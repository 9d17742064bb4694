"""The lines of libraries beneath each of the user's lines."""

import numpy as np
import pandas as pd

from rocnb.analysis.common import cached, distinct_rows, sums, text
from rocnb.analysis.kernels.tables import launch_durations
from rocnb.analysis.source import locations, source_texts
from rocnb.capture import Capture
from rocnb.capture.frames import is_generated

_PLACES = ["python_file", "python_line", "library_file", "library_line"]


@cached
def library_lines(capture: Capture) -> pd.DataFrame:
    """Kernel time for each of your lines and the innermost line of a library beneath it."""
    raw = capture["dispatches"]
    files = [file for file in raw["library_file"].cat.categories if not is_generated(file)]
    own = (raw["library_file"].isin(files) & raw["library_line"].notna()).to_numpy()
    places = raw.loc[own, _PLACES]
    of_launch, first = distinct_rows(places[name] for name in _PLACES)
    table = places.iloc[first].reset_index(drop=True)
    lengths = launch_durations(capture)
    kernel_ns = sums(of_launch, len(first), lengths[own])
    inner = table[_PLACES[2:]].set_axis(["file", "line"], axis=1)
    table = table.assign(
        **{name: text(table[name]) for name in _PLACES[::2]},
        launches=np.bincount(of_launch, minlength=len(first)),
        kernel_ns=kernel_ns,
        percent=100 * kernel_ns / max(lengths.sum(), 1),
        location=locations(capture, inner),
        source=source_texts(capture, inner["file"], inner["line"]),
    )
    return table.sort_values("kernel_ns", ascending=False, kind="stable", ignore_index=True)
