"""Keep some of a capture's launches, and what belongs to them. Every filter is applied here."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.capture.model import Capture
from rocnb.capture.names import matches
from rocnb.capture.schema import SCHEMA, Role, columns_meaning, tables_of
from rocnb.capture.sources import without_unnamed_source

Mask = NDArray[np.bool_]
Ranges = Sequence[tuple[int, int]]  # the first and the last number of each


def matching_symbols(capture: Capture, *patterns: str) -> Mask:
    """Which rows of `symbols` have a name that matches any of the patterns."""
    names = capture["symbols"]["name"]
    found = [name for name in names.cat.categories if any(matches(name, p) for p in patterns)]
    return names.isin(found).to_numpy()


def filter_launches(
    capture: Capture,
    *,
    symbols: Mask | None = None,
    dispatch_ids: Ranges = (),
    launch_numbers: Ranges = (),
    gpus: Sequence[int] = (),
) -> Capture:
    """Keep the launches that meet every given condition, and the rows whose keys lead to them.

    `symbols` is a mask over that raw table. `launch_numbers` count each kernel's launches from 1.
    """
    by_number = bool(dispatch_ids or launch_numbers)
    if symbols is None and not by_number and not gpus:
        return capture
    keep = {
        name: np.ones(len(capture[name]), bool)
        for name in tables_of(Role.EVENT, Role.ACTIVITY, Role.CONTEXT)
    }

    def keys_to(target: str) -> list[tuple[str, str]]:
        return [(name, key) for name, key in columns_meaning(target) if name in keep]

    if symbols is not None:
        for name, key in keys_to("symbols"):
            keep[name] &= _refers_to(capture[name], capture["symbols"][symbols], key)
    if gpus:
        for name, key in keys_to("gpus"):
            keep[name] &= capture[name][key].isin(gpus).to_numpy(bool)
    raw = capture["dispatches"]
    if dispatch_ids:
        keep["dispatches"] &= _in_ranges(raw["dispatch_id"], dispatch_ids)
    if launch_numbers:
        keep["dispatches"] &= _in_ranges(_launch_numbers(capture), launch_numbers)
    if by_number:  # totals cannot be split by launch
        keep["overflow"][:] = False
    if (by_number or gpus) and capture["samples"]["dispatch_id"][keep["samples"]].isna().any():
        capture = capture.with_notes(
            "Samples that name no launch, as NVIDIA's do not, are left out by --dispatch and "
            "--gpu-id. --kernel keeps them."
        )

    kept, removed = raw[keep["dispatches"]], raw[~keep["dispatches"]]
    named = kept[["process", "dispatch_id"]]
    if dispatch_ids and not gpus and len(traced := capture["traced"].dropna(subset="dispatch_id")):
        # A thread trace knows its dispatch id, also where the launch was not recorded.
        alone = traced[~_refers_to(traced, raw, "dispatch_id")]
        named = pd.concat(
            [named, alone.loc[_in_ranges(alone["dispatch_id"], dispatch_ids), list(named)]]
        )
    for name, key in keys_to("dispatches"):
        # A row that names its own kernel needs no launch to pass a filter by kernel.
        if by_number or gpus or "symbol_id" not in SCHEMA[name]:
            keep[name] &= _refers_to(capture[name], named, key)
    for name, key in keys_to("waves"):
        keep[name] &= _refers_to(capture[name], capture["waves"][keep["waves"]], key)
    # One call may launch many kernels, as a graph's does. It stays if any of them does.
    calls = capture["api_calls"]
    keep["api_calls"] &= _refers_to(calls, kept, "correlation_id") | ~_refers_to(
        calls, removed, "correlation_id"
    )

    skipped = len(removed) + int(capture["overflow"]["calls"][~keep["overflow"]].sum())
    tables = {name: capture[name][mask] for name, mask in keep.items() if not mask.all()}
    capture = capture.replace(**tables).with_metadata(
        skipped_launches=capture.metadata.skipped_launches + skipped,
        filtered=capture.metadata.filtered or ((symbols is not None or by_number) and skipped > 0),
    )
    return without_unnamed_source(_without_unused_code(capture, list(keep)))


def _without_unused_code(capture: Capture, records: Sequence[str]) -> Capture:
    """Forgets the names, code and operators of the kernels that no record is left of."""

    def used(target: str) -> Mask:
        keys = [(name, key) for name, key in columns_meaning(target) if name in records]
        masks = [_refers_to(capture[target], capture[name], key) for name, key in keys]
        return np.asarray(np.any(masks, axis=0))

    symbols, listing, sampled = capture["symbols"], capture["listing"], used("listing")
    # A function that several kernels call is listed under one of them.
    symbols = symbols[used("symbols") | _refers_to(symbols, listing[sampled], "symbol_id")]
    kept = {"listing": listing[sampled | _refers_to(listing, symbols, "symbol_id")]}
    generated, calls = capture["generated"], capture["operator_calls"]
    kept["generated"] = generated[generated["name"].isin(symbols["name"].dropna().tolist())]
    on_the_cpu = calls["host_ns"].notna() & (not capture.metadata.filtered)
    kept["operator_calls"] = calls[used("operator_calls") | on_the_cpu]
    for name in ("configurations", "ir"):
        kept[name] = capture[name][_refers_to(capture[name], symbols, "symbol_id")]
    kept["generated"] = capture["generated"][capture["generated"]["name"].isin(symbols["name"])]
    if capture.metadata.filtered:  # there is no idle time for them to explain
        kept["host_lines"] = capture["host_lines"].iloc[:0]
    return capture.replace(symbols=symbols, **kept)


def filter_by_settings(capture: Capture) -> Capture:
    """Apply the filters that a live run was given."""
    settings = capture.metadata.settings
    return filter_launches(
        capture,
        symbols=matching_symbols(capture, *settings.kernel) if settings.kernel else None,
        launch_numbers=settings.dispatch,
        gpus=settings.gpu_id,
    )


def _in_ranges(numbers: "pd.Series[int]", ranges: Ranges) -> Mask:
    mask: Mask = np.any([numbers.between(first, last) for first, last in ranges], axis=0)
    return mask


def _launch_numbers(capture: Capture) -> "pd.Series[int]":
    """For each dispatch, which launch of its kernel's name it is in its process, from 1."""
    named = capture["dispatches"][["process", "symbol_id", "dispatch_id"]].merge(
        capture["symbols"][["process", "symbol_id", "name"]], how="left"
    )
    by_kernel = named.groupby(["process", "name"], dropna=False, observed=True)["dispatch_id"]
    return by_kernel.rank(method="first").astype(int)


def _refers_to(table: pd.DataFrame, targets: pd.DataFrame, key: str) -> Mask:
    if table.empty or targets.empty:
        return np.zeros(len(table), bool)
    columns = ["process", key]
    wanted = pd.MultiIndex.from_frame(targets[columns].dropna().drop_duplicates())
    return pd.MultiIndex.from_frame(table[columns]).isin(wanted)
