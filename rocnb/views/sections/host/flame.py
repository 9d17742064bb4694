"""The flame graph: callers above, each as wide as its share of the samples."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.host.stacks import function_tree, stack_totals
from rocnb.analysis.host.threads import thread_labels, thread_names
from rocnb.capture import Capture
from rocnb.capture.frames import is_library
from rocnb.views.model import charts, formats
from rocnb.views.model.lanes import lane_section
from rocnb.views.model.parts import Section, SpanTrack

_THREADS, _LIBRARY, _OWN = "Threads", "Libraries and the system", "Your code"
_COLOURS = {_OWN: charts.ORANGE, _LIBRARY: charts.SKY, _THREADS: charts.GREY}


def flame_section(capture: Capture, name: str, title: str, **rest: Any) -> Section:
    return lane_section(
        name,
        title,
        lambda: [SpanTrack("", flame_boxes(capture))],
        start=0,
        end=max(int(stack_totals(capture)["time_ns"].sum()), 1),
        colours=_COLOURS,
        unit="share",
        **rest,
    )


def flame_boxes(capture: Capture) -> pd.DataFrame:
    """Every box, as a span of sampled time. With several threads, each kind has a box on top."""
    tree, kinds = function_tree(capture)[0], list(_thread_kinds(capture))
    categories = [
        _category(capture, *one) for one in zip(tree["function"], tree["file"], strict=True)
    ]
    nodes = tree.assign(name=tree["function"], category=categories, detail=tree["file"])
    threads = stack_totals(capture)[["process", "thread"]].drop_duplicates()
    titled, boxes, left = len(threads) > 1, [], 0
    for label, totals in kinds:
        right = left + int(totals["time_ns"].sum())
        if titled:
            top = {"name": label, "category": _THREADS, "depth": 0}
            boxes.append(pd.DataFrame([top | {"start_ns": left, "end_ns": right}]))
        start, time = _placed(tree, totals)
        own = nodes[["name", "category", "detail"]].assign(
            depth=tree["depth"] + titled, start_ns=left + start, end_ns=left + start + time
        )
        boxes.append(own[time > 0])
        left = right
    columns = ["name", "category", "detail", "depth", "start_ns", "end_ns"]
    return pd.concat(boxes, ignore_index=True) if boxes else pd.DataFrame(columns=columns)


def _thread_kinds(capture: Capture) -> Iterator[tuple[str, pd.DataFrame]]:
    """Threads whose names differ only in their numbers are of one kind. The busiest come first."""
    totals = stack_totals(capture)
    names = pd.Series(thread_names(capture, totals), totals.index).fillna("unnamed")
    kinds = totals.groupby(names.map(lambda name: re.sub(r"\d+", "*", name)), observed=True)
    for kind, own in sorted(kinds, key=lambda pair: -pair[1]["time_ns"].sum()):
        threads = own[["process", "thread"]].drop_duplicates()
        several = f"{kind} ({formats.plural(len(threads), 'thread')})"
        yield several if len(threads) > 1 else thread_labels(capture, threads)[0], own


def _placed(tree: pd.DataFrame, totals: pd.DataFrame) -> tuple[Any, Any]:
    """Each node's start and its time with its callees. The largest callee stands first."""
    parents = tree["parent"].to_numpy()
    levels = list(tree.groupby("depth", observed=True).indices.values())
    start, time = np.zeros((2, len(tree) + 1), np.int64)  # the last place is the roots' parent
    np.add.at(time, totals["node"].to_numpy(np.intp), totals["time_ns"].to_numpy(np.int64))
    for level in reversed(levels):
        np.add.at(time, parents[level], time[level])
    for level in levels:
        level = level[np.lexsort((-time[level], parents[level]))]
        before = time[level].cumsum() - time[level]
        eldest = np.searchsorted(parents[level], parents[level])
        start[level] = start[parents[level]] + before - before[eldest]
    return start[:-1], time[:-1]


def _category(capture: Capture, name: str, file: Any) -> str:
    installed = isinstance(file, str) and is_library(file, capture.metadata.installed)
    of_system = name.startswith(("[", "(", "_")) and pd.isna(file)
    return _LIBRARY if installed or of_system else _OWN
