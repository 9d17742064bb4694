"""Runs that repeat one program, to collect more than the hardware can at once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rocnb.capture import Capture
from rocnb.capture.merge import concatenate, stack
from rocnb.formats.common.assemble import REGISTERS, split_symbols
from rocnb.formats.common.columns import pick, positions, rows_of
from rocnb.formats.common.repair.rows import repeats_a_reading

_OF_SYMBOL = ("name", "code_hash", *REGISTERS)


def fold(
    launches: pd.DataFrame, counters: pd.DataFrame, same: Sequence[str] = ("dispatch_id", "name")
) -> tuple[pd.DataFrame, pd.DataFrame, tuple[str, ...]]:
    """Launches that agree on `same` become one, with their mean duration and mean counters.

    `counters` refers to `launches` by `row`. Also returns notes for the user.
    """
    group = (
        launches.groupby(list(same), dropna=False, sort=False, observed=True).ngroup().to_numpy()
    )
    first = np.unique(group, return_index=True)[1]
    durations = (launches["end_ns"] - launches["start_ns"]).groupby(group, observed=True).mean()
    folded = launches.iloc[first].reset_index(drop=True)
    folded["end_ns"] = folded["start_ns"] + np.rint(durations.to_numpy(float)).astype(np.int64)
    ids = folded["dispatch_id"].to_numpy(np.int64, copy=True)
    taken = folded["dispatch_id"].duplicated().to_numpy()
    ids[taken] = ids.max(initial=0) + 1 + np.arange(taken.sum())
    reading = ["dispatch_id", "counter"]
    values = counters.assign(dispatch_id=ids[group[counters["row"].to_numpy()]])[
        [*reading, "value"]
    ]
    if repeats_a_reading(values["dispatch_id"].to_numpy(), values["counter"].array):
        values = values.groupby(reading, as_index=False, sort=False, observed=True).mean()
    note = (
        f"{taken.sum():,} launches share their id with another, and were given new ids. The passes "
        "may have run different kernels, so those launches may lack counters or count twice."
    )
    return folded.assign(dispatch_id=ids), values.dropna(), (note,) if taken.any() else ()


def fold_passes(passes: Sequence[Capture]) -> Capture:
    """One process, from its capture in each pass. Markers, calls and copies are the first's."""
    launches, counters, rows = [], [], 0
    for capture in passes:
        dispatches, symbols, readings = (
            capture.arrays[name] for name in ("dispatches", "symbols", "counters")
        )
        own = dict(dispatches.items())
        symbol = positions(symbols["symbol_id"], own.pop("symbol_id"))
        launches.append(own | {column: pick(symbols[column], symbol) for column in _OF_SYMBOL})
        row = positions(dispatches["dispatch_id"], readings["dispatch_id"])
        counters.append(rows_of(dict(readings.items(), row=row + rows), row >= 0))
        rows += len(dispatches)
    folded, values, notes = fold(pd.DataFrame(stack(launches)), pd.DataFrame(stack(counters)))
    process = passes[0]["processes"]["process"].iloc[0]
    tables = {**split_symbols(folded), "counters": values}
    capture = passes[0].replace(
        **{name: {**table, "process": process} for name, table in tables.items()},
        samples={},
        listing={},
    )
    machine = next((each.metadata.machine for each in passes if each.metadata.machine), {})
    capture = capture.with_metadata(has_timeline=False, machine=machine).with_notes(*notes)
    return with_samples(capture, [each for each in passes if each.arrays["samples"]])


def with_samples(counted: Capture, sampled: Sequence[Capture]) -> Capture:
    """Add the samples of other runs. They keep their kernels, and their launches do not count."""
    process = counted["processes"]["process"].iloc[0]
    for capture in sampled:
        added = {name: capture[name].copy() for name in ("symbols", "listing", "samples")}
        added["symbols"]["code_hash"] = _hashes_in(counted, capture["symbols"])
        added["samples"]["dispatch_id"] = None
        for key, table in (("symbol_id", "symbols"), ("instruction_id", "listing")):
            unused = max(counted[table][key].tolist(), default=-1) + 1
            for rows in added.values():
                if key in rows:
                    rows[key] += unused
        own = capture.replace(
            **{name: rows.assign(process=process) for name, rows in added.items()}
        )
        counted = counted.replace(
            **{name: concatenate([counted[name], own[name]]) for name in added}
        )
        counted = counted.with_notes(*capture.metadata.notes).with_metadata(
            sampling_method=capture.metadata.sampling_method,
            sampling_interval=capture.metadata.sampling_interval,
            simulated=counted.metadata.simulated or capture.metadata.simulated,
        )
    return counted


def _hashes_in(counted: Capture, symbols: pd.DataFrame) -> "pd.Series[Any]":
    """The runs know different facts of the code, so a name that is unique in both decides."""
    launched = counted["symbols"]["symbol_id"].isin(counted["dispatches"]["symbol_id"])
    known = counted["symbols"][launched].drop_duplicates("name", keep=False)
    hashes = dict(zip(known["name"], known["code_hash"], strict=True))
    own = symbols[["name", "code_hash"]].astype(object)
    unique = own.groupby("name", observed=True)["code_hash"].transform("nunique") <= 1
    return own["code_hash"].mask(unique & own["name"].isin(list(hashes)), own["name"].map(hashes))
