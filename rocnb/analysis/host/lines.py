"""What each line of the user's Python cost, on the GPU and on the host."""

from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.common import STRING, cached
from rocnb.analysis.gaps import why_no_idle
from rocnb.analysis.host.events import events
from rocnb.analysis.host.idle import idle_parts, python_locations
from rocnb.analysis.host.stacks import frame_parents, inclusive, sample_frames
from rocnb.analysis.source import source_texts
from rocnb.capture import Capture
from rocnb.capture.frames import is_library, is_python

_LINE = ["python_file", "python_line"]
_TOTALS = ["launches", "kernel_ns", "copy_ns", "idle_ns", "host_ns"]


@cached
def python_lines(capture: Capture) -> pd.DataFrame:
    """Each Python line with its own GPU work. `host_ns` is sampled, and includes its callees."""
    every = events(capture)
    is_launch = np.arange(len(every.work)) < len(capture["dispatches"])
    durations = (every.work["end_ns"] - every.work["start_ns"]).to_numpy()
    work = (
        every.call_sites[_LINE]
        .iloc[every.work["call_site"]]
        .assign(
            launches=is_launch.astype(np.int64),
            kernel_ns=durations * is_launch,
            copy_ns=durations * ~is_launch,
        )
    )
    parts = [
        work.groupby(_LINE, as_index=False, observed=True).sum(),
        idle_parts(capture)[[*_LINE, "time_ns"]].rename(columns={"time_ns": "idle_ns"}),
        _sampled(capture),
    ]
    types: dict[str, Any] = {
        "python_file": STRING,
        "python_line": "Int32",
        **dict.fromkeys(_TOTALS, np.int64),
    }
    whole = [part.reindex(columns=list(types), fill_value=0).astype(types) for part in parts]
    table = pd.concat(whole).groupby(_LINE, as_index=False, observed=True).sum()
    if capture["host_samples"].empty:
        table["host_ns"] = pd.NA
    if why_no_idle(capture):
        table["idle_ns"] = pd.NA
    table = table.astype({"idle_ns": "Int64", "host_ns": "Int64"}).assign(
        source=source_texts(capture, table["python_file"], table["python_line"]),
        location=python_locations(capture, table),
    )
    return table.sort_values(
        ["kernel_ns", "host_ns"], ascending=False, kind="stable", ignore_index=True
    )


def _sampled(capture: Capture) -> pd.DataFrame:
    frames = capture["host_frames"].rename(columns={"file": "python_file", "line": "python_line"})
    own = [
        file
        for file in frames["python_file"].cat.categories
        if is_python(file) and not is_library(file)
    ]
    groups = frames[frames["python_file"].isin(own)].groupby(_LINE, observed=True)
    keys = groups.ngroup().reindex(frames.index).fillna(-1).to_numpy(np.intp)
    times = inclusive(
        frame_parents(capture), keys, sample_frames(capture), capture["host_samples"]["time_ns"]
    )
    return groups.size().reset_index()[_LINE].iloc[times.index].assign(host_ns=times.to_numpy())
