"""One process's GPU work and what its host was doing, in the form that idle time needs."""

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


@dataclass(frozen=True)
class Events:
    """Each table has `call_site`, a row of `call_sites`, and `process`, `thread` and times."""

    call_sites: pd.DataFrame  # python_file, python_line and operator
    line_numbers: Rows  # for each call_site, a small number that those on one line share
    work: pd.DataFrame  # with `gpu`, and `submitted_ns`, when the host had handed it over, or NEVER
    blocking_calls: pd.DataFrame  # the calls that blocked a launching thread, with their `cause`
    stack_samples: pd.DataFrame  # the line that such a thread was on at `end_ns`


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
                submitted_ns=np.maximum(launched, call_ends[launch_calls]),
                thread=np.where(launch_calls < 0, _threads(launches), threads[launch_calls]),
            ),
            _timed(copies, np.where(copy_calls < 0, -1, first_call + copy_calls)).assign(
                gpu=copies["gpu"], submitted_ns=call_ends[copy_calls], thread=threads[copy_calls]
            ),
        ],
        ignore_index=True,
    )
    outlasts_copy = np.zeros(len(call_ends), bool)
    outlasts_copy[copy_calls[copies["end_ns"].to_numpy() <= call_ends[copy_calls]]] = True
    causes = _call_causes(calls, outlasts_copy[:-1])
    # Threads that launch nothing, such as a watchdog, may block all the time without delaying work.
    causes[~np.isin(threads[:-1], work["thread"].unique())] = -1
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
    return Events(call_sites, lines, work, blocking_calls, seen)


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


def _call_causes(calls: pd.DataFrame, outlasts_copy: NDArray[np.bool_]) -> NDArray[np.int64]:
    def has(column: str, pattern: str) -> NDArray[np.bool_]:
        texts = calls[column].cat
        found: NDArray[np.bool_] = np.append(texts.categories.str.contains(pattern), False)[
            texts.codes
        ]
        return found.astype(bool)

    waits = has("name", "Synchronize")
    copies = has("name", "Memcpy") & (~has("name", "Async") | outlasts_copy)
    rules = [
        (copies & has("operator", _READS_A_VALUE), SYNCHRONISATION),
        (copies | waits & has("operator", _COPIES), COPY),
        (waits, SYNCHRONISATION),
        (
            has("name", "Malloc|Alloc|Free|Host(?:Unr|R)egister|Mem(?:Create|Map|Unmap|Release)"),
            ALLOCATION,
        ),
        (has("name", "ModuleLoad|LibraryLoad|rtcCompile|LinkComplete"), COMPILATION),
    ]
    return np.select([rule for rule, _ in rules], [cause for _, cause in rules], -1)
