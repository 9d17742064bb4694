"""rocprof-compute's analysis database: kernels, dispatches, metrics and summed PC samples."""

import sqlite3
from pathlib import Path

import numpy as np
import pandas as pd

from rocnb.analysis.common import rows_in
from rocnb.analysis.counters import tables
from rocnb.analysis.kernels.ids import dispatch_kernel_ids, distinct_kernels, kernel_ids
from rocnb.capture import Capture
from rocnb.capture.compat import as_str
from rocnb.formats.common.writing.losses import not_held
from rocnb.formats.common.writing.sql import as_json, insert, new_database

_HELD = ("dispatches", "samples", "listing", "stored_metrics")
_VALUES = {"value": "Avg", "peak": "Peak", "percent": "Pct of Peak"}
_PLACE = ["process", "code_object_id", "offset"]


def write(capture: Capture, path: Path) -> tuple[str, ...]:
    """A `kernel_uuid` is a kernel id plus 1. Uuid 0 stands for an unknown kernel."""
    launched = dispatch_kernel_ids(capture) + 1
    with new_database(path, __package__) as connection:
        _workload(connection, capture)
        names = distinct_kernels(capture)
        kernels = pd.DataFrame({"kernel_uuid": names.index + 1, "kernel_name": _labels(names)})
        ran = np.union1d(launched, kernel_ids(capture, capture["samples"]) + 1)
        insert(connection, "compute_kernel", kernels[kernels["kernel_uuid"].isin(ran)])
        if not launched.all():
            insert(connection, "compute_kernel", {"kernel_uuid": [0]})
        rows = capture["dispatches"]
        insert(
            connection,
            "compute_dispatch",
            {
                "kernel_uuid": launched,
                "dispatch_id": rows["dispatch_id"],
                "gpu_id": rows["gpu"],
                "start_timestamp": rows["start_ns"],
                "end_timestamp": rows["end_ns"],
            },
        )
        notes = _samples(connection, capture, ran)
        if len(capture["counters"]) or len(capture["stored_metrics"]):
            _metrics(connection, capture, kernels[kernels["kernel_uuid"].isin(ran)])
    if len(capture["processes"]) > 1:
        notes.append("The analysis database does not say which process or rank ran a dispatch.")
    return (*not_held(capture, "The analysis database", _HELD), *notes)


def _labels(table: pd.DataFrame) -> "pd.Series[str]":
    """The format knows a kernel by its name alone."""
    variant = table["variant"].fillna(0)
    return table["kernel"].where(
        variant == 0, table["kernel"] + " [variant " + variant.astype("str") + "]"
    )


def _workload(connection: sqlite3.Connection, capture: Capture) -> None:
    metadata = capture.metadata
    arch = next(iter(capture["gpus"]["arch"].dropna()), None)
    system = {"gpu_arch": arch, **metadata.machine, "gpu_model": metadata.device}
    system["rocnb_vendor"] = metadata.vendor
    name = metadata.name or "rocnb"
    if metadata.simulated:
        system["SIMULATED"] = "No GPU ran this."
        name = name if "SIMULATED" in name else f"SIMULATED {name}"
    insert(
        connection, "compute_metadata", {"compute_version": ["rocnb"], "schema_version": "2.0.0"}
    )
    workload = {
        "workload_id": [1],
        "name": name,
        "sub_name": metadata.device,
        "sys_info_extdata": as_json(system),
        "roofline_bench_extdata": as_json(metadata.peaks),
        "profiling_config_extdata": as_json({"pc_sampling_method": metadata.sampling_method}),
    }
    insert(connection, "compute_workload", workload)


