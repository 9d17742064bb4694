"""A trace's events as tables, one process for each rank."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rocnb.arch import nvidia
from rocnb.capture import Capture, Metadata
from rocnb.capture.arrays import Arrays
from rocnb.capture.columns import matching
from rocnb.capture.compat import as_str, categories
from rocnb.capture.schema import Columns
from rocnb.formats.common import files
from rocnb.formats.common.assemble import Origin, assemble, split_symbols
from rocnb.formats.common.columns import (
    look_up,
    numbered,
    optional_integers,
    pick,
    positions,
    rewrite,
    texts,
)
from rocnb.formats.common.repair.impossible import copy_kind
from rocnb.formats.kineto.callers import by_external_id
from rocnb.formats.kineto.events import Event, Trace, span
from rocnb.formats.kineto.graphs import capture_traces, captured_graphs, is_replay, replays
from rocnb.formats.kineto.merged import split_ranks
from rocnb.formats.kineto.model import Model
from rocnb.formats.kineto.pieces import decode_trace
from rocnb.formats.kineto.sizes import launch_sizes
from rocnb.pytorch.devices import gpu_numbers
from rocnb.pytorch.generated import with_generated_operators
from rocnb.pytorch.graphs import Graph, with_replays

# Before 2022 the categories had other names.
_KINDS = {
    **dict.fromkeys(("kernel", "Kernel"), "kernels"),
    **dict.fromkeys(("gpu_memcpy", "gpu_memset", "Memcpy", "Memset"), "copies"),
    **dict.fromkeys(("cuda_runtime", "cuda_driver", "Runtime"), "calls"),
    **dict.fromkeys(("cpu_op", "Operator"), "operators"),
    "user_annotation": "markers",
    "python_function": "functions",
}
_ELEMENT_BYTES = {
    **dict.fromkeys(("Byte", "Char", "Bool"), 1),
    **dict.fromkeys(("Short", "Half", "BFloat16"), 2),
    **dict.fromkeys(("Int", "Float"), 4),
    **dict.fromkeys(("Long", "Double", "ComplexFloat"), 8),
    "ComplexDouble": 16,
}

Events = defaultdict[str, list[Event]]


class Rank(NamedTuple):
    capture: Capture
    by_agent: bool  # its GPU numbers count the CPUs too


def read(path: Path) -> list[Rank]:
    trace = decode_trace(path)
    is_pytorch = trace.devices or any(event.cat in _KINDS for event in trace.events)
    if not is_pytorch and any(event.ph in "XB" for event in trace.events):
        cause = "it is a Chrome trace, but not PyTorch's."
        raise files.NotRead.of(path, cause, "Open the profiler's own output instead.")
    ranks = split_ranks(trace.events, _KINDS).items() or [(trace.distribution.rank, trace.events)]
    return [_read_rank(path, trace, rank, *_by_kind(events)) for rank, events in ranks]


def _by_kind(every: list[Event]) -> tuple[Events, list[Event]]:
    """Also gives the events that name threads."""
    events: Events = defaultdict(list)
    names = []
    for event in every:
        if event.ph == "X" and event.cat in _KINDS:
            events[_KINDS[event.cat]].append(event)
        elif event.name in ("[memory]", "[OutOfMemory]"):
            events["allocations"].append(event)
        elif event.name == "thread_name":
            names.append(event)
    return events, names


def number_gpus(ranks: Sequence[Rank]) -> list[Capture]:
    """Traces do not say how many CPUs precede the GPUs, so those in use are numbered from 0."""
    agents = [rank.capture.arrays["gpus"]["gpu"] for rank in ranks if rank.by_agent]
    numbers = numbered(np.concatenate(agents)) if agents else {}

    def number(table: Arrays, column: str) -> Any:
        return look_up(numbers, table[column])

    def renumbered(capture: Capture) -> Capture:
        gpus = number(capture.arrays["gpus"], "gpu")
        memory = gpu_numbers(capture.arrays["memory_events"]["gpu"], gpus)
        capture = capture.map_columns("gpus", number)
        return capture.assign("gpus", gpu=gpus).assign("memory_events", gpu=memory)

    return [renumbered(capture) if by_agent else capture for capture, by_agent in ranks]


def _read_rank(
    path: Path, trace: Trace, rank: int | None, events: Events, names: list[Event]
) -> Rank:
    kernels, calls, copies = events["kernels"], events["calls"], events["copies"]
    kernels.sort(key=lambda kernel: kernel.ts)
    model = Model(events)
    api_calls = {
        "name": texts(calls, "name"),
        "thread": _numbers(calls, "tid"),
        "correlation_id": optional_integers(calls, "args.correlation"),
        **span(calls, trace.base_ns),
        **model.python,
    }
    call = positions(api_calls["correlation_id"], optional_integers(kernels, "args.correlation"))
    of_kernel = np.append(model.operator, -1)[call]
    if (call < 0).any():
        of_kernel = np.where(call < 0, by_external_id(kernels, events["operators"]), of_kernel)
    launches = {
        "dispatch_id": np.arange(1, len(kernels) + 1),
        **_on_device(kernels, trace.base_ns),
        **launch_sizes(kernels, calls, call, from_sdk=trace.sdk_version is not None),
        "vgprs": optional_integers(kernels, "args.registers"),
        "bytes": optional_integers(kernels, "args.bytes"),
        "lds_bytes": optional_integers(kernels, "args.shared_memory"),
        **model.origins(call, of_kernel),
        "graph": pd.arrays.BooleanArray(is_replay(calls)[call], (call < 0) & (of_kernel < 0)),
    }
    moved = _on_device(copies, trace.base_ns)
    used = {*numbered(launches["gpu"]), *numbered(moved["gpu"])}
    is_hip = _is_hip(trace, called := categories(api_calls["name"]))
    is_cuda = not is_hip and bool(used) and bool(trace.devices or called)
    vendor = "amd" if is_hip else "nvidia" if is_cuda else None
    by_agent = is_hip and trace.sdk_version is None
    on_host = calls or events["operators"] or events["markers"]
    pids = Counter(event.args.pid_raw or event.pid for event in on_host[:1000])
    pid = next((pid for pid, _ in pids.most_common() if isinstance(pid, int)), None)
    threads = [name for name in names if (name.args.pid_raw or name.pid) == pid]
    threads = [name for name in threads if isinstance(name.tid, int)]
    capture = assemble(
        Metadata("kineto", vendor=vendor),
        Origin(pid, rank, trace.host_name, trace.distribution.world_size, trace.base_ns),
        gpus=_gpus(trace, sorted(used), is_cuda, by_agent),
        threads={"thread": _numbers(threads, "tid"), "name": texts(threads, "args.name")},
        api_calls={**api_calls, "operator": pick(model.operator_names, model.operator)},
        copies={
            **moved,
            "kind": rewrite(moved["name"], copy_kind),
            "bytes": optional_integers(copies, "args.bytes"),
            "pageable": _pageable(moved["name"]),
        },
        markers={
            "name": texts(events["markers"], "name"),
            "kind": "push_pop",
            "thread": _numbers(events["markers"], "tid"),
            **span(events["markers"], trace.base_ns),
        },
        collectives=_collectives(kernels, events["operators"], of_kernel.tolist()),
        operator_calls=model.operator_calls(of_kernel),
        modules=model.modules,
        memory_events=model.memory_events(events["allocations"], trace.base_ns),
        **split_symbols(launches),
    )
    if launched := replays(calls, events["markers"]):
        graphs = captured_graphs(events, model)
        for beside, size in capture_traces(path, rank, launched.values()).items():
            graphs += _graphs_in(beside, size)
        capture = with_replays(capture, graphs, launched)
    return Rank(with_generated_operators(capture), by_agent)


def _graphs_in(path: Path, size: int | None) -> list[Graph]:
    with files.reading(path):
        events, _ = _by_kind(decode_trace(path).events)
        return captured_graphs(events, Model(events), size)


def _on_device(events: list[Event], base_ns: int) -> dict[str, Any]:
    return {
        "name": texts(events, "name"),
        "gpu": _numbers(events, "args.device", otherwise="pid"),
        "stream": _numbers(events, "args.stream", otherwise="tid"),
        "correlation_id": optional_integers(events, "args.correlation"),
        **span(events, base_ns),
    }


def _numbers(events: list[Event], field: str, otherwise: str | None = None) -> Any:
    """Ids, which old traces write as text such as "stream 7"."""
    try:
        ids = optional_integers(events, field)
    except (ValueError, TypeError, OverflowError):
        words = as_str(pd.Series(texts(events, field)))
        ids = words.str.extract(r"(\d{1,18})$")[0].astype("Int64").array
    return ids.fillna(_numbers(events, otherwise)) if otherwise and ids.isna().any() else ids


def _pageable(names: Any) -> Any:
    """AMD's traces say only "Host"."""
    pageable, pinned = (matching(names, word) for word in ("Pageable", "Pinned"))
    return pd.arrays.BooleanArray(pageable, ~(pageable | pinned))


