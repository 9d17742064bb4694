"""A Perfetto trace, with the categories of AMD's rocprof-sys."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.host.stacks import stack_spans
from rocnb.analysis.kernels.tables import dispatches
from rocnb.analysis.model.memory import memory
from rocnb.analysis.model.operators import launch_inputs
from rocnb.capture import Capture
from rocnb.formats.common.columns import positions
from rocnb.formats.common.losses import not_held
from rocnb.formats.common.sql import by_process, cells
from rocnb.formats.perfetto.track_events import Slice, TraceWriter

_HELD = ("dispatches", "markers", "copies", "api_calls", "counters", "gpu_metrics")
_DEEPEST = 250  # Perfetto counts depth in a byte
_SIZES = [f"{name}_{axis}" for name in ("grid", "workgroup") for axis in "xyz"]
_OF_KERNEL = ["dispatch_id", "correlation_id", "region", "operator", "lds_bytes", *_SIZES]
_OF_MODEL = ["call", "shapes", "dtypes", "module", "phase", "graph"]


def write(capture: Capture, path: Path) -> tuple[str, ...]:
    tables = {name: capture[name] for name in (*_HELD, "threads")}
    tables["dispatches"] = dispatches(capture).rename(columns={"kernel": "name"})
    in_order = np.argsort(capture["dispatches"]["start_ns"].to_numpy(), kind="stable")
    inputs = {name: values[in_order] for name, values in launch_inputs(capture).items()}
    tables["dispatches"] = tables["dispatches"].assign(**inputs)
    if len(capture["memory_events"]):
        sizes = ["allocated_bytes", "reserved_bytes"]
        used = memory(capture).melt(["process", "gpu", "time_ns"], sizes, "metric")
        tables["gpu_metrics"] = pd.concat([tables["gpu_metrics"], used.astype({"value": float})])
    spans = stack_spans(capture, _DEEPEST + 1)
    tables["stacks"] = spans[spans["depth"] < _DEEPEST]
    flows, tables_of = itertools.count(1), by_process(tables)
    with path.open("wb") as file:
        trace = TraceWriter(file)
        for _, about in capture["processes"].astype(object).iterrows():
            # Perfetto keeps pid 0 for the idle task.
            pid = about["process"] or int(capture["processes"]["process"].max()) + 1
            _Process(trace, pid, _title(capture, about), tables_of(about["process"])).write(flows)
    notes = not_held(capture, "A Perfetto trace", (*_HELD, "host_samples", "operator_calls"))
    if len(tables["stacks"]) < len(spans):
        notes += (f"Host stacks are cut below their first {_DEEPEST} frames.",)
    if not capture.metadata.has_timeline:
        notes += ("The times come from several passes: lengths in the trace hold, places do not.",)
    return notes


def _title(capture: Capture, about: "pd.Series[Any]") -> str:
    metadata = capture.metadata
    rank = None if pd.isna(about["rank"]) else f"rank {about['rank']}"
    labels = ("SIMULATED" if metadata.simulated else None, metadata.partial and "PARTIAL")
    parts = (*labels, metadata.name, rank, metadata.device)
    return " · ".join(filter(None, parts)) or "rocnb"


class _Process:
    def __init__(
        self, trace: TraceWriter, pid: int, title: str, tables: dict[str, pd.DataFrame]
    ) -> None:
        self._trace, self._pid, self._tables = trace, pid, tables
        self._track = trace.process(pid, title)
        self._threads: dict[int | None, int] = {}

    def write(self, flows: Iterator[int]) -> None:
        calls = self._tables["api_calls"].assign(instant=False)
        kernels, copies = self._tables["dispatches"], self._tables["copies"]
        # Where calls were not traced, the moment of a launch is still known.
        untraced = kernels[
            (positions(calls["correlation_id"], kernels["correlation_id"]) < 0)
            & (kernels["launch_ns"] <= kernels["start_ns"]).fillna(False)
        ]
        leaving: defaultdict[int, list[int]] = defaultdict(list)
        kernels, copies = (_with_flows(rows, calls, flows, leaving) for rows in (kernels, copies))
        calls["flows"] = pd.Series(
            [leaving.get(n, ()) for n in range(len(calls))], calls.index, object
        )
        own = pd.Series([(next(flows),) for _ in untraced.index], untraced.index, object)
        kernels.loc[own.index, "flows"] = own
        launches = untraced[["thread", "correlation_id"]].assign(
            name="launch",
            start_ns=untraced["launch_ns"],
            end_ns=untraced["launch_ns"],
            instant=True,
            flows=own,
        )
        self._host(pd.concat([calls, launches], ignore_index=True))
        self._device(kernels, copies)
        self._counters(kernels)

    def _host(self, calls: pd.DataFrame) -> None:
        markers = self._tables["markers"]
        markers = markers.assign(instant=markers["kind"] == "mark")
        for (thread,), rows in _groups(markers, "thread"):
            first, *others = _lanes(_slices(rows, ["kind", "depth"]), nest=True)
            self._trace.slices(self._thread(thread), "rocm_marker_api", first)
            self._draw(self._thread(thread), "Overlapping ranges", "rocm_marker_api", others)
        for (thread,), rows in _groups(calls, "thread"):
            lanes = _lanes(_slices(rows, ["correlation_id"]), nest=True)
            self._draw(self._thread(thread), "Runtime calls", "rocm_hip_api", lanes)
        for (thread,), rows in _groups(self._tables["stacks"], "thread"):
            lanes = _lanes(_slices(rows, []), nest=True)
            self._draw(self._thread(thread), "Sampled stacks", "host_stack", lanes)

    def _device(self, kernels: pd.DataFrame, copies: pd.DataFrame) -> None:
        details = [*_OF_KERNEL, *(name for name in _OF_MODEL if kernels[name].notna().any())]
        for (gpu, queue), rows in _groups(kernels, "gpu", "queue"):
            name = f"{_gpu(gpu)} kernels" + ("" if queue is None else f", queue {queue}")
            self._draw(self._track, name, "rocm_kernel_dispatch", _lanes(_slices(rows, details)))
        for (gpu,), rows in _groups(copies, "gpu"):
            lanes = _lanes(_slices(rows, ["kind", "bytes", "pageable", "correlation_id"]))
            self._draw(self._track, f"{_gpu(gpu)} copies", "rocm_memory_copy", lanes)
        on_streams = kernels.dropna(subset="stream").drop(columns="flows")
        for (gpu, stream), rows in _groups(on_streams, "gpu", "stream"):
            lanes = _lanes(_slices(rows, ["dispatch_id"]))
            self._draw(self._track, f"{_gpu(gpu)} stream {stream}", "rocm_hip_stream", lanes)

    def _counters(self, kernels: pd.DataFrame) -> None:
        """A hardware counter shows a kernel's value while it runs, and 0 after it."""
        if self._tables["counters"].empty and self._tables["gpu_metrics"].empty:
            return
        counted = self._tables["counters"].rename(columns={"counter": "metric"})
        counted = counted.merge(kernels[["dispatch_id", "gpu", "start_ns", "end_ns"]])
        readings = pd.concat(
            [
                counted.assign(time_ns=counted["end_ns"], value=0.0),
                counted.assign(time_ns=counted["start_ns"]),
                self._tables["gpu_metrics"],
            ]
        )
        for (gpu, metric), rows in _groups(
            readings.sort_values("time_ns", kind="stable"), "gpu", "metric"
        ):
            track = self._trace.track(self._track, f"{_gpu(gpu)} {metric}", counter=True)
            self._trace.readings(
                track, zip(rows["time_ns"].tolist(), rows["value"].tolist(), strict=True)
            )

    def _thread(self, thread: int | None) -> int:
        if thread not in self._threads:
            named = self._tables["threads"]
            names = named.loc[named["thread"] == thread, "name"].dropna().tolist()
            name = names[-1] if names else f"Thread {thread or 'unknown'}"
            self._threads[thread] = (
                self._trace.thread(self._pid, thread, name)
                if thread is not None and 0 < thread < 1 << 31
                else self._trace.track(self._track, name)
            )
        return self._threads[thread]

    def _draw(self, parent: int, name: str, category: str, lanes: list[list[Slice]]) -> None:
        for number, lane in enumerate(lanes, start=1):
            track = self._trace.track(parent, name if number == 1 else f"{name} ({number})")
            self._trace.slices(track, category, lane)