def _samples(connection: sqlite3.Connection, capture: Capture, ran: np.ndarray) -> list[str]:
    listing, raw = capture["listing"], capture["samples"]
    raw = raw.assign(
        kernel=kernel_ids(capture, raw) + 1, row=rows_in(listing, raw, "instruction_id")
    )
    samples = raw[(raw["kernel"] > 0) & (raw["row"] >= 0)]
    whole = pd.DataFrame(
        {"row": np.arange(len(listing)), "kernel": kernel_ids(capture, listing) + 1}
    )
    whole = whole[(whole["kernel"] > 0) & whole["kernel"].isin(ran)]
    claims = pd.concat([whole, samples[["row", "kernel"]]], ignore_index=True)
    lines = listing.iloc[claims["row"]].reset_index(drop=True).assign(kernel=claims["kernel"])
    # An offset has one line, of one kernel. Without offsets, each kernel has lines of its own.
    apart = lines[["instruction_id", "kernel"]].where(lines["offset"].isna(), 0, axis=0)
    line = pd.concat([lines[_PLACE], apart], axis=1)
    lines["uuid"] = line.groupby(list(line.columns), dropna=False, observed=True).ngroup() + 1
    samples = samples.assign(line=lines["uuid"].to_numpy()[len(whole) :])
    lines = lines.drop_duplicates("uuid").sort_values("uuid")
    lines["object"] = lines.groupby(_PLACE[:2], dropna=False, observed=True).ngroup() + 1
    objects = lines.drop_duplicates("object")
    insert(
        connection,
        "compute_code_object_store",
        {
            "code_object_uuid": objects["object"],
            "pid": objects["process"],
            "code_object_id": objects["code_object_id"],
        },
    )
    located = as_str(lines["file"]) + ":" + as_str(lines["line"]).fillna("?")
    insert(
        connection,
        "compute_instruction_line",
        {
            "instruction_uuid": lines["uuid"],
            "code_object_uuid": lines["object"],
            "kernel_uuid": lines["kernel"],
            "code_object_offset": lines["offset"],
            "comment": as_str(lines["frames"]).fillna(located),
            "instruction": lines["instruction"],
        },
    )
    _states(connection, samples)
    notes = []
    if lost := int(raw["count"].sum() - samples["count"].sum()):
        notes.append(
            f"{lost:,} samples with no kernel or instruction have no place in the database."
        )
    owner = lines["kernel"].to_numpy()[samples["line"].to_numpy() - 1]
    if moved := int(samples.loc[samples["kernel"] != owner, "count"].sum()):
        notes.append(f"{moved:,} samples in code that kernels share are listed under one of them.")
    return notes


def _states(connection: sqlite3.Connection, samples: pd.DataFrame) -> None:
    count = samples["count"].astype("Int64")
    issued = count * samples["issued"].astype("Int64")
    counts = {"total_count": count, "issue_count": issued, "stall_count": count - issued}
    states = pd.DataFrame(counts).groupby(samples["line"], observed=True).sum(min_count=1)
    insert(
        connection,
        "compute_pc_sample_state",
        states.assign(pc_sample_state_uuid=states.index, instruction_uuid=states.index),
    )
    for table, column in (
        ("pc_sample_stall_reason", "reason"),
        ("instruction_sample", "instruction_type"),
    ):
        sums = count.groupby(
            [samples["line"], samples[column]], dropna=column == "reason", observed=True
        ).sum()
        codes, texts = pd.factorize(sums.index.get_level_values(1), use_na_sentinel=False)
        key = f"{table}_type_uuid"
        insert(connection, f"compute_{table}_type", {key: range(1, len(texts) + 1), "text": texts})
        lines = sums.index.get_level_values(0)
        insert(
            connection,
            f"compute_{table}",
            {"pc_sample_state_uuid": lines, key: codes + 1, "count": sums},
        )


def _metrics(connection: sqlite3.Connection, capture: Capture, kernels: pd.DataFrame) -> None:
    metrics = tables.metrics(capture).dropna(subset=["kernel", "value"])
    metrics = metrics.assign(kernel_name=_labels(metrics)).merge(kernels, on="kernel_name")
    metrics["metric_uuid"] = (
        metrics.groupby(["metric_id", "metric"], sort=False, observed=True).ngroup() + 1
    )
    defined = metrics.drop_duplicates("metric_uuid")
    insert(
        connection,
        "compute_metric_definition",
        {
            **{name: defined[name] for name in ("metric_uuid", "metric_id", "unit")},
            "name": defined["metric"],
            **dict.fromkeys(("table_name", "sub_table_name"), defined["table"]),
        },
    )
    values = metrics[["metric_uuid", "kernel_uuid", *_VALUES]].rename(columns=_VALUES)
    insert(
        connection,
        "compute_kernel_metric_value",
        values.melt(["metric_uuid", "kernel_uuid"], var_name="value_name").dropna(),
    )
