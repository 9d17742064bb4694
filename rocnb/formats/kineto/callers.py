"""Which operator and which Python function made each runtime call."""

import re
import sys
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from rocnb.capture.frames import is_library
from rocnb.formats.common.columns import (
    Integers,
    as_text,
    encode,
    groups,
    optional_integers,
    pick,
    positions,
    texts,
)
from rocnb.formats.kineto.events import Event, span

_FRAME = re.compile(r"(.+)\((\d{1,9})\): .*")
# PyTorch strips sys.path from the front of a file's name, so a package shows as a relative path.
_FRAMEWORKS = sys.stdlib_module_names | {
    *("torch", "triton", "rocnb", "numpy"),
    *("IPython", "ipykernel", "ipykernel_launcher", "tornado", "traitlets"),
}


def operator_rows(calls: Sequence[Event], operators: Sequence[Event]) -> Integers:
    """The operator that a call names, else the innermost one around it, else -1."""
    if not calls or not operators:
        return np.full(len(calls), -1)
    named = by_external_id(calls, operators)
    began, own = span(calls, 0)["start_ns"], span(operators, 0)
    # Old traces put the correlation id there, which may equal some other operator's id.
    wrong = (named < 0) | (began < own["start_ns"][named]) | (began > own["end_ns"][named])
    return np.where(wrong, innermost(calls, operators), named) if wrong.any() else named


def by_external_id(events: Sequence[Event], operators: Sequence[Event]) -> Integers:
    if not operators:
        return np.full(len(events), -1)
    ids = optional_integers(events, "args.external_id")
    found = positions(optional_integers(operators, "args.external_id"), ids)
    return np.where((ids == 0).fillna(False), -1, found)


def python_columns(calls: Sequence[Event], functions: Sequence[Event]) -> dict[str, Any]:
    """The innermost of the user's functions. A trace knows only the line on which it begins."""
    return _place_columns("python", calls, functions, lambda file: not is_library(file))


def library_columns(calls: Sequence[Event], functions: Sequence[Event]) -> dict[str, Any]:
    """The innermost function of an installed package that is no framework."""
    return _place_columns("library", calls, functions, lambda file: "-packages/" in file)


def _place_columns(
    prefix: str, calls: Sequence[Event], functions: Sequence[Event], wanted: Callable[[str], bool]
) -> dict[str, Any]:
    frames = {name: _frame(name, wanted) for name in set(map(attrgetter("name"), functions))}
    if not (own := [function for function in functions if frames[function.name]]):
        return {}
    names = pick(texts(own, "name"), innermost(calls, own))
    places = [frames[name] or ("", 0) for name in names.categories]
    lines = pd.array([line for _, line in places], dtype=pd.Int64Dtype())
    return {
        f"{prefix}_file": pick(as_text(file for file, _ in places), names.codes),
        f"{prefix}_line": pick(lines, names.codes),
    }


def _frame(name: str, wanted: Callable[[str], bool]) -> tuple[str, int] | None:
    match = _FRAME.fullmatch(name)
    if match is None or not wanted(match[1]):
        return None
    package = match[1].rpartition("-packages/")[2].split("/")[0].removesuffix(".py")
    return None if package in _FRAMEWORKS else (match[1], int(match[2]))


def innermost(calls: Sequence[Event], scopes: Sequence[Event]) -> Integers:
    """For each call, the scope of its thread that began last and has not ended, or -1."""
    if not scopes or not calls:
        return np.full(len(calls), -1)
    threads, _ = encode(map(attrgetter("tid"), [*scopes, *calls]))
    of_scope, of_call = threads[: len(scopes)], threads[len(scopes) :]
    times = span(calls, 0)["start_ns"]
    rows, start, end, parent = _nested(scopes, of_scope)
    edges = np.searchsorted(of_scope[rows], np.arange(threads.max() + 2))
    index = np.empty(len(calls), np.int64)
    for (thread,), own in groups(of_call):
        begun = np.searchsorted(start[edges[thread] : edges[thread + 1]], times[own], "right")
        index[own] = np.where(begun, edges[thread] + begun - 1, -1)
    while (ended := end[index] < times).any():
        index[ended] = parent[index[ended]]
    return np.append(rows, -1)[index]


def parents(scopes: Sequence[Event]) -> Integers:
    """For each scope, the innermost one around it, or -1."""
    found = np.full(len(scopes), -1)
    if scopes:
        rows, _, _, parent = _nested(scopes, encode(map(attrgetter("tid"), scopes))[0])
        found[rows] = np.append(rows, -1)[parent[:-1]]
    return found


def _nested(scopes: Sequence[Event], threads: Integers) -> tuple[Integers, ...]:
    """Returns the rows by thread and time, their starts, ends, and the place of each parent."""
    starts, ends = span(scopes, 0).values()
    rows = np.lexsort((-ends, starts, threads))
    # Index -1 stands for an outermost scope that never ends.
    end = np.append(ends[rows], np.iinfo(np.int64).max)
    parent = np.append(np.arange(len(rows)) - 1, -1)
    parent[np.flatnonzero(np.diff(threads[rows])) + 1] = -1
    unsettled = np.arange(len(rows))
    while len(unsettled := unsettled[end[parent[unsettled]] < end[unsettled]]):
        parent[unsettled] = parent[parent[unsettled]]
    return rows, starts[rows], end, parent
