"""rocprofv3's JSON: `*_results.json`."""

from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rocnb.arch.registers import correct_registers
from rocnb.capture import Capture, Metadata
from rocnb.capture.schema import Columns
from rocnb.formats.common import files
from rocnb.formats.common.allocations import address_of, memory_events
from rocnb.formats.common.assemble import Origin, assemble, left_out
from rocnb.formats.common.columns import (
    as_text,
    encode,
    integer_columns,
    integers,
    pick,
    positions,
    rewrite,
    rows_of,
    texts,
)
from rocnb.formats.common.repair.impossible import copy_kind
from rocnb.formats.rocprofv3.common import Gpus, marker_kind, symbol_table
from rocnb.formats.rocprofv3.disassembly import read_disassembly
from rocnb.formats.rocprofv3.records import Call, Dispatch, Process, Results, Strings, Timed
from rocnb.formats.rocprofv3.samples import sample_tables


def read(path: Path) -> list[Capture]:
    processes = files.decode_json(path, Results).processes or [Process()]
    return [_read_process(path, process) for process in processes]


def _read_process(path: Path, process: Process) -> Capture:
    buffers, strings, about = process.buffer_records, process.strings, process.metadata
    gpus = Gpus(process.agents)
    dispatches = _dispatches(_launches(process), gpus)
    # Most symbols never run. Id 0 is a placeholder, named "0".
    launched = set(dispatches["symbol_id"].dropna().unique().tolist())
    symbols = [s for s in process.kernel_symbols if s.kernel_id in launched]
    symbols = [s for s in symbols if s.kernel_id or s.formatted_kernel_name not in ("", "0")]
    objects = {loaded.code_object_id: loaded for loaded in process.code_objects}
    sampled = bool(buffers.pc_sample_stochastic or buffers.pc_sample_host_trap)
    tables: dict[str, Columns] = {}
    if sampled:
        whole = read_disassembly(path, about.pid, symbols, objects)
        tables |= sample_tables(buffers, strings, dispatches, whole)
    if process.callback_records.counter_collection:
        tables["counters"] = _counters(process)
    if buffers.hip_api:
        tables["api_calls"] = {
            "name": _names(buffers.hip_api, strings),
            **_timed(buffers.hip_api, thread="thread_id"),
        }
    if buffers.marker_api:
        tables["markers"] = _markers(buffers.marker_api, strings)
    if buffers.memory_copy:
        tables["copies"] = _copies(process, gpus)
    if blocks := buffers.memory_allocation:
        own = _timed(blocks, agent="agent_id.handle", size="allocation_size")
        addresses = [address_of(block.address) for block in blocks]
        tables["memory_events"] = memory_events(
            own["end_ns"], gpus.of(own["agent"]), addresses, own["size"]
        )
    unread = {
        "HSA calls": buffers.hsa_api,
        "RCCL calls": buffers.rccl_api,
    }
    metadata = Metadata(
        "rocprofv3-json",
        vendor="amd",
        sampling_method="stochastic" if buffers.pc_sample_stochastic else None,
        sampling_interval=about.config.pc_sampling_interval if sampled else None,
        machine=gpus.machine(dispatches["gpu"]) if "counters" in tables else {},
        notes=left_out(unread),
    )
    capture = assemble(
        metadata,
        Origin(about.pid, host=about.node.hostname),
        gpus=gpus.table(),
        symbols=symbol_table(symbols, objects),
        dispatches=dispatches,
        **tables,
    )
    return correct_registers(capture)


def _launches(process: Process) -> list[Dispatch]:
    """Counter records repeat the kernel trace, or stand in for it."""
    traced = process.buffer_records.kernel_dispatch
    if not process.callback_records.counter_collection:
        return traced
    seen = set(map(attrgetter("dispatch_info.dispatch_id"), traced))
    counted = {}
    for collection in process.callback_records.counter_collection:
        dispatch = collection.dispatch_data
        dispatch.thread_id = collection.thread_id
        counted[dispatch.dispatch_info.dispatch_id, dispatch.start_timestamp] = dispatch
    return traced + [dispatch for (number, _), dispatch in counted.items() if number not in seen]


def _timed(records: Sequence[Timed], **more: str) -> dict[str, Any]:
    return integer_columns(
        records,
        correlation_id="correlation_id.internal",
        start_ns="start_timestamp",
        end_ns="end_timestamp",
        **more,
    )


def _dispatches(records: list[Dispatch], gpus: Gpus) -> dict[str, Any]:
    of_info = {
        "dispatch_id": "dispatch_id",
        "symbol_id": "kernel_id",
        "gpu": "agent_id.handle",
        "queue": "queue_id.handle",
        "lds_bytes": "group_segment_size",
        "scratch_bytes": "private_segment_size",
        **{f"{n}_{axis}": f"{n}_size.{axis}" for n in ("grid", "workgroup") for axis in "xyz"},
    }
    fields = {name: f"dispatch_info.{field}" for name, field in of_info.items()}
    columns = _timed(records, thread="thread_id", stream="stream_id.handle", **fields)
    return {**columns, "gpu": gpus.of(columns["gpu"])}


def _names(calls: Sequence[Call], strings: Strings) -> Any:
    known = {
        (kind, operation): name
        for kind, table in enumerate(strings.buffer_records)
        for operation, name in enumerate(table.operations)
    }
    codes, pairs = encode(map(attrgetter("kind", "operation"), calls))
    return as_text(map(known.get, pairs)).take(codes)


def _markers(calls: list[Call], strings: Strings) -> Columns:
    columns = _timed(calls, thread="thread_id")
    operations = _names(calls, strings)
    message = positions(integers(strings.marker_api, "key"), columns["correlation_id"])
    columns["thread"][columns["thread"] == 0] = None
    columns["name"] = pick(texts(strings.marker_api, "value"), message)
    columns["kind"] = rewrite(operations, marker_kind)
    return rows_of(columns, ~columns["kind"].isna() | operations.isna())


def _copies(process: Process, gpus: Gpus) -> dict[str, Any]:
    copies = process.buffer_records.memory_copy
    sides = integer_columns(copies, source="src_agent_id.handle", target="dst_agent_id.handle")
    names = _names(copies, process.strings)
    return {
        **_timed(copies, stream="stream_id.handle", bytes="bytes"),
        "name": names,
        "kind": rewrite(names, copy_kind),
        "gpu": gpus.of_copies(sides["source"], sides["target"]),
    }


def _counters(process: Process) -> pd.DataFrame:
    """A counter has one reading for each hardware instance, in each pass that read it."""
    collections = process.callback_records.counter_collection
    readings = [reading for collection in collections for reading in collection.records]
    names = {counter.id.handle: counter.name for counter in process.counters}
    codes, handles = encode(map(attrgetter("counter_id.handle"), readings))
    passes = np.arange(len(collections)).repeat([len(each.records) for each in collections])
    table = pd.DataFrame(
        {
            "pass": passes,
            "dispatch_id": integers(collections, "dispatch_data.dispatch_info.dispatch_id")[passes],
            "counter": as_text(names.get(h, f"counter {h}") for h in handles).take(codes),
            "value": np.fromiter(map(attrgetter("value"), readings), np.float64, len(readings)),
        }
    )
    totals = table.groupby(["dispatch_id", "counter", "pass"], as_index=False, observed=True).sum()
    return totals.drop(columns="pass")
