"""A Perfetto trace, with the categories of AMD's rocprof-sys."""

import heapq
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.common import Rows, rows_in, take
from rocnb.analysis.host.stacks import stack_spans
from rocnb.analysis.kernels.tables import dispatches
from rocnb.analysis.model.memory import memory
from rocnb.analysis.model.operators import launch_inputs
from rocnb.capture import Capture
from rocnb.capture.columns import cells
from rocnb.formats.common.columns import Integers, groups
from rocnb.formats.common.writing.losses import not_held
from rocnb.formats.perfetto.track_events import Flows, Slices, TraceWriter

_HELD = ("dispatches", "markers", "copies", "api_calls", "counters", "gpu_metrics")
_DEEPEST = 250  # Perfetto counts depth in a byte
_SEARCHED_LANES = 32
_SIZES = [f"{name}_{axis}" for name in ("grid", "workgroup") for axis in "xyz"]
_OF_KERNEL = ["dispatch_id", "correlation_id", "region", "operator", "lds_bytes", *_SIZES]
_OF_MODEL = ["call", "shapes", "dtypes", "module", "phase", "graph"]
_NO_FLOWS = Flows(np.zeros(0, np.intp), np.zeros(0, np.int64))


def write(capture: Capture, path: Path) -> tuple[str, ...]:
    in_order = np.argsort(capture["dispatches"]["start_ns"].to_numpy(), kind="stable")
    inputs = {name: values[in_order] for name, values in launch_inputs(capture).items()}
    kernels = dispatches(capture).rename(columns={"kernel": "name"}).assign(**inputs)
    spans = stack_spans(capture, _DEEPEST + 1)
    stacks = spans[spans["depth"] < _DEEPEST]
    with path.open("wb") as file:
        trace = _Trace(TraceWriter(file), capture)
        calls, *flows = _with_flows(capture["api_calls"], kernels, capture["copies"])
        trace.host(calls, flows[0], stacks)
        trace.device(kernels, *flows[1:])
        trace.counters(kernels)
    notes = not_held(capture, "A Perfetto trace", (*_HELD, "host_samples", "operator_calls"))
    if len(stacks) < len(spans):
        notes += (f"Host stacks are cut below their first {_DEEPEST} frames.",)
    if not capture.metadata.has_timeline:
        notes += ("The times come from several passes: lengths in the trace hold, places do not.",)
    return notes


def _title(capture: Capture, rank: int | None) -> str:
    metadata = capture.metadata
    labels = ("SIMULATED" if metadata.simulated else None, metadata.partial and "PARTIAL")
    parts = (*labels, metadata.name, None if rank is None else f"rank {rank}", metadata.device)
    return " · ".join(filter(None, parts)) or "rocnb"


