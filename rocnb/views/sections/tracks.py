"""The timeline's own tracks: regions, runtime calls, kernels and copies."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.kernels.ids import dispatch_kernel_ids, distinct_kernels
from rocnb.capture import Capture
from rocnb.views.model.names import UNKNOWN, kernel_names
from rocnb.views.model.parts import SpanTrack

_MOST_STREAMS = 8
_MOST_THREADS = 4


def region_tracks(capture: Capture) -> Iterator[SpanTrack]:
    for name, spans in _split(capture, capture["markers"], {"thread": "thread"}, _MOST_THREADS):
        yield SpanTrack(_joined("Regions", name), spans, "region")


def call_tracks(capture: Capture) -> Iterator[SpanTrack]:
    for name, spans in _split(capture, capture["api_calls"], {"thread": "thread"}, _MOST_THREADS):
        yield SpanTrack(_joined("Runtime calls", name), spans, "call")


def kernel_tracks(capture: Capture) -> Iterator[SpanTrack]:
    labels = [*kernel_names(capture).labels(distinct_kernels(capture)), UNKNOWN]
    codes = dispatch_kernel_ids(capture) % len(labels)
    raw = capture["dispatches"][["process", "gpu", "stream", "start_ns", "end_ns"]]
    named = raw.assign(name=pd.Categorical.from_codes(codes, pd.Index(labels)))
    for name, spans in _split(capture, named, {"gpu": "GPU", "stream": "stream"}, _MOST_STREAMS):
        yield SpanTrack(_joined("Kernels", name), spans, "kernel")


def copy_tracks(capture: Capture) -> Iterator[SpanTrack]:
    for name, spans in _split(capture, capture["copies"], {"gpu": "GPU"}, _MOST_STREAMS):
        yield SpanTrack(_joined("Copies", name), spans, "copy")


def _split(
    capture: Capture, table: pd.DataFrame, words: dict[str, str], most: int
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Groups by process and by `words`, as finely as gives at most `most` of them."""
    keys: list[str] = []
    groups = 1
    for key in ("process", *words):
        finer = table.groupby([*keys, key], dropna=False, observed=True).ngroups
        if finer > most:
            break
        if finer > groups:
            keys, groups = [*keys, key], finer
    if not keys:
        if len(table):
            yield "", table
        return
    ranks = capture["processes"].dropna(subset="rank").set_index("process")["rank"].to_dict()
    named = capture["threads"].dropna(subset="name")
    threads = named.set_index(["process", "thread"])["name"].to_dict()

    def phrase(key: str, value: Any, process: int) -> str:
        if key == "thread" and (process, value) in threads:
            return str(threads[process, value])
        if key == "process":
            return f"rank {ranks[value]}" if value in ranks else f"process {value}"
        return f"{words[key]} {'unknown' if pd.isna(value) else np.int64(value)}"

    for values, group in table.groupby(keys, dropna=False, observed=True):
        process = group["process"].iloc[0]
        yield ", ".join(map(phrase, keys, values, itertools.repeat(process))), group


def _joined(kind: str, name: str) -> str:
    return f"{kind}, {name}" if name else kind
