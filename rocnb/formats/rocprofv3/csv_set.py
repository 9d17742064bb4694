"""rocprofv3's CSV files: one for each table, with a common prefix."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rocnb.arch.registers import correct_registers
from rocnb.capture import Capture, Metadata
from rocnb.capture.columns import cells, matching
from rocnb.capture.compat import categories
from rocnb.capture.merge import stack
from rocnb.capture.rows import distinct_rows
from rocnb.capture.schema import Columns
from rocnb.formats.common import files
from rocnb.formats.common.allocations import address_of, memory_events
from rocnb.formats.common.assemble import (
    Origin,
    assemble,
    flat_sizes,
    left_out,
    source_columns,
    split_symbols,
)
from rocnb.formats.common.columns import (
    groups,
    look_up,
    numbered,
    pick,
    positions,
    rewrite,
    rows_of,
)
from rocnb.formats.common.repair.impossible import copy_kind
from rocnb.formats.common.sheets import Header, Sheet
from rocnb.formats.common.totals import is_totals, read_totals, total_tables
from rocnb.formats.rocprofv3.common import Gpus, call_family, instruction_type, stall_reason
from rocnb.formats.rocprofv3.records import GPU, Agent, Handle
from rocnb.formats.rocprofv3.samples import count_equal, exec_masks

# What tells each table from the others. The first that fits counts.
_SIGNATURES = {
    "agents": ("Node_Id", "Agent_Type"),
    "counters": ("Counter_Name", "Counter_Value", "Agent_Id"),
    "kernels": ("Kernel_Name", "Agent_Id"),
    "copies": ("Direction", "Source_Agent_Id"),
    "calls": ("Domain", "Function"),
    "samples": ("Sample_Timestamp", "Instruction"),
    "allocations": ("Operation", "Allocation_Size", "Address"),
}
TABLE_NAME = re.compile(
    r"(?i)(?:(.*)_)?(?:agent_info|counter_collection|pc_sampling_(?:stochastic|host_trap)"
    r"|(?:kernel|memory_(?:copy|allocation)|regions"
    r"|(?:hip|hsa|marker|rccl|rocdecode|rocjpeg)_api)_trace)\.csv"
)
_TOTALS_NAME = re.compile(r"(?i)(?:(.*)_)?kernels?_(?:stats|summary)\b.*")
_JOINED = (
    "its rows are from several processes, whose ids collide, so files were joined.",
    "Open the folder or the list of the files as rocprofv3 wrote them.",
)
_NOT_MARKERS = "^MARKER_(CONTROL|NAME)_API$"


def table_of(path: Path, header: Header) -> str | None:
    # The statistics of calls and copies have the same columns.
    if is_totals(header):
        return "totals" if _TOTALS_NAME.fullmatch(path.name) else None
    return next((table for table, names in _SIGNATURES.items() if header.has(*names)), None)


def prefix_of(path: Path) -> str:
    name = files.plain_name(path)
    match = TABLE_NAME.fullmatch(name) or (
        name.endswith("stats.csv") and _TOTALS_NAME.fullmatch(name)
    )
    return (match[1] or "") if match else name


def read(paths: Mapping[Path, str]) -> list[Capture]:
    """`paths` gives each file's table. Files exported from rocpd can hold several processes."""
    runs: defaultdict[str, defaultdict[str, list[dict[str, Any]]]]
    runs = defaultdict(lambda: defaultdict(list))
    notes: list[str] = []
    has_launches = not {"kernels", "counters"}.isdisjoint(paths.values())
    for path, table in paths.items():
        if table == "totals" and has_launches:
            continue
        sheet = Sheet(path)
        with files.reading(path):
            rows = _READERS[table](sheet)
        notes += sheet.notes
        if not sheet.has("Guid"):
            if "pid" in rows and len(numbered(rows["pid"])) > 1:
                raise files.unreadable(path, *_JOINED)
            runs[""][table].append(rows)
            continue
        for (guid,), own in groups(sheet.text("Guid")):
            runs[str(guid)][table].append(rows_of(rows, own))
    if len(runs) > 1 and runs[""].keys() <= {"agents"}:
        shared = runs.pop("")
        for run in runs.values():
            run.update(shared)
    prefix = prefix_of(next(iter(paths)))
    pid = int(prefix) if prefix.isdecimal() and len(prefix) < 10 and len(runs) == 1 else None
    return [
        _read_run({table: stack(parts) for table, parts in run.items()}, pid, notes)
        for run in list(runs.values()) or [defaultdict(list)]
    ]