class _Trace:
    """Each table is written for all processes at once."""

    def __init__(self, writer: TraceWriter, capture: Capture) -> None:
        self._writer, self._capture = writer, capture
        ids, ranks = (cells(capture["processes"][name]) for name in ("process", "rank"))
        self._ranks = dict(zip(ids, ranks, strict=True))
        self._spare_pid = max(ids, default=0) + 1  # Perfetto keeps pid 0 for the idle task
        self._processes: dict[int, int] = {}
        for process in ids:
            self._process(process)
        named = (cells(capture["threads"][name]) for name in ("process", "thread", "name"))
        self._names = {(p, thread): name for p, thread, name in zip(*named, strict=True) if name}
        self._threads: dict[tuple[int, int | None], int] = {}
        writer.describe_tracks()

    def host(self, calls: pd.DataFrame, flows: Flows, stacks: pd.DataFrame) -> None:
        def below_thread(name: str) -> Callable[..., int]:
            return lambda lane, *thread: self._lane(self._thread(*thread), name, lane)

        def of_ranges(lane: int, *thread: Any) -> int:
            overlapping = below_thread("Overlapping ranges")
            return overlapping(lane - 1, *thread) if lane else self._thread(*thread)

        markers = self._capture["markers"]
        markers = markers.assign(instant=markers["kind"] == "mark")
        for category, table, arguments, track, own in (
            ("rocm_marker_api", markers, ["kind", "depth"], of_ranges, _NO_FLOWS),
            ("rocm_hip_api", calls, ["correlation_id"], below_thread("Runtime calls"), flows),
            ("host_stack", stacks, [], below_thread("Sampled stacks"), _NO_FLOWS),
        ):
            self._draw(category, table, ["thread"], track, arguments, own, nest=True)

    def device(self, kernels: pd.DataFrame, to_kernels: Flows, to_copies: Flows) -> None:
        def of_queue(lane: int, process: int, gpu: int | None, queue: int | None) -> int:
            name = f"{_gpu(gpu)} kernels" + ("" if queue is None else f", queue {queue}")
            return self._lane(self._process(process), name, lane)

        def of_copies(lane: int, process: int, gpu: int | None) -> int:
            return self._lane(self._process(process), f"{_gpu(gpu)} copies", lane)

        def of_stream(lane: int, process: int, gpu: int | None, stream: int) -> int:
            return self._lane(self._process(process), f"{_gpu(gpu)} stream {stream}", lane)

        details = [*_OF_KERNEL, *_OF_MODEL]
        self._draw("rocm_kernel_dispatch", kernels, ["gpu", "queue"], of_queue, details, to_kernels)
        details = ["kind", "bytes", "pageable", "correlation_id"]
        copies = self._capture["copies"]
        self._draw("rocm_memory_copy", copies, ["gpu"], of_copies, details, to_copies)
        on_streams = kernels.dropna(subset="stream")
        self._draw("rocm_hip_stream", on_streams, ["gpu", "stream"], of_stream, ["dispatch_id"])

    def counters(self, kernels: pd.DataFrame) -> None:
        """A hardware counter shows a kernel's value while it runs, and 0 after it."""
        capture = self._capture
        parts = [capture["gpu_metrics"]]
        if len(capture["memory_events"]):
            sizes = ["allocated_bytes", "reserved_bytes"]
            used = memory(capture).melt(["process", "gpu", "time_ns"], sizes, "metric")
            parts.append(used.astype({"value": float}))
        if len(capture["counters"]):
            counted = capture["counters"].rename(columns={"counter": "metric"})
            counted = counted.merge(
                kernels[["process", "dispatch_id", "gpu", "start_ns", "end_ns"]]
            )
            ends = counted.assign(time_ns=counted["end_ns"], value=0.0)
            parts = [ends, counted.assign(time_ns=counted["start_ns"]), *parts]
        readings = pd.concat(parts).sort_values("time_ns", kind="stable")
        tracks = np.zeros(len(readings), np.int64)
        keys = (readings[key] for key in ("process", "gpu", "metric"))
        for (process, gpu, metric), rows in groups(*keys):
            name = f"{_gpu(gpu)} {metric}"
            tracks[rows] = self._writer.track(self._process(process), name, counter=True)
        times, values = readings["time_ns"].to_numpy(np.int64), readings["value"].to_numpy(float)
        self._writer.readings(tracks, times, values)

    def _process(self, process: int) -> int:
        if process not in self._processes:
            title = _title(self._capture, self._ranks.get(process))
            self._processes[process] = self._writer.process(process or self._spare_pid, title)
        return self._processes[process]

    def _thread(self, process: int, thread: int | None) -> int:
        if (process, thread) not in self._threads:
            name = self._names.get((process, thread)) or f"Thread {thread or 'unknown'}"
            self._threads[process, thread] = (
                self._writer.thread(process or self._spare_pid, thread, name)
                if thread is not None and 0 < thread < 1 << 31
                else self._writer.track(self._process(process), name)
            )
        return self._threads[process, thread]

    def _lane(self, parent: int, name: str, lane: int) -> int:
        return self._writer.track(parent, f"{name} ({lane + 1})" if lane else name)

    def _draw(
        self,
        category: str,
        table: pd.DataFrame,
        keys: Sequence[str],
        track: Callable[..., int],
        arguments: Sequence[str],
        flows: Flows = _NO_FLOWS,
        nest: bool = False,
    ) -> None:
        """`track` makes one from the number of a lane, its process and its `keys`."""
        if table.empty:
            return
        start, end = (table[edge].to_numpy(np.int64) for edge in ("start_ns", "end_ns"))
        instant = np.asarray(table.get("instant", np.zeros(len(table))), bool)
        depth = [table["depth"].to_numpy(float, na_value=np.inf)] if "depth" in table else []
        order = np.lexsort((*depth, -end, start))
        end = np.where(instant, start, end)
        tracks = np.zeros(len(table), np.int64)
        for key, places in groups(*(table[key].array[order] for key in ("process", *keys))):
            lanes = _lanes(start[order[places]], end[order[places]], nest)
            tracks[places] = np.array([track(lane, *key) for lane in range(lanes.max() + 1)])[lanes]
        details = {name: table[name] for name in arguments}
        slices = Slices(start, end, instant, table["name"], details, flows)
        self._writer.slices(category, slices, order, tracks)


