"""What each line of the user's Python cost, on the GPU and on the host."""

from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.common import STRING, cached, sorted_table, sums
from rocnb.analysis.gaps import why_no_idle
from rocnb.analysis.host.events import events
from rocnb.analysis.host.idle import idle_parts
from rocnb.analysis.host.stacks import frame_parents, inclusive, sample_frames
from rocnb.analysis.source import location, source_texts
from rocnb.capture import Capture
from rocnb.capture.frames import is_library, is_python

_LINE = ["python_file", "python_line"]


@cached
def python_lines(capture: Capture) -> pd.DataFrame:
    """Each Python line with its own GPU work. `host_ns` is sampled, and includes its callees."""
    work, sites, idle = events(capture).work, events(capture).sites, idle_parts(capture)
    durations, launches = work.end_ns - work.start_ns, len(capture["dispatches"])
    rows = {place: row for row, place in enumerate(sites.places)}
    sampled = {rows.setdefault(place, len(rows)): ns for place, ns in _sampled(capture).items()}
    of_work, of_idle = sites.lines[work.site], sites.lines[idle.sites]
    totals = {
        "launches": sums(of_work[:launches], len(rows), 1),
        "kernel_ns": sums(of_work[:launches], len(rows), durations[:launches]),
        "copy_ns": sums(of_work[launches:], len(rows), durations[launches:]),
        "idle_ns": sums(of_idle, len(rows), idle.times),
        "host_ns": sums(np.array(list(sampled), np.intp), len(rows), list(sampled.values())),
    }
    used = np.zeros(len(rows), bool)
    used[of_work] = used[of_idle] = used[list(sampled)] = True
    places = sorted(place for place, row in rows.items() if used[row] and None not in place)
    columns: dict[str, Any] = {
        name: own[[rows[place] for place in places]] for name, own in totals.items()
    }
    for name, unknown in (
        ("idle_ns", bool(why_no_idle(capture))),
        ("host_ns", capture["host_samples"].empty),
    ):
        columns[name] = pd.arrays.IntegerArray(columns[name], np.full(len(places), unknown))
    files, lines = [file for file, _ in places], [line for _, line in places]
    columns = {
        "python_file": pd.array(files, STRING),
        "python_line": pd.array(lines, "Int32"),
        **columns,
        "source": source_texts(capture, files, lines),
        "location": pd.array([location(capture, *place) for place in places], STRING),
    }
    return sorted_table(columns, ["kernel_ns", "host_ns"])


def _sampled(capture: Capture) -> dict[Any, int]:
    """By file and line."""
    if capture["host_samples"].empty:
        return {}
    frames = capture["host_frames"].rename(columns={"file": "python_file", "line": "python_line"})
    own = [
        file
        for file in frames["python_file"].cat.categories
        if is_python(file) and not is_library(file, capture.metadata.installed)
    ]
    groups = frames[frames["python_file"].isin(own)].groupby(_LINE, observed=True)
    keys = groups.ngroup().reindex(frames.index).fillna(-1).to_numpy(np.intp)
    times = inclusive(
        frame_parents(capture), keys, sample_frames(capture), capture["host_samples"]["time_ns"]
    )
    return dict(zip(groups.size().index[times.index].tolist(), times.tolist(), strict=True))