def _read_run(found: dict[str, dict[str, Any]], pid: int | None, notes: list[str]) -> Capture:
    for rows in found.values():
        if "pid" in rows:
            pid = next(iter(rows.pop("pid").dropna()[:1].tolist()), pid)
    gpus = Gpus(found["agents"]["agent"] if "agents" in found else [])
    tables: dict[str, Columns] = {"gpus": gpus.table()}
    parts = [found["kernels"]] if "kernels" in found else []
    if "counters" in found:
        counted = found["counters"]
        tables["counters"] = _values(counted)
        del counted["counter"], counted["value"]
        _, first = distinct_rows([counted["dispatch_id"], counted["start_ns"]])
        if parts:
            first = first[positions(parts[0]["dispatch_id"], counted["dispatch_id"][first]) < 0]
        parts.append(rows_of(counted, first))
    launches = stack(parts) if parts else None
    gpu_of, remarks = _gpu_numbering(gpus if "agents" in found else None, launches)
    machine = {}
    if launches is not None:
        launches["gpu"] = gpu_of(launches["gpu"])
        tables |= split_symbols(launches)
        machine = gpus.machine(launches["gpu"]) if "counters" in found else {}
    if "copies" in found:
        copies = found["copies"]
        source, destination = (gpu_of(copies.pop(side)) for side in ("source", "destination"))
        tables["copies"] = copies | {"gpu": destination.fillna(source)}
    if "totals" in found:
        tables |= total_tables(found["totals"])
    unread: dict[str, bool] = {}
    if "calls" in found:
        own, unread = _split_calls(found["calls"])
        tables |= own
    remarks += left_out(unread)
    if "allocations" in found:
        blocks = found["allocations"]
        tables["memory_events"] = memory_events(
            blocks["end_ns"], gpu_of(blocks["agent"]), blocks["address"], blocks["size"]
        )
    if "samples" in found:
        tables |= _sample_tables(
            pd.DataFrame(found["samples"], copy=False), tables.get("dispatches")
        )
    metadata = Metadata("rocprofv3-csv", vendor="amd", machine=machine, notes=(*notes, *remarks))
    return correct_registers(assemble(metadata, Origin(pid), **tables))


def _values(counted: dict[str, Any]) -> pd.DataFrame:
    """One row for each pass and counter. Early releases wrote one for each hardware instance."""
    of_pass = ["dispatch_id", "start_ns", "counter"]
    rows = pd.DataFrame({name: counted[name] for name in (*of_pass, "value")}, copy=False)
    readings = rows.groupby(of_pass, as_index=False, observed=True)[["value"]]
    totals, means = readings.sum(min_count=1), readings.mean()
    # Where all rows of a pass agree they are copies, which a replay's few repeats may be too.
    are_copies = rows["start_ns"].any() and readings.max().equals(readings.min())
    return (means if are_copies else totals).drop(columns="start_ns").dropna()


def _gpu_numbering(
    gpus: Gpus | None, launches: Columns | None
) -> tuple[Callable[[Any], Any], tuple[str, ...]]:
    """Agents are "Agent 4", "4" or, with `--agent-index type-relative`, "GPU 0"."""
    used = numbered([] if launches is None else _agent_numbers(launches["gpu"], r"(?:Agent )?"))

    def gpu_of(labels: Any) -> Any:
        agents = _agent_numbers(labels, r"(?:Agent )?")
        by_agent = gpus.of(agents) if gpus else look_up(used, agents)
        return by_agent.fillna(_agent_numbers(labels, "GPU "))

    note = (
        "There is no agent_info file, so the GPU is unknown and those in use are numbered from 0."
    )
    return gpu_of, (note,) if used and not gpus else ()


