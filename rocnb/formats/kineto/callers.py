"""Which operator and which Python function made each runtime call."""

import re
import sys
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import compress, pairwise
from operator import attrgetter
from typing import Any

import numpy as np

from rocnb.capture.frames import is_library
from rocnb.formats.common.columns import (
    Integers,
    as_text,
    encode,
    groups,
    optional_integers,
    pick,
    positions,
)
from rocnb.formats.kineto.events import Event, span

_FRAME = re.compile(r"(.+)\((\d{1,9})\): .*")
# PyTorch strips sys.path from the front of a file's name, so a package shows as a relative path.
_FRAMEWORKS = sys.stdlib_module_names | {
    *("torch", "triton", "rocnb", "numpy"),
    *("IPython", "ipykernel", "ipykernel_launcher", "tornado", "traitlets"),
}
# The user's own functions, and those of an installed package.
_WANTED: dict[str, Callable[[str], bool]] = {
    "python": lambda file: not is_library(file),
    "library": lambda file: "-packages/" in file,
}


class Spans:
    """Events, whose threads and times are read only once however often they are searched."""

    def __init__(self, events: Sequence[Event]) -> None:
        self.events = events

    def __len__(self) -> int:
        return len(self.events)

    @cached_property
    def times(self) -> dict[str, Integers]:
        return span(self.events, 0)

    @cached_property
    def threads(self) -> tuple[Integers, list[Any]]:
        return encode(map(attrgetter("tid"), self.events))

    def innermost(self, calls: "Spans") -> Integers:
        """For each call, the span of its thread that began last and has not ended, or -1."""
        index = np.full(len(calls), -1)
        if not self or not calls:
            return index
        rows, start, end, parent = self._nested
        (threads, tids), (of_call, called_on) = self.threads, calls.threads
        edges = np.searchsorted(threads[rows], np.arange(len(tids) + 1)).tolist()
        runs = dict(zip(tids, pairwise(edges), strict=True))
        times = calls.times["start_ns"]
        for (thread,), own in groups(of_call):
            first, after = runs.get(called_on[thread], (0, 0))
            begun = np.searchsorted(start[first:after], times[own], "right")
            index[own] = np.where(begun, first + begun - 1, -1)
        while (ended := end[index] < times).any():
            index[ended] = parent[index[ended]]
        return np.append(rows, -1).take(index)

    def parents(self) -> Integers:
        """For each, the innermost one around it, or -1."""
        found = np.full(len(self), -1)
        if self:
            rows, _, _, parent = self._nested
            found[rows] = np.append(rows, -1)[parent[:-1]]
        return found

    @cached_property
    def _nested(self) -> tuple[Integers, ...]:
        """The rows by thread and time, their starts, ends, and the place of each parent."""
        (starts, ends), (threads, _) = self.times.values(), self.threads
        rows = np.lexsort((-ends, starts, threads))
        # Index -1 stands for an outermost scope that never ends.
        end = np.append(ends[rows], np.iinfo(np.int64).max)
        parent = np.append(np.arange(len(rows)) - 1, -1)
        parent[np.flatnonzero(np.diff(threads[rows])) + 1] = -1
        unsettled = np.arange(len(rows))
        while len(unsettled := unsettled[end[parent[unsettled]] < end[unsettled]]):
            parent[unsettled] = parent[parent[unsettled]]
        return rows, starts[rows], end, parent


def operator_rows(calls: Spans, operators: Spans) -> Integers:
    """The operator that a call names, else the innermost one around it, else -1."""
    if not calls or not operators:
        return np.full(len(calls), -1)
    named = by_external_id(calls.events, operators.events)
    began, own = calls.times["start_ns"], operators.times
    # Old traces put the correlation id there, which may equal some other operator's id.
    wrong = (named < 0) | (began < own["start_ns"][named]) | (began > own["end_ns"][named])
    return np.where(wrong, operators.innermost(calls), named) if wrong.any() else named


def by_external_id(events: Sequence[Event], operators: Sequence[Event]) -> Integers:
    if not operators:
        return np.full(len(events), -1)
    ids = optional_integers(events, "args.external_id")
    found = positions(optional_integers(operators, "args.external_id"), ids)
    return np.where((ids == 0).fillna(False), -1, found)


class Functions:
    """The calls of Python functions. A trace knows only the line on which a function begins."""

    def __init__(self, events: list[Event]) -> None:
        self._events = events
        self._codes, self._names = encode(map(attrgetter("name"), events))
        places = list(map(_place, self._names))
        self._kinds = {}
        for prefix, wanted in _WANTED.items():
            own = [place if place and wanted(place[0]) else None for place in places]
            self._kinds[prefix] = own, *self._among(own)

    def starting(self, word: str) -> Spans:
        return self._among([name.startswith(word) for name in self._names])[0]

    def columns(self, prefix: str, calls: Spans) -> dict[str, Any]:
        """The file and line of the innermost "python" or "library" function around each call."""
        places, spans, codes = self._kinds[prefix]
        if not spans:
            return {}
        found = np.append(codes, -1)[spans.innermost(calls)]
        files, lines = zip(*(place or ("", 0) for place in places), strict=True)
        return {
            f"{prefix}_file": pick(as_text(files), found),
            f"{prefix}_line": pick(np.array(lines), found),
        }

    def _among(self, by_name: Sequence[object]) -> tuple[Spans, Integers]:
        """The calls whose name is chosen, and the numbers of their names."""
        chosen = np.array(list(map(bool, by_name)), bool)[self._codes]
        return Spans(list(compress(self._events, chosen.tolist()))), self._codes[chosen]


def _place(name: str) -> tuple[str, int] | None:
    if not (match := _FRAME.fullmatch(name)):
        return None
    package = match[1].rpartition("-packages/")[2].split("/")[0].removesuffix(".py")
    return None if package in _FRAMEWORKS else (match[1], int(match[2]))
