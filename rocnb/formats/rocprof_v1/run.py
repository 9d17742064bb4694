"""One run's files as a capture for each process."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from rocnb.arch.registers import correct_registers
from rocnb.capture import Capture, Metadata
from rocnb.formats.common import files
from rocnb.formats.common.assemble import Origin, assemble, split_symbols
from rocnb.formats.common.columns import look_up, numbered, pick, positions
from rocnb.formats.common.sheets import Sheet
from rocnb.formats.common.totals import read_totals, total_tables
from rocnb.formats.compute.workload import read_sheet
from rocnb.formats.rocprof_v1.trace import Trace, read_trace

ORIGIN = "rocprof-v1"


def read(paths: Mapping[str, Path]) -> list[Capture]:
    """`paths` has the files by what they hold: "kernels", "trace" and "totals"."""
    trace = Trace({}, {}, ())
    if "trace" in paths:
        with files.reading(paths["trace"]):
            trace = read_trace(paths["trace"])
    tables, notes = dict(trace.tables), trace.notes
    if "kernels" in paths and len(sheet := Sheet(paths["kernels"])):
        tables |= _counted(sheet, tables.get("launches"))
        notes += tuple(sheet.notes)
    metadata = Metadata(ORIGIN, vendor="amd", notes=notes)
    if "totals" in paths and not len(tables.get("launches", ())):
        return [assemble(metadata, **total_tables(read_totals(Sheet(paths["totals"]))))]
    on_gpu = [tables[name]["gpu"] for name in ("launches", "copies") if name in tables]
    numbers = numbered([*trace.gpus, *(pd.concat(on_gpu).dropna().unique() if on_gpu else ())])
    gpus = pd.DataFrame([{"gpu": n, **trace.gpus.get(agent, {})} for agent, n in numbers.items()])
    pids = sorted({pid for table in tables.values() for pid in table["pid"].fillna(0).unique()})
    return [_process(metadata, pid, tables, numbers, gpus) for pid in pids] or [assemble(metadata)]


def _counted(sheet: Sheet, traced: pd.DataFrame | None) -> dict[str, pd.DataFrame]:
    launches, counters = read_sheet(sheet)
    launches = launches.drop(columns="repeat", errors="ignore").assign(
        pid=sheet.integers("pid"),
        thread=sheet.integers("tid"),
        launch_ns=sheet.integers("DispatchNs"),
    )
    if traced is not None:
        row = positions(traced["start_ns"], launches["start_ns"])
        launches["correlation_id"] = pick(traced["correlation_id"], row)
    owners = launches[["pid", "dispatch_id"]].iloc[counters.pop("row")].set_index(counters.index)
    return {"launches": launches, "counters": pd.concat([owners, counters], axis=1)}


def _process(
    metadata: Metadata,
    pid: int,
    tables: Mapping[str, pd.DataFrame],
    numbers: dict[int, int],
    gpus: pd.DataFrame,
) -> Capture:
    own: dict[str, Any] = {}
    for name, table in tables.items():
        rows = table[table["pid"].fillna(0) == pid].drop(columns="pid")
        own[name] = rows.assign(gpu=look_up(numbers, rows["gpu"])) if "gpu" in rows else rows
    if "launches" in own:
        own |= split_symbols(own.pop("launches"))
    return correct_registers(assemble(metadata, Origin(int(pid) or None), gpus=gpus, **own))
