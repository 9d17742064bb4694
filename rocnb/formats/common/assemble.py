"""What every reader does last: make one process's tables into a `Capture`."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rocnb.capture import SCHEMA, Capture, Metadata
from rocnb.capture.columns import cells
from rocnb.capture.declared import with_declared_work
from rocnb.capture.frames import user_frame
from rocnb.capture.names import is_simulated, kernel_name
from rocnb.capture.rows import distinct_rows
from rocnb.capture.schema import Columns, Role, tables_of
from rocnb.capture.scopes import with_named_scopes
from rocnb.formats.common.columns import (
    as_text,
    groups,
    numbered,
    pick,
    positions,
    rewrite,
    short_ids,
)
from rocnb.formats.common.repair.impossible import (
    with_copies_refiled,
    without_false_times,
    without_overruns,
)
from rocnb.formats.common.repair.lost import with_lost_launches
from rocnb.formats.common.repair.rows import each_launch_once

REGISTERS = ("vgprs", "agprs", "allocated_vgprs", "sgprs")
_OF_CODE = ("code_hash", *REGISTERS)


class Origin(NamedTuple):
    pid: int | None = None
    rank: int | None = None
    host: str | None = None
    world_size: int | None = None
    zero_ns: int = 0  # what a timestamp of 0 in the file has become


_UNKNOWN = Origin()


def assemble(metadata: Metadata, origin: Origin = _UNKNOWN, /, **tables: Columns) -> Capture:
    """Adds what follows from the tables: launch times, depths, the device and the method.

    Markers may carry a `correlation_id`, which dates launches whose calls were not traced.
    Dispatches may carry `bytes`, for those that turn out to be copies.
    """
    pid, rank, host, world_size, zero_ns = origin
    process = pid if pid is not None and 0 <= pid < 1 << 31 else 0
    marker_ids = tables.get("markers", {}).get("correlation_id")
    own = {name: _owned(name, columns, process) for name, columns in tables.items()}
    processes = {"process": [process], "pid": [pid], "rank": [rank], "host": [host or None]}
    capture = Capture.build(metadata, processes={**processes, "world_size": [world_size]}, **own)
    capture = with_copies_refiled(capture, tables.get("dispatches", {}).get("bytes"))
    capture = each_launch_once(_in_order(_with_launch_times(capture, marker_ids)))
    capture = without_overruns(without_false_times(with_lost_launches(capture), zero_ns))
    capture = _with_depths(with_declared_work(_with_timeline(capture)))
    return _with_method(_with_device(with_named_scopes(capture)))


def split_symbols(launches: Columns) -> dict[str, Columns]:
    """`symbols` and `dispatches` from rows that name their kernel and may count its registers."""
    rows = {str(name): getattr(column, "array", column) for name, column in launches.items()}
    names = rewrite(rows.pop("name"), kernel_name)
    facts = {"name": names} | {key: rows.pop(key) for key in _OF_CODE if key in rows}
    known = [column for key, column in facts.items() if key != "name" and not pd.isna(column).all()]
    number, first = distinct_rows([names.codes, *known])
    unnamed = names.codes < 0
    first = first[~unnamed[first]]
    symbols = {key: column.take(first) for key, column in facts.items()}
    if "code_hash" not in symbols:
        counts = [symbols[key].tolist() for key in REGISTERS if key in symbols]
        symbols["code_hash"] = as_text(
            fingerprint(*own) for _, *own in zip(first, *counts, strict=True)
        )
    ids = pd.arrays.IntegerArray(number.astype(np.int32), unnamed)
    return {
        "symbols": symbols | {"symbol_id": number[first]},
        "dispatches": rows | {"symbol_id": ids},
    }


def fingerprint(*facts: Any) -> str | None:
    """Files hold no code, so kernels of one name are told apart by what is known about it."""
    return "-".join(str(fact) for fact in facts if not pd.isna(fact)) or None


def flat_sizes(grid: Any, workgroup: Any) -> dict[str, Any]:
    """Launch sizes of which only the products are known."""
    sizes: dict[str, Any] = {}
    for name, product in (("grid", grid), ("workgroup", workgroup)):
        known: Any = pd.Series(product).where(product < 1 << 32).array
        sizes |= {f"{name}_x": known, f"{name}_y": known * 0 + 1, f"{name}_z": known * 0 + 1}
    return sizes


def source_columns(comments: Any) -> dict[str, Any]:
    """The listing's `frames`, `file` and `line`, from chains of inlined frames."""
    codes, chains = pd.factorize(rewrite(comments, str.strip))
    frames = [user_frame(chain) for chain in chains.tolist()]
    return {
        "frames": pick(as_text(chains.tolist()), codes),
        "file": pick(as_text(file for file, _ in frames), codes),
        "line": pick(pd.array([line for _, line in frames], dtype="Int64"), codes),
    }


