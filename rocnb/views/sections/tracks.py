"""The timeline's own tracks: regions, runtime calls, kernels and copies."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.common import cached, cells, distinct_rows, rows_in
from rocnb.analysis.kernels.ids import dispatch_kernel_ids
from rocnb.analysis.source import location
from rocnb.capture import Capture
from rocnb.capture.arrays import Arrays, text_column
from rocnb.views.model import formats
from rocnb.views.model.names import kernel_labels
from rocnb.views.model.parts import SpanTrack

_MOST_STREAMS = 16
_MOST_THREADS = 4
_SPAN = ["process", "start_ns", "end_ns"]


def region_tracks(capture: Capture) -> Iterator[SpanTrack]:
    for name, spans in _split(capture, capture["markers"], {"thread": "thread"}, _MOST_THREADS):
        yield SpanTrack(_joined("Regions", name), spans, "region")


def call_tracks(capture: Capture) -> Iterator[SpanTrack]:
    calls = _call_spans(capture)
    for name, spans in _split(capture, calls, {"thread": "thread"}, _MOST_THREADS):
        yield SpanTrack(_joined("Runtime calls", name), spans, "call")


@cached
def _call_spans(capture: Capture) -> pd.DataFrame:
    calls = capture["api_calls"]
    return _spans(
        calls, "name", "thread", call=np.arange(len(calls)), detail=_origins(capture, calls)
    )


def kernel_tracks(capture: Capture) -> Iterator[SpanTrack]:
    labels = kernel_labels(capture)
    launches = capture["dispatches"]
    kernels = _categorical(labels, dispatch_kernel_ids(capture) % len(labels))
    named = _spans(
        launches,
        "gpu",
        "stream",
        name=kernels,
        kernel=kernels,
        call=_calls(capture, launches),
        detail=_origins(capture, launches),
    )
    for name, spans in _split(capture, named, {"gpu": "GPU", "stream": "stream"}, _MOST_STREAMS):
        yield SpanTrack(_joined("Kernels", name), spans, "kernel")


def copy_tracks(capture: Capture) -> Iterator[SpanTrack]:
    if (copies := capture["copies"]).empty:
        return
    codes, sizes = pd.factorize(copies["bytes"])
    detail = _categorical(list(map(formats.size, sizes)), codes)
    copies = _spans(copies, "name", "gpu", call=_calls(capture, copies), detail=detail)
    for name, spans in _split(capture, copies, {"gpu": "GPU"}, _MOST_STREAMS):
        yield SpanTrack(_joined("Copies", name), spans, "copy")


def _spans(table: pd.DataFrame, *kept: str, **added: Any) -> pd.DataFrame:
    return pd.DataFrame({name: table[name].array for name in (*_SPAN, *kept)} | added, copy=False)


def _calls(capture: Capture, work: pd.DataFrame) -> Any:
    if not capture["api_calls"]["correlation_id"].count():
        return -1
    return rows_in(capture["api_calls"], work, "correlation_id")


def _origins(capture: Capture, table: pd.DataFrame) -> Any:
    """Each row's operator and Python line, as far as they are known."""
    keys = ["operator", "python_file", "python_line"]
    codes, first = distinct_rows(table[key] for key in keys)
    texts = []
    for operator, file, line in zip(*(cells(table[key], first) for key in keys), strict=True):
        parts = [operator, None if file is None else location(capture, file, line)]
        texts.append(" · ".join(part for part in parts if isinstance(part, str)) or None)
    return _categorical(texts, codes)


def _categorical(texts: list[Any], codes: Any) -> Any:
    """Unlike `from_codes`, it lets texts repeat or be missing."""
    numbers, distinct = pd.factorize(np.array([*texts, None], object))
    return text_column(numbers[codes], distinct.tolist())


def _split(
    capture: Capture, table: pd.DataFrame, words: dict[str, str], most: int
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Groups by process and by `words`, as finely as gives at most `most` of them."""
    keys: list[str] = []
    groups = 1
    for key in ("process", *words):
        finer = len(distinct_rows(table[one] for one in (*keys, key))[1])
        if finer > most:
            break
        if finer > groups:
            keys, groups = [*keys, key], finer
    if not keys:
        if len(table):
            yield "", table
        return
    ranks = _known(capture.arrays["processes"], "rank", "process")
    threads = _known(capture.arrays["threads"], "name", "process", "thread")

    def phrase(key: str, value: Any, process: int) -> str:
        if key == "thread" and (process, value) in threads:
            return str(threads[process, value])
        if key == "process":
            return f"rank {ranks[value,]}" if (value,) in ranks else f"process {value}"
        return f"{words[key]} {'unknown' if pd.isna(value) else np.int64(value)}"

    for values, group in table.groupby(keys, dropna=False, observed=True):
        process = group["process"].iloc[0]
        yield ", ".join(map(phrase, keys, values, itertools.repeat(process))), group


def _known(table: Arrays, column: str, *keys: str) -> dict[Any, Any]:
    rows = zip(*(cells(table[name]) for name in (column, *keys)), strict=True)
    return {tuple(key): value for value, *key in rows if value is not None}


def _joined(kind: str, name: str) -> str:
    return f"{kind}, {name}" if name else kind