def _is_hip(trace: Trace, calls: Sequence[str]) -> bool:
    return bool(
        trace.hip_runtime_version
        or any(name.startswith("hip") for name in calls)
        or any(device.wave_size == 64 or "AMD" in device.name for device in trace.devices)
    )


def _gpus(trace: Trace, used: list[int], is_cuda: bool, by_agent: bool) -> Columns:
    devices = {device.id: device for device in trace.devices}
    if by_agent:
        # An agent's number does not say which device it is, which matters only if they differ.
        alike = len({(device.name, device.compute_units) for device in trace.devices}) == 1
        devices = dict.fromkeys(used, trace.devices[0]) if alike else {}
    rows = [devices.get(gpu) for gpu in used]
    return {
        "gpu": used,
        "name": [(row and row.name) or None for row in rows],
        "arch": [
            nvidia.target(row.major, row.minor) if row and row.major and is_cuda else None
            for row in rows
        ],
        "compute_units": [row and row.compute_units for row in rows],
        "wave_size": [row and row.wave_size for row in rows],
    }


def _collectives(kernels: list[Event], operators: list[Event], operator: list[int]) -> Columns:
    """The details are on the kernel, or in older traces only on its operator."""
    rows = []
    for index, kernel in enumerate(kernels):
        about = kernel.args
        if about.collective is None and operator[index] >= 0 and "ccl" in kernel.name:
            about = operators[operator[index]].args
        if about.collective is None:
            continue
        elements = max(about.elements_in or 0, about.elements_out or 0)
        width = 1 if str(about.dtype).startswith("Float8") else _ELEMENT_BYTES.get(about.dtype, 0)
        group = None if about.group is None else str(about.group)
        rows.append(
            (index + 1, str(about.collective), group, about.group_size, elements * width or None)
        )
    names = ("dispatch_id", "name", "group", "group_size", "bytes")
    return {name: [row[index] for row in rows] for index, name in enumerate(names)}