def _agent_numbers(labels: Any, prefix: str) -> Any:
    matches = [re.fullmatch(rf"(?i){prefix}(\d+)(\.0+)?", text) for text in categories(labels)]
    numbers = pd.array([int(match[1]) if match else None for match in matches], pd.Int64Dtype())
    return pick(numbers, labels.codes)


def _split_calls(calls: dict[str, Any]) -> tuple[dict[str, Columns], dict[str, bool]]:
    domain = calls.pop("domain")
    family = rewrite(domain, call_family)
    is_marker = (family == "MARKER") & ~matching(domain, _NOT_MARKERS)
    markers = rows_of(calls, is_marker & (calls["name"] != "roctxGetThreadId"))
    # The file does not tell the two kinds of range apart, but only start/stop ranges lack a thread.
    threadless = (markers["thread"] == 0).to_numpy(bool, na_value=True)
    instant = markers["start_ns"] == markers["end_ns"]
    markers["kind"] = np.select([instant, threadless], ["mark", "start_stop"], "push_pop")
    markers["thread"][threadless] = None
    unread = {f"{name} calls": name not in ("HIP", "MARKER") for name in categories(family)}
    return {"api_calls": rows_of(calls, family == "HIP"), "markers": markers}, unread


def _sample_tables(samples: pd.DataFrame, dispatches: Columns | None) -> dict[str, Columns]:
    """There are no offsets, so equal text from the same source counts as one instruction."""
    if dispatches is not None:
        launch = positions(dispatches["dispatch_id"], samples["dispatch_id"])
        samples["symbol_id"] = pick(dispatches["symbol_id"], launch)
    same = ["instruction", "comment"]
    samples["instruction_id"] = samples.groupby(
        same, dropna=False, sort=False, observed=True
    ).ngroup()
    listing = samples[["instruction_id", *same]].drop_duplicates("instruction_id")
    comments = listing.pop("comment")
    return {
        "listing": listing.assign(**source_columns(comments)),
        "samples": count_equal(samples.drop(columns=same)),
    }


def _agents(sheet: Sheet) -> dict[str, Any]:
    words = ("name", "product_name")
    columns = {
        name: cells(sheet.text(name) if name in words else sheet.integers(name))
        for name in Agent.__struct_fields__
    }
    ids = sheet.integers("Logical_Node_Id", "Node_Id", required=True).tolist()
    agents = []
    for row, kind in enumerate(sheet.text("Agent_Type")):
        known = {name: own[row] for name, own in columns.items() if own[row] is not None}
        known |= {"id": Handle(ids[row]), "type": GPU if str(kind).upper() == "GPU" else 0}
        agents.append(Agent(**known))
    return {"agent": np.fromiter(agents, object)}


def _timed(sheet: Sheet) -> dict[str, Any]:
    return {
        "correlation_id": sheet.integers("Correlation_Id"),
        **sheet.span("Start_Timestamp", "End_Timestamp"),
    }


def _launch(sheet: Sheet) -> dict[str, Any]:
    names = {
        "queue": ("Queue_Id",),
        "stream": ("Stream_Id",),
        "thread": ("Thread_Id",),
        "pid": ("Process_Id",),
        "lds_bytes": ("LDS_Block_Size", "Group_Segment_Size"),
        "scratch_bytes": ("Scratch_Size", "Private_Segment_Size"),
        "vgprs": ("VGPR_Count",),
        "agprs": ("Accum_VGPR_Count",),
        "sgprs": ("SGPR_Count",),
    }
    return {
        # Before ROCm 6.3 a kernel trace had no dispatch ids.
        "dispatch_id": sheet.integers("Dispatch_Id", "Correlation_Id", required=True),
        "name": sheet.text("Kernel_Name"),
        "gpu": sheet.text("Agent_Id"),
        **{column: sheet.integers(*spellings) for column, spellings in names.items()},
    }


