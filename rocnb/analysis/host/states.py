"""Whether sampled threads were working or waiting, and on which of the user's lines."""

import re

import numpy as np
import pandas as pd

from rocnb.analysis.common import STRING, cached, matching, take
from rocnb.analysis.host.stacks import frame_parents, sample_frames
from rocnb.analysis.source import source_texts
from rocnb.capture import Capture
from rocnb.capture.frames import is_library, is_python

# The kernel sees the same wait for a lock as for a thread, a queue or an event.
_TAKES_A_LOCK = re.compile(r"^\s*with\b|\.acquire\(")
_NAMES_A_LOCK = re.compile(r"^\s*with [\w.]*(?i:lock|mutex|sem)\w*:|\.acquire\(")
_OF_LOCKS = r"/(?:threading|synchronize)\.py$"


@cached
def line_states(capture: Capture) -> pd.DataFrame:
    """`time_ns` and `threads` for each process, line and `state`, longest first.

    The state is running, gil, lock, joining (any other wait for a thread), blocked, or missing.
    """
    frames, samples = capture["host_frames"], capture["host_samples"]
    own = [
        file
        for file in frames["file"].cat.categories
        if is_python(file) and not is_library(file, capture.metadata.installed)
    ]
    nearest = np.append(np.where(frames["file"].isin(own), np.arange(len(frames)), -1), -1)
    # A semaphore, a condition or a logger takes its lock for the line that called it.
    acquires = matching(frames["function"], r"(?:^|\.)acquire$")
    acquires |= matching(frames["function"], "__enter__$") & matching(frames["file"], _OF_LOCKS)
    acquires = np.append(acquires & (nearest[:-1] < 0), False)
    for row, parent in enumerate(frame_parents(capture).tolist()):
        if nearest[row] < 0 <= parent < row:
            nearest[row], acquires[row] = nearest[parent], acquires[row] | acquires[parent]
    innermost = sample_frames(capture)
    rows = nearest[innermost]
    table = samples[["process", "thread", "time_ns"]].assign(
        state=samples["state"].astype(STRING),
        file=take(frames["file"], rows),
        line=take(frames["line"], rows),
        direct=rows == innermost,
        acquires=acquires[innermost],
    )
    keys = ["process", "state", "file", "line", "direct", "acquires"]
    table = table.groupby(keys, dropna=False, as_index=False, observed=True).agg(
        time_ns=("time_ns", "sum"), threads=("thread", "nunique")
    )
    texts = source_texts(capture, table["file"], table["line"])
    takes = np.array([pd.isna(text) or bool(_TAKES_A_LOCK.search(text)) for text in texts], bool)
    joins = table["state"].eq("lock").fillna(False) & ~(table["direct"] & takes | table["acquires"])
    table = table.assign(state=table["state"].mask(joins, "joining")).drop(columns=keys[-2:])
    return table.sort_values("time_ns", ascending=False, kind="stable", ignore_index=True)


def watched_states(capture: Capture) -> pd.DataFrame:
    """`time_ns` for each line and `state` of the threads that are watched for idle causes.

    With no GPU work, those are the main thread and the one that started the profile.
    """
    raw = capture["host_lines"].dropna(subset="state")
    table = pd.DataFrame({"file": raw["python_file"], "line": raw["python_line"]}).assign(
        state=raw["state"].astype(STRING), time_ns=raw["end_ns"] - raw["start_ns"]
    )
    table = table.groupby(["state", "file", "line"], as_index=False, observed=True).sum()
    texts = source_texts(capture, table["file"], table["line"])
    # With no stack, the `with` of a pool that waits for its threads looks like that of a lock.
    takes = np.array([pd.notna(text) and bool(_NAMES_A_LOCK.search(text)) for text in texts], bool)
    table["state"] = table["state"].mask(table["state"].eq("lock") & ~takes, "joining")
    return table.sort_values("time_ns", ascending=False, kind="stable", ignore_index=True)
