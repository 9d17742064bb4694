"""The columns of each raw table. Lower-case types are required; the others may be missing.

Ids are unique only within a `process`. Times are nanoseconds on that process's clock.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rocnb.capture.compat import STR

TEXT = "category"

SCHEMA: dict[str, dict[str, str]] = {
    # `process` is the pid, unless two merged processes had the same one.
    "processes": {
        "process": "int32",
        "pid": "Int64",
        "rank": "Int32",
        "world_size": "Int32",
        "host": TEXT,
        # When it was recorded. `merge` fills these, since the metadata then spans all processes.
        "start_ns": "Int64",
        "end_ns": "Int64",
    },
    "threads": {"process": "int32", "thread": "int64", "name": TEXT},
    "gpus": {
        "process": "int32",
        "gpu": "int16",
        "name": TEXT,
        "arch": TEXT,
        "bus_address": TEXT,
        "compute_units": "Int32",
        "simds_per_cu": "Int32",
        "waves_per_simd": "Int32",
        "wave_size": "Int32",
        "lds_bytes": "Int32",
        "clock_mhz": "Int32",
        "xcds": "Int32",
        "shader_engines": "Int32",
    },
    # One row for each loaded copy of a kernel. Equal `code_hash` and `name` mean the same code.
    "symbols": {
        "process": "int32",
        "symbol_id": "int32",
        "name": TEXT,
        "code_object_id": "Int32",
        "code_hash": TEXT,
        "offset": "Int64",  # of the first instruction
        "vgprs": "Int32",
        "agprs": "Int32",
        "sgprs": "Int32",
        "lds_bytes": "Int32",
        "scratch_bytes": "Int32",
        "spills": "Int32",
    },
    "dispatches": {
        "process": "int32",
        "dispatch_id": "int64",
        "symbol_id": "Int32",
        "gpu": "Int16",
        "queue": "Int32",
        "stream": "Int32",
        "thread": "Int64",
        "correlation_id": "Int64",  # shared with the launching row of `api_calls`
        "launch_ns": "Int64",
        "start_ns": "int64",
        "end_ns": "int64",
        "grid_x": "UInt32",  # in work-items
        "grid_y": "UInt32",
        "grid_z": "UInt32",
        "workgroup_x": "UInt16",
        "workgroup_y": "UInt16",
        "workgroup_z": "UInt16",
        "lds_bytes": "Int32",  # static and dynamic
        "scratch_bytes": "Int32",
        "operator": TEXT,
        "python_file": TEXT,
        "python_line": "Int32",
    },
    # Exact totals of the launches that came after the memory budget was spent.
    "overflow": {
        "process": "int32",
        "symbol_id": "Int32",
        "gpu": "Int16",
        "calls": "int64",
        "total_ns": "int64",
        "min_ns": "int64",
        "max_ns": "int64",
    },
    # Which collective a dispatch performs, where the capture says so.
    "collectives": {
        "process": "int32",
        "dispatch_id": "int64",
        "name": TEXT,
        "group": TEXT,
        "group_size": "Int32",
        "bytes": "Int64",
    },
    "markers": {
        "process": "int32",
        "name": TEXT,
        "kind": TEXT,  # mark, push_pop or start_stop
        "thread": "Int64",
        "depth": "Int32",
        "start_ns": "int64",
        "end_ns": "int64",
    },
    "copies": {
        "process": "int32",
        "name": TEXT,
        # host_to_device, device_to_host, device_to_device, host_to_host or fill
        "kind": TEXT,
        "gpu": "Int16",
        "stream": "Int32",
        "correlation_id": "Int64",
        "start_ns": "int64",
        "end_ns": "int64",
        "bytes": "Int64",
    },
    "api_calls": {
        "process": "int32",
        "name": TEXT,
        "thread": "Int64",
        "correlation_id": "Int64",
        "start_ns": "int64",
        "end_ns": "int64",
        "operator": TEXT,
        "python_file": TEXT,
        "python_line": "Int32",
    },
    # `symbol_id` is set only where the kernel is listed whole, which blame needs.
    "listing": {
        "process": "int32",
        "instruction_id": "int32",
        "symbol_id": "Int32",
        "code_object_id": "Int32",
        "offset": "Int64",
        "instruction": TEXT,
        "file": TEXT,  # the user's frame
        "line": "Int32",
        "frames": TEXT,  # every inlined frame, innermost first: "a.h:308 -> app.cpp:36"
    },
    # A row stands for `count` equal samples.
    "samples": {
        "process": "int32",
        "dispatch_id": "Int64",
        "symbol_id": "Int32",
        "instruction_id": "Int32",
        "issued": "boolean",  # missing for host-trap samples
        "reason": TEXT,  # such as WAITCNT; only where `issued` is false
        "instruction_type": TEXT,
        "pipes_issuing": "UInt16",  # one bit for each of PIPES
        "pipes_stalled": "UInt16",
        "count": "int32",
    },
    # `cell` is the execution count of a notebook cell, and is missing for a file on disk.
    "sources": {"file": TEXT, "cell": "Int32", "text": TEXT},
    # One row for each dispatch and counter, summed over hardware instances.
    "counters": {"process": "int32", "dispatch_id": "int64", "counter": TEXT, "value": "float64"},
    # Metrics that the capture's own tool worked out, where it kept no counters.
    "stored_metrics": {
        "process": "int32",
        "symbol_id": "Int32",
        "metric_id": TEXT,
        "table": TEXT,
        "metric": TEXT,
        "value": "Float64",
        "unit": TEXT,
        "peak": "Float64",
        "percent": "Float64",
    },
    "gpu_metrics": {
        "process": "int32",
        "gpu": "Int16",
        "time_ns": "int64",
        "metric": TEXT,  # busy_percent, memory_bytes, power_watts or temperature_celsius
        "value": "float64",
    },
    # When nothing was recorded, because of a pause or of `--regions`.
    "pauses": {"process": "int32", "start_ns": "int64", "end_ns": "int64"},
    # Sampled host stacks, as a tree. A frame's parent is its caller, and has a smaller id.
    "host_frames": {
        "process": "int32",
        "frame_id": "int32",
        "parent_id": "Int32",
        "function": TEXT,
        "file": TEXT,  # a source file, or else the binary
        "line": "Int32",
    },
    # A row stands for `count` samples in a row that found the thread in the same frame.
    "host_samples": {
        "process": "int32",
        "thread": "int64",
        "frame_id": "int32",  # the innermost
        "start_ns": "int64",
        "end_ns": "int64",
        "count": "int32",
        "time_ns": "int64",  # of the wall or CPU clock, whichever was sampled
    },
    # Glances at the threads that launch GPU work, which name the lines behind idle time.
    "host_lines": {
        "process": "int32",
        "thread": "int64",
        "start_ns": "int64",  # the glance before
        "end_ns": "int64",
        "python_file": TEXT,
        "python_line": "Int32",
        "compiling": "bool",
    },
    # Exact counts and times, as a tree for each thread. A parent has the smaller id.
    "calls": {
        "process": "int32",
        "thread": "int64",
        "call_id": "int32",
        "parent_id": "Int32",
        "function": TEXT,
        "file": TEXT,
        "line": "Int32",
        "count": "int64",
        "total_ns": "int64",
    },
    # Attempts that found a lock taken, for each thread, lock and caller.
    "lock_waits": {
        "process": "int32",
        "thread": "int64",
        "address": "Int64",
        "lock": TEXT,  # its variable, if it is a global one
        "function": TEXT,  # such as pthread_mutex_lock
        "caller": TEXT,
        "file": TEXT,
        "line": "Int32",
        "count": "int64",
        "wait_ns": "int64",
        "max_ns": "int64",
    },
    # What the profiler added to `profiled_ns`: one measured row, or an estimate for each event.
    "overhead": {
        "event": TEXT,
        "count": "Int64",
        "added_ns": "int64",
        "profiled_ns": "int64",
        "estimated": "bool",
    },
    # What is left of a process that was reduced on a cluster: see analysis/ranks/summary.py.
    "rank_totals": {
        "process": "int32",
        "span_ns": "int64",
        "idle_ns": "Int64",  # missing where launches were left out
        "copy_ns": "int64",
    },
    "rank_kernels": {
        "process": "int32",
        "name": TEXT,
        "calls": "int64",
        "total_ns": "int64",
        "work_items": "Float64",
    },
    "rank_steps": {
        "process": "int32",
        "step": TEXT,
        "launches": "int64",
        "kernel_ns": "int64",
        "collective_ns": "int64",
        "host_ns": "Int64",
    },
    "rank_collectives": {
        "process": "int32",
        "gpu": "Int16",
        "step": TEXT,
        "name": TEXT,
        "group": TEXT,
        "group_size": "Int32",
        "bytes": "Int64",
        "duration_ns": "int64",
    },
}

PIPES = (
    "valu",
    "matrix",
    "lds",
    "lds_direct",
    "scalar",
    "vmem_tex",
    "flat",
    "exp",
    "misc",
    "brmsg",
)

Columns = Mapping[str, Any] | pd.DataFrame


def conform(table: str, columns: Columns) -> pd.DataFrame:
    """Give `columns` the table's types and order. Scalars repeat; absent columns are missing."""
    declared = SCHEMA[table]
    given = {str(name): values for name, values in columns.items()}
    if unknown := given.keys() - declared.keys():
        raise KeyError(f"{table} has no column {sorted(unknown)}")
    rows = max(
        (len(values) for values in given.values() if not pd.api.types.is_scalar(values)), default=0
    )
    return pd.DataFrame(
        {name: _column(given.get(name), dtype, rows) for name, dtype in declared.items()},
        copy=False,
    )


def _column(values: Any, dtype: str, rows: int) -> Any:
    if pd.api.types.is_scalar(values):
        if rows == 0:
            return _column([], dtype, 0)
        return _column([values], dtype, 1).repeat(rows)
    if isinstance(values, pd.Series | pd.Index):
        values = values.array
    if dtype == TEXT:
        if isinstance(values, pd.Categorical) and _is_text(values.categories):
            return values
        text = pd.Categorical(values)
        return pd.Categorical.from_codes(text.codes, text.categories.astype("str"), validate=False)
    if dtype.islower() and dtype != "boolean":
        return np.asarray(values, dtype=dtype)
    return pd.array(values, dtype=dtype, copy=False)


def _is_text(categories: "pd.Index[Any]") -> bool:
    return categories.dtype == STR and categories.inferred_type in ("string", "empty")
