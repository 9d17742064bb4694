"""When each GPU had nothing to do. Every figure of idle time comes from here."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.analysis.common import Rows, cached, rows_by
from rocnb.analysis.intervals import Intervals, Times, uncovered
from rocnb.capture import Capture


class GpuGaps(NamedTuple):
    """The gaps of one GPU, as one process saw it. Its work is its kernels, copies and fills.

    Work is numbered through the raw dispatches and then the raw copies. A pause is not a gap.
    """

    process: int
    gpu: int | None
    gaps: Intervals
    after: Rows  # for each gap, the work that starts at its end, or -1
    after_pause: NDArray[np.bool_]
    busy_ns: int


class WorkSpans(NamedTuple):
    processes: Times
    gpus: Times  # -1 where unknown
    starts: Times
    ends: Times


@cached
def known_gaps(capture: Capture) -> list[GpuGaps]:
    """Empty unless all of the work was recorded: see `why_no_idle`."""
    if why_no_idle(capture):
        return []
    found, work = [], work_spans(capture)
    for process, rows in _rows_of_processes(capture).items():
        pauses, gpus = pauses_of(capture, process), work.gpus[rows]
        span = recorded_span(capture, process)
        window = span[0] or int(work.starts[rows].min()), span[1] or int(work.ends[rows].max())
        known: list[Any] = pd.unique(gpus[gpus >= 0]).tolist()
        for gpu in known or [None]:
            # Work on an unknown GPU may have been on any.
            own = rows[(gpus < 0) | (gpus == gpu)]
            spans = work.starts[own], work.ends[own]
            gaps, before, after = uncovered(*_joined(spans, pauses), *window)
            free = uncovered(*spans, *window)[0] if len(pauses[0]) else gaps
            after = np.append(own, np.full(len(pauses[0]) + 1, -1))[after]
            busy_ns = window[1] - window[0] - int(free.lengths.sum())
            found.append(GpuGaps(process, gpu, gaps, after, before >= len(own), busy_ns))
    return found


def process_idle_ns(capture: Capture, process: int) -> int:
    """How long none of a process's GPUs had work, between its first work and its last."""
    work, rows = work_spans(capture), _rows_of_processes(capture)[process]
    starts, ends = work.starts[rows], work.ends[rows]
    taken = _joined((starts, ends), pauses_of(capture, process))
    return int(uncovered(*taken, int(starts.min()), int(ends.max()))[0].lengths.sum())


def _joined(spans: tuple[Times, Times], more: tuple[Times, Times]) -> tuple[Times, Times]:
    return np.append(spans[0], more[0]), np.append(spans[1], more[1])


@cached
def work_spans(capture: Capture) -> WorkSpans:
    return WorkSpans(*(of_work(capture, name) for name in ("process", "gpu", "start_ns", "end_ns")))


def of_work(capture: Capture, name: str) -> Times:
    """A column of the raw dispatches and then the raw copies, with -1 for what is missing.

    It keeps its narrow type, and the caller must not change it.
    """
    columns: list[Any] = [capture[table][name] for table in ("dispatches", "copies")]
    parts = [
        own.to_numpy(getattr(own.dtype, "numpy_dtype", own.dtype), na_value=-1) for own in columns
    ]
    return np.concatenate(parts) if len(parts[1]) else parts[0]


@cached
def _rows_of_processes(capture: Capture) -> dict[int, Rows]:
    return rows_by(work_spans(capture).processes)


def pauses_of(capture: Capture, process: int) -> tuple[Times, Times]:
    """Their starts and their ends."""
    starts, ends, rows = _pauses(capture)
    return starts[rows.get(process, slice(0))], ends[rows.get(process, slice(0))]


@cached
def _pauses(capture: Capture) -> tuple[Times, Times, dict[int, Rows]]:
    starts, ends, processes = (
        capture["pauses"][name].to_numpy() for name in ("start_ns", "end_ns", "process")
    )
    return starts, ends, rows_by(processes)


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
    if not metadata.has_timeline and not work_spans(capture).ends.any():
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
    return _spans(capture).get(process, _spans(capture)[None])


@cached
def _spans(capture: Capture) -> dict[int | None, tuple[int | None, int | None]]:
    """None stands for any other process."""
    processes, metadata = capture["processes"], capture.metadata
    numbers, starts, ends = (processes[name].tolist() for name in ("process", "start_ns", "end_ns"))
    rows = zip(numbers, starts, ends, strict=True)
    own = {one: (start, end) for one, start, end in rows if start is not pd.NA and end is not pd.NA}
    # Each machine has a clock of its own, so the span of a run on several means nothing.
    unknown = any(start is not pd.NA for start in starts) or on_several_hosts(capture)
    return {**own, None: (None, None) if unknown else (metadata.start_ns, metadata.end_ns)}


@cached
def on_several_hosts(capture: Capture) -> bool:
    return len(capture["processes"]) > 1 and capture["processes"]["host"].nunique() > 1
