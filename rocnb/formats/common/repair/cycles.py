"""A profiler's schedule writes a trace for each cycle. Those of one process become one."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rocnb.capture import SCHEMA, Capture, conform
from rocnb.capture.arrays import Arrays
from rocnb.capture.compat import categories
from rocnb.capture.merge import merge, stack
from rocnb.capture.schema import RAW_TABLES, Role, tables_of
from rocnb.formats.common.repair.repeats import identity, launch_facts
from rocnb.formats.common.repair.rows import without_launches

_NOTE = "Several profiler cycles of a process were joined. The time between them is not idle."
_DESCRIBED_BY = {"processes": "process", "threads": "thread", "gpus": "gpu", "modules": "module"}
_STEP = re.compile(r"ProfilerStep#([0-9]{1,18})$")
_TIMES = ["start_ns", "end_ns"]


def join_cycles(captures: Sequence[Capture]) -> list[Capture]:
    """Each capture holds one process."""
    alike: defaultdict[Any, list[Capture]] = defaultdict(list)
    for number, capture in enumerate(captures):
        [pid], [rank], [host] = identity(capture)
        alike[number if pid is None and rank is None else (pid, rank, host)].append(capture)
    joined = []
    for own in alike.values():
        runs: list[list[Capture]] = []
        if len(own) > 1:
            own.sort(key=lambda one: _span(one, *tables_of(Role.EVENT)))
        for capture in own:
            if run := next((run for run in runs[::-1] if _continues(run[-1], capture)), None):
                run.append(capture)
            else:
                runs.append([capture])
        joined += [_joined(run) if len(run) > 1 else run[0] for run in runs]
    return joined


def _span(capture: Capture, *tables: str) -> tuple[int, ...]:
    filled = [capture.arrays[name] for name in tables if capture.arrays[name]]
    if not filled:
        return ()
    return min(t["start_ns"].min() for t in filled), max(t["end_ns"].max() for t in filled)


def _work(capture: Capture) -> tuple[int, ...]:
    return _span(capture, "dispatches", "copies")


def _continues(earlier: Capture, later: Capture) -> bool:
    """Runs in containers share a pid, but only within a run do ids and steps keep rising."""
    if _shared(earlier, later).any():
        return True
    before, after = _work(earlier), _work(later)
    if before and after and after[0] < before[1]:
        return False
    counted = [(numbers(earlier), numbers(later)) for numbers in (_calls, _steps)]
    rising = [
        own.max() < following.min() for own, following in counted if len(own) * len(following)
    ]
    return any(rising) or not rising


def _calls(capture: Capture) -> Any:
    calls = capture.arrays["api_calls"] or capture.arrays["dispatches"]
    ids = calls["correlation_id"].to_numpy(np.int64, na_value=0)
    return ids[ids > 0]


def _steps(capture: Capture) -> Any:
    matches = map(_STEP.match, categories(capture.arrays["markers"]["name"]))
    return np.array([int(match[1]) for match in matches if match], np.int64)


def _shared(earlier: Capture, later: Capture) -> Any:
    """For each launch of `later`, whether `earlier` has it too."""
    before, after = (each.arrays["dispatches"]["start_ns"] for each in (earlier, later))
    if not np.isin(after, before).any():
        return np.zeros(len(after), bool)
    ours, theirs = (pd.MultiIndex.from_frame(launch_facts(c)) for c in (earlier, later))
    return theirs.isin(ours)


def _joined(cycles: list[Capture]) -> Capture:
    shifted = []
    unused: defaultdict[str, int] = defaultdict(int)
    for earlier, cycle in zip([None, *cycles], cycles, strict=False):
        own = dict((_after(earlier, cycle) if earlier else cycle).arrays)
        for counter, columns in _id_columns(own).items():
            lowest = min(own[name][column].min() for name, column in columns)
            shift = max(unused[counter] - int(lowest), 0)
            for name, column in columns:
                own[name] = own[name].assign(**{column: own[name][column] + shift})
                unused[counter] = max(unused[counter], int(own[name][column].max()) + 1)
        shifted.append(own)
    filled = {name: [own[name] for own in shifted if own[name]] for name in SCHEMA}
    tables = {name: conform(name, stack(parts) if parts else {}) for name, parts in filled.items()}
    for name, column in _DESCRIBED_BY.items():
        tables[name] = tables[name].drop_duplicates(column)
    for name in tables_of(Role.EVENT):
        tables[name] = tables[name].sort_values("start_ns", kind="stable")
    metadata = merge([Capture.build(cycle.metadata) for cycle in cycles]).metadata
    return Capture.build(metadata, **tables).with_notes(_NOTE)


def _after(earlier: Capture, later: Capture) -> Capture:
    """Without what both hold, and with a pause for the time between them."""
    if (shared := _shared(earlier, later)).any():
        tables = {}
        for name in ("api_calls", "markers", "copies"):
            seen, own = (pd.MultiIndex.from_frame(each[name][_TIMES]) for each in (earlier, later))
            tables[name] = later[name][~own.isin(seen)]
        return without_launches(later, shared).replace(**tables)
    before, after = (_work(c) or _span(c, *tables_of(Role.EVENT)) for c in (earlier, later))
    if not (before and after):
        return later
    process = later.arrays["processes"]["process"]
    between = Arrays.of("pauses", {"process": process, "start_ns": before[1], "end_ns": after[0]})
    return later.replace(pauses=stack([between, later.arrays["pauses"]]))


def _id_columns(tables: dict[str, Arrays]) -> dict[str, list[tuple[str, str]]]:
    """The filled columns that hold each kind of id, which every trace counts afresh."""
    found: defaultdict[str, set[tuple[str, str]]] = defaultdict(set)
    for name, table in RAW_TABLES.items():
        if "correlation_id" in table.columns:
            found["correlation_id"].add((name, "correlation_id"))
        for column, (_, target) in table.columns.items():
            if target in RAW_TABLES and target not in _DESCRIBED_BY:
                found[target] |= {(name, column), (target, column), (target, "parent_id")}
    filled = {
        counter: [(n, c) for n, c in columns if c in SCHEMA[n] and pd.notna(tables[n][c]).any()]
        for counter, columns in found.items()
    }
    return {counter: columns for counter, columns in filled.items() if columns}
