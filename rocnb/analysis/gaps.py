"""When each GPU had nothing to do. Every figure of idle time comes from here."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.analysis.common import Rows, cached
from rocnb.analysis.intervals import Intervals, uncovered
from rocnb.capture import Capture


class GpuGaps(NamedTuple):
    """The gaps of one GPU, as one process saw it. Its work is its kernels, copies and fills.

    Work is numbered through the raw dispatches and then the raw copies. A pause is not a gap.
    """

    process: int
    gpu: int | None
    gaps: Intervals
    before: Rows  # for each gap, the work that ends at its start, or -1
    after: Rows  # the work that starts at its end, or -1
    after_pause: NDArray[np.bool_]
    between: NDArray[np.bool_]  # whether it lies between the GPU's first work and its last
    busy_ns: int


@cached
def known_gaps(capture: Capture) -> list[GpuGaps]:
    """Empty unless all of the work was recorded: see `why_no_idle`."""
    if why_no_idle(capture):
        return []
    found = []
    for process in np.unique(_work(capture)["process"]).tolist():
        work, pauses = _of_process(capture, process)
        span = recorded_span(capture, process)
        window = span[0] or int(work["start_ns"].min()), span[1] or int(work["end_ns"].max())
        for gpu in work["gpu"].dropna().unique().tolist() or [None]:
            # Work on an unknown GPU may have been on any.
            own = work[work["gpu"].isna() | work["gpu"].isin([gpu])]
            gaps, before, after = _uncovered([own, pauses], window)
            free = _uncovered([own], window)[0] if len(pauses) else gaps
            rows = np.append(own.index, np.full(len(pauses) + 1, -1))
            between = (gaps.starts > own["start_ns"].min()) & (rows[after] >= 0)
            busy_ns = window[1] - window[0] - int(free.lengths.sum())
            neighbours = rows[before], rows[after], before >= len(own)
            found.append(GpuGaps(process, gpu, gaps, *neighbours, between, busy_ns))
    return found


def process_idle_ns(capture: Capture, process: int) -> int:
    """How long none of a process's GPUs had work, between its first work and its last."""
    work, pauses = _of_process(capture, process)
    window = int(work["start_ns"].min()), int(work["end_ns"].max())
    return int(_uncovered([work, pauses], window)[0].lengths.sum())


@cached
def _work(capture: Capture) -> pd.DataFrame:
    columns = ["process", "gpu", "start_ns", "end_ns"]
    return pd.concat(
        [capture[name][columns] for name in ("dispatches", "copies")], ignore_index=True
    )


def _of_process(capture: Capture, process: int) -> list[pd.DataFrame]:
    return [table[table["process"] == process] for table in (_work(capture), capture["pauses"])]


def _uncovered(tables: list[pd.DataFrame], window: tuple[int, int]) -> tuple[Intervals, Rows, Rows]:
    starts, ends = (np.concatenate([t[edge] for t in tables]) for edge in ("start_ns", "end_ns"))
    return uncovered(starts, ends, *window)


def is_reduced(capture: Capture) -> bool:
    """Whether a cluster cut some processes down to their totals."""
    return len(capture["rank_totals"]) > 0


def has_gpu_work(capture: Capture) -> bool:
    return bool(len(capture["dispatches"]) or len(capture["copies"]))


def why_no_idle(capture: Capture) -> str:
    """A sentence if there was GPU work but not all of it is here, so that its gaps are unknown."""
    metadata = capture.metadata
    if not has_gpu_work(capture):
        return ""
    if not metadata.has_timeline and not _work(capture)["end_ns"].any():
        return "Idle time is unknown, because this capture has no timestamps."
    if not metadata.has_timeline:
        return "Idle time is unknown, because these times come from several runs."
    if metadata.filtered or not metadata.settings.traces("kernel_dispatch"):
        return "Idle time is unknown, because some launches were left out."
    if is_reduced(capture):
        return "Idle time is unknown, because some processes were reduced on a cluster."
    if len(capture["overflow"]):
        return "Idle time is unknown, because the memory budget was spent."
    if _lacks_launches(capture):
        return "Idle time is unknown, because many launches are not in this capture."
    return ""


@cached
def _lacks_launches(capture: Capture) -> bool:
    """Many were lost, or another tool kept only some, whose numbers then lie far apart."""
    metadata, raw = capture.metadata, capture["dispatches"]
    if metadata.dropped_launches > len(raw):
        return True
    # A pause explains the numbers that are missing, unless it only marks where launches were lost.
    paused = len(capture["pauses"]) and not metadata.dropped_launches
    if metadata.is_live or metadata.origin == "kineto" or paused:
        return False
    ids = raw.groupby("process")["dispatch_id"]
    return bool((ids.max() - ids.min() + 1).sum() > 2 * (len(raw) + len(capture["copies"])))


def recorded_span(capture: Capture, process: Any) -> tuple[int | None, int | None]:
    """When one process was recorded. A file does not say."""
    processes = capture["processes"]
    if processes["start_ns"].notna().any():
        own = processes.loc[processes["process"] == process, ["start_ns", "end_ns"]].dropna()
        return (
            (int(own["start_ns"].iloc[0]), int(own["end_ns"].iloc[0])) if len(own) else (None, None)
        )
    # Each machine has a clock of its own, so the span of a run on several means nothing.
    if processes["host"].nunique() > 1:
        return None, None
    return capture.metadata.start_ns, capture.metadata.end_ns
