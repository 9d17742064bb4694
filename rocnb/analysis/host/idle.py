"""When the GPU had nothing to do, and why."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.common import STRING, Rows, cached, distinct_rows, largest_first, sums
from rocnb.analysis.elapsed.causes import Parts, gap_parts
from rocnb.analysis.elapsed.chain import rows_where, stacked
from rocnb.analysis.gaps import known_gaps
from rocnb.analysis.host.events import CAUSES, events
from rocnb.analysis.source import location
from rocnb.capture import Capture


@cached
def gpu_usage(capture: Capture) -> pd.DataFrame:
    """`busy_ns` and `idle_ns` of each GPU, as each process saw it. A pause is not idle time."""
    every = known_gaps(capture)
    return pd.DataFrame(
        {
            "process": np.array([own.process for own in every], np.int32),
            "gpu": pd.array([own.gpu for own in every], "Int16"),
            "busy_ns": np.array([own.busy_ns for own in every], np.int64),
            "idle_ns": np.array([own.gaps.lengths.sum() for own in every], np.int64),
        }
    )


@cached
def may_share_a_gpu(capture: Capture) -> bool:
    """Whether rows of `gpu_usage` may be one GPU, so that they count processes and not GPUs."""
    if len(known_gaps(capture)) < 2:
        return False
    rows = (
        gpu_usage(capture)
        .merge(capture["processes"][["process", "host"]], how="left")
        .merge(
            capture["gpus"][["process", "gpu", "bus_address"]].drop_duplicates(["process", "gpu"]),
            how="left",
        )
    )
    # Each process numbers the GPUs that it sees.
    key = "bus_address" if rows["bus_address"].notna().all() else "gpu"
    return bool(rows.drop_duplicates(["process", key]).duplicated(["host", key]).any())


@cached
def idle(capture: Capture) -> pd.DataFrame:
    """Each cause's share of the idle time of all GPUs, largest first."""
    parts = idle_parts(capture)
    first, shares = _shares(parts, parts.causes)
    return pd.DataFrame({"cause": _texts(CAUSES, parts.causes[first]), **shares})


@cached
def idle_lines(capture: Capture) -> pd.DataFrame:
    """Idle time for each cause, line and operator, largest first."""
    parts, sites = idle_parts(capture), events(capture).sites
    places = (sites.lines[parts.sites].astype(np.int64) << 28) + sites.operators[parts.sites]
    first, shares = _shares(parts, places * len(CAUSES) + parts.causes)
    described = _described(capture, Parts(*rows_where(parts, first)))
    return pd.DataFrame(described | shares | {"location": python_locations(capture, described)})


def _shares(parts: Parts, keys: Rows) -> tuple[Rows, dict[str, Any]]:
    """The first part with each key, and the key's time and share, the largest first."""
    same, first = distinct_rows([keys])
    times = sums(same, len(first), parts.times)
    order = np.lexsort((keys[first], -times))
    percent = 100 * times[order] / max(times.sum(), 1)
    return first[order], {"time_ns": times[order], "percent": percent}


@cached
def idle_parts(capture: Capture) -> Parts:
    """Those of all GPUs, whose gaps are numbered through."""
    if len(of_gpus := gap_parts(capture)) == 1:
        return of_gpus[0]
    offsets = np.cumsum([0, *(len(own.after) for own in known_gaps(capture))])
    every = (
        own._replace(gaps=own.gaps + offset) for own, offset in zip(of_gpus, offsets, strict=False)
    )
    return Parts(*stacked([offsets[:0]] * len(Parts._fields), *every))


@cached
def gaps(capture: Capture) -> pd.DataFrame:
    """Each stretch of idle time, longest first, with its main cause and where that was."""
    return longest_gaps(capture, None)


def longest_gaps(capture: Capture, most: int | None) -> pd.DataFrame:
    """The first rows of `gaps`."""
    every, parts, usage = known_gaps(capture), idle_parts(capture), gpu_usage(capture)
    starts, ends = stacked([np.zeros(0, np.int64)] * 2, *(own.gaps for own in every))
    order = largest_first(ends - starts, most)
    owners = np.searchsorted(np.cumsum([len(own.after) for own in every]), order, "right")
    place = np.full(len(starts), -1)
    place[order] = np.arange(len(order))
    parts = parts._replace(gaps=place[parts.gaps])
    parts = Parts(*rows_where(parts, np.flatnonzero(parts.gaps >= 0)))
    totals = sums(parts.gaps * len(CAUSES) + parts.causes, len(order) * len(CAUSES), parts.times)
    rows = np.flatnonzero(parts.causes == totals.reshape(-1, len(CAUSES)).argmax(1)[parts.gaps])
    rows = rows[np.argsort(parts.times[rows], kind="stable")]
    # Where an index repeats, NumPy keeps the last assignment, which is the longest part.
    longest = np.zeros(len(order), np.intp)
    longest[parts.gaps[rows]] = rows
    return pd.DataFrame(
        {
            "gpu": usage["gpu"].array.take(owners),
            "start_ns": starts[order],
            "end_ns": ends[order],
            "duration_ns": ends[order] - starts[order],
            **_described(capture, Parts(*rows_where(parts, longest))),
            "process": usage["process"].to_numpy()[owners],
        },
        copy=False,
    )


def python_locations(capture: Capture, table: Any) -> Any:
    """Each row's Python line as text, or missing if it has none."""
    places = zip(table["python_file"].tolist(), table["python_line"].tolist(), strict=True)
    texts = [None if pd.isna(file) else location(capture, file, line) for file, line in places]
    return pd.array(texts, STRING)


def _described(capture: Capture, parts: Parts) -> dict[str, Any]:
    sites = events(capture).sites
    (files, numbers), lines = zip(*sites.places, strict=True), sites.lines[parts.sites]
    return {
        "cause": _texts(CAUSES, parts.causes),
        "python_file": _texts(files, lines),
        "python_line": pd.array(numbers, "Int32").take(lines),
        "operator": _texts(sites.operator_names, sites.operators[parts.sites]),
    }


def _texts(names: Sequence[str | None], rows: Rows) -> Any:
    return pd.array(list(names), dtype=STRING).take(rows)