def _with_flows(
    rows: pd.DataFrame,
    calls: pd.DataFrame,
    flows: Iterator[int],
    leaving: defaultdict[int, list[int]],
) -> pd.DataFrame:
    """A flow for each row whose call is known. A graph launch starts many."""
    began = calls["start_ns"].tolist()
    callers = positions(calls["correlation_id"], rows["correlation_id"]).tolist()
    arriving: list[tuple[int, ...]] = []
    for call, start in zip(callers, rows["start_ns"].tolist(), strict=True):
        # Where the clocks disagree, Perfetto would draw the arrow backwards.
        arriving.append((next(flows),) if call >= 0 and began[call] <= start else ())
        leaving[call] += arriving[-1]
    return rows.assign(flows=pd.Series(arriving, rows.index, object))


def _groups(rows: pd.DataFrame, *keys: str) -> Iterator[tuple[list[Any], pd.DataFrame]]:
    for values, group in rows.groupby(list(keys), dropna=False, observed=True) if len(rows) else ():
        yield cells(values), group


def _gpu(number: int | None) -> str:
    return "GPU ?" if number is None else f"GPU {number}"


def _slices(rows: pd.DataFrame, arguments: Sequence[str]) -> Iterator[Slice]:
    outer_first = [key for key in ("start_ns", "end_ns", "depth") if key in rows]
    rows = rows.sort_values(outer_first, ascending=[key != "end_ns" for key in outer_first])
    none = [()] * len(rows)
    for start, end, instant, name, flows, *values in zip(
        cells(rows["start_ns"]),
        cells(rows["end_ns"]),
        rows.get("instant", none),
        cells(rows["name"]),
        rows.get("flows", none),
        *(cells(rows[argument]) for argument in arguments),
        strict=True,
    ):
        details = dict(zip(arguments, values, strict=True))
        yield Slice(start, None if instant else end, name or "(unknown)", details, flows)


def _lanes(slices: Iterator[Slice], *, nest: bool = False) -> list[list[Slice]]:
    """A track's slices must be apart or nested, so each goes in the first lane where it fits."""
    lanes: list[list[Slice]] = []
    open_ends: list[list[int]] = []
    for each in slices:
        end = each.start if each.end is None else each.end
        for lane, ends in zip(lanes, open_ends, strict=True):
            while ends and ends[-1] <= each.start:
                ends.pop()
            if not ends or (nest and end <= ends[-1]):
                lane.append(each)
                ends.append(end)
                break
        else:
            lanes.append([each])
            open_ends.append([end])
    return lanes
