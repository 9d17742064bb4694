"""Runs that repeat one program, to collect more than the hardware can at once."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rocnb.capture import Capture, merge
from rocnb.formats.assemble import REGISTERS, split_symbols
from rocnb.formats.columns import pick, positions, stack

_OF_SYMBOL = ("name", "code_hash", *REGISTERS)


def fold(
    launches: pd.DataFrame, counters: pd.DataFrame, same: Sequence[str] = ("dispatch_id", "name")
) -> tuple[pd.DataFrame, pd.DataFrame, tuple[str, ...]]:
    """Launches that agree on `same` become one, with their mean duration and mean counters.

    `counters` refers to `launches` by `row`. Also returns notes for the user.
    """
    group = launches.groupby(list(same), dropna=False, sort=False).ngroup().to_numpy()
    first = np.unique(group, return_index=True)[1]
    durations = (launches["end_ns"] - launches["start_ns"]).groupby(group).mean()
    folded = launches.iloc[first].reset_index(drop=True)
    folded["end_ns"] = folded["start_ns"] + np.rint(durations.to_numpy(float)).astype(np.int64)
    ids = folded["dispatch_id"].to_numpy(np.int64, copy=True)
    taken = folded["dispatch_id"].duplicated().to_numpy()
    ids[taken] = ids.max(initial=0) + 1 + np.arange(taken.sum())
    values = (
        counters.assign(dispatch_id=ids[group[counters["row"].to_numpy()]])
        .groupby(["dispatch_id", "counter"], as_index=False, sort=False, observed=True)["value"]
        .mean()
    )
    note = (
        f"{taken.sum():,} launches share their id with another, and were given new ids. The passes "
        "may have run different kernels, so those launches may lack counters or count twice."
    )
    return folded.assign(dispatch_id=ids), values.dropna(), (note,) if taken.any() else ()


def fold_passes(passes: Sequence[Capture]) -> Capture:
    """One process, from its capture in each pass. Markers, calls and copies are the first's."""
    launches, counters, rows = [], [], 0
    for capture in passes:
        dispatches, symbols = capture["dispatches"], capture["symbols"]
        symbol = positions(symbols["symbol_id"], dispatches["symbol_id"])
        launches.append(
            dispatches.drop(columns="symbol_id").assign(
                **{column: pick(symbols[column], symbol) for column in _OF_SYMBOL}
            )
        )
        row = positions(dispatches["dispatch_id"], capture["counters"]["dispatch_id"])
        counters.append(capture["counters"].assign(row=row + rows)[row >= 0])
        rows += len(dispatches)
    folded, values, notes = fold(stack(launches), stack(counters))
    process = passes[0]["processes"]["process"].iloc[0]
    tables = {**split_symbols(folded), "counters": values}
    capture = passes[0].replace(
        **{name: {**table, "process": process} for name, table in tables.items()},
        samples={},
        listing={},
    )
    machine = next((each.metadata.machine for each in passes if each.metadata.machine), {})
    capture = capture.with_metadata(has_timeline=False, machine=machine).with_notes(*notes)
    return with_samples(capture, [each for each in passes if len(each["samples"])])


def with_samples(counted: Capture, sampled: Sequence[Capture]) -> Capture:
    """Add the samples of other runs. They keep their kernels, and their launches do not count."""
    if not sampled:
        return counted
    # Kernels are the same where name and code agree, and the runs know different facts of the code.
    known = counted["symbols"].drop_duplicates("name", keep=False)
    hashes = dict(zip(known["name"], known["code_hash"], strict=True))
    others = []
    for capture in sampled:
        symbols = capture["symbols"]
        pairs = symbols[["name", "code_hash"]].astype(object)
        several = pairs.groupby("name")["code_hash"].transform("nunique") > 1
        shared = pairs["name"].isin(list(hashes)) & ~several
        others.append(
            Capture.build(
                capture.metadata,
                **{name: capture[name] for name in ("processes", "gpus", "listing", "sources")},
                symbols=symbols.assign(
                    code_hash=pairs["code_hash"].mask(shared, pairs["name"].map(hashes))
                ),
                samples=capture["samples"].assign(dispatch_id=pd.NA),
            )
        )
    whole = merge([counted, *others])
    kept = ("origin", "name", "device", "machine", "peaks")
    return whole.with_metadata(**{field: getattr(counted.metadata, field) for field in kept})
