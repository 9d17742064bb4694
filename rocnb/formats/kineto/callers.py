"""Which operator and which Python function made each runtime call."""

import re
import sys
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from rocnb.capture.frames import is_library
from rocnb.formats.common.columns import (
    Integers,
    as_text,
    encode,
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
    return np.where(wrong, _innermost(calls, operators), named) if wrong.any() else named


def by_external_id(events: Sequence[Event], operators: Sequence[Event]) -> Integers:
    ids = optional_integers(events, "args.external_id")
    found = positions(optional_integers(operators, "args.external_id"), ids)
    return np.where((ids == 0).fillna(False), -1, found)


def python_columns(calls: Sequence[Event], functions: Sequence[Event]) -> dict[str, Any]:
    """The innermost of the user's functions. A trace knows only the line on which it begins."""
    frames = {name: _user_frame(name) for name in set(map(attrgetter("name"), functions))}
    own = [function for function in functions if frames[function.name]]
    names = pick(texts(own, "name"), _innermost(calls, own))
    places = [frames[name] or ("", 0) for name in names.categories]
    return {
        "python_file": pick(as_text(file for file, _ in places), names.codes),
        "python_line": pick(pd.array([line for _, line in places], dtype="Int64"), names.codes),
    }


def _user_frame(name: str) -> tuple[str, int] | None:
    match = _FRAME.fullmatch(name)
    if match is None or is_library(match[1]):
        return None
    package = match[1].split("/")[0].removesuffix(".py")
    return None if package in _FRAMEWORKS else (match[1], int(match[2]))


def _innermost(calls: Sequence[Event], scopes: Sequence[Event]) -> Integers:
    """For each call, the scope of its thread that began last and has not ended, or -1."""
    found = np.full(len(calls), -1)
    if not scopes:
        return found
    threads, _ = encode(map(attrgetter("tid"), [*calls, *scopes]))
    of_call, of_scope = threads[: len(calls)], threads[len(calls) :]
    times = span(calls, 0)["start_ns"]
    starts, ends = span(scopes, 0).values()
    for thread in np.unique(of_call):
        rows = np.flatnonzero(of_scope == thread)
        rows = rows[np.lexsort((-ends[rows], starts[rows]))]
        # Index -1 stands for an outermost scope that never ends.
        end = np.append(ends[rows], np.iinfo(np.int64).max)
        parent = np.append(np.arange(len(rows)) - 1, -1)
        while (ended := end[parent] < end).any():
            parent[ended] = parent[parent[ended]]
        time = times[of_call == thread]
        index = np.searchsorted(starts[rows], time, side="right") - 1
        while (ended := end[index] < time).any():
            index[ended] = parent[index[ended]]
        found[of_call == thread] = np.append(rows, -1)[index]
    return found
