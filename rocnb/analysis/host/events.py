"""One process's GPU work and what its host was doing, in the form that idle time needs."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import union_categoricals

from rocnb.analysis.common import Rows, cached, rows_in
from rocnb.capture import Capture

CAUSES = ("late_launch", "synchronisation", "blocking_copy", "allocation", "compilation", "unknown")
LATE, SYNCHRONISATION, COPY, ALLOCATION, COMPILATION, UNKNOWN = range(len(CAUSES))
NEVER = np.iinfo(np.int64).min

# Operators that copy a value from the GPU only in order to wait for it.
_READS_A_VALUE = r"aten::(?:item|_local_scalar_dense|is_nonzero|nonzero|equal|masked_select)$"
_COPIES = r"aten::(?:copy_|_to_copy|to)$"
_SHORT_COPY_NS = 30_000


@dataclass(frozen=True)
class Events:
    """Each table has `call_site`, a row of `call_sites`, and `process`, `thread` and times."""

    call_sites: pd.DataFrame  # python_file, python_line and operator
    line_numbers: Rows  # for each call_site, a small number that those on one line share
    # With `gpu`, `stream`, its raw `call` or -1, and `submitted_ns`: when the host had handed it
    # over, or NEVER.
    work: pd.DataFrame
    blocking_calls: pd.DataFrame  # the calls that blocked a launching thread, with their `cause`
    stack_samples: pd.DataFrame  # the line that such a thread was on at `end_ns`
    # For each raw call:
    causes: Rows  # of CAUSES, or -1 if it does not block
    on_launching_thread: NDArray[np.bool_]
    launches: NDArray[np.bool_]  # it submits work, and does not wait for that
    copies: NDArray[np.bool_]
    waits: NDArray[np.bool_]  # it returns only once some GPU work has ended
    waits_for_event: NDArray[np.bool_]


@cached
def events(capture: Capture) -> Events:
    launches, copies = capture["dispatches"], capture["copies"]
    calls, stack_samples = capture["api_calls"], capture["host_lines"]
    first_call, first_sample = len(launches), len(launches) + len(calls)
    launch_calls = rows_in(calls, launches, "correlation_id")
    copy_calls = rows_in(calls, copies, "correlation_id")
    launched = launches["launch_ns"].to_numpy(np.int64, na_value=NEVER)
    call_ends = np.append(calls["end_ns"], NEVER)
    threads = np.append(calls["thread"].to_numpy(np.int64, na_value=-1), -1)
    work = pd.concat(
        [
            _timed(launches, np.arange(len(launches))).assign(
                gpu=launches["gpu"],
                stream=launches["stream"].fillna(launches["queue"]),
                call=launch_calls,
                submitted_ns=np.maximum(launched, call_ends[launch_calls]),
                thread=np.where(launch_calls < 0, _threads(launches), threads[launch_calls]),
            ),
            _timed(copies, np.where(copy_calls < 0, -1, first_call + copy_calls)).assign(
                gpu=copies["gpu"],
                stream=copies["stream"],
                call=copy_calls,
                submitted_ns=call_ends[copy_calls],
                thread=threads[copy_calls],
            ),
        ],
        ignore_index=True,
    )
    causes = _call_causes(calls, _held_by_copy(calls, copies, copy_calls))
    # Threads that launch nothing, such as a watchdog, may block all the time without delaying work.
    on_launching_thread = np.isin(threads[:-1], work["thread"].unique())
    causes[~on_launching_thread] = -1
    frees = _has(calls, "name", r"^(?:hip|cuda|cuMem)Free(?:_v\d+)?$")
    waits = (causes == SYNCHRONISATION) | (causes == COPY) | (causes == ALLOCATION) & frees
    submits = np.zeros(len(call_ends), bool)
    submits[work["call"].to_numpy()] = True
    timed_calls = _timed(calls, first_call + np.arange(len(calls))).assign(cause=causes)
    timed_samples = _timed(stack_samples, first_sample + np.arange(len(stack_samples)))
    compiling = stack_samples["compiling"].to_numpy()
    blocking_calls = pd.concat(
        [timed_calls[causes >= 0], timed_samples[compiling].assign(cause=COMPILATION)]
    )
    seen = timed_samples.assign(thread=_threads(stack_samples))[~compiling]
    call_sites = _call_sites([launches, calls, stack_samples])
    files = call_sites["python_file"].cat.codes.to_numpy(np.int64)
    lines = pd.factorize(files * 2**32 + call_sites["python_line"].to_numpy(np.int64, na_value=0))[
        0
    ]
    return Events(
        *(call_sites, lines, work, blocking_calls, seen, causes, on_launching_thread),
        launches=submits[:-1] & ~waits,
        copies=_has(calls, "name", "Memcpy"),
        waits=waits,
        waits_for_event=_has(calls, "name", "EventSynchronize"),
    )


def _held_by_copy(calls: pd.DataFrame, copies: pd.DataFrame, rows: Rows) -> NDArray[np.bool_]:
    """The calls that ran for most of their own copy, as even an asynchronous one of pageable
    memory does. A short copy on an idle GPU may end that soon by chance."""
    ended = np.append(calls["end_ns"], NEVER)[rows]
    starts, ends = copies["start_ns"].to_numpy(), copies["end_ns"].to_numpy()
    pageable = copies["pageable"].to_numpy(float, na_value=np.nan)
    down, up = (copies["kind"].eq(kind).to_numpy() for kind in ("device_to_host", "host_to_device"))
    sure = down & (pageable == 1) | (ends - starts >= _SHORT_COPY_NS)
    held = np.zeros(len(calls) + 1, bool)
    held[rows[(up | down) & (pageable != 0) & sure & (ended >= (starts + ends) // 2)]] = True
    return held[:-1]


def _has(calls: pd.DataFrame, column: str, pattern: str) -> NDArray[np.bool_]:
    texts = calls[column].cat
    found: NDArray[np.bool_] = np.append(texts.categories.str.contains(pattern), False)[texts.codes]
    return found.astype(bool)


def _timed(table: pd.DataFrame, call_sites: Rows) -> pd.DataFrame:
    return table[["process", "start_ns", "end_ns"]].assign(call_site=call_sites)


def _threads(table: pd.DataFrame) -> NDArray[np.int64]:
    return table["thread"].to_numpy(np.int64, na_value=-1)


def _call_sites(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """The last row is for -1: nothing is known."""
    missing = pd.Categorical([None], categories=pd.Index([], dtype="str"))

    def texts(name: str) -> Any:
        parts = [
            table[name].array if name in table else missing.repeat(len(table)) for table in tables
        ]
        return union_categoricals([*parts, missing])

    lines = pd.concat(
        [*(table["python_line"] for table in tables), pd.Series([None], dtype="Int32")]
    )
    return pd.DataFrame(
        {
            "python_file": texts("python_file"),
            "python_line": lines.array,
            "operator": texts("operator"),
        }
    )


def _call_causes(calls: pd.DataFrame, held_by_copy: NDArray[np.bool_]) -> NDArray[np.int64]:
    has = functools.partial(_has, calls)
    waits = has("name", "Synchronize")
    copies = has("name", "Memcpy") & (~has("name", "Async") | held_by_copy)
    rules = [
        (copies & has("operator", _READS_A_VALUE), SYNCHRONISATION),
        (copies | waits & has("operator", _COPIES), COPY),
        (waits, SYNCHRONISATION),
        (
            has("name", "Malloc|Alloc|Free|Host(?:Unr|R)egister|Mem(?:Create|Map|Unmap|Release)"),
            ALLOCATION,
        ),
        (has("name", "ModuleLoad|LibraryLoad|rtcCompile|LinkComplete"), COMPILATION),
        (calls["loads_code"].to_numpy(np.int8, na_value=0) == 1, COMPILATION),
    ]
    return np.select([rule for rule, _ in rules], [cause for _, cause in rules], -1)
