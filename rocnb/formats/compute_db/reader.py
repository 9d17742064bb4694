"""rocprof-compute's analysis database: dispatches, finished metrics and summed samples."""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from rocnb.capture import Capture, Metadata
from rocnb.capture.names import kernel_name
from rocnb.capture.schema import Columns
from rocnb.formats.common.assemble import assemble
from rocnb.formats.common.columns import numbered, rewrite
from rocnb.formats.common.database import Database, open_database
from rocnb.formats.compute.machine import gpu_rows, machine_facts, measured_peaks
from rocnb.formats.compute_db.samples import sample_tables

DISPATCHES = "compute_dispatch"
# The tool names a value after its column in the report. The first that a metric has counts.
_VALUES = {
    "value": ("avg", "value", "mean", "average", "median"),
    "peak": ("peak", "peak (empirical)"),
    "percent": ("pct of peak", "percent of peak", "pop"),
}


def read(path: Path) -> list[Capture]:
    with open_database(path) as database:
        workloads = database.rows(
            "SELECT workload_id, name, sys_info_extdata, roofline_bench_extdata"
            f" FROM {database.table('compute_workload')}"
        )
        captures = [_read_workload(database, *workload) for workload in workloads]
        return captures or [assemble(Metadata("rocprof-compute-db", vendor="amd"))]


def _read_workload(
    database: Database, workload: int, name: str | None, system: str | None, roofline: str | None
) -> Capture:
    kernel = database.table("compute_kernel")
    symbols = database.frame(
        f"SELECT kernel_uuid AS symbol_id, kernel_name AS name FROM {kernel} WHERE workload_id = ?",
        workload,
    )
    dispatches = database.frame(
        "SELECT dispatch_id, D.kernel_uuid AS symbol_id, gpu_id AS gpu,"
        " CAST(start_timestamp AS INTEGER) AS start_ns, CAST(start_timestamp AS INTEGER)"
        " + CAST(round(end_timestamp - start_timestamp) AS INTEGER) AS end_ns"
        f" FROM {database.table(DISPATCHES)} D JOIN {kernel} USING (kernel_uuid)"
        " WHERE workload_id = ?",
        workload,
    )
    if not dispatches["dispatch_id"].is_unique:  # several processes, which the file does not name
        dispatches["dispatch_id"] = np.arange(len(dispatches))
    recorded = _object(system)
    machine = machine_facts(recorded)
    metadata = Metadata(
        "rocprof-compute-db",
        name=name,
        vendor=recorded.get("rocnb_vendor", "amd"),
        simulated="SIMULATED" in recorded,
        has_timeline=False,
        machine=machine,
        peaks=measured_peaks(_object(roofline)),
    )
    return assemble(
        metadata,
        gpus=gpu_rows(machine, list(numbered(dispatches["gpu"])) or [0]),
        symbols=symbols.assign(name=rewrite(symbols["name"], kernel_name)),
        dispatches=dispatches,
        stored_metrics=_metrics(database, workload),
        **sample_tables(database, workload),
    )


def _object(text: str | None) -> dict[str, Any]:
    return msgspec.json.decode(text or "null", type=dict[str, Any] | None) or {}


def _metrics(database: Database, workload: int) -> Columns:
    names = ("compute_kernel_metric_value", "compute_metric_value")
    values = next((name for name in names if name in database.tables), None)
    if values is None:
        return {}
    named = "max(CASE lower(value_name) WHEN '{}' THEN CAST(V.value AS REAL) END)".format
    columns = ", ".join(
        f"coalesce({', '.join(map(named, spellings))}) AS {name}"
        for name, spellings in _VALUES.items()
    )
    return database.frame(
        'SELECT V.kernel_uuid AS symbol_id, metric_id, sub_table_name AS "table", name AS metric,'
        f" unit, {columns} FROM {database.table(values)} V"
        f" JOIN {database.table('compute_metric_definition')} M USING (metric_uuid)"
        " WHERE M.workload_id = ? GROUP BY V.kernel_uuid, metric_uuid",
        workload,
    )