def _with_flows(
    calls: pd.DataFrame, kernels: pd.DataFrame, copies: pd.DataFrame
) -> tuple[pd.DataFrame, Flows, Flows, Flows]:
    """Returns the calls to draw, and the flows that leave them, reach kernels and reach copies."""
    of_kernel, of_copy = (rows_in(calls, work, "correlation_id") for work in (kernels, copies))
    # Where calls were not traced, the moment of a launch is still known.
    untraced = (of_kernel < 0) & kernels["launch_ns"].le(kernels["start_ns"]).to_numpy(
        bool, na_value=False
    )
    of_kernel[untraced] = len(calls) + np.arange(untraced.sum())
    launches = kernels.loc[untraced, ["process", "thread", "correlation_id"]]
    moments = kernels["launch_ns"].array[untraced]
    launches = launches.assign(name="launch", start_ns=moments, end_ns=moments, instant=True)
    calls = pd.concat([calls.assign(instant=False), launches], ignore_index=True)

    def arriving(work: pd.DataFrame, callers: Rows, first_id: int) -> Flows:
        # Where the clocks disagree, Perfetto would draw the arrow backwards.
        later = take(calls["start_ns"], callers) <= work["start_ns"].to_numpy()
        rows = np.flatnonzero(later.to_numpy(bool, na_value=False))
        return Flows(rows, rows + first_id)

    to_kernels, to_copies = (
        arriving(kernels, of_kernel, 1),
        arriving(copies, of_copy, len(kernels) + 1),
    )
    callers = np.append(of_kernel[to_kernels.slices], of_copy[to_copies.slices])
    return calls, Flows(callers, np.append(to_kernels.ids, to_copies.ids)), to_kernels, to_copies


def _gpu(number: int | None) -> str:
    return "GPU ?" if number is None else f"GPU {number}"


def _lanes(starts: Integers, ends: Integers, nest: bool) -> Integers:
    """A track's slices must be apart or nested, so each goes in a lane where it fits."""
    if (starts[1:] >= ends[:-1]).all():
        return np.zeros(len(starts), np.int64)
    lanes = []
    open_ends: list[list[int]] = [[] for _ in range(_SEARCHED_LANES)]
    further: list[tuple[int, int]] = []  # a heap of each one's end and number; these do not nest
    for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
        for lane, own in enumerate(open_ends):
            while own and own[-1] <= start:
                own.pop()
            if not own or (nest and end <= own[-1]):
                lanes.append(lane)
                own.append(end)
                break
        else:
            is_free = further and further[0][0] <= start
            lanes.append(heapq.heappop(further)[1] if is_free else _SEARCHED_LANES + len(further))
            heapq.heappush(further, (end, lanes[-1]))
    return np.array(lanes)
