"""Launches summed by time and by their row in each linked table, so that each narrows the rest."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocnb.analysis.common import distinct_rows, sums
from rocnb.views.model.messages import BreakdownData, LaunchList, Linked
from rocnb.views.model.parts import Pieces, Table

_MOST_CELLS = 4000
_MOST_STEPS = 256


class Breakdown:
    """Launches that have the same row in every table are a group. A step is a run of launches.

    Any window is some whole steps, and a part of two others, whose launches are in `pieces`.
    """

    def __init__(self, tables: Sequence[Table], start: NDArray[Any], time: NDArray[Any]) -> None:
        order = np.argsort(start, kind="stable")
        rows = [_listed_rows(table)[order] for table in tables]
        self._start, self._time = start[order], time[order]
        self._group, first = distinct_rows(rows)
        self._groups = len(first)
        steps = min(max(_MOST_CELLS // max(self._groups, 1), 1), _MOST_STEPS)
        self._step = max(-(-len(start) // steps), _MOST_CELLS)  # launches in each
        self.linked = [
            Linked(
                selects=table.launches.selects,
                rows=own[first].tolist(),
                parents=[int(parent) for parent in _parents(table)],
                listed=table.limit,
            )
            for table, own in zip(tables, rows, strict=True)
            if table.launches
        ]

    def data(self) -> BreakdownData:
        count = len(self._start)
        firsts = np.arange(0, count, self._step)
        cell = np.arange(count) // self._step * self._groups + self._group
        calls = np.bincount(cell, minlength=len(firsts) * self._groups)
        used = calls.nonzero()[0]
        return {
            "first": self._start[firsts].tolist(),
            "last": self._start[np.minimum(firsts + self._step, count) - 1].tolist(),
            "step": (used // max(self._groups, 1)).tolist(),
            "group": (used % max(self._groups, 1)).tolist(),
            "calls": calls[used].tolist(),
            "total": sums(cell, len(calls), self._time)[used].tolist(),
            "stored": self._launches(0) if len(firsts) == 1 and count <= _MOST_CELLS else None,
        }

    def pieces(self) -> Pieces:
        firsts = range(0, len(self._start), self._step)
        return {str(n): functools.partial(self._launches, at) for n, at in enumerate(firsts)}

    def _launches(self, first: int) -> LaunchList:
        part = slice(first, first + self._step)
        return {
            "start": np.diff(self._start[part], prepend=0).tolist(),
            "group": self._group[part].tolist(),
            "time": self._time[part].tolist(),
        }


def _parents(table: Table) -> Sequence[int]:
    assert table.launches
    return () if table.launches.parents is None else table.launches.parents


def _listed_rows(table: Table) -> NDArray[Any]:
    """The rows past a flat table's end count as none, which keeps the groups few."""
    assert table.launches
    rows = np.asarray(table.launches.rows())
    return rows if len(_parents(table)) else np.where(rows < table.limit, rows, -1)
