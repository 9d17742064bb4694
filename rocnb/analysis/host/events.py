"""GPU work, runtime calls and their places, as the arrays that the model of elapsed time needs."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.analysis.common import Rows, cached, codes, integers, matching, rows_in
from rocnb.analysis.gaps import WorkSpans, of_work, work_spans
from rocnb.analysis.intervals import Times
from rocnb.capture import Capture

CAUSES = ("late_launch", "synchronisation", "blocking_copy", "allocation", "compilation", "unknown")
LATE, SYNCHRONISATION, COPY, ALLOCATION, COMPILATION, UNKNOWN = range(len(CAUSES))
NEVER = np.iinfo(np.int64).min

# Operators that copy a value from the GPU only in order to wait for it.
_READS_A_VALUE = r"aten::(?:item|_local_scalar_dense|is_nonzero|nonzero|equal|masked_select)$"
_COPIES = r"aten::(?:copy_|_to_copy|to)$"
_ALLOCATES = "Malloc|Alloc|Free|Host(?:Unr|R)egister|Mem(?:Create|Map|Unmap|Release)"
_SHORT_COPY_NS = 30_000


class Work(NamedTuple):
    """The raw dispatches, and then the raw copies. What is unknown is -1."""

    process: Times
    gpu: Times
    stream: Times
    thread: Times
    start_ns: Times
    end_ns: Times
    call: Rows  # the raw call that submitted it
    site: Rows
    submitted_ns: Times  # when the host had handed it over, or NEVER


class Sites(NamedTuple):
    """Where each raw dispatch, then call, then host line was made. Of site -1 nothing is known."""

    lines: NDArray[Any]  # for each site, its row of `places`
    operators: NDArray[Any]  # and of `operator_names`
    places: list[tuple[str | None, int | None]]  # a file and a line
    operator_names: list[str | None]  # the first is None


@dataclass(frozen=True)
class Events:
    sites: Sites
    work: Work
    downloads: NDArray[np.bool_]  # for each work; HIP makes a small copy with a kernel
    # For each raw call:
    causes: NDArray[np.int8]  # of CAUSES, or -1 if it does not block
    on_launching_thread: NDArray[np.bool_]
    launches: NDArray[np.bool_]  # it submits work, and does not wait for that
    copies: NDArray[np.bool_]
    waits: NDArray[np.bool_]  # it returns only once some GPU work has ended
    waits_for_event: NDArray[np.bool_]
    replays: NDArray[np.bool_]  # it launches a graph on HIP


@cached
def events(capture: Capture) -> Events:
    calls, launches = capture["api_calls"], len(capture["dispatches"])
    names, threads = calls["name"], integers(calls["thread"])
    work = _work(capture, threads)
    copies = matching(names, "Memcpy")
    causes = _call_causes(calls, copies, _held_by_copy(capture, work.call[launches:]))
    # Threads that launch nothing, such as a watchdog, may block all the time without delaying work.
    on_launching_thread = np.isin(threads, pd.unique(work.thread))
    causes[~on_launching_thread] = -1
    frees = matching(names, r"^(?:hip|cuda|cuMem)Free(?:_v\d+)?$")
    waits = (causes == SYNCHRONISATION) | (causes == COPY) | (causes == ALLOCATION) & frees
    submits = np.zeros(len(calls) + 1, bool)
    submits[work.call] = True
    downloads = np.append(matching(names, "DtoH"), False)[work.call]
    downloads[launches:] |= matching(capture["copies"]["kind"], "device_to_host")
    return Events(
        *(_sites([capture[name] for name in ("dispatches", "api_calls", "host_lines")]), work),
        *(downloads, causes, on_launching_thread, submits[:-1] & ~waits, copies, waits),
        *(matching(names, pattern) for pattern in ("EventSynchronize", "hipGraphLaunch")),
    )


def _work(capture: Capture, call_threads: Times) -> Work:
    launches, copies, calls = (capture[name] for name in ("dispatches", "copies", "api_calls"))

    spans = work_spans(capture)
    call = np.concatenate([rows_in(calls, own, "correlation_id") for own in (launches, copies)])
    if len(calls) and (call < 0).all():
        call = _enclosing_calls(calls, spans, of_work(capture, "correlation_id"))
    stream, thread = of_work(capture, "stream").copy(), np.append(call_threads, -1)[call]
    submitted, site = np.append(calls["end_ns"].to_numpy(), NEVER)[call], np.arange(len(call))
    own, rest = slice(len(launches)), slice(len(launches), None)
    stream[own] = np.where(stream[own] < 0, integers(launches["queue"]), stream[own])
    thread[own] = np.where(call[own] < 0, integers(launches["thread"]), thread[own])
    submitted[own] = np.maximum(integers(launches["launch_ns"], NEVER), submitted[own])
    site[rest] = np.where(call[rest] < 0, -1, len(launches) + call[rest])
    times = spans.starts, spans.ends
    return Work(spans.processes, spans.gpus, stream, thread, *times, call, site, submitted)


def _enclosing_calls(calls: pd.DataFrame, work: WorkSpans, ids: Times) -> Rows:
    """Where HSA was traced too, work has the id of a call inside the runtime's. Ids rise."""
    processes, starts = work.processes.astype(np.int64), work.starts
    keys = (integers(calls["process"]) << 40) + integers(calls["correlation_id"])
    order = np.argsort(keys)
    place = np.searchsorted(keys[order], (processes << 40) + ids) - 1
    rows = order[place]
    fits = (place >= 0) & (ids >= 0) & matching(calls["name"], "Launch|Memcpy|Memset")[rows]
    fits &= integers(calls["process"])[rows] == processes
    fits &= integers(calls["correlation_id"])[rows] >= 0
    return np.where(fits & (calls["start_ns"].to_numpy()[rows] <= starts), rows, -1)


