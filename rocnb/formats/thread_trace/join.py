"""Put each trace with the launch that it records, where the same run wrote its launches."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from rocnb.capture import Capture
from rocnb.capture.merge import concatenate
from rocnb.capture.schema import CYCLES
from rocnb.formats.thread_trace.tables import LAUNCH

Opened = tuple[Path, Capture]  # with the first of its files

# Each id that a trace numbers from 0, the table that gives it, and the columns that hold it.
_IDS = {
    "symbols": ("symbol_id",),
    "listing": ("instruction_id", "cause_id"),
    "waves": ("wave_id",),
}
_TABLES = (*_IDS, "traced", "wave_steps", "awaited")


def join_traces(traces: Sequence[Opened], others: Sequence[Opened]) -> list[Capture]:
    """`others` in their order with their traces added, then the traces that found no launch."""
    joined: defaultdict[int, list[Capture]] = defaultdict(list)
    alone: defaultdict[Path, list[Capture]] = defaultdict(list)
    for path, trace in _without_repeats(traces):
        place = _place(path)
        near = [n for n, (file, _) in enumerate(others) if place.parent in file.resolve().parents]
        launched = {n: own for n in near if (own := _as_launched(trace, others[n][1]))}
        if len(launched) > 1:
            launched = {n: own for n, own in launched.items() if _wrote(others[n][1], place)}
        if len(launched) == 1:
            [(owner, trace)] = launched.items()
            joined[owner].append(trace)
            continue
        if len(trace["traced"]) and any(len(others[n][1]["dispatches"]) for n in near):
            trace = trace.with_notes(
                f"The thread trace {place.name} fits no one launch beside it, so it stands apart."
            )
        alone[place.parent].append(trace)
    hosts = [_with_traces(capture, joined[n]) for n, (_, capture) in enumerate(others)]
    return [*hosts, *(_with_traces(first, rest) for first, *rest in alone.values())]


def _place(path: Path) -> Path:
    """What stands in rocprofv3's output folder: the trace's own folder, or its stats CSV."""
    return path.resolve().parent if ".json" in path.suffixes else path.resolve()


def _without_repeats(traces: Sequence[Opened]) -> list[Opened]:
    """A stats CSV repeats its folder, whatever either is now called."""

    def totals(trace: Capture) -> bytes:
        return np.sort(trace["traced"][list(CYCLES)].to_numpy(np.int64), axis=0).tobytes()

    def is_stats(path: Path) -> bool:
        return _place(path).is_file()

    in_folders = {totals(trace) for path, trace in traces if not is_stats(path)}
    return [(p, trace) for p, trace in traces if not (is_stats(p) and totals(trace) in in_folders)]


def _as_launched(trace: Capture, run: Capture) -> Capture | None:
    """The trace with what `run` knows of its kernels, or None if that has no such launch."""
    if trace["traced"].empty or pd.isna(first := trace["traced"]["dispatch_id"].iloc[0]):
        return None
    # A trace of consecutive kernels is named after one of them.
    launches = run["dispatches"][["dispatch_id", "symbol_id"]]
    launches = launches.iloc[np.argsort((launches["dispatch_id"] - first).abs(), kind="stable")]
    known = launches.drop_duplicates("symbol_id").merge(run["symbols"], on="symbol_id")
    known = known.set_index(_spelling(known["name"]))
    known, wanted = known[~known.index.duplicated()], _spelling(trace["symbols"]["name"])
    if not wanted.isin(known.index).all():
        return None
    found = known.loc[wanted].assign(symbol_id=trace["symbols"]["symbol_id"].to_numpy())
    if not (found["dispatch_id"] == first).any():
        return None
    launch_of = found.set_index("symbol_id")["dispatch_id"]
    return trace.replace(
        symbols=found.drop(columns="dispatch_id"),
        **{
            name: trace[name].assign(dispatch_id=trace[name]["symbol_id"].map(launch_of))
            for name in ("traced", "waves", "awaited")
        },
    )


def _spelling(names: "pd.Series[str]") -> "pd.Index[str]":
    """Demanglers differ in their spaces."""
    return pd.Index([str(name).replace(" ", "") for name in names])


def _wrote(run: Capture, place: Path) -> bool:
    """The raw trace's name has the process's id before the agent's."""
    launch, pid = LAUNCH.search(place.name), run["processes"]["pid"].iloc[0]
    if not launch or pd.isna(pid):
        return False
    raw = f"{pid}_{launch['agent']}_shader_engine_*_{launch['dispatch']}.att"
    return any(any(place.parent.rglob(start + raw)) for start in ("", "*_"))


def _with_traces(capture: Capture, traces: Sequence[Capture]) -> Capture:
    if not traces:
        return capture
    process = capture["processes"]["process"].iloc[0]
    parts = {name: [capture[name]] for name in _TABLES}
    unused = {table: _next_id(capture, table) for table in _IDS}
    for trace in traces:
        shifts = {column: unused[table] for table, columns in _IDS.items() for column in columns}
        for name in _TABLES:
            rows = trace[name]
            moved = {column: rows[column] + by for column, by in shifts.items() if column in rows}
            parts[name].append(rows.assign(process=process, **moved))
        unused = {table: first + _next_id(trace, table) for table, first in unused.items()}
    sources = concatenate([each["sources"] for each in (capture, *traces)]).drop_duplicates("file")
    tables = {name: concatenate(own) for name, own in parts.items()}
    notes = (note for trace in traces for note in trace.metadata.notes)
    return capture.replace(**tables, sources=sources).with_notes(*notes)


def _next_id(capture: Capture, table: str) -> int:
    return int(capture[table][_IDS[table][0]].to_numpy().max(initial=-1)) + 1