def _kernels(sheet: Sheet) -> dict[str, Any]:
    sizes = {
        f"{name}_{axis}": sheet.integers(f"{name}_Size_{axis}")
        for name in ("grid", "workgroup")
        for axis in "xyz"
    }
    if sheet.has("Grid_Size") and not sheet.has("Grid_Size_X"):
        sizes = flat_sizes(sheet.integers("Grid_Size"), sheet.integers("Workgroup_Size"))
    launches = {**_launch(sheet), **_timed(sheet), **sizes}
    if (
        not sheet.has("Dispatch_Id")
        and pd.Series(ids := launches["dispatch_id"]).duplicated().any()
    ):
        # The kernels of a graph share the correlation id that stands in.
        distinct = pd.DataFrame(launches).drop_duplicates(["dispatch_id", "start_ns"])
        later = distinct.index[distinct["dispatch_id"].duplicated()]
        ids[later] = ids.max() + 1 + np.arange(len(later))
    return launches


def _counters(sheet: Sheet) -> dict[str, Any]:
    never = np.zeros(len(sheet), np.int64)
    untimed = {
        "correlation_id": sheet.integers("Correlation_Id"),
        "start_ns": never,
        "end_ns": never,
    }
    return {
        **_launch(sheet),
        **(_timed(sheet) if sheet.has("Start_Timestamp", "End_Timestamp") else untimed),
        **flat_sizes(sheet.integers("Grid_Size"), sheet.integers("Workgroup_Size")),
        "counter": sheet.text("Counter_Name"),
        "value": sheet.decimals("Counter_Value")[0],
    }


def _copies(sheet: Sheet) -> dict[str, Any]:
    sheet.refuse_empty("Direction")
    return {
        "name": sheet.text("Direction"),
        "kind": rewrite(sheet.text("Direction"), copy_kind),
        "source": sheet.text("Source_Agent_Id"),
        "destination": sheet.text("Destination_Agent_Id"),
        "stream": sheet.integers("Stream_Id"),
        **_timed(sheet),
    }


def _allocations(sheet: Sheet) -> dict[str, Any]:
    addresses = sheet.text("Address")
    numbers = pd.array(list(map(address_of, addresses.categories)), "Int64")
    return {
        "agent": sheet.text("Agent_Id"),
        "address": pick(numbers, addresses.codes),
        "size": sheet.integers("Allocation_Size"),
        **_timed(sheet),
    }


def _calls(sheet: Sheet) -> dict[str, Any]:
    domain = sheet.text("Domain")
    sheet.refuse_empty("Function", among=rewrite(domain, call_family) != "MARKER")
    return {
        "domain": domain,
        "name": sheet.text("Function", typed=True),
        "pid": sheet.integers("Process_Id"),
        "thread": sheet.integers("Thread_Id"),
        **_timed(sheet),
    }


def _samples(sheet: Sheet) -> dict[str, Any]:
    sheet.refuse_words("Sample_Timestamp")
    masks = sheet.text("Exec_Mask")
    return {
        "dispatch_id": sheet.integers("Dispatch_Id"),
        "instruction": sheet.text("Instruction"),
        "comment": sheet.text("Instruction_Comment"),
        "issued": sheet.integers("Wave_Issued_Instruction") != 0,
        "reason": rewrite(sheet.text("Stall_Reason"), stall_reason),
        "instruction_type": rewrite(sheet.text("Instruction_Type"), instruction_type),
        "exec_mask": exec_masks(masks.categories).take(masks.codes, allow_fill=True),
    }


_READERS: dict[str, Callable[[Sheet], dict[str, Any]]] = {
    "agents": _agents,
    "kernels": _kernels,
    "counters": _counters,
    "copies": _copies,
    "calls": _calls,
    "samples": _samples,
    "totals": read_totals,
    "allocations": _allocations,
}