def _held_by_copy(capture: Capture, rows: Rows) -> NDArray[np.bool_]:
    """The calls that ran for most of their own copy, as even an asynchronous one of pageable
    memory does. A short copy on an idle GPU may end that soon by chance."""
    copies, call_ends = capture["copies"], capture["api_calls"]["end_ns"].to_numpy()
    ended = np.append(call_ends, NEVER)[rows]
    starts, ends = copies["start_ns"].to_numpy(), copies["end_ns"].to_numpy()
    pageable = copies["pageable"].to_numpy(float, na_value=np.nan)
    down, up = (matching(copies["kind"], kind) for kind in ("device_to_host", "host_to_device"))
    sure = down & (pageable == 1) | (ends - starts >= _SHORT_COPY_NS)
    held = np.zeros(len(call_ends) + 1, bool)
    held[rows[(up | down) & (pageable != 0) & sure & (ended >= (starts + ends) // 2)]] = True
    return held[:-1]


def _sites(tables: list[pd.DataFrame]) -> Sites:
    files, file_names = _numbered(tables, "python_file")
    operators, operator_names = _numbered(tables, "operator")
    files <<= 32
    files[:-1] += np.concatenate([integers(one["python_line"], 0) for one in tables]).clip(min=0)
    lines, keys = pd.factorize(files, size_hint=1024)
    places = [(file_names[key >> 32], key % 2**32 or None) for key in keys.tolist()]
    return Sites(lines.astype(np.int32), operators.astype(np.int32), places, operator_names)


def _numbered(tables: list[pd.DataFrame], column: str) -> tuple[Any, list[str | None]]:
    """One numbering for a text column of several tables, and a last row that is missing."""
    known: dict[str | None, int] = {None: 0}
    parts = []
    for table in tables:
        if column in table:
            texts = table[column].dtype.categories.tolist()  # type: ignore[union-attr]
            numbers = [*(known.setdefault(text, len(known)) for text in texts), 0]
            parts.append(np.array(numbers, np.int64)[codes(table[column])])
        else:
            parts.append(np.zeros(len(table), np.int64))
    return np.concatenate([*parts, [0]]), list(known)


def _call_causes(calls: pd.DataFrame, copies: Any, held_by_copy: NDArray[np.bool_]) -> Any:
    names, operators = calls["name"], calls["operator"]
    waits = matching(names, "Synchronize")
    copies = copies & (~matching(names, "Async") | held_by_copy)
    rules = [
        (copies & matching(operators, _READS_A_VALUE), SYNCHRONISATION),
        (copies | waits & matching(operators, _COPIES), COPY),
        (waits, SYNCHRONISATION),
        (matching(names, _ALLOCATES), ALLOCATION),
        (matching(names, "ModuleLoad|LibraryLoad|rtcCompile|LinkComplete"), COMPILATION),
        (integers(calls["loads_code"]) == 1, COMPILATION),
    ]
    return np.select([rule for rule, _ in rules], [cause for _, cause in rules], -1).astype(np.int8)
