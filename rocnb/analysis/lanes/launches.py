"""The `Behaviour` of each sampled kernel, in a launch that is typical of it."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rocnb.analysis.common import (
    cached,
    cached_for_code,
    cells,
    distinct_rows,
    rows_by,
    rows_in,
    sums,
)
from rocnb.analysis.kernels.ids import dispatch_kernel_ids, distinct_kernels
from rocnb.analysis.kernels.tables import launch_durations
from rocnb.analysis.lanes.behaviour import Behaviour
from rocnb.analysis.lanes.run import Run
from rocnb.analysis.sampling.code import graph_at, sampled_code
from rocnb.arch.semantics.waves import Launch, stated_wave_size
from rocnb.capture import Capture
from rocnb.garbage import no_garbage_collection

_SHAPE = [f"{of}_{axis}" for of in ("grid", "workgroup") for axis in "xyz"]
_MOST_THREADS = 1024
_ALIKE = 1.5  # launches whose times differ by more did different work


class Typical(NamedTuple):
    launch: Launch
    gpu: int  # its row in the raw table, or -1
    duration_ns: float
    share: float  # of the kernel's time, in launches that have its shape and took about as long


class Analysed(NamedTuple):
    first: int  # the row of `code` at which the kernel begins
    typical: Typical
    behaviour: Behaviour

    @property
    def table(self) -> pd.DataFrame:
        """The behaviour's, by row of `code`."""
        table = self.behaviour.table
        return table.set_axis(table.index + self.first)


@cached_for_code
def _done(capture: Capture) -> dict[tuple[int, Launch], Behaviour | None]:
    return {}


def analysed(capture: Capture, kernel_id: int) -> Analysed | None:
    """None if the kernel is not listed whole, or no launch gives its shape."""
    first, typical = _first_rows(capture).get(kernel_id), typical_launch(capture, kernel_id)
    if first is None or typical is None:
        return None
    arch, done = sampled_code(capture).code["arch"][first], _done(capture)
    if not (arch.semantics and arch.memory):
        return None
    if (key := (first, typical.launch)) not in done:
        graph = graph_at(capture, first)[1]
        done[key] = None
        if arch.semantics.can_follow(graph.texts):
            with no_garbage_collection():
                done[key] = Behaviour(Run(graph, arch.semantics, typical.launch), arch.memory)
    return Analysed(first, typical, behaviour) if (behaviour := done[key]) else None


@cached_for_code
def _first_rows(capture: Capture) -> dict[int, int]:
    """By kernel. The other functions that it shows are those that it calls."""
    code = sampled_code(capture).code
    functions, starts = np.unique(code["function"].to_numpy(), return_index=True)
    starts = starts[functions >= 0]
    rows = distinct_kernels(capture)["symbol_row"].to_numpy()
    entries = capture["symbols"]["offset"].to_numpy(float, na_value=np.nan)
    found: dict[int, list[int]] = defaultdict(list)
    ids, offsets = (code[name].array[starts].tolist() for name in ("kernel_id", "offset"))
    for row, kernel_id, offset in zip(starts.tolist(), ids, offsets, strict=True):
        if kernel_id >= 0 and (np.isnan(entry := entries[rows[kernel_id]]) or entry == offset):
            found[kernel_id].append(row)
    known = code["instruction"].array
    return {one: own[0] for one, own in found.items() if len(own) == 1 and pd.notna(known[own[0]])}


@cached
def _launches_by_kernel(capture: Capture) -> dict[Any, Any]:
    return rows_by(dispatch_kernel_ids(capture))


@cached
def _arguments(capture: Capture) -> dict[int, str]:
    """By row of the raw table `dispatches`."""
    given = capture.arrays["kernel_arguments"]
    rows = rows_in(capture["dispatches"], given, "dispatch_id").tolist()
    return {
        row: text for row, text in zip(rows, cells(given["hex"]), strict=True) if text is not None
    }


def typical_launch(capture: Capture, kernel_id: int) -> Typical | None:
    """Of the shape that took most time, the launch whose time is nearest to the median."""
    known = _typical_launches(capture)
    if kernel_id not in known:
        rows = _launches_by_kernel(capture).get(kernel_id)
        known[kernel_id] = None if rows is None else _typical(capture, rows)
    return known[kernel_id]


@cached
def _typical_launches(capture: Capture) -> dict[int, Typical | None]:
    return {}


def _typical(capture: Capture, rows: Any) -> Typical | None:
    dispatches, times = capture["dispatches"], launch_durations(capture)[rows]
    shapes = [dispatches[name].array[rows].to_numpy(np.int64, na_value=0) for name in _SHAPE]
    group, first = distinct_rows(shapes)
    own = group == sums(group, len(first), times).argmax()
    shape = [int(column[own][0]) for column in shapes]
    if not all(shape) or np.prod(shape[3:], dtype=float) > _MOST_THREADS:
        return None
    in_order = np.sort(times[own])
    median = in_order[np.searchsorted(in_order.cumsum(), in_order.sum() / 2)]
    alike = own & (times * _ALIKE >= median) & (times <= median * _ALIKE)
    arguments = _arguments(capture)
    given = np.flatnonzero(alike & np.isin(rows, list(arguments)))
    candidates = given if len(given) else np.flatnonzero(alike)
    row = int(rows[candidates[np.abs(times[candidates] - median).argmin()]])
    launch = capture.arrays["dispatches"].take([row])
    symbol, gpu = (
        int(rows_in(capture[table], launch, key)[0])
        for table, key in (("symbols", "symbol_id"), ("gpus", "gpu"))
    )
    entry = capture["symbols"]["entry"].iloc[symbol]
    entry = entry if isinstance(entry, str) else ""
    wave_size = stated_wave_size(entry) or capture["gpus"]["wave_size"].get(gpu)
    if pd.isna(wave_size) or wave_size not in (32, 64):
        return None
    workgroups = tuple(-(-grid // size) for grid, size in zip(shape[:3], shape[3:], strict=True))
    contents = bytes.fromhex(arguments.get(row, ""))
    share = float(times[alike].sum() / times.sum()) if times.any() else 1
    described = Launch(workgroups, tuple(shape[3:]), int(wave_size), contents, entry)
    return Typical(described, gpu, float(median), share)