def left_out(what: Mapping[str, object]) -> tuple[str, ...]:
    """A note on the kinds of record that a capture has and rocnb does not read."""
    present = [name for name, there in what.items() if there]
    return (f"Not read from this capture: {', '.join(present)}.",) if present else ()


def _owned(table: str, columns: Columns, process: int) -> Columns:
    given = {str(name): values for name, values in columns.items()}
    if table == "markers":
        given.pop("correlation_id", None)
    if table == "dispatches":
        given.pop("bytes", None)
    for name in given.keys() & {"queue", "stream"}:
        given[name] = short_ids(given[name])
    return given | {"process": process} if "process" in SCHEMA[table] else given


def _with_launch_times(capture: Capture, marker_ids: Any) -> Capture:
    dispatches, calls = capture.arrays["dispatches"], capture.arrays["api_calls"]
    ids, launched, thread = (dispatches[name] for name in ("correlation_id", "launch_ns", "thread"))
    if calls:
        call = positions(calls["correlation_id"], ids)
        launched = launched.fillna(pick(calls["start_ns"], call))
        thread = thread.fillna(pick(calls["thread"], call))
    if marker_ids is not None and launched.isna().any():
        # With no call of its own, a kernel has the id of the innermost range around its launch.
        began = pick(capture.arrays["markers"]["start_ns"], positions(marker_ids, ids))
        if (launched.isna() & ~began.isna()).any():
            launched = launched.fillna(began)
            capture = capture.with_notes(
                "HIP calls were not traced, so a launch is dated by the start of its range."
            )
    return capture.assign("dispatches", launch_ns=launched, thread=thread)


def _in_order(capture: Capture) -> Capture:
    starts = {name: capture.arrays[name]["start_ns"] for name in tables_of(Role.EVENT)}
    return capture.replace(
        **{
            name: capture.arrays[name].take(np.argsort(start, kind="stable"))
            for name, start in starts.items()
            if (start[1:] < start[:-1]).any()
        }
    )


def _with_timeline(capture: Capture) -> Capture:
    dispatches = capture.arrays["dispatches"]
    if not dispatches or dispatches["end_ns"].any():
        return capture
    option = "--timestamp on" if capture.metadata.origin == "rocprof-v1" else "--kernel-trace"
    return capture.with_metadata(has_timeline=False).with_notes(
        f"This capture has no timestamps, so its times read 0. Add {option} to get them."
    )


def _with_depths(capture: Capture) -> Capture:
    """A marker's depth is the number of its thread's ranges that are open when it starts."""
    markers = capture.arrays["markers"]
    if not markers["depth"].isna().any():
        return capture
    depth = markers["depth"].copy()
    starts, ends = markers["start_ns"], markers["end_ns"]
    is_range = (ends > starts) & (markers["kind"] != "mark")
    outer_first = np.lexsort((-ends, starts))
    for (thread,), places in groups(markers["thread"][outer_first]):
        if thread is not None:
            rows = outer_first[places]
            opens = is_range[rows]
            closed = np.searchsorted(np.sort(ends[rows][opens]), starts[rows], side="right")
            depth[rows] = np.cumsum(opens) - opens - closed
    return capture.assign("markers", depth=markers["depth"].fillna(depth))


def _with_device(capture: Capture) -> Capture:
    gpus, metadata = capture.arrays["gpus"], capture.metadata
    numbers, products, archs = (cells(gpus[column]) for column in ("gpu", "name", "arch"))
    used = numbered(capture.arrays["dispatches"]["gpu"]).keys() & numbers
    names = dict.fromkeys(
        name or arch
        for gpu, name, arch in zip(numbers, products, archs, strict=True)
        if gpu in used or not used
    )
    return capture.with_metadata(
        device=metadata.device or " + ".join(filter(None, names)) or None,
        simulated=metadata.simulated or any(map(is_simulated, products)),
    )


def _with_method(capture: Capture) -> Capture:
    if not (samples := capture.arrays["samples"]):
        return capture
    stochastic = not samples["issued"].isna().all()
    method = capture.metadata.sampling_method or ("stochastic" if stochastic else "host_trap")
    if capture.arrays["listing"]["symbol_id"].isna().all():
        capture = capture.with_notes(
            "This capture lists only sampled instructions, so waits cannot be traced to their "
            "loads. Profile with rocnb's --block 21 to get the whole ISA."
        )
    return capture.with_metadata(sampling_method=method)
