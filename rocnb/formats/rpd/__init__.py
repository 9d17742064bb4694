"""rocmProfileData's SQLite files (`.rpd`), whose tables only look like rocpd's."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rocnb.capture import Capture, Metadata
from rocnb.formats.common.assemble import Origin, assemble, split_symbols
from rocnb.formats.common.columns import look_up, numbered, pick, positions, rewrite, strings_at
from rocnb.formats.common.database import Database, open_database
from rocnb.formats.common.repair.impossible import copy_kind
from rocnb.formats.format import Claim, Clues, Format, Reader
from rocnb.formats.kineto.sizes import IN_WORK_ITEMS

OPERATIONS = "rocpd_op"
_KERNELS = ("KernelExecution", "Kernel", "Task", "KERNEL_DISPATCH")
_RUNTIME_CALL = re.compile(r"(__)?(hip|cuda|cu)[A-Z]")  # the tracer also times itself
_SHARED = ["gpu", "correlation_id", "start_ns", "end_ns"]


def read(path: Path) -> list[Capture]:
    with open_database(path) as database:
        strings = _strings(database, "rocpd_string")
        # From schema 3, arguments have a table of their own.
        arguments = "rocpd_ustring" if "rocpd_ustring" in database.tables else "rocpd_string"
        calls = database.frame(
            'SELECT id AS correlation_id, pid, tid AS thread, start AS start_ns, "end" AS end_ns,'
            f" apiName_id AS name, args_id FROM {database.table('rocpd_api')}"
        )
        calls["name"] = strings_at(strings, calls["name"])
        labels = calls.pop("args_id").where(calls["name"] == "UserMarker")
        calls["label"] = strings_at(_strings(database, arguments), labels)
        operations = _operations(database, strings, calls)
        readings, notes = _readings(database, operations["gpu"].nunique())
    pids = calls["pid"].dropna().unique().tolist()
    if len(pids) == 1:
        operations["pid"] = pids[0]
    elif not pids or operations["pid"].isna().any():
        pids.append(None)
    return [
        _read_process(
            pid, _of(operations, pid), _of(calls, pid), readings if n == 0 else {}
        ).with_notes(*notes)
        for n, pid in enumerate(pids)
    ]


def _of(table: pd.DataFrame, pid: int | None) -> pd.DataFrame:
    own = table["pid"].isna() if pid is None else table["pid"] == pid
    return table[own].drop(columns="pid")


def _read_process(
    pid: int | None, operations: pd.DataFrame, calls: pd.DataFrame, readings: Any
) -> Capture:
    kernels = operations[operations["type"].isin(_KERNELS)]
    copies = operations[operations["type"].str.contains("(?i)copy|memcpy|fill|memset", na=False)]
    markers = calls[calls["name"] == "UserMarker"]
    runtime = calls[calls["name"].str.match(_RUNTIME_CALL.pattern, na=False)]
    from_cuda = runtime["name"].str.startswith("cu").any()
    return assemble(
        Metadata("rpd", vendor="nvidia" if from_cuda else "amd"),
        Origin(pid),
        gpus={"gpu": list(numbered(operations["gpu"]))},
        copies=copies[[*_SHARED, "bytes"]].assign(
            name=copies["type"], kind=rewrite(copies["type"], copy_kind), stream=copies["queue"]
        ),
        api_calls=runtime.drop(columns="label"),
        markers=markers[["thread", "start_ns", "end_ns"]].assign(
            name=markers["label"],
            kind=np.where(markers["start_ns"] == markers["end_ns"], "mark", "push_pop"),
        ),
        gpu_metrics=readings,
        **split_symbols(kernels.drop(columns=["type", "bytes"]).assign(stream=kernels["queue"])),
    )


def _strings(database: Database, table: str) -> pd.DataFrame:
    return database.frame(f"SELECT id, string FROM {database.table(table)}")


def _operations(database: Database, strings: pd.DataFrame, calls: pd.DataFrame) -> pd.DataFrame:
    sizes = ", ".join(
        f"nullif(nullif(K.{name}{axis}, ''), 0) AS {name}_{axis}"
        for name in ("grid", "workgroup")
        for axis in "xyz"
    )
    table = database.frame(
        "SELECT O.id AS dispatch_id, O.gpuId AS gpu, O.queueId AS queue, O.start AS start_ns,"
        ' O."end" AS end_ns, O.description_id AS name, O.opType_id AS type,'
        f" L.api_id AS correlation_id, nullif(C.size, '') AS bytes, {sizes}"
        f" FROM {database.table(OPERATIONS)} O"
        f" LEFT JOIN {database.table('rocpd_api_ops')} L ON L.op_id = O.id"
        f" LEFT JOIN {database.table('rocpd_kernelapi')} K ON K.api_ptr_id = L.api_id"
        f" LEFT JOIN {database.table('rocpd_copyapi')} C ON C.api_ptr_id = L.api_id"
    ).drop_duplicates("dispatch_id")
    call = positions(calls["correlation_id"], table["correlation_id"])
    in_items = pick(calls["name"], call).isin(IN_WORK_ITEMS)
    for axis in "xyz":
        grid = table[f"grid_{axis}"]
        grid = grid.where(in_items, grid * table[f"workgroup_{axis}"])
        table[f"grid_{axis}"] = grid.where(grid < 1 << 32)
    return table.assign(
        name=strings_at(strings, table["name"]),
        type=strings_at(strings, table["type"]),
        gpu=look_up(numbered(table["gpu"]), table["gpu"]),
        pid=pick(calls["pid"], call),
    )


def _readings(database: Database, gpus: int) -> tuple[Any, list[str]]:
    """Monitor and tracer number GPUs differently, and match only if they saw as many."""
    if "rocpd_monitor" not in database.tables:
        return {}, []
    table = database.frame(
        "SELECT deviceId AS gpu, start AS time_ns, monitorType AS metric,"
        " CAST(value AS REAL) AS value FROM rocpd_monitor WHERE deviceType = 'gpu'"
    )
    devices = numbered(table["gpu"])
    first = 0 if len(devices) in (0, gpus) else gpus
    note = (
        "The file does not say which of the monitored GPUs ran its kernels, so their readings are "
        f"numbered apart, from GPU {first}."
    )
    return table.assign(gpu=look_up(devices, table["gpu"]) + first), [note] if first else []


def _claim(clues: Clues) -> Claim | None:
    return Claim() if OPERATIONS in clues.tables else None


FORMATS = [
    Format("rpd", Reader("rocmProfileData", _claim, lambda part: read(part.path), names=r".*\.rpd"))
]
